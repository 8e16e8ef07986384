from dataclasses import replace
from datetime import timedelta

import pytest

from pensyve.capture.reader import TranscriptReader, save
from pensyve.hooks.dispatch import answer
from pensyve.hosts.table import transcript_at
from pensyve.models.reads import Inspect
from pensyve.models.review import ReviewQueue
from pensyve.models.status import Status
from pensyve.models.trust import Approve, Erase, Reject, Restore
from pensyve.models.writes import Remember
from tests.capture.transcripts import Claude, Codex
from tests.support.product import context_of

RULE = "never rebase a pushed branch"
LATER = "forget the rebase thing, rebasing is fine now"


@pytest.fixture
def conversation(tmp_path, clock):
    """Makes conversations that follow one another in time."""
    start = [clock() - timedelta(hours=1)]

    def make(host=Claude):
        writer = host(tmp_path, "/srv/shop")
        start[0] = writer.clock = start[0] + timedelta(minutes=1)
        return writer

    return make


@pytest.fixture
def learn(send, conversation):
    async def learn(client, *, approved=False):
        await send(client, "Stop", conversation().exchange(f"Tidy the invoice history. {RULE}", "Will do."))
        [rule] = (await client.call(Inspect(entity="instructions"))).memories
        if approved:
            await client.acting(source="user").call(Approve(memory_id=rule.id, trigger="git rebase"))
        return rule.id

    return learn


@pytest.fixture
def briefing(send):
    async def briefing(client):
        return context_of(await send(client, "SessionStart"))

    return briefing


def is_a_rule(briefing):
    return RULE in briefing.partition("follow them:\n")[2].split("\n")[0]


async def is_held(send, client, session):
    reply = await send(
        client, "PreToolUse", session_id=session, tool_name="Bash", tool_input={"command": "git rebase x"}
    )
    return "permissionDecision" in reply.get("hookSpecificOutput", {})


async def queue(client):
    return (await client.call(ReviewQueue())).items


async def test_an_unreviewed_rule_retires_at_the_prompt_and_can_be_restored(
    memory, send, learn, briefing, conversation
):
    rule, writer = await learn(memory), conversation()
    reply = await send(memory, "UserPromptSubmit", writer, prompt=LATER)
    assert reply["systemMessage"] == f'Pensyve: retired "{RULE}". To undo, type `pensyve restore {rule[:8]}`.'
    assert f"taken back rule {rule[:8]}" in context_of(reply)
    assert RULE not in context_of(reply) + await briefing(memory)
    assert await queue(memory) == []

    await memory.call(Restore(id=rule[:8]))
    await send(memory, "Stop", writer.exchange(LATER, "Understood."))
    assert f"instructions: {RULE}" in await briefing(memory)


async def test_an_approved_rule_is_suspended_until_the_user_settles_it(memory, send, learn, briefing):
    rule = await learn(memory, approved=True)
    assert is_a_rule(await briefing(memory))
    assert "suspended" in (await send(memory, "UserPromptSubmit", prompt=LATER))["systemMessage"]

    told = await briefing(memory)
    assert "follow them" not in told
    assert told.count(RULE) == 1
    assert told.index("taken back") < told.index(RULE) < told.index(LATER)
    assert not await is_held(send, memory, "a")
    assert RULE not in context_of(
        await send(memory, "UserPromptSubmit", session_id="b", prompt="rebase the pushed branch")
    )
    [item] = await queue(memory)
    assert (item.memory.content, item.other.id) == (LATER, rule)


@pytest.mark.parametrize(
    ("verdict", "on_words", "stands"),
    [(Approve, True, False), (Reject, True, True), (Approve, False, True), (Reject, False, False)],
)
async def test_a_suspension_is_settled_by_either_id(memory, send, learn, briefing, verdict, on_words, stands):
    rule = await learn(memory, approved=True)
    await send(memory, "UserPromptSubmit", prompt=LATER)
    [item] = await queue(memory)
    await memory.acting(source="user").call(verdict(memory_id=item.memory.id if on_words else rule))
    told = await briefing(memory)
    assert (is_a_rule(told), RULE in told, await is_held(send, memory, "a")) == (stands, stands, stands)
    assert await queue(memory) == []
    assert (await memory.call(Status())).stats.pending_review == 0
    assert ("suspended" in str(await send(memory, "UserPromptSubmit", prompt=LATER))) == stands


@pytest.mark.parametrize("host", [Claude, Codex])
@pytest.mark.parametrize("route", ["capture", "import"])
async def test_a_withdrawal_that_no_hook_saw_is_found_in_the_transcript(
    local, send, briefing, conversation, host, route
):
    await send(
        local, "Stop", conversation(host).exchange("From now on always squash commits before merging.", "Will do.")
    )
    later = conversation(host).exchange(
        "Forget what I said about squashing commits, that rule no longer applies.", "Ok."
    )
    if route == "capture":
        assert "retired" in (await send(local, "Stop", later))["systemMessage"]
    else:
        await save(local, TranscriptReader.open(transcript_at(later.path)))
    assert "always squash" not in await briefing(local)


async def test_an_old_transcript_does_not_withdraw_a_later_rule(local, learn, briefing, conversation):
    old = conversation().exchange(LATER, "Understood.")
    await learn(local, approved=True)
    await save(local, TranscriptReader.open(transcript_at(old.path)))
    assert is_a_rule(await briefing(local))


async def test_a_rule_changes_and_changes_back_within_one_conversation(local, send, conversation, clock):
    writer = conversation()
    for prompt in ("Always wrap lines at 80 columns", "Always wrap lines at 100 columns") * 2:
        clock.advance(minutes=1)
        writer.clock = clock()
        await send(local, "UserPromptSubmit", writer, prompt=prompt)
        clock.advance(seconds=5)
        await send(local, "Stop", writer.exchange(prompt, "Done."))
        assert [item.memory.content for item in await queue(local)] == [prompt]


