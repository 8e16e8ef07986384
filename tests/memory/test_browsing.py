from pensyve.models.browsing import Browse, Details, EntityNames, GetCallerInfo
from pensyve.models.trust import Forget, Reject
from pensyve.models.writes import Observe, Remember


async def listed(memory, **filters):
    return [found.content for found in (await memory.call(Browse(**filters))).memories]


async def test_the_list_goes_by_event_time_and_pages(memory):
    for fact, day in [("February", "2026-02-01"), ("March", "2026-03-01"), ("January", "2026-01-01")]:
        await memory.call(Remember(entity=fact, fact=fact, event_time=day))
    assert await listed(memory) == ["March", "February", "January"]
    assert await listed(memory, offset=1, limit=1) == ["February"]
    assert await listed(memory, as_of="2026-02-15") == ["February", "January"]
    assert [(await memory.call(Browse(limit=limit))).more for limit in (2, 3)] == [True, False]


async def test_each_state_lists_its_own(memory):
    facts = ("corrected", "forgotten", "rejected")
    ids = {fact: (await memory.call(Remember(entity=fact, fact=fact))).id for fact in facts}
    await memory.call(Remember(entity="live", fact="live", supersedes=ids["corrected"]))
    await memory.call(Remember(entity="pinned", fact="pinned", pinned=True))
    await memory.call(Forget(memory_id=ids["forgotten"]))
    await memory.call(Reject(memory_id=ids["rejected"]))
    for state in (*facts, "pinned"):
        assert await listed(memory, state=state) == [state]
    assert await listed(memory) == ["pinned", "live"]
    assert await listed(memory, state="archived") == []


async def test_words_and_prefixes_are_never_patterns(memory):
    await memory.call(Remember(entity="a_b", fact="Coverage is 100% now!"))
    await memory.call(Remember(entity="Axb", fact="Coverage is 1000 lines."))
    assert await listed(memory, containing="COVER 100% now!") == ["Coverage is 100% now!"]
    assert await listed(memory, containing="a_b") == ["Coverage is 100% now!"]
    assert (await memory.call(EntityNames(prefix="A_"))).names == ["a_b"]
    assert set((await memory.call(EntityNames())).names) == {"a_b", "Axb"}


async def test_projects_are_those_with_a_memory_that_the_caller_can_see(memory):
    for project in ("shop", "app", "shop"):
        await memory.acting(project=project).call(Observe(about_entity="work", content=f"Worked on {project}."))
    await memory.call(Remember(entity="me", fact="Likes tabs.", scope="user"))
    await memory.acting(project="hidden", agent_id="another").call(Remember(entity="x", fact="Not yours."))
    await memory.acting(project="foreign", namespace="other").call(Remember(entity="x", fact="Not yours."))
    found = await memory.acting(role="read").call(GetCallerInfo())
    assert (found.role, found.project, found.projects) == ("read", "app", ["app", "shop"])


async def test_a_turn_comes_with_its_neighbours_but_not_forgotten_ones(memory):
    turns = [await memory.call(Observe(about_entity="talk", content=f"Turn {n}")) for n in range(7)]
    await memory.call(Forget(memory_id=turns[2].id))
    detail = await memory.call(Details(memory_id=turns[3].id))
    assert [turn.content[-1] for turn in detail.neighbours] == list("01345")
