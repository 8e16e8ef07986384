"""A conversation's failed commands, followed from hook to hook until they pass.

This is kept in the server's memory alone, since it holds raw commands and output. What a restart loses here is
found again in the transcript at Stop.
"""

from __future__ import annotations

import re
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pensyve.capture.fix_steps import edit_change
from pensyve.capture.fixes import Fix, OpenFailures
from pensyve.files import printable
from pensyve.hosts.events import HookEvent
from pensyve.hosts.table import transcript_of
from pensyve.hosts.transcript import START, Edit, Position, Run
from pensyve.workspace.anchors.repository import Repository

_MOST_CONVERSATIONS = 64
_MOST_FILES = 4
_LONGEST_READ = 8 * 2**20
_BY_PRODUCT = re.compile(r"cache|\.(?:log|pyc|o|tmp)$|(?:^|/)\.coverage")

Tree = dict[str, tuple[int, int]]
"""The time and size of each file that differs from the last commit."""


@dataclass
class CommandHistory:
    open_failures: OpenFailures = field(default_factory=OpenFailures)
    began: int = 0
    """When the latest command started, if the host said so."""
    _position: Position = START
    _runs: int = 0
    _trees: dict[Position, Tree] = field(default_factory=dict)

    def follow(self, run: Run, event: HookEvent, root: Path | None) -> list[Fix]:
        """Take in a finished command and the edits before it, and return the fixes that it proves."""
        with suppress(OSError):
            self._read_edits(event, root)
        for failure in self.open_failures.passed_by(run):
            if root and not any(change.is_edit for change in failure.changes):
                for name in self._edited_since(self._trees.get(failure.mark, {}), root):
                    if not any(Path(name).name in change.text for change in failure.changes):
                        failure.add(edit_change(Edit(name), None))
        self.began, self._runs = 0, self._runs + 1
        fixes = self.open_failures.ran(run, self._runs)
        if root:
            self._trees = {
                failure.mark: self._trees[failure.mark] if failure.mark in self._trees else _changed_files(root)
                for failure in self.open_failures.failures
            }
        return fixes

    def _read_edits(self, event: HookEvent, root: Path | None) -> None:
        if not (transcript := transcript_of(event)):
            return
        start, self._position = self._position, transcript.end()
        if self.open_failures.failures and (header := transcript.header()):
            for entry in transcript.entries(transcript.within(start, _LONGEST_READ)):
                for edit in (step for step in entry.steps if isinstance(step, Edit)):
                    self.open_failures.edited(edit, str(root) if root else header.cwd)

    def _edited_since(self, before: Tree, root: Path) -> list[str]:
        """Edits that no transcript shows, such as the user's own."""
        began = self.began or time.time_ns()
        names = [name for name, now in _changed_files(root).items() if now != before.get(name) and now[0] <= began]
        # A great many files are a build's output, not someone's edit.
        return names if len(names) <= _MOST_FILES else []


def _changed_files(root: Path) -> Tree:
    repository = Repository(root)
    changes = repository.changes_since("HEAD")
    tree = {}
    for name in ([*changes.modified, *changes.added] if changes else repository.files)[:2_000]:
        with suppress(OSError):
            status = (root / name).stat()
            tree[printable(name)] = status.st_mtime_ns, status.st_size
    return {name: state for name, state in tree.items() if not _BY_PRODUCT.search(name)}


_histories: dict[tuple[str, str, str], CommandHistory] = {}


def history_of(event: HookEvent) -> CommandHistory:
    key = event.session_id, event.agent_id, event.transcript_path
    history = _histories[key] = _histories.pop(key, CommandHistory())
    if len(_histories) > _MOST_CONVERSATIONS:
        del _histories[next(iter(_histories))]
    return history


def command_begins(event: HookEvent) -> None:
    """What a command writes while it runs is not what fixed it."""
    history_of(event).began = time.time_ns()
