"""How strongly a memory is held, and the four decisions that follow: reinforce, promote, forget and archive.

These decide how reachable a memory is, never whether it is true. Strength stretches the forgetting curve: at
strength 2 a memory fades half as fast.
"""

import math
import re
from datetime import datetime, timedelta
from typing import Literal

Evidence = Literal["restated", "feedback", "success"]

HALF_LIFE_DAYS = {"episodic": 30.0, "observation": 180.0, "semantic": 365.0, "procedural": 730.0}
MAX_STRENGTH = 10.0

REINFORCE_BELOW = 0.9999
"""A restatement counts once retention is under this, so that a burst of retries is not taken for evidence."""
PROMOTE_NOTED = 2
PROMOTE_EPISODES = 3
PROMOTE_SALIENCE = 0.3
FORGET_BELOW = 0.3
ARCHIVE_BELOW = 0.1

_TYPE_SALIENCE = {"episodic": 0.15, "observation": 0.25, "semantic": 0.35, "procedural": 0.35}
_SOURCE_SALIENCE = {"user": 0.2, "agent": 0.1, "imported": 0.05, "extracted": 0.05, "captured": 0.0}
_GAIN: dict[Evidence, float] = {"restated": 0.5, "feedback": 0.75, "success": 1.0}
_LESSON = (
    r"(?i)\b(?:always|never|must|don't|do not|avoid|prefers?|instead|because|decided|from now on|fixed|root cause"
    r"|requires?|needs?|fails?|breaks?)\b"
)
_SPECIFIC = r"`|\w[_/.]\w|[a-z][A-Z]|\d|--\w"


def salience(text: str, memory_type: str, source: str, confidence: float, surprise: float | None) -> float:
    """How much a new memory matters, from 0 to 1. `surprise` is 1 minus its best similarity to what is stored."""
    novelty = 0.5 if surprise is None else min(1.0, max(0.0, surprise))
    score = _TYPE_SALIENCE[memory_type] + _SOURCE_SALIENCE[source] + 0.1 * confidence + 0.2 * novelty
    score += 0.1 * bool(re.search(_LESSON, text)) + 0.05 * bool(re.search(_SPECIFIC, text))
    # A few characters say little, whoever wrote them.
    return min(1.0, score * min(1.0, 0.5 + len(text) / 60))


def initial_strength(salience: float) -> float:
    """The strength of a new memory: from 0.5 to 1.5."""
    return 0.5 + salience


def retention(memory_type: str, strength: float, confirmed_at: datetime, now: datetime) -> float:
    """The forgetting curve: 1.0 when just stored or confirmed, halving every half-life times strength."""
    days = max(0.0, (now - confirmed_at).total_seconds() / 86_400)
    return math.exp(-math.log(2) * days / (HALF_LIFE_DAYS[memory_type] * max(strength, 0.01)))


def should_reinforce(retention_now: float, evidence: Evidence) -> bool:
    """Feedback and success always count; saying a thing again counts after a pause."""
    return evidence != "restated" or retention_now < REINFORCE_BELOW


def reinforced(strength: float, retention_now: float, evidence: Evidence) -> float:
    """The strength after new evidence. It never falls, and it gains most when the memory had faded."""
    if not should_reinforce(retention_now, evidence):
        return strength
    gain = _GAIN[evidence] * (1.25 - retention_now) * (1 - strength / MAX_STRENGTH)
    return strength + max(0.0, gain)


def should_promote(noted: int, captured: int, salience: float) -> bool:
    """Whether a statement becomes a fact, given the episodes that noted it on purpose and those that only held it."""
    return (noted >= PROMOTE_NOTED or noted + captured >= PROMOTE_EPISODES) and salience >= PROMOTE_SALIENCE


def should_forget(retention_now: float) -> bool:
    """Whether a memory has faded. It counts as decayed, and is still recalled."""
    return retention_now < FORGET_BELOW


def soonest_fading(memory_type: str) -> timedelta:
    """No memory of this type fades sooner than this after it was last confirmed."""
    return timedelta(days=HALF_LIFE_DAYS[memory_type] * initial_strength(0) * -math.log2(FORGET_BELOW))


def should_archive(memory_type: str, retention_now: float, pinned: bool) -> bool:
    """Whether a memory leaves ordinary recall. Age alone does that only to episodic memories."""
    return memory_type == "episodic" and not pinned and retention_now < ARCHIVE_BELOW
