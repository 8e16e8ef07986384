"""Keys, roles, namespaces and rate limits."""

import random

import anyio
import pytest

from pensyve.errors import NotAllowed, StoreReadOnly
from pensyve.gateway import rate_limit
from pensyve.gateway.rate_limit import RateLimit
from pensyve.gateway.rest import ROUTES
from pensyve.memory.handlers import HANDLERS
from pensyve.models.reads import Recall
from pensyve.models.writes import Remember
from pensyve.remote import wire
from pensyve.store import api_keys, rate_windows
from tests.support.remote import running_gateway

FACT = {"entity": "deploy", "fact": "Releases go out on Tuesdays"}


def paths(role=None):
    for route in ROUTES:
        if role in (None, route.request.needs):
            yield (
                route.method,
                route.path.replace(":path", "").format(memory_id="0" * 8, episode_id="0" * 8, entity="e"),
            )


async def found(http, **scope):
    return [
        m["content"] for m in (await http.post("/v1/recall", json={"query": "releases", **scope})).json()["memories"]
    ]


async def test_keys_from_the_environment(tmp_path, encoder, clock):
    async with running_gateway(tmp_path / "g", encoder, clock, api_keys="key-one, key-two,") as gateway:
        for key, status in [("key-one", 200), ("key-two", 200), ("key-on", 403), ("key-one,", 403), (None, 403)]:
            assert (await gateway.http(key).get("/v1/stats")).status_code == status
        assert (await gateway.http().get("/v1/stats", headers={"Authorization": "Bearer"})).status_code == 403


async def test_every_route_but_the_probes_needs_a_key(gateway):
    await gateway.key("alice")
    others = [("GET", "/v1/export"), ("POST", "/v1/import"), ("POST", "/mcp"), ("GET", "/metrics"), ("GET", "/uix")]
    for http in (gateway.http(), gateway.http("wrong")):
        for method, path in [*paths(), *others, ("POST", wire.path("Status"))]:
            response = await http.request(method, path)
            assert response.status_code == 403, path
            assert "key" in response.json()["error"], path
        for path in ("/v1/health", "/v1/ready", "/openapi.json"):
            assert (await http.get(path)).status_code == 200


async def test_the_page_shows_nothing_without_a_key(gateway):
    await gateway.http().post("/v1/remember", json=FACT)
    assert "Tuesdays" in (await gateway.http().get("/ui/", follow_redirects=True)).text
    await gateway.key("alice")
    assert "Tuesdays" not in (await gateway.http().get("/ui/", follow_redirects=True)).text


async def test_the_first_key_locks_the_gateway_and_revoking_the_last_does_not_open_it(gateway, clock):
    assert (await gateway.http().get("/v1/stats")).status_code == 200
    key = await gateway.key("alice")
    assert (await gateway.http(key).get("/v1/stats")).status_code == 200
    assert not any(key.encode() in file.read_bytes() for file in gateway.access.settings.path.iterdir())
    await api_keys.revoke(gateway.access.backend.store, "alice", None, clock())
    assert (await gateway.http(key).get("/v1/stats")).status_code == 403
    async with running_gateway(gateway.access.settings.path, None, clock) as restarted:
        assert (await restarted.http().get("/v1/stats")).status_code == 403


async def test_a_role_bounds_a_key(gateway):
    reader, writer = gateway.http(await gateway.key("r", "read")), gateway.http(await gateway.key("w", "write"))
    stored = (await writer.post("/v1/remember", json=FACT | {"pinned": True})).json()
    assert await found(reader) == [FACT["fact"]]
    assert (await reader.post("/v1/remember", json=FACT)).status_code == 403
    assert (await reader.post("/v1/import", content=(await reader.get("/v1/export")).content)).status_code == 403
    for method, path in paths("write"):
        assert (await reader.request(method, path)).status_code in (400, 403), path
    assert (await writer.post(f"/v1/memories/{stored['id']}/approve")).status_code == 403
    assert (await writer.delete("/v1/gdpr/erase/deploy")).status_code == 403
    assert (await reader.get(f"/v1/memories/{stored['id']}")).json()["review"] == "pending"


