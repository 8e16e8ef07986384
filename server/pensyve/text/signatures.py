"""An error's identity: the lines of a command's output that say what went wrong, without what varies between runs."""

import hashlib
import re
from dataclasses import dataclass, replace
from itertools import islice

from pensyve.text.control import without_controls
from pensyve.text.failures import without_cure
from pensyve.text.patterns import regex

_MOST_LINES = 6
_SCANNED = 40_000
_WIDEST = 400
_BARE_ASSERTION = 6

# How compilers, runtimes and Unix tools state an error.
_STATED = regex(
    r"\b(?:[A-Z]\w*)?(?:Error|Exception)(?: \[\w+\])?: \S|^(?:E\s+)?[\w.]+(?:Error|Exception)$|^E {3}\S"
    r"|(?:^|[\s:\[])(?i:error|fatal|panic)(?:\[\w+\]| [A-Z]+\d+| \d+(?: \(\w+\))?)?[:\]] *\S"
    r"|^(?:npm (?:ERR!|error)|E:|ERROR|FATAL) +\S|\bERR_[A-Z_]+\b|\bpanicked at\b|^\d+:\d+ +error +\S"
    r"|^\S+\.\w+:\d+:\d+: (?!warning|note|info)\S|^\S+: \*\*\* [^\[]|^--- FAIL: |^● (?!Console)"
    r"|^[A-Z]{1,4}\d{3,4} \S|^CMake Error\b|^Can't locate \S|: no matches found: |^unknown (?:flag|option)"
    r"|(?i:command not found|: not found$|no such file or directory|permission denied|connection refused"
    r"|segmentation fault|undefined reference to|address already in use|is not recognized as)"
)
_HINTED = regex(
    r"(?i)\b(?:errors?|fail(?:s|ed|ure)?|fatal|cannot|can't|could ?n[o']t|unable to|not (?:found|set|defined|installed)"
    r"|missing|invalid|unknown|unrecognized|unexpected|unsupported|undefined|denied|refused|rejected|timed out|no such"
    r"|does ?n[o']t|must|required?|expired|mismatch|conflict|out of|stale|locked)\b"
)
_GIVING_UP = regex(r"(?i)\b(?:failed|cannot|could not|unable to|not (?:found|set)|no such|denied|refused|abort)")
# Lines that say only that something failed, or that quote source code and stack frames.
_EMPTY = regex(
    r"(?i)^(?:at |file \"|raise |throw |except |catch |assert |return |>|[\d ]+[|│]|\||\^|traceback )"
    r"|^[=_-]{3,} (?!FAIL:)"
    r"|^(?:npm )?[\W\dTZ]*(?:\w*warn(?:ing)?|note|hint|help|info|debug|notice)\b|\w+warning: |^(?:ok|pass(?:ed)?|✓|✔) "
    r"|\*\*\* \[.*\] error \d+|(?:exit(?:ed)?|returned)(?: with)?(?: non-zero)?(?: exit)? (?:code|status):? ?\d+\W*$"
    r"|could not compile|aborting due to|compilation (?:terminated|failed)|build fail|subprocess-exited-with-error"
    r"|(?<![\w.,:])\d+ (?-i:errors?|failed|problems?)\b(?!:)|\b(?:errors|failures|failed)[:=] ?\d"
    r"|elifecycle|_run_first_fail|: command .*exited \(\d+\)|for more info|errors were emitted|━━━|\[no test files\]"
    r"|^(?:checked|found) \d+ \w+|install: failed$"
    r"|^npm (?:err!|error) +(?:code|errno|syscall|path|command|workspace|location|lifecycle|a complete log|to see|at )"
    r"|during handling of|direct cause of|while importing test module|^(?:error|fail(?:ed)?)\s+\S+(?:\s+[\d.]+s)?$"
    r"|^npm error +npm |^error collecting|^error at (?:setup|teardown)|test failed, to rerun|failed to push some refs"
    r"|^(?:error|fail): \w+ \([\w.]+\)$|^fail +\S+ \([\d.]+ m?s\)$|^(?:test suites|tests|snapshots|time): |^\d+ fail$"
    r"|^ran all test suites|ld returned \d+ exit status|^(?:\[\S+\] )?error task failed|^fail$|^\$ "
    r"|^\[error\] +(?:\[error\] some problems|the build could not|to see the|re-run maven|\[help \d|the project \S+ \()"
)
# What a program logs on its way is often printed whether it fails or not.
_LOGGED = regex(r"(?:ERROR|CRITICAL):[\w.]+:|\W?\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d|time=|\{\"(?:level|time|ts)")
# Some messages are the same for every error of their kind, and a line below says which one this is.
_DETAILS = {
    regex(r"error: cannot find symbol$"): regex(r"symbol: +\S.*"),
    regex(r"^error\[E\d+\]: [^`]+$"): regex(r"(?<=[\^-] )expected .*|(?<=\^ )\w.*"),
    regex(r"^CMake Error\b.*:$"): regex(r".+"),
    regex(r"\bexpect\(received\)"): regex(r"^Expected\b.*"),
}
_DETAIL_WITHIN = 6
_TEST_SUMMARY = regex(r"^(?:FAILED|ERROR) \S+(?:::| - )")
_TEST_NAME = regex(
    r"^(?:FAILED \S+?::|FAIL: |_{3,} |● |---- |not ok \d+ - |\(fail\) |FAIL +\S+ > )([^\n(]{1,120}?)(?: - | _| \(|$)",
    re.M,
)
_ASSERTION = regex(r"(?i)assert|expect\(")
_FILE_IS_SUBJECT = regex(
    r"(?i)no such|not found|(?:cannot|can't|not|unable to) (?:find|resolve|open|locate)|not exist|no rule to make"
    r"|no required module|missing go\.sum|failed (?:to open|opening)"
)
_UNMATCHED_GLOB = regex(r"no matches found: [^\[?*]*(.?)")

