"""A host's transcript file, read as a stream of notes from wherever the last reading stopped."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from pathlib import Path

from pensyve.capture.claude import ClaudeReader
from pensyve.capture.codex import CodexReader
from pensyve.capture.events import Answer, Event, Prompt, TurnEnd
from pensyve.capture.lines import Json, Line, as_object, as_text, read_lines
from pensyve.capture.notes import NoteTaker
from pensyve.models.capture import Note
from pensyve.models.fields import Host, time_in
from pensyve.text.control import storable

_CODEX_ENVELOPES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
_CODEX_BARE_ITEMS = ("message", "function_call", "function_call_output", "reasoning", "local_shell_call")
_CLAUDE_BOOKKEEPING = ("summary", "file-history-snapshot", "queue-operation", "permission-mode")
_HEAD_LINES = 200
_LONGEST_REPLAY = 4 * 2**20


def host_of(record: Json) -> Host | None:
    """The host that writes records like this one."""
    kind = record.get("type")
    if (kind in _CODEX_ENVELOPES and "payload" in record) or record.get("record_type") == "state":
        return "codex"
    if kind in _CODEX_BARE_ITEMS and ("role" in record or "call_id" in record):
        return "codex"
    if kind is None and {"id", "timestamp"} <= record.keys() <= {"id", "timestamp", "instructions", "git", "cwd"}:
        return "codex"
    if (kind in ("user", "assistant") and "message" in record) or (kind and "sessionId" in record):
        return "claude"
    return "claude" if kind in _CLAUDE_BOOKKEEPING else None


@dataclass(frozen=True)
class Cursor:
    """Byte offsets. Notes up to `done` are stored; reading from `replay` recovers the open turn and failures."""

    replay: int = 0
    done: int = 0


class Transcript:
    """One conversation's file. `cursor`, `position` and `skipped` follow the reading."""

    def __init__(self, path: Path, host: Host, head: Json) -> None:
        self.path, self.host = path, host
        self.conversation: str = storable(head.get("conversation") or path.stem).strip()[:200] or "-"
        self.cwd: str | None = head.get("cwd") or None
        self.subagent: bool = bool(head.get("subagent"))
        self.taker = NoteTaker(self.cwd)
        self.skipped = self.taker.skipped
        self.cursor = Cursor()
        self.position = 0
        self._last_answer = ""
        self._at: datetime | None = head.get("at")

    @classmethod
    def open(cls, path: Path) -> "Transcript | None":
        """The transcript at `path`, or None if neither host wrote this file."""
        host: Host | None = None
        head: Json = {}
        for line in islice(read_lines(path), _HEAD_LINES):
            if line.record and (host := host or host_of(line.record)):
                head = {key: value for key, value in _facts(line.record).items() if value} | head
                if "cwd" in head and "conversation" in head:
                    break
        return cls(path, host, head) if host else None

    def read(self, start: Cursor) -> Iterator[list[Note]]:
        """The new notes of each line after `start`, so that a caller can stop between any two lines."""
        self.cursor = start
        turn = said = start.replay
        for line, events in self.events(start.replay):
            turn = line.start if any(isinstance(event, Prompt) for event in events) else turn
            for answer in (event for event in events if isinstance(event, Answer)):
                said, self._last_answer = line.start, answer.text
            notes = [note for event in events for note in self.taker.follow(event, self._at, turn)]
            if line.end <= start.done:
                self.taker.forget_answer()
                yield []
                continue
            marks = [turn, *(failure.mark for failure in self.taker.trail.failures)]
            replay = min((mark for mark in marks if line.end - mark <= _LONGEST_REPLAY), default=line.start)
            done = said if self.taker.holds_answer else line.end
            self.cursor = Cursor(min(replay, done), done)
            yield notes

    def finish(self, last_answer: str = "") -> list[Note]:
        """The answer that ends the file, or `last_answer`, which the host may not have written yet."""
        if self.taker.holds_answer:
            self.cursor = Cursor(self.cursor.replay, self.position)
        unwritten = [Answer(last_answer)] if last_answer not in ("", self._last_answer) and not self.subagent else []
        ending: list[Event] = [*unwritten, TurnEnd()]
        return [note for event in ending for note in self.taker.follow(event, self._at)]

    def events(self, offset: int) -> Iterator[tuple[Line, list[Event]]]:
        """Each line from `offset` on, with its events."""
        reader = CodexReader() if self.host == "codex" else ClaudeReader()
        for line in read_lines(self.path, offset):
            self.position = line.end
            if line.record is None:
                self.skipped[line.problem] += 1
                yield line, []
                continue
            self._at = time_in(as_text(line.record.get("timestamp"))) or self._at
            # A subagent's prompt is its parent's words, and its answer goes to the parent.
            yield (
                line,
                [e for e in reader.events(line.record) if not (self.subagent and isinstance(e, Prompt | Answer))],
            )


def _facts(record: Json) -> Json:
    """What a record near the start of a file says about the whole conversation."""
    at = time_in(as_text(record.get("timestamp")))
    if record.get("type") in ("session_meta", "turn_context", None):
        meta = as_object(record.get("payload")) or record
        subagent = meta.get("thread_source") == "subagent" or "subagent" in as_object(meta.get("source"))
        conversation = as_text(meta.get("session_id") or meta.get("id"))
        return {"conversation": conversation, "cwd": as_text(meta.get("cwd")), "subagent": subagent, "at": at}
    stated = re.search(r"<cwd>(.+?)</cwd>|Current working directory: (.+)", as_text(record.get("content"))[:2_000])
    return {
        "conversation": as_text(record.get("sessionId")),
        "cwd": as_text(record.get("cwd")) or (stated and (stated[1] or stated[2])),
        "subagent": record.get("isSidechain") and record.get("agentId"),
        "at": at,
    }
