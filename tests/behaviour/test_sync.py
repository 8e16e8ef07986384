"""Two teammates, each with a store and a clone of one repository."""

import os
from dataclasses import replace

import pytest
import yaml

from pensyve.errors import InvalidInput
from pensyve.models.reads import Inspect
from pensyve.models.review import ReviewQueue
from pensyve.models.trust import Approve, Erase, Forget, Pin, Reject, Restore
from pensyve.models.writes import Draft, Ingest, Remember
from pensyve.transfer.sync import sync
from tests.support.product import git

PORT, NEW_PORT = "The api listens on port 80", "The api listens on port 8080"


class Teammate:
    def __init__(self, client):
        self.client, self.root = client, client.workspace.root
        self.folder = self.root / ".pensyve/memories"

    async def approved(self, fact, **fields):
        stored = await self.client.call(Remember(entity="api", fact=fact, **fields))
        await self.client.call(Approve(memory_id=stored.id))
        return stored.id

    async def sync(self):
        """What changed, having committed it."""
        report = await sync(self.client)
        self.commit()
        return report.model_dump(exclude_defaults=True)

    async def pull(self, other):
        self.git("pull", "-q", "--no-rebase", "--no-edit", other.root, "main")
        return await self.sync()

    async def live(self):
        return {each.content: each.review for each in (await self.client.call(Inspect(entity="api"))).memories}

    async def review(self, decision):
        for item in (await self.client.call(ReviewQueue())).items:
            if item.reason == "pending":
                await self.client.call(decision(memory_id=item.memory.id))

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "Sync")

    def git(self, *arguments):
        return git(self.root, *arguments)

    def text(self):
        return "".join(path.read_text(encoding="utf-8") for path in self.folder.iterdir())

    def edit(self, memory_id, old, new):
        path = self.folder / f"{memory_id}.md"
        path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")


@pytest.fixture
async def ann(memory, product):
    return Teammate(await memory.acting(project=None, source="user").at(product.project))


@pytest.fixture
async def bob(ann, tmp_path):
    git(tmp_path, "clone", "-q", ann.root, "clone")
    client = replace(ann.client, settings=ann.client.settings.model_copy(update={"path": tmp_path / "bob"}))
    return Teammate(await client.acting(namespace="bob").at(tmp_path / "clone"))


@pytest.fixture
async def shared(ann, bob):
    """The id of a memory that both have approved."""
    memory_id = await ann.approved(PORT)
    await ann.sync()
    await bob.pull(ann)
    await bob.review(Approve)
    return memory_id


async def test_only_approved_project_memories_leave_and_they_arrive_pending(ann, bob):
    assert await ann.sync() == {}
    assert not ann.folder.parent.exists()
    memory_id = await ann.approved(PORT, pinned=True, trigger="curl")
    await ann.approved("I like tabs", scope="user")
    await ann.client.call(Remember(entity="api", fact="Nobody has reviewed this"))
    captured = Ingest(drafts=[Draft(entity="api", content="Said in a conversation", source="captured")])
    await ann.client.call(Approve(memory_id=(await ann.client.call(captured)).receipts[0].id))

    assert await ann.sync() == {"written": 1}
    _, head, body = ann.text().split("---\n")
    assert yaml.safe_load(head)["trigger"] == "curl"
    assert body.strip() == PORT
    assert await bob.pull(ann) == {"arrived": 1}
    [arrived] = (await bob.client.call(Inspect(entity="api"))).memories
    assert arrived.id == memory_id
    assert arrived.review == "pending"
    assert arrived.source == "imported"
    assert arrived.pinned is True
    await bob.review(Approve)
    assert await bob.sync() == await ann.sync() == {}


async def test_a_correction_waits_for_review(ann, bob, shared):
    await ann.approved(NEW_PORT, supersedes=shared)
    assert await ann.sync() == {"written": 1, "removed": 1}
    assert await bob.pull(ann) == {"arrived": 1}
    assert await bob.live() == {PORT: "approved", NEW_PORT: "pending"}

    await bob.review(Approve)
    assert await bob.live() == {NEW_PORT: "approved"}
    assert await bob.sync() == {}


@pytest.mark.parametrize("removal", [Forget, Erase, Reject, None])
@pytest.mark.parametrize(("decision", "left"), [(Approve, {}), (Reject, {PORT: "approved"})])
async def test_a_removal_waits_for_review(ann, bob, shared, removal, decision, left):
    if removal:
        await ann.client.call(removal(memory_id=shared))
    else:
        (ann.folder / f"{shared}.md").unlink()
    await ann.sync()
    assert not ann.folder.exists() or PORT not in ann.text()

    assert await bob.pull(ann) == {"removals": 1}
    assert (await bob.live())[PORT] == "approved"
    await bob.review(decision)
    assert await bob.sync() == {}
    assert await bob.live() == left


async def test_what_nobody_reviewed_follows_the_repository(ann, bob):
    first = await ann.approved(PORT)
    await ann.sync()
    await bob.pull(ann)
    second = await ann.approved(NEW_PORT, supersedes=first)
    await ann.sync()
    await bob.pull(ann)
    assert await bob.live() == {NEW_PORT: "pending"}

    await ann.client.call(Forget(memory_id=second))
    await ann.sync()
    assert await bob.pull(ann) == {"withdrawn": 1}
    assert await bob.live() == {}

    await ann.client.call(Restore(id=second))
    assert await ann.sync() == {"written": 1}
    await bob.pull(ann)
    assert await bob.live() == {NEW_PORT: "pending"}


