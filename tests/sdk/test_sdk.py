import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from pensyve import AsyncPensyve, InvalidInput, NotAllowed, Pensyve, StateConflict


def test_the_sdk_shares_the_commands_memory_and_project(product):
    with Pensyve(folder=product.project) as memory:
        old = memory.remember("js", "We install with npm", event_time=date(2026, 1, 1))
        new = memory.remember("js", "We install with pnpm", supersedes=old.id, event_time="2026-06-01")
        assert [found.id for found in memory.recall("install", as_of="2026-03-01").memories] == [old.id]
        assert memory.restore(memory.forget(memory_id=new.id).snapshot_id).restored_count == 1
        assert memory.verify_audit().valid
    assert [found["id"] for found in product.cli("recall", "install")["memories"]] == [new.id]
    with pytest.raises(StateConflict, match="closed"):
        memory.status()


async def test_async_episodes_and_a_users_own_memories(encoder):
    async with AsyncPensyve(project="app", user_id="one") as one, AsyncPensyve(project="app", user_id="two") as two:
        episode = await one.episode_start(["user"])
        await one.observe("I prefer tabs", "style", episode_id=episode.episode_id)
        shared = await one.remember("style", "The repository uses tabs", scope="project")
        assert (await one.episode_end(episode.episode_id, outcome="success", used=[shared.id])).memories_created == 1
        assert len((await one.recall_grouped("tabs", limit=5)).groups) == 2
        assert [found.id for found in (await two.recall("tabs")).memories] == [shared.id]


def test_a_users_runs_are_read_together_and_filtered(encoder):
    for run in "12":
        with Pensyve(project="app", user_id="one", agent_id="bot", run_id=run) as memory:
            memory.remember("style", f"Fact {run}", metadata={"run": run})
    with Pensyve(project="app", user_id="one") as memory:
        assert [found.run_id for found in memory.inspect("style", all_runs=True).memories] == ["2", "1"]
        assert [found.content for found in memory.recall("*", all_runs=True, filters={"run": "1"}).memories] == [
            "Fact 1"
        ]
        assert memory.recall("*").memories == []


async def test_the_blocking_sdk_works_from_threads_and_inside_an_event_loop(encoder):
    with Pensyve(project="app") as memory, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: memory.remember("n", f"Fact {n}"), range(12)))
        assert memory.status().stats.total_memories == 12


def test_bad_input_and_approval_by_a_script_are_refused(encoder):
    with Pensyve(project="app") as memory:
        with pytest.raises(InvalidInput, match="confidence"):
            memory.remember("a", "b", confidence=7)
        with pytest.raises(NotAllowed, match="terminal"):
            memory.approve(memory.remember("a", "b", pinned=True).id)


def test_a_program_that_never_closes_still_exits(encoder):
    program = "import asyncio, pensyve; a = pensyve.AsyncPensyve(); asyncio.run(a.status()); pensyve.Pensyve().status()"
    assert subprocess.run([sys.executable, "-c", program], timeout=120).returncode == 0
