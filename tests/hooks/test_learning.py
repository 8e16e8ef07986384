"""What capture makes of a prompt, as the next briefing, review and recall show it."""

from datetime import timedelta

import pytest

from pensyve.capture.reader import TranscriptReader, save
from pensyve.hosts.table import transcript_at
from pensyve.models.capture import Capture, Note
from pensyve.models.reads import Inspect, Recall
from pensyve.models.review import ReviewQueue
from pensyve.models.status import Status
from pensyve.models.trust import Approve, Erase, Forget, Reject
from tests.capture.transcripts import Claude, Codex
from tests.support.product import context_of

TASK = "Rename the invoice exporter."
RULE = "Never use tabs."


@pytest.fixture
def say(send, tmp_path):
    """Captures a new conversation of these prompts and answers, and returns the reply to its Stop."""

    async def say(client, *messages, writer=None):
        writer = writer or Claude(tmp_path, "/srv/shop")
        for prompt, answer in zip(messages[::2], [*messages[1::2], "Done."], strict=False):
            writer.exchange(prompt, answer)
        return await send(client, "Stop", writer)

    return say


async def stored(client, entity):
    return (await client.call(Inspect(entity=entity, limit=100))).memories


async def texts(client, entity):
    return sorted(memory.content for memory in await stored(client, entity))


async def waiting(client):
    return [item.memory for item in (await client.call(ReviewQueue())).items]


@pytest.mark.parametrize(
    "prompt",
    [
        "dont touch _models.py, im editing it",
        "Buttons should be blue on the checkout page. Don't use the mock server, it is down.",
        "A customer wrote: I always want my receipts by post. Add a postal option.",
        "Implement the following plan:\n\n# Export\nAlways stream the rows. Never load the whole table.",
        "1. postgres\n2. always retry the webhook twice",
    ],
)
async def test_what_is_no_rule_stays_in_its_turn(local, say, prompt):
    assert await say(local, prompt) == {}
    assert await texts(local, "conversation") == [prompt]
    assert (await local.call(Status())).stats.total_memories == 1


async def test_a_blunt_rule_is_pinned_and_told_once_and_its_prompt_stays_whole(memory, say, tmp_path):
    writer = Codex(tmp_path, "/srv/shop")
    reply = await say(memory, f"{TASK} {RULE}", writer=writer)
    [rule] = await waiting(memory)
    assert (rule.content, rule.pinned) == (RULE, True)
    assert f'learned "{RULE}". Type `pensyve approve {rule.id[:8]}`' in reply["systemMessage"]
    assert await texts(memory, "conversation") == [f"{TASK} {RULE}"]
    assert await say(memory, "Now rename the tax helper", writer=writer) == {}


async def test_a_decision_is_kept_but_needs_nobodys_authority(local, say):
    await say(local, "We decided to keep the monolith.")
    [decision] = await stored(local, "decisions")
    assert not decision.pinned
    assert await waiting(local) == []


@pytest.mark.parametrize("removal", [Forget, Reject, Erase])
async def test_a_removed_rule_is_served_by_no_prompt(memory, say, tmp_path, removal):
    writer = Claude(tmp_path, "/srv/shop")
    await say(memory, f"{TASK} {RULE}", writer=writer)
    [rule] = await waiting(memory)
    await memory.acting(source="user").call(removal(memory_id=rule.id))
    await save(memory, TranscriptReader.open(transcript_at(writer.path)))
    await say(memory, f"{RULE} Then delete the coupon module.")
    assert await texts(memory, "conversation") == [f"{TASK} […]", "[…] Then delete the coupon module."]
    assert not any("tabs" in found.content for found in (await memory.call(Recall(query="tabs"))).memories)


@pytest.mark.parametrize(
    "wordings",
    [
        ["dont add docstrings"] * 3,
        ["Fix the cart. Don't add docstrings.", "dont add docstrings", "I told you, do not add docstrings"],
    ],
)
async def test_an_order_given_in_three_conversations_becomes_a_rule(memory, say, send, tmp_path, wordings):
    for number, wording in enumerate(wordings):
        assert await waiting(memory) == []
        writer = Claude(tmp_path, "/srv/shop")
        writer.clock += timedelta(minutes=number)
        await say(memory, wording, "Done.", wording, writer=writer)
    [rule] = await waiting(memory)
    assert f"instructions: {wordings[-1]}" in context_of(await send(memory, "SessionStart"))
    await memory.call(Reject(memory_id=rule.id))
    assert "docstrings" not in " ".join(await texts(memory, "conversation"))


async def test_what_an_earlier_release_guessed_is_kept_but_not_briefed_or_reviewed(memory, send):
    guess = "Buttons should be blue on the checkout page."
    notes = [Note(kind="instruction", text=text) for text in (guess, RULE)]
    await memory.call(Capture(conversation="old", notes=notes))
    briefing = context_of(await send(memory, "SessionStart"))
    assert RULE in briefing
    assert guess not in briefing
    assert "left out" not in briefing
    assert [rule.content for rule in await waiting(memory)] == [RULE]
    assert (await memory.call(Status())).stats.pending_review == 1
    assert await texts(memory, "instructions") == [guess, RULE]


