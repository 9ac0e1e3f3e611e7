"""`python -m benchmarks.reliability FILE… [--plot PNG]`: whether confidence and the review flag hold."""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import binomtest

from extractor.labelled.fact_scoring import read_labelled, rows_right, stage_is_right
from extractor.runtime.pipeline import Pipeline

SURE = 0.95
EDGES = {"Rows": (0, 0.6, SURE, 0.98, 1.01), "Stages": (0, 0.7, 0.85, 1.01)}
Answers = list[tuple[float, bool]]  # each one's confidence, and whether it is right


def share(some: list[bool]) -> str:
    return f"{sum(some)} of {len(some)} ({sum(some) / max(1, len(some)):.1%})"


def plot(answers: dict[str, Answers], file: Path) -> None:
    figure = Figure(figsize=(8, 3.8), layout="constrained")
    for axes, (name, own) in zip(figure.subplots(1, 2, sharey=True), answers.items(), strict=True):
        confidence, right = np.array(own).T
        bins = np.digitize(confidence, EDGES[name])
        axes.plot([0, 1], [0, 1], color="0.75", linewidth=1)
        for held in (bins == each for each in np.unique(bins)):
            x, y = confidence[held].mean(), right[held].mean()
            low, high = binomtest(int(right[held].sum()), int(held.sum())).proportion_ci(method="wilson")
            axes.errorbar(x, y, [[y - low], [max(0, high - y)]], fmt="o", color="#1f5f8b", capsize=2)
            axes.text(x, 0.02, f"n = {held.sum()}", ha="center", va="bottom", rotation=90, fontsize=6.5)
        axes.set(title=f"{name} ({len(own)})", xlabel="Mean confidence", xlim=(0.2, 1.03), ylim=(0, 1.03))
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("Share that is right")
    figure.savefig(file, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    labelled = [each for file in arguments.files for each in read_labelled(file)]
    records = Pipeline(edition=8).extract(each.report for each in labelled)
    read = [(each.gold, record) for each, record in zip(labelled, records, strict=True)]
    rows = [(row.confidence or 0, right) for gold, record in read for row, right in rows_right(gold, record)]
    judged = [(record, right) for gold, record in read if (right := stage_is_right(gold, record)) is not None]
    staged = [(record, right) for record, right in judged if record.stage]
    figures = {
        f"Rows with a confidence of {SURE} or more": [confidence >= SURE for confidence, _ in rows],
        "Of those rows, right": [right for confidence, right in rows if confidence >= SURE],
        "Staged reports left unflagged": [not record.needs_review for record, _ in staged],
        "Of those stages, right": [right for record, right in staged if not record.needs_review],
        "Wrong or missing stages that are flagged": [record.needs_review for record, right in judged if not right],
        "Reports with no stage due that are flagged": [
            record.needs_review for gold, record in read if gold.get("stage", True) is None
        ],
    }
    for name, some in figures.items():
        print(f"{name}: {share(some)}")
    if arguments.plot:
        plot({"Rows": rows, "Stages": [(1 - (record.risk or 0), right) for record, right in staged]}, arguments.plot)


if __name__ == "__main__":
    main()
