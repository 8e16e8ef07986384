"""Fit the weights in `pensyve/ranking/weights.py`, and report how they do on data that they were not fitted on.

    CLONES=DIR python -m benchmarks.fit STORES_FOLDER LOCOMO_FILE... [--write | --without PROJECT] [--ablate]

Seven folds, by project and by conversation, each with one real project. The first run builds its stores and samples in
the folder, which takes up to half an hour.
"""

import argparse
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import anyio

from benchmarks import corpora, fitting
from benchmarks.fitting import Judged, Weights
from benchmarks.real.projects import PROJECTS
from benchmarks.samples import MODES, Sampler, Samples
from pensyve.ranking import weights as shipped


class Recipe(NamedTuple):
    """The signals that one ranker and its calibration weigh in each mode, and the sets that they are fitted on."""

    ranking: dict[str, list[str]]
    ranking_sets: dict[str, float]
    calibration: dict[str, list[str]]
    calibration_sets: dict[str, float]
    shrinkage: float = 0


AROUND = ["neighbours", "answer", "substance", "speaker", "date"]
STANDING = ["base", "match", "rivals", "long", "brevity", "chore", "ongoing"]
LESSONS = Recipe(
    {"model": ["words", "gist", "when", "focus", "names", *AROUND], "words": ["terms", "evidence", "phrase", *AROUND]},
    {"locomo": 1, "recall": 0.7, "cued recall": 0.5, "large": 0.3, "real lessons": 0.15},
    {"model": [*STANDING, "behind", "crowd", "pointed"], "words": STANDING},
    {"prompt": 1, "cued": 1, "small": 0.3, "large": 0.5, "real lessons": 1.5},
)
EXCHANGES = Recipe(
    {"model": ["terms", "gist"], "words": ["terms"]},
    {"real": 1, "told": 0.2},
    {mode: ["base", "match", "names", "ongoing", "company", "rivals"] for mode in MODES},
    {"real": 1, "told": 0.1, "small told": 0.1},
    shrinkage=0.01,
)

Results = dict[str, list[Judged]]


def fit(
    recipe: Recipe, samples: Samples, mode: str, used: Callable[[str], bool], without: str | None = None
) -> tuple[Weights, Weights]:
    def chosen(sets: dict[str, float]) -> fitting.Sets:
        return [(weight, [each for each in samples[kind, mode] if used(each.group)]) for kind, weight in sets.items()]

    names, terms = ([name for name in table[mode] if name != without] for table in (recipe.ranking, recipe.calibration))
    ranking = fitting.ranker(chosen(recipe.ranking_sets), names, recipe.shrinkage)
    return ranking, fitting.calibration(chosen(recipe.calibration_sets), mode, ranking, terms)


def cross_validated(recipe: Recipe, samples: Samples, mode: str, without: str | None = None) -> Results:
    """Every sample, scored by the weights of a fit that did not see its project or conversation."""
    others = sorted({sample.group for each in samples.values() for sample in each} - set(PROJECTS))
    results: Results = {}
    for number, project in enumerate(PROJECTS):
        fold = {project, *others[number :: len(PROJECTS)]}
        weights = fit(recipe, samples, mode, lambda group, fold=fold: group not in fold, without)
        for kind in {*recipe.ranking_sets, *recipe.calibration_sets}:
            for result in fitting.judged([each for each in samples[kind, mode] if each.group in fold], mode, *weights):
                terse = result.sample.group == corpora.TERSE.stem
                results.setdefault(f"terse {kind}" if terse else kind, []).append(result)
    return results


def figures(results: Results, mode: str, bars: Weights) -> dict[str, float]:
    found = {f"locomo recall@{k}": fitting.recall(results["locomo"], k) for k in (5, 10)}
    found["coding recall@5"] = fitting.recall(results["recall"], 5)
    found["cued recall@5"] = fitting.recall(results["cued recall"], 5)
    stores = {kind: [results[kind]] for kind in ("real", "prompt", "cued", "small", "large", "terse prompt", "told")}
    for kind, sets in (stores | {"real with lessons": [results["real lessons"], results["real"]]}).items():
        measured = fitting.injection(*sets, mode=mode, bars=bars)
        found |= {f"{kind} {name}": measured[name] for name in measured if name != "precision" or "real" not in kind}
    return {name: round(value, 3) for name, value in found.items()}


