"""What the wording of a text shows of its kind. English only: other languages go without these small boosts."""

import re

_MONTHS = "january|february|march|april|june|july|august|september|october|november|december"
_TELLS_TIME = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|recently|since|(?:last|next|this) (?:night|morning|summer|winter|spring"
    rf"|fall|autumn)|week(?:end)?s?|months?|years?|(?:mon|tues|wednes|thurs|fri|satur|sun)day|{_MONTHS}|20\d\d)\b",
    re.IGNORECASE,
)
_ASKS_WHEN = re.compile(
    r"^\W*(?:(?:since )?when (?:did|was|were|is|are|do|does|will|has|have|had)|how long"
    r"|(?:in |on )?(?:what|which) (?:year|month|week|day|date))\b",
    re.IGNORECASE,
)
_ASKS = re.compile(
    r"\?|\b(?:what|whats|why|how|who|which|where)\b|^(?:is|are|does|did|should|have|has|when|(?:do|can) (?:i|we))\b",
    re.IGNORECASE,
)
_ASKS_HOW = re.compile(
    r"\b(?:how (?:do|to|should|can|are|is|does)|(?:what|which)(?:'?s| is)?(?: the)? (?:command|way|tool)"
    r"|(?:what|which|where) \w+ (?:do|should) (?:i|we))\b",
    re.IGNORECASE,
)
_RULE = re.compile(
    r"\b(?:must|never|always|don['’]t|do not|should|ha(?:ve|s) to|banned|forbid\w*|not allowed|prefers?|wants?)\b",
    re.IGNORECASE,
)
_CHORE = re.compile(
    r"\b(?:typos?|spelling|misspel\w+|grammar|wording|reword|docstrings?|javadoc|comments?|readme|copyright|renam\w+"
    r"|(?:unused|sort|organi[sz]e)(?: \w+)? imports?|alphabetical\w*"
    r"|re(?:format|flow|indent)|whitespace|long lines?)\b",
    re.IGNORECASE,
)
_FAILURE = re.compile(
    r"(?:Error|Exception)\b|(?i:\b(?:err(?:or)?|fatal|panic\w*|fail(?:ed|ure|s)?|denied|refused|cannot|can't|unable"
    r"|could not|not found|no such|invalid|timed? ?out|exceeded|killed|abort\w*|undefined|unexpected|caused by)\b)"
)


def tells_time(text: str) -> bool:
    return bool(_TELLS_TIME.search(text))


def asks_when(text: str) -> bool:
    return bool(_ASKS_WHEN.search(text))


def asks(text: str) -> bool:
    """A question, as against a task to carry out."""
    return bool(_ASKS.search(text))


def asks_how(text: str) -> bool:
    return bool(_ASKS_HOW.search(text))


def is_chore(text: str) -> bool:
    """A request to change how code reads rather than what it does. It names files and symbols, and needs no lesson."""
    return bool(_CHORE.search(text)) and not asks(text)


def states_rule(text: str) -> bool:
    return bool(_RULE.search(text))


def reports_failure(text: str) -> bool:
    return bool(_FAILURE.search(text))
