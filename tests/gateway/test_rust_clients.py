"""The requests that the Rust Pensyve's Python, TypeScript and Go clients send, and the fields that they read."""

import uuid

import pytest

from pensyve.models.caller import Caller
from pensyve.models.writes import Draft, Ingest

FACT = {"entity": "alice", "fact": "Prefers dark mode", "confidence": 0.8}
# What Go decodes a memory into. It fails on another type, and takes null for any.
GO_MEMORY = {"id": str, "content": str, "memory_type": str, "confidence": float, "stability": float, "event_time": str}


def texts(reply):
    return [memory["content"] for memory in reply["memories"]]


async def test_an_episode_takes_its_id_in_the_body(api):
    episode = await api("POST /v1/episodes/start", {"participants": ["alice", "assistant"]})
    named = {"episode_id": episode["episode_id"]}
    for role, content in [("user", "I bought three books"), ("assistant", "Noted")]:
        await api("POST /v1/episodes/message", named | {"role": role, "content": content})
    assert (await api("POST /v1/episodes/end", named | {"outcome": "success"}))["memories_created"] == 2
    await api("POST /v1/episodes/end", named, 409)
    assert "episode_id is missing" in (await api("POST /v1/episodes/end", {}, 400))["detail"]


@pytest.mark.parametrize("query", ["*", "", " "])
async def test_an_empty_query_lists_the_newest(api, query):
    for fact in ("One", "Two", "Three"):
        await api("POST /v1/remember", FACT | {"fact": fact})
    assert texts(await api("POST /v1/recall", {"query": query, "entity": "alice", "limit": 2})) == ["Three", "Two"]
    grouped = {"query": query, "limit": 50, "order": "chronological", "max_groups": 2}
    assert [texts(group) for group in (await api("POST /v1/recall_grouped", grouped))["groups"]] == [["One"], ["Two"]]


async def test_a_limit_may_pass_a_hundred(api, gateway, monkeypatch):
    drafts = [Draft(entity="n", content=f"Order {n}", memory_type="episodic", source="imported") for n in range(105)]
    await gateway.access.backend.call(Ingest(drafts=drafts), Caller())
    for query in ("*", "order"):
        assert len(texts(await api("POST /v1/recall", {"query": query, "limit": 10_000}))) == 105
    assert len((await api("POST /v1/recall_grouped?limit=101", {"query": "order"}))["groups"]) == 101
    assert len(texts(await api("POST /v1/inspect", {"entity": "n", "limit": 200}))) == 105
    for limit in (0, "many", 1.5):
        assert "limit" in (await api("POST /v1/recall", {"query": "*", "limit": limit}, 400))["error"]

    for module in ("gateway.route", "memory.operations.recall"):
        monkeypatch.setattr(f"pensyve.{module}.MOST_RESULTS", 102)
    cut = await api("POST /v1/recall", {"query": "*", "limit": 10_000})
    assert len(cut["memories"]) == 102
    assert "at most 102" in cut["notice"]


async def test_inspect_pages_through_an_entity_a_type_or_everything(api):
    await api("POST /v1/remember", FACT)
    await api("POST /v1/observe", {"about_entity": "alice", "content": "Switched themes"})
    await api("POST /v1/remember", FACT | {"entity": "bob", "fact": "Is on call"})
    await api("POST /v1/remember", FACT | {"entity": "carol", "user_id": "carol"})

    first = await api("POST /v1/inspect", {"entity": "", "limit": 2})
    rest = await api("POST /v1/inspect", {"entity": "", "limit": 2, "cursor": first["cursor"]})
    assert texts(first) + texts(rest) == ["Is on call", "Switched themes", "Prefers dark mode"]
    assert (first["entity"], rest["cursor"], rest["semantic"]) == ("", None, rest["memories"])
    assert texts(await api("POST /v1/inspect", {"entity": "alice", "type": "episodic"})) == ["Switched themes"]
    assert len((await api("POST /v1/inspect", {}))["entities"]) == 2
    await api("POST /v1/inspect", {"everything": True}, 400)


async def test_replies_have_the_names_that_they_read(api):
    entity = await api("POST /v1/entities", {"name": "Alice", "kind": "user"})
    assert uuid.UUID(entity["id"])
    stored = await api("POST /v1/remember", FACT)
    assert {name: type(stored[name]) for name in GO_MEMORY} == GO_MEMORY
    assert [each["id"] for each in (await api("POST /v1/inspect"))["entities"]] == [entity["id"]]
    assert (await api("POST /v1/recall", {"query": "dark", "limit": 5}))["memories"][0]["type"] == "semantic"
    assert (await api("GET /v1/stats")).items() >= {
        "entities": 1,
        "semantic": 1,
        "episodic": 0,
        "procedural": 0,
    }.items()
    for route, status in [("GET /v1/memories/00000000", 404), ("GET /v1/usage", 404), ("POST /v1/remember", 400)]:
        failure = await api(route, status=status)
        assert failure["detail"] == failure["error"]


@pytest.mark.parametrize("signals", [[0.5, 1.0], {"vector": 0.5}])
async def test_signals_and_hard_delete_change_nothing(api, signals):
    stored = await api("POST /v1/remember", FACT)
    await api("POST /v1/feedback", {"memory_id": stored["id"], "relevant": True, "signals": signals})
    forgotten = await api("DELETE /v1/entities/alice?hard_delete=true")
    assert forgotten["forgotten_count"] == 1
    assert await api("POST /v1/restore", {"id": forgotten["snapshot_id"]}) == {"restored_count": 1}


async def test_only_an_admins_bare_delete_forgets_the_namespace(gateway):
    admin, writer = gateway.http(await gateway.key("ops", "admin")), gateway.http(await gateway.key("bob"))
    await writer.post("/v1/remember", json=FACT | {"project": "app"})
    assert (await writer.delete("/v1/memories")).status_code == 403
    narrowed = ["?user_id=ops", "?project=app", "?agent_id=a", "?memory_id=", "?id=", "?entity=alice"]
    for ending in ["/", "//", "/?reason=x", "/%20", "%2F", "/null", "/undefined", *narrowed]:
        assert (await admin.delete(f"/v1/memories{ending}", follow_redirects=True)).status_code == 400, ending
    assert (await admin.delete("/v1/memories", headers={"Pensyve-Project": "app"})).status_code == 400
    assert (await admin.request("DELETE", "/v1/memories", json={"memory_id": None})).status_code == 400
    for emptied in ("/v1/entities/", "/v1/gdpr/erase/"):
        assert (await admin.delete(emptied, follow_redirects=True)).status_code == 400

    reply = (await admin.delete("/v1/memories")).json()
    assert (reply["forgotten_count"], reply["deleted"]) == (1, 1)
    assert (await admin.post("/v1/restore", json={"id": reply["snapshot_id"]})).json() == {"restored_count": 1}
