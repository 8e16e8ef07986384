"""Texts to vectors."""

import os
import threading
from collections.abc import Sequence

import numpy as np

from pensyve.embedding.model_files import ModelFiles, locate
from pensyve.errors import Unavailable
from pensyve.ranking.vectors import Passage, QueryVectors, Vectors, pack, sign_bits

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
PASSAGE_TOKENS = 128


class Embedder:
    """An ONNX sentence encoder, named by its hub name or its folder. Every method blocks and is thread-safe."""

    def __init__(self, model: str = DEFAULT_MODEL) -> None:
        self.name = model
        self._encoder: _Encoder | None = None
        self._loading = threading.Lock()

    @property
    def ready(self) -> bool:
        return self._encoder is not None

    def load(self, download: bool, progress: bool = False) -> None:
        """Make the model ready, or raise `Unavailable`. `progress` draws a download's bar on stderr."""
        if self._encoder:
            return
        # Outside the lock: a caller that only wants a cached model must not wait for another's download.
        files = locate(self.name, download=download, progress=progress)
        with self._loading:
            self._encoder = self._encoder or _Encoder(files)

    def memories(self, texts: Sequence[str]) -> list[Vectors]:
        return [pack(self._loaded().encode(text)) for text in texts]

    def query(self, text: str) -> QueryVectors:
        passages = self._loaded().encode(text[:2000])
        return QueryVectors([sign_bits(passage.pooled) for passage in passages], passages)

    def _loaded(self) -> "_Encoder":
        self.load(download=False)
        assert self._encoder
        return self._encoder


class _Encoder:
    def __init__(self, files: ModelFiles) -> None:
        # ONNX Runtime's official builds report usage to Microsoft unless this is set before they start.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        import tokenizers

        onnxruntime.disable_telemetry_events()
        tokenizers.set_max_threads(1)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        try:
            self._tokenizer = tokenizers.Tokenizer.from_file(str(files.tokenizer)).compile()
            self._session = onnxruntime.InferenceSession(str(files.graph), options, ["CPUExecutionProvider"])
            self._inputs = [given.name for given in self._session.get_inputs()]
            self._frame = self._tokenizer.encode("", padding=None, truncation=None).ids
            self.encode("ready")
        except Exception as error:  # Neither library's errors share a narrower base.
            cause = (str(error).strip() or type(error).__name__).splitlines()[0][:200]
            raise Unavailable(
                f"The model in {files.tokenizer.parent} cannot be loaded ({cause}). "
                "Delete that folder and run `pensyve setup`, or set PENSYVE_MODEL to an ONNX sentence encoder."
            ) from error

    def encode(self, text: str) -> list[Passage]:
        text = text.encode("utf-8", "replace").decode("utf-8")
        ids = self._tokenizer.encode(text, add_special_tokens=False, padding=None, truncation=None).ids
        return [self._run(ids[start : start + PASSAGE_TOKENS]) for start in range(0, len(ids) or 1, PASSAGE_TOKENS)]

    def _run(self, ids: list[int]) -> Passage:
        """One passage a run: a quantised model scales by its whole batch, so batch mates would change the result."""
        row = np.array([self._frame[:1] + ids + self._frame[1:]], dtype=np.int64)
        feeds = {"input_ids": row, "attention_mask": np.ones_like(row), "token_type_ids": np.zeros_like(row)}
        states = self._session.run(None, {name: feeds[name] for name in self._inputs})[0][0]
        pooled = states.mean(axis=0)
        return Passage(pooled / np.linalg.norm(pooled), states[1:-1] if ids else states)
