import io
import json

import pytest

from pensyve.client import connect
from pensyve.config import Settings
from pensyve.errors import InvalidInput, NotAllowed
from pensyve.models.anchor import Anchor
from pensyve.models.audit import Audit, VerifyAudit
from pensyve.models.caller import Checkout
from pensyve.models.capture import Capture, Note
from pensyve.models.reads import Inspect, Recall
from pensyve.models.status import Status
from pensyve.models.trust import Approve, Erase, Forget, Reject, Restore
from pensyve.models.writes import AddMessage, CreateEntity, Draft, EndEpisode, Ingest, Observe, Remember, StartEpisode
from pensyve.transfer.export.export_file import export_lines
from pensyve.transfer.export.restore import import_export, merge_backup

SECRET = "ghp_" + "a1B2" * 9


async def exported(client):
    return [line async for line in export_lines(client)]


async def load(client, lines, **options):
    return await import_export(client, io.BytesIO("".join(lines).encode()), **options)


def entries(lines, kind):
    return [entry for entry in map(json.loads, lines) if entry["type"] == kind]


async def found(client, query, **options):
    return [memory.content for memory in (await client.call(Recall(query=query, limit=20, **options))).memories]


async def remember(client, fact, entity="api", **fields):
    return await client.call(Remember(entity=entity, fact=fact, **fields))


@pytest.fixture
def other(memory):
    return memory.acting(namespace="other")


@pytest.fixture
async def history(memory, clock):
    """A little of everything that a store can hold."""
    anchor = Anchor(path="src/api.py", symbol="serve", fingerprint="f" * 16)
    old = await remember(memory, "The api listens on port 80", event_time="2026-01-01", anchors=[anchor])
    clock.advance(days=1)
    await remember(memory, "The api listens on port 8080", supersedes=old.id, event_time="2026-03-01")
    rule = await remember(memory, "Run the linter before a push", pinned=True, trigger="git push")
    await memory.call(Approve(memory_id=rule.id))
    await remember(memory, "Run the linter and tests before a push", supersedes=rule.id)
    await remember(memory, "I like tabs\u2028and 部署", "me", scope="user")
    await memory.call(Reject(memory_id=(await remember(memory, "Skip the review on Fridays")).id))
    await memory.call(Erase(memory_id=(await remember(memory, "The customer lives in Lisbon", "customer")).id))
    await remember(memory, "The cache is memcached", "cache")
    snapshot = await memory.call(Forget(entity="cache", reason="outdated"))
    episode = await memory.call(StartEpisode(participants=["agent"]))
    await memory.call(Observe(content="Tried the canary", about_entity="deploy", episode_id=episode.episode_id))
    await memory.call(EndEpisode(episode_id=episode.episode_id, outcome="success", used=[rule.id]))
    await memory.call(CreateEntity(name="Billing", kind="team"))
    return snapshot


async def test_a_round_trip_loses_nothing(memory, other, history, clock):
    first = await exported(memory)
    clock.advance(days=3)
    report = await load(other, first)

    assert (report.imported, report.skipped) == (8, 0)
    assert (await exported(other))[1:] == first[1:]
    assert {"memory", "episode", "entity", "conflict", "tombstone"} <= {json.loads(line)["type"] for line in first}
    assert "The api listens on port 80" in await found(other, "api port", as_of="2026-02-01")
    assert (await other.call(Status())).stats.pending_vectors == 0
    assert (await other.call(VerifyAudit())).valid
    assert sum(entry.action == "import" for entry in (await other.call(Audit())).entries) == 8


async def test_tombstones_hold_after_two_moves_and_the_snapshot_restores(memory, other, history):
    third = memory.acting(namespace="third")
    await load(other, await exported(memory))
    lines = await exported(other)
    await load(third, lines)

    assert "Lisbon" not in "".join(lines)
    for text in ("The customer lives in Lisbon", "skip the review on fridays"):
        assert (await remember(third, text)).status == "blocked"
    again = Ingest(drafts=[Draft(entity="store", content="The cache is memcached", source="imported")])
    assert (await third.call(again)).receipts[0].status == "blocked"
    assert (await third.call(Restore(id=history.snapshot_id))).restored_count == 1
    assert "The cache is memcached" in await found(third, "cache")


async def test_a_prompt_that_lost_a_statement_stays_barred_whole(memory, other):
    said = Note(kind="prompt", text="Never squash a merge. Add retries to the uploader")
    await memory.call(Capture(conversation="one", notes=[said, Note(kind="instruction", text="Never squash a merge.")]))
    await memory.call(Forget(entity="instructions"))
    lines = await exported(memory)

    await load(other, lines)
    assert len(entries(lines, "tombstone")) == 2
    assert entries(await exported(other), "tombstone") == entries(lines, "tombstone")


