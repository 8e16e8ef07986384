import pytest

from pensyve.errors import InvalidInput, NotAllowed, NotFound, StateConflict
from pensyve.models.reads import Inspect, Recall
from pensyve.models.status import Status
from pensyve.models.writes import CreateEntity, Draft, Ingest, Observe, Remember


async def total(memory):
    return (await memory.call(Status())).stats.total_memories


@pytest.mark.parametrize(
    "text",
    ["Never run this on prod", "  two\n\tlines  ", "'; DROP TABLE memories; --", "100% of :namespace %(x)s", "🙂 عربى"],
)
async def test_text_is_stored_as_given(memory, text):
    stored = await memory.call(Remember(entity="ops", fact=text))
    assert [found.content for found in (await memory.call(Inspect(memory_id=stored.id[:8]))).memories] == [text]


async def test_a_repeat_in_other_case_or_spacing_is_one_memory(memory):
    first = await memory.call(Remember(entity="API", fact="The API listens on port 80"))
    again = await memory.call(Remember(entity=" api ", fact="the api  listens on\nPORT 80 ", confidence=0.9))
    assert first.status == "created"
    assert again.status == "reinforced"
    assert again.id == first.id
    assert again.confidence == 0.9
    assert await total(memory) == 1


async def test_a_changed_number_or_entity_is_another_memory(memory):
    for entity, fact in [("api", "port 80"), ("api", "port 8080"), ("worker", "port 80")]:
        assert (await memory.call(Remember(entity=entity, fact=fact))).status == "created"
    assert await total(memory) == 3


async def test_the_procedural_prefix_makes_a_procedure(memory):
    stored = await memory.call(Observe(about_entity="release", content="[procedural] Tag, then push"))
    assert (stored.memory_type, stored.content) == ("procedural", "Tag, then push")
    with pytest.raises(InvalidInput, match="nothing follows"):
        await memory.call(Observe(about_entity="release", content="[procedural] "))


async def test_a_correction_retires_the_old_memory_and_keeps_its_kind(memory):
    old = await memory.call(Observe(about_entity="deploy", content="[procedural] Deploy with make ship"))
    new = await memory.call(Remember(entity="deploy", fact="Deploy with just ship", supersedes=old.id[:8]))
    assert [found.id for found in (await memory.call(Recall(query="deploy"))).memories] == [new.id]
    assert new.memory_type == "procedural"
    with pytest.raises(StateConflict, match=new.id):
        await memory.call(Remember(entity="deploy", fact="Deploy by hand", supersedes=old.id))


async def test_an_unknown_id_changes_nothing(memory):
    with pytest.raises(NotFound, match="deadbeef"):
        await memory.call(Remember(entity="a", fact="b", supersedes="deadbeef"))
    assert await total(memory) == 0


async def test_a_read_key_cannot_write(memory):
    with pytest.raises(NotAllowed):
        await memory.acting(role="read").call(Remember(entity="a", fact="b"))


async def test_a_write_sent_twice_with_one_key_happens_once(memory):
    keyed = memory.acting(idempotency_key="k1")
    first = await keyed.call(Remember(entity="db", fact="Backups run at noon"))
    assert await keyed.call(Remember(entity="db", fact="Backups run at noon")) == first
    with pytest.raises(StateConflict, match="different request"):
        await keyed.call(Remember(entity="db", fact="Something else"))
    assert first.status == "created"
    assert await total(memory) == 1


async def test_reading_a_file_again_neither_adds_nor_revives(memory):
    batch = Ingest(drafts=[Draft(entity="js", content="Install with npm", source="imported")])
    [first] = (await memory.call(batch)).receipts
    await memory.call(Remember(entity="js", fact="Install with pnpm", supersedes=first.id))
    assert [receipt.status for receipt in (await memory.call(batch)).receipts] == ["known"]
    assert await total(memory) == 1


async def test_a_batch_cannot_claim_to_come_from_the_user(memory):
    with pytest.raises(InvalidInput):
        await memory.call(Ingest(drafts=[Draft(entity="a", content="b", source="user", pinned=True)]))


async def test_entities_are_listed_whether_declared_or_mentioned(memory):
    await memory.call(CreateEntity(name="Billing", kind="service"))
    await memory.call(Remember(entity="auth", fact="Tokens last an hour"))
    listed = (await memory.call(Inspect())).entities
    assert [(entity.name, entity.kind, entity.memories) for entity in listed] == [
        ("auth", None, 1),
        ("Billing", "service", 0),
    ]


async def test_pages_of_an_entity_hold_each_memory_once(memory):
    ids = [(await memory.call(Remember(entity="n", fact=f"Fact number {n}"))).id for n in range(7)]
    seen, cursor = [], None
    for _ in range(3):
        page = await memory.call(Inspect(entity="N", limit=3, cursor=cursor))
        seen, cursor = seen + [found.id for found in page.memories], page.next_cursor
    assert seen == ids[::-1]
    assert cursor is None
