"""Other memory tools' SQLite files: the Rust Pensyve's, PowerMem's and claude-mem's."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pensyve.client import Client
from pensyve.errors import InvalidInput
from pensyve.hosts.json_lines import Json, as_object
from pensyve.models.anchor import Anchor, from_root
from pensyve.models.caller import LOCAL_USER
from pensyve.models.transfer import ForeignMemory
from pensyve.store.sqlite.foreign_database import ForeignDatabase, read_only
from pensyve.transfer.encodings import UnknownFormat
from pensyve.transfer.foreign import json_files, records
from pensyve.transfer.foreign.records import first_text, first_time, text_in
from pensyve.transfer.report import Tally

_RUST_TYPES = ("semantic", "episodic", "procedural", "observation")
_SUMMARY_FIELDS = ("request", "investigated", "learned", "completed", "next_steps", "notes")
_MOST_FILES = 12
_PARTS_NAMED = 20
NO_PARTS = "--from is for a database of the Rust Pensyve or claude-mem; leave it out to import this file whole"


def memories(path: Path, client: Client, tally: Tally, part: str | None) -> list[ForeignMemory]:
    """All are read first, so that a damaged file adds nothing. `part` is one of its namespaces or projects."""
    with read_only(path) as database:
        if database.has("semantic_memories", "namespace_id", "subject", "predicate", "object"):
            found = list(_of_rust_pensyve(database, tally, part, client.caller.namespace))
        elif database.has("observations", "project", "created_at_epoch") and database.has("session_summaries"):
            found = list(_of_claude_mem(database, tally, part, client))
        elif tables := [table for table in database.columns if database.has(table, "id", "vector", "payload")]:
            if part:
                raise InvalidInput(NO_PARTS)
            found = _of_powermem(database, tally, tables)
        else:
            raise UnknownFormat(
                "it is a SQLite file, but not the Rust Pensyve's, PowerMem's or claude-mem's."
                " To bring in a store of this Pensyve, export it first"
            )
    tally.notice("the other tool's vectors, scores and counts of use are not kept")
    # A successor must not be stored before what it replaced.
    return sorted(found, key=lambda memory: memory.event_time or datetime.now(UTC))


def _chosen(kind: str, sizes: Counter[str], tally: Tally, part: str | None, *ours: str | None) -> set[str]:
    """The parts of the file to import: the one that was asked for, its only one, or those named as ours is."""
    names = ", ".join(f"{name} ({size:,})" for name, size in sizes.most_common(_PARTS_NAMED))
    if part and part not in sizes:
        raise InvalidInput(f"it has no {kind} {part!r}; give --from one of these: {names}")
    chosen = {part} if part else set(sizes) if len(sizes) == 1 else set(sizes).intersection(ours)
    if left := sum(size for name, size in sizes.items() if name not in chosen):
        tally.skipped[f"a memory of another {kind}"] += left
        tally.notice(f"the file has the {kind}s {names}; --from NAME imports one of them into the current project")
    return chosen


def _of_rust_pensyve(
    database: ForeignDatabase, tally: Tally, part: str | None, namespace: str
) -> Iterator[ForeignMemory]:
    names = {row["id"]: first_text(row, "name") for table in ("namespaces", "entities") for row in database.rows(table)}
    outcomes = {row["id"]: first_text(row, "outcome").lower() for row in database.rows("episodes")}
    rows = [(kind, row) for kind in _RUST_TYPES for row in database.rows(f"{kind}_memories")]
    began = {row["id"]: first_time(row, "valid_at", "event_time", "timestamp", "created_at") for _, row in rows}
    spaces = [names.get(row["namespace_id"]) or text_in(row["namespace_id"]) for _, row in rows]
    chosen = _chosen("namespace", Counter(spaces), tally, part, namespace)
    tally.skipped["a link between entities"] += database.count("edges")
    for (kind, row), space in zip(rows, spaces, strict=True):
        if space not in chosen:
            continue
        successor, ended, now = row.get("superseded_by"), first_time(row, "invalid_at"), datetime.now(UTC)
        yield from records.memory(
            tally.skipped,
            {"outcome": outcomes.get(row.get("episode_id")), "summary": row.get("summary")},
            key=text_in(row["id"]),
            memory_type=kind,
            content=_rust_text(kind, row),
            entity=names.get(row.get("subject") or row.get("about_entity")) or first_text(row, "instance") or kind,
            source_entity=names.get(row.get("source_entity")),
            confidence=_confidence(row.get("confidence", row.get("reliability", 1))),
            episode_key=first_text(row, "episode_id"),
            user_id=first_text(row, "user_id"),
            agent_id=first_text(row, "agent_id"),
            event_time=began[row["id"]],
            valid_until=ended or ((began.get(successor) or now) if successor else None),
            successor_key=text_in(successor),
        )


def _rust_text(kind: str, row: Json) -> str:
    if kind == "semantic":
        # It cuts a fact after its first word.
        return " ".join(dict.fromkeys((first_text(row, "predicate"), first_text(row, "object")))).strip()
    if kind != "procedural":
        return first_text(row, "content")
    # A way that failed must not read as advice.
    result = {"Failure": "This failed", "Partial": "This worked only in part"}.get(row.get("outcome", ""), "Do")
    return f"When: {first_text(row, 'trigger_text')}\n{result}: {first_text(row, 'action')}"


def _confidence(value: Any) -> float | None:
    """It was stored in single precision."""
    return min(1.0, max(0.0, round(value, 4))) if isinstance(value, int | float) else None


def _of_powermem(database: ForeignDatabase, tally: Tally, tables: list[str]) -> list[ForeignMemory]:
    tally.skipped["a user's profile, which PowerMem derived from their conversations"] += database.count(
        "user_profiles"
    )
    # PowerMem sets `updated_at` whenever a memory is read.
    rows = (
        row | as_object(row["payload"]) | {"payload": None, "updated_at": None}
        for table in tables
        for row in database.rows(table)
    )
    found = [memory for row in rows for memory in json_files.memories(row, tally.skipped, "powermem")]
    return list(records.in_scope(found, tally, several_users=records.has_several_users(found)))


def _of_claude_mem(
    database: ForeignDatabase, tally: Tally, part: str | None, client: Client
) -> Iterator[ForeignMemory]:
    """It knows a project by its folder's name, and a worktree as `folder/worktree`."""
    rows = [(table, row) for table in ("observations", "session_summaries") for row in database.rows(table)]
    projects = [first_text(row, "merged_into_project", "project").partition("/")[0] for _, row in rows]
    here = client.workspace
    ours = [client.caller.project, *([here.root.name, here.checkout.name] if here else [])]
    chosen = _chosen("project", Counter(projects), tally, part, *ours)
    tally.skipped["a prompt; `import --hosts` reads the conversations themselves"] += database.count("user_prompts")
    tally.skipped["a memory of claude-mem's server mode"] += database.count("memory_items")
    for (table, row), project in zip(rows, projects, strict=True):
        if project not in chosen:
            continue
        session, is_summary = first_text(row, "memory_session_id", "sdk_session_id"), table == "session_summaries"
        labels = {"type": row.get("type"), "concepts": _texts(row.get("concepts"))}
        yield from records.memory(
            tally.skipped,
            labels | as_object(row.get("metadata")),
            key=f"{table} {row['id']} {session}",
            memory_type="episodic" if is_summary else "observation",
            content=_summary(row) if is_summary else _observation(row),
            entity=project or "claude-mem",
            anchors=list(_anchors(_texts(row.get("files_modified")), project))[:_MOST_FILES],
            episode_key=session,
            user_id=LOCAL_USER,
            event_time=first_time(row, "created_at", "created_at_epoch"),
        )


