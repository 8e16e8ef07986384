"""Small typos in a query, mended towards the store's own words."""

import re
from collections.abc import Callable, Iterator, Mapping
from string import ascii_lowercase

from pensyve.text.terms import is_stop_word, stem, stems

_MOST_SUSPECTS = 3
_NAME = re.compile(r"\b[A-Za-z_]{4,40}\b(?!['’])")
_PART = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{4,}(?![a-z])")
_INFLECTION = re.compile(r"(?:ing|ed|es|s|ly|er)$")
# A short word is one letter from many others, so it is given less freedom.
_SWAP_FROM, _DROP_OR_ADD_FROM, _REPLACE_FROM = 4, 5, 6

Guesses = dict[str, dict[str, str]]
"""For each doubtful word or identifier, the terms that it may have been meant as, with their spellings."""


def guesses(text: str, document_frequency: Mapping[str, int], is_word: Callable[[str], bool]) -> Guesses:
    """Only what the store lacks is doubted: a word that the dictionary lacks too, or one part of an identifier."""
    found: Guesses = {}
    for name in dict.fromkeys(_NAME.findall(text)):
        if len(found) == _MOST_SUSPECTS or stem(name) in document_frequency:
            continue
        parts = list(_PART.finditer(name))
        unknown = [
            part for part in parts if stem(part[0]) not in document_frequency and not is_stop_word(part[0].lower())
        ]
        if len(unknown) != 1:
            continue
        word, head, tail = unknown[0][0], name[: unknown[0].start()], name[unknown[0].end() :]
        if not (head or tail) and (is_word(word.lower()) or is_word(_INFLECTION.sub("", word.lower()))):
            continue
        edits = list(_one_edit_from(word.lower(), len(name)))[::-1]
        before, after = (side.replace("_", "").lower() for side in (head, tail))
        case = str.upper if word.isupper() else str.capitalize if word[0].isupper() else str
        found[name] = {
            term: head + case(edit) + tail
            for term, edit in zip(stems([before + edit + after for edit in edits]), edits, strict=True)
            # Stemming turns many a non-word into a short common stem.
            if len(term) >= _DROP_OR_ADD_FROM or len(term) == len(edit) or len(word) == len(edit)
        }
    return found


def mended(text: str, doubtful: Guesses, document_frequency: Mapping[str, int]) -> str:
    def mend(name: re.Match[str]) -> str:
        spellings = doubtful.get(name[0], {})
        stored = [term for term in spellings if term in document_frequency]
        return spellings[max(stored, key=document_frequency.__getitem__)] if stored else name[0]

    return _NAME.sub(mend, text)


def _one_edit_from(word: str, length: int) -> Iterator[str]:
    """Likeliest first. People rarely get a word's first letter wrong, except by swapping it."""
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    if length >= _SWAP_FROM:
        yield from (head + tail[1] + tail[0] + tail[2:] for head, tail in cuts[:-2])
    if length >= _DROP_OR_ADD_FROM:
        yield from (head + tail[1:] for head, tail in cuts[1:-1])
        yield from (head + letter + tail for head, tail in cuts[1:] for letter in ascii_lowercase)
    if length >= _REPLACE_FROM:
        yield from (head + letter + tail[1:] for head, tail in cuts[1:-1] for letter in ascii_lowercase)
