"""Credentials known by the name that they are given: in env files, JSON, YAML, code, flags and sentences."""

import re
from collections.abc import Iterator

from pensyve.redaction.values import Secret, is_placeholder, is_wordlike

_CUES = ("pass", "pw", "secret", "token", "key", "credential", "auth")
_QUALIFIERS = r"(?:_(?:base|value|prod|production|staging|dev|test|local|live|old|new|b64|base64|\d+))*"
_PASSWORD_NAME = (
    rf"(?:password|passwd|passphrase|(?<![a-z])pwd|_pw|_pass|(?:db|pg|ssh|require|store|key)pass){_QUALIFIERS}$"
)
_KEY_NAME = (
    r"(?:secret|(?<!page_)(?<!next_)(?<!pad_)(?<!eos_)(?<!bos_)token|credentials?|^_auth"
    r"|(?:api|secret|private|access|auth|signing|encryption|master|license|account|client|app|admin|service|role"
    rf"|session|subscription|hmac|jwt|deploy)_?key){_QUALIFIERS}$"
)

_NAME = r"(?<![A-Za-z0-9_.-])(?P<name>[A-Za-z0-9_.-]++)"
_ANNOTATION = r"(?:: ?&?(?:str|string|String)(?= ?=))?"
_SIGN = r"(?P<sign>[ \t]{0,16}+(?::=|=>|\?=|=(?!=)|:(?!:)(?:\*\*(?= ))?)[ \t]{0,16}+)"
_ASSIGNMENT = rf"""{_NAME}(?:\\?["'`]\]?|\*\*)?{_ANNOTATION}{_SIGN}"""
_FLAG = r"(?:(?<![\w-])(?=--[a-z])|\bENV |\bset )(?P<name>[\w./:-]{3,80}+)(?P<sign> )(?![-=])"
_SENTENCE = (
    r"(?i:(?P<name>password|passphrase|secret|token|(?:api|access|secret)[ _]key)"
    r"(?: (?:for|of|on|to)(?: [\w.@-]{1,40}+){1,4}?)?(?P<sign> (?:is now|is|was|to):? | (?=[\"'`]?[^\s\d]{0,24}+\d)))"
)
_QUOTED = r"""[bru]?(?:\\"(.{1,4096}?)\\"|"((?:[^"\\\n]|\\.){0,4096}+)"|'([^'\n]{0,4096}+)'|`([^`\n]{0,4096}+)`)"""
_BARE = r"""["']?((?:(?![&;,][\w -]{1,32}=|\\n)[!#-&(-_a-~\u00a1-\u1fff]){1,%s}+)"""
_CODE = (
    r"[&*]?[A-Za-z_][\w:]*(?:[.?!]+[A-Za-z_]\w*)*"
    r"(?:[(\[<](?:[\w.,\[\]<>() -]*[)\]>].*|[A-Za-z_.$,(]*)|(?:\.[A-Za-z_]+)+!?)"
)
_JUDGED_LENGTH = 120


def find(text: str, lowered: str) -> Iterator[Secret]:
    """Every value that is assigned to a name such as `DB_PASSWORD` or `apiKey`."""
    if not any(cue in lowered for cue in _CUES):
        return
    for pattern in (_ASSIGNMENT, _FLAG, _SENTENCE):
        position = 0
        for match in re.finditer(pattern, text):
            kind = _kind(match["name"]) if match.start() >= position else None
            if kind and (span := _value(match, kind, in_sentence=pattern is _SENTENCE)):
                yield Secret(*span, kind)
                position = span[1]


def _kind(name: str) -> str | None:
    name = name[-60:]
    if not any(cue in name.lower() for cue in _CUES):
        return None
    words = re.sub(r"(?<=[a-z])(?=[A-Z0-9])|[ .-]", "_", name).lower()
    if re.search(_PASSWORD_NAME, words):
        return "password"
    if re.search(_KEY_NAME, words):
        return "secret"
    return "key" if name.isupper() and name.endswith("_KEY") and "PUBLI" not in name else None


def _value(name: re.Match[str], kind: str, *, in_sentence: bool) -> tuple[int, int] | None:
    """The span of the value after a name, if it is a secret."""
    text, start = name.string, name.end()
    if quoted := re.compile(_QUOTED).match(text, start):
        group = quoted.lastindex or 0
        value = quoted[group]
        is_secret = _stands_out(value, kind) if in_sentence and name["sign"] == " " else _is_literal(value, name, kind)
        return quoted.span(group) if is_secret and not is_placeholder(value) else None
    if not (bare := re.compile(_BARE % _JUDGED_LENGTH).match(text, start)):
        return None
    value = _trim(bare[1])
    if is_placeholder(value) or re.fullmatch(_CODE, value) or re.match(r"[{\[(]|![A-Za-z]+$|[*&][a-z_-]+$", value):
        return None
    if in_sentence:
        is_secret = _stands_out(value, kind)
    elif _is_setting(name, bare):
        is_variable = not name["name"].isupper() and re.fullmatch(
            r"(?:[a-z]+_)*(?:password|pwd?|secret|token|key)", value
        )
        is_secret = _is_literal(value, name, kind) and not is_variable
    else:
        is_secret = _is_literal(value, name, kind) and not is_wordlike(value)
    if is_secret and (whole := re.compile(_BARE % "").match(text, start)):
        return whole.start(1), whole.start(1) + len(_trim(whole[1]))
    return None


def _trim(value: str) -> str:
    return value if value.endswith(("...", "()")) else value.rstrip(".,;:)]}\\")


def _is_setting(name: re.Match[str], value: re.Match[str]) -> bool:
    """Whether this is `NAME=value` or a whole line of a settings file, rather than a colon in a sentence."""
    if name["sign"] == "=":
        return True
    before = name.string[max(0, name.start() - 40) : name.start()].rpartition("\n")[2]
    after = name.string[value.end() : value.end() + 40].partition("\n")[0].strip()
    if name["name"].startswith("--"):
        return after.startswith("-") or (not after and not value[1].endswith("."))
    is_last = (not after or after.startswith("#")) and value[1][-1] not in ".,;"
    return is_last and (name["name"].isupper() or not before.strip(" \t-"))


def _is_literal(value: str, name: re.Match[str], kind: str) -> bool:
    """Whether a value given to this name is a credential. Tokens and keys also name harmless things."""
    if kind == "password":
        is_label = " " in value and "pass" in value.lower()
        is_count = name["name"].lower().endswith("pass") and not name["name"].isupper() and is_wordlike(value)
        return len(value) >= 3 and not is_label and not (is_count and len(value) < 6)
    if kind == "key":
        return _stands_out(value, kind) and re.fullmatch(r"[A-Za-z0-9+/=]+", value) is not None
    if " " in value:
        return False
    if name["name"].lower() in ("token", "secret", "credentials"):
        return len(value) >= 6 and (len(value) >= 20 or not is_wordlike(value))
    return len(value) >= 6


def _stands_out(value: str, kind: str) -> bool:
    """Whether a value is a credential by its looks, where little else says so."""
    has_both = re.search(r"\d", value) and re.search(r"[A-Za-z]", value)
    is_name = re.fullmatch(r"[a-z]+\d?(?:[/_.-][a-z]+\d?)+|[A-Z]{2,5}-?\d+|.*-[a-z]+ed", value[:_JUDGED_LENGTH])
    shortest = 6 if kind == "password" else 16
    return bool(has_both) and len(value) >= shortest and " " not in value and not is_name and not is_wordlike(value)
