"""Fit the weights in `pensyve/ranking/conflict_weights.py`, and report how they do on projects that they did not see.

    python -m benchmarks.conflicts [--write]

Each project's lessons are written in order into one store. The fictional ones say which memory an update replaces. The
real ones have no such labels, so their share of flagged writes includes a few true updates.
"""

import argparse
import json
import statistics
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import anyio
import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks import corpora
from pensyve.config import Settings
from pensyve.memory import LocalMemory
from pensyve.memory.encoder import Encoder
from pensyve.memory.operation import Operation
from pensyve.memory.write import comparing, indexing
from pensyve.models.caller import Caller
from pensyve.models.record import Statement
from pensyve.ranking import conflict_weights, conflicts
from pensyve.ranking.matching import Signals
from pensyve.store import memories

REAL = sorted((Path(__file__).parent / "real/lessons").glob("*.jsonl"))
PAIR = ["margin", "entity", "abandons", "restates", "same_start", "old_event"]
SIGNALS = {"model": ["likeness", *PAIR], "words": PAIR}
FALSE_CONFLICTS = 0.04
"""The share of ordinary writes that may be flagged. It is low, since a flagged memory is ranked ahead of its rival."""

Weights = dict[str, float]


class Write(NamedTuple):
    """One memory being stored, with what it replaces withheld."""

    kind: str
    project: str
    update: bool
    signals: Signals
    replaced: np.ndarray


def projects() -> Iterator[tuple[str, str, list[dict]]]:
    """Each one's kind, name and lessons."""
    for path in (corpora.TERSE, *corpora.PROJECTS):
        yield "terse" if path == corpora.TERSE else "fictional", path.stem, corpora.read(path)["memories"]
    for path in REAL:
        lessons = [
            {"key": str(number), "entity": lesson["entity"], "text": lesson["fact"], "kind": "semantic", "at": None}
            for number, lesson in enumerate(map(json.loads, path.read_bytes().splitlines()))
        ]
        yield "real", path.stem, lessons


async def sampled() -> dict[str, list[Write]]:
    """What the write path sees of each lesson, with the model and without."""
    encoder, caller = Encoder(Settings.model_fields["model"].default), Caller(project="benchmark")
    if not await encoder.fetch(progress=True):
        raise SystemExit("the embedding model could not be downloaded")
    writes: dict[str, list[Write]] = {mode: [] for mode in SIGNALS}
    for kind, project, lessons in projects():
        with tempfile.TemporaryDirectory() as home:
            memory = LocalMemory(Settings.load(Path(home)), encoder=encoder)
            op = Operation(memory.store, encoder, memory.settings, corpora.now, caller)
            seqs: dict[str, int] = {}
            for lesson in lessons:
                update = "replaces" in lesson
                withheld = {name: value for name, value in lesson.items() if name != "replaces"}
                withheld["kind"] = "semantic" if update else lesson["kind"]
                statement = Statement(content=lesson["text"], entity=lesson["entity"], memory_type=withheld["kind"])
                [vectors] = await indexing.encode(op, [statement])
                for mode in SIGNALS:
                    found = await comparing.suspects(op, statement, vectors if mode == "model" else None)
                    replaced = np.array(found.seqs if found else []) == seqs.get(lesson.get("replaces"), -1)
                    writes[mode].append(Write(kind, project, update, found.signals if found else {}, replaced))
                [stored] = (await corpora.store_lessons(memory, caller, [withheld])).values()
                async with op.read() as session:
                    seqs[lesson["key"]] = (await memories.by_id(session, None, [stored]))[stored].seq
            await memory.close()
    return writes


def fit(writes: Sequence[Write], names: Sequence[str]) -> Weights:
    """Logistic regression on pairs, shifted so that neither real nor fictional writes are flagged too often."""
    paired = [write for write in writes if write.signals]
    rows = np.vstack([np.array([write.signals[name] for name in names]).T for write in paired])
    labels = np.concatenate([write.replaced for write in paired])
    # A real lesson that takes an earlier one's entity is more often than not its update, so such a pair has no label.
    known = np.concatenate([(write.signals["entity"] == 0) | (write.kind != "real") for write in paired])
    rows, labels = rows[known], labels[known]
    scale = rows.std(axis=0) + 1e-6
    model = LogisticRegression(solver="newton-cholesky").fit((rows - rows.mean(axis=0)) / scale, labels)
    weights = {name: round(float(slope), 2) for name, slope in zip(names, model.coef_[0] / scale, strict=True)}
    highest: dict[bool, list[float]] = {False: [], True: []}
    for write in (write for write in writes if not write.update):
        highest[write.kind == "real"].append(_odds(write, weights).max(initial=-99))
    bar = max(float(np.quantile(each, 1 - FALSE_CONFLICTS)) for each in highest.values())
    return {"base": -round(bar, 2), **weights}


def flagged(write: Write, weights: Weights) -> bool:
    """For an update, whether the memory that it replaces is flagged; for another write, whether any is."""
    odds = _odds(write, weights)
    shown = [at for at in np.argsort(-odds)[: comparing.MOST_CONFLICTS] if odds[at] >= 0]
    return bool(write.replaced[shown].any() if write.update else shown)


def cross_validated(writes: Sequence[Write], names: Sequence[str]) -> dict[str, float]:
    """Each project is scored by a fit on all the others."""
    outcomes: dict[str, list[bool]] = {}
    for project in dict.fromkeys(write.project for write in writes):
        weights = fit([write for write in writes if write.project != project], names)
        for write in (write for write in writes if write.project == project):
            name = f"{write.kind} {'updates' if write.update else 'writes'} flagged"
            outcomes.setdefault(name, []).append(flagged(write, weights))
    return {name: round(statistics.fmean(values), 3) for name, values in sorted(outcomes.items())}


def _odds(write: Write, weights: Weights) -> np.ndarray:
    return conflicts.odds(write.signals, weights) if write.signals else np.zeros(0)


def _write_weights(weights: dict[str, Weights]) -> None:
    table = json.dumps(weights, indent=4).replace("\n    }", ",\n    }").replace("\n}", ",\n}")
    heading = '"""Written by `python -m benchmarks.conflicts --write`. docs/recall.md says what each weight means."""'
    text = f"{heading}\n\nCONFLICT: dict[str, dict[str, float]] = {table}\n"
    Path(conflict_weights.__file__).write_text(text, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    arguments = parser.parse_args()
    writes = anyio.run(sampled)
    if arguments.write:
        _write_weights({mode: fit(writes[mode], names) for mode, names in SIGNALS.items()})
    print(json.dumps({mode: cross_validated(writes[mode], names) for mode, names in SIGNALS.items()}, indent=1))


if __name__ == "__main__":
    main()
