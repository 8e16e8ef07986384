"""Credentials known by the name that they are given: in env files, JSON, YAML, code, flags and sentences."""

import re
from collections.abc import Iterator
from functools import lru_cache

from pensyve.redaction.values import Secret, is_placeholder, is_random, is_wordlike

_NAMES = "pass pw secret token key cred auth pat psk pepper salt mnemonic phrase 密 パスワード пароль contraseña"
_CUES = _NAMES.split()
_QUALIFIERS = r"(?:_(?:base|value|prod|production|staging|dev|test|local|live|old|new|data|b64|base64|\d+))*"
_PASSWORD_NAME = (
    r"(?:passwor[dt]|passwd|passphrase|passcode|(?<![a-z])(?:pwd?|pass)|(?:db|pg|ssh|require|store|key)pass"
    r"|(?:root|bind)pw|mnemonic|(?:seed|recovery)_phrase|(?<![a-z])psk"
    rf"|密[码碼钥]|パスワード|пароль|contraseña){_QUALIFIERS}$"
)
_KEY_NAME = (
    r"(?:secret|(?<!page_)(?<!next_)(?<!pad_)(?<!eos_)(?<!bos_)token|credentials?|^_auth"
    r"|(?:api|secret|private|access|auth|signing|encryption|master|license|account|client|app|admin|service|role"
    rf"|session|subscription|hmac|jwt|deploy|shared|unseal|recovery|consumer|application|write)_?key){_QUALIFIERS}$"
)
# Variables that often hold something harmless, so that only the value's looks can tell.
_DOUBTFUL_NAME = (
    r"^(?!.*PUBLI).*_KEY$|(?:^|_)(?:PASSWORD|SECRET|TOKEN|API_?KEY)_"
    r"(?!(?:.*_)?(?:FILE|PATH|DIR|UR[LI]|ID|NAME|HASH|ALG|TYPE|HEADER|ARN|REGEX|PATTERN|VERSION|PREFIX|SHA|ADDR|TTL))"
)

# These name a mode or a pattern as often as a credential: `auth: oauth2`, `pat = "a.*"`.
_AMBIGUOUS_NAME = rf"(?<![a-z])(?:pat|auth|creds?|pepper|salt|masterauth){_QUALIFIERS}$"
_LOGIN_PAIR = r"[\w.@-]{1,64}+:(?![/:])\S+"
_MODES = (
    r"(?:env|file|type|mode|basic|bearer|user(?:name)?|login):[a-z]+|\w+:[$<{%].*|[\w.-]+:(?:\d{1,5}|latest|v?[\d.]+)"
)

_NAME = r"(?<![A-Za-z0-9_.-])(?!(?<=\$\{)\w{1,80}+:[?+\d])(?P<name>[A-Za-z0-9_.-]++)"
_ANNOTATION = r"(?:: ?&?(?:[sS]tring\??|Optional\[str\]|str \| None|SecretStr|str)(?= ?=))?"
_FALLBACK = r"""(?:\|\||\?\?)(?= ?["'])"""
_SIGN = rf"(?P<sign>[ \t]{{0,16}}+(?::=|=>|\?=|=(?!=)|:(?!:)(?:\*\*(?= ))?|{_FALLBACK})[ \t]{{0,16}}+)"
_ASSIGNMENT = rf"""{_NAME}(?:\\?["'`]\]?|\*\*)?{_ANNOTATION}{_SIGN}"""
_FLAG = (
    r"(?:(?<![\w-])(?=--?[A-Za-z])|\bENV |\bsetx? |\bsetenv |\bset -g?x )(?P<name>[\w./:-]{3,80}+)(?P<sign> )(?![-=])"
)
_SENTENCE = (
    r"(?i:(?P<name>pass(?:word|wd|phrase)|secret|token|(?:api|access|secret)[ _-]key"
    r"|密码|密碼|パスワード|密钥|пароль|contraseña)"
    r"(?: (?:for|of|on|to)(?: [\w.@-]{1,40}+){1,4}?)?"
    r"(?P<sign>(?:(?: is| was| has been)? (?:set|reset|changed) to| is now| is| was| to|'s| ->| -):? "
    r"| ?[:=|：是为は] ?| (?=[\"'`]?[^\s\d]{0,24}+\d)))"
)
_PAIR = r"""(?:\bname: |\(["'])(?P<name>\w{3,80}+)(?P<sign>["'], ?(?=["'])|\r?\n[ \t]{1,40}+value: )"""
_ATTRIBUTES = r"""\b(?:key|name)="(?P<name>[\w.:-]{3,80}+)(?P<sign>" {1,8}+value=)(?=")"""
_SETTER = (
    r"(?P<name>\b(?:set|with)\w{3,60}+|(?<=\.)(?:password|api_?[kK]ey))"
    r"""(?P<sign>\()(?=["'][^"'\n]{1,256}+["']\))"""
)
# The value must be the whole of its line, or it is a nested key or a sentence.
_NEXT_LINE = (
    r"""(?m:^[ \t-]{0,40}+["']?(?P<name>[\w.-]{3,80}+)["']?(?P<sign>: {0,4}+(?:[|>][+-]?)?\r?\n[ \t]{0,40}+)"""
    r"(?=\S{1,4096}+(?<!:)[ \t\r]{0,8}+$))"
)
_QUOTED = (
    r'(?:[bru]|SecretStr\()?(?:"""([^"\n]{1,4096}+)"""|“([^”\n]{1,256}+)”'
    r"""|\\"(.{1,4096}?)\\"|"((?:[^"\\\n]|\\.){0,4096}+)"|'([^'\n]{0,4096}+)'|`([^`\n]{0,4096}+)`)"""
)
_BARE = r"""["']?((?:(?![&;,][\w -]{1,32}=|\\n)[!#-&(-_a-~\u00a1-\u1fff]){1,%s}+)"""
_WORDS = r"[A-Za-z_]++(?:\d{1,3}+[a-z_]*+)?"
_CODE = rf"[&*]?{_WORDS}(?:(?:[?!]?\.|::|->){_WORDS})*(?:[(\[<].*|\)[.\[].*|(?:\.[A-Za-z_]+)!?)"
# No language lets a letter or such a sign follow a closing bracket at once.
_NOT_CODE = r"[)\]][\w#$%@^~]|\(\d+\)[!*?]$"
_MORE_WORDS = r"(?m)(?: [^\W_][\w!?@*]{0,24}+){1,23}+(?=[ \t\r]{0,8}+$| {1,8}#)"
# After `PASSWORD=word`, these start a command or a sentence, and not the rest of a passphrase.
_NO_PASSPHRASE = """
    a an the is are was be to of for in on at by or and if not no must should will can from with when as that this it
    used only see set your characters password secret token key required optional string
    npm npx pnpm yarn bun node deno python python3 pytest uv poetry make just go cargo bundle rails rake php java mvn
    gradle dotnet mix docker kubectl helm terraform ansible psql pg_dump pg_restore mysql redis restic borg sh bash sudo
    env git gh curl ssh sshpass run
"""
_JUDGED_LENGTH = 120


