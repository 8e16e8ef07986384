"""Rewrites the plugin's generated files. Run it after a change to the tools or to the dependencies.

uv run plugin/regenerate.py snapshot      launcher/snapshot.json, from the real server
uv run plugin/regenerate.py constraints   constraints.txt, from the project's lock
"""

import json
import os
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, LATEST_HANDSHAKE_VERSION, LATEST_MODERN_VERSION

FOLDER = Path(__file__).resolve().parent

Message = dict[str, Any]


def record_snapshot() -> Message:
    client = {"name": "snapshot", "version": "0"}
    hello = {"protocolVersion": LATEST_HANDSHAKE_VERSION, "capabilities": {}, "clientInfo": client}
    meta = {
        "io.modelcontextprotocol/protocolVersion": LATEST_MODERN_VERSION,
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    (initialize,) = _ask_server(hello, "initialize")
    discover, listing = _ask_server({"_meta": meta}, "server/discover", "tools/list")
    return {
        "discover": discover,
        "initialize": initialize,
        "initialize_versions": list(HANDSHAKE_PROTOCOL_VERSIONS),
        "tools": listing.pop("tools"),
        "tools_envelope": listing,
    }


def export_constraints() -> str:
    options = ["--no-dev", "--all-extras", "--no-emit-project", "--no-hashes", "--no-header", "--no-annotate"]
    pins = subprocess.check_output(["uv", "export", "--quiet", *options], cwd=FOLDER.parent, encoding="utf-8")
    # Only older ones have wheels for macOS 13 and for Intel Macs, and no marker gives the version of macOS.
    pins = pins.replace("onnxruntime==", "onnxruntime<=")
    return f"# The versions that the plugin installs. Written by regenerate.py.\n{pins}"


def _ask_server(params: Message, *methods: str) -> list[Message]:
    command = [str(Path(sysconfig.get_path("scripts"), "pensyve-mcp")), "--stdio", "--hooks"]
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PENSYVE_")}
    results = []
    with tempfile.TemporaryDirectory() as home:
        variables = inherited | {"PENSYVE_PATH": home, "HF_HUB_OFFLINE": "1"}
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=variables, encoding="utf-8") as server:
            assert server.stdout
            for method in methods:
                request = {"jsonrpc": "2.0", "id": method, "method": method, "params": params}
                print(json.dumps(request), file=server.stdin, flush=True)
                results.append(json.loads(server.stdout.readline())["result"])
    return results


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["snapshot"]:
            snapshot = json.dumps(record_snapshot(), indent=2)
            (FOLDER / "launcher/snapshot.json").write_text(f"{snapshot}\n", encoding="utf-8")
        case ["constraints"]:
            (FOLDER / "constraints.txt").write_text(export_constraints(), encoding="utf-8")
        case _:
            sys.exit(__doc__)