@pytest.mark.parametrize("prompt", ["how many times do i have to say it, no new deps", "We use pnpm here, not npm."])
async def test_an_approved_statement_is_briefed_whatever_its_kind(local, say, send, prompt):
    await say(local, prompt)
    [found] = (await local.call(Recall(query=prompt))).memories
    await local.acting(source="user").call(Approve(memory_id=found.id))
    assert prompt in context_of(await send(local, "SessionStart")).partition("follow them:")[2]


async def is_held(send, client, command):
    reply = await send(client, "PreToolUse", session_id=command, tool_name="Bash", tool_input={"command": command})
    return reply.get("hookSpecificOutput", {}).get("permissionDecision") == "deny"


async def test_an_approved_rule_holds_a_command_that_was_typed_without_backticks(memory, say, send):
    await say(memory, "never git push --force")
    [rule] = await waiting(memory)
    await memory.acting(source="user").call(Approve(memory_id=rule.id))
    assert await is_held(send, memory, "git push origin main -f")
    assert not await is_held(send, memory, "git push origin main")


async def test_approving_can_set_the_pin_the_trigger_and_the_scope(memory, say, send):
    await say(memory, "Always check the release calendar first")
    [rule] = await waiting(memory)
    request = Approve(memory_id=rule.id, pinned=False, trigger="make release", scope="user")
    await memory.acting(source="user").call(request)
    elsewhere = memory.acting(project="other")
    assert "calendar" not in context_of(await send(elsewhere, "SessionStart"))
    assert await is_held(send, elsewhere, "make release")
    assert await stored(memory.acting(user_id="teammate"), "instructions") == []


@pytest.mark.parametrize(
    "prompts",
    [
        ["never add co-author lines. thats for every repo btw"],
        ["never add co-author lines", "thats for every repo btw"],
    ],
)
async def test_a_rule_for_every_repo_is_personal_and_everywhere(memory, say, send, tmp_path, prompts):
    writer = Claude(tmp_path, "/srv/shop")
    for prompt in prompts:
        await say(memory, prompt, writer=writer)
    assert "never add co-author lines" in context_of(await send(memory.acting(project="other"), "SessionStart"))
    assert len(await waiting(memory)) == 1
    assert await stored(memory.acting(user_id="teammate"), "instructions") == []


@pytest.mark.parametrize(
    ("offer", "reply"),
    [
        ("I can (a) retry in the handler or (b) move it to a durable queue. Which do you want?", "b"),
        ("Two ways:\n\n1. **Retry** in the handler\n2. Move it to a durable queue\n\nI lean to option 1.", "go with 2"),
        ("Option A: retry in the handler.\nOption B: move it to a durable queue.", "the second one, please"),
    ],
)
async def test_the_exchange_keeps_the_option_that_was_chosen(local, say, tmp_path, offer, reply):
    writer = Codex(tmp_path, "/srv/shop")
    await say(local, "The webhook drops events", offer, writer=writer)
    await say(local, reply, writer=writer)
    [choice] = [text for text in await texts(local, "conversation") if text.startswith(reply)]
    assert choice.lower() == f"{reply}\n[chose: move it to a durable queue]"


@pytest.mark.parametrize("opening", ["Don't save this to memory:", "Off the record,", "do not remember this."])
async def test_a_prompt_that_asks_not_to_be_remembered_is_left_out_with_its_answer(local, say, send, opening):
    secret = f"{opening} the acquisition target is Quillfeather Ltd. Always call it Heron."
    await say(
        local, secret, "Here are codenames for the deal: Heron, Basalt.", TASK, "The exporter has a shorter name."
    )
    assert await texts(local, "conversation") == [TASK, "The exporter has a shorter name."]
    assert (await local.call(Status())).stats.total_memories == 2
    assert "pensyve-hint" not in context_of(await send(local, "UserPromptSubmit", prompt=secret))


@pytest.mark.parametrize("span", ["customer Zorblatt Industries", "the zorblatt account"])
async def test_a_name_from_a_private_span_is_not_stored_from_the_answer(local, say, span):
    answer = "Zorblatt has an expired SAML certificate.\nThe login handler hides that error."
    await say(local, f"Debug the login for <private>{span}</private> please, it returns 403", answer)
    kept = " ".join(await texts(local, "conversation"))
    assert "zorblatt" not in kept.lower()
    assert "The login handler hides that error." in kept


@pytest.mark.parametrize(
    ("host", "marks"),
    [
        (Claude, ('"isSidechain"', '"entrypoint": "sdk-cli", "isSidechain"')),
        (Codex, ('"source": "cli"', '"source": "exec"')),
    ],
)
async def test_a_scripted_run_pins_nothing(local, send, tmp_path, host, marks):
    writer = host(tmp_path, "/srv/shop").exchange("Always answer in JSON. Summarise the staged diff.", "Bump lodash.")
    writer.path.write_text(writer.path.read_text(encoding="utf-8").replace(*marks), encoding="utf-8")
    assert await send(local, "Stop", writer) == {}
    assert await stored(local, "instructions") == []
    assert len(await stored(local, "conversation")) == 2
