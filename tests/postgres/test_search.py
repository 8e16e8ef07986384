import random
import uuid
from datetime import UTC, datetime

import pytest

from pensyve.models.caller import Caller
from pensyve.models.record import Record
from pensyve.ranking.vectors import Vectors
from pensyve.store import memories
from pensyve.store.filters import Filter
from pensyve.store.postgres import keys as held_keys
from pensyve.store.postgres.verdicts import Verdicts
from pensyve.store.sqlite import SqliteStore

NOW = datetime(2026, 3, 14, tzinfo=UTC)
APP = Filter(Caller(project="app"))
ROWS_READ = "SELECT seq_tup_read + idx_tup_fetch AS n FROM pg_stat_xact_user_tables WHERE relname = 'memories'"


async def add(session, terms=("word",), keys=(), links=(), project="app"):
    record = Record(
        id=str(uuid.uuid4()),
        content=" ".join(terms) or "-",
        entity="notes",
        memory_type="semantic",
        source="agent",
        project=project,
        event_time=NOW,
        recorded_at=NOW,
        confirmed_at=NOW,
        salience=0.5,
        strength=1,
    )
    seq = (await memories.insert(session, record, "digest")).seq
    await session.index.add(seq, terms, links)
    await session.index.add_vectors(seq, Vectors(list(keys), b"payload"))
    return seq


def near(rng, key, flips):
    return (int.from_bytes(key) ^ sum(1 << bit for bit in rng.sample(range(len(key) * 8), flips))).to_bytes(len(key))


async def test_words_are_ranked_and_counted_as_on_sqlite(postgres_url, stores, tmp_path):
    rng = random.Random(1)
    words = [f"w{number}" for number in range(200)]
    weights = [1 / rank for rank in range(1, 201)]
    texts = [rng.choices(words, weights, k=length) for length in rng.sample(range(3, 150), 120)]
    queries = [rng.sample(words[5:], 4) for _ in range(20)]
    answers = []
    for store in (stores(postgres_url), SqliteStore(tmp_path)):
        async with store.write("team") as session:
            places = {await add(session, text): place for place, text in enumerate(texts)}
        async with store.read("team") as session:
            ranked = [[places[seq] for seq in await session.index.by_terms(query, APP, 10)] for query in queries]
            answers.append((ranked, await session.index.frequencies([*words, "absent"])))
        await store.close()
    assert answers[0] == answers[1]
    assert any(len(ranked) == 10 for ranked in answers[0][0])


async def test_removing_a_memory_leaves_none_of_its_words(cluster, shared_database, postgres_url, stores):
    async with stores(postgres_url).write("team") as session:
        kept = await add(session, ["shared"], [b"a"])
        gone = await add(session, ["shared", "secret"], [b"b"], links=["secretfile"])
        assert await session.index.by_links(["secretfile", "shared"], APP, 5) == [gone]
        await session.index.remove([gone, await add(session, [])])
        assert await session.index.frequencies(["shared", "secret"]) == (1, {"shared": 1})
        assert await session.index.by_vector(b"b", APP, 5) == [kept]
        assert await session.run("SELECT seq FROM search_payloads") == [{"seq": kept}]
    left = cluster.sql(shared_database, "SELECT term FROM search_terms UNION SELECT term FROM search_postings")
    assert sorted(left) == [("",), ("shared",)]


