"""Standing instructions, corrections and decisions in what a user says.

The cues are grammatical: the mood of a sentence, its time reference and its contrasts. They are English, with the
commonest "from now on" of other languages. A miss costs little, because the prompt is still captured as a turn.
"""

import re
from dataclasses import dataclass
from typing import Literal

from pensyve.text.splitting import sentences
from pensyve.text.words import content_words

Kind = Literal["instruction", "correction", "decision"]


def _cue(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_OPENING = _cue(
    r"^(?:[-*•]\s+|\d+[.)]\s+|(?:ok(?:ay)?|and|but|also|so|oh|hey|btw|fyi|please|pls|just|thanks|great|good|right|yes"
    r"|alright|by the way|one more thing|important|note)\b[\s,:;!—–-]*)+"
)
_CLAUSE = r"(?:^|[,;:—–] *| - |\b(?:and|but|so|please) )"
_VERB = (
    r"(?:use|run|add|put|keep|write|commit|push|merge|rebase|touch|edit|modify|change|delete|remove|import|call|log"
    r"|mock|install|deploy|name|ask|check|include|create|make|format|sign|pin|squash|test|update|store|return|wrap)"
)
_DONT = r"(?:don'?t|do not)"
_DUTY = r"(?:must(?:n'?t)?|should(?:n'?t)?|shall|ha(?:ve|s) to|needs? to|(?:is|are) (?:required|supposed) to)"

_QUESTION = _cue(
    r"^(?:why|how|what'?s?|where|which|who|is|are|was|were|does|did|should|shall|would|do (?:we|you|i|they))\b(?! ever)"
    r"|\?\W*$"
)
_EXASPERATED = _cue(r"how many times (?:do|must|have) i\b.*\b(?:tell|told|say|said)\b")
_REQUEST = _cue(r"^(?:can|could|will|would) you\b")
_TENTATIVE = _cue(
    r"\b(?:maybe|perhaps|might|not sure|wonder(?:ing)?|what if|thinking (?:about|of)|considering|suppose)\b",
    r"\b(?:haven'?t|not|never|yet to) (?:yet )?(?:decided?|agreed?|settled?)\b|\b(?:if|once|until) we (?:decide|agree)",
)
# "Option 2" means nothing outside its conversation.
_BY_POSITION = _cue(
    r"\bwith (?:(?:option|approach|plan|number) \w|(?:the|your) \w+ (?:one|option|idea|suggestion))\W*$"
)
_ONE_OFF = _cue(
    r"\b(?:for now|right now|this time|this once|for (?:the moment|today)|today|tonight|yet|temporarily)\b",
    r"\b(?:for|in) this (?:one|pr|commit|task|change|session|run|test|function|file|case)\b",
    rf"\bnever ?mind\b|\b{_DONT} (?:worry|bother|know|think|understand|see|care)\b",
)
_LASTING = _cue(
    r"\b(?:from (?:now|here|today|this point) (?:on(?:wards?)?|forward)|(?:going|moving) forward|henceforth)\b",
    r"^in (?:the )?future\b|\bin (?:the )?future,",
    rf"^(?:{_VERB}|{_DONT}|avoid|always|never)\b.* in (?:the )?future\b",
    r"\b(?:for (?:all |any |the )?future|next time|as a (?:general )?rule|rule of thumb|at all times)\b",
    r"\b(?:under no circumstances|ever again|without exception|no exceptions|starting (?:now|today))\b",
    r"^(?:remember|(?:keep|bear) in mind|for the record)\b(?! (?:when|how|what|the time))",
    r"^(?:(?:new|house|team|project|standing|general|hard) )?(?:rule|convention|policy|preference|reminder)s?:",
    r"\b(?:ab (?:jetzt|sofort)|désormais|dorénavant|à partir de maintenant|a partir de (?:ahora|agora)"
    r"|de ahora en adelante|d'ora in poi|отныне)\b",
    r"从现在(?:开始|起)|以后(?:都|请|不要|一律)|今后|今後は|これからは|앞으로는",
)
_HABITUAL = _cue(
    # A bare verb after the adverb makes it an order: "never push", but not "never seen" or "always fails".
    rf"{_CLAUSE}(?:always|never(?: ever)?|{_DONT} ever) (?!\w*(?:[^e]ed|[^su]s|\w\wing)\b|(?:seen|been|heard|had|got"
    r"|thought|knew|saw|the|a|an|on|in|at|true|false|null|empty)\b)\w",
    rf"\b(?:{_DUTY}|to|you) (?:always|never) (?!\w+ed\b)\w|\b(?:make sure|be sure"
    rf"|ensure)\b.{{0,30}}\b(?:always|never)\b",
    rf"\bwe (?:always|never|only|{_DONT}(?: ever)?) (?:{_VERB}|allow|ship|do|support|accept)\b",
    r"\b(?:i|we)(?: (?:always|generally|usually|strongly|really|much))? prefer\b|^prefer \w|\bmy preference is\b",
    rf"\bi (?:always|never|{_DONT} ever) want\b|\bi (?:hate|dislike|{_DONT} like) (?:it )?when\b",
    r"\b(?:our|the (?:team|house|project)(?:'s)?) (?:\w+ )?(?:convention|policy|rule|standard|style|practice) is\b",
    rf"^(?:whenever|(?:every|each|any) ?time) (?:you|we|i) (?!get\b|have\b|can\b)\w+ .*\b(?:{_VERB}"
    rf"|{_DONT}|tell|remind|bump|regenerate)\b",
    r"^(?:whenever|(?:every|each|any) ?time) you (?!get\b|have\b|can\b)[^,]*, (?!(?:the|it|i|we|you|there|an?|my)\b)",
    rf"^(?:when|before|after) (?:you (?!get\b|have\b|can\b|are\b|find\b|finish\b)\w+|\w+ing|every"
    rf"|each|any)\b[^,]*, (?:please )?(?:{_VERB}|{_DONT}|prefer|avoid)\b",
    rf"^{_VERB}\b.*\b(?:(?:before|after) (?:every|each|any|you)|whenever|(?:every|each) time|by default)\b",
    rf"^(?:all|every|any|each|new) (?:\S+ ){{1,4}}{_DUTY}\b|\b(?:is|are) (?:not allowed|forbidden|banned|off.limits)\b",
    # A bare plural makes a sentence generic: "commit messages should", but not "the button should".
    rf"^(?!(?:the|this|that|these|those|it|my|its|an?)\b)(?:\w+ ){{0,2}}\w+[^su]s {_DUTY}\b|^(?:you|we) must\b",
    rf"^{_DONT} {_VERB} (?!(?:the|this|that|these|those|it|my|an?|any\w*)\b)(?:\S+ ){{0,2}}\w+[^su\W]s\b",
    rf"^{_DONT} forget\b.*\b(?:when(?:ever)?|after|before)\b|^i(?:'d| would) (?:rather|prefer) (?:that )?you\b",
    r"^i (?:want|need|expect) you to\b.*\b(?:every|each|whenever)\b|^i like (?!(?:the|this|that|it|your?|how|what)\b)",
    r"^(?:our|my|the) (?:team|company|org) (?:uses|prefers|follows|requires)\b",
    r"\S, not [^,]+,? (?:here|in (?:this|our) (?:repo(?:sitory)?|project|codebase))\b",
    rf"^(?:only use|use only|stick (?:to|with)|avoid using|default to|{_DONT} use)\b",
    rf"^(?:use|keep|{_DONT}|avoid|no)\b.*\b(?:in|for|across) (?:this|our) (?:repo(?:sitory)?|project|codebase)\b",
    rf"^in (?:this|our) (?:repo(?:sitory)?|project|codebase|team),? (?:we|you|{_VERB}|{_DONT}|\S+ {_DUTY})\b",
)
_OBJECTION = _cue(
    r"^(?:no+|nope|nah|wrong|incorrect|not quite|actually|correction)\b *[,.:;!—–-]|^actually\b",
    r"^(?:that|this|it)(?:'s| is| was) (?:wrong|incorrect|not (?:right|correct|true|how|what)|outdated|out of date)",
    r"^wrong \w+ *[,.:;!—–-]|^no+ (?=(?:that|this|it|we|the)\b)|^(?:that|this|it)(?:'s"
    r"| is) (?:not )?the (?:right|wrong)",
    r"^you(?:'re| are| got (?:it|that)) (?:wrong|mistaken)",
)
_FACT = _cue(
    r"\b(?:is|are|isn't|aren't|it's|uses?|lives?|runs? (?:on|in)|goes|go in|belongs?|needs?|must|should|not)\b"
)
_CORRECTING = _cue(
    r"^use \S+ (?:instead of|rather than) \S",
    r"\bi (?:already |just )?(?:told you|said|asked you (?:not )?to)\b|^how many times\b|\byou keep \w+ing\b",
    r"^(?:stop|quit) \w+ing\b|\byou (?:should(?:n'?t| not)? have|were supposed to|used the wrong)\b",
    r"\b(?:we|(?:this|the|our) (?:repo|project|team|codebase)) (?:uses?|(?:is|are)(?: on"
    r"| using)?)\b.*(?:, not|instead of)\b",
    r"\bwe(?:'re)? (?:no longer|don'?t\b.*\bany ?more)\b|^(?:use|it's|it is) \S+(?: \S+){0,3},? not \S",
)
_DECIDING = _cue(
    r"^(?:decided (?:to|on|against)|(?:going|sticking) with|the plan is to)\b|\b(?:we"
    r"|team) picked \S+ (?:over|for|as)\b",
    r"^we(?:'ll| will| won't|'re| are)(?: not)?(?: going to)? (?:support|drop|deprecate|keep)(?:p?ing)?\b",
    r"\b(?:we|i|team)(?:'ve| have| has)?(?: \w+ly| all| just)? (?:decided|agreed|settled on|chose"
    r"|chosen|opted|went with)\b",
    r"\b(?:let'?s|we(?:'ll| will|'re| are)|i(?:'ll|'m| am)) (?:go(?:ing)? with|stick(?:ing)? (?:with|to)|settle on"
    r"|standardi[sz](?:e|ing) on|adopt(?:ing)?)\b",
    r"\b(?:we(?:'ll| will|(?:'re| are) going to)|let'?s) use\b.*\b(?:for|as|instead|over|rather|because|since)\b",
    r"\bwe(?:'ve| have|'re| are)? (?:switch|mov|migrat|standardi[sz])(?:ed|ing)\b.*\b(?:to|from|off|on)\b",
    r"\bwe(?:'ve| have|'re| are)? (?:dropp|replac|deprecat|retir|pick)(?:ed|ing)\b.*\b(?:for|with"
    r"|favou?r|over|because)\b",
    r"^(?:final )?(?:decision|decided|agreed|verdict)\b *[:,—–-]|\b(?:the|our|final) decision (?:is|was)\b",
    r"\bit(?:'s| is| was) (?:decided|settled|agreed)\b",
)
# A sentence that leans on the one before it, usually to give the reason.
_FOLLOWS = _cue(r"^(?:because|otherwise|instead|since|the reason|it|it's|they|that way|that's (?:why|because))\b")
_POINTS_BACK = _cue(r"^\W*(?:\w+\W+){0,4}(?:do|doing|use|remember) (?:that|this|it|so)\b(?: way)?\W*(?:\w+\W*){0,3}$")
_GUARDED = _cue(
    r"\b(?:before(?: any| every)?|(?:before|when|whenever|never|don't|not)(?: you)? run(?:ning)?) `(\w[^`]{1,80})`"
)
_NOT_OWN_WORDS = re.compile(r"(?ms)^ *(```|~~~).*?(?:^ *\1|\Z)|^ *(?:>|#|//|\$ |    )[^\n]*")
_QUOTED = re.compile(r"`[^`]*`|\"[^\"]*\"|“[^”]*”")
_LONGEST = 400
_MOST = 5


@dataclass(frozen=True)
class PromptStatement:
    """One or more neighbouring sentences of a prompt, exactly as written."""

    kind: Kind
    sentences: tuple[str, ...]

    @property
    def text(self) -> str:
        return " ".join(self.sentences)

    @property
    def trigger(self) -> str | None:
        """The command that an instruction guards, as in "run the linter before `git push`"."""
        named = _GUARDED.search(self.text) if self.kind == "instruction" else None
        return named[1] if named else None


def statements(prompt: str) -> list[PromptStatement]:
    """The parts of a cleaned prompt that are meant to outlast the conversation."""
    parts = sentences(_NOT_OWN_WORDS.sub("", prompt))
    found: list[PromptStatement] = []
    taken = 0
    for index, sentence in enumerate(parts):
        if index < taken:
            continue
        before = parts[index - 1] if index > taken else ""
        objected = bool(_OBJECTION.match(_plain(before))) and len(content_words(before)) < 3
        if not (kind := _kind(sentence, objected)):
            continue
        start = index - 1 if before and (objected or _POINTS_BACK.match(sentence)) else index
        end = index + 1
        while end < len(parts) and _continues(parts[index:end], parts[end]):
            end += 1
        statement = PromptStatement(kind, tuple(parts[start:end]))
        if len(content_words(statement.text)) >= 2:
            found.append(statement)
            taken = end
    # A prompt full of rules is a task's specification or a pasted document.
    return found if len(found) <= _MOST else []


def _continues(so_far: list[str], sentence: str) -> bool:
    if so_far[0].endswith(":"):
        return len(so_far) == 1 or (len(so_far) < 10 and bool(re.match(r"[-*•] |\d+[.)]", sentence)))
    return len(so_far) == 1 and len(sentence) < _LONGEST and "?" not in sentence and bool(_FOLLOWS.match(sentence))


def _plain(sentence: str) -> str:
    return _OPENING.sub("", _QUOTED.sub("X", sentence.replace("’", "'").replace("**", "")))


def _kind(sentence: str, objected: bool) -> Kind | None:
    text = _plain(sentence)
    if len(sentence) > _LONGEST or _TENTATIVE.search(text) or _BY_POSITION.search(text):
        return None
    if request := _REQUEST.match(text):
        text = _OPENING.sub("", text[request.end() :].strip(" ?"))
    elif _QUESTION.search(text) and not _EXASPERATED.match(text):
        return None
    if _LASTING.search(text):
        return "decision" if _DECIDING.search(text) else "instruction"
    if _ONE_OFF.search(text):
        return None
    if _DECIDING.search(text):
        return "decision"
    if _HABITUAL.search(text):
        return "instruction"
    objection = _OBJECTION.match(text)
    claim = text[objection.end() :] if objection else text
    if _CORRECTING.search(text) or ((objection or objected) and _FACT.search(claim) and len(content_words(claim)) > 1):
        return "correction"
    return None
