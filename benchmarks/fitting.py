"""Fitting the ranker, the calibration, the gate's bars and the conflict detector, and measuring them."""

import itertools
import statistics
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression

from benchmarks.samples import Sample, Write
from pensyve.ranking import conflicts, gate, scoring
from pensyve.ranking.matching import Signals

Weights = dict[str, float]

TARGETS = {"hit": 0.70, "silent": 0.88, "precision": 0.78}
FALSE_CONFLICTS = 0.04
"""The share of ordinary writes that may be flagged. It is low, since a flagged memory is ranked ahead of its rival."""


class Judged(NamedTuple):
    sample: Sample
    scores: np.ndarray


def ranker(sets: Iterable[tuple[float, Sequence[Sample]]], names: Sequence[str]) -> Weights:
    """Maximise the softmax probability of the relevant candidates. Each set has the weight given, whatever its size."""
    rows, targets, shares, sizes = [], [], [], []
    for weight, samples in sets:
        usable = [sample for sample in samples if len(sample.parts) == 1 and sample.relevant.any()]
        for sample in usable:
            absent = np.zeros(len(sample.relevant))
            rows.append(np.array([sample.parts[0].get(name, absent) for name in names], dtype=np.float32).T)
            targets.append(sample.relevant / sample.relevant.sum() * weight / len(usable))
            shares.append(weight / len(usable))
            sizes.append(len(sample.relevant))
    signals, target, starts = np.vstack(rows), np.concatenate(targets), np.cumsum(sizes) - sizes
    scale = signals.std(axis=0) + 1e-6
    signals = (signals / scale).astype(np.float64)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        relevance = signals @ weights
        raised = np.exp(relevance - np.repeat(np.maximum.reduceat(relevance, starts), sizes))
        softmax = raised / np.repeat(np.add.reduceat(raised, starts), sizes)
        return -target @ np.log(softmax + 1e-300), (softmax * np.repeat(shares, sizes) - target) @ signals

    bounds = [(0, None)] * len(names)
    return _named(names, minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B", bounds=bounds).x / scale)


def standing(sample: Sample, mode: scoring.Mode, ranking: Weights) -> Signals:
    return scoring.standing(sample.query, sample.pool, sample.parts, sample.usable, mode, ranking)


def calibration(
    sets: Iterable[tuple[float, Sequence[Sample]]], mode: scoring.Mode, ranking: Weights, names: Sequence[str]
) -> Weights:
    """Logistic regression on each query's best few lessons. One that is merely acceptable counts neither way."""
    rows, labels, weights = [], [], []
    for weight, samples in sets:
        for sample in (sample for sample in samples if sample.parts):
            found = standing(sample, mode, ranking)
            best = [at for at in np.argsort(-found["match"]) if not sample.pool.turns[at]][:6]
            best = [at for at in best if sample.relevant[at] or not sample.acceptable[at]]
            rows.append(np.array([found[name][best] for name in names]).T)
            labels += list(sample.relevant[best])
            weights += [weight] * len(best)
    return _logistic(names, np.vstack(rows), labels, weights)


def judged(samples: Iterable[Sample], mode: scoring.Mode, ranking: Weights, calibrated: Weights) -> list[Judged]:
    def scores(sample: Sample) -> np.ndarray:
        return scoring.weighed(calibrated, standing(sample, mode, ranking)) if sample.parts else np.zeros(0)

    return [Judged(sample, 1 / (1 + np.exp(-scores(sample).astype(np.float64)))) for sample in samples]


def recall(results: Iterable[Judged], k: int) -> float:
    return statistics.fmean(
        sample.relevant[np.argsort(-scores, kind="stable")[:k]].sum() / len(sample.question.relevant)
        for sample, scores in results
        if sample.question.relevant
    )


def log_loss(results: Iterable[Judged]) -> float:
    """How far the scores are from the labels, for each query. Steadier than the measures at one bar."""

    def loss(sample: Sample, scores: np.ndarray) -> float:
        chances = np.where(sample.relevant, scores, np.where(sample.acceptable, 1, 1 - scores))
        return float(-np.log(np.maximum(chances, 1e-3)).sum())

    return statistics.fmean(loss(*result) for result in results)


def injection(results: Iterable[Judged], mode: scoring.Mode, bars: Weights) -> dict[str, float]:
    counts: dict[str, list[bool]] = {name: [] for name in TARGETS}
    for sample, scores in results:
        shown = gate.admitted(sample.query, sample.pool, scores, np.full(len(scores), mode == "model"), bars)[:3]
        counts["precision"] += list(sample.acceptable[shown])
        if sample.question.relevant:
            counts["hit"].append(sample.relevant[shown].any())
        else:
            counts["silent"].append(not shown)
    return {name: statistics.fmean(values or [0]) for name, values in counts.items()}


def gate_bars(with_model: Sequence[Judged], without: Sequence[Judged]) -> Weights:
    """The bars that give the most hits while silence and precision meet their targets: with no model, by a margin."""

    def hits(results: Sequence[Judged], mode: scoring.Mode, bars: Weights, margin: float) -> float:
        measured = injection(results, mode, bars)
        short = sum(min(measured[name] - TARGETS[name] - margin, 0) for name in ("silent", "precision"))
        return short or measured["hit"]

    steps = [step / 100 for step in range(20, 70)]
    pairs = [{"first": a, "further": b, "words": 1} for a, b in itertools.product(steps[:20], (0.6, 0.5, 0.4))]
    bars = max(pairs, key=lambda bars: hits(with_model, "model", bars, 0))
    return max((bars | {"words": step} for step in steps[::-2]), key=lambda bars: hits(without, "words", bars, 0.03))


def detector(writes: Sequence[Write], names: Sequence[str]) -> Weights:
    """Logistic regression on pairs, then shifted so that its log-odds pass 0 on the share of writes allowed."""
    paired = [write for write in writes if write.signals]
    rows = np.vstack([np.array([write.signals[name] for name in names]).T for write in paired])
    weights = _logistic(names, rows, np.concatenate([write.replaced for write in paired]))
    others = [_odds(write, weights).max(initial=-99) for write in writes if not write.update]
    return weights | {"base": round(weights["base"] - float(np.quantile(others, 1 - FALSE_CONFLICTS)), 2)}


def flagged(write: Write, weights: Weights) -> bool:
    """For an update, whether the memory that it replaces is flagged; for another write, whether any is."""
    odds = _odds(write, weights)
    shown = [at for at in np.argsort(-odds)[:3] if odds[at] >= 0]
    return bool(write.replaced[shown].any() if write.update else shown)


def held_out(groups: Iterable[str], folds: int = 5) -> list[Callable[[str], bool]]:
    """For each fold, whether a conversation or project is in it."""
    ordered = sorted(set(groups))
    return [set(ordered[fold::folds]).__contains__ for fold in range(folds)]


def _odds(write: Write, weights: Weights) -> np.ndarray:
    return conflicts.odds(write.signals, weights) if write.signals else np.zeros(0)


def _logistic(names: Sequence[str], rows: np.ndarray, labels: Sequence, weights: Sequence | None = None) -> Weights:
    """The first name is the constant."""
    centre, scale = rows[:, 1:].mean(axis=0), rows[:, 1:].std(axis=0) + 1e-6
    model = LogisticRegression(solver="newton-cholesky").fit((rows[:, 1:] - centre) / scale, labels, weights)
    slopes = model.coef_[0] / scale
    return _named(names, [model.intercept_[0] - slopes @ centre, *slopes])


def _named(names: Sequence[str], values: Iterable[float]) -> Weights:
    return {name: round(float(value), 2) for name, value in zip(names, values, strict=True)}