async def test_a_memory_restored_since_is_not_barred_by_an_older_export(memory):
    await remember(memory, "The cache is memcached", "cache")
    snapshot = await memory.call(Forget(entity="cache"))
    lines = await exported(memory)
    await memory.call(Restore(id=snapshot.snapshot_id))

    await load(memory, lines)
    assert entries(await exported(memory), "tombstone") == []


async def test_a_second_import_and_a_dry_run_change_nothing(memory, other, history):
    lines = await exported(memory)
    assert (await load(other, lines, dry_run=True)).imported == 8
    assert len(await exported(other)) == 2
    await load(other, lines)
    log = await other.call(Audit(limit=1))

    report = await load(other, lines)
    assert (report.imported, report.reasons) == (0, {"already stored": 8})
    assert await other.call(Audit(limit=1)) == log


async def test_an_export_cut_anywhere_is_an_error_that_changes_nothing(memory, other, history):
    lines = await exported(memory)
    await remember(other, "This was here before")
    before, whole = await exported(other), "".join(lines)

    cuts = ["".join(lines[:count]) for count in range(1, len(lines))] + [whole[: len(whole) // 2], whole[:-5]]
    for cut in cuts:
        with pytest.raises(InvalidInput, match="truncated"):
            await load(other, [cut])
    with pytest.raises(InvalidInput, match="incomplete"):
        await load(other, lines[:3] + lines[4:])
    with pytest.raises(InvalidInput, match="after the export's footer"):
        await load(other, lines + lines)
    with pytest.raises(InvalidInput, match="version is 2"):
        await load(other, [lines[0].replace('"version": 1', '"version": 2'), *lines[1:]])
    with pytest.raises(InvalidInput, match=r"line \d+ .* confidence"):
        await load(other, [whole.replace('"confidence": 1.0', '"confidence": 7')])
    assert (await exported(other))[1:] == before[1:]


async def test_what_was_removed_since_does_not_come_back(memory):
    ids = [(await remember(memory, f"The {name} queue is durable")).id for name in ("mail", "audit", "video")]
    lines = await exported(memory)
    await memory.call(Forget(memory_id=ids[0]))
    await memory.call(Reject(memory_id=ids[1]))
    await memory.call(Erase(memory_id=ids[2]))

    report = await load(memory, lines)
    assert report.imported == 0
    assert sorted(reason.split()[0] for reason in report.reasons) == ["erased", "forgotten", "rejected"]
    assert await found(memory, "durable queue") == []


async def test_a_later_export_brings_its_corrections_but_removes_nothing(memory, other):
    port, queue = await remember(memory, "The port is 80"), await remember(memory, "The queue is durable")
    await remember(other, "We deploy on Tuesdays")
    await load(other, await exported(memory))
    await remember(memory, "The port is 8080", supersedes=port.id)
    await remember(memory, "we deploy on  tuesdays")
    await memory.call(Forget(memory_id=queue.id))

    assert (await load(other, await exported(memory))).imported == 1
    live = {each.content for each in (await other.call(Inspect(entity="api"))).memories}
    assert live == {"The port is 8080", "The queue is durable", "We deploy on Tuesdays"}


async def test_a_restored_record_is_redacted(memory, other):
    await remember(memory, "The token is PLACEHOLDER")
    report = await load(other, [line.replace("PLACEHOLDER", SECRET) for line in await exported(memory)])

    assert report.redacted
    assert await found(other, "token") == ["The token is [REDACTED]"]


async def test_a_lesser_key_exports_only_what_it_may_see(memory, other, history):
    teammate = memory.acting(user_id="sam", role="read")
    lines = await exported(teammate)

    assert "I like tabs" not in "".join(lines)
    assert entries(lines, "header")[0]["hash_keys"] == []
    assert [stone.get("digest") for stone in entries(lines, "tombstone")] == [None, None]
    await load(other, lines)
    assert (await remember(other, "Skip the review on Fridays")).status == "blocked"
    with pytest.raises(NotAllowed):
        await load(teammate, lines)


async def test_a_lesser_keys_export_has_its_users_own_memories_of_every_agent_and_run(local):
    for user in ("sam", "kim"):
        run = local.acting(user_id=user, private=True, agent_id="bot", run_id="1")
        await run.call(Observe(about_entity="api", content=f"The run of {user} ended"))

    lines = await exported(local.acting(user_id="sam", role="read"))
    assert [entry["content"] for entry in entries(lines, "memory")] == ["The run of sam ended"]
    assert [entry["user_id"] for entry in entries(lines, "episode")] == ["sam"]


async def test_a_lesser_key_restores_no_approval_author_or_foreign_memory(memory, other, history):
    await remember(memory.acting(user_id="kim"), "Kim likes dark mode", scope="user")
    report = await load(other.acting(user_id="sam", author="sam", role="write"), await exported(memory))

    restored = entries(await exported(other), "memory")
    assert report.skipped == 1
    assert report.notices
    assert {entry["author"] for entry in restored} == {"sam"}
    assert {entry.get("user_id") for entry in restored} == {None, "sam"}
    assert "approved" not in {entry.get("review") for entry in restored}
    assert (await remember(other, "The customer lives in Lisbon")).status == "created"


async def test_the_local_users_personal_memories_become_the_importers(memory, other):
    await remember(memory, "I like tabs", scope="user")
    await remember(memory.acting(user_id="kim"), "Kim likes spaces", scope="user")
    await load(other.acting(user_id="sam"), await exported(memory))

    assert await found(other.acting(user_id="sam"), "likes tabs spaces") == ["I like tabs"]
    assert await found(other.acting(user_id="kim"), "likes tabs spaces") == ["Kim likes spaces"]


async def test_projects_are_matched_by_their_marks(memory, other):
    def at(client, name, folder, remote=None):
        checkout = Checkout(name=name, folder=f"folder:{folder}", remote=remote, roots=["root:template"])
        return client.acting(project=None, checkout=checkout)

    await remember(at(memory, "shop", 1), "The shop sells books")
    await remember(at(memory, "shop", 1, "remote:host/shop"), "The shop ships weekly")
    await remember(at(memory, "blog", 2, "remote:host/blog"), "The blog is static")
    clone = at(other, "shop", 3, "remote:host/shop")
    await remember(clone, "The shop has a basket")
    await load(other, await exported(memory))

    assert len(await found(clone, "shop blog")) == 3
    assert await found(at(other, "blog", 4, "remote:host/blog"), "shop blog") == ["The blog is static"]


async def test_many_pages_are_one_consistent_export(memory, other, monkeypatch):
    for module in ("models.export", "store.export", "memory.operations.export"):
        monkeypatch.setattr(f"pensyve.{module}.PAGE_ENTRIES", 2)
    ids = [(await remember(memory, f"Worker {number} owns shard {number}", f"w{number}")).id for number in range(7)]
    for number in range(4):
        await memory.call(Forget(memory_id=ids[number]))
        await memory.call(CreateEntity(name=f"team {number}"))
    before, lines = await exported(memory), []
    async for line in export_lines(memory):
        if not lines:
            await remember(memory, "Worker 6 is retired", supersedes=ids[6])
        lines.append(line)

    assert entries(lines, "memory") == entries(before, "memory")
    assert [len(entries(lines, kind)) for kind in ("memory", "tombstone", "entity")] == [7, 4, 4]
    assert (await load(other, lines)).imported == 7


@pytest.mark.parametrize("link", ["replaces", "superseded_by"])
async def test_a_write_key_cannot_import_a_link_to_another_users_memory(memory, other, link):
    personal = await remember(memory.acting(user_id="alice"), "I am looking for another job", scope="user")
    await remember(other, "Lunch is at noon", pinned=True)
    lines = [json.loads(line) for line in await exported(other)]
    edited = [json.dumps(line | {link: personal.id} if line["type"] == "memory" else line) + "\n" for line in lines]
    report = await load(memory.acting(user_id="bob", role="write"), edited)
    assert report.imported == 0
    assert "another user's" in next(iter(report.reasons))


async def test_an_imported_message_does_not_bring_back_words_that_were_erased_here(memory, other):
    words = "The customer lives in Lisbon"
    episode = await other.call(StartEpisode(participants=["agent"]))
    await other.call(AddMessage(episode_id=episode.episode_id, role="user", content=words))
    await memory.call(Erase(memory_id=(await remember(memory, words)).id))
    assert (await load(memory, await exported(other))).reasons == {"erased earlier": 1}


async def test_merging_a_backup_adds_what_the_store_lacks_and_nothing_that_was_erased(local, tmp_path):
    kept, erased = [await local.call(Remember(entity="db", fact=fact)) for fact in ("It is Postgres", "Kim runs it")]
    await local.backend.store.backup(tmp_path / "before.db")
    await local.acting(source="user").call(Erase(memory_id=erased.id))
    assert (await merge_backup(local, tmp_path / "before.db")).imported == 0
    assert [memory.id for memory in (await local.call(Inspect(entity="db"))).memories] == [kept.id]
    async with connect(Settings.load(tmp_path / "new"), tmp_path) as empty:
        assert (await merge_backup(empty, tmp_path / "before.db")).imported == 2
