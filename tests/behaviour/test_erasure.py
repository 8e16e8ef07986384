"""What an erase takes with it, and what it leaves."""

import pytest

from pensyve.errors import NotAllowed, NotFound
from pensyve.models.audit import Audit, VerifyAudit
from pensyve.models.capture import Capture, Note
from pensyve.models.reads import Inspect, Recall
from pensyve.models.trust import Erase, Forget, Restore
from pensyve.models.upkeep import FillVectors
from pensyve.models.writes import CreateEntity, Draft, Ingest, Observe, Remember

FACT = "Quillon lives at 12 Marrowgate Lane"


async def everything(memory):
    past = Recall(query="Quillon lives lane tea mail", limit=100, as_of="2026-02-01", include_archived=True)
    reader = memory.acting(all_projects=True)
    return {m.content for read in (past, past.but(as_of=None)) for m in (await reader.call(read)).memories}


async def test_a_memory_goes_with_its_history_copies_quotes_and_what_was_derived(memory):
    old = await memory.call(Remember(entity="quillon", fact="Quillon lives in Fenwick", event_time="2026-01-01"))
    new = await memory.call(Remember(entity="quillon", fact=FACT, supersedes=old.id))
    copy = await memory.acting(project="another").call(Remember(entity="customer", fact=FACT.upper()))
    await memory.call(Observe(about_entity="support", content=f"The user said: {FACT}. I noted it."))
    derived = Draft(entity="mail", content="Mail goes north", memory_type="observation", source="extracted")
    [receipt] = (await memory.call(Ingest(drafts=[derived.but(sources=[old.id])]))).receipts
    await memory.call(Ingest(drafts=[derived.but(content="Mail is slow", sources=[receipt.id])]))
    kept = await memory.call(Remember(entity="quillon", fact="Quillon drinks tea"))

    reply = await memory.call(Erase(memory_id=new.id[:8]))

    assert (reply.erased_count, reply.notice) == (6, None)
    assert await everything(memory) == {kept.content}
    for memory_id in (old.id, new.id, copy.id):
        for request in (Inspect(memory_id=memory_id), Restore(id=memory_id)):
            with pytest.raises(NotFound):
                await memory.acting(all_projects=True).call(request)
    for fact in (FACT, old.content):
        assert (await memory.acting(source="user").call(Remember(entity="x", fact=fact))).status == "blocked"
    assert (await memory.call(VerifyAudit())).valid
    assert [entry.action for entry in (await memory.call(Audit(limit=6))).entries] == ["erase"] * 6


async def test_an_entity_goes_from_every_project_with_its_snapshots_and_its_name(memory):
    await memory.call(CreateEntity(name="Quillon", kind="person"))
    forgotten = await memory.call(Forget(memory_id=(await memory.call(Remember(entity="Quillon", fact=FACT))).id))
    await memory.acting(project="another").call(Remember(entity="QUILLON", fact="Prefers tea in the morning"))
    await memory.call(Observe(about_entity="mail", source_entity="quillon", content="Mail me on Fridays"))
    await memory.call(Remember(entity="bram", fact="Prefers tea in the morning"))
    named = await memory.call(Remember(entity="mail", fact="Ask Quillon about the mail server"))

    reply = await memory.call(Erase(entity=" quillon "))

    assert reply.erased_count == 3
    assert named.id[:8] in reply.notice
    assert await everything(memory) == {"Prefers tea in the morning", named.content}
    assert {entity.name for entity in (await memory.call(Inspect())).entities} == {"bram", "mail"}
    with pytest.raises(NotFound):
        await memory.call(Restore(id=forgotten.snapshot_id))


async def test_a_longer_fact_that_holds_the_words_is_kept_and_named(memory):
    short = await memory.call(Remember(entity="quillon", fact=FACT))
    longer = await memory.call(Remember(entity="mail", fact=f"Since {FACT}, mail takes a week"))
    assert longer.id[:8] in (await memory.call(Erase(memory_id=short.id))).notice
    assert await everything(memory) == {longer.content}


@pytest.mark.parametrize("place", [{"entity": "Quillon's laptop"}, {"entity": "mail", "when": ["writing to Quillon"]}])
async def test_a_name_that_stays_in_another_entity_or_a_cue_is_told_of(memory, place):
    kept = await memory.call(Remember(fact="It needs the blue cable", **place))
    assert kept.id[:8] in (await memory.call(Erase(entity="quillon"))).notice


@pytest.mark.parametrize("by_name", [False, True])
async def test_a_captured_statement_and_a_forgets_reason_do_not_keep_the_words(memory, by_name):
    stored = await memory.call(Remember(entity="quillon", fact=FACT))
    lifted = Draft(entity="decisions", content=f"From now on, {FACT}", source="captured", pending=True)
    await memory.call(Ingest(drafts=[lifted]))
    other = await memory.call(Remember(entity="mail", fact="Mail goes south"))
    await memory.call(Forget(memory_id=other.id, reason=f"Wrong, since {FACT}"))

    reply = await memory.call(Erase(entity="quillon") if by_name else Erase(memory_id=stored.id))

    assert reply.erased_count == 2
    assert await everything(memory) == set()
    [kept] = (await memory.call(Inspect(memory_id=other.id))).history
    assert (kept.forgotten, kept.forget_reason) == (True, None)


async def test_erasing_needs_the_admin_role_and_a_known_id_and_can_be_repeated(memory):
    stored = await memory.call(Remember(entity="quillon", fact=FACT))
    with pytest.raises(NotAllowed):
        await memory.acting(role="write").call(Erase(memory_id=stored.id))
    with pytest.raises(NotFound, match="0badf00d"):
        await memory.call(Erase(memory_id="0badf00d"))
    assert [(await memory.call(Erase(memory_id=stored.id))).erased_count for _ in range(2)] == [1, 0]


async def test_a_prompt_that_is_cut_while_it_is_embedded_does_not_get_the_vectors_of_its_old_words(local, monkeypatch):
    rule = "Never send mail to Marrowgate Lane."
    notes = [Note(kind="prompt", text=f"The queue is slow. {rule}"), Note(kind="instruction", text=rule)]
    [lifted] = (await local.call(Capture(conversation="one", notes=notes, embed=False))).learned
    embed = local.backend.encoder.memories

    async def erasing(texts, cues):
        await local.call(Erase(memory_id=lifted.id))
        return await embed(texts, cues)

    with monkeypatch.context() as patch:
        patch.setattr(local.backend.encoder, "memories", erasing)
        assert (await local.call(FillVectors())).remaining == 1
    assert (await local.call(FillVectors())).remaining == 0
