"""Whether a prompt may hold a lasting rule, decision or correction. A false alarm costs the model one short hint."""

import math
from collections.abc import Mapping

from pensyve.statements.lifting import LASTING, statements
from pensyve.statements.own_words import DONT, ONE_OFF, QUESTION, cue, own_sentences
from pensyve.text.terms import ROUTINE_TERMS, query_terms

_CUES = {
    "lasting": cue(
        LASTING.pattern,
        r"\b(?:always|never|whenever|(?:every|each) time|in general|generally|any ?more|no longer"
        r"|by default|defaults?)\b",
    ),
    "norm": cue(
        r"\b(?:rules?|conventions?|polic(?:y|ies)|principles?|standards?|best practices?|source of truth|consisten\w+"
        r"|remember|forget|keep in mind|note|compatib\w+|philosophy|strategy|approach)\b"
    ),
    "duty": cue(r"\b(?:should|shouldn'?t|must|ha(?:ve|s) to|supposed to|ought)\b"),
    "refusal": cue(rf"\b(?:{DONT}|no) (?:\w+ )?(?:want|need|use|have|care|like)\b|^(?:{DONT}|stop|avoid|skip)\b"),
    "negation": cue(r"\b(?:not|no|\w+n't|dont|doesnt|isnt|without)\b"),
    "contrast": cue(r"\b(?:instead|rather|prefer\w*|better|only)\b|, not\b"),
    "we": cue(r"\b(?:we|our|us)\b"),
    "wish": cue(r"\b(?:i|we)(?:'d| would| \w+ly| also| just| only)? (?:want|like|need)\b|\b(?:make sure|ensure)\b"),
    "opinion": cue(r"\bi (?:\w+ )?(?:think|believe|feel|reckon|guess|agree)\b|\b(?:imo|tbh|makes? sense)\b"),
    "choice": cue(r"\b(?:let'?s|we'?ll|we will|go with|option|decided?|decision|keep|stick|adopt|use)\b"),
    "reason": cue(r"\b(?:because|since|cause|so that|otherwise|as that|to (?:avoid|prevent))\b"),
    "generality": cue(r"\b(?:all|every\w*|each|any|both|users?)\b"),
    "one_off": ONE_OFF,
    "symptom": cue(r"\b(?:errors?|fail\w*|broken|bug|still|fix|seems?|looks?|wrong)\b"),
    "chore": cue(
        r"^(?:can you |could you )?(?:commit|push|run|check|review|look|show|explain|continue|merge|read|find)\b"
    ),
}
_ASKS_TO_KEEP = cue(r"^(?:remember(?:[:,]| that\b| this\b)|for future reference\b)")

# `python -m benchmarks.statements --fit` prints these.
WEIGHTS = {
    "lasting": 0.36,
    "norm": 0.86,
    "duty": 0.53,
    "refusal": 0.94,
    "negation": 0.63,
    "contrast": 0.53,
    "we": 0.45,
    "wish": 0.47,
    "opinion": 0.37,
    "choice": 0.68,
    "reason": -0.15,
    "generality": 0.23,
    "one_off": 0.2,
    "symptom": -0.14,
    "chore": -0.54,
    "blunt": 1.18,
    "subject": 0.85,
    "asks": 0.08,
    "answers": 0.42,
    "pasted": -0.33,
}
THRESHOLD = 1.96


def features(prompt: str) -> dict[str, float]:
    """Those of a cleaned prompt. Cues count only in what the user asserts, in their own words."""
    own = own_sentences(prompt, answers=True)
    asserted = [sentence for sentence in own if not QUESTION.search(sentence.plain)]
    subject = set(query_terms(" ".join(sentence.text for sentence in asserted))) - ROUTINE_TERMS
    found = {name: float(any(each.search(sentence.plain) for sentence in asserted)) for name, each in _CUES.items()}
    return found | {
        "blunt": float(bool(statements(prompt)) or any(_ASKS_TO_KEEP.match(each.plain) for each in asserted)),
        "subject": math.log1p(min(len(subject), 20)) / 2,
        "asks": float(len(asserted) < len(own)),
        "answers": float(len(own) > len(own_sentences(prompt))),
        "pasted": float(sum(len(sentence.text) for sentence in own) < len(prompt) / 2),
    }


def score(found: Mapping[str, float], weights: Mapping[str, float]) -> float:
    return math.inf if found["blunt"] else sum(weights[name] * value for name, value in found.items())


def may_last(prompt: str) -> bool:
    return score(features(prompt), WEIGHTS) >= THRESHOLD
