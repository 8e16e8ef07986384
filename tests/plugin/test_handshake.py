"""What the launcher answers by itself, with no server installed."""

import json
import runpy

import pytest

from pensyve import bundle


def test_the_snapshot_is_what_the_real_server_says():
    recorded = runpy.run_path(str(bundle.FOLDER / "plugin/regenerate.py"))["record_snapshot"]()
    snapshot = json.loads((bundle.FOLDER / "plugin/launcher/snapshot.json").read_bytes())

    assert snapshot == recorded, "run: uv run plugin/regenerate.py snapshot"


def test_the_newer_protocol_gets_the_tools(launch):
    launcher = launch()

    capabilities = launcher.request("server/discover")["result"]["capabilities"]
    listing = launcher.request("tools/list")["result"]

    assert capabilities == {"tools": {}, "experimental": {"codex/sandbox-state-meta": {}}}
    assert len(listing["tools"]) == 9
    assert listing["resultType"] == "complete"


@pytest.mark.parametrize(("asked", "agreed"), [("2025-06-18", "2025-06-18"), ("1999-01-01", "2025-11-25")])
def test_the_older_protocols_get_the_tools(launch, asked, agreed):
    launcher = launch()

    assert launcher.initialize(asked)["protocolVersion"] == agreed
    assert list(launcher.request("tools/list")["result"]) == ["tools"]


def test_an_unknown_version_is_told_the_supported_ones(launch):
    reply = launch().request("server/discover", _meta={"io.modelcontextprotocol/protocolVersion": "2099-01-01"})

    assert reply["error"]["data"] == {"supported": ["2026-07-28"], "requested": "2099-01-01"}


def test_bad_lines_get_errors_and_the_launcher_goes_on(launch):
    launcher = launch()
    expected = {
        b"{not json": -32700,
        b'"\xff"': -32700,
        b"[" * 100_000: -32700,
        b"[1]": -32600,
        b'{"id": {}, "method": "tools/call"}': -32600,
        b'{"id": 1, "method": "resources/list", "params": 7}': -32601,
    }

    for line, code in expected.items():
        launcher.write(line)
        assert launcher.read()["error"]["code"] == code
    assert launcher.request("ping")["result"] == {}
