from dataclasses import replace

import anyio
import pytest

from pensyve.capture import backlog
from pensyve.capture.reader import TranscriptReader, save
from pensyve.errors import InvalidInput, Unavailable
from pensyve.hooks import capturing, dispatch
from pensyve.hosts.table import transcript_at
from pensyve.models.reads import Inspect, Recall
from pensyve.models.status import Status
from pensyve.models.trust import Erase, Forget, Reject
from pensyve.models.writes import Remember
from tests.capture.transcripts import Claude, Codex
from tests.support.product import context_of

PROMPT = "Why does the invoice export skip refunded orders?"
ANSWER = "The export filters on status, and refunded orders have their own."
RULE = "From now on use uv"


@pytest.fixture(params=[Claude, Codex])
def conversation(request, tmp_path):
    return lambda: request.param(tmp_path, "/srv/shop")


@pytest.fixture
def writer(tmp_path):
    return Claude(tmp_path, "/srv/shop")


async def turns(client):
    return sorted(memory.content for memory in (await client.call(Inspect(entity="conversation", limit=100))).memories)


async def total(client):
    return (await client.call(Status())).stats.total_memories


def capture_off(client):
    return replace(client, settings=client.settings.model_copy(update={"capture": False}))


@pytest.mark.parametrize("event", ["Stop", "PreCompact"])
async def test_a_turn_is_stored_before_the_reply_for_this_user_and_project(memory, send, writer, event):
    assert await send(memory, event, writer.exchange(PROMPT, ANSWER)) == {}
    assert await turns(memory) == [ANSWER, PROMPT]
    assert await total(memory.acting(project="other")) == await total(memory.acting(user_id="teammate")) == 0


async def test_an_instruction_reaches_the_next_conversation_though_no_tool_was_called(local, send, conversation):
    await send(local, "Stop", conversation().exchange(RULE, "Noted."))
    [found] = (await local.call(Recall(query="should I install with uv or pip?"))).memories
    assert (found.content, found.source, found.review) == (RULE, "captured", "pending")
    assert f"captured, unreviewed] instructions: {RULE}" in context_of(await send(local, "SessionStart"))


async def test_the_next_briefing_says_where_work_stopped(local, send, conversation):
    writer = conversation().exchange("Start on the tax rounding bug", "The rounding happens in two places.")
    await send(local, "Stop", writer.exchange(PROMPT, ANSWER))
    stopped = context_of(await send(local, "SessionStart")).partition("Where the last work stopped")[2]
    assert 0 < stopped.index(PROMPT) < stopped.index(ANSWER)


async def test_ten_rounds_of_inject_and_capture_add_nothing(local, send, conversation):
    fact = "The staging database listens on port 6543"
    question = "which port does the staging database listen on?"
    await local.call(Remember(entity="database", fact=fact))
    counts = []
    for number in range(10):
        writer = conversation()
        briefing = context_of(await send(local, "SessionStart", writer))
        injected = context_of(await send(local, "UserPromptSubmit", writer, prompt=question))
        assert fact in injected
        writer.context(briefing).prompt(question).context(injected).answer(f"As I recall ({number}): {fact}.")
        await send(local, "Stop", writer)
        counts.append(await total(local))
    assert counts == [2] * 10


async def test_capture_and_import_never_double_each_other(memory, send, conversation):
    writer = conversation().exchange(f"{PROMPT} {RULE}.", ANSWER).exchange("ok", "Done.")
    writer.run("make", "fatal: no rule for docs", 2).run("touch docs").run("make")
    assert (await save(memory, TranscriptReader.open(transcript_at(writer.path)), dry_run=True)).stored == 4
    assert await total(memory) == 0
    for _ in range(2):
        await send(memory, "Stop", writer)
    saved = await save(memory, TranscriptReader.open(transcript_at(writer.path)))
    assert saved.stored == 0
    assert saved.skipped["already stored"] == 4
    assert await total(memory) == 4


@pytest.mark.parametrize("removal", [Forget, Reject, Erase])
async def test_what_was_removed_stays_gone_and_the_reply_says_why(local, send, writer, tmp_path, removal):
    await send(local, "Stop", writer.prompt(RULE))
    [rule] = (await local.call(Recall(query="uv"))).memories
    await local.acting(source="user").call(removal(memory_id=rule.id))
    await send(local, "Stop", Codex(tmp_path, "/srv/shop").prompt(RULE))
    [reason] = (await save(local, TranscriptReader.open(transcript_at(writer.path)))).skipped
    assert "forgotten" in reason
    assert await total(local) == 0