async def test_each_route_works_with_the_least_role_that_release_1_0_0_asked_for(gateway):
    keys = {role: gateway.http(await gateway.key(role, role)) for role in ("read", "write", "admin")}

    async def call(role, route, /, **body):
        method, path = route.split()
        reply = await keys[role].request(method, f"/v1/{path}", json=body or None)
        assert reply.is_success, (route, reply.text)
        return reply

    memory = (await call("write", "POST remember", **FACT)).json()["id"]
    episode = (await call("write", "POST episodes/start", participants=["user"])).json()["episode_id"]
    await call("write", f"POST episodes/{episode}/message", role="user", content="The canary failed")
    await call("write", f"POST episodes/{episode}/end", outcome="success")
    await call("write", "POST observe", about_entity="deploy", content="The canary passed")
    await call("write", "POST feedback", memory_id=memory, relevant=True)
    await call("write", "POST entities", name="canary")
    await call("write", "POST consolidate")
    for path in ("recall", "recall_grouped"):
        await call("read", f"POST {path}", query="releases")
    await call("read", "POST inspect", entity="deploy")
    for path in (f"memories/{memory}", f"memories/{memory}/history", "stats", "audit", "activity", "activity/recent"):
        await call("read", f"GET {path}")
    assert (await keys["write"].post("/v1/import", content=(await call("read", "GET export")).content)).is_success
    correction = (await call("write", f"PATCH memories/{memory}", content="Releases go out daily")).json()["id"]
    await call("write", f"POST memories/{correction}/reject")
    await call("admin", f"POST memories/{memory}/approve")
    for path in (f"memories/{memory}", "entities/deploy"):
        await call("write", "POST restore", id=(await call("write", f"DELETE {path}")).json()["snapshot_id"])
    await call("admin", "DELETE gdpr/erase/deploy")


async def test_a_message_with_a_user_stays_theirs_in_an_episode_without_one(gateway):
    http = gateway.http()
    episode = (await http.post("/v1/episodes/start", json={"participants": ["user"]})).json()["episode_id"]
    message = {"role": "user", "content": "I dread releases", "user_id": "u-1"}
    await http.post(f"/v1/episodes/{episode}/message", json=message)
    assert await found(http, user_id="u-1") == ["user: I dread releases"]
    assert await found(http) == await found(http, user_id="u-2") == []


async def test_nothing_crosses_a_namespace(gateway):
    ours, theirs = [gateway.http(await gateway.key("alice", "admin", name)) for name in ("ours", "theirs")]
    stored = (await ours.post("/v1/remember", json=FACT, headers={"Idempotency-Key": "k"})).json()
    assert await found(theirs, all_projects=True) == []
    assert (await theirs.get(f"/v1/memories/{stored['id']}")).status_code == 404
    assert "Tuesdays" not in (await theirs.get("/v1/export")).text
    assert (await theirs.delete("/v1/gdpr/erase/deploy")).json()["erased_count"] == 0
    assert (await theirs.post("/v1/remember", json=FACT, headers={"Idempotency-Key": "k"})).json()["id"] != stored["id"]
    assert await found(ours) == [FACT["fact"]]


async def test_a_named_key_is_its_user_and_author(gateway):
    alice, bob = [gateway.http(await gateway.key(name)) for name in ("alice", "bob")]
    assert (await alice.post("/v1/remember", json=FACT)).json()["author"] == "alice"
    await alice.post("/v1/remember", json={"entity": "me", "fact": "I dread releases", "scope": "user"})
    assert len(await found(alice)) == len(await found(alice, user_id="alice")) == 2
    assert await found(bob) == [FACT["fact"]]
    assert "dread" not in (await bob.get("/v1/export")).text
    assert (await bob.post("/v1/recall", json={"query": "releases", "user_id": "alice"})).status_code == 403
    assert (await bob.get("/v1/export?user_id=alice")).status_code == 403


async def test_teammates_do_not_share_the_episode_that_opens_by_itself(gateway):
    note = {"about_entity": "deploy", "content": "The canary failed"}
    alice, bob = [gateway.http(await gateway.key(name)) for name in ("alice", "bob")]
    first, other, again = [
        (await who.post("/v1/observe", json=note)).json()["episode_id"] for who in (alice, bob, alice)
    ]
    assert first == again != other


