"""Learning from a repository's history, with no language model: its reverts, and the commits that give a reason."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path, PurePosixPath

import anyio

from pensyve.client import Client
from pensyve.errors import Unavailable
from pensyve.models.anchor import LONGEST_PATH, Anchor
from pensyve.models.commits import CommitLesson, FindNewCommits, StoreCommits
from pensyve.models.transfer import KNOWN
from pensyve.models.upkeep import Progress
from pensyve.transfer.commits import git_log
from pensyve.transfer.commits.git_log import Commit
from pensyve.transfer.commits.messages import Branch, CommitSummary, is_by_bot, is_merge
from pensyve.transfer.report import Tally

_BATCH = 200
_MOST_FILES = 12
_VECTOR_SECONDS = 15


async def import_history(client: Client, tally: Tally, progress: Callable[[str, int, int], None]) -> None:
    """`progress` is told what is being done, and how much of it, out of how much."""
    root = client.workspace.root if client.workspace else Path.cwd()
    commits, before = git_log.commits(root), tally.imported
    branch = Branch(commits)
    for start in range(0, len(commits), _BATCH):
        progress("commits", start, len(commits))
        found = list(_summaries(branch, commits[start : start + _BATCH], tally))
        keys = (await client.call(FindNewCommits(keys=[commit.key for commit, _ in found]))).keys if found else []
        new = [(commit, summary) for commit, summary in found if commit.key in keys]
        tally.skipped[KNOWN] += len(found) - len(new)
        if tally.dry_run:
            tally.imported += len(new)
        elif new:
            await _store(client, root, new, tally)
    if tally.imported > before and not tally.dry_run:
        await _begin_vectors(client, tally, progress)


def _summaries(branch: Branch, commits: list[Commit], tally: Tally) -> Iterator[tuple[Commit, CommitSummary]]:
    for commit in commits:
        if is_merge(commit):
            tally.skipped["a merge"] += 1
        elif is_by_bot(commit):
            tally.skipped["a commit by a bot"] += 1
        elif summary := branch.summary(commit):
            yield commit, summary
        else:
            tally.skipped["a commit that is no revert and gives no reason"] += 1


async def _store(client: Client, root: Path, new: list[tuple[Commit, CommitSummary]], tally: Tally) -> None:
    files = git_log.changed_files(root, [commit.hash for commit, _ in new])
    # Reverts are few and matter most, so they get their vectors at once.
    for is_revert, group in groupby(new, key=lambda pair: pair[1].is_revert):
        lessons = [
            CommitLesson(
                key=commit.key,
                text=summary.text,
                at=commit.at,
                when=list(summary.cues),
                anchors=_anchors(files[commit.hash]),
                undoes=[undone.key for undone in summary.undone],
            )
            for commit, summary in group
        ]
        reply = await client.call(StoreCommits(lessons=lessons, embed=is_revert))
        tally.note_secrets(reply.redacted)
        tally.imported += sum(receipt.status == "created" for receipt in reply.receipts)
        tally.skipped.update(receipt.reason or KNOWN for receipt in reply.receipts if receipt.status != "created")


def _anchors(paths: list[str]) -> list[Anchor]:
    """A sweeping change says little about any one file, so it keeps a few: those that are neither tests nor hidden."""

    def is_incidental(path: str) -> bool:
        return any(part.startswith(".") or "test" in part.lower() for part in PurePosixPath(path).parts)

    usable = [path for path in paths if len(path) <= LONGEST_PATH]
    return [Anchor(path=path) for path in sorted(usable, key=is_incidental)[:_MOST_FILES]]


async def _begin_vectors(client: Client, tally: Tally, progress: Callable[[str, int, int], None]) -> None:
    done = 0

    def report(step: Progress) -> None:
        nonlocal done
        done += step.done
        progress("vectors", done, done + step.remaining)

    with suppress(Unavailable), anyio.move_on_after(_VECTOR_SECONDS) as waiting:
        await client.backend.fill_vectors(client.caller, report)
    if waiting.cancelled_caught:
        tally.notices.append("some commits are found by their words alone until the server has made their vectors")
