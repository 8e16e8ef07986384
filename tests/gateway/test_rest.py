"""The REST API, as its quick start uses it."""

import json
import re

import pytest

from pensyve import __version__

FACT = {"entity": "alice", "fact": "Prefers dark mode and vim keybindings"}
MEMORY_FIELDS = {"id", "content", "memory_type", "confidence", "stability", "score"}


async def test_health_and_readiness(api):
    assert await api("GET /v1/health") == {"status": "ok", "version": __version__}
    assert await api("GET /v1/ready") == {"status": "ready"}


async def test_a_star_recalls_the_newest(api):
    ids = [(await api("POST /v1/remember", {"entity": name, "fact": f"{name} is on call"}))["id"] for name in "ab"]
    assert [memory["id"] for memory in (await api("POST /v1/recall", {"query": "*"}))["memories"]] == ids[::-1]


async def test_a_fact_is_stored_and_recalled(api):
    stored = await api("POST /v1/remember", FACT)
    expected = {"content": FACT["fact"], "memory_type": "semantic", "confidence": 0.8, "stability": 1.0, "score": None}
    assert stored.items() >= (expected | {"source": "agent", "status": "created"}).items()

    found = await api("POST /v1/recall", {"query": "editor preferences", "entity": "alice", "limit": 5})
    [memory] = found["memories"]
    assert memory.keys() >= MEMORY_FIELDS
    assert memory["id"] == stored["id"]
    assert 0 < memory["score"] <= 1
    assert found["contradictions"] == []
    assert (await api("POST /v1/recall", {"query": "vim", "types": ["episodic"]}))["memories"] == []


async def test_an_episode_is_one_group_and_a_fact_is_its_own(api):
    episode = (await api("POST /v1/episodes/start", {"participants": ["alice", "assistant"]}))["episode_id"]
    for role, content in [("user", "I bought three books yesterday"), ("assistant", "Noted: three books")]:
        message = {"role": role, "content": content, "event_time": "2026-01-01T10:00:00Z"}
        await api(f"POST /v1/episodes/{episode}/message", message)
    assert (await api(f"POST /v1/episodes/{episode}/end", {"outcome": "success"}))["memories_created"] == 2
    await api("POST /v1/remember", {"entity": "alice", "fact": "Buys her books second hand"})

    talk, fact = (await api("POST /v1/recall_grouped", {"query": "How many books did I buy?"}))["groups"]
    assert (talk["session_id"], talk["session_time"]) == (episode, "2026-01-01T10:00:00+00:00")
    assert talk["memories"][0]["content"] == "user: I bought three books yesterday"
    assert talk["group_score"] == max(memory["score"] for memory in talk["memories"])
    assert fact["session_id"] is None


async def test_an_idle_episode_expires_and_keeps_its_messages(api, clock):
    episode = (await api("POST /v1/episodes/start", {"participants": ["alice"]}))["episode_id"]
    await api(f"POST /v1/episodes/{episode}/message", {"role": "user", "content": "I always use dark mode"})
    clock.advance(minutes=31)
    late = await api(f"POST /v1/episodes/{episode}/message", {"role": "user", "content": "Still here"}, 404)
    assert "expired" in late["error"]
    assert (await api("GET /v1/stats"))["episodic_memories"] == 1


async def test_inspect_and_stats_go_by_type(api):
    assert (await api("POST /v1/entities", {"name": "alice", "kind": "user"}))["kind"] == "user"
    await api("POST /v1/remember", FACT)
    await api("POST /v1/observe", {"about_entity": "alice", "content": "[procedural] Open vim, then :set bg=dark"})

    listed = await api("POST /v1/inspect", {"entity": "alice", "limit": 50})
    counts = {kind: len(listed[kind]) for kind in ("semantic", "episodic", "procedural", "observation")}
    assert listed["entity"] == "alice"
    assert counts == {"semantic": 1, "episodic": 0, "procedural": 1, "observation": 0}
    assert listed["semantic"][0]["score"] is None
    stats = {"namespace": "default", "entities": 1, "episodic_memories": 0, "semantic_memories": 1}
    assert (await api("GET /v1/stats")).items() >= (stats | {"procedural_memories": 1}).items()
    assert await api("POST /v1/consolidate") == {"promoted": 0, "decayed": 0, "archived": 0}


