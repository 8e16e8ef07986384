"""Writes made while the gateway is out of reach."""

import json
import stat
from datetime import UTC, datetime, timedelta

import anyio
import pytest
from starlette.responses import JSONResponse, PlainTextResponse

from pensyve.errors import InvalidInput, NotAllowed, Unavailable
from pensyve.models.audit import Audit
from pensyve.models.reads import Inspect, Recall
from pensyve.models.status import Brief, Status
from pensyve.models.transfer import ImportForeign
from pensyve.models.trust import Erase, Forget
from pensyve.models.usage import LogInjection
from pensyve.models.writes import Correct, EndEpisode, Ingest, Observe, Remember, StartEpisode
from pensyve.remote import link, memory
from pensyve.store import api_keys
from tests.support.remote import running_gateway

FACT = Remember(entity="deploy", fact="Releases go out on Tuesdays")


async def bad_gateway(app, scope, receive, send):
    await PlainTextResponse("Bad Gateway", 502)(scope, receive, send)


async def captive_portal(app, scope, receive, send):
    await JSONResponse({"please": "sign in"})(scope, receive, send)


async def silence(app, scope, receive, send):
    await anyio.sleep_forever()


async def lost_reply(app, scope, receive, send):
    async def only_the_start(message):
        if message["type"] == "http.response.start":
            await send(message)

    await app(scope, receive, only_the_start)


def note(text, **more):
    return Observe(about_entity="deploy", content=text, **more)


def queued(client):
    return sorted((client.settings.path / "outbox").glob("*/*.json"))


async def contents(client):
    return [found.content for found in reversed((await client.call(Inspect(entity="deploy"))).memories)]


@pytest.mark.parametrize("trouble", [bad_gateway, captive_portal, silence, lost_reply])
async def test_writes_are_delivered_once_and_in_order_by_the_next_process(gateway, trouble, monkeypatch):
    gateway.trouble = trouble
    with monkeypatch.context() as patch:
        patch.setattr(memory, "WRITE_WAIT", 0.05 if trouble is silence else 60)
        for request in (FACT, note("First"), note("Second"), note("Third")):
            assert (await gateway.remote().call(request)).status == "queued"
    gateway.trouble = None

    later = gateway.remote()
    assert await contents(later) == [FACT.fact, "First", "Second", "Third"]
    assert "reinforce" not in [entry.action for entry in (await later.call(Audit())).entries]
    assert queued(later) == []


async def test_processes_that_deliver_at_once_double_nothing(gateway):
    gateway.trouble = bad_gateway
    texts = [f"Step {number}" for number in range(8)]
    for text in texts:
        await gateway.remote().call(note(text))
    gateway.trouble = None
    async with anyio.create_task_group() as group:
        for _ in range(4):
            remote = gateway.remote()
            group.start_soon(remote.backend.keep_up, remote.caller)
    client = gateway.remote()
    assert await contents(client) == texts
    assert sorted({entry.action for entry in (await client.call(Audit())).entries}) == ["create", "start_episode"]


async def test_a_queued_write_is_private_and_redacted(gateway):
    gateway.trouble, secret = bad_gateway, "ghp_" + "aB3dE5gH7" * 4
    key = await gateway.key("alice")
    client = gateway.remote(key)
    assert (await client.call(note(f"The token is {secret}"))).redacted
    [file] = queued(client)
    assert secret not in file.read_text(encoding="utf-8")
    assert key not in file.read_text(encoding="utf-8")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (file, file.parent)] == [0o600, 0o700]


async def test_a_write_keeps_its_time_and_its_episode_however_long_it_waits(gateway, clock):
    client, clock.now = gateway.remote(), datetime.now(UTC)
    episode = (await client.call(StartEpisode(participants=["alice"]))).episode_id
    gateway.trouble = bad_gateway
    await client.call(note("The canary failed", episode_id=episode))
    assert (await client.call(EndEpisode(episode_id=episode, outcome="failure"))).status == "queued"
    gateway.trouble = None
    clock.advance(days=3)

    [stored] = (await client.call(Inspect(entity="deploy"))).memories
    assert stored.episode_id == episode
    assert abs(stored.event_time - datetime.now(UTC)) < timedelta(hours=1)
    assert (await client.call(Brief())).last_outcome == "failure"


