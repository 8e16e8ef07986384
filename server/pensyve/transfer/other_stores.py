"""Other memory tools' JSON: the MCP reference memory server's graph, and mem0's memories."""

from __future__ import annotations

import codecs
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO

import ijson

from pensyve.errors import InvalidInput
from pensyve.files import printable
from pensyve.hosts.json_lines import Json, as_object, read_lines
from pensyve.models.fields import NAME_LIMIT, time_in
from pensyve.models.transfer import Candidate
from pensyve.models.writes import Draft

_RECORD_EVENTS = 100_000
_LISTS = {"item", *(f"{name}.item" for name in ("results", "memories", "data", "items", "entities", "relations"))}
_LISTS |= {"results.results.item", "results.relations.item", "memories.results.item", "data.results.item"}


def is_known(record: Json) -> bool:
    return next(_facts(_unwrapped(record)), None) is not None


def line_records(path: Path, skipped: Counter[str]) -> Iterator[tuple[Json, int]]:
    """The objects of a JSON Lines file, each with the bytes read so far."""
    for line in read_lines(path):
        if line.record is None:
            skipped[line.problem] += 1
        else:
            yield line.record, line.end


def nested_records(path: Path) -> Iterator[tuple[Json, int]]:
    """The same for JSON documents, which hold them in a list or are one each. Only one is in memory at a time."""
    with path.open("rb") as file:
        if file.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:
            file.seek(0)
        try:
            for record in _objects(file):
                yield record, file.tell()
        except (ijson.JSONError, ValueError) as error:
            detail = error.args[0].decode("utf-8", "replace") if isinstance(error.args[0], bytes) else str(error)
            raise InvalidInput(
                f"it is not valid JSON ({detail.splitlines()[0].strip()[:80]}); nothing in it was imported."
                " Mend it or export it again"
            ) from None


def _objects(file: BinaryIO) -> Iterator[Json]:
    """The objects in a document's known lists, or else the document itself, if it is small enough to be one record."""
    outer, inner, within, room = ijson.ObjectBuilder(), None, "", _RECORD_EVENTS
    for prefix, event, value in ijson.parse(file, multiple_values=True, allow_comments=True):
        if inner is None and event == "start_map" and prefix in _LISTS:
            inner, within, room = ijson.ObjectBuilder(), prefix, 0
        if inner or (room := room - 1) > 0:
            (inner or outer).event(event, value)
        if inner and event == "end_map" and prefix == within:
            yield inner.value
            inner = None
        elif not prefix and event in ("end_map", "end_array"):
            if event == "end_map" and room > 0:
                yield outer.value
            outer, room = ijson.ObjectBuilder(), _RECORD_EVENTS


def candidates(record: Json, skipped: Counter[str]) -> Iterator[Candidate]:
    record = _unwrapped(record)
    facts = list(_facts(record))
    if not facts:
        skipped["a record that holds no memory"] += 1
    elif reason := _ended(record):
        skipped[reason] += len(facts)
        return
    stamps = (_time(record.get(name)) for name in ("updated_at", "created_at", "createdAt"))
    stated = next((stamp for stamp in stamps if stamp), None)
    for entity, content in facts:
        fields = {"entity": entity[:NAME_LIMIT], "content": content, "event_time": stated, "source": "imported"}
        try:
            yield Candidate(draft=Draft.parse(fields))
        except InvalidInput:
            skipped["a text past the limit of 32 KB" if content else "an empty text"] += 1


def _unwrapped(record: Json) -> Json:
    """A dump of mem0's vector store has each memory as a point's payload."""
    return record | as_object(record.get("payload"))


def _facts(record: Json) -> Iterator[tuple[str, str]]:
    """Entity and text."""
    name = _first(record, "name")
    if name and (record.get("type") == "entity" or "observations" in record or "entityType" in record):
        given = record.get("observations") or []
        observations = given if isinstance(given, list) else [given]
        for observation in observations:
            yield name, _first(observation, "content", "text") if isinstance(observation, dict) else _text(observation)
        if not observations and (kind := _first(record, "entityType")):
            yield name, f"{name} ({kind})"
    elif relation := _first(record, "relationType", "relationship"):
        source, target = _first(record, "from", "source"), _first(record, "to", "target", "destination")
        if source and target:
            yield source, f"{source} {relation.replace('_', ' ')} {target}"
    elif text := _mem0_text(record):
        metadata, categories = as_object(record.get("metadata")), record.get("categories")
        category = _text(categories[0]) if isinstance(categories, list) and categories else ""
        subject = _first(metadata, "entity") or _first(record, "user_id", "agent_id") or category
        yield subject or _first(metadata, "category") or "mem0", text


def _mem0_text(fields: Json) -> str:
    """`memory` in its replies, `data` in its vector store and `content` in an OpenMemory export."""
    if isinstance(fields.get("memory"), str):
        return _text(fields["memory"])
    if "hash" in fields and isinstance(fields.get("data"), str):
        return _text(fields["data"])
    return _first(fields, "content", "text") if {"id", "created_at"} <= fields.keys() else ""


def _ended(record: Json) -> str | None:
    if record.get("state") in ("deleted", "archived") or record.get("event") == "DELETE" or record.get("deleted_at"):
        return "deleted or archived in the other tool"
    expiry = _time(record.get("expiration_date"))
    return "expired in the other tool" if expiry and expiry.date() < datetime.now(UTC).date() else None


def _first(record: Json, *names: str) -> str:
    return next((text for name in names if (text := _text(record.get(name)))), "")


def _text(value: Any) -> str:
    if value is None or isinstance(value, dict | list | bool):
        return ""
    return printable(value).replace("\0", "").strip()


def _time(value: Any) -> datetime | None:
    """ISO 8601, or seconds or milliseconds since 1970."""
    text = _text(value)
    try:
        if len(text) > len("20260314") and text.replace(".", "", 1).isdecimal():
            return datetime.fromtimestamp(float(text) / (1000 if float(text) > 1e11 else 1), UTC)
        return time_in(text)
    except (ValueError, OverflowError, OSError):
        return None
