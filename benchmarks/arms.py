"""What each arm adds, with the shipped weights, on the stores that `benchmarks.fit` has built.

python -m benchmarks.arms STORES_FOLDER LOCOMO_FILE...
"""

import argparse
import json
import statistics
from pathlib import Path

import anyio

from benchmarks import corpora
from pensyve.config import Settings
from pensyve.memory import LocalMemory
from pensyve.models.caller import Caller
from pensyve.models.reads import Recall
from pensyve.models.tuning import Tuning

ARMS = {
    "vector and lexical": Tuning(),
    "with graph": Tuning(graph_weight=1),
    "vector alone": Tuning(lexical_weight=0),
    "lexical alone": Tuning(vector_weight=0),
    "graph alone": Tuning(mode="graph"),
}


async def measure(stores: Path, asked: dict[str, list[corpora.Question]], k: int) -> dict[str, float]:
    """Recall at `k`, for the questions of each named store."""
    shares: dict[str, list[float]] = {arm: [] for arm in ARMS}
    for name, questions in asked.items():
        ids, memory = corpora.read(stores / f"{name}.json"), LocalMemory(Settings.load(stores / name))
        for question in (question for question in questions if question.relevant):
            wanted = {ids[key] for key in question.relevant}
            for arm, tuning in ARMS.items():
                reply = await memory.call(
                    Recall(query=question.text, limit=k, tuning=tuning), Caller(project="benchmark")
                )
                shares[arm].append(len(wanted.intersection(each.id for each in reply.memories)) / len(wanted))
        await memory.close()
    return {arm: round(statistics.fmean(values), 3) for arm, values in shares.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("stores", type=Path)
    parser.add_argument("locomo", type=Path, nargs="+")
    arguments = parser.parse_args()
    conversations = {path.stem: corpora.questions(corpora.read(path)) for path in arguments.locomo}
    projects = {f"{path.stem}-large": corpora.prompts(corpora.read(path)) for path in corpora.PROJECTS}
    print("LoCoMo recall@10", json.dumps(anyio.run(measure, arguments.stores, conversations, 10)))
    print("coding recall@5 among 10,000", json.dumps(anyio.run(measure, arguments.stores, projects, 5)))


if __name__ == "__main__":
    main()