@pytest.mark.parametrize(
    ("entity", "in_path"), [("src/a.py", "src/a.py"), ("部署 / 1%", "%E9%83%A8%E7%BD%B2%20%2F%201%25")]
)
@pytest.mark.parametrize("field", ["id", "snapshot_id"])
async def test_forgetting_an_entity_leaves_a_snapshot_to_restore(api, entity, in_path, field):
    await api("POST /v1/remember", FACT | {"entity": entity})
    forgotten = await api(f"DELETE /v1/entities/{in_path}")
    assert forgotten["forgotten_count"] == 1
    assert (await api("GET /v1/stats"))["semantic_memories"] == 0
    assert await api("POST /v1/restore", {field: forgotten["snapshot_id"]}) == {"restored_count": 1}


async def test_one_memory_is_read_corrected_reviewed_and_forgotten(api):
    old = (await api("POST /v1/remember", FACT | {"pinned": True}))["id"]
    assert (await api(f"GET /v1/memories/{old[:8]}"))["review"] == "pending"
    new = (await api(f"PATCH /v1/memories/{old}", {"content": "Prefers light mode"}))["id"]
    assert [link["id"] for link in (await api(f"GET /v1/memories/{new}/history"))["history"]] == [old, new]
    assert (await api(f"POST /v1/memories/{new}/approve"))["review"] == "approved"
    assert (await api("POST /v1/feedback", {"memory_id": new, "relevant": True}))["id"] == new
    await api(f"PATCH /v1/memories/{old}", {"confidence": 0.1}, 409)
    assert (await api(f"POST /v1/memories/{new}/reject"))["review"] == "rejected"
    assert (await api(f"DELETE /v1/memories/{old}"))["forgotten_count"] == 1
    assert (await api("GET /v1/audit?limit=1"))["entries"][0]["action"] == "forget"
    await api("GET /v1/memories/00000000", status=404)


async def test_a_deleted_memory_is_not_found_until_it_is_restored(api):
    memory_id = (await api("POST /v1/remember", FACT))["id"]
    await api(f"DELETE /v1/memories/{memory_id}")
    assert "restore" in (await api(f"GET /v1/memories/{memory_id}", status=404))["error"]
    assert [link["forgotten"] for link in (await api(f"GET /v1/memories/{memory_id}/history"))["history"]] == [True]
    await api("POST /v1/restore", {"memory_id": memory_id})
    assert (await api(f"GET /v1/memories/{memory_id}"))["id"] == memory_id


async def test_erased_text_is_in_no_file_even_with_a_saved_reply(api, gateway):
    await api("POST /v1/remember", FACT, headers={"Idempotency-Key": "one"})
    assert (await api("DELETE /v1/gdpr/erase/alice"))["erased_count"] == 1
    assert not any(b"keybindings" in file.read_bytes() for file in gateway.access.settings.path.iterdir())
    assert (await api("POST /v1/remember", FACT))["status"] == "blocked"


async def test_activity_counts_the_day(api):
    await api("POST /v1/remember", FACT)
    assert [day["stored"] for day in (await api("GET /v1/activity?days=2"))["days"]] == [0, 1]
    assert await api("GET /v1/activity/recent") == {"injections": []}


async def test_a_write_with_an_idempotency_key_happens_once(api):
    start, key = {"participants": ["alice"]}, {"Idempotency-Key": "first"}
    first = await api("POST /v1/episodes/start", start, headers=key)
    assert await api("POST /v1/episodes/start", start, headers=key) == first
    assert await api("POST /v1/episodes/start", start) != first
    assert "Idempotency-Key" in (await api("POST /v1/remember", FACT, 409, headers=key))["error"]


@pytest.mark.parametrize("key", ["project", "user_id", "agent_id", "run_id"])
async def test_a_scope_key_in_the_body_or_the_query_hides_a_memory_from_others(api, key):
    stored = await api("POST /v1/remember", FACT | {key: "a"})
    await api(f"GET /v1/memories/{stored['id']}?{key}=a")
    await api(f"GET /v1/memories/{stored['id']}?{key}=b", status=404)
    await api(f"GET /v1/memories/{stored['id']}", status=404)
    assert (await api("DELETE /v1/entities/alice", {key: "b"}))["forgotten_count"] == 0
    assert (await api("DELETE /v1/entities/alice", {key: "a"}))["forgotten_count"] == 1


