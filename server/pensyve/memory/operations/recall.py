"""Recall: for a query, grouped by episode, and for a prompt."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from pensyve.memory import contradictions, pending_review
from pensyve.memory.operation import Operation, derived_id
from pensyve.memory.operations import recent
from pensyve.memory.search import injection, search
from pensyve.memory.search.query import prepare_query
from pensyve.memory.views import view
from pensyve.models.fields import MOST_RESULTS
from pensyve.models.memory import Memory, Recalled
from pensyve.models.reads import Group, Grouped, Recall, RecallGrouped, Relevant, Search
from pensyve.models.tuning import Tuning
from pensyve.store import memories
from pensyve.store.filters import Filter
from pensyve.store.memories import MemoryRow
from pensyve.store.protocol import Session

_FILTERS = (
    "entity",
    "types",
    "sources",
    "min_confidence",
    "as_of",
    "known_at",
    "since",
    "until",
    "include_archived",
    "include_superseded",
)


async def recall(op: Operation, request: Recall) -> Recalled:
    return (await _search(op, request))[0]


async def recall_grouped(op: Operation, request: RecallGrouped) -> Grouped:
    recalled, rows = await _search(op, request)
    by_episode: dict[str, list[Memory]] = {}
    for _, memory in sorted(zip(rows, recalled.memories, strict=True), key=lambda p: (p[0].event_time, p[0].seq)):
        by_episode.setdefault(_episode_of(memory) or memory.id, []).append(memory)
    groups = [
        Group(
            session_id=_episode_of(members[0]),
            session_time=members[0].event_time,
            group_score=max(memory.score or 0 for memory in members),
            memories=members,
        )
        for members in by_episode.values()
    ]
    if request.order == "relevance":
        groups.sort(key=lambda group: -group.group_score)
    return Grouped(groups=groups[: request.max_groups], notice=recalled.notice)


async def relevant(op: Operation, request: Relevant) -> Recalled:
    episode = derived_id(op, request.conversation) if request.conversation else None
    where = op.visible(host=request.host, open_episode=episode, compacted_at=request.compacted_at)
    shown = set(request.shown)
    tied: list[int] = []
    if request.files:
        async with op.read() as session:
            if not (tied := await injection.tied(session, replace(where, files=request.files), shown)):
                return Recalled(memories=[])
    query, notice = await prepare_query(op, request.prompt, subjects_only=True)
    if not (tied or query.parts):
        return Recalled(memories=[], notice=notice)
    async with op.read() as session:
        where = replace(where, excluded=await pending_review.suspended_ids(op, session))
        if tied:
            found = await injection.at_file(op, session, query, where, tied)
        else:
            found = await injection.at_prompt(op, session, query, where, request.prompt)
        return (await _answer(op, session, where, found, notice, request.limit, shown))[0]


async def _search(op: Operation, request: Search[Any]) -> tuple[Recalled, list[MemoryRow]]:
    where = op.visible(
        files=request.files, metadata=request.filters, **{name: getattr(request, name) for name in _FILTERS}
    )
    if request.lists_newest:
        recalled, rows = await recent.newest(op, where, request.limit)
    else:
        tuning = request.tuning or Tuning()
        query, notice = await prepare_query(op, request.query, with_model=tuning.mode != "lexical")
        async with op.read() as session:
            found = await search.search(op, session, query, where, request.limit, tuning, request.explain)
            recalled, rows = await _answer(op, session, where, found, notice, request.limit, set())
    if len(rows) == MOST_RESULTS:
        recalled = recalled.but(notice=f"a recall gives at most {MOST_RESULTS:,}; page through more with inspect")
    return recalled, rows


async def _answer(
    op: Operation,
    session: Session,
    where: Filter,
    found: list[search.Hit],
    notice: str | None,
    limit: int,
    shown: set[str],
) -> tuple[Recalled, list[MemoryRow]]:
    hits = {hit.seq: hit for hit in found}
    loaded = await memories.by_seq(session, [*hits, *(hit.asked for hit in found if hit.asked)])
    rows = [loaded[seq] for seq in hits if loaded[seq].id not in shown]
    pairs = await contradictions.unsettled(session, where, rows)
    rows = [row for row in contradictions.newer_first(rows, pairs) if row.id not in shown][:limit]
    views: list[Memory] = []
    score = 0.0
    # A newer memory that was moved up takes the score of the one that it leads, so that scores still descend.
    for row in reversed(rows):
        hit = hits.get(row.seq)
        score = max(score, hit.score if hit else _led_score(row, pairs, hits))
        asked = loaded[hit.asked].content if hit and hit.asked else None
        views.append(view(op, row, score=round(score, 3), explain=hit.explain if hit else None, asked=asked))
    answer = Recalled(memories=views[::-1], contradictions=contradictions.among(rows, pairs), notice=notice)
    return answer, rows


def _led_score(row: MemoryRow, pairs: list[contradictions.Pair], hits: dict[int, search.Hit]) -> float:
    return max((hits[older.seq].score for newer, older in pairs if newer.id == row.id and older.seq in hits), default=0)


def _episode_of(memory: Memory) -> str | None:
    return memory.episode_id if memory.memory_type == "episodic" else None
