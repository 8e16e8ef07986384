"""`pensyve serve` and `pensyve keys`, as an operator runs them."""

import json
import socket
import subprocess
import sys

import httpx
import pytest

from pensyve.gateway.upkeep import keep_up
from pensyve.memory.operations import consolidation
from pensyve.models.capture import Capture, Note
from pensyve.models.status import Status
from tests.support.product import Product, ToolFailed
from tests.support.remote import running_gateway
from tests.support.served import Served


def test_keys_are_made_listed_and_revoked(product):
    made = product.cli("keys", "create", "alice", "--namespace", "ours", "--role", "admin")
    other = product.run("keys", "create", "alice").stdout.strip()
    assert made["key"].startswith("psy_")
    assert other.startswith("psy_")
    assert other != made["key"]
    with pytest.raises(ToolFailed, match="already"):
        product.cli("keys", "create", "alice")
    with pytest.raises(ToolFailed, match="role"):
        product.cli("keys", "create", "bob", "--role", "root")
    with pytest.raises(ToolFailed, match="--namespace"):
        product.cli("keys", "revoke", "alice")
    product.cli("keys", "revoke", "alice", "--namespace", "ours")
    listed = [(key["namespace"], key["role"], "revoked_at" in key) for key in product.cli("keys", "list")["keys"]]
    assert listed == [("default", "write", False), ("ours", "admin", True)]


def test_without_keys_it_refuses_to_serve_other_machines(product):
    refused = product.run("serve", "--host", "0.0.0.0", "--port", "0")
    assert refused.returncode == 1
    assert "pensyve keys create" in refused.stderr


def test_a_port_that_is_taken_is_one_line(product):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = product.run("serve", "--port", taken.getsockname()[1])
    assert refused.returncode == 1
    assert "--port" in refused.stderr
    assert len(refused.stderr.splitlines()) == 1


def test_without_the_extra_help_works_and_serve_says_what_to_install(product):
    hide = "import sys; sys.modules.update(dict.fromkeys(['fastapi', 'uvicorn', 'jinja2', 'prometheus_client']))"

    def run(argument):
        command = [sys.executable, "-c", f"{hide}; from pensyve.cli import main; main()", argument]
        return subprocess.run(command, env=product.env, capture_output=True, encoding="utf-8", timeout=60)

    assert "serve" in run("--help").stdout
    assert "`gateway` extra" in run("serve").stderr


def test_a_stop_lets_the_request_in_hand_finish(product):
    body = json.dumps({"entity": "deploy", "fact": "Releases go out on Tuesdays"}).encode()
    with Served(product) as served, socket.create_connection(("127.0.0.1", httpx.URL(served.url).port)) as caller:
        head = f"POST /v1/remember HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: {len(body)}"
        caller.sendall(f"{head}\r\n\r\n".encode())
        assert b"100 Continue" in caller.recv(1000)
        served.process.terminate()
        caller.sendall(body)
        assert b"200 OK" in caller.recv(1000)
        served.logged("stopped")
        assert served.process.wait(60) == 0


def test_a_workstation_rides_out_a_gateway_that_dies(product, tmp_path):
    operator = Product(tmp_path / "operator")
    product.env["PENSYVE_API_KEY"] = operator.cli("keys", "create", "alice")["key"]
    (product.project / "pool.py").write_text("SIZE = 5\n", encoding="utf-8")
    with Served(operator) as served:
        product.env["PENSYVE_URL"] = served.url
        product.cli("remember", "db", "The connection pool holds five", "--files", "pool.py")
    (product.project / "pool.py").write_text("SIZE = 50\n", encoding="utf-8")

    with product.mcp() as server:
        assert server.call("remember", entity="deploy", fact="Releases go out on Tuesdays")["status"] == "queued"
        assert "cannot reach the gateway" in server.hook("SessionStart")["systemMessage"]
        assert server.hook("UserPromptSubmit", prompt="When do releases go out?") == {}
    with Served(operator, httpx.URL(served.url).port), product.mcp() as server:
        assert "Tuesdays" in server.injected("UserPromptSubmit", prompt="When do releases go out?")
        assert server.call("recall", query="connection pool")["memories"][0]["code"] == "changed"
        status = server.call("status")
    assert status["mode"] == "remote"
    assert status["stats"]["total_memories"] == 2
    assert not (product.home / "memory.db").exists()


async def test_of_two_gateways_one_consolidates_each_namespace(tmp_path, encoder, clock, monkeypatch):
    consolidated, consolidate = [], consolidation.consolidate

    async def noting(op, request):
        consolidated.append(op.caller.namespace)
        return await consolidate(op, request)

    monkeypatch.setattr(consolidation, "consolidate", noting)
    async with running_gateway(tmp_path, encoder, clock) as one, running_gateway(tmp_path, encoder, clock) as two:
        await one.key("alice", namespace="team")
        await keep_up(one.access, await one.access.namespaces())
        await keep_up(two.access, await two.access.namespaces())
        assert consolidated == ["default", "team"]
        clock.advance(days=1, minutes=1)
        await keep_up(two.access, await two.access.namespaces())
        assert consolidated == ["default", "team"] * 2


async def test_vectors_that_a_hook_left_pending_are_due_at_once(gateway):
    client, due = gateway.remote(), gateway.access.backend.due
    notes = [Note(kind="instruction", text="From now on, use uv for every install")]
    await client.call(Capture(conversation="c", notes=notes, embed=False))
    assert due == {"default"}
    assert (await client.call(Status())).stats.pending_vectors == 1
    await keep_up(gateway.access, due)
    assert (await client.call(Status())).stats.pending_vectors == 0