@pytest.mark.parametrize("approved", [True, False])
async def test_a_write_key_suspends_a_team_rule_for_itself_alone(memory, send, briefing, approved):
    await memory.acting(source="user" if approved else "agent").call(Remember(entity="git", fact=RULE, pinned=True))
    member, admin = memory.acting(user_id="dana", role="write"), memory.acting(user_id="admin")
    assert "suspended" in (await send(member, "UserPromptSubmit", prompt=LATER))["systemMessage"]
    assert LATER in await briefing(member)
    theirs = await briefing(admin)
    assert RULE in theirs
    assert LATER not in theirs


async def test_a_read_key_is_not_troubled_and_injection_need_not_be_on(local, send, learn):
    await learn(local)
    assert "retired" not in str(await send(local.acting(role="read"), "UserPromptSubmit", prompt=LATER))
    silent = replace(local, settings=local.settings.model_copy(update={"inject": "off"}))
    assert list(await send(silent, "UserPromptSubmit", prompt=LATER)) == ["systemMessage"]
    assert local.problems.recent() == []


async def test_erasing_a_suspended_rule_takes_the_later_words_too(local, send, learn):
    rule = await learn(local, approved=True)
    await send(local, "UserPromptSubmit", prompt=LATER)
    await local.call(Erase(memory_id=rule))
    assert b"rebas" not in b"".join(file.read_bytes() for file in local.settings.path.glob("memory.db*"))


async def test_a_hint_names_the_rule_that_a_prompt_may_replace(memory, send, learn):
    rule = await learn(memory)
    prompt = "I think we should keep a linear history, so we want to rebase every branch instead of merging"
    hint = context_of(await send(memory, "UserPromptSubmit", prompt=prompt)).rpartition("\n")[2]
    assert hint.endswith(f'If it replaces "{RULE}", pass supersedes={rule[:8]}.</pensyve-hint>')


async def test_a_change_of_mind_in_unknown_words_is_left_to_the_model(local, send, learn):
    prompt = "feel free to rebase whichever branch"
    assert "pensyve-hint" not in context_of(await send(local, "UserPromptSubmit", prompt=prompt))
    rule = await learn(local)
    assert f"supersedes={rule[:8]}" in context_of(await send(local, "UserPromptSubmit", prompt=prompt))


@pytest.fixture
def typed(jobs, monkeypatch):
    """Sends a prompt as the host's own MCP hook does in a terminal."""
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "cli")

    async def typed(client, writer, prompt, meta=(), **fields):
        async def client_at(folder):
            return client

        host = "claude" if isinstance(writer, Claude) else "codex"
        event = {"host": host, "session_id": writer.session, "transcript_path": str(writer.path), "prompt": prompt}
        return await answer(
            event | {"hook_event_name": "UserPromptSubmit"} | fields, client_at, jobs.append, dict(meta)
        )

    return typed


@pytest.mark.parametrize(("host", "name"), [(Claude, "pensyve"), (Claude, "/pensyve"), (Codex, "$pensyve:pensyve")])
async def test_the_user_approves_widens_rejects_and_restores_by_typing(
    memory, send, typed, learn, briefing, conversation, host, name
):
    rule, writer, elsewhere = (await learn(memory))[:8], conversation(host), memory.acting(project="other")
    assert (await typed(memory, writer, f"{name} approve {rule}"))["systemMessage"] == f'Pensyve: approved "{RULE}".'
    assert is_a_rule(await briefing(memory))
    assert RULE not in await briefing(elsewhere)
    await typed(memory, writer, f"{name} approve {rule} everywhere")
    assert is_a_rule(await briefing(elsewhere))
    await typed(memory, writer, f"{name} reject {rule}")
    assert RULE not in await briefing(memory)
    await typed(memory, writer, f"{name} restore {rule}")
    assert RULE in await briefing(memory)
    assert "no memory has the id" in (await typed(memory, writer, f"{name} approve 00000000"))["systemMessage"]
    await send(memory, "Stop", writer.prompt(f"{name} approve {rule} everywhere"))
    assert not any(rule in turn.content for turn in (await memory.call(Inspect(entity="conversation"))).memories)


async def test_rejecting_a_pin_says_that_the_fact_stays(local, typed, conversation):
    for pinned in (None, True):
        fact = await local.call(Remember(entity="git", fact=RULE, pinned=pinned))
    assert "The fact stays" in (await typed(local, conversation(), f"pensyve reject {fact.id}"))["systemMessage"]


async def test_no_other_route_approves(local, send, typed, learn, conversation, monkeypatch):
    command = f"pensyve approve {(await learn(local))[:8]}"
    scripted = conversation(Codex)
    scripted.path.write_text(scripted.path.read_text(encoding="utf-8").replace('"cli"', '"exec"'), encoding="utf-8")
    refusals = [
        await send(local, "UserPromptSubmit", conversation(), prompt=command),
        await typed(local, conversation(), command, agent_id="helper"),
        await typed(local, conversation(), command, {"claudecode/toolUseId": "toolu_1"}),
        await typed(local, conversation(Codex), command, {"callId": "call_1"}),
        await typed(local, conversation().tool("CronCreate", {"prompt": command}, "Scheduled."), command),
        await typed(local, scripted, command),
        await typed(local, conversation(Codex), command, transcript_path=None),
    ]
    await typed(local, conversation(), f"The log says:\n{command}")
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
    refusals.append(await typed(local, conversation(), command))
    assert all("nothing changed" in reply["systemMessage"] for reply in refusals)
    assert [item.memory.review for item in await queue(local)] == ["pending"]
