"""Importing other memory tools' stores. Each file here has the columns that its tool writes and that we read."""

import gzip
import json
import sqlite3
from contextlib import closing

import pytest

from pensyve.errors import StateConflict
from pensyve.models.reads import Inspect, Recall
from pensyve.models.trust import Forget
from pensyve.models.writes import Remember
from pensyve.transfer.export.export_file import export_lines
from pensyve.transfer.importer import import_files


def database(path, **tables):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute("PRAGMA journal_mode = WAL")
        for table, rows in tables.items():
            columns = list(dict.fromkeys(name for row in rows for name in row))
            connection.execute(f"DROP TABLE IF EXISTS {table}")
            connection.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
            values = [[row.get(name) for name in columns] for row in rows]
            connection.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})", values)
    return path


def fact(key, text, day, **more):
    predicate, _, rest = text.partition(" ")
    row = {"id": key, "namespace_id": "n1", "subject": "e1", "predicate": predicate, "object": rest}
    return row | {"confidence": 0.8999999761581421, "valid_at": f"{day}T10:00:00.123456789+00:00", **more}


def rust(folder, *facts, **tables):
    return database(
        folder / "memories.db",
        namespaces=[{"id": "n1", "name": "default"}, {"id": "n2", "name": "tenant:acme"}],
        entities=[{"id": "e1", "name": "billing"}, {"id": "e2", "name": "bot"}],
        semantic_memories=facts,
        **tables,
    )


def powermem(folder, *memories):
    stamps = {"hash": "h", "created_at": "2025-03-02T16:00:00+08:00", "updated_at": "2025-09-09T00:00:00+08:00"}
    payloads = [json.dumps(stamps | memory) for memory in memories]
    rows = [{"id": number, "vector": "[0.1]", "payload": payload} for number, payload in enumerate(payloads)]
    return database(folder / "powermem_dev.db", notes=rows)


def mem0(folder, *memories):
    (folder / "dump.json").write_text(json.dumps([{"hash": "h", **memory} for memory in memories]))
    return folder / "dump.json"


def claude_mem(folder):
    common = {"memory_session_id": "s1", "created_at": "2025-03-02T08:00:00.000Z", "created_at_epoch": 1740902400000}
    fixed = {
        "type": "bugfix",
        "title": "Export pages by id",
        "narrative": "It timed out on large accounts.",
        "facts": '["A page has 500 lines"]',
        "files_modified": '["/home/a/app/src/export.py", "docs/export.md", "/etc/hosts"]',
    }
    by_hand = {"title": "Staging is...", "subtitle": "Manual memory", "narrative": "Staging is reset on Mondays"}
    return database(
        folder / "claude-mem.db",
        observations=[
            {"id": 1, "project": "app", **common, **fixed},
            {"id": 2, "project": "app/hotfix", **common, **by_hand},
            {"id": 3, "project": "blog", **common, "text": "Posts are built with Hugo"},
        ],
        session_summaries=[{"id": 1, "project": "app", **common, "request": "Mend it", "next_steps": "Add an index"}],
        user_prompts=[{"prompt_text": "Mend the export"}],
    )


async def seen(client, **filters):
    found = (await client.call(Recall(query="*", limit=50, **filters))).memories
    return {memory.content: memory for memory in found}


async def test_the_rust_pensyves_facts_keep_their_dates_and_retired_ones_are_history(memory, tmp_path):
    file = rust(
        tmp_path,
        fact("f1", "Invoices go out weekly", "2025-01-05", superseded_by="f2"),
        fact("f2", "Invoices go out monthly", "2025-03-02"),
        fact("f3", "Refunds need a fax", "2025-01-05", invalid_at="2025-02-01T00:00:00+00:00"),
    )
    assert (await import_files(memory, [file], dry_run=True)).imported == 3
    assert await seen(memory) == {}
    assert (await import_files(memory, [file])).imported == 3

    [now] = (await seen(memory)).values()
    assert (now.content, now.entity, now.confidence) == ("Invoices go out monthly", "billing", 0.9)
    assert str(now.event_time.date()) == "2025-03-02"
    assert set(await seen(memory, as_of="2025-01-20")) == {"Invoices go out weekly", "Refunds need a fax"}
    assert set(await seen(memory, as_of="2025-02-20")) == {"Invoices go out weekly"}
    assert (await import_files(memory, [file])).reasons == {"already stored": 3}


