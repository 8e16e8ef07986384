"""Other forms of a query's words, in languages whose endings the index's English stemmer leaves on.

A form is a stored term that differs only in its last few letters, so no language's grammar is needed, and no reindex.
"""

import re
from collections.abc import Iterable, Mapping

from pensyve.text.terms import is_unspaced, stem

_MOST_WORDS = 8
_SHORTEST_ROOT = 4
_LONGEST_ENDING = 4
_WORD = re.compile(r"(?<![\w./-])[^\W\d_]{5,30}(?![\w/-])")


def roots(text: str, document_frequency: Mapping[str, int]) -> dict[str, str]:
    """The words that the store lacks, each with the letters that its other forms start with. English has none."""
    words = [word for word in dict.fromkeys(_WORD.findall(text)) if not any(map(is_unspaced, word))]
    if sum(not word.isascii() for word in words) * 5 < len(words):
        return {}
    lacking = [(word, term) for word in words if (term := stem(word)) not in document_frequency]
    return {
        word: term[: max(_SHORTEST_ROOT, len(term) - _LONGEST_ENDING + 1)]
        for word, term in lacking[:_MOST_WORDS]
        if len(term) > _SHORTEST_ROOT
    }


def nearest_form(word: str, stored: Iterable[str]) -> str | None:
    """Of the terms that start with the word's root, the one that shares most with it."""
    term = stem(word)
    shared = {
        form: max(n for n in range(len(term) + 1) if form.startswith(term[:n])) for form in stored if form.isalpha()
    }
    forms = [form for form, length in shared.items() if len(form) - length <= _LONGEST_ENDING]
    return max(forms, key=lambda form: (shared[form], -len(form)), default=None)


def inflected(text: str, forms: Mapping[str, str]) -> str:
    return _WORD.sub(lambda word: forms.get(word[0], word[0]), text)
