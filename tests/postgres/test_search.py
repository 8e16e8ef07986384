import random
import uuid
from datetime import UTC, datetime

import pytest

from pensyve.models.caller import Caller
from pensyve.models.record import Record
from pensyve.ranking.vectors import Vectors
from pensyve.store import memories
from pensyve.store.filters import Filter
from pensyve.store.postgres import index as postgres_index
from pensyve.store.sqlite import SqliteStore

NOW = datetime(2026, 3, 14, tzinfo=UTC)
APP = Filter(Caller(project="app"))
ROWS_READ = "SELECT seq_tup_read + idx_tup_fetch AS n FROM pg_stat_xact_user_tables WHERE relname = 'memories'"
GRAPH_SCANS = "SELECT pg_stat_get_xact_numscans('search_keys_nearest'::regclass)"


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
        assert await session.index.payloads([kept, gone]) == {kept: b"payload"}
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


@pytest.mark.parametrize("exact_up_to", [postgres_index.EXACT_UP_TO, 0], ids=["exact", "hnsw"])
async def test_a_small_tenant_beside_a_large_one_fills_its_limit(
    cluster, own_database, stores, monkeypatch, exact_up_to
):
    monkeypatch.setattr(postgres_index, "EXACT_UP_TO", exact_up_to)
    rng = random.Random(4)
    key = rng.randbytes(48)
    # The planner must take the graph, and gives up on it early, as it would beside a far larger tenant.
    for setting in ("enable_sort = off", "hnsw.max_scan_tuples = 100"):
        cluster.sql(own_database, f"ALTER DATABASE {own_database} SET {setting}")
    store = stores(cluster.url(own_database))
    async with store.write("large") as session:
        large = [await add(session, keys=[near(rng, key, 1 + n // 10)]) for n in range(600)]
    async with store.write("small") as session:
        small = [await add(session, keys=[near(rng, key, 200 + n)]) for n in range(30)]

    async with store.read("small") as session:
        plain = await session.run(f"{postgres_index._HNSW} LIMIT 20", key=postgres_index._bits(key), large="small")
        assert len(plain) < 20, "a bare HNSW scan falls short here, or this test proves nothing"
        assert await session.index.by_vector(key, APP, 20) == small[:20]
    async with store.read("large") as session:
        before = await session.run(GRAPH_SCANS)
        assert await session.index.by_vector(key, APP, 20) == large[:20]
        assert (await session.run(GRAPH_SCANS) != before) == (exact_up_to == 0)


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
