"""A query, made ready for ranking."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pensyve.ranking import cues
from pensyve.ranking.dates import Period
from pensyve.ranking.vectors import Floats, Passage, unit
from pensyve.text.terms import ROUTINE_TERMS, links, query_terms

# A small store's counts say little, so they are read as if it had this many more memories, on other subjects.
_UNSEEN = 50


@dataclass(frozen=True)
class Rarity:
    """How many of the store's memories hold each of the query's terms."""

    memories: int
    document_frequency: Mapping[str, int]

    def __call__(self, term: str) -> float:
        """Inverse document frequency, scaled to run from near 0 to 1 in a store of any size."""
        size = self.memories + _UNSEEN
        return math.log((size + 1) / max(self.document_frequency.get(term, 0), 1)) / math.log(size + 1)

    def rarest(self, terms: list[str], postings: int) -> list[str]:
        """The rarest terms that some memory holds: at least one, and more while their lists stay within `postings`."""
        chosen: list[str] = []
        for term in sorted(filter(self.document_frequency.get, terms), key=self.document_frequency.__getitem__):
            postings -= self.document_frequency[term]
            if chosen and postings < 0:
                break
            chosen.append(term)
        return chosen


@dataclass(frozen=True)
class Part:
    """What is matched as one: a short query whole, or a key line of a long one."""

    passage: Passage
    fragment: bool

    @cached_property
    def terms(self) -> list[str]:
        return query_terms(self.passage.text)

    @cached_property
    def names(self) -> set[str]:
        """Files, identifiers and codes: a near miss on one of these is another thing."""
        return {*links(self.passage.text), *(term for term in self.terms if len(term) > 2 and not term.isalpha())}

    @cached_property
    def subject(self) -> list[str]:
        """The terms that are about something, as those of "ok, run it again" are not."""
        subject = [term for term in self.terms if term not in ROUTINE_TERMS and not (term.isdigit() and len(term) < 3)]
        if subject or not cues.asks_how(self.passage.text):
            return subject
        return self.terms


@dataclass(frozen=True)
class Query:
    text: str
    parts: list[Part]
    rarity: Rarity
    periods: list[Period]
    subject: list[str]
    """The terms of the whole text that are about something."""
    lessons: int = 0
    """About how many the caller can see."""
    ongoing: bool = False
    """Whether it is a prompt that follows others in its conversation."""

    @cached_property
    def gist(self) -> Floats | None:
        read = [part.passage.gist for part in self.parts if part.passage.gist is not None]
        return unit(np.sum(read, axis=0)) if read else None
