"""The memory files that a host writes by itself."""

import re
from dataclasses import replace

import pytest

from pensyve.hooks import host_memories
from pensyve.models.reads import Recall
from pensyve.models.status import Status
from pensyve.models.trust import Forget

FACT = "The staging database listens on port 6543."
LATER = "The staging database listens on port 7654."


@pytest.fixture
async def here(local, product):
    return await local.acting(project=None).at(product.project)


@pytest.fixture
def hook(send, jobs):
    async def hook(client, event="Stop"):
        await send(client, event)
        while jobs:
            await jobs.pop(0)()

    return hook


@pytest.fixture
def note(tmp_path, product):
    """Writes a file as Claude Code does."""

    def note(text, name="staging", project=product.project):
        folder = tmp_path / "claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(project)) / "memory"
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / f"{name}.md"
        path.write_text(f"---\nname: staging\ndescription: {text}\n---\n\n{text}\n", encoding="utf-8")
        return path

    return note


async def known(client):
    return sorted(memory.content for memory in (await client.call(Recall(query="*", limit=50))).memories)


@pytest.mark.parametrize("event", ["Stop", "SessionStart"])
async def test_a_file_is_followed_as_it_is_written_changed_renamed_and_deleted(here, hook, note, event):
    file = note(FACT)
    await hook(here, event)
    assert await known(here) == [FACT]
    assert await known(here.acting(user_id="teammate")) == []

    note(LATER)
    await hook(here, event)
    assert await known(here) == [LATER]
    assert (await here.call(Status())).stats.pending_review == 0

    file = file.rename(file.with_name("ports.md"))
    await hook(here, event)
    assert await known(here) == [LATER]

    file.unlink()
    await hook(here, event)
    assert await known(here) == []


async def test_what_the_reply_had_no_time_for_follows_it(here, send, jobs, hook, note, monkeypatch):
    monkeypatch.setattr(host_memories, "_TIME_TO_REPLY", 60)
    note(FACT)
    await send(here, "Stop")
    assert await known(here) == []
    for job in jobs:
        await job()
    assert await known(here) == [FACT]


async def test_what_the_user_forgot_does_not_return_when_the_folder_changes(here, hook, note):
    note(FACT)
    await hook(here)
    [memory] = (await here.call(Recall(query="*"))).memories
    await here.call(Forget(memory_id=memory.id))
    note("Releases are cut on Tuesdays.", name="releases")
    await hook(here)
    assert await known(here) == ["Releases are cut on Tuesdays."]


async def test_nothing_is_read_with_capture_off_or_for_another_project(here, hook, note, product):
    note(FACT)
    note(LATER, project=(other := product.repo("other")))
    await hook(replace(here, settings=here.settings.model_copy(update={"capture": False})))
    assert await known(here.acting(all_projects=True)) == []

    await hook(here)
    assert await known(here.acting(all_projects=True)) == [FACT]
    await hook(there := await here.at(other))
    assert await known(there) == [LATER]


async def test_codexs_one_file_gives_this_project_the_groups_of_all_its_folders(here, hook, product, tmp_path):
    (product.project / "api").mkdir()
    folders = {"Invoices": product.project, "Refunds": product.project / "api", "Ledgers": product.repo("other")}
    groups = [
        f"# Task Group: {name}\napplies_to: cwd={folder}\n\n- {name} are exported in pages of 500.\n"
        for name, folder in folders.items()
    ]
    (file := tmp_path / "codex/memories/MEMORY.md").parent.mkdir(parents=True)
    file.write_text("\n".join(groups), encoding="utf-8")
    await hook(here)
    assert [text.partition(":")[0] for text in await known(here.acting(all_projects=True))] == ["Invoices", "Refunds"]

    file.write_text(groups[2], encoding="utf-8")
    await hook(here)
    assert await known(here) == []
