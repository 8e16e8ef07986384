"""The export format: JSON Lines, between a header that names the version and a footer that counts the entries."""

from __future__ import annotations

import json
from collections.abc import AsyncIterator, Iterator
from datetime import UTC, datetime
from typing import Any, BinaryIO, NamedTuple

from pensyve.client import Client
from pensyve.errors import InvalidInput
from pensyve.models import export
from pensyve.models.base import M, Model
from pensyve.models.export import Export, Origin, Page
from pensyve.text.control import readable_json

FORMAT = "pensyve-export"
VERSION = 1

_KINDS: dict[str, tuple[str, type[Model]]] = {
    "project": ("projects", export.ProjectEntry),
    "entity": ("entities", export.EntityEntry),
    "episode": ("episodes", export.EpisodeEntry),
    "memory": ("memories", export.MemoryEntry),
    "conflict": ("conflicts", export.ConflictEntry),
    "tombstone": ("tombstones", export.TombstoneEntry),
}
_LONGEST_LINE = 2**20
# Well under a gateway's limit for one request.
_PAGE_BYTES = 400_000
_UNCHANGED = "nothing was imported"


async def export_lines(client: Client) -> AsyncIterator[str]:
    """Each line ends with a newline. If the store fails on the way there is no footer, so no import accepts it."""
    exported, count = await client.call(Export()), 0
    began = datetime.now(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")
    yield _line("header", {"format": FORMAT, "version": VERSION, "exported_at": began, **exported.origin.public()})
    while True:
        for kind, (section, _) in _KINDS.items():
            for entry in getattr(exported.page, section):
                count += 1
                yield _line(kind, entry.public())
        if exported.next is None:
            break
        exported = await client.call(Export(bookmark=exported.next))
    yield _line("footer", {"entries": count})


def _line(kind: str, fields: dict[str, Any]) -> str:
    return readable_json({"type": kind, **fields}) + "\n"


class Checked(NamedTuple):
    origin: Origin
    projects: list[export.ProjectEntry]


def check(file: BinaryIO) -> Checked:
    """Read the whole export, and raise unless every line of it is there and valid."""
    lines = _objects(file)
    _, _, header = next(lines, (0, 0, {}))
    if header.get("format") != FORMAT:
        raise InvalidInput(f"this is not a Pensyve export, which starts with a header line; {_UNCHANGED}")
    if str(header.get("version")) != str(VERSION):
        raise InvalidInput(
            f"the export's version is {str(header.get('version'))[:20]}, and this Pensyve reads {VERSION};"
            f" {_UNCHANGED}. Upgrade Pensyve"
        )
    origin, projects = _parsed(Origin, 1, header), list[export.ProjectEntry]()
    for count, (number, _, fields) in enumerate(lines):
        if fields.get("type") == "footer":
            _check_end(fields.get("entries"), count, next(lines, None))
            return Checked(origin, projects)
        if str(fields.get("type")) not in _KINDS:
            raise InvalidInput(f"line {number} of the export has an unknown type; {_UNCHANGED}. Mend that line")
        if isinstance(entry := _parsed(_KINDS[fields["type"]][1], number, fields), export.ProjectEntry):
            projects.append(entry)
    raise InvalidInput(f"the export is truncated: it has no footer line; {_UNCHANGED}. Export or copy it again")


def _check_end(promised: object, count: int, following: tuple[int, int, object] | None) -> None:
    if str(promised) != str(count):
        raise InvalidInput(
            f"the export is incomplete or was edited: it has {count} entries and its footer says {str(promised)[:20]};"
            f" {_UNCHANGED}. Export it again, or correct the footer if you meant the change"
        )
    if following:
        raise InvalidInput(
            f"line {following[0]} comes after the export's footer; {_UNCHANGED}. Import each export as its own file"
        )


def pages(file: BinaryIO) -> Iterator[Page]:
    """The entries of a checked export, but for its projects."""
    sections: dict[str, list[Model]] = {}
    size = count = 0
    for number, length, fields in _objects(file):
        section, kind = _KINDS.get(str(fields.get("type")), ("projects", Model))
        if section == "projects":
            continue
        if count and (count == export.PAGE_ENTRIES or size + length > _PAGE_BYTES or section not in sections):
            yield Page().but(**sections)
            sections, size, count = {}, 0, 0
        sections.setdefault(section, []).append(_parsed(kind, number, fields))
        size, count = size + length, count + 1
    if count:
        yield Page().but(**sections)


def _objects(file: BinaryIO) -> Iterator[tuple[int, int, dict[str, Any]]]:
    """Each line's number, length and object, from the start of the file."""
    file.seek(0)
    for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE), b""), 1):
        try:
            text = line.decode("utf-8-sig").strip(" \t\r\n\x1a")
            if not text:
                continue
            fields = json.loads(text)
        except (ValueError, RecursionError):
            fields = None
        if not isinstance(fields, dict):
            cut = not line.endswith(b"\n") and b"\r" not in line and len(line) < _LONGEST_LINE
            fault = (
                f"is truncated in line {number}" if cut else f"is damaged: line {number} is not one whole JSON object"
            )
            raise InvalidInput(f"the export {fault}; {_UNCHANGED}. Export or copy it again")
        yield number, len(line), fields


def _parsed(kind: type[M], number: int, fields: dict[str, Any]) -> M:
    try:
        return kind.parse(fields)
    except InvalidInput as error:
        raise InvalidInput(f"line {number} of the export is not valid: {error}; {_UNCHANGED}. Mend that line") from None
