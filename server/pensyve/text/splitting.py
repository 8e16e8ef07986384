"""Cutting text into sentences, and into pieces of a bounded length."""

from collections.abc import Iterator

from pensyve.text.patterns import regex

PASSAGE_LENGTH = 560

_SENTENCE_END = regex(r"(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<=[.!?])[ \t]+|(?<=[。！？])|\n+")
_CLEAR_SENTENCE_END = regex(r"(?<=[a-z]{2}[.?!])\s+(?=[A-Za-z])|(?<=[。！？])")
_BREAKS = tuple(regex(pattern) for pattern in (r"\n\s*\n", r"\n|[.!?]\s|[。！？]", r"\s"))


def sentences(text: str) -> list[str]:
    """The sentences and lines of `text`, each an exact part of it."""
    return [part.strip() for part in _SENTENCE_END.split(text) if part.strip()]


def log_sentences(line: str) -> list[str]:
    """The sentences of a line that may be a program's output, where a full stop after a number or a name ends none."""
    return _CLEAR_SENTENCE_END.split(line)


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


def document_pieces(text: str, size: int) -> Iterator[str]:
    """Cut at the end of a line, else of a sentence, else of a word.

    An import knows what it has stored by these pieces, so other cuts would store a document again.
    """
    start = 0
    while len(text) - start > size:
        window = text[start : start + size]
        ends = (window.rfind(mark, size // 3) for mark in ("\n", ". ", "。", " "))
        end = next((place + 1 for place in ends if place > 0), size)
        if window[:end].strip():
            yield window[:end].strip("\n ")
        start += end
    if text[start:].strip():
        yield text[start:].strip("\n ")


def opening(text: str, length: int) -> str:
    """The first words on one line, with an ellipsis if there are more."""
    line = " ".join(text.split())
    if len(line) <= length:
        return line
    cut = line.rfind(" ", length // 2, length)
    return line[: cut if cut > 0 else length - 1] + "…"


def titled(entity: str, content: str) -> str:
    """A memory as it is matched: its entity often names the subject that its text takes for granted."""
    return f"{entity}: {content}"
