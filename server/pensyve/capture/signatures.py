"""An error's identity: the lines of a command's output that say what went wrong, without what varies between runs."""

import hashlib
import re
from dataclasses import dataclass

from pensyve.text.control import without_controls

_MOST_LINES = 6
_SCANNED = 40_000
_WIDEST = 400

# How compilers, runtimes and Unix tools state an error.
_STATED = re.compile(
    r"\b(?:[A-Z]\w*)?(?:Error|Exception)(?: \[\w+\])?: \S|^(?:E\s+)?[\w.]+(?:Error|Exception)$|^E {3}\S"
    r"|(?:^|[\s:\[])(?i:error|fatal|panic)(?:\[\w+\]| [A-Z]+\d+| \d+(?: \(\w+\))?)?[:\]] *\S"
    r"|^(?:npm (?:ERR!|error)|E:|ERROR|FATAL) +\S|\bERR_[A-Z_]+\b|\bpanicked at\b|^\d+:\d+ +error +\S"
    r"|^\S+\.\w+:\d+:\d+: (?!warning|note|info)\S|^make(?:\[\d+\])?: \*\*\* [^\[]|^--- FAIL: |^● .* › "
    r"|^[A-Z]{1,4}\d{3,4} \S"
    r"|(?i:command not found|: not found$|no such file or directory|permission denied|connection refused"
    r"|segmentation fault|undefined reference to|address already in use)"
)
_HINTED = re.compile(
    r"(?i)\b(?:errors?|fail(?:s|ed|ure)?|fatal|cannot|can't|could ?n[o']t|unable to|not (?:found|set|defined|installed)"
    r"|missing|invalid|unknown|unrecognized|unexpected|unsupported|undefined|denied|refused|rejected|timed out|no such"
    r"|does ?n[o']t|must|required?|expired|mismatch|conflict|out of|stale|locked)\b"
)
_GIVING_UP = re.compile(r"(?i)\b(?:failed|cannot|could not|unable to|not (?:found|set)|no such|denied|refused|abort)")
# Lines that say only that something failed, or that quote source code and stack frames.
_EMPTY = re.compile(
    r"(?i)^(?:at |file \"|raise |throw |except |catch |assert |return |>|\d+ *\||\||\^|[=_-]{3,} (?!FAIL:)|traceback )"
    r"|^(?:npm )?[\W\dTZ]*(?:\w*warn(?:ing)?|note|hint|help|info|debug|notice)\b|\w+warning: |^(?:ok|pass(?:ed)?|✓|✔) "
    r"|\*\*\* \[.*\] error \d+|(?:exit(?:ed)?|returned)(?: with)?(?: non-zero)?(?: exit)? (?:code|status):? ?\d+\W*$"
    r"|could not compile|aborting due to|compilation (?:terminated|failed)|build fail|subprocess-exited-with-error"
    r"|(?<![\w.,:])\d+ (?-i:errors?|failed|problems?)\b(?!:)|\b(?:errors|failures|failed)[:=] ?\d"
    r"|elifecycle|for more info"
    r"|^npm (?:err!|error) +(?:code|errno|syscall|path|command|workspace|location|lifecycle|a complete log|to see|at )"
    r"|during handling of|direct cause of|while importing test module|^(?:error|fail(?:ed)?)\s+\S+(?:\s+[\d.]+s)?$"
    r"|^npm error +npm |^error collecting|^error at (?:setup|teardown)|test failed, to rerun|failed to push some refs"
)
_TEST_SUMMARY = re.compile(r"^(?:FAILED|ERROR) \S+(?:::| - )")
_TEST_NAME = re.compile(
    r"^(?:FAILED \S+?::|FAIL: |_{3,} |● |---- |not ok \d+ - )([^\n(]{1,120}?)(?: - | _| \(|$)", re.M
)
_ASSERTION = re.compile(r"(?i)assert|expect\(")
_FILE_IS_SUBJECT = re.compile(r"(?i)no such|not found|(?:cannot|can't|not|unable to) (?:find|resolve|open)|not exist")

_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_TIME = re.compile(
    r"\d{4}[-/]\d\d[-/]\d\d(?:[T _]\d\d[:_-]\d\d(?:[:_-]\d\d)?(?:[.,_]\d+)?(?:Z| ?[+-]\d\d:?\d\d| UTC)?)?"
    rf"|(?:\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )?(?:\b\d\d?[ /]{_MONTH}[ /]\d{{4}}|\b{_MONTH} +\d\d?\b(?:,? \d{{4}})?)"
    r"|\b\d\d?/\d\d?/\d{4}\b|(?<![\w.:])\d\d?:\d\d:\d\d(?:[.,]\d+)?(?: ?[AP]M)?(?: [A-Z]{3,4} \d{4})?"
)
_VOLATILE = re.compile(
    r"\b0x[0-9a-fA-F]+\b|\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b|\b(?=[a-f]*\d)[0-9a-f]{7,}\b"
    r"|\b(?:\d+h)?(?:\d+m)?\d+(?:\.\d+)? ?(?:[nµum]?s|secs?|(?:milli)?seconds?|min(?:utes?)?|[kKMG]i?B|bytes)\b"
    r"|\b\d{1,3}(?:\.\d{1,3}){3}\b|(?<=:)(?:3[3-9]|[45]\d|6[0-5])\d{3}\b|^\d+:\d+\b|^#\d+ [\d.]+"
    r"|(?<=\w)\[\d+\]|\(\d{3,}\)"
    r"|(?i:\b(?:line|col(?:umn)?|char|position|offset|pid|process|thread|worker|goroutine|attempt)[ =:#-]*\d+(?::\d+)?)"
    r"|(?i:\b(?:request|trace|job|run)[ _-]?id[ =:]+[\w-]+)"
)
_SHELL_PREFIX = re.compile(
    r"^(?:\S*/)?(?:ba|z|da)?sh: (?:line )?(?:\d+: )?|^\S+: (?:line )?\d+: |^\(eval\):\d+: |^E {2,}"
)
_URL = re.compile(r"\b\w+://(?:[^\s/@]*@)?([^\s/'\"]+)[^\s'\"]*")
_POSITION = r"(?::\d+(?::\d+)?|\(\d+, ?\d+\)|:\[\d+,\d+\])"
_PATH = re.compile(
    r"""(?<=['"])(?:[A-Za-z]:\\|/)[^'"]+(?=['"])"""
    rf"|(?<![\w@.+~/\\-])(?:(?:[A-Za-z]:)?[\w@.+~-]*(?:[/\\]+[\w@.+~-]+)+/?{_POSITION}?"
    rf"|[\w.-]+\.(?!com\b|org\b|net\b|io\b|internal\b|local\b)[A-Za-z]\w{{0,4}}{_POSITION}"
    r"|[\w.-]+\.(?:py|[cm]?[jt]sx?|go|rs|rb|java|kt|cs|c|cc|cpp|php|swift|sh|log)\b)"
)


