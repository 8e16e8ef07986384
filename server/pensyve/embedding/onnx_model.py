"""Texts to vectors: for each passage, one for the whole and one for each word."""

import os
import re
from functools import lru_cache

import numpy as np

from pensyve.embedding.model_files import ModelFiles
from pensyve.embedding.token_table import TokenTable
from pensyve.errors import Unavailable
from pensyve.ranking.vectors import Floats, Passage, unit
from pensyve.text.terms import is_stop_word, is_unspaced

_MOST_TOKENS = 300
_MOST_WORDS = 64
# The first token's state carries a text's form, such as question or statement, more than its subject.
_FORM = 0.8
_MULTILINGUAL_VOCABULARY = 100_000
_LATIN = re.compile(r"[\x00-\u024f\u1e00-\u1eff]")
# The parts of an identifier are read as words. Scripts without spaces go by a few characters at a time.
_WORD = re.compile(
    r"[A-Z]{1,40}(?![a-zß-ɏ])|[A-ZÀ-Þ]?[a-zß-ɏ]{1,40}(?:'[a-z]{1,2}\b)?|\d{1,40}"
    r"|[\u0e00-\u0eff\u3040-\u9fff]{1,4}|[^\W\d_A-Za-z]{1,40}|(\S)\1*"
)


class OnnxModel:
    def __init__(self, files: ModelFiles) -> None:
        # ONNX Runtime's official builds report usage to Microsoft unless this is set before they start.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        import tokenizers

        onnxruntime.disable_telemetry_events()
        tokenizers.set_max_threads(1)
        options = onnxruntime.SessionOptions()
        # A second thread gains little on a short text, and spins while it waits.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        # Each length of text would get a plan of its own, and keep it.
        options.enable_mem_pattern = False
        # An arena would keep what the longest text has needed.
        options.enable_cpu_mem_arena = False
        self._ids = lru_cache(maxsize=8192)(self._tokenise)
        try:
            self._tokenizer = tokenizers.Tokenizer.from_file(str(files.tokenizer)).compile()
            self._table = TokenTable(files.graph)
            for name, array in self._table.arrays.items():
                # The session borrows this value, and does not keep it alive.
                self._borrowed = onnxruntime.OrtValue.ortvalue_from_numpy(array)
                options.add_initializer(name, self._borrowed)
            self._session = onnxruntime.InferenceSession(str(files.graph), options, ["CPUExecutionProvider"])
            self._inputs = [given.name for given in self._session.get_inputs()]
            self._frame: list[int] = self._tokenizer.encode("", padding=None, truncation=None).ids
            self._multilingual = self._tokenizer.get_vocab_size() > _MULTILINGUAL_VOCABULARY
            self.read("ready")
        except Exception as error:  # Neither library's errors share a narrower base.
            cause = (str(error).strip() or type(error).__name__).splitlines()[0][:200]
            raise Unavailable(
                f"the model in {files.tokenizer.parent} cannot be loaded ({cause}); delete that folder"
                " and run `pensyve setup`, or set PENSYVE_MODEL to an ONNX sentence encoder"
            ) from error

    def knows(self, word: str) -> bool:
        return len(self._ids(word)) == 1

    def read(self, text: str) -> Passage:
        plain = text.encode("utf-8", "replace").decode("utf-8").replace("’", "'")
        ids = self._frame[:1]
        rows: dict[str, list[int]] = {}
        for word in self._readable([found[1] or found[0] for found in _WORD.finditer(plain)]):
            pieces = self._ids(word)
            if len(ids) + len(pieces) > _MOST_TOKENS:
                break
            if pieces and word[0].isalnum():
                rows.setdefault(word.lower(), []).extend(range(len(ids), len(ids) + len(pieces)))
            ids += pieces
        if not rows:
            return Passage(text)
        states = self._run(ids + self._frame[1:])
        content = [word for word in rows if not is_stop_word(word.replace("'", ""))] or list(rows)
        # Of too many words, the short ones, such as the fragments of a hash, say least.
        kept = content if len(content) <= _MOST_WORDS else sorted(content, key=len, reverse=True)[:_MOST_WORDS]
        gist = unit(unit(states.mean(axis=0)) - _FORM * unit(states[0]))
        words = {word: states[at[0]] if len(at := rows[word]) == 1 else states[at].sum(axis=0) for word in kept}
        return Passage(text, gist, words)

    def _readable(self, words: list[str]) -> list[str]:
        """To an English model any two texts in another script look alike, so those are left to their terms."""
        if self._multilingual:
            return words
        foreign = [word for word in words if word[0].isalpha() and not _LATIN.match(word)]
        latin = sum(word[0].isalpha() for word in words) - len(foreign)
        if sum(len(word) / 2 if is_unspaced(word) else 1 for word in foreign) >= max(latin / 2, 0.1):
            return []
        return [word for word in words if _LATIN.match(word)]

    def _tokenise(self, word: str) -> list[int]:
        """Word by word, since the tokenizer gives no offsets. The space is for those that keep it in the token."""
        return list(self._tokenizer.encode(f" {word}", add_special_tokens=False, padding=None, truncation=None).ids)

    def _run(self, ids: list[int]) -> Floats:
        """One passage a run: a quantised model scales by its whole batch, so batch mates would change the result."""
        row = np.array([ids], dtype=np.int64)
        feeds = {"input_ids": row, "attention_mask": np.ones_like(row), "token_type_ids": np.zeros_like(row)}
        states = self._session.run(None, {name: feeds[name] for name in self._inputs})[0][0]
        self._table.release()
        if states.ndim != 2:
            raise ValueError("it gives no vector for each token")
        return np.asarray(states, dtype=np.float32)
