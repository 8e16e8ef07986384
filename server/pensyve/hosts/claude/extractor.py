"""Claude Code as the extractor."""

from pathlib import Path

from pensyve.hosts.extractor import HostExtractor


class ClaudeExtractor(HostExtractor):
    usage = "claude -p"
    conversation_variables = ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_PROJECT_DIR", "CLAUDE_PLUGIN_")

    async def arguments(self, instructions: Path) -> list[str]:
        return [
            "--print",
            # No hooks, plugins, MCP servers, skills or CLAUDE.md. `--bare` would also turn off a subscription's login.
            "--safe-mode",
            "--strict-mcp-config",
            "--disable-slash-commands",
            "--no-session-persistence",
            "--tools=",
            "--system-prompt-file",
            str(instructions),
        ]
