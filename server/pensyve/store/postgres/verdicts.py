"""Which memories of a ranked list pass a filter. A statement decides, and a read asks about each memory once."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from pensyve.store.filters import LESSON, Filter
from pensyve.store.protocol import Session

_AMONG_TURNS = 6
"""How many are tried for each lesson that is wanted, since turns may outnumber lessons many times over."""

# Where most are turns, the recall will next ask for the lessons alone, so those that come further on are sent too.
_JUDGE = f"""
    SELECT seqs, lessons, CASE WHEN 2 * cardinality(lessons) < cardinality(seqs) THEN array(
        SELECT m.seq FROM memories m WHERE m.seq IN :further AND {LESSON} AND {{where}}) END
    FROM (SELECT coalesce(array_agg(m.seq), '{{{{}}}}') AS seqs,
                 coalesce(array_agg(m.seq) FILTER (WHERE {LESSON}), '{{{{}}}}') AS lessons
          FROM memories m WHERE m.seq IN :seqs AND {{where}}) first"""


@dataclass
class _Known:
    asked: set[int] = field(default_factory=set)
    passing: set[int] = field(default_factory=set)


class Verdicts:
    def __init__(self, session: Session, *, lasting: bool) -> None:
        """They last only in a read, where no row changes."""
        self._session, self._lasting = session, lasting
        self._filter: Filter | None = None
        self._any, self._lessons = _Known(), _Known()

    async def first_passing(self, ranked: list[int], where: Filter, limit: int) -> list[int]:
        """Look up only as much of the list as it takes, a stretch at a time."""
        of_any = replace(where, lessons=False) if where.lessons else where
        if not (self._lasting and of_any == self._filter):
            self._filter, self._any, self._lessons = of_any, _Known(), _Known()
        known = self._lessons if where.lessons else self._any
        found: list[int] = []
        start, end = 0, limit * _AMONG_TURNS if where.lessons else limit + limit // 4
        while len(found) < limit and (stretch := ranked[start:end]):
            if unasked := set(stretch) - known.asked:
                if where.lessons:
                    await self._judge_lessons(where, unasked)
                else:
                    await self._judge(where, unasked, set(ranked[end : limit * _AMONG_TURNS]) - self._lessons.asked)
            found += filter(known.passing.__contains__, stretch)
            start, end = end, end * 4
        return found[:limit]

    async def _judge(self, where: Filter, seqs: set[int], further: set[int]) -> None:
        [(passing, lessons, further_lessons)] = await self._session.tuples(
            _JUDGE.format(where=where.sql), seqs=sorted(seqs), further=sorted(further), **where.params
        )
        self._any.asked |= seqs
        self._any.passing.update(passing)
        self._lessons.asked |= seqs if further_lessons is None else seqs | further
        self._lessons.passing.update(lessons, further_lessons or ())

    async def _judge_lessons(self, where: Filter, seqs: set[int]) -> None:
        [(passing,)] = await self._session.tuples(
            f"SELECT array(SELECT m.seq FROM memories m WHERE m.seq IN :seqs AND {where.sql})",
            seqs=sorted(seqs),
            **where.params,
        )
        self._lessons.asked |= seqs
        self._lessons.passing.update(passing)
