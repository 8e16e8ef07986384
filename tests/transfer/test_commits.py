from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pensyve.errors import InvalidInput
from pensyve.models.reads import Inspect, Recall
from pensyve.models.review import ReviewQueue
from pensyve.models.status import Status
from pensyve.models.trust import Erase, Forget
from pensyve.models.writes import Remember
from pensyve.transfer.commits.git_log import Commit, Person
from pensyve.transfer.commits.messages import Branch
from pensyve.transfer.importer import import_files
from tests.support.product import Product, context_of, git

REASON = "Cap the pool at ten connections\n\nThe database refuses more, because the plan allows\nonly twenty in all."


@pytest.fixture
def repository(tmp_path):
    return Product(tmp_path).project


def commit(folder, message, path="pool.py", author="dev <dev@example.com>"):
    file = folder / path
    file.parent.mkdir(exist_ok=True)
    file.write_text(f"{message}\n", encoding="utf-8")
    git(folder, "add", ".")
    git(folder, "commit", "-q", "-m", message, "--author", author, "--date", "2024-03-05T10:00:00Z")
    return git(folder, "rev-parse", "HEAD").strip()


async def learn(client, folder, **options):
    return await import_files(await client.at(folder), [], git=True, **options)


async def lessons(client):
    return (await client.call(Inspect(entity="git history"))).memories or []


async def test_a_reason_is_stored_with_its_files_and_date_and_nothing_else_is(memory, repository):
    explained = commit(repository, REASON, "db/pool é.py")
    commit(repository, "Tidy up\n\n- rename a variable\n- sort the imports")
    commit(repository, "Bump x because of a flaw", author="dependabot[bot] <1+dependabot[bot]@example.com>")
    git(repository, "switch", "-qc", "side", "HEAD~1")
    commit(repository, "Add a file", "other.py")
    git(repository, "switch", "-q", "main")
    git(repository, "merge", "side", "-m", "Take the side branch, because it is ready")

    assert (await learn(memory, repository, dry_run=True)).imported == 1
    assert await lessons(memory) == []
    report = await learn(memory, repository)

    [lesson] = await lessons(memory)
    assert lesson.content == (
        f"Cap the pool at ten connections (commit {explained[:8]})."
        " The database refuses more, because the plan allows only twenty in all."
    )
    assert (lesson.files, str(lesson.event_time.date()), lesson.source) == (["db/pool é.py"], "2024-03-05", "imported")
    assert (lesson.pinned, lesson.review, lesson.scope) == (None, None, "project")
    assert (report.reasons["a merge"], report.reasons["a commit by a bot"]) == (1, 1)


async def test_a_revert_tells_what_it_undid_and_takes_its_place_until_it_is_reverted_too(local, repository):
    tried = commit(repository, REASON)
    await learn(local, repository)
    git(repository, "revert", "--no-commit", "HEAD")
    why = "Imports starve with so few."
    git(
        repository,
        "commit",
        "-qm",
        f'Revert "Cap the pool at ten connections"\n\nThis reverts commit {tried}.\n\n{why}',
    )
    await learn(local, repository)

    [lesson] = await lessons(local)
    assert lesson.content.startswith("“Cap the pool at ten connections” was tried, and reverted")
    assert all(part in lesson.content for part in (why, tried[:8], "only twenty"))

    git(repository, "revert", "--no-edit", "HEAD")
    await learn(local, repository)
    [lesson] = await lessons(local)
    assert "then put back" in lesson.content


async def test_a_rebase_another_branch_or_a_removal_brings_nothing_twice(local, repository):
    git(repository, "switch", "-qc", "side")
    for number in range(3):
        commit(repository, f"Pin library {number} because its next release leaks memory", f"{number}.txt")
    assert (await learn(local, repository)).imported == 3
    first, second, _ = await lessons(local)
    await local.call(Forget(memory_id=first.id))
    await local.call(Erase(memory_id=second.id))
    git(repository, "switch", "-q", "main")
    commit(repository, REASON)
    assert (await learn(local, repository)).imported == 1

    git(repository, "rebase", "main", "side")

    assert (await learn(local, repository, dry_run=True)).imported == (await learn(local, repository)).imported == 0
    assert len(await lessons(local)) == 2


