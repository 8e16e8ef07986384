"""What Gemini CLI has no event for: an automatic compression, and a subagent's start."""

import json
from datetime import UTC, datetime

import pytest

from pensyve.hosts.gemini.transcript import GeminiTranscript
from pensyve.hosts.transcript import START, Answer, Prompt
from pensyve.models.writes import Remember
from tests.support.product import context_of

RULE, FACT = "Never push on a Friday.", "The staging database listens on port 6543."
ASKED, ANSWER = "Why does the invoice export skip refunded orders?", "It filters on status."
THANKS = "Got it. Thanks for the additional context!"
LISTING = {"tool_name": "run_shell_command", "tool_input": {"command": "ls"}}


class Chat:
    session = "one"

    def __init__(self, path):
        self.path, self._count = path, 0
        self.write({"sessionId": self.session, "projectHash": "ab"})

    def write(self, record):
        with self.path.open("a", encoding="utf-8") as file:
            print(json.dumps(record, separators=(",", ":")), file=file)

    def say(self, kind, text):
        self._count += 1
        at = datetime.now(UTC).isoformat()
        self.write({"id": str(self._count), "timestamp": at, "type": kind, "content": [{"text": text}]})

    def compress(self):
        self.say("user", "<scratchpad>Refunds.</scratchpad>\n<state_snapshot>The export.</state_snapshot>")
        self.say("gemini", THANKS)
        self.say("user", ASKED)
        self.write({"$patch": {"removeIds": ["1"]}})


@pytest.fixture
async def chat(local, tmp_path):
    await local.acting(source="user").call(Remember(entity="git", fact=RULE, pinned=True))
    chat = Chat(tmp_path / "session-1.jsonl")
    chat.say("user", ASKED)
    return chat


@pytest.mark.parametrize(("event", "fields"), [("AfterTool", LISTING), ("BeforeAgent", {"prompt": "Go on"})])
async def test_the_briefing_comes_once_after_each_automatic_compression(local, send, chat, event, fields):
    async def briefings():
        return context_of(await send(local, event, chat, host="gemini", **fields)).count(RULE)

    chat.say("user", f'","type":"gemini","content":[{{"text":"{THANKS}"}}]')
    assert await briefings() == 0
    for _ in range(2):
        chat.compress()
        assert [await briefings(), await briefings()] == [1, 0]


async def test_a_compression_adds_no_turn(chat):
    chat.compress()
    chat.say("gemini", ANSWER)

    steps = [step for entry in GeminiTranscript(chat.path).entries(START) for step in entry.steps]

    assert steps == [Prompt(ASKED), Answer(ANSWER)]


async def test_only_the_hosts_own_subagents_have_rules_and_lessons_added_to_their_task(local, send, chat):
    async def delegate(agent):
        call = {"agent_name": agent, "prompt": "Which port does the staging database listen on?"}
        return await send(local, "BeforeTool", chat, host="gemini", tool_name="invoke_agent", tool_input=call)

    await local.call(Remember(entity="staging", fact=FACT))

    call = (await delegate("generalist"))["hookSpecificOutput"]["tool_input"]

    assert call["agent_name"] == "generalist"
    assert call["prompt"].startswith("Which port")
    assert RULE in call["prompt"]
    assert FACT in call["prompt"]
    assert await delegate("remote_helper") == {}
