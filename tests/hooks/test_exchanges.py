"""What the prompt hook gives of earlier conversations, and what it makes of a prompt with no subject."""

import pytest

from pensyve.hooks import task
from pensyve.models.capture import Capture, Note
from pensyve.models.reads import Recall
from pensyve.models.trust import Forget
from pensyve.models.writes import Remember
from pensyve.text.fix_text import CURE
from tests.capture.transcripts import Claude, Codex
from tests.support.product import context_of

ASKED = "Why does the invoice export skip refunded orders?"
CAUSE = "The export skips them because it filters on status = 'paid', and refunded orders get a status of their own."
ANSWER = "\n\n".join(
    [
        "I looked through the exporter, its scheduler and the three reports that are built on it.",
        *(f"Step {n} of the nightly job copies one more table to the warehouse, and logs its size." for n in range(12)),
        CAUSE,
        *(f"Check {n} of the dashboard draws one more chart from the warehouse, in its colours." for n in range(12)),
        "Would you like me to change anything?",
    ]
)
AGAIN = "refunded orders are missing from the invoice export again"
LOOP = "Do not remove the retry loop in upload_chunks: S3 drops the first request after an idle minute."
PROPOSAL = "The retry loop in upload_chunks looks redundant to me. Shall I remove that loop?"


@pytest.fixture(params=[Claude, Codex])
def conversation(request, tmp_path):
    return lambda: request.param(tmp_path, "/srv/shop")


@pytest.fixture
def prompt(send):
    async def prompt(client, text, writer=None):
        return context_of(await send(client, "UserPromptSubmit", writer, prompt=text))

    return prompt


async def talk(send, client, writer, asked=ASKED, answer=ANSWER):
    writer.exchange(asked, answer)
    await send(client, "Stop", writer)


async def test_an_earlier_exchange_shows_its_date_its_question_and_the_cause(memory, send, prompt, conversation):
    await talk(send, memory, conversation())
    [line] = [line for line in (await prompt(memory, AGAIN, conversation())).splitlines() if line.startswith("- [")]
    assert ", 2026-" in line
    assert ASKED in line
    assert CAUSE in line
    assert len(line) < 800
    assert await prompt(memory, "add gzip to the nginx config", conversation()) == ""


async def test_the_open_conversation_gives_nothing_until_it_is_compacted(local, send, prompt, conversation):
    writer = conversation()
    await talk(send, local, writer)
    await talk(send, local, writer, "rename the sidebar's toggle", "The sidebar's toggle is now called NavSwitch.")
    assert await prompt(local, AGAIN, writer) == ""
    briefing = context_of(await send(local, "SessionStart", writer, source="compact"))
    assert CAUSE in briefing + await prompt(local, AGAIN, writer)


async def test_a_forgotten_prompt_is_not_quoted_with_its_answer(local, send, prompt, conversation):
    await talk(send, local, conversation())
    [asked] = [each for each in (await local.call(Recall(query=ASKED))).memories if each.content == ASKED]
    await local.call(Forget(memory_id=asked.id))
    assert ASKED not in await prompt(local, AGAIN, conversation())


async def test_another_user_is_given_none_of_my_exchanges(memory, send, prompt, conversation):
    await talk(send, memory, conversation())
    assert await prompt(memory.acting(user_id="other"), AGAIN, conversation()) == ""


async def test_what_the_model_stored_is_not_given_back_to_it(local, send, prompt, conversation):
    writer = conversation()
    await prompt(local, "tidy the uploader", writer)
    task.note_stored((await local.call(Remember(entity="uploads", fact=LOOP))).id)
    assert await prompt(local, "remove the retry loop in upload_chunks", writer) == ""
    assert LOOP in await prompt(local, "remove the retry loop in upload_chunks", conversation())


@pytest.mark.parametrize("reply", ["yeah kill it", "yes, do it", "go ahead", "ok", "drop that"])
@pytest.mark.parametrize("seen_to_end", [True, False])
async def test_a_bare_reply_takes_its_subject_from_the_proposal(local, send, prompt, conversation, reply, seen_to_end):
    await local.call(Remember(entity="uploads", fact=LOOP))
    writer = conversation()
    writer.exchange("have a look at the slow uploader", PROPOSAL)
    if seen_to_end:
        await send(local, "Stop", writer, last_assistant_message=PROPOSAL)
    assert LOOP in await prompt(local, reply, writer)


