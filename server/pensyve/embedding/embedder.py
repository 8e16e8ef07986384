"""The model as something that is loaded when it is wanted. Until then, nothing here imports numpy."""

from __future__ import annotations

import gc
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import zip_longest
from typing import TYPE_CHECKING, TypeVar

from pensyve.embedding.model_files import locate
from pensyve.process import return_free_memory

if TYPE_CHECKING:
    from pensyve.embedding.onnx_model import OnnxModel
    from pensyve.ranking.vectors import Passage, Vectors

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"

_MOST_THREADS = 4

T = TypeVar("T")
U = TypeVar("U")


class Embedder:
    """An ONNX sentence encoder, named by its hub name or its folder. Every method blocks and is thread-safe."""

    def __init__(self, model: str = DEFAULT_MODEL) -> None:
        self.name = model
        self._model: OnnxModel | None = None
        self._loading = threading.Lock()
        self._threads = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS))
        # A task is matched again at each file that has notes.
        self._query = lru_cache(maxsize=16)(lambda text: self._loaded().read(text))

    @property
    def ready(self) -> bool:
        return self._model is not None

    def load(self, download: bool, progress: bool = False) -> None:
        """Make the model ready, or raise `Unavailable`. `progress` draws a download's bar on stderr."""
        self._loaded(download, progress)

    def unload(self) -> None:
        self._model = None
        gc.collect()
        return_free_memory()

    def memories(self, texts: Sequence[str], cues: Sequence[Sequence[str]] = ()) -> list[Vectors]:
        """`cues`, if given, has each text's `when` cues."""
        from pensyve.ranking.vectors import pack

        model = self._loaded()
        return self._each(lambda pair: pack(*pair, model.read), list(zip_longest(texts, cues, fillvalue="")))

    def queries(self, texts: Sequence[str]) -> list[Passage]:
        """Each text is one passage: `ranking.parts` cuts a long query."""
        return self._each(self._query, texts)

    def knows(self, word: str) -> bool:
        """Whether the word is in the model's vocabulary, and so is no typo. Quick, and False with no model."""
        return self._model is not None and self._model.knows(word)

    def _each(self, job: Callable[[T], U], items: Sequence[T]) -> list[U]:
        """One text keeps one core busy, so several are read side by side."""
        if len(items) < 2:
            return list(map(job, items))
        results = list(self._threads.map(job, items))
        return_free_memory()
        return results

    def _loaded(self, download: bool = False, progress: bool = False) -> OnnxModel:
        if (model := self._model) is None:
            from pensyve.embedding.onnx_model import OnnxModel

            # Outside the lock: a caller that only wants a cached model must not wait for another's download.
            files = locate(self.name, download=download, progress=progress)
            with self._loading:
                self._model = model = self._model or OnnxModel(files)
            return_free_memory()
        return model
