"""Text as index terms: lower-case stems made of letters and digits only, so that every index keeps them whole."""

import re
import threading
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import repeat

import Stemmer

from pensyve.text.patterns import regex
from pensyve.text.words import ROUTINE_WORDS, STOP_WORDS

MAX_TERM_LENGTH = 40
MAX_LINKS = 32

# Scripts written without spaces: Thai, Lao, Myanmar, Khmer, kana, Han, and Hangul, which glues on its particles.
_UNSPACED = (
    "\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff"
    "\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003134f"
)
_UNSPACED_RUN = regex(f"([{_UNSPACED}]+)")
_NAME = regex(r"\w+(?:[.\-]\w+)*")
_APOSTROPHE = regex(r"(?<=[^\W\d_])['’](?:(?:s|re|ve|ll|d|m)\b|(?=t\b))", re.IGNORECASE)
_PART_BREAK = regex(r"_+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_DIGIT_BREAK = regex(r"(?<=[a-zA-Z])(?=[0-9])|(?<=[0-9])(?=[a-zA-Z])")
_SEPARATOR = regex(r"[.\-]")
_CODE_NAME = regex(r"[^\W_]_+[^\W_]|[a-z][A-Z]|[^\W\d]\w\.[^\W\d]|[A-Z]-?[0-9]{3}")

_stemmer = Stemmer.Stemmer("english", 0)
_stemmer_lock = threading.Lock()

ROUTINE_TERMS = frozenset(_stemmer.stemWords([*ROUTINE_WORDS, *STOP_WORDS]))


def terms(text: str) -> list[str]:
    """Every term of a text, in order and with repeats. An identifier gives its parts and its whole."""
    found: list[str] = []
    for chunk, unspaced in _chunks(text):
        found += [*chunk, *_bigrams(chunk)] if unspaced else (term for term, _ in _expand(chunk))
    return found


def content_terms(text: str) -> list[str]:
    """`terms` without stop words, unless there is nothing else."""
    content: list[str] = []
    common: list[str] = []
    for chunk, unspaced in _chunks(text):
        if unspaced:
            content += [*chunk, *_bigrams(chunk)]
            continue
        for term, stop in _expand(chunk):
            (common if stop else content).append(term)
    return content or common


def query_terms(text: str) -> list[str]:
    """The distinct terms worth searching for. An unspaced script goes by pairs of characters where it can."""
    found = dict.fromkeys(content_terms(text))
    if text.isascii():
        return list(found)
    paired = {letter for term in found if len(term) == 2 and is_unspaced(term) for letter in term}
    return [term for term in found if term not in paired]


def is_unspaced(word: str) -> bool:
    return not word.isascii() and bool(_UNSPACED_RUN.match(word))


def is_stop_word(word: str) -> bool:
    """In capitals, `IT`, `US` and `CAN` are names."""
    return word.casefold() in STOP_WORDS and not (len(word) > 1 and word.isupper())


def stem(word: str) -> str:
    """The term of a single word."""
    expanded = _expand(_fold(word))
    return expanded[-1][0] if expanded else ""


def stems(words: list[str]) -> list[str]:
    """The terms of many plain lower-case words, quickly."""
    with _stemmer_lock:
        return list(_stemmer.stemWords(words))


def links(text: str, entity: str | None = None) -> list[str]:
    """Keys of the graph: the entity, and the files and identifiers that the text mentions."""
    names = [entity] if entity else []
    names += [chunk for chunk, unspaced in _chunks(text) if not unspaced and _CODE_NAME.search(chunk)]
    keys = dict.fromkeys(_term(_fold(name)) for name in names)
    return [key for key in keys if key][:MAX_LINKS]


def _fold(text: str) -> str:
    """Drop accents and width variants."""
    if text.isascii():
        return text
    split = unicodedata.normalize("NFKD", text)
    for mark in [letter for letter in set(split) if unicodedata.category(letter).startswith("M")]:
        split = split.replace(mark, "")
    return unicodedata.normalize("NFC", split)


def _chunks(text: str) -> Iterator[tuple[str, bool]]:
    text = _APOSTROPHE.sub("", _fold(text))
    for at, run in enumerate([text] if text.isascii() else _UNSPACED_RUN.split(text)):
        if at % 2 == 0:
            yield from zip(_NAME.findall(run), repeat(False))
        elif letters := "".join(filter(str.isalnum, run)):
            yield letters, True


def _bigrams(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(len(run) - 1)]


def _expand(chunk: str) -> tuple[tuple[str, bool], ...]:
    """The terms of one word or dotted name, each with whether it is a stop word."""
    return _expand_cached(chunk) if len(chunk) <= MAX_TERM_LENGTH else _expand_cached.__wrapped__(chunk)


@lru_cache(maxsize=8192)
def _expand_cached(chunk: str) -> tuple[tuple[str, bool], ...]:
    words: list[str] = []
    names = _SEPARATOR.split(chunk)
    for name in names:
        parts = [part for part in _PART_BREAK.split(name) if part]
        for part in parts:
            words.append(part)
            # `TS2345` and `sha256` are also typed with a space; a hash has no parts worth finding.
            if len(pieces := _DIGIT_BREAK.split(part)) == 2:
                words += [piece for piece in pieces if len(piece) > 1]
        if len(parts) > 1:
            words.append(name)
    if len(names) > 1:
        words.append(chunk)
    return tuple((term, is_stop_word(word)) for word in words if (term := _term(word)))


def _term(word: str) -> str:
    bare = "".join(filter(str.isalnum, word.casefold()))[:MAX_TERM_LENGTH]
    return stems([bare])[0]
