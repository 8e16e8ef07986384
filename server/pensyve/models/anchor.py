"""What ties a memory to code, and the paths and globs that say where it applies."""

import posixpath
import re

from pydantic import BaseModel, ConfigDict, Field

from pensyve.errors import InvalidInput

MOST_ANCHORS = 50
LONGEST_PATH = 1024
ROOT = "."
PERSONAL_HAS_NO_FILES = "a personal memory is for all projects, so it cannot have files; leave out one of them"

# Each star multiplies the time that a match can take.
_MOST_STARS = 5
# Square brackets stand for themselves, since web frameworks put them in the names of folders.
_WILDCARD = re.compile(r"((?<![^/])\*\*/|\*+|\?|\{[^{}/,]*(?:,[^{}/,]*)+\})")


class Anchor(BaseModel):
    """A file, or a symbol in it, as it was when a memory was stated. It holds hashes and no source text.

    With no fingerprint it is a path or a glob that only says where the memory applies, and is never checked.
    """

    model_config = ConfigDict(frozen=True, defer_build=True)

    path: str = Field(
        min_length=1, max_length=LONGEST_PATH, description="From the project's root, with forward slashes"
    )
    symbol: str | None = Field(default=None, max_length=512, description="A dotted name, such as `Session.close`")
    fingerprint: str = Field(
        default="", max_length=128, description="A hash of the code, without its comments and layout"
    )
    checksum: str | None = Field(default=None, max_length=128, description="A hash of the whole file's bytes")
    commit: str | None = Field(
        default=None, pattern=r"^[0-9a-f]{40,64}$", description="HEAD at the time, from which renames are followed"
    )

    def __str__(self) -> str:
        return f"{self.path}::{self.symbol}" if self.symbol else self.path


def checkable(anchors: list[Anchor]) -> list[Anchor]:
    """Only these go to a client, since a plugin of release 1.0.0 would flag any other as changed or missing."""
    return [anchor for anchor in anchors if anchor.fingerprint]


def from_root(name: str) -> str:
    """A path or a glob in its one spelling, as far as that can be told without the project's files."""
    path = posixpath.normpath(name.strip().replace("\\", "/"))
    if re.match(r"/|~/|[A-Za-z]:/|\.\.(?:/|$)", path):
        raise InvalidInput(f"files: {name[:200]!r} is outside the project; give a path from the project's root")
    if len(path) > LONGEST_PATH:
        raise InvalidInput(f"files holds a path of more than {LONGEST_PATH:,} characters; give a folder or a glob")
    if _WILDCARD.search(path) and not is_glob(path):
        raise InvalidInput(f"files: {name[:200]!r} has more than {_MOST_STARS} wildcards; give several simpler globs")
    return path


def is_glob(path: str) -> bool:
    wildcards = _WILDCARD.findall(path)
    return bool(wildcards) and sum(wildcard != "?" for wildcard in wildcards) <= _MOST_STARS


def glob_folder(glob: str) -> str:
    """The deepest folder that holds all that the glob can match."""
    return posixpath.dirname(_WILDCARD.split(glob)[0]) or ROOT


def glob_pattern(glob: str) -> str:
    """A regular expression that Python and Postgres read alike.

    As in `.gitignore`, a glob with no slash matches at any depth, and one that matches a folder takes all under it.
    """
    parts = _WILDCARD.split(glob)
    body = "".join(_wildcard(part) if number % 2 else _literal(part) for number, part in enumerate(parts))
    return f"{'^' if '/' in glob else '(^|/)'}{body}(/|$)"


def _wildcard(text: str) -> str:
    if text.startswith("{"):
        choices = (re.sub(r"(?:\\\*)+", "[^/]*", _literal(choice), count=1) for choice in text[1:-1].split(","))
        return f"({'|'.join(choices)})"
    return {"**/": "(.*/)?", "?": "[^/]"}.get(text, "[^/]*")


def _literal(text: str) -> str:
    return re.sub(r"[\\^$.|?*+()\[\]{}]", r"\\\g<0>", text)
