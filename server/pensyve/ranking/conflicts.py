"""Whether a new statement may replace a stored one. This only ever flags; it retires nothing."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pensyve.ranking.compatibility import POLARITY, can_both_hold
from pensyve.ranking.matching import Match, Signals
from pensyve.ranking.query import Rarity
from pensyve.ranking.scoring import weighed
from pensyve.ranking.vectors import Floats
from pensyve.text.patterns import regex
from pensyve.text.terms import ROUTINE_TERMS, query_terms

_READ = 600
_RARE = 0.6
_SUBJECT_TERMS = 3
_SERIES = 3
_TERSE = 4
_FEW_HOLDERS = 2
# The likeness of a rival that any store might hold, so that the only candidate is not taken to stand out.
_CHANCE = 0.35
_CHANGE = regex(
    r"\b(?:switch(?:ed|ing)?|mov(?:ed|ing)|migrated|ported|replac(?:ed|es|ing)|(?:up|down)graded|bumped|raised|lowered"
    r"|(?:in|de)creased|reduced|changed|renamed|dropped|retired|deprecated|reverted|took over|we left|gone"
    r"|stopped using|no longer|any ?more|now(?! on)|instead of"
    r"|in favou?r of|used to|as of|previously|formerly|correction)\b",
    re.IGNORECASE,
)
_LEFT_BEHIND = regex(
    r"\b(?:(?:switch|mov|migrat|port|(?:up|down)grad|chang|renam|rais|lower|bump|took)\w* "
    r"(?:[^\s.;]+ ){0,6}?(?:from|off)"
    r"|replac(?:ed|es|ing)(?! by| with)|dropped|removed|retired|we left|instead of|no longer(?: us\w+| runs? on)?"
    r"|stop(?:ped)? using|(?:never|don't|do not) use|, not|previously|formerly) ((?:\S+ ?){1,3})",
    re.IGNORECASE,
)
_SWAP = regex(
    r"\b(?:(?:switch|mov|migrat|chang)\w* (?:\S+ ){0,3}?from|replaced) ((?:\S+ ){1,2}?)(?:to|with) (\S+)", re.IGNORECASE
)
_WHAT_FOLLOWS = regex(r" (?:to|with|for|in favou?r|because|after|and|since)\b.*|[,;:.](?: .*)?$", re.IGNORECASE)
_EMPHASIS = frozenset(query_terms("always never"))
_NUMBER = regex(r"\d+(?:[.:]\d+)*")


class Claim(NamedTuple):
    entity: str
    """Its key. Empty if it is only a filing place, and says nothing of the subject."""
    text: str
    episodic: bool


def announces_change(text: str) -> bool:
    return bool(_CHANGE.search(text[:_READ]))


def likeness(match: Match) -> Floats:
    """From 0 to about 1: how much each candidate is about the same thing."""
    found = match.signals
    return np.where(match.read, (found["gist"] + found["words"] + found["focus"]) / 3, found["terms"])


def rivals(new: Claim, olds: Mapping[int, Claim], rarity: Rarity) -> dict[int, Claim]:
    """The old claims that are not plainly about something else."""
    ours = set(query_terms(new.text[:_READ]))
    shared = {at: ours.intersection(query_terms(old.text[:_READ])) for at, old in olds.items()}
    series = [at for at in olds if len(shared[at]) >= max(len(ours) / 2, 2)]

    def singled_out(at: int) -> bool:
        own = shared[at].difference(*(shared[other] for other in series if other != at))
        return any(rarity.document_frequency.get(term, 0) <= _FEW_HOLDERS for term in own)

    # Many live memories in one mould are a series, such as a limit for each tenant. A newcomer can replace only the
    # member with which it shares something of their own.
    others = [at for at in series if not singled_out(at)] if len(series) >= _SERIES else []
    changes = announces_change(new.text)
    if len(ours) <= _TERSE and not changes:
        # In so few words the entity's name is most of the likeness, so they must have a word in common too.
        others += [at for at in olds if not shared[at] - _EMPHASIS]
    topic = set(query_terms(new.entity))
    others += [at for at, old in olds.items() if can_both_hold(new.text[:_READ], old.text[:_READ], topic)]
    return {
        at: old
        for at, old in olds.items()
        if (changes and not announces_change(old.text)) or not (at in others or _is_sibling(new, old))
    }


def _is_sibling(new: Claim, old: Claim) -> bool:
    """The same thing said of another subject, as in "api uses Redis" and "worker uses Redis". Both can hold."""
    ours, theirs = query_terms(new.text[:_READ]), query_terms(old.text[:_READ])
    shared = set(ours).intersection(theirs)
    if not shared or len(shared) < min(len(ours), len(theirs)) / 2:
        return False
    # One sentence with two other numbers in it, as in "tenant 3 has 50 seats", has another subject and its value.
    if _NUMBER.sub("0", new.text) == _NUMBER.sub("0", old.text):
        numbers = list(zip(_NUMBER.findall(new.text), _NUMBER.findall(old.text), strict=True))
        if len(numbers) > 1 and numbers[0][0] != numbers[0][1] and any(a != b for a, b in numbers[1:]):
            return True
    for at, pair in enumerate(zip(ours[:_SUBJECT_TERMS], theirs, strict=False)):
        if shared.isdisjoint(pair):
            if not "".join(pair).isalpha():
                # "Job 7 runs nightly" and "Job 8 runs weekly", but not "Port 80 is open" and "Port 81 is open".
                return len(shared.intersection(ours[at:])) >= _SUBJECT_TERMS - 1
            if POLARITY.intersection(pair):
                return False
            # In "Ana owns billing" the subject is the entity, billing, and the first word is its value.
            return at == 0 and (new.entity != old.entity or shared.isdisjoint(query_terms(new.entity)))
    return False


def odds(found: Signals, weights: Mapping[str, float]) -> Floats:
    """A pair is flagged from 0 up. "From X to Y" is always flagged against what still says X."""
    fitted = weighed(weights, found)
    return np.where(found["swapped"], np.maximum(fitted, 0), fitted)


def signals(new: Claim, olds: Sequence[Claim], alike: Floats, rarity: Rarity) -> Signals:
    """`alike` is each old claim's likeness to the new one."""
    terms = query_terms(new.text[:_READ])
    # Any two facts about an entity are likely to share its name, and any two rules their "always use".
    topic = set(query_terms(new.entity)) | _EMPHASIS | {"use"}
    said = set(terms) - topic
    abandoned = {
        term
        for found in _LEFT_BEHIND.finditer(new.text[:_READ])
        for term in query_terms(_WHAT_FOLLOWS.sub("", found[1].strip()))
        if term not in ROUTINE_TERMS
    }
    swaps = [(set(query_terms(was)), set(query_terms(now))) for was, now in _SWAP.findall(new.text[:_READ])]
    rows = []
    for at, old in enumerate(olds):
        old_terms = query_terms(old.text[:_READ])
        old_said = set(old_terms) - topic
        row = {
            "base": 1,
            "likeness": alike[at],
            "margin": alike[at] - np.delete(alike, at).max(initial=_CHANCE),
            "entity": bool(new.entity) and old.entity == new.entity,
            "abandons": max(map(rarity, abandoned.intersection(old_terms)), default=0),
            "restates": len(said & old_said) / max(min(len(said), len(old_said)), 1),
            "same_start": bool(terms) and terms[0] in old_terms[:2],
            "swapped": not old.episodic and any(_stands_by(was, now, old_terms, rarity) for was, now in swaps),
            "old_event": old.episodic,
        }
        rows.append(row)
    return {name: np.array([row[name] for row in rows], dtype=np.float32) for name in rows[0]}


def _stands_by(was: set[str], now: set[str], old_terms: list[str], rarity: Rarity) -> bool:
    rare = max(map(rarity, was - ROUTINE_TERMS), default=0) >= _RARE
    return rare and was.issubset(old_terms) and not now.issubset(old_terms)
