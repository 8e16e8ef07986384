"""Reading a namespace's postings. Summing and sorting them takes Postgres several times as long as sending them."""

from __future__ import annotations

import numpy as np

from pensyve.store.bm25 import Postings
from pensyve.store.index import EVERY_MEMORY
from pensyve.store.protocol import Session

_RECORD = np.dtype([("seq", ">i8"), ("times", ">i4"), ("length", ">i4")])
# A planner that could count the terms would plan each time.
_READ = f"""
    SELECT memories, occurrences, array(
        SELECT (SELECT coalesce(string_agg(int8send(p.seq) || int4send(p.occurrences) || int4send(p.length), ''), '')
                FROM search_postings p WHERE p.namespace = :namespace AND p.term = q.term)
        FROM unnest((SELECT :terms::text[])) AS q (term))
    FROM search_terms WHERE namespace = :namespace AND term = '{EVERY_MEMORY}'"""


async def read_postings(session: Session, terms: list[str]) -> Postings:
    [(memories, words, lists)] = await session.tuples(_READ, terms=terms) or [(0, 0, [b""] * len(terms))]
    records = np.frombuffer(b"".join(lists), dtype=_RECORD)
    holders = np.array([len(each) // _RECORD.itemsize for each in lists])
    return Postings(holders, records["seq"].astype(np.int64), records["times"], records["length"], memories, words)
