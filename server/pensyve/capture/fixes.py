"""Fixes: a command failed, something changed, and the command passed."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import datetime
from difflib import SequenceMatcher

from pensyve.capture import fix_steps
from pensyve.capture.command_roles import goal_of, looks, own_commands, role, same_job
from pensyve.capture.fix_steps import TriedChange
from pensyve.capture.shell import Command
from pensyve.hosts.transcript import START, Edit, Position, Run
from pensyve.models.capture import Note
from pensyve.text.control import storable
from pensyve.text.failures import bypasses, is_miswritten, kind_of
from pensyve.text.fix_text import FixText
from pensyve.text.private import without_private
from pensyve.text.signatures import Error, error_in, states_error

_INTERRUPTED = {-1, 130, 143}
# The word of a command that a shell or a program complains of.
_BLAMED = re.compile(
    r"(?im)(?:no matches found|command not found): (\S+)|([^\s:]+): (?:command )?not found$|^(\w+): "
    r"|\b(cd):|(?:flag|option|command|arguments?):? [\"'`]?(-{0,2}\w[\w:-]*)"
)

# A pass long after the failure says little about what fixed it.
_PATIENCE = 40
# A command that was only written wrongly is put right at once, and in much the same words.
_AT_ONCE = 2
_ALIKE = 0.7
_MOST_OPEN = 8
_MOST_CHANGES = 60
_LONG_FAILING = 3
_MOST_HINTS = 2


@dataclass
class FailedCommand:
    """A failed command that has not passed yet, and what has been done since."""

    line: str
    culprit: Command
    error: Error
    mark: Position
    changes: list[TriedChange] = field(default_factory=list)
    age: int = 0
    tries: int = 1
    moved_on: tuple[str, Command] | None = None
    """The retry that got past this error, only to meet another. What came later is no part of this cure."""

    def add(self, change: TriedChange) -> None:
        if not self.moved_on and change not in self.changes:
            self.changes = [*self.changes, change][-_MOST_CHANGES:]

    def retry_in(self, line: str) -> Command | None:
        """The command of this line that tries the same thing again."""
        given = own_commands(line)
        retry = next((command for command in given if same_job(command, self.culprit)), None)
        if retry or self.age > _AT_ONCE or not is_miswritten(self.error.text):
            return retry
        return next((command for command in given if _alike(command, self.culprit)), None)

    def is_bypassed_by(self, line: str) -> bool:
        now, before = (bypasses(fix_steps.without_documents(each[:4_000])) for each in (line, self.line))
        return bool(now.union(*(change.bypasses for change in self.changes)) - before)


@dataclass(frozen=True)
class Fix:
    """What to tell whoever meets this error again."""

    program: str
    signature: str
    text: str
    repeat: int = 1
    """How many times this conversation has now fixed the error."""

    def note(self, at: datetime | None = None) -> Note:
        return Note(
            kind="fix", text=self.text, at=at, program=self.program, signature=self.signature, repeat=self.repeat
        )


def reported_error(run: Run) -> Error | None:
    """The error of a run that failed as far as its host knows. Exit 0 is trusted, whatever was printed."""
    return None if run.exit_code == 0 else error_of(run)


def error_of(run: Run) -> Error | None:
    """The error that a run ended in. A search with no match, a comparison and an interrupt are not errors."""
    goal = goal_of(run.command)
    if goal is None or not has_failed(run) or run.exit_code in _INTERRUPTED:
        return None
    # What a looking command prints is what it looked at, unless it or the shell complains by name.
    complaint = rf"(?:\S*/)?(?:{re.escape(goal.program)}|\w*sh|\(eval\)|fatal|error|Error from server)\b.{{0,20}}: "
    if looks(goal) and not re.match(complaint, run.output.lstrip()[:400]):
        return None
    if re.search(r"KeyboardInterrupt\s*$|\[Request interrupted|\^C\s*$", run.output[-200:]):
        return None
    last = own_commands(run.command)[-1]
    if last.program in ("grep", "egrep", "rg", "diff", "cmp", "test") and not states_error(run.output):
        return None
    return error_in(without_private(run.output), goal.program)


@dataclass
class OpenFailures:
    """The commands of one conversation that have failed and not yet passed."""

    failures: list[FailedCommand] = field(default_factory=list)
    worth_a_hint: bool = False
    """Whether the latest run passed after failing again and again, and the conversation has a hint left."""
    _hints: int = 0
    _fixed: Counter[str] = field(default_factory=Counter)

    def edited(self, edit: Edit, root: str | None) -> None:
        for failure in self.failures:
            failure.add(fix_steps.edit_change(edit, root))

    def ran(self, run: Run, mark: Position = START) -> list[Fix]:
        """Follow a run, and return the lessons that it proves. `mark` says where a failure happened."""
        self.worth_a_hint = False
        for failure in self.failures:
            failure.age += 1
        self.failures = [failure for failure in self.failures if failure.age <= _PATIENCE]
        run = self._judged(run)
        if (error := error_of(run)) and _has_a_culprit(run, error):
            self._note_failure(run, error, mark)
        if has_failed(run) or not self.failures:
            return []
        passed = self.passed_by(run)
        self.failures = [failure for failure in self.failures if failure not in passed]
        for change in fix_steps.command_changes(run.command):
            for failure in self.failures:
                failure.add(change)
        for failure in passed:
            for change in fix_steps.rewrites_beside(failure.line, run.command):
                failure.add(change)
        if any(failure.is_bypassed_by(run.command) for failure in passed):
            return []
        self.worth_a_hint = sum(failure.tries for failure in passed) >= _LONG_FAILING and self._hints < _MOST_HINTS
        self._hints += self.worth_a_hint
        fixes = {fix.signature: fix for failure in passed if (fix := _fix(failure, run))}
        self._fixed.update(fixes.keys())
        return [replace(fix, repeat=self._fixed[signature]) for signature, fix in fixes.items()]

    def passed_by(self, run: Run) -> list[FailedCommand]:
        """The open failures whose command this run repeats with success."""
        if not self.failures or has_failed(self._judged(run)):
            return []
        return [failure for failure in self.failures if failure.retry_in(run.command)]

    def _judged(self, run: Run) -> Run:
        """With no exit code, printing an open failure's error again is failing again."""
        if run.exit_code is not None or not self.failures:
            return run
        error = error_of(failed := replace(run, exit_code=1))
        return failed if error and any(error.signature == f.error.signature for f in self.failures) else run

    def _note_failure(self, run: Run, error: Error, mark: Position) -> None:
        is_new = True
        for failure in self.failures:
            if not (retry := failure.retry_in(run.command)):
                continue
            if failure.error.signature == error.signature and is_new:
                # A command that was tried may yet be part of the cure, but the edits to the code were not it.
                failure.changes = [change for change in failure.changes if change.role != "rewrite"]
                failure.age, failure.tries, failure.moved_on, is_new = 0, failure.tries + 1, None, False
            elif not (failure.moved_on or is_miswritten(error.text) or failure.error.lines.keys() & error.lines.keys()):
                failure.moved_on = run.command, retry
        if is_new and (culprit := _culprit(run.command, error)):
            self.failures = [*self.failures, FailedCommand(run.command[:16_000], culprit, error, mark)][-_MOST_OPEN:]