async def test_all_runs_reads_one_users_memories_and_nobody_elses(api, gateway):
    writers = ["u - -", "u a 1", "u a 2", "u b 3", "v a 1", "- b 3"]
    for writer in writers:
        keys = dict(zip(("user_id", "agent_id", "run_id"), writer.split(), strict=True))
        await api("POST /v1/remember", FACT | {"fact": writer} | {k: v for k, v in keys.items() if v != "-"})

    async def seen(**keys):
        return sorted(each["content"] for each in (await api("POST /v1/recall", {"query": "*", **keys}))["memories"])

    assert await seen(user_id="u") == writers[:1]
    assert await seen(user_id="u", all_runs=True) == writers[:4]
    assert await seen(user_id="u", agent_id="a", all_runs=True) == writers[:3]
    [own] = (await api("POST /v1/recall", {"query": "a", "user_id": "v", "all_runs": True}))["memories"]
    assert (own["agent_id"], own["run_id"]) == ("a", "1")
    assert "user_id" in (await api("GET /v1/stats?all_runs=true", status=400))["error"]
    await api("DELETE /v1/entities/alice?user_id=u&all_runs=true", status=400)
    admin = gateway.http(await gateway.key("v", "admin"))
    assert (await admin.get("/v1/stats?all_runs=true")).json()["semantic_memories"] == 1
    assert (await admin.get("/v1/stats?all_runs=true&user_id=u")).status_code == 403


async def test_a_header_names_the_project_and_a_read_can_span_all(api):
    await api("POST /v1/remember", FACT, headers={"Pensyve-Project": "部署".encode()})
    for query, count in [("", 0), ("?project=部署", 1), ("?all_projects=true", 1)]:
        assert (await api(f"GET /v1/stats{query}"))["semantic_memories"] == count


@pytest.mark.parametrize(
    ("route", "body", "named"),
    [
        ("DELETE /v1/entities/alice?memory_id=12345678", None, "memory_id"),
        ("DELETE /v1/entities/alice", {"id": "12345678"}, "'id'"),
        ("DELETE /v1/entities/alice?all_projects=true", None, "all_projects"),
        ("DELETE /v1/gdpr/erase/alice?dry_run=true", None, "dry_run"),
        ("POST /v1/remember?project=a", FACT | {"project": "b"}, "twice"),
        ("POST /v1/remember", FACT | {"files": ["pyproject.toml"]}, "working tree"),
        ("POST /v1/remember", FACT | {"anchors": [{"path": "a", "fingerprint": "b"}]}, "anchors"),
        *[("POST /v1/remember", FACT | {claim: "x"}, claim) for claim in ("namespace", "source", "author", "role")],
        ("POST /v1/remember", FACT | {"fact": "x" * 40_000}, "32 KB"),
        ("POST /v1/remember", FACT | {"project": ["a"]}, "project"),
        ("POST /v1/remember", {"entity": "alice"}, "fact is missing"),
        ("POST /v1/remember", [FACT], "object"),
        ("POST /v1/episodes/12345678/end", {"outcome": "fine"}, "outcome"),
    ],
)
async def test_a_bad_argument_is_named_and_changes_nothing(api, route, body, named):
    await api("POST /v1/remember", FACT)
    before = await api("GET /v1/audit")
    assert named in (await api(route, body, 400))["error"]
    assert await api("GET /v1/audit") == before


@pytest.mark.parametrize(
    "body", [b"{", b"\xff\xfe", b"[" * 100_000, b'{"query": "\\ud800"}', b'{"query": NaN}'], ids=len
)
async def test_a_body_that_is_not_json_is_refused(api, body):
    assert "not JSON" in (await api("POST /v1/recall", status=400, content=body))["error"]


async def test_json_needs_no_content_type_and_may_have_a_bom(api):
    assert (await api("POST /v1/remember", content=json.dumps(FACT).encode("utf-8-sig")))["status"] == "created"


async def test_an_unknown_route_or_method_is_an_error_object(api):
    assert "/openapi.json" in (await api("GET /v1/nothing", status=404))["error"]
    assert "GET" in (await api("GET /v1/remember", status=405))["error"]


async def test_an_export_of_any_size_moves_between_namespaces_whole_or_not_at_all(gateway):
    here, there = [gateway.http(await gateway.key("ops", "admin", namespace)) for namespace in ("here", "there")]
    await here.post("/v1/remember", json=FACT)
    exported = (await here.get("/v1/export")).content

    cut = await there.post("/v1/import", content=re.sub(rb"[^\n]+\n$", b"", exported))
    assert cut.status_code == 400
    assert "truncated" in cut.json()["error"]
    assert (await there.post("/v1/import?dry_run=true", content=exported)).json()["imported"] == 1
    assert (await there.get("/v1/stats")).json()["semantic_memories"] == 0
    padded = exported + (b" " * 100_000 + b"\n") * 20
    assert (await there.post("/v1/import", content=padded)).json()["imported"] == 1
    assert (await there.post("/v1/import", content=exported)).json()["imported"] == 0
    assert (await there.get("/v1/stats")).json()["semantic_memories"] == 1
