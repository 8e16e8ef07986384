"""Removes credentials from text before it is stored or sent.

Every pattern is bounded, or cannot fail after a long scan, so time is linear in the text. Patterns are compiled only
when the text holds one of their cues, which keeps the import and ordinary text cheap.
"""

from typing import NamedTuple

from pensyve.redaction import assignments, commands, formats
from pensyve.redaction.values import MARKER

# Removing one secret can expose the edge of the next one, where two were run together.
_MAX_PASSES = 4


class Redacted(NamedTuple):
    """Text that is safe to keep, and the kinds of secret taken out of it."""

    text: str
    kinds: tuple[str, ...]


def redact(text: str) -> Redacted:
    """Replace each credential with `[REDACTED]` and leave all else as it is."""
    kinds: dict[str, None] = {}
    for _ in range(_MAX_PASSES):
        lowered = text.lower()
        found = [secret for module in (formats, commands, assignments) for secret in module.find(text, lowered)]
        if not found:
            break
        pieces: list[str] = []
        position = 0
        for secret in sorted(found, key=lambda secret: secret.start):
            if secret.start >= position:
                pieces += [text[position : secret.start], MARKER]
                kinds[secret.kind] = None
            position = max(position, secret.end)
        text = "".join(pieces) + text[position:]
    return Redacted(text, tuple(kinds))
