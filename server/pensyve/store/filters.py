"""Which memories a read may see, as SQL: a hidden row never takes a result's place."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from pensyve.models.anchor import from_root
from pensyve.models.caller import LOCAL_USER, Caller
from pensyve.models.fields import HostName, MemoryType, Source, normalised
from pensyve.models.metadata import Labels, pair
from pensyve.store.paths import tied_to

_START_OF_TIME = datetime(1970, 1, 1, tzinfo=UTC)
END_OF_TIME = datetime(9999, 12, 31, tzinfo=UTC)

NOT_WITHDRAWN = "m.forgotten_at IS NULL AND (m.review IS NULL OR m.review <> 'rejected')"
LIVE = f"{NOT_WITHDRAWN} AND m.superseded_by IS NULL"
"""The SQL for `Record.live`. An archived memory is live, though recall leaves it out."""
LESSON = "NOT (m.memory_type = 'episodic' AND m.source IN ('captured', 'imported'))"

# Any later correction in the chain can end a memory's validity: a backdated one may reach past its own predecessor.
_NOT_ENDED = """(m.superseded_by IS NULL OR NOT EXISTS (
    WITH RECURSIVE later (successor, valid_until, superseded_at) AS (
        SELECT m.superseded_by, m.valid_until, m.superseded_at
        UNION
        SELECT n.superseded_by, n.valid_until, n.superseded_at
        FROM later JOIN memories n ON n.namespace = :namespace AND n.id = later.successor)
    SELECT 1 FROM later WHERE later.valid_until <= :as_of AND later.superseded_at <= :known_at))"""

# The shared memories that this user has put one of their own in place of. They return if that one is withdrawn.
_NOT_OVERRIDDEN = """m.id NOT IN (
    SELECT CASE c.kept WHEN c.newer THEN c.older ELSE c.newer END
    FROM conflicts c JOIN memories k ON k.namespace = :namespace AND k.id = c.kept
    WHERE c.namespace = :namespace AND c.kept IS NOT NULL AND k.user_id = :user_id
    AND k.forgotten_at IS NULL AND (k.review IS NULL OR k.review <> 'rejected'){then})"""
_KEPT_THEN = " AND k.event_time <= :as_of AND k.recorded_at <= :known_at"

_OPTIONAL = {
    "entity": "m.entity_key = :entity",
    "types": "m.memory_type IN :types",
    "sources": "m.source IN :sources",
    "min_confidence": "m.confidence >= :min_confidence",
    "since": "m.event_time >= :since",
    "until": "m.event_time <= :until",
    "excluded": "NOT (m.id IN :excluded)",
    "pinned": "m.pinned",
    "pending": "m.review = 'pending'",
    "lessons": LESSON,
    "open_episode": "(m.episode_id IS NULL OR m.episode_id <> :open_episode OR m.event_time < :compacted_at)",
    "host": "(m.loaded_by_hosts IS NULL OR m.loaded_by_hosts NOT LIKE :host)",
}


@dataclass(frozen=True)
class Filter:
    """By default, the live memories that the caller can see. `sql` speaks of the memories table as `m`."""

    caller: Caller
    entity: str | None = None
    types: Sequence[MemoryType] | None = None
    sources: Sequence[Source] | None = None
    min_confidence: float | None = None
    as_of: datetime | None = None
    known_at: datetime | None = None
    since: datetime | None = None
    until: datetime | None = None
    files: Sequence[str] | None = None
    """Only what is tied to these paths, to a folder or a glob that covers one, or to something under one."""
    metadata: Labels | None = None
    """Only what has each of these values."""
    host: HostName | None = None
    """Leave out what this host loads by itself."""
    open_episode: str | None = None
    """Leave out what this episode has said since `compacted_at`, or else since it began."""
    compacted_at: datetime | None = None
    excluded: Sequence[str] = ()
    """The ids of memories to leave out."""
    pinned: bool = False
    pending: bool = False
    lessons: bool = False
    """Leave out the raw turns of captured and imported conversations."""
    include_archived: bool = False
    include_superseded: bool = False
    any_state: bool = False
    """Also what was corrected, forgotten, rejected or archived."""

    @cached_property
    def sql(self) -> str:
        clauses = [scope_sql(self._viewer, "m"), *(sql for name, sql in _OPTIONAL.items() if getattr(self, name))]
        if self.files:
            clauses.append(self._tied[0])
        # Unlike LIKE, `replace` minds case in both databases.
        clauses += [f"replace(m.metadata, :{name}, '') <> m.metadata" for name in self._pairs]
        if is_past := bool(self.as_of or self.known_at):
            clauses.append("m.event_time <= :as_of AND m.recorded_at <= :known_at")
            clauses += [] if self.include_superseded else [_NOT_ENDED]
        if self.any_state:
            return " AND ".join(clauses)
        if self.caller.user_id not in (None, LOCAL_USER):
            clauses.append(_NOT_OVERRIDDEN.format(then=_KEPT_THEN if is_past else ""))
        if is_past:
            # Archiving is about reach today, and says nothing of what was true or believed then.
            clauses.append(NOT_WITHDRAWN)
        else:
            clauses.append(NOT_WITHDRAWN if self.include_superseded else LIVE)
            if not self.include_archived:
                clauses.append("m.archived_at IS NULL")
        return " AND ".join(clauses)

    @cached_property
    def params(self) -> dict[str, Any]:
        params = scope_params(self.caller) | {name: value for name in _OPTIONAL if (value := getattr(self, name))}
        if self.files:
            params |= self._tied[1]
        params |= self._pairs
        if self.host:
            params["host"] = f'%"{self.host}"%'
        if self.open_episode:
            params["compacted_at"] = self.compacted_at or _START_OF_TIME
        if self.entity:
            params["entity"] = normalised(self.entity)
        if self.as_of or self.known_at:
            params |= {"as_of": self.as_of or END_OF_TIME, "known_at": self.known_at or END_OF_TIME}
        return params

    @property
    def _viewer(self) -> Caller:
        """Another project's paths count from its own root, so they say nothing of this one's files."""
        return self.caller.but(also_sees=()) if self.files else self.caller

    @cached_property
    def _pairs(self) -> dict[str, str]:
        return {f"pair{number}": line for number, line in enumerate(metadata_lines(self.metadata or {}))}

    @cached_property
    def _tied(self) -> tuple[str, dict[str, Any]]:
        return tied_to([from_root(name.partition("::")[0]) for name in self.files or []])


def scope_sql(caller: Caller, table: str) -> str:
    """A row is visible when each key that it has equals the caller's."""
    tests = {key: f"{table}.{key} IS NULL OR {table}.{key} = :{key}" for key in _scope_keys(caller)}
    if caller.all_runs:
        for key in ["run_id"] if caller.agent_id else ["run_id", "agent_id"]:
            tests[key] += f" OR {table}.user_id = :user_id"
    if caller.also_sees and "project" in tests:
        tests["project"] += f" OR {table}.project IN :also_sees OR {table}.origin IN :also_sees"
    return " AND ".join([f"{table}.namespace = :namespace", *(f"({test})" for test in tests.values())])


def scope_params(caller: Caller) -> dict[str, Any]:
    return _scope_keys(caller) | ({"also_sees": caller.also_sees} if caller.also_sees else {})


def _scope_keys(caller: Caller) -> dict[str, Any]:
    keys = {"user_id": caller.user_id, "agent_id": caller.agent_id, "run_id": caller.run_id}
    return keys if caller.all_projects else {"project": caller.project, **keys}


def metadata_lines(labels: Labels) -> list[str]:
    """Each pair as it is stored. JSON text holds no raw line break, so one is found only as a whole pair."""
    return [f"\n{pair(key, value)}\n" for key, value in labels.items()]


def like_escaped(text: str) -> str:
    """The text as a pattern that matches only itself under `LIKE ... ESCAPE '!'`."""
    return re.sub(r"[!%_]", r"!\g<0>", text)