async def test_a_refused_or_damaged_write_is_kept_and_told_and_blocks_no_other(gateway):
    client, gateway.trouble = gateway.remote(), bad_gateway
    for request in (Correct(memory_id="0" * 8, content="Releases are on Fridays"), note("Damaged"), FACT):
        await client.call(request)
    queued(client)[1].write_bytes(b'{"request": ')
    gateway.trouble = None

    assert await contents(client) == [FACT.fact]
    refused, damaged = client.problems.take_untold()
    assert "no memory has the id" in refused
    assert "Fridays" not in refused
    assert "damaged" in damaged
    kept = queued(client)[0]
    assert str(kept) in refused
    assert json.loads(kept.read_bytes())["request"]["content"] == "Releases are on Fridays"
    assert "2 writes are in" in (await client.call(Status())).problems[0]


async def test_a_queue_waits_out_a_revoked_key_and_goes_to_no_other_key_unasked(gateway, clock):
    old, gateway.trouble = gateway.remote(await gateway.key("alice")), bad_gateway
    await old.call(FACT)
    gateway.trouble = None
    await api_keys.revoke(gateway.access.backend.store, "alice", None, clock())
    with pytest.raises(NotAllowed, match="revoked"):
        await old.call(note("Never accepted"))

    new = gateway.remote(await gateway.key("alice"))
    [problem] = (await new.call(Status())).problems
    assert await contents(new) == []
    assert "another URL or key" in problem
    [file] = queued(new)
    file.rename(f"{problem.rpartition(' to ')[2]}/{file.name}")
    assert await contents(new) == [FACT.fact]


async def test_what_cannot_wait_fails_and_status_tells_of_the_queue(gateway):
    client, gateway.trouble = gateway.remote(), bad_gateway
    await client.call(FACT)
    for request in (Recall(query="releases"), Forget(entity="deploy"), StartEpisode(participants=[])):
        with pytest.raises(Unavailable, match="502"):
            await client.call(request)
    await client.log(LogInjection(event="SessionStart", characters=1, memory_ids=[]))
    status = await client.call(Status())
    assert (status.mode, status.health) == ("remote", "degraded")
    assert "1 write is queued" in status.problems[1]


@pytest.mark.parametrize("route", ["/v1", "/mcp/"])
async def test_a_url_that_ends_in_one_of_the_gateways_routes_is_explained(gateway, route):
    gateway.url += route
    with pytest.raises(Unavailable, match="leave /v1, /mcp or /ui off"):
        await gateway.remote().call(Recall(query="releases"))


async def test_a_forget_does_not_overtake_a_queued_write(gateway):
    client, gateway.trouble = gateway.remote(), bad_gateway
    await client.call(FACT)
    gateway.trouble = None
    assert (await client.call(Forget(entity="deploy"))).forgotten_count == 1


async def test_reads_go_on_while_only_writes_fail(gateway):
    async def no_writes(app, scope, receive, send):
        await (bad_gateway(app, scope, receive, send) if "Observe" in scope["path"] else app(scope, receive, send))

    client, gateway.trouble = gateway.remote(), no_writes
    await client.call(FACT)
    await client.call(note("Stuck"))
    assert await contents(client) == [FACT.fact]


async def test_erasing_an_entity_takes_its_queued_writes_even_while_the_gateway_is_down(gateway):
    client, gateway.trouble = gateway.remote(), bad_gateway
    await client.call(Remember(entity="Carol", fact="Lives in Lisbon"))
    await client.call(FACT)
    with pytest.raises(Unavailable, match="erased 1 of the writes queued here"):
        await client.call(Erase(entity="carol"))
    assert [b"Lisbon" in file.read_bytes() for file in queued(client)] == [False]


