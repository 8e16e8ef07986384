"""Cutting text into pieces that the encoder can take in at once."""

import re

PASSAGE_LENGTH = 560

_BREAKS = tuple(re.compile(pattern) for pattern in (r"\n\s*\n", r"\n|[.!?]\s|[。！？]", r"\s"))


def passages(text: str, length: int = PASSAGE_LENGTH) -> list[str]:
    """Pieces of at most `length` characters, cut at a paragraph, else a sentence, else a word. Nothing is left out."""
    pieces: list[str] = []
    start = 0
    while len(text) - start > length:
        end = start + length
        for pattern in _BREAKS:
            if cuts := [found.end() for found in pattern.finditer(text, start + length // 3, end)]:
                end = cuts[-1]
                break
        pieces.append(text[start:end])
        start = end
    return [piece for piece in (*pieces, text[start:]) if piece.strip()] or [text[:length]]


def titled(entity: str, content: str) -> str:
    """A memory as it is matched: its entity often names the subject that its text takes for granted."""
    return f"{entity}: {content}"
