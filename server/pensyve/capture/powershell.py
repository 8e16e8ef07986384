"""The commands in a line of PowerShell, and what each of its common cmdlets is called in a POSIX shell."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from pensyve.text.patterns import regex

Words = tuple[str, ...]

# An open string or comment runs to the end, so that no part of the line is scanned twice.
_STRING = (
    r"@'\r?\n(?:.*?\n'@|.*)|@\"\r?\n(?:.*?\n\"@|.*)"
    r"|'(?:[^']|'')*+'?|\"(?:[^\"`]|`.?|\"\")*+\"?"
)
_COMMENT = r"<\#(?:.*?\#>|.*)|(?<![^\s;])\#[^\n]*"
_TOKEN = regex(
    rf"(?P<skip>{_COMMENT}|`\r?\n|[^\S\n]+)|(?P<redirect>[\d*]?>>?(?:&\d)?)|(?P<mark>&&|\|\||[$@]?\(|@?\{{|[;|&)}}\n])"
    rf"|(?P<word>(?:{_STRING}|\$\{{[\w:]*\}}|`[^\r\n]|[^\s;|&(){{}}'\"`>])++)",
    re.DOTALL,
)
_TEXT = regex(f"{_STRING}|{_COMMENT}", re.DOTALL)
_VERBS = (
    "Get|Set|New|Remove|Copy|Move|Rename|Add|Select|Where|ForEach|Sort|Measure|Write|Out|Format|Test|Invoke|Start|Stop"
    "|Push|Pop|Import|Install|Join|Resolve|Expand|ConvertTo|ConvertFrom"
)
_SIGNS = regex(
    rf"(?i:\$env:|\$LASTEXITCODE\b)|>[ \t]*\$null\b|(?<!\S)\.\.?\\\w|(?<!\S)[A-Z]:\\\w|[ \t]`\r?\n|@''"
    rf"|(?:^|[;|({{\n]|&&)[ \t]*+(?:(?:{_VERBS})-[A-Z]"
    r"|(?<!\|)& |\$\w++[ \t]*=[^=~]|try[ \t]*\{|(?:if|foreach)[ \t]*\(\$)"
)
_KEYWORDS = regex(r"(?i)(?:if|else(?:if)?|for(?:each)?|while|do|until|switch|try|catch|finally|function|throw)$")
_EXPRESSION = regex(r"""[$\['"@!,-]|\.[A-Za-z]|\d+$""")
_ASSIGNMENT = regex(r"(\$[\w:]+)[ \t]*\+?=[ \t]*")
_POSIX = {
    cmdlet: program
    for program, cmdlets in {
        "cat": "get-content gc",
        "ls": "get-childitem get-item gci dir",
        "grep": "select-string sls where-object ?",
        "head": "select-object select",
        "sort": "sort-object",
        "wc": "measure-object",
        "echo": "write-output write-host write-error write-warning",
        "tee": "set-content add-content out-file tee-object",
        ":": "foreach-object % out-null out-string out-host format-table format-list convertfrom-json convertto-json",
        "test": "test-path",
        "which": "get-command",
        "pwd": "get-location",
        "ps": "get-process",
        "date": "get-date",
        "realpath": "resolve-path join-path",
        "sleep": "start-sleep",
        "cd": "set-location",
        "pushd": "push-location",
        "popd": "pop-location",
        "touch": "new-item",
        "rm": "remove-item del rmdir",
        "cp": "copy-item copy",
        "mv": "move-item rename-item move",
        "kill": "stop-process",
        "curl": "invoke-webrequest invoke-restmethod iwr irm",
    }.items()
    for cmdlet in cmdlets.split()
}
_SWITCHES = {"-recurse": "-r", "-force": "-f"}
_VALUED = {"-itemtype", "-value", "-encoding", "-erroraction", "-totalcount", "-tail", "-first", "-last", "-context"}


@dataclass
class Invocation:
    words: Words
    text: str
    writes: Words
    substituted: bool
    """Whether it stands in parentheses, and so only supplies a value."""
    masked: bool = False


def is_powershell(line: str) -> bool:
    """Hosts and stored fixes do not say. A line with none of its signs reads the same in either shell."""
    if "<<" in line:  # A here-document may hold any text, and PowerShell has none.
        return False
    return bool(_SIGNS.search(_TEXT.sub(lambda text: "@''" if text[0].startswith("@") else "''", line)))


def invocations(line: str) -> list[Invocation]:
    found: list[Invocation] = []
    tokens: list[re.Match[str]] = []
    depth, is_called, may_mask = 0, False, False
    for token in _TOKEN.finditer(f"{line}\n;"):
        if token.lastgroup in ("word", "redirect"):
            tokens.append(token)
        elif mark := token["mark"]:
            for invocation in _invocation(line, tokens, is_called, depth > 0) if tokens else ():
                if may_mask and found:
                    found[-1].masked = True
                found.append(invocation)
                may_mask = False
            may_mask = may_mask or mark in (";", "\n", "|", "||")
            tokens, is_called = [], mark == "&"
            depth = max(0, depth + mark.endswith("(") - (mark == ")"))
    return found


def as_posix(words: Words) -> Words:
    """The same command under its POSIX name, or nothing if it has none."""
    if not (program := _POSIX.get(words[0])):
        return ()
    lowered = [word.lower() for word in words]
    kept = [
        _SWITCHES.get(option, word.replace("\\", "/"))
        for before, option, word in zip(lowered, lowered[1:], words[1:], strict=False)
        if before not in _VALUED and (option in _SWITCHES or not option.startswith("-"))
    ]
    return ("mkdir" if program == "touch" and "directory" in lowered else program, *kept)


def script_of(words: Words) -> str | None:
    """What `pwsh -Command` is given. Any start of an option's name stands for it."""
    if words[0].lower() in ("pwsh", "powershell"):
        for index, word in enumerate(words):
            if len(word) > 1 and "-command".startswith(word.lower()):
                return " ".join(words[index + 1 :])
    return None


def _invocation(line: str, tokens: list[re.Match[str]], is_called: bool, substituted: bool) -> Iterator[Invocation]:
    start, end = tokens[0].start(), tokens[-1].end()
    if assigned := _ASSIGNMENT.match(line, start, end):
        if assigned[1].lower().startswith("$env:"):
            setting = f"{assigned[1][5:]}={_unquoted(line[assigned.end() : end])}"
            yield Invocation(("export", setting), line[start:end], (), substituted)
            return
        start = assigned.end()
    words: list[str] = []
    writes: list[str] = []
    before = ""
    for token in (token for token in tokens if token.end() > start):
        text = line[max(start, token.start()) : token.end()]
        if token["word"] and not before.endswith(">"):
            words.append(text)
        elif token["word"] and not before.startswith("2") and text.lower() != "$null":
            writes.append(_unquoted(text))
        before = token["redirect"] or ""
    if words and (is_called or not (_KEYWORDS.match(words[0]) or _EXPRESSION.match(words[0]))):
        program, *arguments = map(_unquoted, words)
        if program:
            text = f"{'& ' * is_called}{line[start:end]}"
            yield Invocation((program.lower().replace("\\", "/"), *arguments), text, tuple(writes), substituted)


def _unquoted(word: str) -> str:
    def content(string: re.Match[str]) -> str:
        text = string[0]
        if text[0] in "'\"":
            return text[1:].removesuffix(text[0]).replace(text[0] * 2, text[0])
        return text[2:-2].strip("\r\n")

    return re.sub(_STRING, content, word, flags=re.DOTALL)
