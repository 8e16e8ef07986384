"""Other memory tools' JSON: the MCP reference memory server's graph, and mem0's and PowerMem's memories."""

from __future__ import annotations

import codecs
import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

import ijson

from pensyve.errors import InvalidInput
from pensyve.hosts.json_lines import Json, as_object, read_lines
from pensyve.models.record import Statement
from pensyve.models.transfer import Candidate, ForeignMemory
from pensyve.models.writes import Draft
from pensyve.transfer.foreign import records
from pensyve.transfer.foreign.records import first_text, first_time, text_in

_RECORD_EVENTS = 100_000
_LISTS = {"item", *(f"{name}.item" for name in ("results", "memories", "data", "items", "entities", "relations"))}
_LISTS |= {"results.results.item", "results.relations.item", "memories.results.item", "data.results.item"}
_GONE = "deleted or archived in the other tool"
_POWERMEMS_OWN = {"intelligence", "memory_management", "importance_score", "access_count", "processing_applied"}
_POWERMEMS_OWN |= {"search_count", "last_searched_at", "should_forget", "marked_for_forgetting_at"}


def is_known(record: Json) -> bool:
    return next(_facts(_unwrapped(record)), None) is not None


def memories_in(
    path: Path, skipped: Counter[str], *, is_lines: bool, progress: Callable[[int], None] = lambda _: None
) -> Iterator[ForeignMemory]:
    """`progress` is told how many bytes are read."""
    for record, position in _line_records(path, skipped) if is_lines else nested_records(path):
        progress(position)
        yield from memories(record, skipped)


def _line_records(path: Path, skipped: Counter[str]) -> Iterator[tuple[Json, int]]:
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


def memories(record: Json, skipped: Counter[str], tool: str = "mem0") -> Iterator[ForeignMemory]:
    """One with no subject is filed under the tool's name."""
    record = _unwrapped(record)
    facts = list(_facts(record))
    if not facts:
        skipped["a record that holds no memory"] += 1
    elif reason := _ended(record):
        skipped[reason] += len(facts)
        return
    given = as_object(record.get("metadata"))
    labels = {name: record.get(name) for name in ("category", "categories", "actor_id", "role")}
    labels |= {name: value for name, value in given.items() if name not in _POWERMEMS_OWN}
    scope = {name: first_text(record, name) for name in ("user_id", "agent_id", "run_id")}
    for entity, content in facts:
        yield from records.memory(
            skipped,
            labels,
            key=hashlib.sha256(repr((text_in(record.get("id")), scope, entity, content)).encode()).hexdigest(),
            content=content,
            entity=entity or tool,
            event_time=first_time(record, "updated_at", "created_at", "createdAt"),
            is_archived=True in (record.get("should_forget"), given.get("should_forget")),
            **scope,
        )


def candidates(shared: Iterable[ForeignMemory], skipped: Counter[str]) -> Iterator[Candidate]:
    """These are known by their text, as those that release 1.0.0 imported are, so a corrected one does not return."""
    for memory in shared:
        if memory.is_archived:
            skipped[_GONE] += 1
        else:
            said = {name: getattr(memory, name) for name in Statement.model_fields}
            yield Candidate(draft=Draft.model_construct(**said, event_time=memory.event_time))


def _unwrapped(record: Json) -> Json:
    """A dump of mem0's vector store has each memory as a point's payload."""
    return record | as_object(record.get("payload"))


def _facts(record: Json) -> Iterator[tuple[str, str]]:
    """Entity and text."""
    name = first_text(record, "name")
    if name and (record.get("type") == "entity" or "observations" in record or "entityType" in record):
        given = record.get("observations") or []
        observations = given if isinstance(given, list) else [given]
        for observation in observations:
            yield (
                name,
                first_text(observation, "content", "text") if isinstance(observation, dict) else text_in(observation),
            )
        if not observations and (kind := first_text(record, "entityType")):
            yield name, f"{name} ({kind})"
    elif relation := first_text(record, "relationType", "relationship"):
        source, target = first_text(record, "from", "source"), first_text(record, "to", "target", "destination")
        if source and target:
            yield source, f"{source} {relation.replace('_', ' ')} {target}"
    elif text := _mem0_text(record):
        metadata, categories = as_object(record.get("metadata")), record.get("categories")
        category = text_in(categories[0]) if isinstance(categories, list) and categories else ""
        subject = first_text(metadata, "entity") or first_text(record, "user_id", "agent_id") or category
        yield subject or first_text(metadata, "category"), text


def _mem0_text(fields: Json) -> str:
    """`memory` in its replies, `data` in its vector store and `content` in an OpenMemory export."""
    if isinstance(fields.get("memory"), str):
        return text_in(fields["memory"])
    if "hash" in fields and isinstance(fields.get("data"), str):
        return text_in(fields["data"])
    return first_text(fields, "content", "text") if {"id", "created_at"} <= fields.keys() else ""


def _ended(record: Json) -> str | None:
    if record.get("state") in ("deleted", "archived") or record.get("event") == "DELETE" or record.get("deleted_at"):
        return _GONE
    expiry = first_time(record, "expiration_date")
    return "expired in the other tool" if expiry and expiry.date() < datetime.now(UTC).date() else None
