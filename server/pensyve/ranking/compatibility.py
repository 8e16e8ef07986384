"""Two claims whose wording shows that both can hold, however alike they are. English only."""

import re

from pensyve.text.patterns import regex
from pensyve.text.terms import query_terms, stem

POLARITY = frozenset(query_terms("always never use avoid prefer enable disable allow forbid keep skip include exclude"))

_SHORT_RULE = 12
_MOSTLY = 2 / 3
_RULE = regex(
    r"\W*(?:(?:please|also|and|oh|ok|btw|from now on|we|you)\W+)*"
    r"(?:(?P<forbids>never|do ?n['’]?t|do not|no|avoid|stop|(?:must|should) ?(?:not|n['’]t|never))"
    r"|(?:must |should )?always|must|should|only|make sure|remember to|(?=(?:use|prefer)\b))\b(?P<deed>.*)",
    re.IGNORECASE | re.DOTALL,
)
_CHOOSES = regex(r"\b(?:use|prefer|only|with|via)\b", re.IGNORECASE)
_ALTERNATIVE = regex(r"[,;.] (?:just |always )?(?:use|prefer)\b", re.IGNORECASE)
_NUMBER = regex(r"\d+")
_FRAMING = frozenset(query_terms("use prefer ever please"))
_ANY_RULE = frozenset(query_terms("rules conventions preferences instructions guidelines general notes project user"))

_PREDICATE = regex(
    r" (?:(?:is|are|was|were|gets?) (?:\w+ly |not |only )?(\w+ed|written|built|run|kept|sent|made|held)(?= \w)"
    r"|(runs?|uses?|needs?|requires?|has|have|supports?|targets?|owns?|stores?|writes?|reads?|returns?|sends?"
    r"|\w+[^s]s(?= (?:on|in|to|with|at|from|every|after|a|an|the) ))(?= \w)|(is|are)(?= ))"
)
# Verbs that state one property: "is hosted on Heroku" and "runs on Fly" disagree.
_PROPERTIES = {
    stem(verb): group[0]
    for group in map(
        str.split,
        [
            "run host deploy serve live",
            "use written built back power base",
            "need require target pin",
            "store kept save held",
            "own maintain led",
            "send sent",
            "has have",
            "is are set",
        ],
    )
    for verb in group
}


def can_both_hold(one: str, other: str, topic: set[str]) -> bool:
    """`topic` has the terms of the entity's name, which any two of its facts may share."""
    first, second = _RULE.match(one), _RULE.match(other)
    if first and second and max(len(query_terms(one)), len(query_terms(other))) <= _SHORT_RULE:
        return _other_deed(first, second, topic)
    return _other_property(one, other, topic)


def _other_deed(first: re.Match[str], second: re.Match[str], topic: set[str]) -> bool:
    """Rules collide when one forbids what the other demands, or when they choose differently for one purpose."""
    ours, theirs = (set(query_terms(rule["deed"])) - _FRAMING for rule in (first, second))
    shared = ours & theirs
    mostly = bool(shared) and len(shared) >= _MOSTLY * min(len(ours), len(theirs))
    if any(_ALTERNATIVE.search(rule["deed"]) for rule in (first, second)):
        return not mostly
    if first["forbids"] and second["forbids"]:
        return True
    if first["forbids"] or second["forbids"]:
        return not mostly
    if all(_NUMBER.search(" ".join(own)) for own in (ours - theirs, theirs - ours)):
        return not shared
    # "Use npm" and "use pnpm" name no purpose, but their entity may, as "package manager" does.
    one_purpose = bool(shared) or (len(ours) == len(theirs) == 1 and bool(topic - _ANY_RULE))
    return not (one_purpose and all(_CHOOSES.search(rule[0]) for rule in (first, second)))


def _other_property(one: str, other: str, topic: set[str]) -> bool:
    """As in "the app is written in Kotlin" and "the app is tested with Maestro"."""
    first, second = _PREDICATE.search(one), _PREDICATE.search(other)
    if not (first and second):
        return False
    verbs = (stem(found[found.lastindex or 0]) for found in (first, second))
    if len({_PROPERTIES.get(verb, verb) for verb in verbs}) == 1:
        return False
    subjects = [set(query_terms(found.string[: found.start()])) - topic for found in (first, second)]
    ours, theirs = (set(query_terms(found.string[found.start() :])) - topic for found in (first, second))
    return subjects[0] == subjects[1] and ours.isdisjoint(theirs)
