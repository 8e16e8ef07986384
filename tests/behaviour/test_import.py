import json

from pensyve.models.reads import Inspect, Recall
from pensyve.models.status import Status
from pensyve.models.trust import Forget, Reject
from pensyve.models.writes import Remember
from pensyve.note_format import note
from pensyve.transfer.importer import import_files
from tests.capture.transcripts import Claude

NOTES = """\
# Billing

## Invoices

- Invoice numbers never have gaps, even after a failed payment
- Credit notes are numbered in a series of their own
"""


def write(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def every_format(folder):
    graph = {"type": "entity", "name": "ledger", "entityType": "service", "observations": ["Is written in Go"]}
    mem0 = {"results": [{"id": "1", "memory": "Prefers short commit subjects", "user_id": "dev"}]}
    talk = Claude(folder, folder).exchange(
        "Why does the nightly invoice export time out on large accounts?",
        "The export loads every invoice line at once; it now pages through them by id.",
    )
    return [
        write(folder / "billing.md", NOTES),
        write(folder / "graph", json.dumps(graph)),
        write(folder / "dump.txt", json.dumps(mem0, indent=2)),
        talk.path,
    ]


async def billing(client):
    return (await client.call(Inspect(entity="Billing"))).memories


async def test_every_format_is_told_by_content_and_adds_nothing_the_second_time(memory, tmp_path):
    files = every_format(tmp_path)
    rehearsal = await import_files(memory, files, dry_run=True)
    assert (await memory.call(Status())).stats.total_memories == 0

    first, second = await import_files(memory, files), await import_files(memory, files)
    assert rehearsal.imported == first.imported == 6
    assert (second.imported, second.reasons) == (0, {"already stored": 6})
    [best, *_] = (await memory.call(Recall(query="can invoice numbers have gaps?"))).memories
    assert best.content == "Billing > Invoices: Invoice numbers never have gaps, even after a failed payment"
    assert best.source == "imported"


async def test_what_was_forgotten_stays_gone_and_the_reply_says_why(memory, tmp_path):
    files = every_format(tmp_path)
    await import_files(memory, files)
    for entity in (await memory.call(Inspect())).entities:
        await memory.call(Forget(entity=entity.name))

    report = await import_files(memory, files)
    assert (report.imported, report.skipped) == (0, 6)
    assert all("forgotten" in reason for reason in report.reasons)
    assert (await memory.call(Status())).stats.total_memories == 0


async def test_a_heading_does_not_smuggle_a_rejected_text_in(memory, tmp_path):
    stated = await memory.call(Remember(entity="x", fact="Credit notes are numbered in a series of their own"))
    await memory.call(Reject(memory_id=stated.id))

    report = await import_files(memory, [write(tmp_path / "billing.md", NOTES)])
    assert report.imported == 1
    assert "rejected" in next(iter(report.reasons))


async def test_a_correction_outlives_another_import(memory, tmp_path):
    notes = write(tmp_path / "billing.md", NOTES)
    await import_files(memory, [notes])
    old = next(each for each in await billing(memory) if "Credit" in each.content)
    await memory.call(Remember(entity="Billing", fact="Credit notes share the invoice series", supersedes=old.id))

    assert (await import_files(memory, [notes])).imported == 0
    assert old.id not in [each.id for each in await billing(memory)]


async def test_what_a_file_no_longer_says_is_archived_until_it_says_it_again(memory, tmp_path):
    async def recalled():
        return " ".join(each.content for each in (await memory.call(Recall(query="credit notes series"))).memories)

    notes = tmp_path / "billing.md"
    await import_files(memory, [write(notes, NOTES)])
    report = await import_files(memory, [write(notes, NOTES.replace("a series of their own", "the invoice series"))])
    assert report.imported == 1
    assert "archived" in report.notices[0]
    assert "their own" not in await recalled()

    assert (await import_files(memory, [write(notes, NOTES)])).imported == 0
    assert "their own" in await recalled()
    assert "the invoice series" not in await recalled()


async def test_secrets_and_private_spans_are_left_out_each_time(memory, tmp_path):
    token = "ghp_" + "a1B2" * 9
    notes = write(tmp_path / "n.md", f"# Billing\n\nThe bot pushes with {token}. <private>It is Kim's.</private>\n")

    assert (await import_files(memory, [notes])).redacted
    assert [each.content for each in await billing(memory)] == ["Billing: The bot pushes with [REDACTED]."]
    assert (await import_files(memory, [notes], dry_run=True)).imported == 0


async def test_a_file_deleted_from_a_folder_is_archived_and_a_renamed_one_is_not(memory, tmp_path):
    async def recalled():
        return sorted(each.content for each in (await memory.call(Recall(query="zebra"))).memories)

    folder = tmp_path / "notes"
    folder.mkdir()
    gone, moved = write(folder / "a.md", "The zebra pen is locked"), write(folder / "b.md", "The zebra feed is dry")
    beside = write(tmp_path / "notes-old.md", "The zebra vet is Kim")
    await import_files(memory, [folder, beside])
    gone.unlink()
    beside.unlink()
    moved.rename(folder / "c.md")

    [notice] = (await import_files(memory, [folder])).notices
    assert "a.md is gone" in notice
    assert await recalled() == ["The zebra feed is dry", "The zebra vet is Kim"]
    write(gone, "The zebra pen is locked")
    await import_files(memory, [folder])
    assert len(await recalled()) == 3


async def test_a_note_that_is_cut_to_fit_keeps_its_prohibition_and_its_paths(memory, tmp_path):
    items = "".join(f"- Restart worker {number} by hand on the live host\n" for number in range(8))
    text = f"---\nglobs: ops/**\n---\nNever do these.\n\n{items}- Flush the zebra cache\n"
    await import_files(memory, [write(tmp_path / "ops.mdc", text)])
    [best, *_] = (await memory.call(Recall(query="zebra cache"))).memories
    line = note(best, 260, about="zebra cache")
    assert len(line) <= 260
    assert all(words in line for words in ("ops/**", "Never do these", "zebra"))
