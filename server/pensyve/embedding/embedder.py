"""Texts to vectors."""

import threading
from collections.abc import Sequence

from pensyve.embedding.model import OnnxModel
from pensyve.embedding.model_files import locate
from pensyve.ranking.vectors import Passage, Vectors, pack
from pensyve.text.splitting import passages

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"


class Embedder:
    """An ONNX sentence encoder, named by its hub name or its folder. Every method blocks and is thread-safe."""

    def __init__(self, model: str = DEFAULT_MODEL) -> None:
        self.name = model
        self._model: OnnxModel | None = None
        self._loading = threading.Lock()

    @property
    def ready(self) -> bool:
        return self._model is not None

    def load(self, download: bool, progress: bool = False) -> None:
        """Make the model ready, or raise `Unavailable`. `progress` draws a download's bar on stderr."""
        self._loaded(download, progress)

    def memories(self, texts: Sequence[str]) -> list[Vectors]:
        model = self._loaded()
        return [pack([model.read(piece) for piece in passages(text)]) for text in texts]

    def queries(self, texts: Sequence[str]) -> list[Passage]:
        """Each text is one passage: `ranking.parts` cuts a long query."""
        model = self._loaded()
        return [model.read(text) for text in texts]

    def knows(self, word: str) -> bool:
        """Whether the word is in the model's vocabulary, and so is no typo. Quick, and False with no model."""
        return self._model is not None and self._model.knows(word)

    def _loaded(self, download: bool = False, progress: bool = False) -> OnnxModel:
        if self._model is None:
            # Outside the lock: a caller that only wants a cached model must not wait for another's download.
            files = locate(self.name, download=download, progress=progress)
            with self._loading:
                self._model = self._model or OnnxModel(files)
        return self._model
