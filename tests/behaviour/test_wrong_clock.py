"""One start with the clock a year ahead."""

import time
from datetime import timedelta

import pytest

from pensyve.models.capture import Capture, Note
from pensyve.models.reads import Recall
from pensyve.models.status import Brief, Status
from pensyve.models.upkeep import DailyUpkeep
from pensyve.models.usage import LogInjection
from pensyve.models.writes import Observe
from pensyve.problems import Problems
from pensyve.store import rate_windows

on_each_database = pytest.mark.parametrize(
    "backend", ["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)], indirect=True
)


async def recalled(memory):
    return {each.content for each in (await memory.call(Recall(query="deploy"))).memories}


@on_each_database
async def test_fresh_events_come_back_old_ones_stay_archived_and_upkeep_goes_on(memory, clock):
    await memory.call(Observe(about_entity="ops", content="The deploy to staging was slow"))
    clock.advance(days=400)
    await memory.call(Observe(about_entity="ops", content="A deploy woke the pager"))
    await memory.call(LogInjection(event="SessionStart", characters=10, memory_ids=[]))
    await memory.call(DailyUpkeep())

    clock.advance(days=365)
    await memory.call(DailyUpkeep())
    assert await recalled(memory) == set()

    clock.advance(days=-365)
    await memory.call(DailyUpkeep())
    assert await recalled(memory) == {"A deploy woke the pager"}
    assert (await memory.call(Status())).stats.injections == 1
    [told] = memory.problems.take_untold()
    assert "clock" in told

    clock.advance(days=300)
    await memory.call(DailyUpkeep())
    assert await recalled(memory) == set()
    assert memory.problems.take_untold() == []


@on_each_database
async def test_a_conversation_held_then_is_not_the_last_work_until_then(memory, clock):
    for days, subject in ((365, "paging"), (-365, "sorting")):
        clock.advance(days=days)
        said = {"prompt": f"add {subject} to the comments endpoint", "answer": f"The endpoint now has {subject}."}
        notes = [Note(kind=kind, text=text, at=clock()) for kind, text in said.items()]
        await memory.call(Capture(conversation=subject, notes=notes))
    briefing = (await memory.call(Brief())).model_dump_json()
    assert "sorting" in briefing
    assert "paging" not in briefing


@on_each_database
async def test_a_key_is_not_locked_out_until_then(backend, clock):
    for _ in range(3):
        await rate_windows.count(backend.store, "key", clock() + timedelta(days=365), 1)
    assert [(await rate_windows.count(backend.store, "key", clock(), 1)).requests for _ in range(2)] == [1, 2]


def test_a_problem_that_was_told_then_is_neither_recent_nor_silenced(tmp_path, monkeypatch):
    problems, ahead = Problems(tmp_path), time.time() + 365 * 86_400
    with monkeypatch.context() as patched:
        patched.setattr(time, "time", lambda: ahead)
        problems.record("the store is locked")
        problems.take_untold()
    assert problems.recent() == []
    problems.record("the store is locked")
    assert problems.take_untold() == ["the store is locked"]
