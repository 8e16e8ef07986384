"""Fixes: a command failed, something changed, and the command passed."""

import re
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import PurePath

from pensyve.capture.shell import Command, commands, operands
from pensyve.capture.signatures import Error, error_in, states_error
from pensyve.hosts.transcript import START, Edit, Position, Run
from pensyve.models.capture import CURE
from pensyve.text.control import storable
from pensyve.text.private import without_private

# These only look, or answer a question with their exit code: running one fixes nothing.
_LOOKING = set(
    re.findall(
        r"\S+",
        "grep egrep fgrep rg ag ack diff cmp test [ true false : which type command whereis pgrep ls ll tree find fd "
        "cat bat head tail less more nl wc sort uniq cut tr awk sed jq yq tee stat file du df pwd cd pushd popd echo "
        "printf printenv env ps lsof whoami id uname date sleep set exit read realpath dirname basename xxd man",
    )
)
_LOOKING_SUBCOMMANDS = set(
    re.findall(
        r"\S+",
        "status diff log logs show blame grep ls ls-files list ps get describe view info why freeze inspect help "
        "version rev-parse check-ignore merge-base outdated",
    )
)
_NO_REAL_RUN = {"--help", "--version", "--dry-run", "--collect-only", "--co", "--list", "--no-run"}
_NARROWING = {"-k", "-t", "-run", "--filter", "--grep", "--deselect", "--ignore", "--testNamePattern"}
_WRITES = re.compile(r"(?<![\d&>])>>?\s*(?!&|/dev/)[\w\"'$./~]|\bsed\s+(?:-\w+\s+)*(?:-\w*i|--in-place)|\btee\s")
_HIDDEN_STATUS = re.compile(r"\||;|\n")
_INTERRUPTED = {-1, 130, 143}
_SECRET_FILE = re.compile(r"(?i)\.env\b|secret|credential|\.pem$|\.key$|rc$")

# A pass long after the failure says little about what fixed it.
_PATIENCE = 40
_MOST_OPEN = 8
_MOST_STEPS = 6


@dataclass
class FailedCommand:
    """A failed command that has not passed yet, and what has been done since."""

    command: str
    error: Error
    mark: Position
    steps: list[str] = field(default_factory=list)
    age: int = 0

    def add(self, step: str) -> None:
        if not any(known == step or known.startswith(f"{step} (") for known in self.steps):
            self.steps = [*self.steps, step][-_MOST_STEPS:]


@dataclass(frozen=True)
class Fix:
    """What to tell whoever meets this error again."""

    program: str
    signature: str
    text: str


def error_of(run: Run) -> Error | None:
    """The error that a run ended in. A search with no match, a comparison and an interrupt are not errors."""
    goal = _subject(run.command)
    if goal is None or not _failed(run) or run.exit_code in _INTERRUPTED:
        return None
    # What a looking command prints is what it looked at, unless it or the shell complains by name.
    complaint = rf"(?:\S*/)?(?:{re.escape(goal.program)}|\w*sh|\(eval\)|fatal|error|Error from server)\b.{{0,20}}: "
    if _looks(goal) and not re.match(complaint, run.output.lstrip()):
        return None
    if re.search(r"KeyboardInterrupt\s*$|\[Request interrupted|\^C\s*$", run.output[-200:]):
        return None
    last = commands(run.command)[-1]
    if last.program in ("grep", "egrep", "rg", "diff", "cmp", "test") and not states_error(run.output):
        return None
    return error_in(without_private(run.output), goal.program)


@dataclass
class OpenFailures:
    """The commands of one conversation that have failed and not yet passed."""

    failures: list[FailedCommand] = field(default_factory=list)

    def edited(self, edit: Edit, root: str | None) -> None:
        for failure in self.failures:
            failure.add(_edit_step(edit, root))

    def ran(self, run: Run, mark: Position = START) -> list[Fix]:
        """Follow a run, and return the fixes that it proves. `mark` says where a failure happened."""
        for failure in self.failures:
            failure.age += 1
        self.failures = [failure for failure in self.failures if failure.age <= _PATIENCE]
        run = self._judged(run)
        if error := error_of(run):
            self._note_failure(run, error, mark)
        if _failed(run):
            return []
        passed = self.passed_by(run)
        self.failures = [failure for failure in self.failures if failure not in passed]
        if _changes_something(run.command):
            for failure in self.failures:
                failure.add(f"ran {_quoted(run.command)}")
        return [fix for failure in passed if (fix := _fix(failure, run.command))]

    def passed_by(self, run: Run) -> list[FailedCommand]:
        """The open failures whose command this run repeats with success."""
        if not self.failures or _failed(self._judged(run)):
            return []
        return [failure for failure in self.failures if _retries(run.command, failure.command)]

    def _judged(self, run: Run) -> Run:
        """With no exit code, printing an open failure's error again is failing again."""
        if run.exit_code is not None or not self.failures:
            return run
        error = error_of(failed := replace(run, exit_code=1))
        return failed if error and any(error.signature == f.error.signature for f in self.failures) else run

    def _note_failure(self, run: Run, error: Error, mark: Position) -> None:
        for failure in self.failures:
            if failure.error.signature == error.signature and _retries(run.command, failure.command):
                # What was tried so far did not cure it alone, but may be part of the cure.
                failure.age = 0
                return
        self.failures = [*self.failures, FailedCommand(run.command[:16_000], error, mark)][-_MOST_OPEN:]