_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_TIME = regex(
    r"\d{4}[-/]\d\d[-/]\d\d(?:[T _]\d\d[:_-]\d\d(?:[:_-]\d\d)?(?:[.,_]\d+)?(?:Z| ?[+-]\d\d:?\d\d| UTC)?)?"
    rf"|(?:\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )?(?:\b\d\d?[ /]{_MONTH}[ /]\d{{4}}|\b{_MONTH} +\d\d?\b(?:,? \d{{4}})?)"
    r"|\b\d\d?/\d\d?/\d{4}\b|(?<![\w.:])\d\d?:\d\d:\d\d(?:[.,]\d+)?(?: ?[AP]M)?(?: [A-Z]{3,4} \d{4})?"
)
_VOLATILE = regex(
    r"\b0x[0-9a-fA-F]+\b|\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b|\b(?=[a-f]*\d)[0-9a-f]{7,}\b"
    r"|\b(?:\d+h)?(?:\d+m)?\d+(?:\.\d+)? ?(?:[nµum]?s|secs?|(?:milli)?seconds?|min(?:utes?)?|[kKMG]i?B|bytes)\b"
    r"|\b\d{1,3}(?:\.\d{1,3}){3}\b|(?<=:)(?:3[3-9]|[45]\d|6[0-5])\d{3}\b|^\d+:\d+\b|^#\d+ [\d.]+"
    r"|(?<=\w)\[\d+\]|\(\d{3,}\)"
    r"|(?i:\b(?:line|col(?:umn)?|char|position|offset|pid|process|thread|worker|goroutine|attempt)[ =:#-]*\d+(?::\d+)?)"
    r"|(?i:\b(?:request|trace|job|run)[ _-]?id[ =:]+[\w-]+)"
)
_SHELL_PREFIX = regex(
    r"^(?:\S*/)?(?:ba|z|da)?sh: (?:line )?(?:\d+: )?|^\S+: (?:line )?\d+: |^\(eval\):\d+: |^E {2,}"
    r"|^\S*(?:[Mm]akefile|\.mk|\.sh|zsh):\d+: "
)
_URL = regex(r"\b\w+://(?:[^\s/@]*@)?([^\s/'\"]+)[^\s'\"]*")
_POSITION = r"(?::\d+(?::\d+)?|\(\d+, ?\d+\)|:\[\d+,\d+\])"
_PATH = regex(
    r"""(?<=['"])(?:[A-Za-z]:\\|/)[^'"]+(?=['"])"""
    rf"|(?<![\w@.+~/\\-])(?:(?:[A-Za-z]:)?[\w@.+~-]*(?:[/\\]+[\w@.+~-]+)+/?{_POSITION}?"
    rf"|[\w.-]+\.(?!com\b|org\b|net\b|io\b|internal\b|local\b)[A-Za-z]\w{{0,4}}{_POSITION}"
    r"|[\w.-]+\.(?:py|[cm]?[jt]sx?|go|rs|rb|java|kt|cs|c|cc|cpp|php|swift|sh|log)\b)"
)


@dataclass(frozen=True)
class Error:
    lines: dict[str, str]
    """Each line as printed, by a short hash of its essence."""
    context: str = ""
    """The hashes of lines that are no part of the error, but that a fix from release 1.0.0 may have in its own."""
    is_guess: bool = False
    """Whether nothing in the output sounded like an error, so that these are only its last lines."""

    @property
    def signature(self) -> str:
        return " ".join(sorted(self.lines))

    @property
    def text(self) -> str:
        return "\n".join(self.lines.values())

    def apart_from(self, output: str) -> "Error":
        """Without the lines that a passing run printed too, since they were not what failed."""
        harmless = {_essence(line) for line in _lines(output)}
        return replace(self, lines={key: line for key, line in self.lines.items() if _essence(line) not in harmless})


