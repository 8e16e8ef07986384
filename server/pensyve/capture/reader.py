"""A transcript as batches of notes, from wherever the last reading stopped. Capture and import both come this way."""

import logging
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import dataclass, field

import anyio

from pensyve.capture.note_taker import NoteTaker
from pensyve.client import Client
from pensyve.hosts.transcript import START, Answer, Cursor, Header, Position, Prompt, Step, Transcript, TurnEnd
from pensyve.models.capture import Capture, Note
from pensyve.models.transfer import KNOWN
from pensyve.models.work import Work
from pensyve.statements.withdrawals import withdrawals
from pensyve.text.control import storable

logger = logging.getLogger(__name__)

FAILED = "a message or command that could not be taken in"
_LONGEST_REPLAY = 4 * 2**20
# Small enough for a gateway's body limit, and for other writers to get their turn.
_BATCH = 48
_BATCH_SECONDS = 0.2


class TranscriptReader:
    """`cursor`, `position` and `skipped` follow the reading."""

    def __init__(self, transcript: Transcript, header: Header) -> None:
        self.transcript = transcript
        self.conversation = storable(header.conversation or transcript.path.stem).strip()[:200] or "-"
        self.cwd = header.cwd or None
        self.taker = NoteTaker(self.cwd, scripted=header.scripted)
        self.skipped = self.taker.skipped
        self.cursor = Cursor()
        self.position = START
        self._subagent, self._at = header.subagent, header.at
        self._last_answer = ""

    @classmethod
    def open(cls, transcript: Transcript) -> "TranscriptReader | None":
        """None if no host wrote a conversation there."""
        return cls(transcript, header) if (header := transcript.header()) else None

    def read(self, start: Cursor) -> Iterator[list[Note]]:
        """The new notes of each entry after `start`, so that a caller can stop between any two entries."""
        self.cursor, distance = start, self.transcript.distance
        self.taker.edited = list(start.edited)
        turn = said = start.replay
        for entry in self.transcript.entries(start.replay):
            self.position, self._at = entry.end, entry.at or self._at
            if entry.problem:
                self.skipped[entry.problem] += 1
            # A subagent's prompt is its parent's words, and its answer goes to the parent.
            steps = [step for step in entry.steps if not (self._subagent and isinstance(step, Prompt | Answer))]
            turn = entry.start if any(isinstance(step, Prompt) for step in steps) else turn
            for answer in (step for step in steps if isinstance(step, Answer)):
                said, self._last_answer = entry.start, answer.text
            notes = [note for step in steps for note in self._follow(step, turn)]
            if entry.end <= start.done:
                self.taker.forget_answer()
                self.take_work()
                yield []
                continue
            marks = [turn, *(failure.mark for failure in self.taker.open_failures.failures)]
            near = [mark for mark in marks if distance(mark, entry.end) <= _LONGEST_REPLAY] or [entry.start]
            done = said if self.taker.holds_answer else entry.end
            self.cursor = Cursor(min(*near, done), done, tuple(self.taker.edited))
            yield notes

    def take_work(self) -> Work | None:
        """What has been done since this was last asked. A subagent's transcript cannot say how its parent's ended."""
        work, self.taker.work = self.taker.work, Work()
        return None if self._subagent or work == Work() else work

    def finish(self, last_answer: str = "") -> list[Note]:
        """The answer that ends the transcript, or `last_answer`, which the host may not have written yet."""
        if self.taker.holds_answer:
            self.cursor = Cursor(self.cursor.replay, self.position)
        unwritten = [Answer(last_answer)] if last_answer not in ("", self._last_answer) and not self._subagent else []
        ending: list[Step] = [*unwritten, TurnEnd()]
        return [note for step in ending for note in self._follow(step)]

    def _follow(self, step: Step, turn: Position = START) -> list[Note]:
        try:
            return list(self.taker.follow(step, self._at, turn))
        except Exception:
            # Otherwise the reading would stop at this record for good, and fail again in every later conversation.
            logger.debug("a step of %s was skipped", self.transcript.path, exc_info=True)
            self.skipped[FAILED] += 1
            return []


@dataclass
class Saved:
    stored: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    withdrawals: list[Capture] = field(default_factory=list)
    """The prompts that take a rule back. Sending them again stops a rule that has been imported since."""


async def save(
    client: Client,
    reader: TranscriptReader,
    *,
    dry_run: bool = False,
    progress: Callable[[int], None] | None = None,
    embed_later: Callable[[], None] | None = None,
) -> Saved:
    """Import a whole transcript. `progress` is given the number of bytes read so far.

    With `embed_later`, plain turns are stored by their words, and it is called when they await their vectors.
    """
    saved = Saved()
    async for notes in batches(reader, Cursor()):
        if (work := reader.take_work()) or notes:
            request = Capture(
                conversation=reader.conversation, notes=notes, work=work, source="imported", dry_run=dry_run
            )
            # A lesson needs its vector at once, to be compared with those that it may replace.
            embed = not embed_later or any(note.kind not in ("prompt", "answer") for note in notes)
            for receipt in (await client.call(request.but(embed=embed))).receipts:
                if receipt.status == "created":
                    saved.stored += 1
                else:
                    saved.skipped[receipt.reason or KNOWN] += 1
            if embed_later and not embed:
                embed_later()
            said = (note for note in notes if note.kind not in ("answer", "fix"))
            if again := [note for note in said if withdrawals(note.text, scripted=note.scripted)]:
                saved.withdrawals.append(request.but(notes=again, work=None))
        if progress:
            progress(reader.transcript.distance(START, reader.position))
    saved.skipped += reader.skipped
    return saved


async def batches(reader: TranscriptReader, start: Cursor, last_answer: str = "") -> AsyncIterator[list[Note]]:
    """The notes after `start`; a batch may be empty. `reader.cursor` is always at the end of the last batch."""
    entries = reader.read(start)
    while (notes := await anyio.to_thread.run_sync(_next_batch, entries)) is not None:
        yield notes
    yield reader.finish(last_answer)


def _next_batch(entries: Iterator[list[Note]]) -> list[Note] | None:
    batch: list[Note] | None = None
    until = time.monotonic() + _BATCH_SECONDS
    for notes in entries:
        batch = [*(batch or []), *notes]
        if len(batch) >= _BATCH or time.monotonic() > until:
            break
    return batch