@pytest.mark.parametrize("dimensions", [256, 384, 768, 1536])
async def test_any_models_keys_are_ordered_by_the_nearest_passage(postgres_url, stores, dimensions):
    rng = random.Random(2)
    key = rng.randbytes(dimensions // 8)
    async with stores(postgres_url).write("team") as session:
        far = await add(session, keys=[near(rng, key, 120)])
        long = await add(session, keys=[rng.randbytes(len(key)), *(near(rng, key, 5) for _ in range(9))])
        middle = await add(session, keys=[near(rng, key, 50)])
        await add(session, keys=[])
        assert await session.index.by_vector(key, APP, 2) == [long, middle]
        assert await session.index.by_vector(key, APP, 9) == [long, middle, far]


async def test_a_narrow_filter_fills_its_limit_behind_many_better_matches(postgres_url, stores):
    rng = random.Random(3)
    key = rng.randbytes(48)
    async with stores(postgres_url).write("team") as session:
        for _ in range(150):
            await add(session, ["deploy"], [near(rng, key, 3)], project="other")
        mine = [await add(session, ["deploy", *["filler"] * n], [near(rng, key, 100 + n)]) for n in range(1, 5)]
        assert await session.index.by_terms(["deploy"], APP, 3) == mine[:3]
        assert await session.index.by_vector(key, APP, 3) == mine[:3]


async def nearest(store, key, namespace="team"):
    async with store.read(namespace) as session:
        return await session.index.by_vector(key, APP, 20)


async def test_a_small_tenant_beside_a_large_one_fills_its_limit(postgres_url, stores, monkeypatch):
    monkeypatch.setattr(held_keys, "_PAGE", 7)
    rng = random.Random(4)
    key, store = rng.randbytes(48), stores(postgres_url)
    async with store.write("large") as session:
        large = [await add(session, keys=[near(rng, key, 100 - n // 10)]) for n in range(200)]
    async with store.write("small") as session:
        small = [await add(session, keys=[near(rng, key, 200 + n)]) for n in range(30)]
    assert await nearest(store, key, "small") == small[:20]
    assert await nearest(store, key, "large") == large[::-1][:20]


async def test_the_held_keys_follow_what_another_process_does(postgres_url, stores):
    here, elsewhere = stores(postgres_url), stores(postgres_url)
    assert await nearest(here, b"\x00") == []
    async with elsewhere.write("team") as session:
        late, first = await add(session, keys=[]), await add(session, keys=[b"\x07"])
    assert await nearest(here, b"\x00") == [first]

    async with elsewhere.write("team") as session:
        await session.index.remove([late])
        await session.index.add_vectors(late, Vectors([b"\x01"], b"payload"))
    assert await nearest(here, b"\x00") == [late, first]

    async with elsewhere.write("team") as session:
        await session.index.clear()
        await session.index.add_vectors(first, Vectors([b"\x03"], b"payload"))
        await session.index.add_vectors(late, Vectors([b"\xff"], b"payload"))
    assert await nearest(here, b"\x00") == [first, late]


async def test_a_restored_database_that_uses_an_id_again_is_read_afresh(cluster, own_database, stores):
    store = stores(cluster.url(own_database))
    for key in (b"\x01", b"\x02"):
        cluster.sql(own_database, "TRUNCATE search_keys RESTART IDENTITY")
        async with store.write("team") as session:
            seq = await add(session, keys=[key])
        assert await nearest(store, b"\x00") == [seq]


async def test_an_older_view_neither_sees_nor_drops_the_keys_that_a_newer_one_brought(postgres_url, stores):
    store = stores(postgres_url)
    async with store.write("team") as session:
        old = await add(session, keys=[b"\x07"])
    await nearest(store, b"\x00")
    held = store._reader.keys["team"]
    async with store.read("team") as earlier:
        await earlier.run("SELECT 1")
        async with store.write("team") as session:
            new = await add(session, keys=[b"\x01"])
        assert await nearest(store, b"\x00") == [new, old]
        assert await earlier.index.by_vector(b"\x00", APP, 20) == [old]
    assert store._reader.keys["team"] is held
    assert held.table.scan(b"\x00").passages == 2


async def test_a_tenant_that_is_new_to_the_planner_is_not_scanned_for_each_lookup(cluster, own_database, stores):
    cluster.sql(own_database, "ALTER TABLE memories SET (autovacuum_enabled = off)")
    store = stores(cluster.url(own_database))
    for tenant in ("old", "new"):
        cluster.sql(own_database, "ANALYZE")
        async with store.write(tenant) as session:
            seqs = [await add(session) for _ in range(300)]
    async with store.read("new") as session:
        [before] = await session.run(ROWS_READ)
        assert await session.index.by_terms(["word"], APP, 300) == seqs
        [after] = await session.run(ROWS_READ)
    assert 0 < after["n"] - before["n"] <= 2 * len(seqs)


async def test_a_read_that_remembers_its_verdicts_offers_what_the_filter_alone_would(postgres_url, stores):
    rng, store = random.Random(5), stores(postgres_url)
    async with store.write("team") as session:
        seqs = [await add(session, project=rng.choice(["app", "app", "other"])) for _ in range(200)]
        turns = rng.sample(seqs[:100], 90) + rng.sample(seqs[100:], 20)
        await memories.update(session, turns, memory_type="episodic", source="captured")
    filters = [Filter(Caller(project=name), lessons=lessons) for name in ("app", "other") for lessons in (False, True)]
    async with store.read("team") as session:
        passing = [{row.seq for row in await memories.oldest(session, where)} for where in filters]
        verdicts = Verdicts(session, lasting=True)
        for at in [0, 1, 1, 0, 1, *rng.choices(range(4), k=40)]:
            ranked, limit = rng.sample(rng.choice([seqs, seqs[:100]]), 80), rng.randint(1, 12)
            expected = [seq for seq in ranked if seq in passing[at]][:limit]
            assert await verdicts.first_passing(ranked, filters[at], limit) == expected
