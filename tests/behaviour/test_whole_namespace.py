"""Forgetting and erasing all of a namespace."""

import sqlite3
from contextlib import closing

import pytest

from pensyve.errors import InvalidInput, NotAllowed, NotFound, StateConflict
from pensyve.models.audit import Audit, VerifyAudit
from pensyve.models.browsing import Browse
from pensyve.models.reads import Inspect, Recall
from pensyve.models.trust import EraseNamespace, Forget, ForgetNamespace, Restore, Undo
from pensyve.models.writes import CreateEntity, Observe, Remember
from tests.support.product import ToolFailed

# These hold hashes, keys and counts. Any other table must be emptied.
KEPT = {"audit", "tombstones", "namespaces", "imported_keys", "api_keys", "leases", "rate_windows", "extractor_calls"}


async def fill(memory):
    """Callers who each see one memory of their own, the last in another namespace."""
    callers = [
        memory,
        memory.acting(project="web", agent_id="bot", run_id="1"),
        memory.acting(project="api", user_id="bob", private=True),
        memory.acting(namespace="other"),
    ]
    for number, caller in enumerate(callers):
        await caller.call(Observe(about_entity="zorblatt", content=f"Quenching {number}", source_entity="zorblatt"))
    return callers


async def seen(callers):
    return [len((await caller.call(Recall(query="quenching"))).memories) for caller in callers]


async def test_an_admin_forgets_all_of_it_and_brings_it_back(memory):
    callers = await fill(memory)
    gone = await memory.call(Remember(entity="old", fact="Quenching was by hand"))
    await memory.call(Forget(memory_id=gone.id))
    reply = await memory.call(ForgetNamespace())
    assert (reply.forgotten_count, await seen(callers)) == (3, [0, 0, 0, 1])
    assert (await memory.call(ForgetNamespace())).snapshot_id is None

    writer = memory.acting(role="write")
    assert (await writer.call(Restore(id=reply.snapshot_id))).restored_count == 1
    assert (await memory.call(Restore(id=reply.snapshot_id[:8]))).restored_count == 2
    assert await seen(callers) == [1, 1, 1, 1]
    assert (await memory.call(VerifyAudit())).valid


async def test_an_admin_cannot_restore_what_another_user_forgot_nor_a_user_undo_its_return(local):
    bob = local.acting(user_id="bob", private=True, role="write")
    await bob.call(Remember(entity="diet", fact="Avoids nuts"))
    own = await bob.call(Forget(entity="diet"))
    with pytest.raises(NotFound, match="no snapshot"):
        await local.call(Restore(id=own.snapshot_id))
    await bob.call(Restore(id=own.snapshot_id))
    shared = await local.call(Remember(entity="ci", fact="Builds run nightly"))
    await local.call(Restore(id=(await local.call(ForgetNamespace())).snapshot_id))
    with pytest.raises(StateConflict, match="no decision"):
        await local.acting(user_id="eve", role="write").call(Undo(memory_id=shared.id))


@pytest.mark.parametrize("asked", [ForgetNamespace(), EraseNamespace()], ids=["forget", "erase"])
@pytest.mark.parametrize("caller", [{"role": "write"}, {"private": True}], ids=["writer", "one-user"])
async def test_nobody_else_may(local, asked, caller):
    with pytest.raises(NotAllowed):
        await local.acting(**caller).call(asked)


async def test_the_admin_reads_nothing_personal_by_it_and_an_approval_outlasts_it(local):
    bob = local.acting(user_id="bob", private=True, role="write", source="user")
    own = await bob.call(Remember(entity="diet", fact="Avoids nuts", pinned=True))
    admin = local.acting(user_id="ops", all_projects=True)

    forgotten = await admin.call(ForgetNamespace())
    assert not (await admin.call(Browse(state="forgotten"))).memories
    for request in (Inspect(memory_id=own.id), Undo(memory_id=own.id), Restore(id=own.id)):
        with pytest.raises(NotFound):
            await admin.call(request)
    await admin.call(Restore(id=forgotten.snapshot_id))

    assert own.id not in (await admin.call(Audit())).model_dump_json()
    assert [(each.review, each.pinned) for each in (await bob.call(Inspect(entity="diet"))).memories] == [
        ("approved", True)
    ]


async def test_erasing_is_for_good_and_stays_inside_the_namespace(memory):
    callers = await fill(memory)
    with pytest.raises(InvalidInput, match="admin key of other"):
        await memory.call(EraseNamespace(name="other"))
    assert (await memory.call(EraseNamespace(name="default"))).erased_count == 3
    assert await seen(callers) == [0, 0, 0, 1]
    assert (await memory.call(Remember(entity="a", fact="Quenching 0"))).status == "blocked"
    actions = [entry.action for entry in (await memory.acting(role="read").call(Audit())).entries]
    assert (actions.count("start_episode"), actions.count("erase")) == (2, 2)
    await memory.call(Remember(entity="a", fact="Quenching starts anew"))
    assert await seen([memory]) == [1]
    assert (await memory.call(VerifyAudit())).valid


async def test_the_command_leaves_no_row_and_no_byte(product, local):
    product.cli("remember", "zorblatt", "Quenching is slow", "--files", "zorblatt/")
    await local.acting(idempotency_key="1").call(Observe(about_entity="zorblatt", content="Quenching ran"))
    await local.call(CreateEntity(name="zorblatt", kind="tool"))
    await local.acting(namespace="shop").call(Remember(entity="a", fact="Opens at nine"))
    for arguments in (["--namespace"], ["default", "--yes"], ["--namespace", "--entity", "a", "--yes"]):
        with pytest.raises(ToolFailed, match=r"--yes|exactly one"):
            product.cli("erase", *arguments)
    assert product.cli("erase", "--namespace", "shop", "--yes")["erased_count"] == 1
    assert product.cli("erase", "--namespace", "--yes")["erased_count"] == 2

    stored = b"".join(file.read_bytes() for file in product.home.glob("memory.db*")).lower()
    assert b"zorblatt" not in stored
    assert b"quench" not in stored
    with closing(sqlite3.connect(product.home / "memory.db")) as store:
        tables = store.execute(
            "SELECT t.name FROM sqlite_master t, pragma_table_info(t.name) c"
            " WHERE t.sql LIKE 'CREATE TABLE%' AND c.name = 'namespace'"
        ).fetchall()
        assert {name for [name] in tables if store.execute(f"SELECT 1 FROM {name}").fetchone()} <= KEPT
