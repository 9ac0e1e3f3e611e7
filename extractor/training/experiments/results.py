"""What a run leaves behind, and the mean and spread of several."""

import json
from collections.abc import Iterator, Sequence
from itertools import cycle
from pathlib import Path
from statistics import fmean, stdev
from typing import Any, NamedTuple

from extractor.labelled.metrics import MATCHES, Match, Scores, Subset, is_discontinuous, measure
from extractor.tagging.entities import Entity
from extractor.training.splits import Split

RESULTS = "results.json"


class Run(NamedTuple):
    name: str
    dev_f1: float
    stages: dict[str, Any]  # each one's losses and dev F1 by epoch, and its CPU seconds
    unrepresented: dict[str, Any]
    dev: list[list[Entity]]  # what it found in each document, so that any other score can be taken later
    test: list[list[Entity]]

    def save(self, path: Path) -> None:
        draft = path.with_suffix(".part")
        draft.write_text(json.dumps(self._asdict()), encoding="utf-8")
        draft.replace(path)

    @classmethod
    def load(cls, path: Path) -> "Run":
        stored = json.loads(path.read_text(encoding="utf-8"))
        for part in ("dev", "test"):
            stored[part] = [
                [Entity(label, tuple(map(tuple, spans)), confidence) for label, spans, confidence in document]
                for document in stored[part]
            ]
        return cls(**stored)


class Spread(NamedTuple):
    mean: float
    deviation: float | None  # the sample's standard deviation; one run has none

    @classmethod
    def of(cls, values: Sequence[float]) -> "Spread":
        return cls(fmean(values), stdev(values) if len(values) > 1 else None)

    def __str__(self) -> str:
        return f"{100 * self.mean:.1f}" + ("" if self.deviation is None else f" ± {100 * self.deviation:.1f}")


class Outcome(NamedTuple):
    """An experiment's runs, which go through its splits in turn."""

    runs: list[Run]
    splits: Sequence[Split]

    def scores(self, match: Match = "exact", only: Subset | None = None) -> list[Scores]:
        """Each run's, on its test set."""
        pairs = zip(self.runs, cycle(self.splits))
        return [measure([each.entities for each in split.test], run.test, match, only) for run, split in pairs]

    def named_scores(self) -> dict[str, list[Scores]]:
        scores: dict[str, list[Scores]] = {match: self.scores(match) for match in MATCHES if self.splits[0].test}
        if any(is_discontinuous(entity) for split in self.splits for each in split.test for entity in each.entities):
            scores["exact, discontinuous"] = self.scores("exact", is_discontinuous)
        return scores

    def losses(self) -> dict[str, list[list[float]]]:
        """For each stage, each run's loss by epoch."""
        return {stage: [run.stages[stage]["losses"] for run in self.runs] for stage in self.runs[0].stages}

    def plot(self, folder: Path) -> None:
        from extractor.training.experiments.plots import plot_f1_by_type, plot_losses

        plot_losses(self.losses(), folder / "loss.png", loss_name="Training loss a token")
        plot_f1_by_type({"Exact": self.scores("exact"), "Inexact": self.scores("inexact")}, folder / "f1-by-type.png")

    def as_json(self) -> dict[str, Any]:
        scores = self.named_scores()
        return {
            "documents": {part: len(documents) for part, documents in self.splits[0]._asdict().items()},
            "test": {name: {key: each._asdict() for key, each in row.items()} for name, row in spreads(self)},
            "runs": [
                {key: getattr(run, key) for key in ("name", "dev_f1", "stages", "unrepresented")}
                | {"test": {name: own[index].as_json() for name, own in scores.items()}}
                for index, run in enumerate(self.runs)
            ],
        }


def spreads(outcome: Outcome) -> Iterator[tuple[str, dict[str, Spread]]]:
    """Precision, recall and F1 over the runs, for each way to match and to average."""
    for name, scores in outcome.named_scores().items():
        for average in ("micro", "macro"):
            figures = [getattr(each, average)._asdict() for each in scores]
            row = {key: Spread.of([each[key] for each in figures]) for key in ("precision", "recall", "f1")}
            yield f"{name}, {average}", row