async def test_a_crash_before_stop_is_caught_up_at_the_next_start(local, send, conversation):
    writer = conversation()
    await send(local, "UserPromptSubmit", writer, prompt=PROMPT)
    writer.exchange(PROMPT, ANSWER)
    assert ANSWER in context_of(await send(local, "SessionStart", conversation(), source="startup"))


async def time_out(writer, monkeypatch, jobs):
    async def slow_git(folder):
        await anyio.sleep_forever()

    with monkeypatch.context() as patch:
        patch.setattr(dispatch, "DEADLINE", 0.01)
        for event in ("SessionStart", "UserPromptSubmit", "Stop"):
            fields = {"hook_event_name": event, "session_id": writer.session, "transcript_path": str(writer.path)}
            await dispatch.answer(fields | {"cwd": str(writer.path.parent)}, slow_git, jobs.append)


async def test_a_conversation_whose_hooks_all_time_out_is_caught_up(local, send, conversation, monkeypatch, jobs):
    missed = conversation().exchange(PROMPT, ANSWER)
    await time_out(missed, monkeypatch, jobs)
    await send(local, "SessionStart", conversation(), source="startup")
    for job in jobs:
        await job()
    assert await turns(await local.at(missed.path.parent)) == [ANSWER, PROMPT]


@pytest.mark.parametrize("config", ["capture = false", '[projects."/srv/shop"]\ncapture = false'])
async def test_a_hook_that_times_out_notes_nothing_if_capture_may_be_off(local, writer, monkeypatch, jobs, config):
    local.settings.path.mkdir(parents=True, exist_ok=True)
    (local.settings.path / "config.toml").write_text(config)
    await time_out(writer.exchange(PROMPT, ANSWER), monkeypatch, jobs)
    assert backlog.Backlog(local.settings).behind() == []


async def test_a_crash_of_many_conversations_ago_is_caught_up_by_the_daily_sweep(local, send, conversation, jobs):
    crashed = conversation()
    for writer in (crashed, *(conversation() for _ in range(25))):
        await send(local, "UserPromptSubmit", writer, prompt="")
    crashed.exchange(PROMPT, ANSWER)
    assert ANSWER not in context_of(await send(local, "SessionStart", conversation(), source="startup"))
    await send(local, "Stop", writer)
    for job in jobs:
        await job()
    assert ANSWER in context_of(await send(local, "SessionStart", conversation(), source="startup"))


async def test_a_failed_write_never_blocks_and_loses_nothing(local, send, writer, monkeypatch):
    async def down(request, caller):
        raise Unavailable("the gateway is down")

    with monkeypatch.context() as patch:
        patch.setattr(local.backend, "call", down)
        for event in ("Stop", "PreCompact"):
            assert await send(local, event, writer.exchange(PROMPT, ANSWER)) == {}
    started = await send(local, "SessionStart")
    assert "the gateway is down" in started["systemMessage"]
    assert await turns(local) == [ANSWER, PROMPT]


async def test_a_key_that_may_only_read_is_briefed_though_no_turn_can_be_captured(local, send, writer):
    await local.call(Remember(entity="git", fact=RULE, pinned=True))
    reader = local.acting(role="read")
    await send(reader, "Stop", writer.exchange(PROMPT, ANSWER))
    started = await send(reader, "SessionStart", source="startup")
    assert RULE in context_of(started)
    assert "key" in started["systemMessage"]


async def test_a_backlog_past_the_deadline_is_finished_after_the_reply(local, send, writer, jobs, monkeypatch):
    for number in range(30):
        writer.exchange(f"Rename helper number {number}", f"Renamed helper number {number} everywhere.")
    monkeypatch.setattr(capturing, "_TIME_TO_REPLY", 60)
    assert await send(local, "Stop", writer) == {}
    assert await total(local) == 0
    for job in jobs:
        await job()
    stats = (await local.call(Status())).stats
    assert (stats.total_memories, stats.pending_vectors) == (60, 0)


async def test_a_rule_that_stop_had_no_time_for_is_told_at_the_next_prompt(local, send, writer, jobs, monkeypatch):
    monkeypatch.setattr(capturing, "_TIME_TO_REPLY", 60)
    assert await send(local, "Stop", writer.exchange(RULE, "Noted.")) == {}
    for job in jobs:
        await job()
    assert f'learned "{RULE}"' in (await send(local, "UserPromptSubmit", writer, prompt="go on"))["systemMessage"]
    assert await send(local, "UserPromptSubmit", writer, prompt="go on") == {}


