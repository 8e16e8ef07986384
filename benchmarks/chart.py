"""Draw the ablation.

python -m benchmarks.fit STORES_FOLDER LOCOMO_FILE... --ablate | python -m benchmarks.chart docs/images/ablation.svg
"""

import json
import sys

from matplotlib import rcParams
from matplotlib.figure import Figure

PANELS = {
    "real hit": "Real prompts: hit",
    "prompt hit": "Fictional prompts: hit",
    "coding recall@5": "Fictional recall@5",
    "locomo recall@5": "LoCoMo recall@5",
}


def draw(report: dict, target: str) -> None:
    whole = report["model"]
    ablated = {
        name.removeprefix("without "): figures for name, figures in report.items() if name.startswith("without ")
    }
    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "ablation", "font.size": 9})
    figure = Figure(figsize=(9, 6), layout="constrained")
    figure.suptitle("Change when one signal is left out and the rest are fitted again")
    for axes, (measure, title) in zip(figure.subplots(1, len(PANELS), sharey=True), PANELS.items(), strict=True):
        changes = [figures[measure] - whole[measure] for figures in ablated.values()]
        axes.barh(list(ablated), changes, color=["#2f6f9f" if change < 0 else "#b0b0b0" for change in changes])
        axes.axvline(0, color="black", linewidth=0.6)
        axes.set_title(title)
        axes.set_ylim(len(ablated) - 0.4, -0.6)
        axes.spines[["top", "right"]].set_visible(False)
    figure.supxlabel("Blue: worse without the signal", fontsize=9)
    figure.savefig(target, metadata={"Date": None, "Creator": None} if target.endswith(".svg") else None)


if __name__ == "__main__":
    draw(json.load(sys.stdin), sys.argv[1])
