"""How far each transcript has been captured, and capturing the rest. The transcript itself is the queue."""

import hashlib
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from weakref import WeakValueDictionary

import anyio
from pydantic import BaseModel, ValidationError

from pensyve.capture.saving import batches
from pensyve.capture.transcript import Cursor, Transcript
from pensyve.client import Client
from pensyve.files import local_path, write_private
from pensyve.models.capture import Capture, Fetch
from pensyve.problems import DAY, state_folder

_KEPT = 30 * DAY
# An ordinary turn is embedded at once. A backlog is found by its words until its vectors follow.
_EMBEDDED_AT_ONCE = 12
_EMBEDDING_SECONDS = 1.2

_locks: WeakValueDictionary[Path, anyio.Lock] = WeakValueDictionary()


class Bookmark(BaseModel):
    """A place in a transcript. It holds none of its text: erasure does not reach here."""

    transcript: str
    conversation: str
    folder: str
    cursor: Cursor = Cursor()
    seal: str = ""
    """A hash of the bytes before the cursor, which shows if the file has been replaced."""
    read_size: int = 0
    paused: bool = False

    @property
    def path(self) -> Path:
        return local_path(self.transcript)

    @property
    def behind(self) -> bool:
        return not self.paused and _size(self.path) not in (0, self.read_size)


class Backlog:
    """The bookmarks of one store: a transcript is never caught up into another."""

    def __init__(self, client: Client) -> None:
        settings = client.settings
        database = settings.database_url and settings.database_url.get_secret_value().rpartition("@")[2]
        store = _hash(settings.namespace, settings.project, settings.url, database)
        self._folder = state_folder(settings.path) / "transcripts" / store

    def follow(self, transcript: str, conversation: str, folder: str, *, capturing: bool) -> Bookmark:
        """Know of a transcript from now on. What is said while capture is off is passed over for good."""
        new = Bookmark(transcript=transcript, conversation=conversation, folder=folder)
        known = _load(self._file(new))
        bookmark = (known or new).model_copy(update={"paused": not capturing})
        if not capturing:
            size = _size(bookmark.path)
            bookmark = _moved(bookmark, Cursor(size, size))
        if bookmark != known:
            self._save(bookmark)
        return bookmark

    def behind(self) -> list[Bookmark]:
        """The transcripts that have grown since they were read, newest first."""
        return [bookmark for bookmark in self._all() if bookmark.behind]

    async def capture(
        self, client: Client, bookmark: Bookmark, *, embed: bool, last_answer: str = "", shown: Sequence[str] = ()
    ) -> None:
        """Store the rest of a transcript. This may be cancelled at any point, and goes on from its last batch."""
        async with _locks.setdefault(self._file(bookmark), anyio.Lock()):
            bookmark = _load(self._file(bookmark)) or bookmark
            size = _size(bookmark.path)
            if not size or bookmark.paused:
                return
            if transcript := await anyio.to_thread.run_sync(Transcript.open, bookmark.path):
                if shown:
                    for memory in (await client.call(Fetch(ids=list(shown[-40:])))).memories:
                        transcript.taker.echoes.add(memory.content)
                intact = bookmark.seal == _seal(bookmark.path, bookmark.cursor.done)
                async for notes in batches(transcript, bookmark.cursor if intact else Cursor(), last_answer):
                    if notes:
                        embed = embed and len(notes) <= _EMBEDDED_AT_ONCE
                        await _store(client, Capture(conversation=transcript.conversation, notes=notes, embed=embed))
                    self._save(bookmark := _moved(bookmark, transcript.cursor))
            self._save(bookmark.model_copy(update={"read_size": size}))

    def _all(self) -> Iterator[Bookmark]:
        changed = {}
        for file in self._folder.glob("*.json"):
            with suppress(OSError):
                changed[file] = file.stat().st_mtime
        for file in sorted(changed, key=changed.__getitem__, reverse=True):
            bookmark = _load(file)
            if changed[file] < time.time() - _KEPT and not (bookmark and bookmark.path.exists()):
                file.unlink(missing_ok=True)
            elif bookmark:
                yield bookmark

    def _file(self, bookmark: Bookmark) -> Path:
        return self._folder / f"{_hash(bookmark.transcript, bookmark.conversation)}.json"

    def _save(self, bookmark: Bookmark) -> None:
        write_private(self._file(bookmark), bookmark.model_dump_json())


async def _store(client: Client, request: Capture) -> None:
    """A model that is slow to load must not keep a turn from being committed."""
    if request.embed:
        with anyio.move_on_after(_EMBEDDING_SECONDS):
            await client.call(request)
            return
    await client.call(request.but(embed=False))


def _load(file: Path) -> Bookmark | None:
    try:
        return Bookmark.model_validate_json(file.read_bytes())
    except (OSError, ValidationError):
        return None


def _moved(bookmark: Bookmark, cursor: Cursor) -> Bookmark:
    return bookmark.model_copy(update={"cursor": cursor, "seal": _seal(bookmark.path, cursor.done)})


def _seal(path: Path, offset: int) -> str:
    if not offset:
        return ""
    with path.open("rb") as file:
        file.seek(max(0, offset - 1024))
        return _hash(file.read(min(offset, 1024)))


def _size(path: Path) -> int:
    try:
        return path.stat().st_size if path.is_file() else 0
    except OSError:
        return 0


def _hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]
