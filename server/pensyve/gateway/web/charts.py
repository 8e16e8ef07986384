"""The geometry of the retention curve, on a field of 100 by 100."""

from __future__ import annotations

from datetime import datetime, timedelta
from typing import NamedTuple

from pensyve.retention import HALF_LIFE_DAYS, retention

_STEPS = 50
_HALF_LIVES = 3


class Curve(NamedTuple):
    points: str
    today: tuple[float, float]
    days: int
    """From the last confirmation to the right edge."""
    half_life_days: int


def retention_curve(memory_type: str, strength: float, confirmed_at: datetime, now: datetime) -> Curve:
    half_life = HALF_LIFE_DAYS[memory_type] * max(strength, 0.01)
    elapsed = max(0.0, (now - confirmed_at) / timedelta(days=1))
    span = max(_HALF_LIVES * half_life, 1.15 * elapsed)

    def point(days: float) -> tuple[float, float]:
        left = retention(memory_type, strength, now - timedelta(days=days), now)
        return round(100 * days / span, 2), round(100 * (1 - left), 2)

    points = " ".join("{},{}".format(*point(span * step / _STEPS)) for step in range(_STEPS + 1))
    return Curve(points, point(elapsed), round(span), round(half_life))
