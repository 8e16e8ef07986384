"""The words that govern what follows them. Without "Never do any of these", an item says its own opposite."""

from __future__ import annotations

import re

from pensyve.text.splitting import sentences

_REPEATED = 320

_AGAINST = re.compile(
    r"(?i)\b(?:never|not|no|none|nothing|don['’]?ts?|\w+n['’]t|avoid\w*|forbid\w*|prohibit\w*|ban(?:ned|s)?|disallow\w*"
    r"|anti-?patterns?|bad|wrong|incorrect|mistakes?|pitfalls?|reject\w*|deprecated|legacy|obsolete|outdated|removed"
    r"|off.limits|refrain|stop|without|unsupported|out of scope|nie|niemals|nicht|nunca|jamais|не|нельзя|никогда)\b"
    r"|[❌🚫⛔✗✘禁不勿]"
)
_FOR = re.compile(
    r"(?i)\b(?:do|always|must|should|prefer(?:s|red)?|good|right|correct|instead|allowed|use|required)\b|[✅✓✔]"
)
_CONDITION = re.compile(r"(?i)\b(?:only|if|when\w*|unless|except\w*|before|after|until|proposed|planned|draft)\b")
_POINTS_AHEAD = re.compile(r"(?i)\b(?:following|follows|below|these)\b")
_POINTS_BACK = re.compile(r"(?i)\b(?:above|these|those|them)\b")
_LEANS_BACK = re.compile(
    r"[\W_]{0,6}(?:this|that|these|those|it|they|so|otherwise|why|how to apply|then|but|however|instead|unless"
    r"|(?:the |one |only ){0,3}except\w*|reason|rationale|such)\b",
    re.IGNORECASE,
)
_GOES_ON = re.compile(
    r"(?i)\W*+(?:(?:and )?(?:also|likewise|similarly|additionally|in addition|furthermore|more|plus)|and|or|nor"
    r"|(?:and |nor |or )(?:also )?th[eo]se(?: too)?|(?:the )?same (?:goes|applies|holds|for)\b[^.]{0,80})\W*+"
)
_AVOIDED = re.compile(r"(?i)(?:\w++ ){1,3}?(?:to avoid|(?:not|never) to \w++)|common (?:mistakes|pitfalls)")
_SMALL_WORDS = "a an and as at by for from in of on or the to vs with"


def forbids(text: str) -> bool:
    return bool(_AGAINST.search(text))


def takes_a_side(text: str) -> bool:
    return forbids(text) or bool(_FOR.search(text))


def opens_with_a_side(text: str) -> bool:
    """Whether a paragraph starts with a "Do", "Always" or "Instead" of its own."""
    return bool(re.match(r"(?i)\W*(?:do|always|prefer|instead|you (?:may|can|should|must))\b", text[:80]))


def qualifies(text: str) -> bool:
    """Whether a title changes what the text under it means."""
    return takes_a_side(text) or bool(_CONDITION.search(text))


def narrows(description: str) -> bool:
    """Whether it says that its rules hold only at times."""
    return bool(re.search(r"(?i)\b(?:only|unless|except)\b|^(?:\w++ ){0,4}?when", description))


def is_label(text: str) -> bool:
    """A few words that stand for a heading: in bold, with a colon, as plain as NEVER, or In Title Case."""
    is_bold = re.fullmatch(r"[\W_]{0,4}?(\*\*|__)[^\n]+\1:?(?: ?[❌🚫⛔✗✘✅✓✔]\ufe0f?:?)?", text[:80])
    is_bare = len(text) < 60 and (text.isupper() or " " not in text) and text[-1:].isalpha() and takes_a_side(text)
    return len(text) < 60 and "\n" not in text and bool(is_bold or is_bare or _has_colon(text) or is_title(text))


def is_title(text: str) -> bool:
    """Text that was copied from a rendered page has lost the marks of its headings."""
    words = [word for word in text.split() if word not in _SMALL_WORDS.split()]
    if not re.fullmatch(r"[^\W\d][\w ()/&'’-]*+", text):
        return False
    return all(word.lstrip("(")[:1].isupper() or word in "&-/" for word in words) or bool(_AVOIDED.fullmatch(text))


def breaks_off(line: str) -> bool:
    """Whether a line cannot end there, as "Never push to" and "Do not use" cannot."""
    words = line.lower().split()
    return bool(words) and (words[-1] in _SMALL_WORDS.split() or line.endswith(",") or forbids(" ".join(words[-2:])))


def introduces(text: str) -> bool:
    last = text[-200:].rpartition("\n")[2]
    return is_label(text) or _has_colon(text) or bool(_POINTS_AHEAD.search(last.rpartition(". ")[2]) and forbids(last))


def leans_back(text: str) -> bool:
    return bool(_LEANS_BACK.match(text))


def goes_on(text: str) -> bool:
    """Such as "Also:", which leaves it to an earlier lead to say what its list is."""
    return len(text) < 120 and bool(_GOES_ON.fullmatch(text))


def ban_left_open(piece: str) -> str:
    """The prohibition in this piece of a paragraph that governs the next piece too, if any."""
    *earlier, last = sentences(piece) or [""]
    head, colon, _ = last.partition(": ")
    if colon and forbids(head) and not last.endswith((".", "!", "?")):
        return f"{head[-_REPEATED:]}:"
    bans = [each for each in (*earlier, last) if forbids(each) and re.search(r"(?i)\b(?:following|below)\b", each)]
    return bans[-1][:_REPEATED] if bans else ""


def bans_all_below(lead: str) -> bool:
    """Whether a prohibition stands over several paragraphs, and not only the next."""
    is_plural = _POINTS_AHEAD.search(lead[-_REPEATED:]) or (is_label(lead) and len(lead.split()) <= 4)
    return bool(is_plural) and forbids(lead)


def heads_items(item: str) -> bool:
    """Whether a bullet with nothing nested in it introduces the bullets that follow."""
    return len(item) <= _REPEATED and "\n" not in item and _has_colon(item)


def verdict_in(code: str) -> str:
    """The comment that calls the end of this code wrong, if the last one to judge it does."""
    judged = [line for line in re.findall(r"(?m)^[ \t]*+(?://|#|--).{0,200}", code) if takes_a_side(line)]
    return judged[-1] if judged and forbids(judged[-1]) else ""


def rules_out_the_above(text: str) -> bool:
    """Such as "None of these is allowed", after a list."""
    first = text.partition(". ")[0]
    return len(text) <= _REPEATED and forbids(first) and bool(_POINTS_BACK.search(first))


def reminder(lead: str) -> str:
    """What is said again before each further piece: a short lead whole, or else the sentences that matter most."""
    if len(lead) <= _REPEATED:
        return lead
    *earlier, last = sentences(lead)
    governing = [each for each in earlier if forbids(each) and _POINTS_AHEAD.search(each)][-1:]
    before = [each for each in earlier[-1:] if qualifies(each) and each not in governing]
    return " ".join(each[:_REPEATED] for each in (*governing, *before, last))


def _has_colon(text: str) -> bool:
    return text.rstrip("*_ ").endswith((":", "："))
