"""Both real hosts on a team's gateway, which runs in the same loopback-only network."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from tests.support.product import BIN

URL = "http://127.0.0.1:3000"
FACT = "Releases go out on Tuesdays, after the canary has run for an hour"


@pytest.fixture
def key(network, model_folder, tmp_path):
    """A key to a gateway that is running at `URL`."""
    env = {"PENSYVE_PATH": tmp_path / "gateway", "PENSYVE_MODEL": model_folder}
    create = network.command([BIN / "pensyve", "keys", "create", "alice"], env)
    secret = subprocess.check_output(create, encoding="utf-8").strip()
    with subprocess.Popen(network.command([BIN / "pensyve", "serve"], env), stderr=subprocess.PIPE) as gateway:
        try:
            assert b"serving" in gateway.stderr.readline()
            yield secret
        finally:
            gateway.kill()


def test_the_plugin_stores_on_a_gateway_and_injects_from_it(host, key):
    for name, value in [("url", URL), ("api_key", key)]:
        host.machine.run(host.machine.pensyve_home / "bin/pensyve", "config", "set", name, value)
    stored = host.ask("Note this", [host.call("pensyve_remember", entity="release", fact=FACT), {"text": "Noted"}])
    assert '"author":"alice"' in stored.tool_results()[0].replace("\\", "")
    assert host.ask("When do releases go out?").saw(FACT)
    assert not (host.machine.pensyve_home / "memory.db").exists()


def test_claude_reaches_the_tools_over_http_as_the_manual_says(new_machine, key):
    manual = (Path(__file__).parents[2] / "docs" / "rest.md").read_text(encoding="utf-8")
    [servers] = re.findall(r'```json\n(\{"mcpServers".*?)```', manual, re.DOTALL)
    machine = new_machine()
    machine.env["PENSYVE_API_KEY"] = key
    (machine.project / ".mcp.json").write_text(servers.replace("https://memory.example.com", URL), encoding="utf-8")
    tool = "mcp__pensyve__pensyve_status"
    turn = machine.claude.ask("Status?", [{"tool": tool, "args": {}}, {"text": "Done"}], ("--allowedTools", tool))
    assert json.loads(turn.tool_results()[0])["project"] == "billing-1a2b3c4d"
