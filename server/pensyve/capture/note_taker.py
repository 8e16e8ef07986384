"""From a conversation's steps to the notes that are worth storing."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime

from pensyve.capture.cleaning import clean, without
from pensyve.capture.echoes import Echoes
from pensyve.capture.fixes import OpenFailures
from pensyve.capture.statements import statements
from pensyve.capture.work import work_in
from pensyve.hosts.transcript import START, Answer, Edit, OnBranch, Position, Prompt, Run, Shown, Step, TurnEnd, Working
from pensyve.models.capture import Note
from pensyve.models.work import Work
from pensyve.text.control import storable
from pensyve.text.private import split_private
from pensyve.text.words import is_substantive, undoes
from pensyve.workspace.paths import project_path

_MOST_FILES = 30
_LONGEST_BRANCH = 250


class NoteTaker:
    """Follows one conversation. `skipped` counts the messages left out, by reason."""

    def __init__(self, root: str | None) -> None:
        self.skipped: Counter[str] = Counter()
        self.echoes = Echoes()
        self.open_failures = OpenFailures()
        self.edited: list[str] = []
        """The project's files that the open turn has changed."""
        self.work = Work()
        """What has been done since this was last reset."""
        self._root = root
        self._undoing = False
        self._prompt = ""
        self._answer: tuple[str, datetime | None] | None = None
        self._private: list[str] = []

    def follow(self, step: Step, at: datetime | None = None, mark: Position = START) -> Iterator[Note]:
        match step:
            case Prompt(text):
                yield from self._prompted(text, at)
                self.edited = []
            case Answer(text):
                self._answer, self._prompt = (text, at), ""
            case Working():
                self.forget_answer()
            case TurnEnd():
                yield from self._answered()
                self.edited = []
            case Shown(text):
                self.echoes.add_context(text)
            case Edit():
                self.open_failures.edited(step, self._root)
                self._note_edit(step.path)
            case OnBranch(name):
                self.work = self.work.but(branch=storable(name)[:_LONGEST_BRANCH].strip() or None)
            case Run():
                self.work = self.work.then(work_in(step))
                fixes = self.open_failures.ran(step, mark)
                yield from (fix.note(at) for fix in fixes if not self._leaks(fix.text))

    @property
    def holds_answer(self) -> bool:
        """Whether the agent's last message waits to be known as final."""
        return self._answer is not None

    def forget_answer(self) -> None:
        self._answer = None

    def _note_edit(self, name: str) -> None:
        path = project_path(self._root, name) if self._root else None
        if not path or self._leaks(path):
            return
        self.work = self.work.then(Work(files=[path], untested=True, reverted=False))
        if path not in self.edited and len(self.edited) < _MOST_FILES:
            self.edited.append(path)

    def _prompted(self, message: str, at: datetime | None) -> Iterator[Note]:
        yield from self._answered()
        self.echoes.add_context(message)
        for span in split_private(message)[1]:
            self.echoes.add(span[:4_000])
            self._private = [*self._private, *_secrets(span)][-200:]
        text = clean(message)
        if not text:
            self.skipped["host boilerplate or private"] += 1
        # A host may record a prompt twice: as sent to the model, and as typed.
        elif text != self._prompt:
            self._prompt, self._undoing = text, undoes(text)
            found = statements(text)
            # Each sentence is stored once, so rejecting a rule leaves no copy of it in the turn.
            rest = without(text, [sentence for statement in found for sentence in statement.sentences])
            if is_substantive(rest) or undoes(rest):
                yield Note(kind="prompt", text=rest, at=at)
            elif not found:
                self.skipped["chatter"] += 1
            for statement in found:
                self.echoes.add(statement.text)
                yield Note(kind=statement.kind, text=statement.text, at=at, trigger=statement.trigger)

    def _answered(self) -> Iterator[Note]:
        if self._answer is None:
            return
        (message, at), self._answer = self._answer, None
        said = clean(message)
        # However short or familiar, these turns are the only sign that the work before them no longer stands.
        undone = undoes(said) or (self._undoing and not is_substantive(said))
        text = said if undone else self.echoes.remove_from(said)
        text = "\n".join(line for line in text.split("\n") if not self._leaks(line))
        if is_substantive(text) or (undone and text.strip()):
            yield Note(kind="answer", text=text, at=at, files=self.edited)
        else:
            self.skipped["repeats what the agent was told" if is_substantive(said) else "chatter"] += 1

    def _leaks(self, text: str) -> bool:
        return any(secret in text for secret in self._private)


def _secrets(span: str) -> list[str]:
    """What would give a private span away if the agent used it: the whole of it, or a word unlike plain language."""
    words = (word.strip(".,;:!?()\"'`") for word in span[:4_000].split())
    odd = [word for word in words if len(word) >= 6 and not word.replace("'", "").isalpha()]
    return [*odd, span.strip()] if 4 <= len(span.strip()) <= 4_000 else odd
