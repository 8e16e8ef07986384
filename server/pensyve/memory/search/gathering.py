"""Collecting the candidates that the index's arms offer for a query."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from pensyve.memory.operation import Operation
from pensyve.models.tuning import Tuning
from pensyve.ranking import dates
from pensyve.ranking.candidates import RecallCandidate, fuse
from pensyve.ranking.query import Part, Query, Rarity
from pensyve.ranking.vectors import pack
from pensyve.retention import retention
from pensyve.store import candidates
from pensyve.store.candidates import Description
from pensyve.store.filters import Filter
from pensyve.store.protocol import Session
from pensyve.text.splitting import titled
from pensyve.text.terms import links

Offers = list[tuple[str, list[int]]]
"""Each arm's name with its memories, best first. An arm appears once for each part of the query."""

# The lexical arm's time grows with the postings that it reads, and the commonest terms choose least.
_POSTINGS = 1200
_MOST_TERMS = 32
_WITH_NEIGHBOURS = 0.32
_MOSTLY_TURNS = 0.5


async def gather(
    op: Operation, session: Session, query: Query, where: Filter, tuning: Tuning, size: int, *, context: bool
) -> tuple[list[RecallCandidate], Offers]:
    """The `size` best. With `context`, also their neighbours in their episodes, and memories of the dates named."""
    offers = await _offers(session, query, where, tuning, size)
    fused = _fused(query, offers, tuning, size)
    found = await described(op, session, where, fused)
    if sum(each.turn for each in found) > _MOSTLY_TURNS * size:
        # Turns outnumber lessons many times over, and must not take all their places.
        lessons = await _offers(session, query, replace(where, lessons=True), tuning, size)
        more, offers = _fused(query, lessons, tuning, size), offers + lessons
    else:
        more = []
    if context:
        if talk := [each.seq for each in found[: round(_WITH_NEIGHBOURS * size)] if each.episode]:
            offers.append(("neighbours", await candidates.neighbours(session, talk)))
            more += offers[-1][1]
        for period in query.periods:
            offers.append(("date", await _during(session, query, where, period, size // 2 + 1)))
            more += offers[-1][1]
    return found + await described(op, session, where, sorted(set(more).difference(fused))), offers


async def _offers(session: Session, query: Query, where: Filter, tuning: Tuning, size: int) -> Offers:
    offers: Offers = []
    depth = size if len(query.parts) == 1 else size // 2 + 1
    for part in query.parts:
        key = part.passage.key
        if key and tuning.weight("vector"):
            offers.append(("vector", await session.index.by_vector(key, where, depth)))
        if tuning.weight("lexical"):
            offers.append(("lexical", await _by_terms(session, query.rarity, part, where, depth)))
        if tuning.weight("graph"):
            offers.append(("graph", await _by_links(session, part, where, depth)))
    return offers


async def _by_terms(session: Session, rarity: Rarity, part: Part, where: Filter, depth: int) -> list[int]:
    rarest = rarity.rarest(part.terms, _POSTINGS)[:_MOST_TERMS]
    found = await session.index.by_terms(rarest, where, depth)
    # The filter may hide every holder of the rare terms, and with no vectors nothing else would fill their places.
    if len(found) < depth and not part.passage.key:
        stored = rarity.rarest(part.terms, rarity.memories * _MOST_TERMS)[:_MOST_TERMS]
        if len(stored) > len(rarest):
            return await session.index.by_terms(stored, where, depth)
    return found


async def _by_links(session: Session, part: Part, where: Filter, depth: int) -> list[int]:
    """Memories that mention what the query names, then those that share an entity, file or identifier with them."""
    named = list(dict.fromkeys([*links(part.passage.text), *part.terms]))[:_MOST_TERMS]
    direct = await session.index.by_links(named, where, depth)
    texts = await candidates.texts(session, direct[:3])
    shared = {link: None for text in texts.values() for link in links(text.content, text.entity)}
    joined = await session.index.by_links(list(shared), where, depth) if len(direct) < depth else []
    return list(dict.fromkeys(direct + joined))[:depth]


async def _during(session: Session, query: Query, where: Filter, period: dates.Period, limit: int) -> list[int]:
    found = await candidates.during(session, where, *period, limit)
    if len(found) < limit:
        return found
    since, until = max(period.start, where.since or period.start), min(period.end, where.until or period.end)
    within = await _offers(session, query, replace(where, since=since, until=until), Tuning(), limit)
    return _fused(query, within, Tuning(), limit) or found


def _fused(query: Query, offers: Offers, tuning: Tuning, size: int) -> list[int]:
    """Each part is fused by itself, so that a memory which answers one line is not outvoted by the others."""
    arms = max(len({arm for arm, _ in offers}), 1)
    weighted = [(tuning.weight(arm), found) for arm, found in offers]
    if len(query.parts) == 1:
        return fuse(weighted, tuning.rrf_k)[:size]
    leaders = [seq for _, found in offers for seq in found[: size // (4 * arms) + 1]]
    return list(dict.fromkeys(leaders + fuse(weighted, tuning.rrf_k)[:size]))


async def described(op: Operation, session: Session, where: Filter, seqs: Sequence[int]) -> list[RecallCandidate]:
    rows = await candidates.describe(session, where, seqs) if seqs else []
    pending = await candidates.texts(session, [row.seq for row in rows if row.payload is None])
    packed = {seq: pack(titled(text.entity, text.content), text.when).payload for seq, text in pending.items()}
    return [_candidate(row, packed, op.now) for row in rows]


def _candidate(row: Description, packed: dict[int, bytes], now: datetime) -> RecallCandidate:
    seq, payload, speaker, episode, previous, time, kind, strength, confirmed_at, lesson, fix, lifted = row
    activation = (retention(kind, strength, _time(confirmed_at), now) + min(strength / 3, 1)) / 2
    payload = packed[seq] if payload is None else payload
    return RecallCandidate(
        seq, payload, speaker, episode, previous, _time(time), kind == "episodic", not lesson, activation, fix, lifted
    )


def _time(stored: datetime | str) -> datetime:
    return datetime.fromisoformat(stored) if isinstance(stored, str) else stored
