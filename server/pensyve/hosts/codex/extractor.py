"""Codex CLI as the extractor. It has no one switch for its tools, so each source of them is turned off."""

import json
from pathlib import Path

from pensyve.extraction.reading import ExtractorFailed
from pensyve.files import write_private
from pensyve.hosts.extractor import HostExtractor

_FEATURES = (
    "hooks plugins apps memories shell_tool unified_exec shell_snapshot code_mode code_mode_only multi_agent"
    " multi_agent_v2 view_image image_generation browser_use computer_use goals sleep_tool tool_suggest"
)
# Unlike `--disable`, a setting that this version does not know is ignored.
_SETTINGS = (
    *(f"features.{name}=false" for name in _FEATURES.split()),
    "agents.enabled=false",
    "tools.update_plan.enabled=false",
    "tools.experimental_request_user_input.enabled=false",
    "web_search='disabled'",
    "approval_policy='never'",
    "notify=[]",
    "history.persistence='none'",
    "skills.include_instructions=false",
    "include_permissions_instructions=false",
    "include_environment_context=false",
    "project_doc_max_bytes=0",
)
# A model's entry in the catalogue gives it tools that no setting takes away.
_NO_TOOLS: dict[str, object] = {
    "tool_mode": None,
    "apply_patch_tool_type": None,
    "experimental_supported_tools": [],
    "supports_search_tool": False,
}


class CodexExtractor(HostExtractor):
    usage = "codex exec"

    async def arguments(self, instructions: Path) -> list[str]:
        """The user's configuration stays in force, since it names their model and its provider."""
        settings = _overrides(*_SETTINGS)
        try:
            servers = [server["name"] for server in json.loads(await self._run(["mcp", "list", "--json", *settings]))]
            models = json.loads(await self._run(["debug", "models", *settings]))["models"]
            catalogue = json.dumps({"models": [model | _NO_TOOLS for model in models]})
        except (ValueError, LookupError, TypeError):
            raise ExtractorFailed("Codex did not list its MCP servers and models as JSON; upgrade it") from None
        write_private(file := instructions.with_name("models.json"), catalogue)
        disabled = ", ".join(f"{_quoted(name)} = {{ enabled = false }}" for name in servers)
        settings += _overrides(
            f"mcp_servers={{ {disabled} }}",
            f"model_catalog_json={_quoted(file)}",
            f"model_instructions_file={_quoted(instructions)}",
        )
        return ["exec", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only", *settings, "-"]


def _overrides(*settings: str) -> list[str]:
    return [part for setting in settings for part in ("--config", setting)]


def _quoted(value: object) -> str:
    return json.dumps(str(value), ensure_ascii=False)
