# /// script
# requires-python = ">=3.11"
# dependencies = ["mem0ai>=2.2,<3", "fastembed>=0.10,<1"]
# ///
"""mem0's hybrid search, for `stdio.py`. It runs in an environment of its own, since it needs an older `tokenizers`.

Reads one JSON line of set-up, then a query a line; answers each with the CPU and wall milliseconds of `search`.
"""

import itertools
import json
import os
import sys
import tempfile
import time
from types import SimpleNamespace

os.environ |= {"MEM0_TELEMETRY": "False", "MEM0_DIR": tempfile.mkdtemp(), "ORT_DISABLE_TELEMETRY": "1"}

import numpy as np
import onnxruntime
from fastembed import SparseTextEmbedding
from mem0 import Memory
from tokenizers import Tokenizer


class SameModel:
    """Pensyve's model file, on one thread as there."""

    def __init__(self, graph: str, tokenizer: str) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(graph, options)
        self._tokenizer = Tokenizer.from_file(tokenizer)
        self._tokenizer.no_padding()

    def embed(self, text: str, memory_action: str | None = None) -> list[float]:
        ids = np.array([self._tokenizer.encode(text).ids])
        feeds = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        pooled = self._session.run(None, feeds)[0][0].mean(axis=0)
        return (pooled / np.linalg.norm(pooled)).tolist()


def main() -> None:
    job = json.loads(sys.stdin.readline())
    # mem0 builds OpenAI clients at start. With `infer=False` and our embedder, neither is ever called.
    unused = {"provider": "openai", "config": {"api_key": "unused", "openai_base_url": "http://127.0.0.1:9"}}
    store = {"path": job["folder"], "embedding_model_dims": 384, "on_disk": True}
    memory = Memory.from_config(
        {"llm": unused, "embedder": unused, "vector_store": {"provider": "qdrant", "config": store}}
    )
    memory.embedding_model = SameModel(job["graph"], job["tokenizer"])
    # The BM25 "model" is only a list of stop words; giving ours needs no download.
    memory.vector_store._bm25_encoder = SparseTextEmbedding(
        "Qdrant/bm25", specific_model_path=os.environ["MEM0_DIR"], stopwords=set(job["stop_words"])
    )
    stored = memory.vector_store.client.count(memory.collection_name).count
    if missing := job["texts"][stored:]:
        # As in Pensyve's stores, the filler reuses vectors.
        vectors = itertools.cycle([memory.embedding_model.embed(text) for text in missing[:300]])
        model, memory.embedding_model = memory.embedding_model, SimpleNamespace(embed=lambda *_, **__: next(vectors))
        for text in missing:
            memory.add(text, user_id="dev", infer=False)
        memory.embedding_model = model
    assert memory.vector_store.keyword_search("file", filters={"user_id": "dev"}), "the keyword arm is off"
    print("ready", flush=True)
    for line in sys.stdin:
        cpu, started = time.process_time(), time.perf_counter()
        memory.search(json.loads(line), filters={"user_id": "dev"}, top_k=5)
        print(json.dumps([(time.process_time() - cpu) * 1000, (time.perf_counter() - started) * 1000]), flush=True)


if __name__ == "__main__":
    main()
