"""The installed commands, driven from outside as a user or a host drives them."""

import itertools
import json
import os
import subprocess
import sys
from pathlib import Path

BIN = Path(sys.executable).parent


class ToolFailed(Exception):
    """A tool or a command answered with an error."""


HOST_VARIABLES = ("CLAUDE", "CODEX", "COPILOT", "GEMINI", "OPENCODE")
HOST_FOLDERS = {
    "CLAUDE_CONFIG_DIR": "claude",
    "CODEX_HOME": "codex",
    "COPILOT_HOME": "copilot",
    "GEMINI_CLI_HOME": "gemini",
    "OPENCODE_CONFIG_DIR": "opencode",
    "OPENCODE_DB": "opencode/opencode.db",
}


def git(folder, *arguments):
    identity = ["-c", "user.name=dev", "-c", "user.email=dev@example.com", "-c", "commit.gpgsign=false"]
    command = ["git", *identity, *map(str, arguments)]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, encoding="utf-8").stdout


class Product:
    """An empty Pensyve home and a git project under `root`. Keyword arguments are environment variables."""

    def __init__(self, root, **variables):
        self.root = Path(root)
        self.home = self.root / "home"
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(("PENSYVE_", *HOST_VARIABLES))}
        self.env |= {name: str(self.root / folder) for name, folder in HOST_FOLDERS.items()}
        self.env |= {"PENSYVE_PATH": str(self.home), **variables}
        self.project = self.repo("project")

    def repo(self, name):
        folder = self.root / name
        folder.mkdir(parents=True)
        git(folder, "init", "-q", "-b", "main")
        git(folder, "commit", "-q", "--allow-empty", "-m", f"Start {folder}")
        return folder

    def without_model(self):
        """As on a first run with no network."""
        self.env |= {"HF_HUB_CACHE": str(self.root / "no-models"), "HF_HUB_OFFLINE": "1"}
        return self

    def command(self, name):
        return [BIN / name]

    def run(self, *arguments, cwd=None, stdin=""):
        command = [*self.command("pensyve"), *map(str, arguments)]
        return subprocess.run(
            command,
            cwd=cwd or self.project,
            env=self.env,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )

    def cli(self, *arguments, cwd=None):
        """A command's `--json` output."""
        done = self.run(*arguments, "--json", cwd=cwd)
        if done.returncode:
            raise ToolFailed(done.stderr)
        return json.loads(done.stdout)

    def hook(self, event, session_id="s", **fields):
        """The reply of `pensyve hook`."""
        fields = {"hook_event_name": event, "session_id": session_id, "cwd": str(self.project), **fields}
        done = self.run("hook", stdin=json.dumps(fields))
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def mcp(self, cwd=None):
        return Server([*self.command("pensyve-mcp"), "--stdio", "--hooks"], cwd or self.project, self.env)


def context_of(reply):
    """What a hook's reply puts before the model."""
    return reply.get("hookSpecificOutput", {}).get("additionalContext", "")


class Server:
    """One stdio MCP connection. Every line that it reads must be JSON-RPC."""

    def __init__(self, command, cwd, env):
        self.cwd = cwd
        self._ids = itertools.count(1)
        self.process = subprocess.Popen(
            command, cwd=cwd, env=env, encoding="utf-8", stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
        self.request("initialize", **hello)
        self._send({"method": "notifications/initialized"})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.stdin.close()
        try:
            self.process.wait(30)
        finally:
            self.process.kill()
            self.process.stdout.close()

    def _send(self, message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}) + "\n")
        self.process.stdin.flush()

    def request(self, method, **params):
        number = next(self._ids)
        self._send({"id": number, "method": method, "params": params})
        for line in self.process.stdout:
            reply = json.loads(line)
            assert reply["jsonrpc"] == "2.0"
            if reply.get("id") == number:
                if "error" in reply:
                    raise ToolFailed(reply["error"]["message"])
                return reply["result"]
        raise ConnectionError("the server closed its output")

    def call(self, tool, _meta=None, **arguments):
        meta = {"_meta": _meta} if _meta else {}
        result = self.request("tools/call", name=f"pensyve_{tool}", arguments=arguments, **meta)
        [block] = result["content"]
        if result.get("isError"):
            raise ToolFailed(block["text"])
        return json.loads(block["text"])

    def recall_ids(self, query, **arguments):
        return [memory["id"] for memory in self.call("recall", query=query, **arguments)["memories"]]

    def hook(self, event, session_id="s", **fields):
        return self.call("hook", hook_event_name=event, session_id=session_id, cwd=str(self.cwd), **fields)

    def injected(self, event, session_id="s", **fields):
        return context_of(self.hook(event, session_id, **fields))