async def test_erasing_a_memory_takes_the_waiting_writes_that_repeat_or_quote_it(gateway):
    client, elsewhere = gateway.remote(), gateway.remote("another key")
    stored = await client.call(FACT)
    gateway.trouble = bad_gateway
    for request in (FACT, note(f"She said: {FACT.fact.upper()}!"), note("Unrelated")):
        await elsewhere.call(request)
    gateway.trouble = None
    assert (await client.call(Erase(memory_id=stored.id[:8]))).erased_count == 3
    assert [b"Unrelated" in file.read_bytes() for file in queued(client)] == [True]


async def test_erasing_an_entity_takes_the_refused_corrections_of_its_memories(gateway):
    client, teammate = gateway.remote(), gateway.remote("another key")
    ids = [(await client.call(Remember(entity=name, fact=f"{name} lives in Porto"))).id for name in ("Carol", "Dan")]
    gateway.trouble = bad_gateway
    for memory_id, city in zip(ids, ("Lisbon", "Braga"), strict=True):
        await client.call(Correct(memory_id=memory_id, content=f"Lives in {city}"))
    gateway.trouble = None
    for memory_id in ids:
        await teammate.call(Correct(memory_id=memory_id, content="Has moved abroad"))

    await client.call(Erase(entity="carol"))
    assert [b"Braga" in file.read_bytes() for file in queued(client)] == [True]


async def test_a_queued_write_of_a_text_that_was_erased_meanwhile_leaves_no_copy(gateway, tmp_path):
    client, admin = gateway.remote(), gateway.remote(home=tmp_path / "another home")
    stored = await admin.call(FACT)
    gateway.trouble = bad_gateway
    await client.call(FACT)
    gateway.trouble = None
    await admin.call(Erase(memory_id=stored.id))

    assert await contents(client) == []
    assert queued(client) == []
    [told] = client.problems.take_untold()
    assert "erased" in told
    assert "Tuesdays" not in told


async def test_past_the_rate_limit_writes_queue_and_batches_wait(tmp_path, encoder, clock, monkeypatch):
    async def sleep(seconds):
        clock.advance(seconds=seconds)

    async with running_gateway(tmp_path / "gateway", encoder, clock, rate_limit=2) as gateway:
        client = gateway.remote()
        assert [(await client.call(note(f"Step {n}"))).status for n in range(3)] == ["created", "created", "queued"]
        clock.advance(minutes=1)
        assert len(await contents(client)) == 3
        monkeypatch.setattr(memory.anyio, "sleep", sleep)
        assert (await client.call(Ingest(drafts=[]))).receipts == []
        for _ in range(2):
            assert (await client.call(ImportForeign(memories=[]))).imported == 0


async def test_hooks_wait_for_a_silent_gateway_once_and_hear_it_when_it_is_back(gateway, monkeypatch):
    waits, fail_after = [], anyio.fail_after

    def noting(seconds):
        if seconds not in (None, link._CONNECT_WAIT):
            waits.append(round(seconds, 2))
        return fail_after(seconds if gateway.trouble else 60)

    async def hook():
        with anyio.move_on_after(4.9):
            return await gateway.remote().call(Brief())

    monkeypatch.setattr(link, "_HURRIED_WAIT", 0.2)
    monkeypatch.setattr(link, "_GLANCE", 0.05)
    monkeypatch.setattr(link.anyio, "fail_after", noting)
    gateway.trouble = silence
    for _ in range(2):
        with pytest.raises(Unavailable, match="in time"):
            await hook()
    gateway.trouble = None
    assert (await hook()).total == (await hook()).total == 0
    assert waits == [0.2, 0.05, 0.05, 0.2]


async def test_a_key_that_cannot_be_a_header_is_named(gateway):
    with pytest.raises(InvalidInput, match="PENSYVE_API_KEY"):
        gateway.remote("two\nlines")
