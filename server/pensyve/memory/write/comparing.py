"""How a new statement stands to what is stored: how surprising it is, and what it may replace."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pensyve.memory.operation import Operation
from pensyve.memory.search import gathering
from pensyve.models.fields import normalised
from pensyve.models.record import Statement
from pensyve.models.transfer import INSTRUCTIONS
from pensyve.ranking import conflicts
from pensyve.ranking.candidates import CandidatePool
from pensyve.ranking.conflict_weights import CONFLICT
from pensyve.ranking.matching import Match, Signals
from pensyve.ranking.query import Part, Rarity
from pensyve.ranking.scoring import Mode
from pensyve.ranking.vectors import Passage, Vectors, reopened
from pensyve.store import memories
from pensyve.text.splitting import passages, titled

MOST_CONFLICTS = 3

_DEPTH = 10
_SUSPECTS = 5
_POSTINGS = 200
_CHANGELOG = re.compile(r"(?:^|[/\\:])(?:change-?logs?|changes|history|news|release[-_ ]?notes|releases)\b", re.I)


@dataclass
class Comparison:
    surprise: float | None = None
    conflicts: list[int] = field(default_factory=list)


class Suspects(NamedTuple):
    """The stored lessons that are most like a statement."""

    seqs: list[int]
    signals: Signals
    mode: Mode
    likeness: float


async def compare(op: Operation, statement: Statement, vectors: Vectors | None) -> Comparison:
    """Runs before the write's transaction. The statement's own twin may be among the conflicts; the caller drops it."""
    found = await suspects(op, statement, vectors)
    if found is None:
        return Comparison(surprise=1.0)
    odds = conflicts.odds(found.signals, CONFLICT[found.mode]).tolist() if found.seqs else []
    flagged = sorted((pair for pair in zip(odds, found.seqs, strict=True) if pair[0] >= 0), reverse=True)
    return Comparison(min(max(1 - found.likeness, 0), 1), [seq for _, seq in flagged])


async def suspects(op: Operation, statement: Statement, vectors: Vectors | None) -> Suspects | None:
    """None when nothing stored is near. A long statement is judged by its opening."""
    opening = passages(titled(statement.entity, statement.content))[0]
    part = Part(reopened(opening, vectors) if vectors else Passage(opening), fragment=False)
    where = op.visible(lessons=True)
    async with op.read() as session:
        rarity = Rarity(*await session.index.frequencies(part.terms))
        rare = [term for term in rarity.rarest(part.terms, _POSTINGS) if rarity.document_frequency[term] <= _POSTINGS]
        seqs = await session.index.by_terms(rare, where, _DEPTH)
        if key := part.passage.key:
            seqs += await session.index.by_vector(key, where, _DEPTH)
        # What a statement was derived from is its evidence, not its rival.
        origins = {row.seq for row in (await memories.by_id(session, None, statement.sources)).values()}
        seqs = [seq for seq in dict.fromkeys(seqs) if seq not in origins]
        pool = CandidatePool(await gathering.described(op, session, where, seqs))
        if not pool.candidates:
            return None
        match = Match(part, rarity, pool.passages)
        alike = conflicts.likeness(match)
        new = _claim(statement)
        order = np.argsort(-alike, kind="stable").tolist()
        # One event does not undo another, and between an event and a fact there must be word of a change.
        events = 1 if conflicts.announces_change(new.text) else 0
        order = [at for at in order if new.episodic + pool.candidates[at].episodic <= events]
        near = {at: pool.candidates[at] for at in order[:_SUSPECTS] if _is_claim(statement)}
        rows = await memories.by_seq(session, [each.seq for each in near.values()])
    claims = {at: _claim(rows[each.seq]) for at, each in near.items() if _may_replace(statement, rows[each.seq])}
    olds = conflicts.rivals(new, claims, rarity)
    signals = conflicts.signals(new, list(olds.values()), alike[list(olds)], rarity) if olds else {}
    mode: Mode = "model" if match.read[order[:1]].all() else "words"
    return Suspects([near[at].seq for at in olds], signals, mode, float(alike.max()))


def _is_claim(statement: Statement) -> bool:
    """A raw turn, a fix and an entry of a changelog tell what happened, which stays true."""
    if statement.source not in ("captured", "imported"):
        return True
    if statement.memory_type == "episodic" or statement.signature:
        return False
    return not _CHANGELOG.search(statement.source_entity or "")


def _may_replace(new: Statement, old: Statement) -> bool:
    """The passages of one document stand side by side. So do agents' instruction files, which repeat one another."""
    one_document = new.source == old.source == "imported" and new.source_entity == old.source_entity is not None
    both_instruct = new.source == old.source == "imported" and new.content_type == old.content_type == INSTRUCTIONS
    return _is_claim(old) and not (one_document or both_instruct)


def _claim(statement: Statement) -> conflicts.Claim:
    # What is lifted from a prompt is filed by its kind, such as "instructions", whatever it is about.
    entity = "" if statement.source == "captured" else normalised(statement.entity)
    return conflicts.Claim(entity, statement.content, statement.memory_type == "episodic")