def has_failed(run: Run) -> bool:
    if run.exit_code:
        return True
    goal = goal_of(run.command)
    if goal is None or looks(goal) or (run.exit_code == 0 and not goal.masked):
        return False
    # The 0 of `pytest | tail` is tail's.
    return states_error(run.output)


def _has_a_culprit(run: Run, error: Error) -> bool:
    """When a line of several jobs exits with 0, nothing says which of them printed the error, or that it mattered."""
    jobs = sum(role(command) in ("routine", "other") for command in own_commands(run.command))
    return run.exit_code != 0 or jobs <= 1 or is_miswritten(error.text)


def _culprit(line: str, error: Error) -> Command | None:
    """The command that has the word which the error complains of, or else the one that the line was run for."""
    blamed = {word for groups in _BLAMED.findall(error.text) for word in groups if word}
    named = (each for each in own_commands(line) if blamed & {*each.forms[0], *each.text.split()[:1]})
    return next(named, None) or goal_of(line)


def _alike(command: Command, failed: Command) -> bool:
    now, before = (" ".join(each.forms[0])[:200] for each in (command, failed))
    return looks(command) == looks(failed) and SequenceMatcher(None, now, before, autojunk=False).ratio() >= _ALIKE


def _fix(failure: FailedCommand, passing: Run) -> Fix | None:
    error, culprit = failure.error.apart_from(passing.output), failure.culprit
    # Once a command is refused, whatever else its line printed is beside the point.
    error = replace(error, lines={key: line for key, line in error.lines.items() if is_miswritten(line)} or error.lines)
    line, retry = failure.moved_on or (passing.command, failure.retry_in(passing.command))
    kind = kind_of(error.text)
    if not error.lines or retry is None or (error.is_guess and any(change.is_edit for change in failure.changes)):
        return None
    # A file that was not there to be read or moved, or a process to be ended, is no trouble with the environment.
    is_chore = looks(culprit) or culprit.program in ("rm", "mv", "cp", "kill", "pkill")
    if is_chore and (kind not in ("usage", "environment") or "No such file" in error.text):
        return None
    rewording = fix_steps.rewording(failure.line, culprit, line, retry)
    # A retry that failed otherwise may only have failed sooner, and going to another folder mends no code.
    if (failure.moved_on and not is_miswritten(error.text)) or (kind == "code" and rewording.startswith("cd ")):
        rewording = ""
    steps = fix_steps.cure(kind, failure.changes, rewording)
    if not steps:
        return None
    lines = [fix_steps.shortened(each, 200) for each in error.lines.values()]
    # The lines that make it a lesson come first.
    lines.sort(key=lambda each: kind_of(each) != kind)
    text = str(FixText(fix_steps.quotable(culprit.text), lines[:2], steps))
    return Fix(storable(culprit.program)[:60].strip() or "shell", error.signature, storable(text))
