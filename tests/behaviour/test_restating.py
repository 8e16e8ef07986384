"""What counts as the newest when a fact is stated again, and reading corrected versions too."""

from pensyve.models.reads import Inspect, Recall
from pensyve.models.review import ReviewQueue
from pensyve.models.trust import Feedback, Forget, Settle
from pensyve.models.writes import Remember

DARK, LIGHT = "The editor theme is dark", "The editor theme is light"


async def state(memory, *facts, **more):
    return [await memory.call(Remember(entity="theme", fact=fact, **more)) for fact in facts]


async def read(memory, request):
    return [each.content for each in (await memory.call(request)).memories]


async def test_dark_light_dark_reads_back_dark(memory):
    reads = [Inspect(entity="theme"), Inspect(memory_type="semantic"), Recall(query="*"), Recall(query="editor theme")]
    dark, light, _ = await state(memory, DARK, LIGHT, DARK)
    await memory.call(Feedback(memory_id=light.id, relevant=True))
    await state(memory, LIGHT, event_time="2020-01-01")
    for request in reads:
        assert await read(memory, request) == [DARK, LIGHT]
    assert await read(memory, Recall(query="*", since=dark.event_time)) == [LIGHT, DARK]
    await state(memory, LIGHT)
    for request in reads:
        assert await read(memory, request) == [LIGHT, DARK]


async def test_review_takes_it_for_the_newer_side(local):
    dark, light, _ = await state(local, DARK, LIGHT, DARK)
    [item] = (await local.call(ReviewQueue())).items
    assert (item.memory.id, item.other.id) == (dark.id, light.id)
    await local.call(Settle(newer=dark.id, older=light.id, keep="newer"))
    assert await read(local, Recall(query="*")) == [DARK]
    assert LIGHT in await read(local, Recall(query="*", as_of=light.event_time))


async def test_pages_hold_each_memory_once(memory):
    await state(memory, "One", "Two", "Three", "One", "Four", "Three")
    seen, cursor = [], None
    for _ in range(4):
        page = await memory.call(Inspect(entity="theme", limit=1, cursor=cursor))
        seen, cursor = [*seen, page.memories[0].content], page.next_cursor
    assert (seen, cursor) == (["Three", "Four", "One", "Two"], None)


async def test_corrected_versions_are_given_on_request_unless_forgotten(memory):
    [dark] = await state(memory, DARK)
    [light] = await state(memory, LIGHT, supersedes=dark.id)
    reply = await memory.call(Recall(query="editor theme", include_superseded=True))
    assert {each.id: each.superseded_by for each in reply.memories} == {dark.id: light.id, light.id: None}
    assert reply.contradictions == []
    assert await read(memory, Recall(query="*", include_superseded=True, as_of=dark.event_time)) == [DARK]
    assert await read(memory, Inspect(entity="theme", include_superseded=True)) == [LIGHT, DARK]
    await memory.call(Forget(entity="theme"))
    assert await read(memory, Recall(query="*", include_superseded=True)) == []
