"""The plugin's launcher as a host sees it: a process that speaks JSON-RPC."""

import itertools
import json
import subprocess
import sys
from pathlib import Path

MODERN = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}


class Launcher:
    def __init__(self, plugin: Path, variables, folder: Path, *arguments, **constants):
        """`constants` replace those of the relay, so that no test has to sit out a real deadline."""
        command = [str(plugin / "plugin/launch.py"), *map(str, arguments)]
        if constants:
            prelude = f"import sys; sys.path.insert(0, {str(plugin / 'plugin')!a}); from launcher import relay"
            command = [
                "-B",
                "-X",
                "utf8",
                "-c",
                f"{prelude}; vars(relay).update({constants}); relay.serve(*sys.argv[2:])",
            ]
            command += map(str, arguments)
        pipe = subprocess.PIPE
        self.process = subprocess.Popen([sys.executable, *command], stdin=pipe, stdout=pipe, env=variables, cwd=folder)
        self.meta = {"_meta": MODERN}
        self._ids = itertools.count()

    def write(self, line: bytes):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def read(self):
        return json.loads(self.process.stdout.readline())

    def send(self, method, **params):
        request = {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": self.meta | params}
        self.write(json.dumps(request, ensure_ascii=False).encode())
        return request["id"]

    def request(self, method, **params):
        sent, reply = self.send(method, **params), self.read()
        assert reply["id"] == sent
        return reply

    def initialize(self, version="2025-06-18"):
        """Use the older protocol from here on."""
        self.meta = {}
        client = {"name": "tests", "version": "0"}
        reply = self.request("initialize", protocolVersion=version, capabilities={}, clientInfo=client)
        self.write(b'{"jsonrpc": "2.0", "method": "notifications/initialized"}')
        return reply["result"]

    def call(self, tool, **arguments):
        """The tool's text, and whether it is an error."""
        result = self.request("tools/call", name=tool, arguments=arguments)["result"]
        return result["content"][0]["text"], result["isError"]

    def hook(self):
        text, is_error = self.call("pensyve_hook", hook_event_name="Stop", session_id="one")
        assert not is_error
        return json.loads(text)

    def children(self):
        listing = subprocess.run(["pgrep", "-P", str(self.process.pid)], capture_output=True, check=False)
        return [int(pid) for pid in listing.stdout.split()]

    def close(self):
        """Close its input, as a host does when it ends, and return the replies that were still to come."""
        if self.process.stdin.closed:
            return []
        return [json.loads(line) for line in self.process.communicate(timeout=30)[0].splitlines()]