async def test_no_person_or_secret_is_stored(local, repository):
    token = "ghp_" + "a1B2" * 9
    message = (
        f"Retry the upload\n\nIt failed because {token} expired, as Bo Example <bo@example.org> found."
        " Thanks to @cy, and ask al@example.org or Al Example.\n\nReviewed by: Di Example\n"
        "Co-authored-by: Bo Example <bo@example.org>\nSigned-off-by: Al Example <al@example.org>"
    )
    commit(repository, message, author="Al Example <al@example.org>")
    await learn(local, repository)

    [lesson] = await lessons(local)
    assert "It failed because [REDACTED] expired" in lesson.content
    assert not any(part in lesson.model_dump_json() for part in ("xample", "@", token))


async def test_commits_conflict_with_nothing(local, repository):
    for port in (5432, 6543):
        commit(repository, f"The staging database listens on port {port} because of the pooler")
    await learn(local, repository)
    said = "The staging database listens on port 7000 now because of the pooler"

    assert (await local.call(Remember(entity="git history", fact=said))).conflicts == []
    assert (await local.call(ReviewQueue())).items == []
    assert (await local.call(Status())).stats.pending_vectors == 0
    assert len((await local.call(Recall(query="staging port", files=["pool.py"]))).memories) == 2


async def test_no_program_of_the_repositorys_runs(local, repository, tmp_path):
    commit(repository, REASON)
    program = tmp_path / "program"
    program.write_text(f"#!/bin/sh\ntouch '{tmp_path}/ran'\n", encoding="utf-8")
    program.chmod(0o755)
    clone = tmp_path / "clone"
    git(repository, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "-q", "--no-checkout", "--filter=tree:0", repository.as_uri(), clone)
    for name in ("remote.origin.uploadpack", "gpg.program", "core.fsmonitor", "diff.external", "core.pager"):
        git(clone, "config", name, program)
    git(clone, "config", "log.showSignature", "true")

    assert (await learn(local, clone)).imported == 1
    assert not (tmp_path / "ran").exists()


async def test_an_empty_repository_has_no_lessons_and_a_plain_folder_is_refused(local, tmp_path):
    for name in ("empty", "plain"):
        (tmp_path / name).mkdir()
    git(tmp_path / "empty", "init", "-q")

    assert (await learn(local, tmp_path / "empty")).imported == 0
    with pytest.raises(InvalidInput, match="no repository"):
        await learn(local, tmp_path / "plain")


PARTS = ['Revert "', '"', "because ", "This reverts commit abcdef1.", "\n", "\n\n", "* ", "```", "x" * 300, " ", "é"]
MESSAGES = st.lists(st.sampled_from([*PARTS, " al@example.org ", " Al Example "]), max_size=20).map("".join)


@given(MESSAGES, MESSAGES)
def test_any_message_gives_a_short_lesson_without_its_author(subject, body):
    author = Person("Al Example", "al@example.org")
    made = Commit("abcdef1" + "0" * 33, False, datetime(2024, 1, 1, tzinfo=UTC), author, author, subject, body)
    summary = Branch([made]).summary(made)

    assert not summary or (len(summary.text) < 2500 and "xample" not in summary.text)
    assert not summary or all(0 < len(cue.strip()) <= 200 for cue in summary.cues)


def test_a_prompt_that_proposes_what_was_reverted_gets_the_revert(product):
    commit(product.project, REASON)
    commit(product.project, "Cache the exchange rates in process memory", "rates.py")
    git(product.project, "revert", "--no-edit", "HEAD")

    assert product.cli("import", "--git")["imported"] == 2
    given = context_of(product.hook("UserPromptSubmit", prompt="let's keep exchange rates in an in-memory cache"))
    assert "was tried, and reverted" in given
    assert "ten connections" not in given
