"""The audit log against a real SQLite file that is tampered with, or made to fail."""

from contextlib import closing

import pytest

from pensyve.errors import PensyveError
from pensyve.models.audit import Audit, VerifyAudit
from pensyve.models.reads import Inspect
from pensyve.models.trust import Approve, Consolidate, Erase, Feedback, Forget, Pin, Reject, Renew, Restore
from pensyve.models.writes import Correct, Draft, Ingest, Observe, Remember
from pensyve.store.sqlite.driver import connect


def sql(local, statement):
    with closing(connect(local.backend.store.file, wait=5)) as connection:
        return [tuple(row) for row in connection.execute(statement)]


def fail(local, event):
    sql(local, f"CREATE TRIGGER broken BEFORE {event} BEGIN SELECT RAISE(ABORT, 'no room'); END")


def contents(local):
    return [sql(local, f"SELECT * FROM {table}") for table in ("memories", "tombstones", "episodes", "search_rows")]


CHANGES = {
    "create": lambda id, snapshot: Remember(entity="db", fact="Backups run at night"),
    "reinforce": lambda id, snapshot: Remember(entity="db", fact="The pool holds 10 connections"),
    "supersede": lambda id, snapshot: Correct(memory_id=id, content="The pool holds 20 connections"),
    "start_episode": lambda id, snapshot: Observe(about_entity="db", content="The pool ran dry"),
    "forget": lambda id, snapshot: Forget(entity="db", reason="The pool is gone"),
    "restore": lambda id, snapshot: Restore(id=snapshot),
    "approve": lambda id, snapshot: Approve(memory_id=id),
    "reject": lambda id, snapshot: Reject(memory_id=id),
    "pin": lambda id, snapshot: Pin(memory_id=id),
    "confirm": lambda id, snapshot: Renew(memory_id=id),
    "relevant": lambda id, snapshot: Feedback(memory_id=id, relevant=True),
    "not_relevant": lambda id, snapshot: Feedback(memory_id=id, relevant=False),
    "erase": lambda id, snapshot: Erase(memory_id=id),
    "archive": lambda id, snapshot: Consolidate(),
}


@pytest.mark.parametrize("action", CHANGES)
async def test_every_change_is_logged_without_its_text_and_fails_if_it_cannot_be(local, clock, action):
    stored = await local.call(Remember(entity="db", fact="The pool holds 10 connections"))
    await local.call(Remember(entity="old", fact="The pool is shared"))
    await local.call(Ingest(drafts=[Draft(entity="ci", content="A pool", memory_type="episodic", source="imported")]))
    request = CHANGES[action](stored.id, (await local.call(Forget(entity="old"))).snapshot_id)
    clock.advance(days=365)
    before, logged = contents(local), (await local.call(VerifyAudit())).entries

    fail(local, "INSERT ON audit")
    with pytest.raises(PensyveError):
        await local.call(request)
    assert contents(local) == before

    sql(local, "DROP TRIGGER broken")
    await local.call(request)
    log = await local.call(Audit())
    assert action in [entry.action for entry in log.entries if entry.number > logged]
    assert "pool" not in log.model_dump_json()
    assert (await local.call(VerifyAudit())).head == log.entries[0].hash


@pytest.mark.parametrize("step", ["INSERT ON memories", "UPDATE OF superseded_by ON memories", "INSERT ON audit"])
async def test_a_correction_that_fails_halfway_leaves_exactly_one_live(local, step):
    old = await local.call(Remember(entity="web", fact="We use npm"))
    fail(local, step)
    with pytest.raises(PensyveError):
        await local.call(Remember(entity="web", fact="We use pnpm", supersedes=old.id))
    assert [memory.id for memory in (await local.call(Inspect(entity="web"))).memories] == [old.id]


@pytest.mark.parametrize(
    ("tampering", "problem"),
    [
        *[
            (f"UPDATE audit SET {edit} WHERE number = 2", "entry 2 was edited")
            for edit in (
                "action = 'forget'",
                "actor = 'user'",
                "subject = NULL",
                "digest = 'x'",
                "hash = 'x'",
                "at = '2020-01-01T00:00:00Z'",
                "at = 'never'",
            )
        ],
        ("UPDATE audit SET actor = 'user' WHERE number = 4", "entry 4 was edited"),
        ("DELETE FROM audit WHERE number = 1", "entry 1 was removed"),
        ("DELETE FROM audit WHERE number = 3", "entry 3 was removed"),
        ("DELETE FROM audit WHERE number = 4", "removed"),
        ("DELETE FROM audit", "removed"),
    ],
)
async def test_tampering_is_found_and_later_changes_do_not_hide_it(local, tampering, problem):
    for number in range(4):
        await local.call(Remember(entity="db", fact=f"Shard {number} is in use"))
    assert (await local.call(VerifyAudit())).valid
    sql(local, tampering)
    for fact in ("Backups run at night", "Replicas lag"):
        verdict = await local.call(VerifyAudit())
        assert not verdict.valid
        assert problem in verdict.problem
        await local.call(Remember(entity="db", fact=fact))


async def test_the_log_is_read_in_pages(local):
    for number in range(3):
        await local.call(Remember(entity="db", fact=f"Shard {number} is in use"))
    assert [entry.number for entry in (await local.call(Audit(limit=1, before=3))).entries] == [2]
