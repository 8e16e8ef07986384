"""`as_of`, `known_at`, `since` and `until`, over chains of corrections."""

import random
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import pytest

from pensyve.errors import StateConflict
from pensyve.models.reads import Inspect, Recall
from pensyve.models.writes import Remember

START = datetime(2026, 1, 1, tzinfo=UTC)


@dataclass
class Told:
    id: str
    chain: int
    true_from: datetime
    told_at: datetime


def expected(told, as_of=None, known_at=None, since=None, until=None):
    """The model: in each chain, the last thing told by `known_at` that was true by `as_of`."""
    last = {}
    for version in told:
        if (not known_at or version.told_at <= known_at) and (not as_of or version.true_from <= as_of):
            last[version.chain] = version
    return {v.id for v in last.values() if (not since or v.true_from >= since) and (not until or v.true_from <= until)}


async def recalled(memory, query="package manager", **times):
    return [found.content for found in (await memory.call(Recall(query=query, **times))).memories]


@pytest.mark.parametrize("seed", range(5))
async def test_every_read_agrees_with_a_simple_model(memory, clock, seed):
    dice, told, heads = random.Random(seed), [], {}
    moments = [START + timedelta(days=30 * month) for month in range(8)]
    beliefs = [clock()]
    for number in range(14):
        chain, true_from = dice.randrange(3), dice.choice(moments)
        clock.advance(days=1)
        fact = Remember(entity="pool", fact=f"pool size is {number}", event_time=true_from, supersedes=heads.get(chain))
        heads[chain] = (await memory.call(fact)).id
        told.append(Told(heads[chain], chain, true_from, clock()))
        beliefs.append(told[-1].told_at)
    edges = [moment + timedelta(microseconds=shift) for moment in moments for shift in (-1, 0, 1)]
    for _ in range(40):
        times = {name: dice.choice(edges) for name in ("since", "until") if dice.random() < 0.2}
        times |= {
            name: dice.choice(of) for name, of in (("as_of", edges), ("known_at", beliefs)) if dice.random() < 0.7
        }
        answer = await memory.call(Recall(query="pool size", limit=100, **times))
        assert {found.id for found in answer.memories} == expected(told, **times), times


async def test_a_backdated_correction_changes_what_was_true_but_not_what_was_believed(memory, clock):
    npm = await memory.call(Remember(entity="web", fact="The package manager is npm", event_time="2026-01-01"))
    before = clock()
    clock.advance(days=1)
    fact = "The package manager is pnpm"
    await memory.call(Remember(entity="web", fact=fact, event_time="2026-03-01", supersedes=npm.id[:8]))

    assert await recalled(memory) == [fact]
    assert await recalled(memory, as_of="2026-02-28") == [npm.content]
    assert await recalled(memory, as_of="2026-03-01") == [fact]
    assert await recalled(memory, as_of="2026-04-01", known_at=before) == [npm.content]
    assert await recalled(memory, as_of="2025-12-31") == []
    assert await recalled(memory, since="2026-03-01", until="2026-03-01") == [fact]


async def test_going_back_to_an_earlier_fact_is_a_third_version_and_inspect_tells_it_all(memory):
    ids = []
    for tool, month in (("npm", 1), ("pnpm", 3), ("npm", 5)):
        fact = {"entity": "web", "fact": f"The package manager is {tool}", "event_time": f"2026-0{month}-01"}
        ids.append((await memory.call(Remember(**fact, supersedes=ids[-1] if ids else None))).id)

    assert await recalled(memory, as_of="2026-04-01") == ["The package manager is pnpm"]
    for memory_id in ids:
        story = await memory.call(Inspect(memory_id=memory_id))
        assert [(v.id, v.valid_until and v.valid_until.month) for v in story.history] == [
            *zip(ids, (3, 5, None), strict=True)
        ]
        assert [event.action for event in story.events] == ["create", "create", "supersede", "create", "supersede"]
    with pytest.raises(StateConflict, match=ids[1]):
        await memory.call(Remember(entity="web", fact="The package manager is yarn", supersedes=ids[0]))


async def test_settling_a_conflict_with_a_date_leaves_no_time_without_a_fact(memory, clock):
    npm = await memory.call(Remember(entity="web", fact="The package manager is npm", event_time="2026-01-01"))
    pnpm = Remember(entity="web", fact="The package manager is pnpm", event_time="2026-05-01")
    await memory.call(pnpm.but(pinned=True))
    before = clock()
    clock.advance(days=1)
    settled = await memory.call(pnpm.but(supersedes=npm.id, event_time=datetime(2026, 3, 1, tzinfo=UTC)))

    assert settled.event_time.month == 3
    assert settled.pinned is True
    assert await recalled(memory, as_of="2026-02-01") == [npm.content]
    for times in ({"as_of": "2026-04-01"}, {"as_of": "2026-06-01"}, {}):
        assert await recalled(memory, **times) == [pnpm.fact]
    assert await recalled(memory, as_of="2026-04-01", known_at=before) == [npm.content]