@pytest.mark.parametrize("other", ["run the tests", "what is the tallest mountain in Africa, and how high is it"])
async def test_a_prompt_that_is_no_reply_borrows_nothing(local, send, prompt, conversation, other):
    await local.call(Remember(entity="uploads", fact=LOOP))
    writer = conversation()
    await talk(send, local, writer, "have a look at the slow uploader", PROPOSAL)
    assert await prompt(local, other, writer) == ""


@pytest.mark.parametrize(
    ("text", "given"),
    [
        ('make seed fails:\nFATAL: role "shop_admin" does not exist', True),
        ('I get FATAL: role "shop_admin" does not exist, any idea?', True),
        ('FATAL: role "reporting" does not exist', False),
        ("make seed should also create the shop_admin role", False),
    ],
)
async def test_a_fix_comes_only_with_its_error(local, prompt, text, given):
    fix = f'`make seed` failed with: FATAL: role "shop_admin" does not exist\n{CURE}ran `createuser shop_admin`.'
    await local.call(Capture(conversation="c", notes=[Note(kind="fix", text=fix, program="make", signature="a1")]))
    assert ("createuser" in await prompt(local, text)) == given


@pytest.mark.parametrize("question", ["which port does staging use?", "what port is the staging db on"])
async def test_recall_puts_a_fact_before_the_question_that_was_asked_about_it(local, send, conversation, question):
    fact = await local.call(Remember(entity="database", fact="Staging Postgres listens on 6543, behind PgBouncer"))
    await talk(send, local, conversation(), question, "Let me look.")
    assert (await local.call(Recall(query=question))).memories[0].id == fact.id


async def test_an_answer_that_this_conversation_has_given_too_is_left_out(local, send, prompt, conversation):
    await talk(send, local, conversation())
    writer = conversation()
    await send(local, "Stop", writer, last_assistant_message=ANSWER)
    assert await prompt(local, AGAIN, writer) == ""


async def test_a_short_order_that_was_carried_out_is_not_given(local, send, prompt, conversation):
    order = "commit the exporter and update the changelog"
    await talk(send, local, conversation(), order, "Committed as 7238eaa, with the exporter's entry in the changelog.")
    assert await prompt(local, order, conversation()) == ""


async def test_the_request_gives_the_reason_when_the_answer_only_lists_changes(local, send, prompt, conversation):
    reason = "Accounting reconciles refunds against this export each month, and finds them missing."
    title = "# Refunded orders in the invoice export, with their credit notes"
    plan = f"Carry out this plan for the nightly invoice export.\n\n{title}\n\n{reason}"
    changes = "\n".join(f"- `export/part{n}.py`: added refunded orders to the invoice export" for n in range(20))
    await talk(send, local, conversation(), plan, changes)
    assert reason in await prompt(local, AGAIN, conversation())


async def test_a_lifted_statement_does_not_come_up_for_all_work_on_its_subject(local, send, prompt, conversation):
    statement = "we don't have the `Invoice-Export` header anymore so this is obsolete."
    await local.call(Capture(conversation="c", notes=[Note(kind="correction", text=statement)]))
    assert statement in await prompt(local, AGAIN, conversation())
    for kind in ("cancelled", "partly refunded", "disputed", "gift", "unpaid", "returned"):
        answer = f"The invoice export leaves out {kind} orders because it filters on the status of the order."
        await talk(send, local, conversation(), f"Why are {kind} orders missing from the invoice export?", answer)
    assert statement not in await prompt(local, AGAIN, conversation())
    chosen = "We dropped the old header of the invoice export."
    await local.call(Remember(entity="decisions", fact=chosen, when=[AGAIN]))
    assert chosen in await prompt(local, AGAIN, conversation())


async def test_the_user_is_told_that_an_exchange_is_an_earlier_turn_and_no_fact(local, send, conversation):
    await talk(send, local, conversation())
    reply = await send(local, "UserPromptSubmit", conversation(), prompt=AGAIN)
    assert reply["systemMessage"].startswith('Pensyve: recalled the earlier turn "')


async def test_at_the_start_the_user_is_told_of_the_handover_and_not_of_each_turn(local, send, conversation):
    await talk(send, local, conversation())
    pinned = await local.call(Remember(entity="git", fact="Sign every commit.", pinned=True))
    reply = await send(local, "SessionStart", conversation(), source="startup")
    assert reply["systemMessage"] == f'Pensyve: recalled where work stopped, and "{pinned.content}" ({pinned.id[:8]})'
