"""How far each transcript has been captured, and capturing the rest. The transcript itself is the queue."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

import anyio
from pydantic import BaseModel, ValidationError

from pensyve.client import Client
from pensyve.config import Settings
from pensyve.files import local_path, write_private
from pensyve.hosts.events import HookEvent
from pensyve.hosts.table import transcript_at
from pensyve.hosts.transcript import Cursor, Transcript
from pensyve.models.work import Work
from pensyve.problems import DAY
from pensyve.state_files import state_folder

if TYPE_CHECKING:
    from pensyve.models.capture import Capture, Captured

_KEPT = 30 * DAY
_RECENT = 20
# An ordinary turn is embedded at once. A backlog is found by its words until its vectors follow.
_EMBEDDED_AT_ONCE = 12
_EMBEDDING_SECONDS = 1.2

_locks: WeakValueDictionary[Path, anyio.Lock] = WeakValueDictionary()


class Checkpoint(BaseModel):
    """A place in a transcript. It holds paths, and nothing that was said: erasure does not reach here."""

    transcript: str
    conversation: str
    host: str | None = None
    folder: str
    cursor: Cursor = Cursor()
    seal: str = ""
    """Shows if what lies before the cursor has been replaced."""
    read_size: int = 0
    """The transcript's revision when it was last read to its end."""
    paused: bool = False

    @property
    def path(self) -> Path:
        return local_path(self.transcript)

    def source(self) -> Transcript:
        return transcript_at(self.path, self.conversation, self.host)

    @property
    def behind(self) -> bool:
        return not self.paused and self.source().revision() not in (0, self.read_size)


def store_key(settings: Settings) -> str:
    database = settings.database_url and settings.database_url.get_secret_value().rpartition("@")[2]
    return _hash(settings.namespace, settings.project, settings.url, database)


class Backlog:
    """The checkpoints of one store: a transcript is never caught up into another."""

    def __init__(self, settings: Settings) -> None:
        self._folder = state_folder(settings.path) / "transcripts" / store_key(settings)
        self._list = self._folder / "recent.txt"

    def follow(self, event: HookEvent, folder: str, *, capturing: bool) -> Checkpoint:
        """Know of a transcript from now on. What is said while capture is off is passed over for good."""
        new = Checkpoint(
            transcript=event.transcript_path, conversation=event.session_id, host=event.transcript_host, folder=folder
        )
        known = _load(self._file(new))
        checkpoint = (known or new).model_copy(update={"paused": not capturing})
        if not capturing:
            end = checkpoint.source().end()
            checkpoint = _moved(checkpoint, Cursor(end, end))
        # A full disk must not cost the hook its reply. The next hook tries again.
        with suppress(OSError):
            if checkpoint != known:
                self._save(checkpoint)
            if (name := self._file(checkpoint).name) not in (recent := self._recent()) or not self._list.exists():
                write_private(self._list, "\n".join(list(dict.fromkeys([name, *recent]))[:_RECENT]))
        return checkpoint

    def behind(self, *, of_all: bool = False) -> list[Checkpoint]:
        """The transcripts that have grown since they were read, newest first: of the last few, or `of_all`."""
        found = self._all() if of_all else (_load(self._folder / name) for name in self._recent())
        return [checkpoint for checkpoint in found if checkpoint and checkpoint.behind]

    async def capture(
        self,
        client: Client,
        checkpoint: Checkpoint,
        *,
        embed: bool,
        last_answer: str = "",
        shown: Sequence[str] = (),
        branch: str | None = None,
        on_stored: Callable[[Captured], None] = lambda _: None,
    ) -> None:
        """Store the rest of a transcript. This may be cancelled at any point, and goes on from its last batch.

        `branch` is the one on which the turn has just ended. A host may record only the one that it began on.
        """
        # Most conversations start with nothing to catch up, and reading a transcript takes long to import.
        from pensyve.capture.reader import TranscriptReader, batches
        from pensyve.models.capture import Capture, Fetch

        async with _locks.setdefault(self._file(checkpoint), anyio.Lock()):
            checkpoint = _load(self._file(checkpoint)) or checkpoint
            transcript = checkpoint.source()
            revision = transcript.revision()
            if not revision or checkpoint.paused:
                return
            if reader := await anyio.to_thread.run_sync(TranscriptReader.open, transcript):
                if shown:
                    for memory in (await client.call(Fetch(ids=list(shown[-40:])))).memories:
                        reader.taker.echoes.add(memory.content)
                intact = checkpoint.seal == transcript.seal(checkpoint.cursor.done)
                async for notes in batches(reader, checkpoint.cursor if intact else Cursor(), last_answer):
                    work = reader.take_work()
                    if notes or work:
                        work = (work or Work()).but(branch=branch) if branch else work
                        embed = embed and len(notes) <= _EMBEDDED_AT_ONCE
                        request = Capture(conversation=reader.conversation, notes=notes, work=work, embed=embed)
                        on_stored(await _store(client, request))
                    self._save(checkpoint := _moved(checkpoint, reader.cursor))
            self._save(checkpoint.model_copy(update={"read_size": revision}))

    def _recent(self) -> list[str]:
        """There is a list of them, so that a conversation's start takes no longer after thousands of others."""
        try:
            return self._list.read_text(encoding="utf-8", errors="replace").split()
        except OSError:
            return [file.name for file in self._changed()][:_RECENT]

    def _changed(self) -> dict[Path, float]:
        """When each checkpoint's file last changed, newest first."""
        changed = {}
        for file in self._folder.glob("*.json"):
            with suppress(OSError):
                changed[file] = file.stat().st_mtime
        return dict(sorted(changed.items(), key=lambda item: -item[1]))

    def _all(self) -> Iterator[Checkpoint]:
        for file, changed in self._changed().items():
            checkpoint = _load(file)
            if changed < time.time() - _KEPT and not (checkpoint and checkpoint.path.exists()):
                file.unlink(missing_ok=True)
            elif checkpoint:
                yield checkpoint

    def _file(self, checkpoint: Checkpoint) -> Path:
        return self._folder / f"{_hash(checkpoint.transcript, checkpoint.conversation)}.json"

    def _save(self, checkpoint: Checkpoint) -> None:
        write_private(self._file(checkpoint), checkpoint.model_dump_json())


async def _store(client: Client, request: Capture) -> Captured:
    """A model that is slow to load must not keep a turn from being committed."""
    if request.embed:
        with anyio.move_on_after(_EMBEDDING_SECONDS):
            return await client.call(request)
    return await client.call(request.but(embed=False))


def _load(file: Path) -> Checkpoint | None:
    try:
        return Checkpoint.model_validate_json(file.read_bytes())
    except (OSError, ValidationError):
        return None


def _moved(checkpoint: Checkpoint, cursor: Cursor) -> Checkpoint:
    return checkpoint.model_copy(update={"cursor": cursor, "seal": checkpoint.source().seal(cursor.done)})


def _hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]
