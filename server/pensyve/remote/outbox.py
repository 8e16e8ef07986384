"""Writes that wait on disk for a gateway: a private file for each, named so that they sort in order.

Delivery takes no lock. Each write has its idempotency key, so two processes that both send it do no harm.
"""

from __future__ import annotations

import hashlib
import time
import uuid
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from pensyve.config import Settings
from pensyve.errors import Unavailable
from pensyve.files import printable, private_folder, write_private
from pensyve.models.fields import normalised
from pensyve.remote.wire import Envelope

_SHORTEST_QUOTE = 16


class QueuedWrite(Envelope):
    operation: str
    refusal: str | None = None

    def concerns(self, entity: str | None, texts: Collection[str], ids: Collection[str]) -> bool:
        """Whether erasing that entity, or the memories with those texts and ids, takes this write too."""

        def given(*names: str) -> set[str]:
            return {normalised(value) for name in names if isinstance(value := self.request.get(name), str)}

        erased = {normalised(text) for text in texts}
        quotes = [text for text in erased if len(text.encode()) >= _SHORTEST_QUOTE]
        return bool(
            (entity and normalised(entity) in given("entity", "about_entity", "source_entity", "role"))
            or erased & given("fact", "content")
            or any(quote in own for own in given("content") for quote in quotes)
            or any(whole.startswith(prefix) for prefix in given("memory_id", "supersedes") for whole in ids)
        )


class Outbox:
    def __init__(self, settings: Settings) -> None:
        self._root = settings.path / "outbox"
        self._refused = self._root / "refused"
        # Another gateway or key may be another team's, so each pair has its own queue.
        key = settings.api_key.get_secret_value().strip() if settings.api_key else ""
        self.folder = self._root / hashlib.sha256(f"{settings.url}\n{key}".encode(errors="replace")).hexdigest()[:16]

    def waiting(self) -> list[Path]:
        """Oldest first."""
        return _files_in(self.folder)

    def add(self, write: QueuedWrite) -> None:
        # After the last one even if the clock has been set back.
        last = [file.name.partition("-")[0] for file in self.waiting()[-1:]]
        number = max([time.time_ns(), *(int(digits) + 1 for digits in last if digits.isdecimal())])
        try:
            write_private(
                self.folder / f"{number:020}-{uuid.uuid4().hex[:8]}.json", write.model_dump_json(), durable=True
            )
        except OSError as error:
            raise Unavailable(
                f"the gateway is out of reach and the write cannot be queued in {printable(self.folder)}"
                f" ({error.strerror}); check that folder's permissions and space"
            ) from None

    def set_aside(self, file: Path, write: QueuedWrite | None, refusal: str) -> Path | None:
        """Keep a refused write where the user can read it. None if another process has just done so."""
        kept = private_folder(self._refused) / file.name
        try:
            file.rename(kept)
        except FileNotFoundError:
            return None
        if write:
            write_private(kept, write.but(refusal=refusal).model_dump_json(indent=2), durable=True)
        return kept

    def erase(self, entity: str | None, texts: Collection[str], ids: Collection[str]) -> int:
        """Remove the matching writes, whichever gateway they are for, refused ones too."""
        erased = 0
        for file, write in self._every():
            if write.concerns(entity, texts, ids):
                with suppress(FileNotFoundError):
                    file.unlink()
                    erased += 1
        return erased

    def corrected(self) -> set[str]:
        """The ids that its corrections name."""
        return {str(write.request["memory_id"]) for _, write in self._every() if "memory_id" in write.request}

    def holds_any(self) -> bool:
        return any(_files_in(folder) for folder in self._folders())

    def problems(self) -> Iterator[str]:
        for folder in self._folders():
            if not (count := len(_files_in(folder))):
                continue
            writes, place = "1 write is" if count == 1 else f"{count:,} writes are", printable(folder)
            if folder == self.folder:
                yield f"{writes} queued in {place}, and will be sent when the gateway answers"
            elif folder == self._refused:
                yield f"{writes} in {place}, refused by the gateway; store again what you want, then delete the files"
            else:
                yield (
                    f"{writes} queued in {place} for another URL or key;"
                    f" to send them here, move the files to {printable(private_folder(self.folder))}"
                )

    def _every(self) -> Iterator[tuple[Path, QueuedWrite]]:
        for file in [file for folder in self._folders() for file in _files_in(folder)]:
            with suppress(FileNotFoundError):
                if write := read(file):
                    yield file, write

    def _folders(self) -> list[Path]:
        return sorted(self._root.glob("*/"))


def read(file: Path) -> QueuedWrite | None:
    """None for a file that is damaged."""
    try:
        return QueuedWrite.model_validate_json(file.read_bytes())
    except ValidationError:
        return None


def _files_in(folder: Path) -> list[Path]:
    return sorted(file for file in folder.glob("*.json") if file.is_file())
