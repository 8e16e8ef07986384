"""What an agent was told and merely says again. Capturing it would fill the store with copies."""

from collections import deque

from pensyve.capture.cleaning import LONGEST_MESSAGE, without
from pensyve.hosts.json_lines import as_blocks, as_object, as_text
from pensyve.note_format import holds_notes, note_contents
from pensyve.text.splitting import sentences
from pensyve.text.words import content_words, without_suffix

# How an agent introduces something that it was told.
_ATTRIBUTION = set(
    content_words(
        "according based memory memories note notes pensyve recall recalled remembered reminder earlier previous "
        "previously session conversation says stored saved mentioned told context project unreviewed"
    )
)
_MOST_SOURCES = 200


class Echoes:
    """The texts that the agent has been shown lately."""

    def __init__(self) -> None:
        self._sources: deque[frozenset[str]] = deque(maxlen=_MOST_SOURCES)

    def add(self, *texts: str) -> None:
        parts = [part for text in texts[-_MOST_SOURCES:] for part in dict.fromkeys([*sentences(text), text])]
        for part in parts[-_MOST_SOURCES:]:
            if (words := _stems(part)) and words not in self._sources:
                self._sources.append(words)

    def add_context(self, text: str) -> None:
        """Take the memories out of a hook's injection or a memory tool's result."""
        text = text[:LONGEST_MESSAGE]
        if holds_notes(text):
            self.add(*note_contents(text))
        elif '"content"' in text:
            result = as_object(text)
            self.add(*(as_text(memory.get("content")) for memory in [result, *as_blocks(result.get("memories"))]))

    def remove_from(self, text: str) -> str:
        """`text` without the sentences that add nothing to something shown."""
        if not self._sources:
            return text
        return without(text, [sentence for sentence in sentences(text) if self._repeats(_stems(sentence))])

    def _repeats(self, words: frozenset[str]) -> bool:
        for source in self._sources:
            shared, new = words & source, words - source
            # Another number in place of the old one is a correction, however alike the rest.
            if not shared or (_has_number(new) and _has_number(source - words)):
                continue
            if len(shared) >= 0.7 * len(words) or (len(shared) >= 0.8 * len(source) and len(new) <= len(shared)):
                return True
        return False


def _stems(text: str) -> frozenset[str]:
    words = (word for word in content_words(text) if word not in _ATTRIBUTION)
    return frozenset(map(without_suffix, words))


def _has_number(words: frozenset[str]) -> bool:
    return any(character.isdigit() for word in words for character in word)
