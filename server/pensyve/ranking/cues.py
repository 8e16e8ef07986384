"""What the wording of a text shows of its kind. English only: other languages go without these small boosts."""

import re

from pensyve.text.patterns import regex

_ASKS = regex(
    r"\?|\b(?:what|whats|why|how|who|which|where)\b|^(?:is|are|does|did|should|have|has|when|(?:do|can) (?:i|we))\b",
    re.IGNORECASE,
)
_ASKS_HOW = regex(
    r"\b(?:how (?:do|to|should|can|are|is|does)|(?:what|which)(?:'?s| is)?(?: the)? (?:command|way|tool)"
    r"|(?:what|which|where) \w+ (?:do|should) (?:i|we))\b",
    re.IGNORECASE,
)
_CHORE = regex(
    r"\b(?:typos?|misspel\w+|reword|docstrings?|javadoc|renam(?:e|ed|ing)|alphabetical\w*|re(?:format|flow|indent)"
    r"|(?:unused|sort|organi[sz]e)(?: \w+)? imports?)\b",
    re.IGNORECASE,
)
# These are also things that programs deal with, as in "the comments endpoint" or "a grammar for the parser".
_PROSE = r"(?:spelling|grammar|wording|comments?|readme|copyright|whitespace|long lines?)"
_TIDIES = regex(
    r"\b(?:add|write|fix|correct|update|improve|remove|delete|drop|strip|trim|clean(?: up)?|tidy(?: up)?|shorten|wrap"
    r"|translate|check|bump|put|leave|rewrite|split|change)"
    rf" (?:(?!(?:to|for|on|in|of|from|with)\b)\S+ ){{0,4}}{_PROSE}"
    r"(?= ?(?:[^\w ]|$)| (?:to|in|on|at|of|for|from|and|above|below|here|there|that|about|with|so|please"
    r"|\w+ing|headers?|years?|notices?|mistakes?|errors?)\b)"
    r"|\breadme(?= ?(?:[^\w ]|$))|\bcomment (?:above|below|says)\b|^comment (?:out|this|the)\b",
    re.IGNORECASE,
)
_FAILURE = regex(
    r"(?:Error|Exception)\b|(?i:\b(?:err(?:or)?|fatal|panic\w*|fail(?:ed|ure|s)?|denied|refused|cannot|can't|unable"
    r"|could not|not found|no such|invalid|timed? ?out|exceeded|killed|abort\w*|undefined|unexpected|caused by)\b)"
)


def asks(text: str) -> bool:
    """A question, as against a task to carry out."""
    return bool(_ASKS.search(text))


def asks_how(text: str) -> bool:
    return bool(_ASKS_HOW.search(text))


def is_chore(text: str) -> bool:
    """A request to change how code reads rather than what it does. It names files and symbols, and needs no lesson."""
    return bool(_CHORE.search(text) or _TIDIES.search(text)) and not asks(text)


def reports_failure(text: str) -> bool:
    return bool(_FAILURE.search(text))
