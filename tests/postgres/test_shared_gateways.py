"""Two gateways that have nothing in common but the database."""

from contextlib import AsyncExitStack

import anyio
import pytest

from pensyve.gateway.upkeep import keep_up
from pensyve.memory.operations import consolidation
from pensyve.store import api_keys
from tests.support.remote import running_gateway

LIMIT = 10
FACT = {"entity": "api", "fact": "The api listens on port 80"}


@pytest.fixture
async def pair(postgres_url, tmp_path, encoder, clock):
    async with AsyncExitStack() as running:
        yield [
            await running.enter_async_context(
                running_gateway(tmp_path / name, encoder, clock, database_url=postgres_url, rate_limit=LIMIT)
            )
            for name in ("one", "two")
        ]


@pytest.fixture
async def doors(pair):
    key = await pair[0].key("dev", namespace="team")
    return [gateway.http(key) for gateway in pair]


async def test_an_episode_goes_on_at_either(doors):
    one, two = doors
    episode = (await one.post("/v1/episodes/start", json={"participants": ["dev"]})).json()["episode_id"]
    for door, content in ((two, "The build is red"), (one, "The cache was stale")):
        await door.post(f"/v1/episodes/{episode}/message", json={"role": "user", "content": content})
    assert (await two.post(f"/v1/episodes/{episode}/end", json={})).json()["memories_created"] == 2


async def test_a_write_sent_to_both_at_once_happens_once(doors):
    replies = []

    async def send(door):
        replies.append((await door.post("/v1/remember", json=FACT, headers={"Idempotency-Key": "once"})).json())

    async with anyio.create_task_group() as tasks:
        for door in doors * 2:
            tasks.start_soon(send, door)
    assert replies == [replies[0]] * 4
    assert replies[0]["status"] == "created"
    assert [entry["action"] for entry in (await doors[1].get("/v1/audit")).json()["entries"]] == ["create"]


async def test_a_keys_limit_is_shared(doors):
    codes = [(await door.get("/v1/stats")).status_code for door in doors * LIMIT]
    assert codes == [200] * LIMIT + [429] * LIMIT


async def test_a_key_revoked_at_one_is_refused_at_the_other(pair, doors, clock):
    assert (await doors[1].get("/v1/stats")).status_code == 200
    await api_keys.revoke(pair[0].access.backend.store, "dev", None, clock())
    assert (await doors[1].get("/v1/stats")).status_code == 403


async def test_one_consolidates_while_the_other_passes_by(pair, doors, monkeypatch):
    await doors[0].post("/v1/remember", json=FACT)
    consolidate, runs = consolidation.consolidate, []
    started, resume = anyio.Event(), anyio.Event()

    async def held_up(op, request):
        if op.caller.namespace == "team":
            runs.append(op.store)
            started.set()
            if len(runs) == 1:
                await resume.wait()
        return await consolidate(op, request)

    monkeypatch.setattr(consolidation, "consolidate", held_up)
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(keep_up, pair[0].access, ["team"])
        await started.wait()
        await keep_up(pair[1].access, ["team"])
        resume.set()
    await keep_up(pair[1].access, ["team"])
    assert runs == [pair[0].access.backend.store]