def _summary(row: Json) -> str:
    said = ((name.replace("_", " ").capitalize(), first_text(row, name)) for name in _SUMMARY_FIELDS)
    return "\n".join(f"{name}: {text}" for name, text in said if text)


def _observation(row: Json) -> str:
    """A note that was saved by hand has its own start as a title, and a stock subtitle."""
    story, title, subtitle = first_text(row, "narrative", "text"), first_text(row, "title"), first_text(row, "subtitle")
    lines = [
        "" if story.startswith(title.removesuffix("...")) else title,
        "" if subtitle == "Manual memory" else subtitle,
        story,
        *(f"- {fact}" for fact in _texts(row.get("facts"))),
    ]
    return "\n".join(filter(None, lines))


def _texts(column: Any) -> list[str]:
    """A list in JSON, or plain text as its only item."""
    with suppress(TypeError, ValueError, RecursionError):
        column = json.loads(column)
    return [text for item in (column if isinstance(column, list) else [column]) if (text := text_in(item))]


def _anchors(paths: Iterable[str], project: str) -> Iterator[Anchor]:
    """A whole path is from where the project was then. One outside the project ties the memory to nothing."""
    for path in dict.fromkeys(path.replace("\\", "/") for path in paths):
        with suppress(InvalidInput):
            is_whole = path.startswith("/") or path[1:3] == ":/"
            yield Anchor(path=from_root(path.split(f"/{project}/", 1)[-1] if is_whole else path))
