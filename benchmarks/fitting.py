"""Fitting a ranker and its calibration, and measuring what the gate then lets through."""

import statistics
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression

from benchmarks.samples import ExchangeSample, Sample
from pensyve.ranking import exchanges, gate, scoring
from pensyve.ranking.matching import Signals

Weights = dict[str, float]
AnySample = Sample | ExchangeSample
Sets = Iterable[tuple[float, Sequence[AnySample]]]
"""Samples, each set with its weight."""

_CALIBRATED = {Sample: 6, ExchangeSample: 6}


class Judged(NamedTuple):
    sample: AnySample
    scores: np.ndarray


def ranker(sets: Sets, names: Sequence[str], shrinkage: float = 0) -> Weights:
    """Maximise the softmax probability of the relevant candidates. Each set has the weight given, whatever its size."""
    rows, targets, shares, sizes = [], [], [], []
    for weight, samples in sets:
        usable = [(sample, found) for sample in samples if sample.relevant.any() and (found := _one_part(sample))]
        for sample, found in usable:
            absent = np.zeros(len(sample.relevant))
            rows.append(np.array([found.get(name, absent) for name in names], dtype=np.float32).T)
            targets.append(sample.relevant / sample.relevant.sum() * weight / len(usable))
            shares.append(weight / len(usable))
            sizes.append(len(sample.relevant))
    signals, target, starts = np.vstack(rows), np.concatenate(targets), np.cumsum(sizes) - sizes
    scale, share = signals.std(axis=0) + 1e-6, np.repeat(shares, sizes)
    signals = (signals / scale).astype(np.float64)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        relevance = signals @ weights
        raised = np.exp(relevance - np.repeat(np.maximum.reduceat(relevance, starts), sizes))
        softmax = raised / np.repeat(np.add.reduceat(raised, starts), sizes)
        slope = (softmax * share - target) @ signals + 2 * shrinkage * weights
        return -target @ np.log(softmax + 1e-300) + shrinkage * weights @ weights, slope

    bounds = [(0, None)] * len(names)
    return _named(names, minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B", bounds=bounds).x / scale)


def standing(sample: AnySample, mode: scoring.Mode, ranking: Weights) -> Signals | None:
    """None if there is nothing to rank."""
    if isinstance(sample, ExchangeSample):
        return exchanges.standing(sample.found, ranking) if _one_part(sample) else None
    if not sample.parts:
        return None
    return scoring.standing(sample.query, sample.pool, sample.parts, sample.usable, mode, ranking)


def calibration(sets: Sets, mode: scoring.Mode, ranking: Weights, names: Sequence[str]) -> Weights:
    """Logistic regression on each query's best few. One that is merely acceptable counts neither way."""
    rows, labels, weights = [], [], []
    for weight, samples in sets:
        for sample in samples:
            if found := standing(sample, mode, ranking):
                best = np.argsort(-found["match"])[: _CALIBRATED[type(sample)]]
                best = best[sample.relevant[best] | ~sample.acceptable[best]]
                rows.append(np.array([found[name][best] for name in names]).T)
                labels += list(sample.relevant[best])
                weights += [weight] * len(best)
    return logistic(names, np.vstack(rows), labels, weights)


def judged(samples: Iterable[AnySample], mode: scoring.Mode, ranking: Weights, calibrated: Weights) -> list[Judged]:
    def scores(sample: AnySample) -> np.ndarray:
        found = standing(sample, mode, ranking)
        return scoring.weighed(calibrated, found) if found else np.zeros(0)

    return [Judged(sample, 1 / (1 + np.exp(-scores(sample).astype(np.float64)))) for sample in samples]


def recall(results: Iterable[Judged], k: int) -> float:
    return statistics.fmean(
        sample.relevant[np.argsort(-scores, kind="stable")[:k]].sum() / len(sample.question.relevant)
        for sample, scores in results
        if sample.question.relevant
    )


def admitted(result: Judged, mode: scoring.Mode, bars: Weights) -> list[int]:
    if isinstance(result.sample, ExchangeSample):
        return gate.exchanges(result.scores, mode, bars)
    by_model = np.full(len(result.scores), mode == "model")
    return gate.lessons(result.scores, by_model, bars, ongoing=result.sample.query.ongoing)[:3]


def injection(*sets: Sequence[Judged], mode: scoring.Mode, bars: Weights) -> dict[str, float]:
    """Several sets are the same prompts against the lessons and the exchanges of one store."""
    counts: dict[str, list[bool]] = {"hit": [], "silent": [], "precision": []}
    for results in zip(*sets, strict=True):
        shown = [(result.sample, at) for result in results for at in admitted(result, mode, bars)][:3]
        question = results[0].sample.question
        counts["precision"] += [sample.acceptable[at] for sample, at in shown]
        if question.relevant:
            counts["hit"].append(any(sample.relevant[at] for sample, at in shown))
        elif not question.kind.startswith("steering"):
            counts["silent"].append(not shown)
    return {name: statistics.fmean(values or [0]) for name, values in counts.items()}


def logistic(names: Sequence[str], rows: np.ndarray, labels: Sequence, weights: Sequence | None = None) -> Weights:
    """The first name is the constant."""
    centre, scale = rows[:, 1:].mean(axis=0), rows[:, 1:].std(axis=0) + 1e-6
    model = LogisticRegression(solver="newton-cholesky").fit((rows[:, 1:] - centre) / scale, labels, weights)
    slopes = model.coef_[0] / scale
    return _named(names, [model.intercept_[0] - slopes @ centre, *slopes])


def _one_part(sample: AnySample) -> Signals | None:
    """A ranker learns only from what is matched as one: which line of a long query counts depends on its weights."""
    if isinstance(sample, ExchangeSample):
        return sample.found.signals if sample.found.exchanges and sample.found.query.parts else None
    return sample.parts[0] if len(sample.parts) == 1 else None


def _named(names: Sequence[str], values: Iterable[float]) -> Weights:
    return {name: round(float(value), 2) for name, value in zip(names, values, strict=True)}
