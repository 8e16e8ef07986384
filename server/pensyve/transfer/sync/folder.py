"""The folder `.pensyve/memories`: one Markdown file for each shared memory.

A file is never deleted, only emptied to a stub that is the same on every branch. Git takes a deletion beside a
similar new file for a rename, and two branches that corrected one memory would then conflict.
"""

from __future__ import annotations

import re
import stat
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, field_validator

from pensyve.errors import InvalidInput
from pensyve.files import decoded, printable
from pensyve.models.anchor import MOST_ANCHORS, Anchor
from pensyve.models.base import Model
from pensyve.models.fields import CONTENT_LIMIT, NAME_LIMIT, Confidence, Content, Cues, Name, Time, WholeId
from pensyve.models.record import Record
from pensyve.text import front_matter

FOLDER = ".pensyve/memories"

_LARGEST = 4 * CONTENT_LIMIT
_STUB = "---\nremoved: true\n---\n"
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_MERGE_MARKER = re.compile(r"^(?:<{7}|>{7}) ", re.MULTILINE)


class SharedMemory(Model):
    """What a file may say. It has no say in review, source or scope."""

    prose = ("content", "entity", "trigger", "when")

    content: Content
    entity: Name
    type: Literal["semantic", "episodic", "procedural", "observation"] = "semantic"
    date: Time | None = None
    confidence: Confidence = 0.8
    pinned: bool = False
    trigger: Name | None = None
    when: Cues = []
    replaces: list[WholeId] = []
    anchors: list[Anchor] = Field(default=[], max_length=MOST_ANCHORS)

    @field_validator("when", "replaces", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value


@dataclass(frozen=True)
class SharedFile:
    name: str
    id: str
    memory: SharedMemory | None
    """None once it is removed."""


@dataclass
class Folder:
    path: Path
    files: list[SharedFile] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)
    """Why a file was not read, by its name."""

    @classmethod
    def read(cls, root: Path) -> Folder:
        folder = cls(root / FOLDER)
        for place in (folder.path.parent, folder.path):
            if place.is_symlink() or (place.exists() and not place.is_dir()):
                raise InvalidInput(f"{printable(place)} is a link or a file, so sync will not use it; make it a folder")
        for path in sorted(folder.path.iterdir()) if folder.path.exists() else []:
            if not path.name.startswith(".") and path.name.lower() != "readme.md":
                try:
                    folder.files.append(_read(path))
                except (InvalidInput, front_matter.PastLimit, OSError) as error:
                    folder.refused[path.name] = str(getattr(error, "strerror", None) or error)
        return folder

    def write(self, name: str, record: Record, replaces: Sequence[str]) -> None:
        """Only what hardly changes is written, so that two branches that add one memory add the same bytes."""
        fields: dict[str, Any] = {
            "id": record.id,
            "entity": record.entity,
            "type": record.memory_type,
            "date": record.event_time.isoformat(timespec="seconds").replace("+00:00", "Z"),
            "confidence": record.confidence,
            "pinned": record.pinned,
            "trigger": record.trigger,
            "when": record.when,
            "replaces": sorted(replaces),
            "anchors": [anchor.model_dump(exclude_none=True) for anchor in record.anchors],
        }
        given = {key: value for key, value in fields.items() if value or key == "confidence"}
        self._save(name, front_matter.joined(given, record.content.strip()))

    def remove(self, name: str) -> None:
        self._save(name, _STUB)

    def _save(self, name: str, text: str) -> None:
        """A rename replaces a link rather than writing through it, and a crash leaves no half of a memory."""
        self.path.mkdir(parents=True, exist_ok=True)
        temporary = self.path / f".{uuid.uuid4()}.tmp"
        try:
            temporary.write_text(text, encoding="utf-8", newline="\n")
            temporary.replace(self.path / name)
        finally:
            temporary.unlink(missing_ok=True)


def id_of(name: str) -> str:
    """A file that someone wrote by hand has an id too, the same in every clone."""
    stem = name.lower().removesuffix(".md")
    return stem if _UUID.fullmatch(stem) else str(uuid.uuid5(uuid.NAMESPACE_URL, f"{FOLDER}/{printable(name)}"))


def _read(path: Path) -> SharedFile:
    status = path.lstat()
    if not stat.S_ISREG(status.st_mode) or path.suffix.lower() != ".md":
        raise InvalidInput("it is not a plain Markdown file")
    if status.st_size > _LARGEST:
        raise InvalidInput(f"it is past the limit of {CONTENT_LIMIT // 1024} KB for a memory; shorten it")
    text = decoded(path.read_bytes())
    if len(_MERGE_MARKER.findall(text)) > 1:
        raise InvalidInput("it holds merge conflict markers; settle the conflict")
    fields, body, _ = front_matter.split(text)
    if not fields and text.lstrip().startswith("---"):
        raise InvalidInput("its front matter is not valid; mend the lines between the two ---")
    # A renamed file keeps its id. A copy that was made to start a new memory does not.
    stated = fields.get("id")
    renamed = isinstance(stated, str) and _UUID.fullmatch(stated) and not (path.parent / f"{stated}.md").exists()
    file_id = str(stated) if renamed and not _UUID.fullmatch(path.stem) else id_of(path.name)
    if fields.get("removed") in ("true", "True", "yes"):
        return SharedFile(path.name, file_id, None)
    given = {key: value for key, value in fields.items() if value not in ("", "null", "~")}
    defaults = {"entity": printable(path.stem)[:NAME_LIMIT]}
    return SharedFile(path.name, file_id, SharedMemory.parse(defaults | given | {"content": body.strip()}))
