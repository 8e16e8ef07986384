"""Storing what a repository's history teaches. Each commit is stored once, and a reverted one gives way."""

from __future__ import annotations

import uuid

from pensyve.memory.operation import Operation
from pensyve.memory.write import indexing, writing
from pensyve.memory.write.changes import supersede
from pensyve.models.commits import COMMIT, CommitLesson, FindNewCommits, NewCommits, StoreCommits
from pensyve.models.writes import Draft, Ingested
from pensyve.store import memories, tombstones
from pensyve.store.memories import MemoryRow


async def find_new(op: Operation, request: FindNewCommits) -> NewCommits:
    ids = {key: _memory_id(op, key) for key in request.keys}
    async with op.read() as session:
        stored = await memories.by_id(session, None, list(ids.values()))
        new = [key for key, id_ in ids.items() if id_ not in stored and not await tombstones.was_erased(session, id_)]
    return NewCommits(keys=new)


async def store(op: Operation, request: StoreCommits) -> Ingested:
    prepared = [writing.Prepared(_draft(op, lesson)) for lesson in request.lessons]
    if request.embed and not await op.model_problem():
        encoded = await indexing.encode(op, [item.draft for item in prepared])
        prepared = [writing.Prepared(item.draft, vectors) for item, vectors in zip(prepared, encoded, strict=True)]
    receipts = []
    for lesson, item in zip(request.lessons, prepared, strict=True):
        outcome = await writing.write(op, item)
        if outcome.status == "created" and outcome.row and lesson.undoes:
            await _retire_undone(op, lesson, outcome.row)
        receipts.append(outcome.receipt)
    return Ingested(receipts=receipts)


async def _retire_undone(op: Operation, lesson: CommitLesson, revert: MemoryRow) -> None:
    undone = await memories.by_id(await op.begin(), op.visible(), [_memory_id(op, key) for key in lesson.undoes])
    for row in undone.values():
        if not (row.review or row.pinned or row.id == revert.id):
            await supersede(op, row, revert)


def _draft(op: Operation, lesson: CommitLesson) -> Draft:
    return Draft.model_construct(
        id=_memory_id(op, lesson.key),
        content=lesson.text,
        entity="git history",
        source="imported",
        content_type=COMMIT,
        scope="project",
        event_time=min(lesson.at, op.now),
        when=lesson.when,
        anchors=lesson.anchors,
    )


def _memory_id(op: Operation, key: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_OID, repr((COMMIT, op.caller.project, key))))
