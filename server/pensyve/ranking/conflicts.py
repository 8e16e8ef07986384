"""Whether a new statement may replace a stored one. This only ever flags; it retires nothing."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pensyve.ranking.matching import Match, Signals
from pensyve.ranking.query import ROUTINE_TERMS, Rarity
from pensyve.ranking.terms import query_terms

_READ = 600
_CHANCE = 0.3
_CHANGE = re.compile(
    r"\b(?:switch(?:ed|ing)?|mov(?:ed|ing)|migrated|ported|replac(?:ed|es|ing)|(?:up|down)graded|bumped|raised|lowered"
    r"|(?:in|de)creased|reduced|changed|renamed|dropped|retired|deprecated|reverted|took over|we left|gone|stopped using"
    r"|no longer|any ?more|now|instead of|in favou?r of|used to|as of|previously|formerly|correction|actually)\b",
    re.IGNORECASE,
)
_LEFT_BEHIND = re.compile(
    r"\b(?:(?:switch|mov|migrat|port|(?:up|down)grad|chang|renam|rais|lower|bump|took)\w* (?:[^\s.;]+ ){0,6}?(?:from|off)"
    r"|replac(?:ed|es|ing)(?! by| with)|dropped|removed|retired|we left|instead of|no longer(?: us\w+| runs? on)?"
    r"|stop(?:ped)? using|(?:never|don't|do not) use|, not|previously|formerly) ((?:\S+ ?){1,3})",
    re.IGNORECASE,
)
_WHAT_FOLLOWS = re.compile(r" (?:to|with|for|in favou?r|because|after|and|since)\b.*|[,;:.](?: .*)?$", re.IGNORECASE)
_NEGATION = re.compile(r"\b(?:not|never|no|\w+n['’]t|disabled?|off)\b", re.IGNORECASE)
_NUMBER = re.compile(r"(?<![A-Za-z_\d])\d+(?:[.:]\d+)*")


class Claim(NamedTuple):
    entity: str
    """Its key."""
    text: str
    episodic: bool


def announces_change(text: str) -> bool:
    return bool(_CHANGE.search(text[:_READ]))


def likeness(match: Match) -> np.ndarray:
    """From 0 to about 1: how much each candidate is about the same thing."""
    found = match.signals
    return np.where(match.read, (found["gist"] + found["words"] + found["focus"]) / 3, found["terms"])


def signals(new: Claim, olds: Sequence[Claim], alike: np.ndarray, rarity: Rarity) -> Signals:
    """`alike` is each old claim's likeness to the new one."""
    text = new.text[:_READ]
    terms, numbers = query_terms(text), set(_NUMBER.findall(text))
    abandoned = {
        term
        for found in _LEFT_BEHIND.finditer(text)
        for term in query_terms(_WHAT_FOLLOWS.sub("", found[1].strip()))
        if term not in ROUTINE_TERMS
    }
    rows = []
    for at, old in enumerate(olds):
        old_text = old.text[:_READ]
        old_terms, old_numbers = query_terms(old_text), set(_NUMBER.findall(old_text))
        shared = [term for term in old_terms if term in terms]
        restated = len(shared) / max(min(len(old_terms), len(terms)), 1)
        rows.append({
            "base": 1,
            "likeness": alike[at],
            "margin": alike[at] - np.delete(alike, at).max(initial=_CHANCE),
            "entity": old.entity == new.entity,
            "change": announces_change(text),
            "abandons": max(map(rarity, abandoned.intersection(old_terms)), default=0),
            "restates": restated,
            "numbers": bool(numbers - old_numbers and old_numbers - numbers),
            "negates": restated * (bool(_NEGATION.search(text)) != bool(_NEGATION.search(old_text))),
            "length": np.log1p(len(old_terms)),
            "event": new.episodic,
            "old_event": old.episodic,
            "new_length": np.log1p(len(terms)),
            "same_start": bool(terms) and terms[0] in old_terms[:2],
            "shared": np.log1p(sum(map(rarity, shared))),
        })  # fmt: skip
    return {name: np.array([row[name] for row in rows], dtype=np.float32) for name in rows[0]}
