import json

import mcp
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp_types import version

from pensyve.mcp.server import build_server
from pensyve.mcp.wire import HANDSHAKE_VERSIONS, MODERN_VERSIONS, whole_characters


@given(st.lists(st.sampled_from(["\ud83d", "\ude42", "🙂", "\\", "ud83d", "\n", "한", '"', "u"])).map("".join))
def test_only_half_characters_are_replaced(text):
    expected = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    assert json.loads(whole_characters(json.dumps(text))) == expected


def test_the_server_answers_a_message_that_holds_half_a_character(product):
    with product.mcp() as server:
        assert server.call("remember", entity="log", fact="It ends in \ud83d")["content"] == "It ends in \ufffd"
        assert server.hook("PostToolUse", tool_name="Bash", tool_response={"stdout": "ok \ud83d"}) == {}


@pytest.mark.parametrize("mode", ["legacy", *MODERN_VERSIONS])
async def test_the_official_client_gets_what_the_official_server_would_give(product, local, mode):
    async def client_for(context):
        return local

    async def heard(server):
        async with mcp.Client(server, mode=mode) as client:
            tools, refusal = await client.list_tools(), await client.call_tool("pensyve_recall", {"limit": 1})
            return client.protocol_version, client.server_capabilities, client.instructions, tools, refusal

    [command] = product.without_model().command("pensyve-mcp")
    ours = mcp.StdioServerParameters(command=str(command), env=product.env, cwd=product.project)
    assert await heard(ours) == await heard(build_server(client_for))


def test_the_protocol_versions_are_the_official_ones():
    assert tuple(version.HANDSHAKE_PROTOCOL_VERSIONS) == HANDSHAKE_VERSIONS
    assert tuple(version.MODERN_PROTOCOL_VERSIONS) == MODERN_VERSIONS


def test_a_bad_line_gets_an_error_a_cancelled_call_gets_nothing_and_the_server_goes_on(product):
    unknown = {"_meta": {"io.modelcontextprotocol/protocolVersion": "2099-01-01"}}
    expected = {
        "{not json": -32700,
        "[" * 100_000: -32700,
        "[1]": -32600,
        '{"id": {}, "method": "ping"}': -32600,
        '{"id": 1, "method": "resources/list", "params": 7}': -32601,
        '{"id": 1, "method": "tools/call", "params": {"name": "pensyve_status", "arguments": [1]}}': -32602,
        json.dumps({"id": 1, "method": "ping", "params": unknown}): -32022,
    }
    call = {"id": "late", "method": "tools/call", "params": {"name": "pensyve_status"}}
    cancel = {"method": "notifications/cancelled", "params": {"requestId": "late"}}
    with product.without_model().mcp() as server:
        for line, code in expected.items():
            print(line, file=server.process.stdin, flush=True)
            assert json.loads(server.process.stdout.readline())["error"]["code"] == code
        lines = [call, cancel, {"id": "last", "method": "ping"}]
        server.process.stdin.write("\n".join(map(json.dumps, lines)))
        server.process.stdin.close()
        assert [json.loads(line)["id"] for line in server.process.stdout] == ["last"]
