"""The sentences of a prompt that the user says in their own voice, and not in a plan, a paste or a quotation."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from pensyve.text.patterns import regex
from pensyve.text.splitting import sentences


def cue(*patterns: str) -> re.Pattern[str]:
    return regex("|".join(patterns), re.IGNORECASE)


DONT = r"(?:don'?t|do not)"
QUESTION = cue(
    r"^(?:why|how(?! many times (?:do|must|have) i\b)|what'?s?|where|which|who|is|are|was|were|does|did|should|shall"
    r"|would|do (?:we|you|i|they)|can (?:we|i)|could (?:we|i))\b",
    r"^(?!(?:can|could|will) you (?:please )?(?:always|never)\b|how many times ).*\?\W*$",
)
TENTATIVE = cue(
    r"\b(?:maybe|perhaps|might|could|not sure|unsure|wonder(?:ing)?|what if|thinking (?:about|of)|suppose|in theory)\b",
    r"\b(?:haven'?t|not|never|yet to) (?:yet )?(?:decided?|agreed?|settled?)\b|^(?:if|once|until|unless) we\b",
)
ONE_OFF = cue(
    r"\b(?:for now|right now|this time|this once|just once|for the moment|at the moment|yet|temporarily|tonight)\b",
    r"(?<!from )(?<!starting )\btoday\b|\b(?:while|until) (?:i|we|it)\b",
    r"\b(?:i'?m|i am|we'?re) (?:still )?\w+ing (?:on |in |with )?(?:it|them|there)\b",
    r"\b(?:for|in|on|during) th(?:is|at) (?:one|pr|commit|branch|task|change|session|conversation|chat|run|test"
    r"|function|file|case|ticket|refactor|page|script)\b",
)

_OPENING = cue(
    r"^(?:(?:[-*•]\s+|(?:ok(?:ay)?|and|but|also|so|oh|hey|btw|fyi|please|pls|just|thanks|great|good|right|yes|yeah"
    r"|alright|actually|similarly|moreover|by the way|one more thing|important|note(?: that)?|no(?=[,.!])|ugh|again)\b)"
    r"[\s,:;!—–-]*)+"
)
# What follows one of these is a document: a plan, a role for a script, or anything with headings or a table.
_DOCUMENT = regex(
    r"(?im)^ *#{1,6} \S|^ *\|.*\| *$|\A\W*you are an? |^.{0,80}\b(?:the following|th(?:is|e) (?:plan|spec))\b.{0,60}:"
)
_BLOCK = regex(r"(?ms)^ *(```|~~~).*?(?:^ *\1|\Z)|^(?: *(?:>|#|//|\$ |[+@]{1,2} )|    |\t)[^\n]*")
_OUTPUT = regex(r"(?m)^.*(?:\d:\d+\b|\S {3,}\S|\b(?:[Ee]rror|[Ww]arning|ERROR|WARN|hint)(?:\[\w+\])?:|[│⎿✖✗]).*$")
_NUMBERED = regex(r"(?m)(?:^ *|(?<=[,;] ))(?:\(?(?:Q?\d{1,2}|[a-d])[.):]|\d{1,2} ?-) .*$")
# Someone else's words run to the end of their paragraph, or to the end of the prompt if they start on a new line.
_REPORTED = regex(
    r"(?i)\b(?:message|prompt|text|docs?|readme|has|got|this|here(?:'s| is| are) [^:\n]{1,60}): *\n(?s:.*)"
    r"|(?<!\bi )(?<!\bwe )\b(?:wrote|writes|says?|said|reads|claims?|suggest(?:s|ed)|comment(?:s|ed)?|replied|asked"
    r"|feedback|review(?:er)?|output|e-?mail|ticket)(?: (?:from|by|in"
    r"|on) [^:\n]{1,40})?:(?: *\n(?s:.*)| (?:.|\n(?!\n))*)"
    r"|(?<!\bi )(?<!\bwe )\b(?:wrote|says|said|claims|thinks|insists|according to (?:the|him|her|them))\b[^.!?\n]*"
)
_QUOTED = regex(r"`[^`\n]*`|\"[^\"]{0,600}\"|“[^”]{0,600}”|(?<!\w)'[^'\n]{1,300}'(?!\w)")
_LONG_PROMPT = 2000
_LONGEST_SENTENCE = 400


@dataclass(frozen=True)
class Sentence:
    text: str
    """Exactly as in the prompt."""
    start: int
    plain: str
    """What cues are matched against: it has no opening filler, and an `X` for each quotation."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @cached_property
    def is_firm(self) -> bool:
        """Whether it is neither a question, nor a musing, nor meant for the moment."""
        return not any(hedge.search(self.plain) for hedge in (QUESTION, TENTATIVE, ONE_OFF))


# A prompt is read for rules, for withdrawals and for a hint.
@lru_cache(maxsize=4)
def own_sentences(prompt: str, *, answers: bool = False) -> Sequence[Sentence]:
    """Those of a cleaned prompt. With `answers`, also its numbered lines, which mean little without their questions."""
    # Each step keeps the length, so that a position in the masked text is one in the prompt.
    masked = prompt.replace("’", "'")
    masked = _QUOTED.sub(lambda quoted: "\0" * len(quoted[0]), _BLOCK.sub(_blank, _before_document(masked)))
    for pattern in (_OUTPUT, _REPORTED) if answers else (_OUTPUT, _REPORTED, _NUMBERED):
        masked = pattern.sub(_blank, masked)
    found, position = [], 0
    for part in sentences(masked):
        position = masked.index(part, position)
        if len(part) <= _LONGEST_SENTENCE:
            plain = _OPENING.sub("", re.sub("\0+", "X", part).replace("**", ""))
            found.append(Sentence(prompt[position : position + len(part)], position, plain))
        position += len(part)
    return found


def _before_document(prompt: str) -> str:
    """People type a long prompt's opening, and paste the rest."""
    if document := _DOCUMENT.search(prompt):
        prompt = prompt[: document.start()]
    return prompt.partition("\n\n")[0][:_LONG_PROMPT] if len(prompt) > _LONG_PROMPT else prompt


def _blank(match: re.Match[str]) -> str:
    return "\n" * len(match[0])
