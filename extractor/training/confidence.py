"""Learns what each sign of doubt is worth, from labelled reports that no network has trained on."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from extractor.labelled.fact_scoring import LabelledReport, read_labelled, rows_right, stage_is_right
from extractor.quality.confidence import ANY
from extractor.quality.row_signs import Signs, row_signs
from extractor.resources import CONFIDENCE, CORPUS
from extractor.runtime.pipeline import Pipeline

_LEAST_HAZARD = 0.01  # some errors show no sign, and more of them outside the calibration reports
_SHRINKAGE = 2.0  # pulls each weight toward 0, so that a rare sign cannot take a few errors for its own
_LEAST_WEIGHT = 0.003


class Outcome(NamedTuple):
    kind: str
    signs: Signs
    is_right: bool


def train_confidence(files: Sequence[Path], output: Path) -> None:
    """Rows come first, since a stage's signs include the confidence of its rows."""
    pipeline, labelled = Pipeline(edition=8), [each for file in files for each in read_labelled(file)]
    weights = dict(pipeline.weights)
    pipeline.weights = weights
    for kinds in (["row"], ["staged", "unstaged"]):
        found = list(outcomes(pipeline, labelled))
        weights |= {kind: fitted([each for each in found if each.kind == kind]) for kind in kinds}
    output.write_text(json.dumps(weights, indent=1, sort_keys=True) + "\n", encoding="utf-8")


def outcomes(pipeline: Pipeline, labelled: Sequence[LabelledReport]) -> Iterator[Outcome]:
    for each, (record, graph, signs) in zip(labelled, pipeline.explain(one.report for one in labelled), strict=True):
        if graph:
            yield from (
                Outcome("row", row_signs(row, record.lesions, graph), right)
                for row, right in rows_right(each.gold, record)
            )
            if (right := stage_is_right(each.gold, record)) is not None:
                values = {sign.reason: float(sign.value) for sign in signs}
                yield Outcome("staged" if record.stage else "unstaged", values, right)


def fitted(found: Sequence[Outcome]) -> dict[str, float]:
    """The likeliest weights, none below 0. A sign that predicts nothing is left out."""
    names = [ANY, *sorted({name for each in found for name in each.signs})]
    values = np.array([[1.0, *(each.signs.get(name, 0.0) for name in names[1:])] for each in found])
    right = np.array([each.is_right for each in found])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        hazards = values @ weights
        total = hazards[right].sum() - np.log(-np.expm1(-hazards[~right])).sum() + _SHRINKAGE * weights @ weights
        return total, values.T @ np.where(right, 1.0, -1 / np.expm1(hazards)) + 2 * _SHRINKAGE * weights

    bounds = [(_LEAST_HAZARD, None)] + [(0, None)] * (len(names) - 1)
    best = minimize(loss, np.full(len(names), 0.02), jac=True, bounds=bounds).x.round(4).tolist()
    return {name: weight for name, weight in zip(names, best, strict=True) if weight >= _LEAST_WEIGHT or name == ANY}


if __name__ == "__main__":
    train_confidence(sorted((CORPUS / "calibration").glob("*.jsonl")), CONFIDENCE)
