"""MCP over streamable HTTP, through the official client."""

import json
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from pensyve.mcp.tools import TOOLS


@asynccontextmanager
async def connected(gateway, key, project, mode="auto"):
    headers = {"Authorization": f"Bearer {key}", "Pensyve-Project": project}
    async with (
        httpx2.AsyncClient(headers=headers, trust_env=False) as http,
        Client(streamable_http_client(f"{gateway.url}/mcp", http_client=http), mode=mode) as client,
    ):
        yield client


async def call(client, tool, **arguments):
    result = await client.call_tool(f"pensyve_{tool}", arguments)
    return result.content[0].text if result.is_error else json.loads(result.content[0].text)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_tools_share_rests_keys_and_memories(gateway, mode):
    key = await gateway.key("alice", namespace="team")
    async with connected(gateway, key, "app", mode) as client:
        assert [tool.name for tool in (await client.list_tools()).tools] == list(TOOLS)
        stored = await call(client, "remember", entity="deploy", fact="Releases go out on Tuesdays")
        assert (stored["author"], stored["source"]) == ("alice", "agent")
        assert (await call(client, "status")).items() >= {"namespace": "team", "project": "app"}.items()
    assert (await gateway.http(key).get(f"/v1/memories/{stored['id']}?project=app")).status_code == 200
    async with connected(gateway, key, "other", mode) as client:
        assert (await call(client, "recall", query="releases"))["memories"] == []


async def test_a_model_is_given_no_metadata(gateway):
    key, fact = await gateway.key("alice"), {"entity": "deploy", "fact": "Releases go out on Tuesdays"}
    labels = {"stability": "high", "content": 5}
    assert (await gateway.http(key).post("/v1/remember", json=fact | {"metadata": labels})).json()["metadata"] == labels
    async with connected(gateway, key, "app") as client:
        [memory] = (await call(client, "recall", query="releases"))["memories"]
        assert "metadata" not in memory


async def test_no_tool_reads_the_gateways_disk_or_passes_its_role(gateway):
    async with connected(gateway, await gateway.key("alice"), "app") as client:
        assert "working tree" in await call(client, "remember", entity="a", fact="b", files=["pyproject.toml"])
        assert "unknown tool" in await call(client, "hook", hook_event_name="Stop", transcript_path="pyproject.toml")
        assert "files" not in await call(client, "remember", entity="a", fact="pyproject.toml holds the settings")
    async with connected(gateway, await gateway.key("bob", "read"), "app") as client:
        assert "write role" in await call(client, "forget", entity="a")
