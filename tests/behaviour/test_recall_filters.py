import pytest

from pensyve.models.reads import Recall
from pensyve.models.trust import Forget
from pensyve.models.writes import Observe, Remember


async def ids(memory, query, **filters):
    return [found.id for found in (await memory.call(Recall(query=query, **filters))).memories]


async def test_retired_and_filtered_memories_take_no_results_place(memory):
    weak = [await memory.call(Remember(entity="misc", fact=f"Note {n}: the cache has a colour")) for n in range(5)]
    for n in range(50):
        old = "2020-01-01" if n % 2 else None
        await memory.call(Remember(entity=f"e{n % 2}", fact=f"The cache eviction policy is LRU {n}", event_time=old))
    await memory.call(Forget(entity="e0"))
    assert set(await ids(memory, "cache eviction policy", since="2021-01-01")) == {found.id for found in weak}


async def test_each_filter_narrows(memory):
    fact = await memory.call(Remember(entity="Db", fact="Vacuum weekly", confidence=0.4, event_time="2026-03-14T18:00"))
    event = await memory.call(Observe(about_entity="ops", content="Vacuum took an hour", event_time="2026-03-15"))
    assert await ids(memory, "vacuum", entity="db") == [fact.id]
    assert await ids(memory, "vacuum", types=["episodic"]) == [event.id]
    assert await ids(memory, "vacuum", min_confidence=0.5) == [event.id]
    assert await ids(memory, "vacuum", until="2026-03-14") == [fact.id]
    assert await ids(memory, "vacuum", since="2026-03-15") == [event.id]


@pytest.mark.parametrize("query", ["tier1-test AND x", "src/a.py:12", "C++", '"', "'", "NEAR(a b) OR *", "a:* & !b\\"])
async def test_a_query_is_text_and_never_search_syntax(memory, query):
    await memory.call(Remember(entity="other", fact="Lunch is at noon"))
    stored = await memory.call(Remember(entity="notes", fact=f"Mind the case of {query} here"))
    found = await ids(memory, query)
    assert found[0] == stored.id if any(map(str.isalnum, query)) else len(found) <= 2


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("部署前先运行migrate脚本", "部署"),
        ("部署前先运行migrate脚本", "migrate"),
        ("本番環境ではキャッシュを消す", "キャッシュ"),
    ],
)
async def test_chinese_and_japanese_are_found_by_their_words(memory, text, query):
    for other in ("测试覆盖率必须超过八成", "ログは毎晩圧縮する", "Lunch is at noon"):
        await memory.call(Remember(entity="other", fact=other))
    stored = await memory.call(Remember(entity="ops", fact=text))
    assert (await ids(memory, query))[0] == stored.id