@dataclass(frozen=True)
class Error:
    """`lines` are as printed. `signature` has a short hash for each, sorted and joined by spaces."""

    lines: tuple[str, ...]
    signature: str


def states_error(output: str) -> bool:
    """Whether output says plainly that its command failed, for when there is no exit code to go by."""
    lines = _lines(output)
    tail = "\n".join(lines[-5:])
    if re.search(r"(?i)\b[1-9]\d* (?:failed|failing|errors?)\b|^FAIL(?:ED)?\b|\bBUILD FAIL|\*\*\* \[", tail):
        return True
    if re.search(r"(?im)\b\d+ pass(?:ed|ing)\b|^OK\b|\bsuccess(?:ful(?:ly)?)?\b|\btest result: ok", tail):
        return False
    telling = [line for line in lines if not _EMPTY.search(line)]
    return any(map(_STATED.search, telling)) or any(map(_GIVING_UP.search, telling[-2:]))


def error_in(output: str, program: str) -> Error | None:
    """The error in a failed command's output, or None if it printed nothing to know it by."""
    lines = _lines(output)
    telling = [index for index, line in enumerate(lines) if not _EMPTY.search(line)]
    stated = [index for index in telling if _STATED.search(lines[index])]
    # A test runner's summary repeats the errors above it, cut to the terminal's width.
    stated = [index for index in stated if not _TEST_SUMMARY.match(lines[index])] or stated
    chosen = stated or [index for index in telling if _HINTED.search(lines[index])] or telling[-2:]
    tests = " ".join(sorted(set(_TEST_NAME.findall("\n".join(lines))))[:_MOST_LINES])
    found: dict[str, str] = {}
    for index in chosen:
        line = lines[index]
        if line.startswith("E ") and index and lines[index - 1].startswith("E "):
            continue
        if (line.endswith(":") or line.startswith(("--- FAIL", "●"))) and index + 1 < len(lines):
            line = f"{line} {lines[index + 1]}"
        essence = _essence(line)
        if _ASSERTION.search(line) and len(re.findall(r"[^\W\d]{2,}", essence)) < 6:
            # `assert 1 == 2` is the same error only in the same test.
            essence += f" in {tests or (lines[index - 1] if index else program)}"
        elif len(essence.split()) < 3 and not stated:
            essence += f" from {program}"
        found.setdefault(hashlib.sha256(essence.encode("utf-8", "replace")).hexdigest()[:12], line)
        if len(found) == _MOST_LINES:
            break
    return (
        Error(tuple(re.sub(r"^E {2,}", "", line) for line in found.values()), " ".join(sorted(found)))
        if found
        else None
    )


def _lines(output: str) -> list[str]:
    if len(output) > _SCANNED:
        head, tail = output[: _SCANNED // 2], output[-_SCANNED // 2 :]
        output = head.rpartition("\n")[0] + "\n" + tail.partition("\n")[2]
    lines = (line.strip(" \t│╷╵")[:_WIDEST] for line in without_controls(output).splitlines())
    return [line for line in lines if re.search(r"\w", line)]


def _essence(line: str) -> str:
    """The line without places, times, addresses and durations. Names, codes, versions and ports stay."""
    line = _URL.sub(r"\1", _SHELL_PREFIX.sub("", line).replace("file://", ""))
    line = _PATH.sub(_path_essence, _TIME.sub("", line))
    return " ".join(re.findall(r"\w+|[=<>!]=?", _VOLATILE.sub(" ", line).lower()))


def _path_essence(path: re.Match[str]) -> str:
    """Where an error happened is no part of it, but which file or package is missing is."""
    text, before = path[0], path.string[: path.start()]
    is_place = re.search(rf"{_POSITION}$", text) or re.search(r"(?:\b(?:in|from|at|by|see) ['\"]?|\()$", before)
    if is_place or not _FILE_IS_SUBJECT.search(path.string):
        is_package = not is_place and before.endswith(("'", '"')) and re.fullmatch(r"@[\w-]+/[\w-]+", text)
        return text if is_package else " "
    name = re.split(r"[/\\]", text.rstrip("/"))[-1]
    return re.sub(r"^tmp\w+|\d+", "", name)
