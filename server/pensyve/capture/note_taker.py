"""From a conversation's steps to the notes that are worth storing."""

import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from pensyve.capture.choices import chosen_option
from pensyve.capture.cleaning import LONGEST_MESSAGE, clean, without
from pensyve.capture.echoes import Echoes
from pensyve.capture.fixes import OpenFailures
from pensyve.capture.work import work_in
from pensyve.hosts.transcript import START, Answer, Edit, OnBranch, Position, Prompt, Run, Shown, Step, TurnEnd, Working
from pensyve.models.capture import Note
from pensyve.models.work import Work
from pensyve.statements.commands import guarded_command
from pensyve.statements.lifting import PromptStatement, directives, statements, widens_the_last
from pensyve.text.control import storable
from pensyve.text.opt_out import asks_not_to_be_kept
from pensyve.text.private import split_private
from pensyve.text.words import ROUTINE_WORDS, STOP_WORDS, content_words, is_substantive, undoes
from pensyve.workspace.paths import project_path

_MOST_FILES = 30
_LONGEST_BRANCH = 250
_MOST_PRIVATE = 200
_WORD = re.compile(r"[^\W\d_]{3,}")
_UNKEPT = "asked not to be remembered"


class NoteTaker:
    """Follows one conversation. `skipped` counts the messages left out, by reason."""

    def __init__(self, root: str | None, *, scripted: bool = False) -> None:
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
        self._private = _PrivateWords()
        self._scripted = scripted
        self._offer = ""
        self._lifted: Sequence[PromptStatement] = ()
        self._unkept = False

    def follow(self, step: Step, at: datetime | None = None, mark: Position = START) -> Iterator[Note]:
        match step:
            case Prompt(text):
                yield from self._prompted(text, at)
                self.edited = []
            case Answer(text):
                self._answer, self._prompt = (text, at), ""
                self._offer = "" if self._unkept else text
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
        public, spans = split_private(message[:LONGEST_MESSAGE])
        spans = [span[:4_000] for span in dict.fromkeys(spans)]
        self.echoes.add(*spans)
        self._private.add(spans, public)
        text = clean(message)
        if not text:
            self.skipped["host boilerplate or private"] += 1
        # A host may record a prompt twice: as sent to the model, and as typed.
        elif text != self._prompt:
            self._prompt, self._unkept = text, asks_not_to_be_kept(text)
            self._undoing = undoes(text)
            if self._unkept:
                self.skipped[_UNKEPT] += 1
            else:
                yield from self._said(text, at)
            self._offer = ""

    def _said(self, text: str, at: datetime | None) -> Iterator[Note]:
        found = [] if self._scripted else statements(text)
        if option := chosen_option(text, self._without_leaks(clean(self._offer))):
            yield Note(kind="prompt", text=f"{text}\n[Chose: {option}]", at=at, scripted=self._scripted)
        # A prompt that says nothing but its rule is stored as that rule alone.
        elif content_words(without(text, [each.text for each in found])) and _is_worth_keeping(text):
            yield Note(kind="prompt", text=text, at=at, scripted=self._scripted)
        elif not found:
            self.skipped["chatter"] += 1
        widened = [replace(each, everywhere=True) for each in self._lifted if widens_the_last(text)]
        self._lifted = found
        for statement in (*widened, *found):
            self.echoes.add(statement.text)
            trigger = guarded_command(statement.text) if statement.kind == "instruction" else None
            yield Note(
                kind=statement.kind, text=statement.text, at=at, trigger=trigger, everywhere=statement.everywhere
            )

    def _answered(self) -> Iterator[Note]:
        if self._answer is None:
            return
        (message, at), self._answer = self._answer, None
        if self._unkept:
            self.skipped[_UNKEPT] += 1
            return
        said = clean(message)
        # However short or familiar, these turns are the only sign that the work before them no longer stands.
        undone = undoes(said) or (self._undoing and not is_substantive(said))
        text = said if undone else self.echoes.remove_from(said)
        text = self._without_leaks(text)
        if is_substantive(text) or (undone and text.strip()):
            yield Note(kind="answer", text=text, at=at, files=self.edited)
        else:
            self.skipped["repeats what the agent was told" if is_substantive(said) else "chatter"] += 1

    def _without_leaks(self, text: str) -> str:
        return "\n".join(line for line in text.split("\n") if not self._leaks(line))

    def _leaks(self, text: str) -> bool:
        return self._unkept or self._private.show_in(text)


class _PrivateWords:
    """What would give a `<private>` span away if the agent used it in an answer."""

    def __init__(self) -> None:
        self._secrets: deque[str] = deque(maxlen=_MOST_PRIVATE)
        self._names: deque[str] = deque(maxlen=_MOST_PRIVATE)
        self._words: deque[str] = deque(maxlen=_MOST_PRIVATE)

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


def _is_worth_keeping(prompt: str) -> bool:
    return is_substantive(prompt) or undoes(prompt) or bool(directives(prompt))