async def test_a_fact_retired_with_no_successor_can_be_inspected_exported_and_stated_again(local, tmp_path):
    await import_files(local, [rust(tmp_path, fact("f1", "Refunds need a fax", "2025-01-05", invalid_at="2025-02-01"))])
    [old] = (await seen(local, as_of="2025-01-20")).values()
    with pytest.raises(StateConflict, match="was retired before it was imported"):
        await local.call(Remember(entity="billing", fact="Refunds need a form", supersedes=old.id))
    assert "Refunds need a fax" in (await local.call(Inspect(memory_id=old.id))).model_dump_json()

    (tmp_path / "all.jsonl").write_text("".join([line async for line in export_lines(local)]))
    other = local.acting(namespace="other")
    assert (await import_files(other, [tmp_path / "all.jsonl"])).imported == 1
    assert await seen(other) == {}
    assert (await local.call(Remember(entity="billing", fact="Refunds need a fax"))).status == "created"


async def test_facts_that_nothing_replaced_are_not_versions_of_one_another(local, tmp_path):
    facts = [fact(text, text, "2025-01-05", invalid_at="2025-02-01") for text in ("Uses a fax", "Uses a pager")]
    await import_files(local, [rust(tmp_path, *facts)])
    await local.call(Forget(memory_id=(await seen(local, as_of="2025-01-20"))["Uses a fax"].id))
    assert list(await seen(local, as_of="2025-01-20")) == ["Uses a pager"]


async def test_a_later_import_retires_what_was_retired_and_revives_nothing(local, tmp_path):
    texts = ("Invoices go out weekly", "Refunds need a fax", "Taxes are rounded down")
    facts = [fact(f"f{number}", text, "2025-01-05") for number, text in enumerate(texts)]
    await import_files(local, [rust(tmp_path, *facts)])
    stored = await seen(local)
    await local.call(Forget(memory_id=stored[texts[1]].id))
    await local.call(Remember(entity="billing", fact="Taxes are rounded up", supersedes=stored[texts[2]].id))

    facts[0] |= {"superseded_by": "f9", "invalid_at": "2025-03-02T10:00:00Z"}
    await import_files(local, [rust(tmp_path, *facts, fact("f9", "Invoices go out monthly", "2025-03-02"))])
    assert set(await seen(local)) == {"Invoices go out monthly", "Taxes are rounded up"}


async def test_the_rust_pensyves_other_types_and_its_users(memory, tmp_path):
    row = {"namespace_id": "n1", "created_at": "2025-03-02T10:00:00Z"}
    said = {"episode_id": "p1", "source_entity": "e2", "about_entity": "e1", "event_time": "2024-12-24T10:00:00Z"}
    file = rust(
        tmp_path,
        fact("f1", "Prefers dark mode", "2025-01-05", user_id="u-17"),
        episodes=[{"id": "p1", "outcome": "Success"}],
        episodic_memories=[{"id": "m1", "content": "Set DB_PASSWORD=hunter2x9", **row, **said}],
        procedural_memories=[{"id": "m2", "trigger_text": "slow", "action": "reboot", "outcome": "Failure", **row}],
        observation_memories=[{"id": "m3", "instance": "Redis", "content": "Tried Redis", "episode_id": "p1", **row}],
        edges=[{"id": "g1"}],
    )
    report = await import_files(memory, [file])
    assert (report.reasons, report.redacted) == ({"a link between entities": 1}, ["password"])
    found = await seen(memory)
    assert {text: (each.memory_type, each.entity) for text, each in found.items()} == {
        "Set DB_PASSWORD=[REDACTED]": ("episodic", "billing"),
        "When: slow\nThis failed: reboot": ("procedural", "procedural"),
        "Tried Redis": ("observation", "Redis"),
    }
    assert found["Set DB_PASSWORD=[REDACTED]"].event_time.year == 2024
    assert "Prefers dark mode" in await seen(memory.acting(user_id="u-17"))


async def test_namespaces_are_not_mixed(local, tmp_path):
    theirs = fact("f2", "Acme pays late", "2025-01-05", namespace_id="n2")
    file = rust(tmp_path, fact("f1", "Invoices go out weekly", "2025-01-05"), theirs)
    report = await import_files(local, [file])
    assert list(await seen(local)) == ["Invoices go out weekly"]
    assert report.reasons == {"a memory of another namespace": 1}
    assert "tenant:acme (1)" in report.notices[0]

    other = local.acting(project="acme")
    assert "give --from one of these" in (await import_files(other, [file], part="acme")).errors[0]
    await import_files(other, [file], part="tenant:acme")
    assert list(await seen(other)) == ["Acme pays late"]


async def test_from_is_refused_for_a_file_that_has_no_parts(local, tmp_path):
    file = tmp_path / "memories.json"
    file.write_text('[{"id": "m1", "memory": "Prefers dark mode", "user_id": "u-17"}]', encoding="utf-8")
    assert "leave it out" in (await import_files(local, [file], part="u-18")).errors[0]
    assert not await seen(local)
    assert (await import_files(local, [file])).imported == 1