def gate_bars(results: dict[str, Results]) -> Weights:
    """Each bar in turn is the lowest at which its sets stay as quiet and as precise as they should."""

    def lowest(bar: str, mode: str, floors: dict[str, dict[str, float]]) -> None:
        def holds(kind: str, least: dict[str, float]) -> bool:
            measured = fitting.injection(results[mode][kind], mode=mode, bars=bars)
            return all(measured[name] >= floor for name, floor in least.items())

        for step in range(15, 100):
            bars[bar] = step / 100
            if all(holds(kind, least) for kind, least in floors.items()):
                return

    bars = {"ongoing": 0.5, "further": 0.6, "words": 0.0, "further exchange": 0.3}
    plain, cued = {"silent": 0.88, "precision": 0.78}, {"silent": 0.9, "precision": 0.84}
    lowest("first", "model", {"prompt": plain, "cued": cued})
    lowest("words", "words", {"prompt": {"silent": 0.91, "precision": 0.81}})
    lowest("exchange", "model", {"real": {"silent": 0.88}})
    lowest("exchange by words", "words", {"real": {"silent": 0.9}})
    return bars


def weights_module(samples: Samples, bars: Weights, left_out: str | None) -> str:
    tables: dict[str, dict] = {}
    for prefix, recipe in (("", LESSONS), ("EXCHANGE_", EXCHANGES)):
        fits = {mode: fit(recipe, samples, mode, lambda group: group != left_out) for mode in MODES}
        tables[f"{prefix}RANKING"] = {mode: ranking for mode, (ranking, _) in fits.items()}
        tables[f"{prefix}CALIBRATION"] = {mode: calibration for mode, (_, calibration) in fits.items()}
    lines = ['"""Written by `python -m benchmarks.fit --write`. docs/recall.md says what each weight means."""', ""]
    for name, table in (tables | {"BARS": bars}).items():
        kind = "dict[str, float]" if name == "BARS" else "dict[str, dict[str, float]]"
        text = json.dumps(table, indent=4).replace("\n    }", ",\n    }").replace("\n}", ",\n}")
        lines.append(f"{name}: {kind} = {text}")
    return "\n".join(lines) + "\n"


def report(samples: Samples, *, ablate: bool) -> dict[str, dict]:
    results = {
        mode: cross_validated(LESSONS, samples, mode) | cross_validated(EXCHANGES, samples, mode) for mode in MODES
    }
    bars = gate_bars(results)
    found = {mode: figures(results[mode], mode, bars) for mode in MODES}
    for prefix, recipe in (("", LESSONS), ("exchange ", EXCHANGES)) if ablate else ():
        for name in dict.fromkeys([*recipe.ranking["model"], *recipe.calibration["model"][2:]]):
            without = results["model"] | cross_validated(recipe, samples, "model", name)
            found[f"without {prefix}{name}"] = figures(without, "model", gate_bars(results | {"model": without}))
    return found | {"bars": bars}


async def sampled(folder: Path, conversations: list[Path]) -> Samples:
    folder.mkdir(parents=True, exist_ok=True)
    sampler = Sampler(folder)
    if not await sampler.encoder.fetch(progress=True):
        raise SystemExit("the embedding model could not be downloaded")
    for name in PROJECTS:
        await sampler.add(name, partial(sampler.real, name))
    for path in (corpora.TERSE, *corpora.PROJECTS):
        await sampler.add(path.stem, partial(sampler.project, path))
    for path in conversations:
        await sampler.add(path.stem, partial(sampler.conversation, path))
    return sampler.samples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("stores", type=Path, help="a scratch folder; empty it after a change to signals or encoding")
    parser.add_argument("locomo", type=Path, nargs="+", help="one JSON file for each conversation")
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    parser.add_argument("--without", choices=PROJECTS, help="write weights that have not seen this real project")
    parser.add_argument("--ablate", action="store_true", help="fit again without each signal")
    arguments = parser.parse_args()
    samples = anyio.run(sampled, arguments.stores, arguments.locomo)
    found = {"bars": shipped.BARS} if arguments.without else report(samples, ablate=arguments.ablate)
    if arguments.write or arguments.without:
        Path(shipped.__file__).write_text(weights_module(samples, found["bars"], arguments.without), encoding="utf-8")
    print(json.dumps(found, indent=1))


if __name__ == "__main__":
    main()
