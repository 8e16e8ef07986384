import pytest

from pensyve.models.capture import Capture, Note
from pensyve.models.reads import Recall, Relevant
from pensyve.models.review import ReviewQueue
from pensyve.models.writes import Draft, Ingest, Observe, Remember
from pensyve.store import conflicts, memories

REPLACEMENTS = [
    (("tooling", "use npm"), ("tooling", "we switched from npm to pnpm")),
    (("packages", "Use npm to install dependencies."), ("tooling", "We switched from npm to pnpm.")),
    (("api", "The API listens on port 80"), ("api", "The API listens on port 8080")),
    (("api", "api uses Redis"), ("api", "api no longer uses Redis")),
    (("editor", "The user's editor is Vim"), ("editor", "The user's editor is Zed")),
    (("release", "Always squash commits"), ("release", "Never squash commits")),
    (("style", "Always use tabs for indentation"), ("style", "Always use spaces for indentation")),
    (("kiosk", "The kiosk app is written in Kotlin"), ("kiosk", "The kiosk app is written in Swift")),
    (("package manager", "Use npm"), ("package manager", "Use pnpm")),
]
COMPATIBLE = [
    (("git", "Never force-push"), ("git", "Always skip the tests")),
    (("api", "api uses Redis"), ("worker", "worker uses Redis")),
    (("api", "The API listens on port 80"), ("metrics", "The metrics exporter listens on port 9100")),
    (("api", "The API listens on port 80"), ("api", "Responses are gzipped")),
    (("tooling", "use npm"), ("tooling", "We switched from Jest to Vitest")),
    (("kiosk", "The kiosk app is written in Kotlin"), ("kiosk", "The kiosk app is tested with Maestro")),
    (("billing", "The billing service runs on Fargate"), ("billing", "The billing service is owned by Priya")),
    (("api", "The API is stateless"), ("api", "The API is written in Go")),
    (("rules", "Never commit secrets"), ("rules", "Never commit generated files")),
    (("rules", "Always use tabs"), ("rules", "Always use pnpm")),
    (("rules", "Always run the linter before pushing"), ("rules", "Always run the tests before pushing")),
]
RULES = [
    *["never skip CI", "never use tabs", "never use var", "always use pnpm", "always use strict mode"],
    *["don't commit secrets", "always sign commits", "never push to main", "always run the linter", "always run mypy"],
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


async def in_conflict(client):
    items = (await client.call(ReviewQueue())).items
    return [(item.memory.content, item.other.content) for item in items if item.reason == "conflict"]


async def capture(client, kind, text):
    [receipt] = (await client.call(Capture(conversation="c", notes=[Note(kind=kind, text=text)]))).receipts
    return receipt.id


async def test_unrelated_short_rules_do_not_conflict_when_they_are_typed(client):
    for rule in RULES:
        await capture(client, "instruction", rule)
    assert await in_conflict(client) == []
    # The opposite of one of them takes that one back, which leaves nothing to settle.
    opposite = Note(kind="instruction", text="never sign commits")
    captured = await client.call(Capture(conversation="c", notes=[opposite]))
    assert [each.rule.content for each in captured.withdrawn] == ["always sign commits"]
    assert await in_conflict(client) == []


async def test_unrelated_short_rules_do_not_conflict_under_one_entity(client):
    for rule in RULES:
        await remember(client, "rules", rule)
    assert await in_conflict(client) == []


async def test_a_raw_turn_conflicts_with_nothing_on_either_side(client):
    await remember(client, "tooling", "Use npm to install dependencies")
    await capture(client, "answer", "I noted that we switched from npm to pnpm to install dependencies.")
    await capture(client, "prompt", "the staging API listens on port 80")
    await remember(client, "api", "The staging API now listens on port 8080")
    assert await in_conflict(client) == []


async def test_a_pair_that_an_earlier_release_recorded_with_a_raw_turn_is_not_shown(local):
    ids = [(await remember(local, "tooling", "Use npm")).id, await capture(local, "answer", "We now use npm 11.")]
    async with local.backend.store.write("default") as session:
        lesson, turn = (await memories.by_id(session, None, ids)).values()
        await conflicts.add(session, turn, [lesson])
    assert await in_conflict(local) == []
    assert not (await local.call(Recall(query="npm"))).contradictions


@pytest.mark.parametrize(("first", "second"), [("CHANGELOG.md", "cli/CHANGES.md"), ("notes.md", "notes.md")])
async def test_changelogs_and_the_passages_of_one_document_do_not_conflict(client, first, second):
    for version, document in ((3, first), (4, second), (5, first)):
        text = f"Upgraded the parser from version {version - 1} to version {version}"
        await client.call(
            Ingest(drafts=[Draft(entity="Changed", content=text, source="imported", source_entity=document)])
        )
    assert await in_conflict(client) == []
