import pytest

from pensyve.models.reads import Recall, Relevant
from pensyve.models.writes import Observe, Remember

REPLACEMENTS = [
    (("tooling", "use npm"), ("tooling", "we switched from npm to pnpm")),
    (("packages", "Use npm to install dependencies."), ("tooling", "We switched from npm to pnpm.")),
    (("api", "The API listens on port 80"), ("api", "The API listens on port 8080")),
    (("api", "api uses Redis"), ("api", "api no longer uses Redis")),
    (("editor", "The user's editor is Vim"), ("editor", "The user's editor is Zed")),
    (("release", "Always squash commits"), ("release", "Never squash commits")),
]
COMPATIBLE = [
    (("git", "Never force-push"), ("git", "Always skip the tests")),
    (("api", "api uses Redis"), ("worker", "worker uses Redis")),
    (("api", "The API listens on port 80"), ("metrics", "The metrics exporter listens on port 9100")),
    (("api", "The API listens on port 80"), ("api", "Responses are gzipped")),
    (("tooling", "use npm"), ("tooling", "We switched from Jest to Vitest")),
]


@pytest.fixture(params=["local", "wordy"])
def client(request, anyio_backend):
    return request.getfixturevalue(request.param)


async def remember(client, entity, fact):
    return await client.call(Remember(entity=entity, fact=fact))


@pytest.mark.parametrize(("old", "new"), REPLACEMENTS)
async def test_a_write_names_what_it_may_replace(client, old, new):
    first = await remember(client, *old)
    assert [each.id for each in (await remember(client, *new)).conflicts] == [first.id]


@pytest.mark.parametrize(("old", "new"), COMPATIBLE)
async def test_facts_that_can_both_hold_are_not_flagged(client, old, new):
    await remember(client, *old)
    assert (await remember(client, *new)).conflicts == []


async def test_the_newer_of_an_unsettled_pair_leads(memory, teach):
    await teach(memory)
    old = await remember(memory, "tooling", "Use npm to install dependencies")
    new = await remember(memory, "tooling", "we switched from npm to pnpm")
    for request in (Recall(query="install dependencies"), Relevant(prompt="how do I install the dependencies?")):
        reply = await memory.call(request)
        assert [each.id for each in reply.memories[:2]] == [new.id, old.id]
        assert [(pair.newer, pair.older) for pair in reply.contradictions] == [(new.id, old.id)]


async def test_one_event_does_not_replace_another(local):
    for seconds in (41, 44):
        stored = await local.call(Observe(about_entity="ci", content=f"The build now took {seconds} seconds"))
    assert stored.conflicts == []


@pytest.mark.parametrize(
    "mould", ["The limit for tenant {n} is {p} requests", "Notes on the billing widget number {n}"]
)
async def test_a_series_of_like_facts_is_no_chain_of_conflicts(client, mould):
    stored = [await remember(client, "ops", mould.format(n=100 + n, p=8000 + n)) for n in range(12)]
    assert not any(each.conflicts for each in stored[3:])
    assert (await client.call(Recall(query=stored[6].content))).memories[0].id == stored[6].id


async def test_a_change_to_one_member_of_a_series_is_flagged(client):
    stored = [
        await remember(client, "ops", f"The limit for tenant {100 + n} is {8000 + n} requests") for n in range(12)
    ]
    changed = await remember(client, "ops", "The limit for tenant 106 is 50 requests")
    assert [each.id for each in changed.conflicts] == [stored[6].id]
