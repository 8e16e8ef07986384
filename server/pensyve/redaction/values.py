"""Tells a secret from what stands in its place: a variable, a template, a path or a plain word."""

import re
from typing import NamedTuple

MARKER = "[REDACTED]"
STAND_INS = ("password", "pass", "pwd", "token")

_PLACEHOLDER = r"""(?x)
    \$[{(].* | \$(?:env:)?(?:[A-Z_][A-Z0-9_]*|[a-z_][A-Za-z_]*|\d)(?:[/\\].*)? | \$\$.*[A-Z_]{4}
  | <.*> | <[A-Za-z_-]+(?:>\])? | [\#%]?\{\{?[\w .\[\]'"|()-]*\}*
  | %\w+% | %(?:\(\w+\))?s | :[a-z_]+ | \[[A-Za-z _]*\]?
  | [A-Z]+(?:_[A-Z0-9]+)+
  | (?:~|\.{1,2})/[\w./-]* | (?:/[a-z_.][a-z0-9_.-]*){2,}/? | (?:op|vault|env|file|arn|ssm|https?):[\w/].*
  | [\W_]* | (?i:
        (?:[a-z]+[_-]){0,3}(?:x{3,}|\*{3,}|\.{3}|…)[x*_-]*
      | (?:.*[_\ -])?(?:your|example|placeholder|redacted|here)(?:[_\ -][a-z_\ -]*)? | your[a-z]+
      | change[_-]?me | replace[_-]?me | todo | tbd
    )
"""
_KEYWORDS = """
    true false yes no on off null none nil undefined empty unset required optional hidden include omit inherit
    str string secretstr bytes int number bool boolean any text varchar await new
    bcrypt scrypt argon2 argon2i argon2id pbkdf2 md5 sha1 sha256 sha-256 sha512 scram-sha-256 base64 utf-8 oauth2
    base64url ed25519 secp256k1 1password
"""
_KEYWORD_SET = frozenset(_KEYWORDS.split())


class Secret(NamedTuple):
    """Where a credential lies in a text."""

    start: int
    end: int
    kind: str


def is_placeholder(value: str) -> bool:
    """Whether the value only stands for a secret, or says something about one."""
    if value.startswith(MARKER[:-1]) or value.lower() in _KEYWORD_SET:
        return True
    return re.fullmatch(_PLACEHOLDER, value[:200]) is not None


def is_random(value: str) -> bool:
    """Whether letters, cases and digits alternate as they do in a generated key, and not as in a name."""
    changes = len(re.findall(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])|[a-z](?=[A-Z])", value[:200]))
    return len(value) >= 12 and changes >= 4 and changes * 6 >= len(value[:200]) and not is_placeholder(value)


def is_wordlike(value: str) -> bool:
    """Whether the value could be a word of a sentence, a small number or a quantity such as `15-minute`."""
    word = r"[^\W\d_]+(?:['’/_-][^\W\d_]+)*[!?:]?|\d{1,4}(?:\+|/\d{1,4}|-[a-z-]+|[a-z]{1,5})?|v?\d+(?:\.\d+)+"
    value = value[:200].strip("*_()")
    if value.isascii() and len(value) >= 16 and len(re.findall(r"[a-z][A-Z]", value)) * 5 > len(value):
        return False
    return re.fullmatch(word, value) is not None