async def test_the_internal_route_believes_the_key_and_not_the_caller(gateway):
    alice, bob = await gateway.key("alice", "admin"), await gateway.key("bob", "write")
    await gateway.remote(alice).call(Remember(entity="me", fact="I dread releases", scope="user"))
    lies = {"namespace": "other", "role": "admin", "author": "alice", "user_id": "alice", "source": "user"}

    async def as_bob(operation, **request):
        return await gateway.http(bob).post(wire.path(operation), json={"request": request, "caller": lies})

    assert (await as_bob("Recall", query="releases")).json()["memories"] == []
    rule = (await as_bob("Remember", **FACT, pinned=True)).json()
    assert (rule["author"], rule["review"]) == ("bob", "pending")
    assert (await as_bob("Status")).json()["namespace"] == "default"
    assert (await as_bob("Approve", memory_id=rule["id"])).status_code == 403
    for kind in HANDLERS:
        if kind.needs == "admin":
            assert (await as_bob(kind.wire_name())).status_code in (400, 403)
    with pytest.raises(NotAllowed, match="another user"):
        await gateway.remote(bob, user_id="alice", private=True).call(Recall(query="releases"))


@pytest.mark.parametrize("store", ["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
async def test_gateways_on_one_store_share_each_keys_limit(store, request, tmp_path, encoder, clock):
    settings = {
        "rate_limit": 6,
        "database_url": request.getfixturevalue("postgres_url") if store == "postgres" else None,
    }
    async with (
        running_gateway(tmp_path / "g", encoder, clock, **settings) as one,
        running_gateway(tmp_path / "g", encoder, clock, **settings) as two,
    ):
        alice, bob = await one.key("alice"), await one.key("bob")
        statuses = []

        async def ask(gateway):
            statuses.append((await gateway.http(alice).get("/v1/stats")).status_code)

        async with anyio.create_task_group() as group:
            for gateway in [one, two] * 5:
                group.start_soon(ask, gateway)
        assert sorted(statuses) == [200] * 6 + [429] * 4
        clock.advance(seconds=45)
        refused = await two.http(alice).post("/v1/remember", json=FACT)
        assert refused.status_code == 429
        assert refused.headers["Retry-After"] == "15"
        assert (await one.http(alice).get("/v1/health")).status_code == 200
        assert await found(one.http(bob)) == []
        clock.advance(seconds=15)
        assert (await one.http(alice).get("/v1/stats")).status_code == 200


@pytest.mark.parametrize(
    ("settings", "last"), [({}, 200), ({"rate_limit": 2}, 429), ({"rate_limit": 0, "api_keys": "k"}, 200)]
)
async def test_without_keys_only_a_limit_that_was_set_holds_and_zero_is_none(tmp_path, encoder, clock, settings, last):
    async with running_gateway(tmp_path / "g", encoder, clock, **settings) as gateway:
        for _ in range(300 if last == 200 else 2):
            await gateway.access.count(await gateway.access.identify("k"))
        assert (await gateway.http("k").get("/v1/stats")).status_code == last


async def test_reads_go_on_when_the_store_cannot_count_them(gateway, monkeypatch):
    async def read_only(*_):
        raise StoreReadOnly("the disk is full")

    monkeypatch.setattr(rate_windows, "count", read_only)
    assert (await gateway.http(await gateway.key("alice")).get("/v1/stats")).status_code == 200


@pytest.mark.parametrize("seed", [0, 2])
async def test_a_high_limit_is_never_passed_and_takes_fewer_writes(gateway, clock, monkeypatch, seed):
    rng, count, writes = random.Random(seed), rate_windows.count, []
    monkeypatch.setattr(rate_windows, "count", lambda *given: writes.append(given) or count(*given))
    monkeypatch.setattr(rate_limit, "_PATIENCE", 60)
    limit, now = 1000, clock()
    gateways = [RateLimit(gateway.access.backend.store, limit) for _ in range(seed + 1)]
    waits = [await rng.choice(gateways).count("key", now) for _ in range(limit + 100)]
    assert sorted(waits) == [0] * limit + [60] * 100
    assert len(writes) < limit / 5
    assert await gateways[0].count("key", now + rate_windows.LENGTH) == 0


async def test_a_slow_count_holds_no_request_up_and_serves_the_next(gateway, clock, monkeypatch):
    store, now = gateway.access.backend.store, clock()
    limit = RateLimit(store, 1)
    async with store.write("default"):
        with monkeypatch.context() as hurried:
            hurried.setattr(rate_limit, "_PATIENCE", 0.01)
            assert [await limit.count("key", now) for _ in range(3)] == [0, 0, 0]
    assert [await limit.count("key", now) for _ in range(2)] == [0, 60]
