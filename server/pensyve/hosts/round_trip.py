"""Proof that a server remembers and recalls over stdio, in a store that is thrown away."""

import json
import os
import shutil
import sys
import sysconfig
import tempfile
from pathlib import Path

from pensyve.config import Settings
from pensyve.errors import Unavailable
from pensyve.hosts.command_link import CommandLink
from pensyve.hosts.programs import json_rpc

_FACT = {"entity": "setup", "fact": "The trial lighthouse is painted green."}
_HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "pensyve-setup", "version": "1"}}
_SECONDS = 120


def prove_round_trip(settings: Settings, plugin: Path | None) -> None:
    """Through the plugin's launcher and its environment or, with no plugin, through this installation's server."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PENSYVE_")}
    with tempfile.TemporaryDirectory(prefix="pensyve-setup-") as home:
        variables = inherited | {"PENSYVE_PATH": home, "PENSYVE_MODEL": settings.model, "HF_HUB_OFFLINE": "1"}
        try:
            if plugin and sys.platform == "win32":
                # The launcher would need a link to its environment, which few users there may make.
                command = [str(CommandLink(settings.path).server), "--stdio"]
            elif plugin:
                Path(home, "envs").symlink_to(settings.path / "envs")
                command = [sys.executable, str(plugin / "plugin/launch.py")]
            else:
                command = [shutil.which("pensyve-mcp", path=sysconfig.get_path("scripts")) or "pensyve-mcp", "--stdio"]
            _remember_and_recall(command, variables)
        except OSError as error:
            raise Unavailable(f"the server failed its trial: {error}; run `{settings.command} doctor`") from None


def _remember_and_recall(command: list[str], variables: dict[str, str]) -> None:
    with json_rpc(command, _SECONDS, variables) as send:
        send({"id": "hello", "method": "initialize", "params": _HELLO})
        send({"method": "notifications/initialized"})
        for tool, arguments in (("pensyve_remember", _FACT), ("pensyve_recall", {"query": "lighthouse"})):
            result = send({"id": tool, "method": "tools/call", "params": {"name": tool, "arguments": arguments}})
            text = result["content"][0]["text"]
            if result.get("isError"):
                raise ChildProcessError(text)
    if _FACT["fact"] not in [memory["content"] for memory in json.loads(text)["memories"]]:
        raise ChildProcessError("it did not recall what it had just stored")
