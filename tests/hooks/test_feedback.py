"""What brought a note up, who sees that, and what "not relevant" stops."""

import itertools
from dataclasses import replace

import pytest

from pensyve.errors import NotFound
from pensyve.models.browsing import Details
from pensyve.models.capture import Capture, Note
from pensyve.models.reads import Recall
from pensyve.models.trust import Approve, Erase, Feedback, UndoDismissal
from pensyve.models.upkeep import DailyUpkeep
from pensyve.models.usage import Cause, ListDismissals, LogInjection, RecentInjections
from pensyve.models.writes import Remember
from tests.support.product import context_of

FACT = "The staging database listens on port 6543, and needs the VPN"
ASIDE = "add the staging database port to the onboarding slides"
NEED = "which port does the staging database listen on?"
TOKEN = "gh" + "p_" + "Zq7" * 12


@pytest.fixture
def given(send, jobs):
    """What an event in a new conversation gives the model, once it is logged."""
    sessions = itertools.count()

    async def given(client, event="UserPromptSubmit", **fields):
        reply = await send(client, event, session_id=f"s{next(sessions)}", **fields)
        while jobs:
            await jobs.pop()()
        return context_of(reply)

    return given


async def causes(client):
    return [each.cause and each.cause.text for each in (await client.call(RecentInjections())).injections]


async def log(client, memory, text):
    cause = Cause(kind="prompt", text=text)
    await client.log(LogInjection(event="UserPromptSubmit", characters=9, memory_ids=[memory.id], cause=cause))


async def test_one_mark_stops_a_note_for_like_prompts_alone_until_it_is_undone(memory, given):
    port = await memory.call(Remember(entity="database", fact=FACT))
    [before] = (await memory.call(Recall(query=NEED))).memories
    assert FACT in await given(memory, prompt=ASIDE)
    await memory.call(Feedback(memory_id=port.id, relevant=False))

    assert not await given(memory, prompt=ASIDE)
    assert not await given(memory, prompt="Please put the port of the staging database in the onboarding slides")
    assert FACT in await given(memory, prompt=NEED)
    assert FACT in await given(memory.acting(user_id="colleague"), prompt=ASIDE)
    assert (await memory.call(Recall(query=NEED))).memories[0].score == before.score

    await memory.call(UndoDismissal(memory_id=port.id))
    assert FACT in await given(memory, prompt=ASIDE)
    with pytest.raises(NotFound, match="nothing to undo"):
        await memory.call(UndoDismissal(memory_id=port.id))


async def test_a_mark_stops_a_note_at_a_command_but_not_an_approved_rule(local, given):
    note = await local.call(Remember(entity="git", fact="Run the migrations check first.", trigger="git push"))
    docs, main = ({"tool_input": {"command": f"git push {to}"}} for to in ("wiki docs-site", "origin main"))
    assert await given(local, "PreToolUse", **docs)
    assert await causes(local) == ["git push wiki docs-site"]
    await local.call(Feedback(memory_id=note.id, relevant=False))
    assert not await given(local, "PreToolUse", **docs)
    assert await given(local, "PreToolUse", **main)
    await local.acting(source="user").call(Approve(memory_id=note.id))
    await given(local, "PreToolUse", **docs)
    assert (await causes(local))[0] == "git push wiki docs-site"


async def test_feedback_goes_to_the_named_injection_or_the_callers_latest(memory):
    port = await memory.call(Remember(entity="database", fact=FACT))
    for client, text in ((memory, "first"), (memory, "second"), (memory.acting(user_id="colleague"), "theirs")):
        await log(client, port, text)
    second, first = (await memory.call(RecentInjections())).injections

    async def marked():
        return [cause.text for cause in (await memory.call(ListDismissals(memory_ids=[port.id]))).causes[port.id]]

    for _ in range(2):
        await memory.call(Feedback(memory_id=port.id, relevant=False))
    assert await marked() == ["second"]
    assert (await memory.call(Details(memory_id=port.id))).dismissals == 1
    await memory.call(Feedback(memory_id=port.id, relevant=False, injection=first.number))
    await memory.call(Feedback(memory_id=port.id, relevant=True))
    assert await marked() == ["first"]
    with pytest.raises(NotFound, match="no injection"):
        await memory.call(Feedback(memory_id=port.id, relevant=False, injection=second.number + 1))


async def test_a_mark_outlives_the_log(local, clock):
    port = await local.call(Remember(entity="database", fact=FACT))
    await log(local, port, NEED)
    await log(local, port, ASIDE)
    await local.call(Feedback(memory_id=port.id, relevant=False))
    clock.advance(days=200)
    await local.call(DailyUpkeep())
    assert await causes(local) == [ASIDE]


async def test_only_a_redacted_public_opening_is_kept(local, given):
    await local.call(Remember(entity="database", fact=FACT))
    await given(local, prompt=f"{NEED} <private>Dana asked</private> {TOKEN}\n{f'{NEED} ' * 20}")
    [kept] = await causes(local)
    assert kept.startswith(NEED)
    assert len(kept) <= 300
    assert "Dana" not in kept
    assert TOKEN not in kept


async def test_nothing_is_kept_against_the_users_wish_or_for_no_user(local, given):
    await local.call(Remember(entity="database", fact=FACT))
    await given(local, prompt=f"Don't save this: {NEED}")
    await given(replace(local, settings=local.settings.model_copy(update={"capture": False})), prompt=NEED)
    await given(local.acting(user_id=None), prompt=NEED)
    assert await causes(local) == [None] * 3


async def test_erasure_reaches_the_prompts_of_every_user(memory):
    port = await memory.call(Remember(entity="database", fact=FACT))
    other = await memory.call(Remember(entity="office", fact="The door code changes on Mondays"))
    typed = "Draft the offer letter for the Quillfeather acquisition today. " + "Keep it short. " * 40
    [turn] = (await memory.call(Capture(conversation="c", notes=[Note(kind="prompt", text=typed)]))).receipts
    colleague = memory.acting(user_id="colleague")
    await log(memory, port, typed[:50])
    await log(colleague, port, "is Dana's laptop on the VPN?")
    await log(colleague, port, f"so {other.content.lower()}, right?")
    await log(colleague, other, "when can I get in?")
    await log(colleague, port, NEED)

    await memory.call(Erase(memory_id=turn.id))
    assert await causes(memory) == [None]
    await memory.call(Erase(memory_id=other.id))
    assert await causes(colleague) == [NEED, None, None, "is Dana's laptop on the VPN?"]
    await memory.call(Erase(entity="dana"))
    assert await causes(colleague) == [NEED, None, None, None]