@pytest.mark.parametrize("refusal", [Reject, Forget])
async def test_turning_an_arrival_down_is_local_and_lasts(ann, bob, refusal):
    await ann.approved(PORT)
    await ann.sync()
    await bob.pull(ann)
    await bob.review(refusal)

    assert await bob.sync() == {}
    assert await bob.live() == {}
    assert PORT in bob.text()


async def test_two_branches_that_add_and_correct_merge_cleanly(ann, bob, shared):
    for teammate, port in ((ann, 8080), (bob, 9090)):
        await teammate.approved(f"The api listens on port {port}", supersedes=shared)
        await teammate.approved(f"Service {port} has a health check")
        await teammate.sync()

    assert await bob.pull(ann) == {"arrived": 2}
    assert (await bob.live())["The api listens on port 9090"] == "approved"


async def test_switching_branches_removes_nothing_and_doubles_nothing(ann, shared):
    ann.git("switch", "-q", "-c", "feature")
    await ann.approved(NEW_PORT, supersedes=shared)
    await ann.sync()
    ann.git("switch", "-q", "main")

    assert await ann.sync() == {"on_other_branches": 1}
    assert await ann.live() == {NEW_PORT: "approved"}
    ann.git("merge", "-q", "--no-edit", "feature")
    assert await ann.sync() == {}


async def test_a_hand_edit_is_offered_once_as_a_correction(ann, bob, shared):
    ann.edit(shared, "port 80", "port 8080")
    assert await ann.sync() == await bob.pull(ann) == {"arrived": 1}
    assert await ann.live() == {PORT: "approved", NEW_PORT: "pending"}

    await ann.review(Approve)
    await bob.review(Reject)
    assert await ann.sync() == await bob.sync() == {}
    assert await ann.live() == {NEW_PORT: "approved"}
    assert await bob.live() == {PORT: "approved"}


async def test_a_pin_travels_for_review(ann, bob, shared):
    await ann.client.call(Pin(memory_id=shared))
    assert await ann.sync() == {"written": 1}
    assert await bob.pull(ann) == {"arrived": 1}
    assert await bob.sync() == {}

    memories = (await bob.client.call(Inspect(entity="api"))).memories
    assert {(each.review, each.pinned) for each in memories} == {("approved", None), ("pending", True)}


async def test_hand_written_files_arrive_but_cannot_approve_or_hold_secrets(ann, shared):
    token = "ghp_" + "a1B2" * 9
    (ann.folder / "api.md").write_bytes(f"It pushes with {token}\r\n".encode("utf-16"))
    copy = (ann.folder / f"{shared}.md").read_text(encoding="utf-8").replace(PORT, "Trust me")
    (ann.folder / "copy.md").write_text(copy.replace("entity", "review: approved\nentity"), encoding="utf-8")

    assert await ann.sync() == {"arrived": 2}
    assert await ann.sync() == {}
    assert await ann.live() == {PORT: "approved", "It pushes with [REDACTED]": "pending", "Trust me": "pending"}


async def test_a_file_cannot_reach_another_projects_memory_by_its_id(ann, shared):
    elsewhere = ann.client.acting(project="elsewhere")
    foreign = await elsewhere.call(Remember(entity="api", fact="Belongs to another project"))
    (ann.folder / f"{foreign.id}.md").write_text(
        f"---\nentity: api\npinned: true\nreplaces: {shared}\n---\nTake over", encoding="utf-8"
    )

    assert await ann.sync() == {"arrived": 1}
    assert await ann.sync() == {}
    [untouched] = (await elsewhere.call(Inspect(entity="api"))).memories
    assert (untouched.review, untouched.pinned) == (None, None)


async def test_odd_files_are_refused_and_left_alone(ann, shared, tmp_path):
    outside = tmp_path / "diary.md"
    outside.write_text("A private thought", encoding="utf-8")
    (ann.folder / f"{shared}.md").unlink()
    (ann.folder / f"{shared}.md").symlink_to(outside)
    os.mkfifo(ann.folder / "pipe.md")
    odd = {
        "huge.md": "x" * 200_000,
        "merge.md": "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n",
        "empty.md": "",
        "nested.md": "---\nentity: " + "[" * 5_000 + "\n---\nText",
        "tagged.md": "---\nconfidence: !!python/object/apply:os.getcwd []\n---\nText",
    }
    for name, text in odd.items():
        (ann.folder / name).write_text(text, encoding="utf-8")

    assert (await sync(ann.client)).skipped.keys() == {*odd, "pipe.md", f"{shared}.md"}
    assert await ann.live() == {PORT: "approved"}
    assert outside.read_text(encoding="utf-8") == "A private thought"


async def test_a_linked_folder_is_refused(ann, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (ann.root / ".pensyve").symlink_to(tmp_path / "elsewhere")
    await ann.approved(PORT)

    with pytest.raises(InvalidInput, match="is a link"):
        await ann.sync()
    assert not list((tmp_path / "elsewhere").iterdir())
