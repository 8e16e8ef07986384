import json

import pytest

from pensyve.models.writes import Remember
from tests.capture.transcripts import Claude, Codex
from tests.support.product import context_of

PORT, TAX = "The staging database listens on port 6543", "Tax amounts are rounded half to even, in cents"
TASKS = ["Find which port the staging database listens on", "Check how tax amounts are rounded"]


@pytest.fixture
async def start(local, send):
    await local.call(Remember(entity="database", fact=PORT))
    await local.call(Remember(entity="tax", fact=TAX))
    await local.acting(source="user").call(Remember(entity="git", fact="Never force-push", pinned=True))

    async def start(writer=None, **fields):
        text = context_of(await send(local, "SubagentStart", writer, **fields))
        assert "Never force-push" in text
        return [lesson for lesson in (PORT, TAX) if lesson in text]

    return start


def delegate(writer, call_id, task, kind="general-purpose"):
    call = {"type": "tool_use", "id": call_id, "name": "Agent", "input": {"prompt": task, "subagent_type": kind}}
    return writer.message("assistant", [call])


async def test_a_task_in_the_event_is_taken_and_there_is_no_handover(local, send, start, tmp_path):
    await send(local, "Stop", Claude(tmp_path, "/srv/shop").exchange("Delete the coupon module", "Coupons are gone."))
    assert await start(agent_id="a", prompt=TASKS[0]) == [PORT]
    assert "oupon" not in context_of(await send(local, "SubagentStart", agent_id="b"))


async def test_parallel_subagents_each_get_their_own_lesson(start, tmp_path):
    writer = Claude(tmp_path, "/srv/shop").tool("Agent", {"prompt": TASKS[1]}, "Refused", failed=True)
    delegate(delegate(delegate(writer, "0", TASKS[1], "Explore"), "1", TASKS[0]), "2", TASKS[1])
    given = [await start(writer, agent_id=name, agent_type="general-purpose") for name in "abca"]
    assert given[:3] == [[PORT], [TAX], []]
    assert given[3] == [PORT]


async def test_a_background_subagent_is_known_by_its_calls_result(start, tmp_path):
    writer = delegate(delegate(Claude(tmp_path, "/srv/shop"), "1", TASKS[0]), "2", TASKS[1])
    writer.message("user", [{"type": "tool_result", "tool_use_id": "2"}], toolUseResult={"agentId": "b"})
    assert await start(writer, agent_id="b") == [TAX]


@pytest.mark.parametrize("message", [TASKS[1], "gAAAAB" + "x9_-" * 30])
async def test_a_codex_subagent_finds_its_call_in_its_parents_rollout_of_the_day_before(start, tmp_path, message):
    days = [tmp_path / "sessions/2026/03" / day for day in ("01", "02")]
    for day in days:
        day.mkdir(parents=True)
    parent = Codex(days[0], "/srv/shop", "rollout-2026-03-01-parent")
    for name, task in (("port", TASKS[0]), ("how_tax_amounts_are_rounded", message)):
        arguments = json.dumps({"task_name": name, "message": task})
        parent.item(type="function_call", name="spawn_agent", call_id=name, arguments=arguments)
    spawn = {"parent_thread_id": "parent", "agent_path": f"/root/{name}"}
    meta = {"type": "session_meta", "payload": {"id": "child", "source": {"subagent": {"thread_spawn": spawn}}}}
    (rollout := days[1] / "rollout-2026-03-02-child.jsonl").write_text(f"{json.dumps(meta)}\n", encoding="utf-8")
    assert await start(agent_id="child", transcript_path=str(rollout)) == [TAX]


async def test_a_missing_transcript_leaves_the_rules(local, start, tmp_path):
    assert await start(agent_id="a", transcript_path=str(tmp_path / "gone.jsonl")) == []
    assert local.problems.recent() == []