async def test_a_stalled_model_does_not_delay_the_commit(local, send, writer, monkeypatch):
    monkeypatch.setattr(backlog, "_EMBEDDING_SECONDS", 0.05)
    monkeypatch.setattr(local.backend.encoder, "memories", lambda *_: anyio.sleep_forever())
    await send(local, "Stop", writer.exchange(PROMPT, ANSWER))
    assert await turns(local) == [ANSWER, PROMPT]


async def test_an_answer_that_the_host_has_not_written_yet_is_stored_once(local, send, conversation):
    writer = conversation().prompt(PROMPT)
    await send(local, "Stop", writer, last_assistant_message=ANSWER)
    assert await turns(local) == [ANSWER, PROMPT]
    await send(local, "Stop", writer.answer(ANSWER))
    assert await turns(local) == [ANSWER, PROMPT]


async def test_a_replaced_transcript_is_read_from_its_start(local, send, writer):
    await send(local, "Stop", writer.prompt(PROMPT))
    writer.path.write_bytes(b"")
    await send(local, "Stop", writer.prompt("Rename the tax helper").answer(ANSWER))
    assert len(await turns(local)) == 3


async def test_what_is_said_while_capture_is_off_is_never_stored(local, send, writer):
    await send(capture_off(local), "Stop", writer.prompt(RULE))
    await send(local, "SessionStart")
    await send(local, "Stop", writer.exchange(PROMPT, ANSWER))
    assert await total(local) == 2


async def test_secrets_and_private_spans_reach_no_file(local, send, writer):
    token = "ghp_" + "a1B2" * 9
    writer.exchange(f"Deploy the shop with token {token} <private>for my dentist", ANSWER)
    await send(local, "Stop", writer)
    stored = b"".join(file.read_bytes() for file in local.settings.path.rglob("*") if file.is_file())
    assert b"Deploy the shop" in stored
    assert token.encode() not in stored
    assert b"dentist" not in stored


@pytest.mark.parametrize("content", [None, b"", b"\xff\xfe\x00junk", b'{"type": "us'])
async def test_a_missing_or_unreadable_transcript_is_no_problem(local, send, tmp_path, content):
    if content is not None:
        (tmp_path / "t.jsonl").write_bytes(content)
    for path in (tmp_path / "t.jsonl", tmp_path, None):
        assert await send(local, "Stop", transcript_path=path and str(path)) == {}
    assert local.problems.recent() == []


def test_capture_can_be_turned_off_for_one_project(product, tmp_path):
    other = product.repo("other")
    assert product.run("config", "set", "capture", "off", "--project").returncode == 0
    for folder, expected in ((product.project, 0), (other, 2)):
        writer = Codex(tmp_path, folder).exchange(PROMPT, ANSWER)
        product.hook("Stop", cwd=str(folder), transcript_path=str(writer.path))
        assert product.cli("status", cwd=folder)["stats"]["total_memories"] == expected


async def test_a_conversation_whose_notes_are_refused_holds_up_no_other(local, send, tmp_path, monkeypatch):
    good, bad = Claude(tmp_path, "/srv/shop"), Claude(tmp_path, "/srv/shop")
    for each in (good, bad):
        await send(local, "SessionStart", each, source="startup")
    good.exchange(PROMPT, ANSWER)
    bad.exchange("Why is the ledger so slow to open?", "It replays the whole journal at each start.")
    store = backlog._store

    async def refusing(client, request):
        if request.conversation == bad.session:
            raise InvalidInput("the request is too large")
        return await store(client, request)

    monkeypatch.setattr(backlog, "_store", refusing)
    reply = await send(local, "SessionStart", Claude(tmp_path, "/srv/shop"), source="startup")
    assert ANSWER in context_of(reply)
    assert "was not captured: the request is too large" in reply["systemMessage"]


async def test_hostile_records_stop_neither_their_conversation_nor_the_next(local, send, writer, tmp_path):
    nested = "Hello"
    for _ in range(600):
        nested = [nested]
    writer.prompt("<" + " " * 100_000).message("user", nested).prompt("[Image: " * 8_192).exchange(PROMPT, ANSWER)
    await send(local, "Stop", writer)
    reply = await send(local, "SessionStart", Claude(tmp_path, "/srv/shop"), source="startup")
    assert ANSWER in context_of(reply)
    assert "Problem" not in reply["systemMessage"]
