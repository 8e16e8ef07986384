"""What would give a `<private>` span away if the agent used it in an answer."""

import re
from collections import deque

from pensyve.text.words import ROUTINE_WORDS, STOP_WORDS

_WORD = re.compile(r"[^\W\d_]{3,}")
_MOST = 200


class PrivateWords:
    def __init__(self) -> None:
        self._secrets: deque[str] = deque(maxlen=_MOST)
        self._names: deque[str] = deque(maxlen=_MOST)
        self._words: deque[str] = deque(maxlen=_MOST)

    def add(self, spans: list[str], public: str) -> None:
        """Note each whole span, its words that are unlike plain language, and those that are said nowhere else."""
        known = {*_WORD.findall(public.lower()), *STOP_WORDS, *ROUTINE_WORDS} if spans else set()
        for span in spans:
            tokens = (token.strip(".,;:!?()\"'`") for token in span.split())
            self._secrets += [token for token in tokens if len(token) >= 6 and not token.replace("'", "").isalpha()]
            if len(span.strip()) >= 4:
                self._secrets.append(span.strip())
            for word in _WORD.findall(span):
                if word.lower() not in known:
                    (self._names if word[0].isupper() else self._words).append(word.lower())

    def show_in(self, text: str) -> bool:
        """A name is known by its capital, whether the user typed that or the agent supplied it."""
        if any(secret in text for secret in self._secrets):
            return True
        words = set(_WORD.findall(text)) if self._names or self._words else set()
        return any(word.lower() in self._names or (word[0].isupper() and word.lower() in self._words) for word in words)
