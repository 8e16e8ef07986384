"""Fit the weights in `pensyve/ranking/weights.py`, and report how they do on data that they were not fitted on.

    python -m benchmarks.fit STORES_FOLDER LOCOMO_FILE... [--write] [--ablate]

Five folds, by conversation and by project. The first run builds its stores in the folder, which takes some minutes.
"""

import argparse
import json
import statistics
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import anyio

from benchmarks import corpora, fitting
from benchmarks.fitting import Judged, Weights
from benchmarks.samples import MODES, Sample, Sampler, Write
from pensyve.ranking import weights as shipped

AROUND = ["neighbours", "answer", "substance", "speaker", "date"]
RANKING = {
    "model": ["words", "gist", "focus", "names", *AROUND],
    "words": ["terms", "evidence", "phrase", *AROUND],
}
STANDING = ["base", "match", "rivals", "long", "brevity", "chore"]
CALIBRATION = {"model": [*STANDING, "behind", "crowd", "pointed"], "words": STANDING}
PAIR = ["margin", "entity", "abandons", "restates", "same_start", "old_event"]
CONFLICT = {"model": ["base", "likeness", *PAIR], "words": ["base", *PAIR]}
GATE_SETS = {"prompt": 1.0, "small": 0.3, "large": 0.5, "turns": 0.3}

Samples = dict[tuple[str, str], list[Sample]]


class Fit(NamedTuple):
    ranking: Weights
    calibration: Weights


def fit(samples: Samples, mode: str, used: Callable[[str], bool], without: str | None = None) -> Fit:
    def chosen(kind: str) -> list[Sample]:
        return [sample for sample in samples[kind, mode] if used(sample.group)]

    names = [name for name in RANKING[mode] if name != without]
    ranking = fitting.ranker([(1, chosen("locomo")), (1, chosen("recall")), (0.3, chosen("large"))], names)
    sets = [(weight, chosen(kind)) for kind, weight in GATE_SETS.items()]
    terms = [name for name in CALIBRATION[mode] if name != without]
    return Fit(ranking, fitting.calibration(sets, mode, ranking, terms))


def cross_validated(samples: Samples, mode: str, without: str | None = None) -> dict[str, list[Judged]]:
    """Every sample of the coding projects and conversations, scored by the weights of a fit that did not see it."""
    results: dict[str, list[Judged]] = {}
    for inside in fitting.held_out(sample.group for each in samples.values() for sample in each):
        weights = fit(samples, mode, lambda group, inside=inside: not inside(group), without)
        for kind in ("locomo", "recall", *GATE_SETS):
            for result in fitting.judged([each for each in samples[kind, mode] if inside(each.group)], mode, *weights):
                terse = result.sample.group == corpora.TERSE.stem
                results.setdefault(f"terse {kind}" if terse else kind, []).append(result)
    return results


def figures(results: dict[str, list[Judged]], mode: str, bars: Weights) -> dict[str, float]:
    found = {f"locomo recall@{k}": fitting.recall(results["locomo"], k) for k in (5, 10)}
    found["coding recall@5"] = fitting.recall(results["recall"], 5)
    found["prompt loss"] = fitting.log_loss(results["prompt"])
    for kind in (*GATE_SETS, "terse prompt"):
        found |= {f"{kind} {name}": value for name, value in fitting.injection(results[kind], mode, bars).items()}
    return {name: round(value, 3) for name, value in found.items()}


def conflict_figures(writes: list[Write], mode: str) -> dict[str, float]:
    outcomes: dict[str, list[bool]] = {}
    for inside in fitting.held_out(write.group for write in writes):
        weights = fitting.detector([write for write in writes if not inside(write.group)], CONFLICT[mode])
        for write in (write for write in writes if inside(write.group)):
            name = "terse " * (write.group == corpora.TERSE.stem) + ("updates" if write.update else "other writes")
            outcomes.setdefault(f"{name} flagged", []).append(fitting.flagged(write, weights))
    return {name: round(statistics.fmean(values), 3) for name, values in sorted(outcomes.items())}


def write_weights(samples: Samples, writes: dict[str, list[Write]], bars: Weights) -> None:
    fits = {mode: fit(samples, mode, lambda group: True) for mode in MODES}
    tables = {
        "RANKING": {mode: each.ranking for mode, each in fits.items()},
        "CALIBRATION": {mode: each.calibration for mode, each in fits.items()},
        "CONFLICT": {mode: fitting.detector(writes[mode], CONFLICT[mode]) for mode in MODES},
        "BARS": bars,
    }
    lines = ['"""Written by `python -m benchmarks.fit --write`. docs/recall.md says what each weight means."""', ""]
    for name, table in tables.items():
        kind = "dict[str, float]" if name == "BARS" else "dict[str, dict[str, float]]"
        text = json.dumps(table, indent=4).replace("\n    }", ",\n    }").replace("\n}", ",\n}")
        lines.append(f"{name}: {kind} = {text}")
    Path(shipped.__file__).write_text("\n".join(lines) + "\n", encoding="utf-8")


def report(samples: Samples, writes: dict[str, list[Write]], *, write: bool, ablate: bool) -> dict[str, dict]:
    results = {mode: cross_validated(samples, mode) for mode in MODES}
    bars = fitting.gate_bars(results["model"]["prompt"], results["words"]["prompt"])
    found = {mode: figures(results[mode], mode, bars) | conflict_figures(writes[mode], mode) for mode in MODES}
    if write:
        write_weights(samples, writes, bars)
    for name in [*RANKING["model"], *CALIBRATION["model"][2:]] if ablate else []:
        found[f"without {name}"] = figures(cross_validated(samples, "model", name), "model", bars)
    return found | {"bars": bars}


async def sampled(folder: Path, conversations: list[Path]) -> Sampler:
    sampler = Sampler(folder)
    folder.mkdir(parents=True, exist_ok=True)
    if not await sampler.encoder.fetch(progress=True):
        raise SystemExit("the embedding model could not be downloaded")
    for path in conversations:
        await sampler.conversation(path)
    for path in (corpora.TERSE, *corpora.PROJECTS):
        await sampler.project(path)
    return sampler


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("stores", type=Path, help="a scratch folder; empty it after a change to the encoding")
    parser.add_argument("locomo", type=Path, nargs="+", help="one JSON file for each conversation")
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    parser.add_argument("--ablate", action="store_true", help="fit again without each signal")
    arguments = parser.parse_args()
    sampler = anyio.run(sampled, arguments.stores, arguments.locomo)
    print(json.dumps(report(sampler.samples, sampler.writes, write=arguments.write, ablate=arguments.ablate), indent=1))


if __name__ == "__main__":
    main()
