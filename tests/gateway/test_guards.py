"""Where requests may come from, how large they may be, and what is written down about them."""

import json
import logging

import anyio
import pytest

from pensyve.config import GatewaySettings
from pensyve.errors import InvalidInput, Unavailable
from pensyve.gateway.telemetry import JsonLines
from pensyve.store import api_keys
from tests.support.remote import running_gateway

FACT = {"entity": "deploy", "fact": "Releases go out on Tuesdays"}


def port_of(gateway):
    return int(gateway.url.rpartition(":")[2])


@pytest.mark.parametrize(
    ("header", "value", "allowed"),
    [
        ("Host", "localhost:{port}", True),
        ("Host", "[::1]:{port}", True),
        ("Origin", "http://localhost:{port}", True),
        ("Host", "site.example:{port}", False),
        ("Host", "localhost.site.example", False),
        ("Host", "127.0.0.1.site.example", False),
        ("Host", "site.example@localhost", False),
        ("Host", "[", False),
        ("Origin", "https://site.example", False),
        ("Origin", "http://localhost:1", False),
        ("Origin", "http://localhost:port", False),
        ("Origin", "null", False),
        ("X-Forwarded-For", "192.0.2.1", False),
    ],
)
async def test_without_keys_only_this_machines_names_and_pages_are_served(gateway, header, value, allowed):
    headers = {header: value.format(port=port_of(gateway))}
    http = gateway.http()
    assert (await http.post("/v1/remember", json=FACT, headers=headers)).status_code == (200 if allowed else 403)
    for path in ("/mcp", "/ui/", "/metrics"):
        assert ((await http.get(path, headers=headers)).status_code != 403) == allowed


async def test_with_keys_any_host_is_served(gateway):
    http = gateway.http(await gateway.key("alice"))
    assert (await http.get("/v1/stats", headers={"Host": "memory.example.com"})).status_code == 200


@pytest.mark.parametrize("keyed", [False, True])
async def test_only_a_named_origin_may_read_replies_and_refusals(tmp_path, encoder, clock, keyed):
    listed = "HTTPS://App.example:443/, http://localhost:5173"
    async with running_gateway(tmp_path, encoder, clock, allowed_origins=listed) as gateway:
        http = gateway.http(await gateway.key("alice") if keyed else None)
        asking = {"Access-Control-Request-Method": "DELETE", "Access-Control-Request-Headers": "authorization"}
        for origin, named in [("https://app.example", True), ("http://app.example", False), ("null", False)]:
            page = {"Origin": origin}
            replies = [
                await gateway.http().options("/v1/entities/a", headers=page | asking),
                await http.get("/v1/stats", headers=page),
                await http.get("/v1/memories/00000000", headers=page),
            ]
            assert {reply.headers.get("Access-Control-Allow-Origin") for reply in replies} == {
                origin if named else None
            }
            served = [200, 404] if named or keyed else [403, 403]
            assert [reply.status_code for reply in replies] == [200 if named else 400, *served]
            assert ((await http.post("/mcp", headers=page, json={})).status_code != 403) == named
        if not keyed:
            page = {"Origin": "https://app.example"}
            assert (await http.get("/ui/", headers=page)).status_code == 403
            assert (await http.get("/v1/stats", headers=page | {"Host": "app.example"})).status_code == 403


@pytest.mark.parametrize("listed", ["*", "null", "app.example", "https://*.example", "https://app.example/page"])
def test_an_origin_is_named_whole(listed):
    with pytest.raises(InvalidInput, match="name each origin whole"):
        GatewaySettings.load(allowed_origins=listed)


@pytest.mark.parametrize("path", ["/v1/remember", "/mcp", "/ui/"])
async def test_a_declared_body_is_refused_before_it_is_sent(gateway, path):
    async with await anyio.connect_tcp("127.0.0.1", port_of(gateway)) as stream:
        await stream.send(f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1048577\r\n\r\n".encode())
        assert (await stream.receive()).startswith(b"HTTP/1.1 413")


@pytest.mark.parametrize("path", ["/v1/remember", "/mcp"])
async def test_a_chunked_body_is_refused_at_the_limit(gateway, path):
    async def chunks():
        for _ in range(20):
            yield b" " * 100_000

    response = await gateway.http().post(path, content=chunks(), headers={"Content-Type": "application/json"})
    assert response.status_code == 413
    assert "1 MB" in response.json()["error"]


async def test_logs_and_metrics_name_routes_and_never_text(gateway, caplog, monkeypatch):
    caplog.set_level(logging.INFO, "pensyve.gateway")
    key = await gateway.key("alice")
    http = gateway.http(key)
    await http.post("/v1/remember", json={"entity": "zebra", "fact": "zebra"})
    await http.delete("/v1/entities/zebra?reason=zebra")
    for path in ("/zebra", "/v1/memories/zebra", "/ui/zebra?q=zebra", "/ui/static/zebra", "/internal/zebra"):
        await http.get(path)

    async def fail(request, caller):
        raise KeyError(request.query)

    monkeypatch.setattr(gateway.access.backend, "call", fail)
    failed = await http.post("/v1/recall", json={"query": "zebra"})
    metrics = (await http.get("/metrics")).text

    lines = [JsonLines().format(record) for record in caplog.records]
    assert failed.status_code == 500
    assert any('"exception": "KeyError"' in line for line in lines)
    assert not [text for text in [*lines, metrics, failed.text] if "zebra" in text or key in text]
    expected = {"method": "DELETE", "route": "/v1/entities/{entity}", "status": 200, "key": "alice"}
    assert json.loads(lines[1]).items() >= expected.items()
    assert 'pensyve_requests_total{method="POST",route="/v1/remember",status="200"} 1.0' in metrics


async def test_a_store_that_is_down_makes_the_gateway_unready_but_not_dead(gateway, monkeypatch):
    async def down(store):
        raise Unavailable("cannot reach db.internal")

    monkeypatch.setattr(api_keys, "ever_made", down)
    http = gateway.http()
    unready, refused = await http.get("/v1/ready"), await http.get("/v1/stats")
    assert unready.status_code == 503
    assert refused.status_code == 503
    assert "Retry-After" in refused.headers
    assert "db.internal" not in unready.text
    assert (await http.get("/v1/health")).status_code == 200
