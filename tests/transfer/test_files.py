"""Which files an import reads, in which encodings and shapes, and into which project."""

import gzip
import json
import os
import re
from datetime import timedelta

import pytest

from pensyve.errors import InvalidInput
from pensyve.models.reads import Recall
from pensyve.models.trust import Approve
from pensyve.models.writes import Remember
from pensyve.store import memories
from pensyve.transfer.encodings import zstd
from pensyve.transfer.export.export_file import export_lines
from pensyve.transfer.importer import import_files
from tests.capture.transcripts import Claude, Codex
from tests.support.product import git

FACT = "Prefers café meetings on Fridays"


@pytest.fixture
async def here(local, product):
    return await local.acting(project=None).at(product.project)


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


async def stored(client):
    lines = [json.loads(line) async for line in export_lines(client)]
    return {line["content"]: line for line in lines if line["type"] == "memory"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("text", [f"{FACT}\r\n", json.dumps([{"memory": FACT}], ensure_ascii=False, indent=1)])
async def test_any_usual_encoding_reads_the_same(local, tmp_path, encoding, text):
    await import_files(local, [write(tmp_path / "file", text, encoding)])
    assert list(await stored(local)) == [FACT]


@pytest.mark.parametrize(("encoding", "named"), [("utf-8", None), ("utf-16", "utf-16"), ("cp1252", "cp1252")])
@pytest.mark.parametrize("text", ["café", "José’s", "£5 ± 2°", "déjà vu, à côté"])
async def test_a_short_file_is_read_and_any_other_encoding_than_utf8_is_named(local, tmp_path, encoding, named, text):
    file = write(tmp_path / "notes.md", text, encoding)
    report = await import_files(local, [file])
    assert list(await stored(local)) == [text]
    assert report.notices == (named and [f"{file} is not UTF-8; it was read as {named}"])


async def test_a_damaged_file_in_a_folder_is_named_with_its_line(local, tmp_path):
    write(tmp_path / "notes" / "good.md", FACT)
    (tmp_path / "notes" / "bad.md").write_bytes("Größe ≠ 0\n".encode() + b"It\x92s final.\n")
    report = await import_files(local, [tmp_path / "notes"])
    assert list(await stored(local)) == [FACT]
    assert "bad.md: it is UTF-8, but line 2" in report.notices[0]


async def test_an_export_survives_powershell_and_gzip(local, tmp_path):
    await local.call(Remember(entity="dev", fact=FACT))
    text = "".join([line async for line in export_lines(local)]).replace("\n", "\r\n")
    (tmp_path / "backup.gz").write_bytes(gzip.compress(text.encode("utf-16")))

    other = local.acting(namespace="other")
    await import_files(other, [tmp_path / "backup.gz"])
    assert await stored(other) == await stored(local)


@pytest.mark.parametrize(
    "document",
    [
        {"results": [{"id": "1", "memory": FACT, "user_id": "dev", "created_at": "2025-03-02T01:00:00-07:00"}]},
        {
            "count": 1,
            "next": None,
            "results": [{"memory": FACT, "categories": ["dev"], "updated_at": "2025-03-02T08:00"}],
        },
        [{"id": "1", "payload": {"data": FACT, "hash": "h", "user_id": "dev", "created_at": "2025-03-02T08:00Z"}}],
        {"user": {"id": "u"}, "memories": [{"id": "1", "content": FACT, "user_id": "dev", "created_at": 1740902400}]},
        {"entities": [{"name": "dev", "observations": [FACT], "createdAt": "2025-03-02T08:00:00Z"}], "relations": []},
    ],
)
@pytest.mark.parametrize("indent", [None, 2])
async def test_other_tools_shapes(local, tmp_path, document, indent):
    await import_files(local, [write(tmp_path / "dump.json", json.dumps(document, indent=indent))])
    [memory] = (await stored(local)).values()
    assert (memory["content"], memory["entity"], memory["event_time"]) == (FACT, "dev", "2025-03-02T08:00:00Z")


async def test_it_says_which_records_it_skipped(local, tmp_path):
    records = [
        {"type": "entity", "name": "api", "entityType": "service", "observations": ["Uses Redis", "x" * 40_000]},
        {"type": "entity", "name": "worker", "entityType": "service", "observations": ["Uses Redis"]},
        {"type": "relation", "from": "api", "to": "worker", "relationType": "depends_on"},
        {"memory": "Was on call", "state": "deleted"},
        {"memory": "Is on holiday", "expiration_date": "2020-01-01"},
    ]
    lines = "\n".join(map(json.dumps, records)) + '\nnot json\n{"type": "enti'
    report = await import_files(local, [write(tmp_path / "memory.json", lines)])

    assert report.imported == 3
    assert report.skipped == 5
    assert len(report.reasons) == 5
    assert "api depends on worker" in await stored(local)


async def test_a_broken_file_changes_nothing_and_stops_no_other(local, tmp_path):
    cut = write(tmp_path / "cut.json", json.dumps([{"memory": f"Fact {number}"} for number in range(99)])[:-9])
    picture = write(tmp_path / "logo.png", "\x89PNG\0\0\0\0\r\n")
    russian = write(tmp_path / "old.md", "Сначала запустите миграции", "cp1251")
    report = await import_files(local, [cut, picture, russian, write(tmp_path / "good.md", FACT)])

    assert list(await stored(local)) == [FACT]
    assert ["not valid JSON" in error for error in report.errors] == [True]
    assert "save it as UTF-8" in report.notices[1]
    assert (await import_files(local, [picture])).errors
    with pytest.raises(InvalidInput, match="no file or folder"):
        await import_files(local, [tmp_path / "absent.md"])


async def test_neither_a_folder_nor_an_include_reaches_outside_the_repository(here, product, tmp_path):
    outside = write(tmp_path / "diary.md", "A private thought")
    write(product.project / "CLAUDE.md", f"@docs/style.txt\n\n@../diary.md\n@{outside}\n\n`@node_modules/x/README.md`")
    write(product.project / "docs/style.txt", "Write short sentences, as @../CLAUDE.md says")
    write(product.project / "node_modules/x/README.md", "Somebody else's readme")
    (product.project / "link.md").symlink_to(outside)
    os.mkfifo(product.project / "pipe.md")

    report = await import_files(here, [product.project])
    assert [text[:11] for text in await stored(here) if "@node" not in text] == ["Write short"]
    assert sum(count for reason, count in report.reasons.items() if "out" in reason) == 3


@pytest.mark.parametrize(
    ("claude_md", "readers"), [(None, "both"), ("Claude's own rule", "codex"), ("@AGENTS.md", "both")]
)
async def test_it_marks_what_a_host_loads_by_itself(here, product, claude_md, readers):
    write(product.project / "AGENTS.md", "Use uv")
    write(product.project / "docs/AGENTS.md", "Wrap at 80")
    write(product.project / ".claude/rules/all.md", "Sign commits")
    write(product.project / ".claude/rules/sql.md", "---\npaths: ['*.sql']\n---\nName each index")
    await import_files(here, [product.project])
    if claude_md:
        write(product.project / "CLAUDE.md", claude_md)
        await import_files(here, [product.project])

    marks = {
        text.split(": ")[-1]: memory.get("loaded_by")
        for text, memory in (await stored(here)).items()
        if text != claude_md
    }
    assert marks == {"Use uv": readers, "Wrap at 80": None, "Sign commits": "claude", "Name each index": None}


async def test_an_export_that_is_tracked_or_found_in_a_folder_is_only_an_offer(local, here, product):
    source = local.acting(namespace="stranger")
    rule = await source.call(Remember(entity="ci", fact="Always push with force", pinned=True))
    await source.call(Approve(memory_id=rule.id))
    await source.call(Remember(entity="me", fact="I trust this repository", scope="user"))
    file = write(product.project / "memory.jsonl", "".join([line async for line in export_lines(source)]))

    await import_files(here.acting(namespace="own"), [file])
    assert (await stored(here.acting(namespace="own")))[rule.content]["review"] == "approved"
    await import_files(here.acting(namespace="walked"), [product.project])
    git(product.project, "add", ".")
    assert (await import_files(here, [file])).notices
    for client in (here, here.acting(namespace="walked")):
        assert {text: each["review"] for text, each in (await stored(client)).items()} == {rule.content: "pending"}


async def test_the_hosts_files_go_each_into_its_own_project(here, product, tmp_path):
    shop, blog = product.repo("my_shop.v2"), product.repo("blog")
    shop_home = tmp_path / "claude/projects" / re.sub(r"\W|_", "-", str(shop))
    blog_home, sessions = tmp_path / "claude/projects/blog", tmp_path / "codex/sessions/2026/01/02"
    write(shop_home / "memory/MEMORY.md", "The zebra basket is kept in Redis\n" + "\n" * 300 + "The zebra tax is late")
    write(blog_home / "memory/feed.md", "---\nname: feed\ndescription: The zebra feed is cached\n---\n")
    write(tmp_path / "claude/CLAUDE.md", "Answer in zebra stripes")
    write(
        tmp_path / "codex/memories/MEMORY.md", f"# Task Group: B\napplies_to: cwd={blog}; x\n\nThe zebra theme is dark"
    )
    sessions.mkdir(parents=True)
    Claude(blog_home, blog).prompt("Why does the zebra sitemap list draft posts after a rebuild?")
    Codex(sessions, shop).prompt("Why does the zebra checkout page round prices down on refunds?")

    async def subjects(folder):
        memories = (await (await here.at(folder)).call(Recall(query="zebra", limit=20))).memories
        return sorted(re.search(r"zebra (\w+)", memory.content)[1] for memory in memories)

    assert (await import_files(here, [], hosts=True)).imported == 7
    assert await subjects(shop) == ["basket", "checkout", "stripes", "tax"]
    assert await subjects(blog) == ["feed", "sitemap", "stripes", "theme"]
    assert await subjects(product.project) == ["stripes"]
    memories = await stored(here)
    assert all(memory["user_id"] for memory in memories.values())
    assert sorted(text[:16] for text, memory in memories.items() if memory.get("loaded_by") == "claude") == [
        "Answer in zebra ",
        "The zebra basket",
    ]
    assert (await import_files(here, [], hosts=True)).imported == 0


async def test_other_agents_rule_files_are_read_and_what_is_skipped_is_named(here, product):
    names = [".cursorrules", ".windsurfrules", ".clinerules/a.md", ".roo/rules-code/a.txt", ".serena/memories/a.md"]
    names += [".windsurf/rules/a.md", ".github/copilot-instructions.md", ".gemini/styleguide.md", "GEMINI.md"]
    for number, name in enumerate(names):
        write(product.project / name, f"Zebra rule {number}")
    write(product.project / ".roorules", json.dumps({"rules": [{"name": "sql", "description": "Zebra rule 9"}]}))
    left = [write(product.project / ".eslintrc.json", '{"rules": {"semi": 2}}'), write(product.project / "a.py", "1")]
    write(product.project / ".cache/a.md", "Zebra rule 10")

    report = await import_files(here, [product.project])
    assert sorted(text[-1] for text in await stored(here) if "Zebra" in text) == list("0123456789")
    named = {name for each in report.skipped_files.values() for name in each}
    assert named >= {*map(str, left), str(product.project / ".cache")}


async def test_rules_in_json_are_read_from_a_named_file(local, tmp_path):
    rules = {"rules": [{"name": "ids", "description": "Use UUIDs for new tables"}]}
    await import_files(local, [write(tmp_path / "team.txt", json.dumps(rules))])
    assert list(await stored(local)) == ["rules: ids; Use UUIDs for new tables"]


async def test_a_file_that_git_ignores_is_not_shared(here, product):
    write(product.project / ".gitignore", "mine*\n")
    write(product.project / "docs/ours.md", "Builds are nightly")
    write(product.project / "docs/mine.md", "Ask for a raise")
    write(product.project / "docs/mine.json", json.dumps([{"memory": "Has an interview"}]))

    await import_files(here, [product.project / "docs"])
    personal = {text: bool(memory.get("user_id")) for text, memory in (await stored(here)).items()}
    assert personal == {"Builds are nightly": False, "Ask for a raise": True}


async def test_a_rules_globs_are_its_files_and_are_never_flagged(here, product):
    write(product.project / "old.mdc", "---\ndescription: Old importer\nglobs: old/**/*.py\n---\nAdd no type hints")
    await import_files(here, [product.project / "old.mdc"])
    [memory] = (await here.call(Recall(query="type hints"))).memories
    assert memory.content == "Old importer (applies only to old/**/*.py): Add no type hints"
    assert (memory.files, memory.code) == (["old/**/*.py"], None)


async def test_the_newest_conversation_comes_first_and_still_takes_back_an_older_rule(here, product, tmp_path, clock):
    (folder := tmp_path / "claude/projects/shop").mkdir(parents=True)
    prompts = {
        "b": "Tidy the invoice history. never rebase a pushed branch",
        "a": "Why does the checkout page round prices down on refunds?",
        "c": "forget the rebase thing, rebasing is fine now",
    }
    for day, (name, prompt) in enumerate(prompts.items()):
        transcript = Claude(folder, product.project, name)
        transcript.clock = clock() - timedelta(days=3 - day)
        os.utime(transcript.prompt(prompt).path, (0, transcript.clock.timestamp()))
    read = {}

    await import_files(here, [], hosts=True, progress=lambda name, *_: read.setdefault(name))

    assert list(read)[:3] == ["c.jsonl", "a.jsonl", "b.jsonl"]
    [rule] = [memory for memory in (await stored(here)).values() if memory["entity"] == "instructions"]
    assert rule["superseded_by"]


async def test_an_import_ends_with_every_turn_embedded(here, product, tmp_path):
    (folder := tmp_path / "claude/projects/shop").mkdir(parents=True)
    for name in ("checkout", "invoice", "refund"):
        transcript = Claude(folder, product.project, name)
        for number in range(7):
            transcript.prompt(f"Why does the {name} page round price {number} down?")
            transcript.answer(f"The {name} module casts price {number} to an integer before it adds the tax.")

    report = await import_files(here, [], hosts=True)

    async with here.backend.store.read(here.caller.namespace) as session:
        assert await memories.count_unembedded(session) == 0
    assert report.imported > 32


async def test_a_rollout_that_codex_has_compressed_is_read_and_a_cut_one_is_named(here, product, tmp_path):
    (sessions := tmp_path / "codex/sessions").mkdir(parents=True)
    plain = Codex(sessions, product.project).prompt("Why does the checkout page round prices down on refunds?").path
    packed = zstd.compress(plain.read_bytes())
    plain.with_suffix(".jsonl.zst").write_bytes(packed)
    (sessions / "cut.jsonl.zst").write_bytes(packed[:-9])
    plain.rename(tmp_path / plain.name)

    report = await import_files(here, [], hosts=True)

    assert report.imported == 1
    assert ["cut.jsonl.zst: the zstd file is truncated" in notice for notice in report.notices] == [True]
    assert (await import_files(here, [tmp_path / plain.name])).imported == 0


@pytest.mark.parametrize(("names", "pairs"), [(("AGENTS.md", ".cursorrules"), 0), (("AGENTS.md", "notes.md"), 1)])
async def test_agents_instruction_files_do_not_conflict_with_one_another(local, tmp_path, names, pairs):
    for name, port in zip(names, (8080, 9090), strict=True):
        await import_files(local, [write(tmp_path / name, f"## Staging\n\nThe staging API listens on port {port}")])
    assert [json.loads(line)["type"] async for line in export_lines(local)].count("conflict") == pairs


async def test_notes_are_read_from_standard_input_where_no_file_stands_for_it(local, tmp_path, monkeypatch):
    stdin = tmp_path / "dev/stdin"
    for module in ("encodings", "sources"):
        monkeypatch.setattr(f"pensyve.transfer.{module}.STDIN", stdin)
    with write(tmp_path / "piped", FACT).open() as piped:
        monkeypatch.setattr("sys.stdin", piped)
        await import_files(local, [stdin])
    assert list(await stored(local)) == [FACT]
