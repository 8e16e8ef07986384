"""The embedding model as something that may be missing: every caller has a way to go on without it."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import TYPE_CHECKING

import anyio

from pensyve.embedding import Embedder
from pensyve.embedding.model_files import locate
from pensyve.errors import Unavailable

if TYPE_CHECKING:
    from pensyve.ranking.vectors import Passage, Vectors

_WORDS_ONLY = "recall goes by words only, and new memories get their vectors later"
_SHORT_QUERY = 200


class Encoder:
    def __init__(self, model: str) -> None:
        self._embedder = Embedder(model)
        self._downloading = False
        self._failure: str | None = None
        self.unload_after: float | None = None
        """The seconds without use after which the model's memory is given back, until `ready` loads it again."""
        self._unloading: asyncio.TimerHandle | None = None

    @property
    def name(self) -> str:
        return self._embedder.name

    async def ready(self) -> bool:
        """Load the model if it is on disk. This never uses the network, and never waits for a download."""
        if self._unloading:
            self._unloading.cancel()
        if self.unload_after is not None:
            self._unloading = asyncio.get_running_loop().call_later(self.unload_after, self._embedder.unload)
        if not self._embedder.ready and not self._downloading:
            try:
                await anyio.to_thread.run_sync(self._embedder.load, False, abandon_on_cancel=True)
            except Unavailable as error:
                self._failure = self._failure or str(error)
        return self._embedder.ready

    async def fetch(self, *, progress: bool = False) -> bool:
        """Download the model if need be; `problem_with` tells why that failed."""
        if await self.ready() or self._downloading:
            return self._embedder.ready
        done: Future[None] = Future()

        def download() -> None:
            try:
                self._embedder.load(download=True, progress=progress)
            except Unavailable as error:
                self._failure = str(error)
            finally:
                self._downloading = False
                with suppress(InvalidStateError):
                    done.set_result(None)

        self._downloading = True
        # A daemon thread, since a stalled download must not keep the process alive after its host has gone.
        threading.Thread(target=download, daemon=True).start()
        await asyncio.wrap_future(done)
        return self._embedder.ready

    def seems_usable(self, stored: str | None) -> bool:
        """As far as can be told without loading it: the files are there, and have not failed in this process."""
        with suppress(Unavailable):
            locate(self.name, download=False, progress=False)
            return not self._failure and stored in (None, self.name)
        return False

    def problem_with(self, stored: str | None) -> str | None:
        """Why vectors cannot be used beside those of the `stored` model, or None if they can. Await `ready` first."""
        if not self._embedder.ready:
            cause = "the embedding model is still downloading" if self._downloading else self._failure
            return f"{_WORDS_ONLY}: {cause}"
        if stored not in (None, self.name):
            return f"{_WORDS_ONLY}: the store's vectors were made by {stored}, not {self.name}; run `pensyve reindex`"
        return None

    async def memories(self, texts: Sequence[str], cues: Sequence[Sequence[str]]) -> list[Vectors]:
        return await anyio.to_thread.run_sync(self._embedder.memories, texts, cues, abandon_on_cancel=True)

    async def queries(self, texts: Sequence[str]) -> list[Passage]:
        # A typed prompt takes a few milliseconds, and handing it to a thread would add a third to that.
        if self._embedder.ready and sum(map(len, texts)) <= _SHORT_QUERY:
            return self._embedder.queries(texts)
        return await anyio.to_thread.run_sync(self._embedder.queries, texts, abandon_on_cancel=True)

    def knows(self, word: str) -> bool:
        return self._embedder.knows(word)
