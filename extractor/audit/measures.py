"""What an audit measures, each as what one report adds to a numerator and a denominator."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from extractor.audit.estimates import NOTHING, Tally
from extractor.labelled.fact_scoring import Marks, Matches, mark, rows_right
from extractor.records.guideline_results import Stage
from extractor.records.record import RECORD_PARTS, Record

SURE = 0.95
NO_CANCER = "no cancer"
STAGES = (NO_CANCER, "0", "I", "II", "III", "IV", "unknown")

Rated = list[tuple[float, bool]]  # answers, each as its confidence and whether it is right


class Pair:
    """The extractor's record of one report, and the one that a registrar signed."""

    def __init__(self, extracted: Record, accepted: Record) -> None:
        self.extracted, self.accepted = extracted, accepted
        self._gold = accepted.model_dump(include=set(RECORD_PARTS))
        self.truth = accepted.stage
        stages = [each for each in (extracted.stage, extracted.other_edition_stage) if each]
        alike = [each for each in stages if self.truth and each.edition == self.truth.edition]
        self.stage = next(iter(alike + stages), None)

    @cached_property
    def marks(self) -> Marks:
        return mark(self._gold, self.extracted)

    def agrees_on(self, parts: str) -> bool:
        """Having no stage is an answer too."""
        if self.stage and self.truth:
            return all(getattr(self.stage, part) == getattr(self.truth, part) for part in parts)
        return self.stage is self.truth

    @cached_property
    def rated_rows(self) -> Rated:
        rows = rows_right(self._gold, self.extracted)
        return [(row.confidence, is_right) for row, is_right in rows if row.confidence is not None]

    @property
    def rated_stages(self) -> Rated:
        confidence = self.stage.confidence if self.stage else None
        return [] if confidence is None else [(confidence, self.agrees_on("tnm"))]

    @property
    def categories(self) -> list[str | None]:
        return [each.lung_rads.category if each.lung_rads else None for each in (self.extracted, self.accepted)]


class Measure(NamedTuple):
    title: str
    meaning: str
    tally: Callable[[Pair], Tally]
    hides_errors: bool = False  # a report in which the extractor found nothing may hold one


def major_stage(stage: Stage | None) -> str:
    if stage is None:
        return NO_CANCER
    return group if (group := (stage.group or "").rstrip("ABC123")) in STAGES else "unknown"


def _counted(applies: object, is_right: object) -> Tally:
    return (bool(is_right), 1) if applies else NOTHING


def _of_stage(parts: str) -> Callable[[Pair], Tally]:
    return lambda pair: _counted(pair.stage and pair.truth, pair.agrees_on(parts))


def _f1(matches: Matches) -> Tally:
    return 2 * matches.right, 2 * matches.right + matches.missed + matches.extra


def _sure_rows(pair: Pair) -> Tally:
    sure = [is_right for confidence, is_right in pair.rated_rows if confidence >= SURE]
    return sum(sure), len(sure)


_FOUND = "Of the cancers that it found, those with"
MEASURES = {
    "sensitivity": Measure(
        "Sensitivity", "Of the reports that show a lung cancer, those that ctreg staged",
        lambda pair: _counted(pair.truth, pair.stage), hides_errors=True,
    ),
    "ppv": Measure(
        "Positive predictive value", "Of the reports that it staged, those that show a lung cancer",
        lambda pair: _counted(pair.stage, pair.truth),
    ),
    "t": Measure("T", f"{_FOUND} the right T", _of_stage("t")),
    "n": Measure("N", f"{_FOUND} the right N", _of_stage("n")),
    "m": Measure("M", f"{_FOUND} the right M", _of_stage("m")),
    "tnm": Measure("Joint TNM", f"{_FOUND} all three right", _of_stage("tnm")),
    "lesion_f1": Measure(
        "Lesion F1", "A lesion is right when its side, lobe and long axis are",
        lambda pair: _f1(pair.marks.lesions), hides_errors=True,
    ),
    "lung_rads": Measure(
        "Lung-RADS", "Of the categories that it gave, those that are right",
        lambda pair: _counted(pair.categories[0], pair.categories[0] == pair.categories[1]),
    ),
    "lung_rads_found": Measure(
        "Lung-RADS found", "Of the exams that have a category, those to which it gave one",
        lambda pair: _counted(pair.categories[1], pair.categories[0]), hides_errors=True,
    ),
    "unflagged_stages": Measure(
        "Unflagged stages", "Of the stages that it did not flag for review, those that are right",
        lambda pair: _counted(pair.stage and not pair.extracted.needs_review, pair.agrees_on("tnm")),
    ),
    "sure_rows": Measure(
        "Sure rows", f"Of the rows with a confidence of {SURE} or more, those that are right", _sure_rows
    ),
}  # fmt: skip