def find(text: str, lowered: str) -> Iterator[Secret]:
    """Every value that is assigned to a name such as `DB_PASSWORD` or `apiKey`."""
    if not any(cue in lowered for cue in _CUES):
        return
    for pattern in (_ASSIGNMENT, _FLAG, _PAIR, _ATTRIBUTES, _SETTER, _NEXT_LINE, _SENTENCE):
        position = 0
        for match in re.finditer(pattern, text):
            kind = _kind(match["name"][-60:]) if match.start() >= position else None
            if kind and (span := _value(match, kind, in_sentence=pattern is _SENTENCE)):
                yield Secret(*span, kind)
                position = span[1]


@lru_cache(maxsize=256)
def _kind(name: str) -> str | None:
    if not any(cue in name.lower() for cue in _CUES):
        return None
    words = re.sub(r"(?<=[a-z])(?=[A-Z0-9])|[ .-]", "_", name).lower()
    if re.search(_PASSWORD_NAME, words):
        return "password"
    if re.search(_KEY_NAME, words):
        return "secret"
    if re.search(_AMBIGUOUS_NAME, words):
        return "credential"
    return "key" if name.isupper() and re.search(_DOUBTFUL_NAME, name) else None


def _value(name: re.Match[str], kind: str, *, in_sentence: bool) -> tuple[int, int] | None:
    """The span of the value after a name, if it is a secret."""
    text, start = name.string, name.end()
    if quoted := re.compile(_QUOTED).match(text, start):
        group = quoted.lastindex or 0
        value = quoted[group]
        # In `input("Password: "), "x"` the first quote closes a string, and what follows is code.
        if re.match(r"\)[;,.: ]|, | ?\+ ", value):
            return None
        is_stated = not in_sentence or "s" in name["sign"]
        is_secret = _is_literal(value, name, kind) if is_stated else _stands_out(value, name, kind)
        return quoted.span(group) if is_secret and not is_placeholder(value) else None
    if not (bare := re.compile(_BARE % _JUDGED_LENGTH).match(text, start)):
        return None
    value = _trim(bare[1])
    if not in_sentence and (end := _end_of_phrase(name, bare, kind)):
        return bare.start(1), end
    if is_placeholder(value) or _is_code(value, name) or re.match(r"[{\[(]|![A-Za-z]+$|[*&][a-z_-]+$", value):
        return None
    if in_sentence:
        is_secret = _stands_out(value, name, kind)
    elif _is_variable(name, bare, kind):
        return None
    elif _is_setting(name, bare):
        is_secret = _is_literal(value, name, kind)
    else:
        is_secret = _is_literal(value, name, kind) and not is_wordlike(value)
    if is_secret and (whole := re.compile(_BARE % "").match(text, start)):
        return whole.start(1), whole.start(1) + len(_trim(whole[1]))
    return None


