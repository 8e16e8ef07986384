"""Redacting a whole request, and saying so in its reply."""

from __future__ import annotations

from typing import cast

from pensyve.models.base import M, Model, R
from pensyve.redaction import redact


def redacted(value: M) -> tuple[M, list[str]]:
    """A request, or any model, without its secrets, and the kinds of secret that it held."""
    kinds: dict[str, None] = {}

    def clean(text: str) -> str:
        result = redact(text)
        kinds.update(dict.fromkeys(result.kinds))
        return result.text

    return value.cleaned(clean), list(kinds)


def noted(reply: R, kinds: list[str]) -> R:
    if kinds and isinstance(reply, Model) and "redacted" in type(reply).model_fields:
        return cast(R, reply.but(redacted=kinds))
    return reply
