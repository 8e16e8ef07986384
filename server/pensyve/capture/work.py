"""What a shell command tells of a conversation's work: how the tests ended, and whether a commit was taken back."""

import re

from pensyve.capture.command_roles import NO_REAL_RUN
from pensyve.capture.shell import Command, commands, operands
from pensyve.hosts.transcript import Run
from pensyve.models.work import TestResult, Work

_TEST_RUNNER = re.compile(
    r"py\.?test|unittest|nose2|tox|nox|jest|vitest|mocha|ava|rspec|phpunit|pest|ctest|bats|behave|gotestsum"
    r"|(?:run[-_]?)?tests?\.(?:sh|py)|run[-_]?tests?"
)
_TASK_RUNNER = re.compile(
    r"npm|pnpm|yarn|bun|deno|turbo|nx|ng|go|cargo|make|just|task|mise|mix|rake|rails|dotnet|swift|zig|dart|flutter"
    r"|mvnw?|gradlew?|sbt|lein|bazel(?:isk)?|stack|cabal|composer|hatch|playwright|forge|meson|xcodebuild"
)
_TEST_TASK = re.compile(r"(?:[\w:-]*:)?(?:tests?|nextest|spec)(?:[:_-][\w:-]+)?")
_INSTALLING = {"add", "install", "remove", "get", "new", "generate"}
_NO_REAL_RUN = {*NO_REAL_RUN, "--listTests"}
# The command was interrupted, or the shell could not start it.
_NO_RESULT = {-1, 126, 127, 130, 143}
_FAILED = re.compile(
    r"(?m)\b[1-9]\d* (?:tests? )?(?:fail(?:ed|ing|ures?)?|errors?)\b|^\W{0,8}FAIL(?:ED|URES?)?\b"
    r"|\b(?:Failures|Failed|Errors): +[1-9]|BUILD FAIL|\bfail [1-9]"
)
_PASSED = re.compile(r"(?m)\b[1-9]\d* (?:tests? )?pass(?:ed|ing)?\b|^(?:ok|OK|PASS)\b|\b0 failures\b|BUILD SUCCESS")
_SUMMARY = 4_000
_EARLIER_COMMIT = re.compile(r"(?:HEAD|@)[~^].*|ORIG_HEAD")


def work_in(run: Run) -> Work:
    work, line = Work(), commands(run.command)
    for command in line:
        if _NO_REAL_RUN.intersection(command.words):
            continue
        if _runs_tests(command) and run.exit_code not in _NO_RESULT:
            work = work.but(tests=_result(run, command, is_last=command is line[-1]), untested=False)
        elif command.program == "git" and not run.exit_code:
            work = work.then(_git_step(command))
    return work


def _runs_tests(command: Command) -> bool:
    # A script that an interpreter runs takes the place of the program.
    words = operands(command.words)
    if command.program in ("python", "sh", "bash", "php") and words:
        script = words[0].rpartition("/")[2]
        return bool(_TEST_RUNNER.fullmatch(script)) or (script in ("manage.py", "artisan") and "test" in words[1:2])
    if _TASK_RUNNER.fullmatch(command.program):
        named = any(_TEST_TASK.fullmatch(word[:200]) or _TEST_RUNNER.fullmatch(word) for word in words[:3])
        return named and _INSTALLING.isdisjoint(words[:2])
    return bool(_TEST_RUNNER.fullmatch(command.program)) or command.words[:2] == ("node", "--test")


def _result(run: Run, command: Command, *, is_last: bool) -> TestResult:
    """The exit code decides where it is the tests' own. `pytest | tail` exits with 0 whatever pytest did."""
    rest = run.command.rpartition(command.text)[2].strip()
    if run.exit_code == 0 and (is_last or not re.search(r"[|;\n]|(?<![&>])&(?![&>])", rest)):
        return "passed"
    summary = run.output[-_SUMMARY:]
    if (run.exit_code and is_last) or _FAILED.search(summary):
        return "failed"
    return "passed" if _PASSED.search(summary) else "unknown"


def _git_step(command: Command) -> Work:
    subcommand, *rest = operands(command.words) or ("",)
    reverts = subcommand == "revert" and not {"--abort", "--quit"}.intersection(command.words)
    resets = subcommand == "reset" and "--hard" in command.words and any(map(_EARLIER_COMMIT.fullmatch, rest))
    return Work(reverted=True, untested=True) if reverts or resets else Work()
