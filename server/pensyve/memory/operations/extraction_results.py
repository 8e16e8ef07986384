"""Storing what the language model found in a part of an episode, or why it found nothing."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from pensyve.errors import InvalidInput
from pensyve.memory.operation import Operation
from pensyve.memory.write import writing
from pensyve.models.anchor import ROOT, Anchor, from_root
from pensyve.models.extraction import Finished, FinishExtraction, Lesson
from pensyve.models.writes import Draft
from pensyve.redaction.requests import redacted
from pensyve.store import extractions, memories
from pensyve.store.extractions import Extraction
from pensyve.store.filters import Filter
from pensyve.store.memories import MemoryRow

_WAITS = [timedelta(minutes=1), timedelta(minutes=10), timedelta(hours=1), timedelta(hours=6)]


async def finish(op: Operation, request: FinishExtraction) -> Finished:
    return await keep(op, op.visible(any_state=True), request)


async def keep(op: Operation, where: Filter | None, request: FinishExtraction) -> Finished:
    """The lessons and the note that their messages have been read are one transaction."""
    part = request.part
    request = redacted(request)[0] if op.settings.redact else request
    async with op.read() as session:
        found = await memories.by_id(session, where, part.messages)
    rows = sorted((row for row in found.values() if row.episode_id == part.episode_id), key=lambda row: row.seq)
    messages = {row.id: row for row in rows if row.scope_keys == rows[0].scope_keys}
    if not messages:
        return Finished(memories=0)
    if request.problem:
        await _fail(op, request)
        return Finished(memories=0)
    own = op.deriving(rows[0])
    # On a gateway, the team can see whose extractor wrote a lesson.
    own = replace(own, caller=own.caller.but(author=op.caller.author if where else None))
    async with own.read() as session:
        olds = await memories.by_id(
            session, own.visible(), [each.replaces for each in request.lessons if each.replaces]
        )
    drafts = [
        _draft(lesson, [messages[source] for source in sources], olds.get(lesson.replaces or ""))
        for lesson in request.lessons
        # A source that is missing was erased while the model was reading.
        if messages.keys() >= set(sources := lesson.sources or part.messages)
    ]
    prepared = await writing.prepare(own, drafts) if drafts else []
    async with own.running():
        session, created = await own.begin(), 0
        for item in prepared:
            created += await _write(own, item, rows[0])
        done = await extractions.progress(session, part.episode_id)
        last_seq, outcome = max(done.last_seq, rows[-1].seq), part.outcome or done.outcome
        await extractions.save(session, Extraction(episode_id=part.episode_id, last_seq=last_seq, outcome=outcome))
    return Finished(memories=created)


def _draft(lesson: Lesson, sources: list[MemoryRow], old: MemoryRow | None) -> Draft:
    first, at = sources[0], max(source.event_time for source in sources)
    # A model's guess takes the place of nothing but an earlier guess, unless a person agrees.
    gives_way = old is None or (_is_guess(old) and old.event_time <= at and old.scope_keys == first.scope_keys)
    return Draft.model_construct(
        content=lesson.content,
        entity=lesson.entity or first.entity,
        memory_type=lesson.memory_type,
        confidence=lesson.confidence,
        source="extracted",
        episode_id=first.episode_id,
        sources=[source.id for source in sources],
        event_time=at,
        when=lesson.when,
        anchors=_anchors(lesson.files) if first.project else [],
        supersedes=old.id if old else None,
        pending=not gives_way,
    )


def _is_guess(row: MemoryRow) -> bool:
    return row.source == "extracted" and not (row.review or row.pinned or row.trigger)


def _anchors(files: list[str]) -> list[Anchor]:
    """Paths with no fingerprint, since the code may have changed since the conversation."""
    paths = []
    for name in files:
        with suppress(InvalidInput):
            paths.append(from_root(name.partition("::")[0]))
    return [Anchor(path=path) for path in dict.fromkeys(paths) if path not in (ROOT, "*", "**", "**/*")]


async def _write(own: Operation, item: writing.Prepared, first: MemoryRow) -> bool:
    session, draft = await own.begin(), item.draft
    same = await memories.with_text(session, own.visible(include_archived=True), [draft.content])
    if any(row.memory_type != "episodic" for row in same):
        return False
    if draft.supersedes and not await memories.by_id(session, own.visible(), [draft.supersedes]):
        item.draft = draft.but(supersedes=None, pending=False)
    # The model has seen the likely rivals, and has said which of them is outdated.
    item.comparison.conflicts = []
    return await writing.write_derived(own, item, first)


async def _fail(op: Operation, request: FinishExtraction) -> None:
    async with op.store.write(op.caller.namespace) as session:
        done = await extractions.progress(session, request.part.episode_id)
        wait = max(_WAITS[done.failures], timedelta(seconds=request.wait_seconds)) if _WAITS[done.failures :] else None
        failed = done.but(failures=done.failures + 1, retry_at=wait and op.clock() + wait, problem=request.problem)
        await extractions.save(session, failed)
