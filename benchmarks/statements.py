"""What is lifted from real prompts, and which of them get a hint. It is scored as the replay is, but offline.

    CLONES=DIR python -m benchmarks.statements [--fit]

The hint's weights and threshold are fitted without the project that they are scored on. The cues cannot be: they were
written while reading these projects' prompts, so expect less of a new project. docs/benchmarks.md says how much.
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterable
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.real import projects
from benchmarks.real.score import DURABLE, captures
from benchmarks.real.transcripts import Record
from pensyve.capture.cleaning import clean
from pensyve.statements import hinting
from pensyve.statements.lifting import SEVERAL, directives, gist, statements
from pensyve.statements.withdrawals import may_withdraw, meant, nearest, withdrawals
from pensyve.text.splitting import sentences

RATE = 0.16
"""The share of prompts to hint at. It leaves a margin under the 0.18 that is allowed."""


class Prompt(NamedTuple):
    features: dict[str, float]
    durable: str | None
    meets_rule: bool
    """It may take back a rule that was lifted earlier, so it gets a hint whatever its score."""


class Gate(NamedTuple):
    weights: dict[str, float]
    threshold: float

    def passes(self, prompt: Prompt) -> bool:
        return prompt.meets_rule or hinting.score(prompt.features, self.weights) >= self.threshold


def read(project: str) -> tuple[Counter[str], list[Prompt]]:
    """The counts of what is lifted, and the typed prompts."""
    turns, labels = projects.turns_of(projects.load(project)), projects.labels(project)
    lifted: dict[str, str] = {}
    said_in: dict[frozenset[str], set[str]] = {}
    rule_days: list[date] = []
    prompts = []
    for key, turn in turns.items():
        text = clean(turn["prompt"])
        blunt = {statement.text: statement.kind for statement in statements(text)}
        for sentence in sentences(text):
            said_in.setdefault(gist(sentence), set()).add(key[0])
        repeated = [order for order in directives(text) if len(said_in.get(gist(order), ())) == SEVERAL]
        if turn["kind"] == "typed":
            durable = labels.get(key, {}).get("durable")
            prompts.append(Prompt(hinting.features(text), durable, meets_rule(text, lifted)))
        found = dict.fromkeys(repeated, "instruction") | blunt
        new_rules = [each for each, kind in found.items() if kind == "instruction" and each not in lifted]
        rule_days += [date.fromisoformat(turn["at"][:10])] * len(new_rules)
        lifted |= found
    memories: list[Record] = [{"content": text} for text in lifted]
    counts = captures(turns, labels, memories)
    fortnights = (sum(day <= other < day + timedelta(14) for other in rule_days) for day in rule_days)
    counts.update(rules=len(rule_days), fortnight=max(fortnights, default=0))
    return counts, prompts


def meets_rule(prompt: str, lifted: Iterable[str]) -> bool:
    rules = {text: text for text in lifted}
    takes_back = any(meant(withdrawal, rules) for withdrawal in withdrawals(prompt))
    return takes_back or (may_withdraw(prompt) and nearest(prompt, rules) is not None)


def fit(prompts: list[Prompt]) -> Gate:
    """Borderline prompts count as lasting here, at a lower weight: they are many, and worded alike."""
    names = list(prompts[0].features)
    rows = np.array([[prompt.features[name] for name in names] for prompt in prompts])
    weight = [3 if prompt.durable in DURABLE else 1 for prompt in prompts]
    model = LogisticRegression(C=0.1).fit(rows, [prompt.durable is not None for prompt in prompts], weight)
    weights = {name: round(float(value), 2) for name, value in zip(names, model.coef_[0], strict=True)}
    scores = [hinting.score(prompt.features, weights) for prompt in prompts]
    return Gate(weights, round(float(np.quantile(scores, 1 - RATE, method="higher")), 2))


def figures(counts: list[Counter[str]]) -> dict[str, object]:
    total = sum(counts, Counter[str]())
    judged = total["lifted_right"] + total["lifted_wrong"]
    return {
        "capture_precision": round(total["lifted_right"] / judged, 3) if judged else None,
        "capture_recall": round(total["durable_lifted"] / total["durable"], 3),
        "hint_recall": round(total["durable_hinted"] / total["durable"], 3),
        "hint_rate": round(total["hinted"] / total["prompts"], 3),
        "rules_a_fortnight": max(each["fortnight"] for each in counts),
        "of": {"judged": judged} | {name: total[name] for name in ("rules", "durable", "prompts")},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--fit", action="store_true", help="also print the hint's weights, fitted on all projects")
    wants_weights = parser.parse_args().fit
    counts, prompts = {}, {}
    for name in projects.PROJECTS:
        counts[name], prompts[name] = read(name)
    for name, own in prompts.items():
        gate = fit([prompt for other in prompts if other != name for prompt in prompts[other]])
        hinted = list(filter(gate.passes, own))
        durable = sum(prompt.durable in DURABLE for prompt in hinted)
        counts[name].update(prompts=len(own), hinted=len(hinted), durable_hinted=durable)
    groups = {name: [name] for name in counts} | {"all": list(counts)}
    for title, names in groups.items():
        print(f"{title:13}", json.dumps(figures([counts[name] for name in names])))
    if wants_weights:
        print(json.dumps(fit([prompt for own in prompts.values() for prompt in own])._asdict(), indent=4))


if __name__ == "__main__":
    main()
