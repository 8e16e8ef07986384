"""The rules and decisions that a user states bluntly. A miss costs little, because the prompt is kept as a turn."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from pensyve.statements.own_words import DONT, Sentence, cue, own_sentences
from pensyve.text.terms import ROUTINE_TERMS, query_terms, stems
from pensyve.text.words import content_words

Kind = Literal["instruction", "correction", "decision"]

SEVERAL = 3
"""In how many conversations a directive must be given to become a rule."""

_CLAUSE = r"(?:^|[,;:—–] *| - |\b(?:and|but|so|please) )"
_VERB = (
    r"(?:use|run|add|put|keep|write|commit|push|merge|rebase|touch|edit|modify|change|delete|remove|import|call|log"
    r"|mock|install|deploy|name|ask|check|include|create|make|format|sign|pin|squash|test|update|store|return|wrap"
    r"|tell|avoid|prefer|bump|regenerate|stick)"
)
_DUTY = r"(?:must(?:n'?t)?|should(?:n'?t)?|shall|ha(?:ve|s) to|needs? to)"
_HERE = r"(?:this|our) (?:repo(?:sitory)?|project|codebase|team)"
_IN_HAND = r"(?:the|this|that|these|those|it|them|you|your|an?|any\w*|another|my|\w)\b(?![-/.]\w)"
# A bare verb after "always" or "never" makes an order: "never push", but not "never seen" or "always fails".
_BARE_VERB = (
    r"(?!\w*(?:[^e]ed|[^su]s|\w\wing)\b|(?:seen|been|heard|had|got|thought|knew|saw|mind|the|a|an|on|in|at|true|false"
    r"|null|empty|was|ran|did|done|made|said|sent|went|\d+)\b)"
    # "Always show the sidebar" tells the product what to do, and not the agent.
    r"(?!(?:show(?! me\b)|display|hide|render|redirect)\b)\w"
)

LASTING = cue(
    r"\b(?:from (?:now|here|today|this point) (?:on(?:wards?)?|forward)|(?:going|moving) forward|henceforth)\b",
    rf"^in (?:the )?future\b|^(?:{_VERB}|{DONT})\b(?!.* so ).* in (?:the )?future\W*$"
    rf"|{_CLAUSE}next time\b(?! (?:i|it|we)\b)",
    r"\b(?:as a (?:general )?rule|rule of thumb|at all times|under no circumstances|ever again|without exception"
    r"|no exceptions|starting (?:now|today))\b",
    rf"^(?:for future reference|in general),? (?:{_VERB}|{DONT})\b|^(?:{DONT}|no|stop)\b.*, ever\W*$",
    r"^(?:(?:new|house|team|project|standing|general|hard) )?(?:rule|convention|policy)s?:",
    r"\b(?:ab (?:jetzt|sofort)|désormais|dorénavant|à partir de maintenant|a partir de (?:ahora|agora)"
    r"|de ahora en adelante|d'ora in poi|отныне)\b",
    r"从现在(?:开始|起)|以后(?:都|请|不要|一律)|今后|今後は|これからは|앞으로는",
)
NEGATION = cue(rf"\b(?:never|{DONT}|mustn'?t|shouldn'?t|not|no(?![,.!])|avoid|stop|instead of|rather than)\b")
_HABITUAL = cue(
    rf"(?:^|[,;:—–] *| - |\bplease |\b(?:can|could|will) you )(?:always|never(?: ever)?|{DONT} ever) {_BARE_VERB}",
    rf"\b(?:(?:you|we) {_DUTY}|(?:sure|ensure)(?: that)? (?:you|we|to)|you to|we"
    rf"|remember to) (?:always|never) {_BARE_VERB}",
    rf"^{_VERB}\b.*, (?:always|every time)\W*$|^(?:you|we) must not\b",
    rf"\b(?:i|we)(?: (?:always|generally|usually|strongly))+ prefer\b|\bi (?:always|never|{DONT} ever) want\b",
    r"^i prefer (?!(?:the|this|that|it|your?|option|to|X|\w)\b)\w+ \w+",
    r"\b(?:our|the (?:team|house|project)(?:'s)?) (?:\w+ )?(?:convention|policy|rule|standard) is\b",
    r"^(?:whenever|(?:every|each|any) ?time) you (?!get\b|have\b|can\b)[^,]*, (?!(?:the|it|i|we|you|there|an?|my)\b)",
    rf"^(?:when|before|after) (?:\w+ing|every|each|any)\b[^,]*, (?:please )?(?:{_VERB}|{DONT})\b",
    rf"^{_VERB}\b.*\b(?:(?:before|after) (?:every|each|any) (?:commit|push|merge|release|change"
    r"|edit|pr)|whenever you)\b",
    r"^(?:all|every|any|each) (?:new )?(?:\S+ ){1,2}(?:must|should)\b",
    rf"^(?:only )?(?:use|keep|{DONT} use|avoid|no)\b.*\b(?:in|across) {_HERE}\b",
    rf"^in {_HERE},? (?:we|{_VERB}|{DONT})\b",
)
# In "add tests so we catch this going forward", what lasts is the effect of one task.
_PURPOSE = cue(r"\bso (?:that )?(?:we|i|it|they|th\w+)\b.*")
_EXASPERATED = cue(
    r"^how many times (?:do|must|have) i\b.*\b(?:tell|told|say|said|repeat)\b",
    r"^(?:for the (?:last|\w+th|third) time|i keep (?:telling you|saying)|i(?:'ve"
    r"| have) told you (?:before|\w+ times))\b",
    rf"^i told you (?:before|\w+ times)\W+(?:{DONT}|no|not to|(?:to )?use)\b",
)
_CORRECTING = cue(
    rf"^we(?:'re| are)? (?:no longer|(?:{DONT}|not)\b.*\bany ?more)\b",
    r"^we use \S+(?: \S+){0,3},? (?:not|instead of) \S",
)
_DECIDING = cue(
    r"^(?:we|the team)(?:'ve| have| has)?(?: \w+ly| all)? (?:decided|agreed|settled on|chose|opted|standardi[sz]ed)\b",
    r"^we(?:'ve| have|'re| are)? (?:(?:switch|migrat)ed (?:to|from|off)|standardi[sz]ing on)\b",
    r"^(?:final )?(?:decision|decided)\b *[:—–-]|^(?:the|our) (?:final )?decision is\b",
    # The team's way of working, in the present tense.
    rf"{_CLAUSE}we (?:{DONT}(?: \w+ly| even)? (?:use|support|allow|commit|ship|need)|only (?:use|support)|adopt)"
    r" (?!(?:to|the|this|that|these|those|it|them|an?|any)\b)",
    rf"^we want to {_VERB}\b.*, not \w|^use \S+ (?:instead of|rather than) \S+\W*$",
    # A choice of something by its name, and not of a branch, a task or the option in hand.
    rf"{_CLAUSE}(?:let'?s|we(?:'ll| will)) (?:just )?(?:switch|migrate|stick|standardi[sz]e) (?:to|with|on)"
    rf" (?!{_IN_HAND}|(?:main|master|branch|plan|option)\b)",
    rf"{_CLAUSE}(?:i|we) {DONT}(?: \w+ly)? want (?:any |to (?:use|build|support|maintain) )?(?!{_IN_HAND}|to\b)\w",
    r"\b(?:is|be) (?:the |our )?(?:\w+ )?source of truth\b",
    rf"\b(?:we {DONT}|no need)\b.{{0,30}}\bbackwards?.compat",
)
# Too common in one task's wording to be lifted at once, but a rule when it is said again and again.
_DIRECTIVE = cue(
    rf"^(?:{DONT}|no(?! (?:need|problem|idea|i|it|that|the|wait)\b)|stop \w+ing|avoid|use|only use"
    r"|prefer|stick (?:to|with)"
    r"|make sure|remember to|i (?:told you|said)|we use)\b",
    rf"^{_VERB}\b.*\b(?:before|after|instead of|rather than|not|first)\b|^(?:\w+ ){{0,2}}\w+[^su]s {_DUTY}\b",
)
_EVERYWHERE = cue(
    r"\b(?:for|in|across|on|to) (?:every|all|any)(?: of)?(?: (?:my|our|other))* (?:repo(?:sitor(?:y"
    r"|ie))?|project|codebase)s?\b",
    r"\bnot (?:just|only) (?:(?:in|for) )?this (?:repo(?:sitory)?|project)\b|\b(?:applies|goes"
    r"|holds) (?:everywhere|globally)\b",
)
_ABOUT_THE_LAST = cue(
    r"^(?:that|this|it)(?:'?s| is| one'?s)?(?: rule)?(?: goes| applies| holds)? (?:for|in|to|everywh|glob)"
)
# A sentence that leans on the one before it, usually to give the reason.
_FOLLOWS = cue(r"^(?:because|otherwise|instead|since|the reason|it|it's|they|that way|that's (?:why|because))\b")
_POINTS_BACK = cue(r"\b(?:do|doing) (?:that|this|it|so)\b(?: way| again)?\W*(?:\w+\W*){0,3}$")
_LIST = re.compile(r"(?: *\n+ *(?:[-*•]|\d+[.)]) [^\n]+){1,10}")
_EMPHASIS = frozenset(query_terms("told said remember make sure stop avoid never always actually"))
_MOST = 4


@dataclass(frozen=True)
class PromptStatement:
    kind: Kind
    text: str
    """One or more neighbouring sentences, exactly as in the prompt."""
    everywhere: bool = False
    """The user says that it holds in all their projects."""


@lru_cache(maxsize=4)
def statements(prompt: str) -> Sequence[PromptStatement]:
    """The parts of a cleaned prompt that are plainly meant to outlast the conversation."""
    parts = own_sentences(prompt)
    found: list[PromptStatement] = []
    end = 0
    for index, sentence in enumerate(parts):
        if sentence.start < end:
            continue
        following = parts[index + 1] if index + 1 < len(parts) else None
        everywhere = bool(_EVERYWHERE.search(sentence.plain)) or (following is not None and _widens(following))
        if not (kind := _kind(sentence, everywhere)):
            continue
        start, stop = sentence.start, sentence.end
        if _POINTS_BACK.search(sentence.plain):
            if not index or parts[index - 1].start < end:
                continue
            start = parts[index - 1].start
        if sentence.text.endswith(":") and (listed := _LIST.match(prompt, stop)):
            stop = listed.end()
        elif following and following.start <= stop + 1 and _leans_on(following, sentence):
            # The reason may show that the rule is for the moment: "Never restart it. It is migrating right now."
            if not (following.is_firm or following.text.endswith("?") or LASTING.search(sentence.plain)):
                continue
            stop = following.end if following.is_firm else stop
        if _has_subject(prompt[start:stop], kind):
            found.append(PromptStatement(kind, prompt[start:stop], everywhere))
            end = stop
    # A prompt full of rules is a task's specification or a pasted document.
    return found if len(found) <= _MOST else []


def is_rule(text: str) -> bool:
    return any(statement.kind == "instruction" for statement in statements(text))


def directives(prompt: str) -> list[str]:
    """The short orders in a prompt that would be rules if the user gave them in several conversations."""
    orders = [part.text for part in own_sentences(prompt) if part.is_firm and _DIRECTIVE.search(part.plain)]
    return [text for text in orders if len(text) <= 160 and set(query_terms(text)) - ROUTINE_TERMS][:_MOST]


def gist(sentence: str) -> frozenset[str]:
    """What two wordings of one directive have in common: their terms, and whether they forbid."""
    forbids = ["not"] if NEGATION.search(sentence.replace("’", "'")) else []
    return frozenset([*query_terms(sentence), *forbids]) - _EMPHASIS


def widens_the_last(prompt: str) -> bool:
    """Whether a prompt opens by saying that the rule just given holds in every project."""
    return any(map(_widens, own_sentences(prompt)[:1]))


def _has_subject(text: str, kind: Kind) -> bool:
    """A rule may name its subject in one word, as "never rebase" does."""
    words = content_words(text)
    return len(words) >= 2 or (kind == "instruction" and ("`" in text or bool(set(stems(words)) - ROUTINE_TERMS)))


def _widens(sentence: Sentence) -> bool:
    return sentence.is_firm and bool(_ABOUT_THE_LAST.match(sentence.plain) and _EVERYWHERE.search(sentence.plain))


def _leans_on(following: Sentence, sentence: Sentence) -> bool:
    # "How many times must I say it?" is only the preface of its rule.
    is_preface = _EXASPERATED.match(sentence.plain) and sentence.text.endswith(("?", "!", ":"))
    return bool(is_preface or _FOLLOWS.match(following.plain))


def _kind(sentence: Sentence, everywhere: bool) -> Kind | None:
    text = sentence.plain
    if not sentence.is_firm:
        return None
    order = _PURPOSE.sub("", text)
    if LASTING.search(order) or _HABITUAL.search(order) or _EXASPERATED.match(text):
        return "instruction"
    if everywhere and _DIRECTIVE.search(text):
        return "instruction"
    return "correction" if _CORRECTING.search(text) else "decision" if _DECIDING.search(text) else None