async def test_claude_mems_notes_of_this_project_are_personal_and_keep_their_files(memory, tmp_path):
    report = await import_files(memory, [claude_mem(tmp_path)])
    fix = "Export pages by id\nIt timed out on large accounts.\n- A page has 500 lines"
    found = await seen(memory)
    assert set(found) == {fix, "Staging is reset on Mondays", "Request: Mend it\nNext steps: Add an index"}
    assert (found[fix].metadata, str(found[fix].event_time.date())) == ({"type": "bugfix"}, "2025-03-02")
    assert list(await seen(memory, files=["src/export.py"])) == [fix]
    assert (report.skipped, len(report.reasons)) == (2, 2)
    assert await seen(memory.acting(user_id="teammate")) == {}


@pytest.mark.parametrize("write", [mem0, powermem])
async def test_several_users_stay_apart(memory, tmp_path, write):
    file = write(
        tmp_path,
        {"data": "Is vegan", "user_id": "ann", "metadata": {"tags": ["food"], "rank": 1.5, "intelligence": {"a": 1}}},
        {"data": "Is vegan", "user_id": "bob"},
        {"data": "Books a trip", "user_id": "bob", "agent_id": "travel", "run_id": "r1"},
        {"data": "Someone has a cat"},
    )
    report = await import_files(memory, [file])
    assert report.imported == 4
    assert any("all_runs" in notice for notice in report.notices)
    assert list(await seen(memory)) == ["Someone has a cat"]
    [anns] = (await seen(memory.acting(user_id="ann"))).values()
    assert anns.metadata == {"tags": '["food"]', "rank": 1.5}
    assert set(await seen(memory.acting(user_id="bob"))) == {"Is vegan"}
    assert set(await seen(memory.acting(user_id="bob", all_runs=True))) == {"Is vegan", "Books a trip"}
    assert (await import_files(memory, [file])).imported == 0


async def test_only_an_admin_imports_another_users_memories(gateway, tmp_path):
    ann = gateway.remote(await gateway.key("ann"))
    file = mem0(tmp_path, {"data": "Is vegan", "user_id": "ann"}, {"data": "Has a cat", "user_id": "bob"})
    report = await import_files(ann, [file])
    assert list(await seen(ann)) == ["Is vegan"]
    assert report.reasons == {"another user's personal memory, which only an admin key restores": 1}


@pytest.mark.parametrize("write", [mem0, powermem])
async def test_one_users_memories_are_the_projects_and_what_is_not_kept_is_told(local, tmp_path, write):
    file = write(
        tmp_path,
        {"data": "Uses tabs", "user_id": "dev", "agent_id": "coder", "metadata": {"log": "x" * 5_000, "ticket": 8}},
        {"data": "Uses a pager", "user_id": "dev", "should_forget": True},
    )
    report = await import_files(local, [file])
    [found] = (await seen(local.acting(user_id="teammate"))).values()
    assert found.metadata == {"user_id": "dev", "agent_id": "coder", "ticket": 8}
    assert any("4 KB" in reason for reason in report.reasons)
    assert any("the whole project sees" in notice for notice in report.notices)


async def test_powermems_date_is_not_that_of_the_last_read_and_its_faded_memories_are_archived(local, tmp_path):
    await import_files(local, [powermem(tmp_path, {"data": "Uses a pager", "metadata": {"should_forget": True}})])
    assert await seen(local) == {}
    assert (await seen(local, include_archived=True))["Uses a pager"].event_time.isoformat().startswith("2025-03-02T08")


async def test_a_database_is_left_as_it_was_and_may_be_open_or_gzipped(local, tmp_path):
    (folder := tmp_path / "what's 100% #1?").mkdir()
    file = rust(folder, fact("f1", "Invoices go out weekly", "2025-01-05"))
    before = file.read_bytes()
    assert (await import_files(local, [file])).imported == 1
    assert [path.read_bytes() for path in folder.iterdir()] == [before]

    (tmp_path / "old.gz").write_bytes(gzip.compress(before))
    assert (await import_files(local, [tmp_path / "old.gz"])).reasons == {"already stored": 1}
    with closing(sqlite3.connect(file, isolation_level=None)) as writer:
        writer.execute("UPDATE semantic_memories SET id = 'f2', object = 'are numbered by year'")
        assert (await import_files(local, [file])).imported == 1
        assert file.read_bytes() == before


async def test_a_cut_or_unknown_database_adds_nothing_and_says_why(local, tmp_path):
    file = rust(tmp_path, *(fact(f"f{number}", f"Fact number {number}", "2025-01-05") for number in range(300)))
    file.write_bytes(file.read_bytes()[:-5_000])
    assert "the database cannot be read" in (await import_files(local, [file])).errors[0]
    other = database(tmp_path / "shop.db", orders=[{"id": 1}])
    assert "not the Rust Pensyve's" in (await import_files(local, [other])).errors[0]
    assert await seen(local) == {}
