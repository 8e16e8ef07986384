"""The memories table."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import Field
from pydantic_core import to_json

from pensyve.models.fields import normalised
from pensyve.models.metadata import Labels
from pensyve.models.record import Record
from pensyve.store import namespaces, paths
from pensyve.store.filters import LESSON, Filter, metadata_lines
from pensyve.store.protocol import Row, Session
from pensyve.text.normal_form import normal_form

_LISTS = ("anchors", "sources", "loaded_by_hosts", "when")
_WHOLE_NAMESPACE = "m.namespace = :namespace"


class MemoryRow(Record):
    """A record with what only this store knows of it."""

    seq: int = Field(exclude=True)
    digest: str = Field(exclude=True)
    embedded: bool = Field(exclude=True)
    origin: str | None = Field(default=None, exclude=True)
    """The mark that it follows when its project is split."""
    # Redaction can lengthen a text past the limit, and a stored row must always load.
    content: str
    entity: str
    metadata: Labels = {}


# Named, since Postgres cannot keep a statement prepared whose columns a migration may add to.
_SELECTED = ", ".join(f'm."{name}"' for name in MemoryRow.model_fields)


def load(row: Row) -> MemoryRow:
    lists: Row = {name: json.loads(row[name]) if row[name] else [] for name in _LISTS}
    return MemoryRow.model_validate(row | lists | {"metadata": json.loads(row["metadata"]) if row["metadata"] else {}})


def _columns(values: Mapping[str, Any]) -> dict[str, Any]:
    lists = {name: to_json(values[name]).decode() if values[name] else None for name in _LISTS if name in values}
    if "metadata" in values:
        lines = metadata_lines(values["metadata"])
        values = {**values, "metadata": f"{{{','.join(lines)}}}" if lines else None}
    return {**values, **lists}


async def insert(
    session: Session, record: Record, digest: str, origin: str | None = None, *, embedded: bool = False
) -> MemoryRow:
    fields = {name: getattr(record, name) for name in Record.model_fields}
    fields["origin"] = origin
    values = _columns(fields) | {"entity_key": normalised(record.entity), "digest": digest, "embedded": embedded}
    columns = ", ".join(f'"{name}"' for name in values)
    [row] = await session.run(
        f"INSERT INTO memories (namespace, {columns}) VALUES (:namespace, :{', :'.join(values)}) RETURNING seq",
        **values,
    )
    await paths.add(session, row["seq"], record.anchors)
    return MemoryRow.model_construct(**fields, seq=row["seq"], digest=digest, embedded=embedded)


async def update(session: Session, seqs: Sequence[int], **changes: Any) -> None:
    assignments = ", ".join(f'"{name}" = :{name}' for name in changes)
    await session.run(
        f"UPDATE memories SET {assignments} WHERE namespace = :namespace AND seq IN :seqs",
        seqs=seqs,
        **_columns(changes),
    )
    if "anchors" in changes:
        await paths.remove(session, seqs)
        for seq in seqs:
            await paths.add(session, seq, changes["anchors"])


async def select(
    session: Session,
    where: Filter | None,
    condition: str = "TRUE",
    /,
    *,
    order: str = "m.seq",
    limit: int | None = None,
    **params: Any,
) -> list[MemoryRow]:
    """The memories that pass the filter and an SQL condition on `m`. No filter means the whole namespace.

    This is for the named queries of this package. Other packages call those.
    """
    scope = where.sql if where else _WHOLE_NAMESPACE
    rows = await session.run(
        f"SELECT {_SELECTED} FROM memories m WHERE {scope} AND ({condition}) ORDER BY {order}"
        + (" LIMIT :limit" if limit else ""),
        limit=limit,
        **(where.params if where else {}) | params,
    )
    return [load(row) for row in rows]


async def count(session: Session, where: Filter | None) -> int:
    scope, params = (where.sql, where.params) if where else (_WHOLE_NAMESPACE, {})
    [row] = await session.run(f"SELECT count(*) AS n FROM memories m WHERE {scope}", **params)
    return int(row["n"])


async def by_seq(session: Session, seqs: Sequence[int]) -> dict[int, MemoryRow]:
    return {row.seq: row for row in await select(session, None, "m.seq IN :seqs", seqs=seqs)} if seqs else {}


async def by_id(session: Session, where: Filter | None, ids: Sequence[str]) -> dict[str, MemoryRow]:
    return {row.id: row for row in await select(session, where, "m.id IN :ids", order="m.id", ids=ids)} if ids else {}


async def with_text(session: Session, where: Filter | None, texts: Sequence[str]) -> list[MemoryRow]:
    """The memories that repeat one of these texts."""
    keys = await namespaces.hash_keys(session)
    digests = list({digest for key in keys[:1] for text in texts for digest in namespaces.digests(key, text)})
    rows = await select(session, where, "m.digest IN :digests", order="m.digest", digests=digests) if digests else []
    forms = set(map(normal_form, texts))
    return [row for row in rows if normal_form(row.content) in forms]


async def by_id_prefix(session: Session, where: Filter, prefix: str) -> list[MemoryRow]:
    """At most two, which is enough to tell that the prefix is ambiguous."""
    return await select(session, where, "m.id BETWEEN :first AND :last", order="m.id", limit=2, **prefix_range(prefix))


async def by_snapshot_prefix(session: Session, where: Filter | None, prefix: str) -> list[MemoryRow]:
    return await select(session, where, "m.snapshot_id BETWEEN :first AND :last", **prefix_range(prefix))


async def superseded_by(session: Session, memory_id: str) -> list[MemoryRow]:
    return await select(session, None, "m.superseded_by = :id", id=memory_id)


async def oldest(session: Session, where: Filter | None, limit: int | None = None, after: int = 0) -> list[MemoryRow]:
    """In the order that they were stored, from the one that follows the `seq` given."""
    return await select(session, where, "m.seq > :after" if after else "TRUE", limit=limit, after=after)


async def newest(session: Session, where: Filter | None, limit: int) -> list[MemoryRow]:
    return await select(session, where, order="m.seq DESC", limit=limit)


async def lessons_first(session: Session, where: Filter, limit: int) -> list[MemoryRow]:
    """The newest, with raw turns after all others."""
    return await select(session, where, order=f"({LESSON}) DESC, m.seq DESC", limit=limit)


async def unembedded(session: Session, limit: int) -> list[MemoryRow]:
    return await select(session, None, "NOT m.embedded", limit=limit)


async def count_unembedded(session: Session) -> int:
    [row] = await session.run("SELECT count(*) AS n FROM memories WHERE namespace = :namespace AND NOT embedded")
    return int(row["n"])


async def chain(session: Session, where: Filter | None, memory: MemoryRow) -> list[MemoryRow]:
    """Every memory joined to this one by corrections or offers of them, oldest first."""
    found, edge = {memory.id: memory}, [memory]
    while edge:
        ids = [row.id for row in edge]
        named = [other for row in edge for other in (row.replaces, row.superseded_by) if other]
        joined = [
            *(await by_id(session, where, named)).values(),
            *await select(session, where, "m.replaces IN :ids", order="m.replaces", ids=ids),
            *await select(session, where, "m.superseded_by IN :ids", order="m.superseded_by", ids=ids),
        ]
        edge = list({row.id: row for row in joined if row.id not in found}.values())
        found |= {row.id: row for row in edge}
    return sorted(found.values(), key=lambda row: row.seq)


def prefix_range(prefix: str) -> dict[str, Any]:
    """Bounds for `BETWEEN :first AND :last`, which uses an index in any collation, as LIKE does not."""
    lowest, highest = "00000000-0000-0000-0000-000000000000", "ffffffff-ffff-ffff-ffff-ffffffffffff"
    return {"first": prefix + lowest[len(prefix) :], "last": prefix + highest[len(prefix) :]}
