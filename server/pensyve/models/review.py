"""What waits for a person's judgement."""

from __future__ import annotations

from typing import Literal

from pensyve.models.base import Model, Request
from pensyve.models.fields import Limit
from pensyve.models.memory import Memory


class ReviewItem(Model):
    reason: Literal["pending", "conflict", "stale"]
    memory: Memory
    other: Memory | None = None
    """The older side of a conflict, or what a pending memory would replace."""
    change: Literal["pin", "forget"] | None = None
    """Given when the memory itself is not in question, but someone's pin on it, or their forgetting it."""


class ReviewItems(Model):
    items: list[ReviewItem]


class ReviewQueue(Request[ReviewItems]):
    """What waits for a person. Only the client sees the working tree, so it drops `stale` items whose code holds."""

    needs = "read"

    limit: Limit = 100