def _edit_step(edit: Edit, root: str | None) -> str:
    """An edit in words, quoting the change only when it is small."""
    path = PurePath(edit.path)
    name = _shortened(str(path.relative_to(root) if root and path.is_relative_to(root) else path), 200)
    before, after = _difference(edit.before, edit.after)
    if not (before or after) or len(before) + len(after) > 200 or _SECRET_FILE.search(path.name):
        return f"edited {name}"
    if before and after:
        return f"edited {name} ({_quoted(before)} to {_quoted(after)})"
    return f"edited {name} ({'added' if after else 'removed'} {_quoted(after or before)})"


def _difference(before: str, after: str) -> tuple[str, str]:
    old, new = before.splitlines(), after.splitlines()
    kept = set(old) & set(new)
    return (
        " ".join(line.strip() for line in old if line not in kept),
        " ".join(line.strip() for line in new if line not in kept),
    )


def _failed(run: Run) -> bool:
    if run.exit_code:
        return True
    # `pytest | tail` exits with 0 whatever pytest did.
    trusted = run.exit_code == 0 and not (_HIDDEN_STATUS.search(run.command) and len(commands(run.command)) > 1)
    return not trusted and _goal(run.command) is not None and states_error(run.output)


def _looks(command: Command) -> bool:
    subcommand = operands(command.words)[:1]
    return (
        command.program in _LOOKING
        or bool(_LOOKING_SUBCOMMANDS.intersection(subcommand))
        or bool(_NO_REAL_RUN.intersection(command.words))
    )


def _goal(line: str) -> Command | None:
    """The command that a line is run for: its last one that does more than look."""
    return next((command for command in reversed(commands(line)) if not _looks(command)), None)


def _subject(line: str) -> Command | None:
    """The command that a failure of the line is laid to."""
    return _goal(line) or next(reversed(commands(line)), None)


def _changes_something(line: str) -> bool:
    return _goal(line) is not None or bool(_WRITES.search(line))


def _retries(line: str, failed_line: str) -> bool:
    goal = _subject(failed_line)
    return goal is not None and any(_same_job(c, goal) for c in commands(line) if _looks(c) == _looks(goal))


def _same_job(command: Command, goal: Command) -> bool:
    """Options, variables and runners may differ, since they may be the fix. What is worked on may not."""
    if command.program != goal.program or (_NARROWING & set(command.words)) - set(goal.words):
        return False
    given, wanted = set(operands(command.words)), set(operands(goal.words))
    # Another port or version may be the fix; another package or script is another job.
    numbers = {value for value in _option_values(goal) if re.fullmatch(r"\S*\d\S*", value)}
    added, dropped = given - wanted - _option_values(command), wanted - given - numbers
    if command.program in ("pytest", "jest", "vitest", "rspec", "mypy", "eslint"):
        # The whole suite, or the whole file, covers the one test that failed.
        return all(any(name.startswith(wider) for wider in given) or not added for name in dropped) and (
            bool(dropped) or not added
        )
    return not added and not dropped


def _option_values(command: Command) -> set[str]:
    """Words after an option, unless they look like files: `-q tests/a.py` gives `-q` no value."""
    pairs = pairwise(command.words)
    return {
        word for option, word in pairs if option[:1] == "-" and "=" not in option and not re.search(r"/|\.[a-z]", word)
    }


def _fix(failure: FailedCommand, passing: str) -> Fix | None:
    goal = _subject(failure.command)
    now, before = _substance(passing), _substance(failure.command)
    reworded = now != before and not (failure.steps and now == before[: len(now)])
    if goal is None or not (failure.steps or reworded):
        # It passed by itself: a flaky test, or a change that we did not see.
        return None
    error = " | ".join(_shortened(line, 200) for line in failure.error.lines[:2])
    cure = [*failure.steps, *([f"ran it as {_quoted(passing)}"] if reworded else [])]
    text = f"{_quoted(failure.command)} failed with: {error}\n{CURE}{'; '.join(cure)}."
    return Fix(storable(goal.program)[:60].strip() or "shell", failure.error.signature, storable(text))


def _substance(line: str) -> list[str]:
    """The words of a line, apart from those that only change what is printed."""
    kept = [c.text for c in commands(line) if not _looks(c) or c.program == "cd" or _WRITES.search(c.text)]
    words = " ".join([*kept, *_WRITES.findall(line)]).split()
    return [word for word in words if not re.fullmatch(r"-[qvsx]+|--(?:quiet|verbose|silent|tb=\w+|no-color)", word)]


def _quoted(text: str) -> str:
    # A here-document is a file's content, not a command.
    text = re.sub(r"(<<-?\s*(['\"]?)(\w+)\2[^\n]*)\n.*?(?:\n\s*\3\b|\Z)", r"\1 …", without_private(text), flags=re.S)
    return f"`{_shortened(text, 160)}`"


def _shortened(text: str, limit: int) -> str:
    """Cut between words, so that half a credential is never left for redaction to miss."""
    text = " ".join(text.split())
    return text if len(text) <= limit else text[:limit].rpartition(" ")[0] + " …"
