"""Finding what is worth putting before the model unasked: lessons, and the exchanges of earlier conversations."""

from __future__ import annotations

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace

from pensyve.memory.operation import Operation
from pensyve.memory.search import gathering
from pensyve.memory.search.query import with_lesson_count
from pensyve.memory.search.search import Hit
from pensyve.models.tuning import Tuning
from pensyve.ranking import exchanges, gate, scoring
from pensyve.ranking.candidates import CandidatePool
from pensyve.ranking.exchanges import Exchange, Exchanges
from pensyve.ranking.query import Query
from pensyve.ranking.weights import BARS
from pensyve.store import candidates
from pensyve.store.filters import Filter
from pensyve.store.protocol import Session
from pensyve.text.excerpts import excerpt, explains, only_reports
from pensyve.text.fix_text import error_lines

_POOL = 48
_MOST_TIED = 80
_TOO_MANY_NEARER = 5
_SHOWN_AT_FILE = 400


@dataclass
class Contenders:
    query: Query
    lessons: CandidatePool
    exchanges: Exchanges
    fixes: list[int]


async def contenders(
    op: Operation, session: Session, query: Query, where: Filter, tied: Sequence[int] | None = None
) -> Contenders:
    """What the index offers for the query, or else just the memories that are `tied` to a file."""
    if tied is None:
        found, _ = await gathering.gather(op, session, query, where, Tuning(), _POOL, context=False)
    else:
        found = await gathering.described(op, session, where, tied)
    turns = {each.seq: each for each in found if each.turn}
    pairs = await candidates.exchanges(session, list(turns))
    missing = sorted({seq for pair in pairs for seq in pair if seq and seq not in turns})
    turns |= {each.seq: each for each in await gathering.described(op, session, where, missing)}
    position = {seq: at for at, seq in enumerate(turns)}
    paired = [Exchange(position.get(prompt or 0), position.get(answer or 0)) for prompt, answer in pairs]
    ongoing = where.open_episode is not None and await candidates.has_turns(session, where.open_episode)
    query = replace(await with_lesson_count(op, session, query), ongoing=ongoing)
    return Contenders(
        query,
        CandidatePool([each for each in found if not (each.turn or each.fix)]),
        Exchanges(query, CandidatePool(list(turns.values())), list(dict.fromkeys(paired))),
        [each.seq for each in found if each.fix],
    )


async def at_prompt(op: Operation, session: Session, query: Query, where: Filter, prompt: str) -> list[Hit]:
    """Best first. The caller drops those already shown and applies its limit."""
    found = await contenders(op, session, query, where)
    fixes = await candidates.texts(session, found.fixes)
    hits = [Hit(seq, 1.0) for seq, fix in fixes.items() if gate.holds_error(prompt, error_lines(fix.content))][:1]
    if found.lessons.candidates:
        scored = scoring.score(found.query, found.lessons, around=False)
        admitted = gate.lessons(scored.scores, scored.by_model, BARS, ongoing=found.query.ongoing)
        kept = [at for at in admitted if not _is_stray_statement(found, scored, at)]
        hits += [Hit(found.lessons.candidates[at].seq, float(scored.scores[at])) for at in kept]
    return hits + await _exchanges(session, found.exchanges, at_file=False)


def _is_stray_statement(found: Contenders, scored: scoring.Scored, at: int) -> bool:
    """A statement lifted from a prompt often has no other lesson for a rival, so the exchanges are its rivals."""
    if not (found.lessons.candidates[at].lifted and scored.by_model[at]):
        return False
    nearer = found.exchanges.signals["gist"] > scored.signals["model"]["gist"][at] if found.exchanges.exchanges else []
    return sum(nearer) >= _TOO_MANY_NEARER


async def tied(session: Session, where: Filter, shown: Container[str] = ()) -> list[int]:
    """The memories of the filter's files that the model has not been given. It takes no embedding to find none."""
    return [seq for seq, id_ in (await candidates.newest_ids(session, where, _MOST_TIED)).items() if id_ not in shown]


async def at_file(op: Operation, session: Session, query: Query, where: Filter, tied: Sequence[int]) -> list[Hit]:
    """Every lesson, best first for the task, then an exchange if one bears on it."""
    found = await contenders(op, session, query, where, tied)
    hits = [Hit(each.seq, 0.0) for each in found.lessons.candidates]
    if hits and query.parts:
        scores = scoring.score(found.query, found.lessons, around=False).scores.tolist()
        hits = sorted((Hit(hit.seq, score) for hit, score in zip(hits, scores, strict=True)), key=lambda h: -h.score)
    return hits + await _exchanges(session, found.exchanges, at_file=True)


async def _exchanges(session: Session, found: Exchanges, *, at_file: bool) -> list[Hit]:
    if not (found.exchanges and found.query.parts):
        return []
    scores, turns = exchanges.scores(found), found.pool.candidates
    chosen = {at: found.exchanges[at] for at in gate.exchanges(scores, found.mode, BARS, at_file=at_file)}
    said = await candidates.texts(session, [turns[at].seq for each in chosen.values() for at in each if at is not None])
    hits = []
    for at, exchange in chosen.items():
        seq = turns[exchange.shown].seq
        asked = turns[exchange.prompt].seq if exchange.prompt not in (None, exchange.shown) else None
        text, request = said[seq].content, said[asked].content if asked else ""
        # Most work on a file has nothing to do with the next, so there a long answer must give a reason for this task.
        if at_file and len(text) > _SHOWN_AT_FILE and not explains(excerpt(text, _SHOWN_AT_FILE, found.query.text)):
            continue
        # A request that got no answer worth keeping helps nobody, but a user's own explanation does.
        if explains(text) or (exchange.answer is not None and not only_reports(request, text)):
            hits.append(Hit(seq, float(scores[at]), asked=asked))
    return hits