def _end_of_phrase(name: re.Match[str], first: re.Match[str], kind: str) -> int | None:
    """Where an unquoted value of several words ends, if it fills a line of a settings file."""
    text = name.string
    before = text[max(0, name.start() - 40) : name.start()].rpartition("\n")[2]
    is_setting = before.strip(" \t-") in ("", "export") and name["sign"].strip() in ("=", ":")
    if not is_setting or name["name"].istitle() or kind not in ("password", "secret") or not first[1].isalnum():
        return None
    if not (rest := re.compile(_MORE_WORDS).match(text, first.end())):
        return None
    words = text[first.start(1) : rest.end()].lower().split()
    is_prose = len(words) < 12 and not set(words).isdisjoint(_NO_PASSPHRASE.split())
    is_clear = len(words) > 2 or name["name"].isupper()
    return (
        rest.end() if is_clear and not is_prose and not is_placeholder(words[0]) and not is_random(first[1]) else None
    )


def _trim(value: str) -> str:
    return value if value.endswith(("...", "()")) else value.rstrip(".,;:)]}\\")


def _is_code(value: str, name: re.Match[str]) -> bool:
    is_env_line = name["name"].isupper() and name["sign"] == "="
    if is_env_line and not re.search(r"(?i)[(\[]|env|conf|settings|secrets\.|var\.|self\.|this\.", value):
        return False
    return re.fullmatch(_CODE, value) is not None and not re.search(_NOT_CODE, value)


def _is_variable(name: re.Match[str], value: re.Match[str], kind: str) -> bool:
    """Whether this is code that passes on a variable, or gives a type, rather than a value."""
    word, sign = _trim(value[1]), name["sign"]
    if sign == ": " and kind != "password" and re.fullmatch(r"(?:[A-Z][a-z]+)*(?:Token|Credentials?|Key)", word):
        return True
    if not re.fullmatch(r"[a-z_]+|[a-z]+(?:[A-Z][a-z]+)+", word) or (name["name"].isupper() and sign != " = "):
        return False
    is_argument = value[1].endswith((")", ",", ";"))
    is_named_alike = any(cue in word.lower() for cue in _CUES)
    return word == name["name"] or (is_named_alike and (is_argument or sign == " = "))


def _is_setting(name: re.Match[str], value: re.Match[str]) -> bool:
    """Whether this is `NAME=value` or a whole line of a settings file, rather than a colon in a sentence."""
    if name["sign"] == "=" or "value:" in name["sign"]:
        return True
    if "\n" in name["sign"]:
        return False
    before = name.string[max(0, name.start() - 40) : name.start()].rpartition("\n")[2]
    after = name.string[value.end() : value.end() + 40].partition("\n")[0].strip()
    if name["name"].startswith("-"):
        return after.startswith("-") or (not after and not value[1].endswith("."))
    is_last = (not after or after.startswith("#")) and value[1][-1] not in ".,;"
    return is_last and (name["name"].isupper() or not before.strip(" \t-"))


def _is_literal(value: str, name: re.Match[str], kind: str) -> bool:
    """Whether a value given to this name is a credential. Tokens and keys also name harmless things."""
    if name["sign"].rstrip().endswith(",") and not name["name"].isupper():
        return False
    if kind == "credential":
        is_pair = re.fullmatch(_LOGIN_PAIR, value) and not re.fullmatch(_MODES, value)
        return " " not in value and (is_random(value) or bool(is_pair and re.search("(?i)auth|cred", name["name"])))
    if name["name"] in ("PWD", "OLDPWD") and re.match(r"/|[A-Z]:[\\/]", value):
        return False
    if kind == "password":
        is_label = " " in value and ("pass" in value.lower() or name["name"].lower() == "pass")
        is_count = name["name"].lower().endswith("pass") and not name["name"].isupper() and is_wordlike(value)
        return len(value) >= 3 and not is_label and not (is_count and (len(value) < 6 or name["name"] == "pass"))
    if kind == "key":
        if "PASSWORD" in name["name"]:
            return _stands_out(value, name, "password")
        return _stands_out(value, name, kind) and re.fullmatch(r"[A-Za-z0-9+/=]+", value) is not None
    if value.isdecimal() and "token" in name["name"].lower():
        return len(value) >= 12
    if " " in value:
        # A phrase can sign things, but no token has a space in it.
        is_named = re.search(r"(?i)[a-z][_.-]?(?:secret|key)$", name["name"]) or name["name"] == "SECRET"
        return bool(is_named) and value[0].islower() and len(value) >= 12
    if name["name"].lower() in ("token", "secret", "credentials"):
        return len(value) >= 6 and (len(value) >= 20 or not is_wordlike(value))
    return len(value) >= 6


def _stands_out(value: str, name: re.Match[str], kind: str) -> bool:
    """Whether a value is a credential by its looks, where little else says so."""
    has_both = re.search(r"\d", value) and re.search(r"[A-Za-z]", value)
    is_name = re.fullmatch(r"[a-z]+\d?(?:[/_.-][a-z]+\d?)+|[A-Z]{2,5}-?\d+|.*-[a-z]+ed", value[:_JUDGED_LENGTH])
    is_given_key = kind == "secret" and name["name"].lower().endswith("key") and re.search(r"[:=]|is", name["sign"])
    shortest = 6 if kind == "password" or is_given_key else 12
    return bool(has_both) and len(value) >= shortest and " " not in value and not is_name and not is_wordlike(value)