def states_error(output: str) -> bool:
    """Whether output says plainly that its command failed, for when there is no exit code to go by."""
    lines = _lines(output)
    tail = "\n".join(lines[-5:])
    failed = r"(?im)\b[1-9]\d* (?:fail(?:ed|ing)?|errors?)\b|^FAIL(?:ED)?\b|(?:\bBUILD|\btask|install:) FAIL|\*\*\* \["
    if re.search(failed, tail):
        return True
    passed = r"(?im)\b\d+ pass(?:ed|ing)?\b|^OK\b|\bsuccess(?:ful(?:ly)?)?\b|\btest result: ok|^\d+ files? changed"
    if re.search(passed, tail):
        return False
    telling = [line for line in lines if not _EMPTY.search(line)]
    return any(map(_STATED.search, telling)) or any(map(_GIVING_UP.search, telling[-2:]))


def error_in(output: str, program: str) -> Error | None:
    """The error in a failed command's output, or None if it printed nothing to know it by."""
    lines = _lines(output)
    telling = [index for index, line in enumerate(lines) if not _EMPTY.search(line)]
    # A log line is the error only if the program said nothing more.
    if telling and not _LOGGED.match(lines[telling[-1]]):
        telling = [index for index in telling if not _LOGGED.match(lines[index])]
    stated = [index for index in telling if _STATED.search(lines[index])]
    # A test runner's summary repeats the errors above it, cut to the terminal's width.
    stated = [index for index in stated if not _TEST_SUMMARY.match(lines[index])] or stated
    chosen = stated or [index for index in telling if _HINTED.search(lines[index])]
    tests = " ".join(sorted(set(_TEST_NAME.findall("\n".join(lines))))[:_MOST_LINES])
    found: dict[str, str] = {}
    for index in chosen or telling[-2:]:
        if lines[index].startswith("E ") and index and lines[index - 1].startswith("E "):
            continue
        line = _in_full(lines, index)
        essence = _essence(line)
        if _is_bare_assertion(line):
            # `assert 1 == 2` is the same error only in the same test.
            essence += f" in {tests or (lines[index - 1] if index else program)}"
        elif len(essence.split()) < 3 and not stated:
            essence += f" from {program}"
        found.setdefault(_hash(essence), re.sub(r"^E {2,}", "", line))
        if len(found) == _MOST_LINES:
            break
    others = (_hash(_essence(line)) for pattern in (_STATED, _HINTED) for line in lines if pattern.search(line))
    context = dict.fromkeys(key for key in islice(others, 5 * _MOST_LINES) if key not in found)
    return Error(found, " ".join(islice(context, 2 * _MOST_LINES)), is_guess=not chosen) if found else None


def _is_bare_assertion(line: str) -> bool:
    words = re.findall(r"[^\W\d]{2,}", _essence(line.partition(" // ")[0]))
    return bool(_ASSERTION.search(line)) and line[0] != "●" and len(words) < _BARE_ASSERTION


def _in_full(lines: list[str], index: int) -> str:
    """The line, with what the lines below add to it."""
    line, below = lines[index], lines[index + 1 : index + 1 + _DETAIL_WITHIN]
    if line.startswith("●") and below:
        # Jest heads an error with its test's name, which matters only for an expectation.
        line = f"{line} {below[0]}" if _ASSERTION.search(below[0]) else below[0]
    elif below and (line.endswith(":") or line.startswith("--- FAIL")) and not line.startswith("CMake"):
        return f"{line} {below[0]}"
    for message, detail in _DETAILS.items():
        if message.search(line) and (found := next(filter(None, map(detail.search, below)), None)):
            return f"{line} {found[0]}"
    return line


def _hash(essence: str) -> str:
    return hashlib.sha256(essence.encode("utf-8", "replace")).hexdigest()[:12]


def _lines(output: str) -> list[str]:
    if len(output) > _SCANNED:
        head, tail = output[: _SCANNED // 2], output[-_SCANNED // 2 :]
        output = head.rpartition("\n")[0] + "\n" + tail.partition("\n")[2]
    lines = (without_cure(line.strip(" \t│╷╵")[:_WIDEST]) for line in without_controls(output).splitlines())
    return [line for line in lines if re.search(r"\w", line)]


def _essence(line: str) -> str:
    """The line without places, times, addresses and durations. Names, codes, versions and ports stay."""
    if glob := _UNMATCHED_GLOB.search(line):
        # Whichever path it was, the mistake is the character that was not quoted.
        return f"no matches found {glob[1]}"
    # Maven names the module that it was building, and Perl every folder that it searched.
    line = re.sub(r"\b(?:POM for|on project) \S+|\(@INC .*", "", line)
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
    return re.sub(r"^tmp\w+|(?<![.\d])\d+", "", name)
