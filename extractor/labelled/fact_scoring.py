"""Fact F1, lesion F1 and joint TNM of records against labelled files: reports with a `gold` record, for TNM 8."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any, NamedTuple

from extractor.errors import InputError
from extractor.records.record import Record
from extractor.records.rows import Fact
from extractor.runtime.pipeline import Pipeline
from extractor.source.fields import to_report
from extractor.source.report import Report

Gold = Mapping[str, Any]
Figures = dict[str, float | int | None]
_Fact = tuple[object, ...]

_NAMED_BY = {"nodes": "region", "findings": "finding", "invasions": "structure", "metastases": "site"}
FACT_LISTS = ("lesions", *_NAMED_BY)
_SCORED_FINDINGS = frozenset({
    "pleural_effusion", "pericardial_effusion", "atelectasis", "obstructive_pneumonia", "bronchial_obstruction",
    "pleural_retraction", "pleural_nodule", "spiculation", "lobulation", "cavitation", "emphysema",
})  # fmt: skip
_GOLD_EDITION = 8


class LabelledReport(NamedTuple):
    report: Report
    gold: Gold


@dataclass(frozen=True)
class Matches:
    right: int = 0
    missed: int = 0
    extra: int = 0

    def __add__(self, other: "Matches") -> "Matches":
        return Matches(*(own + others for own, others in zip(astuple(self), astuple(other), strict=True)))

    @property
    def f1(self) -> float:
        """1 where there was nothing to find and nothing was found."""
        errors = self.missed + self.extra
        return 2 * self.right / (2 * self.right + errors) if errors else 1.0


class Marks(NamedTuple):
    """How one record did."""

    facts: Matches
    lesions: Matches
    tnm_is_right: bool | None  # None where the gold gives no whole stage


def score_reports(pipeline: Pipeline, paths: Iterable[Path]) -> dict[str, Figures]:
    """The figures of each file, under its path, and of them together under "all"."""
    by_file = {str(path): mark_reports(pipeline, read_labelled(path)) for path in paths}
    by_file["all"] = [each for marks in by_file.values() for each in marks]
    return {name: _figures(marks) for name, marks in by_file.items()}


def read_labelled(path: Path) -> list[LabelledReport]:
    labelled = []
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
            each = LabelledReport(to_report(row, f"{path.name}:{number}"), row["gold"])
            mark(each.gold, Record(report_id=each.report.report_id))
        except (ValueError, KeyError, TypeError, AttributeError):  # whose own words might quote the report
            raise InputError(
                f"{path}, line {number}, is not a labelled report: JSON in UTF-8, with `gold` in a record's shape."
            ) from None
        labelled.append(each)
    return labelled


def mark_reports(pipeline: Pipeline, labelled: Sequence[LabelledReport]) -> list[Marks]:
    records = pipeline.extract(each.report for each in labelled)
    return [mark(each.gold, record) for each, record in zip(labelled, records, strict=True)]


def mark(gold: Gold, record: Record) -> Marks:
    """What the gold leaves out is not scored."""
    found = record.model_dump(include=set(FACT_LISTS))
    matches = {name: _match(name, gold[name], found[name]) for name in gold.keys() & FACT_LISTS}
    return Marks(sum(matches.values(), Matches()), matches.get("lesions", Matches()), _tnm_is_right(gold, record))


def rows_right(gold: Gold, record: Record) -> Iterator[tuple[Fact, bool]]:
    """Each row of the lists that the gold has, with whether it is right."""
    for name in (name for name in FACT_LISTS if name in gold):
        left = sum(_wanted(name, gold[name]), Counter[_Fact]())
        for row in getattr(record, name):
            own = _facts(name, [dict(row)])
            yield row, own <= left
            left -= own if name == "lesions" else Counter()


def stage_is_right(gold: Gold, record: Record) -> bool | None:
    """Having no stage is an answer too. None where the gold does not tell."""
    if "stage" in gold and not (gold["stage"] and record.stage):
        return bool(gold["stage"]) == bool(record.stage)
    return _tnm_is_right(gold, record)


def _match(name: str, gold_rows: Sequence[Gold], found_rows: Sequence[Gold]) -> Matches:
    required, allowed = _wanted(name, gold_rows)
    found = _facts(name, found_rows)
    right = (found & required).total()
    return Matches(right, required.total() - right, (found - (required + allowed)).total())


def _wanted(name: str, gold_rows: Sequence[Gold]) -> tuple[Counter[_Fact], Counter[_Fact]]:
    """The facts that are required, and those that are only allowed."""
    required = _facts(name, (row for row in gold_rows if not row.get("optional")))
    allowed = _facts(name, (row for row in gold_rows if row.get("optional")))
    if name == "nodes":  # an unsided row beside a sided one of its region is not scored
        for region in {region for region, side in required + allowed if side}:
            del required[region, None]
            allowed[region, None] = 1
    return required, allowed


def _facts(name: str, rows: Iterable[Gold]) -> Counter[_Fact]:
    """Two like lesions are two facts; anything else that is said twice is one."""
    stated = [row for row in rows if row.get("assertion") != "absent"]
    if name == "lesions":
        return Counter((row.get("side"), row.get("lobe"), _tenths(row.get("long_mm"))) for row in stated)
    facts: Counter[_Fact] = Counter()
    for row in stated:
        what = row[_NAMED_BY[name]]
        if name != "findings" or what in _SCORED_FINDINGS:
            side = row.get("side") if name == "nodes" or what == "pleural_effusion" else None
            facts |= Counter((what, each) for each in (("left", "right") if side == "bilateral" else (side,)))
    return facts


def _tenths(size_mm: float | None) -> float | None:
    return None if size_mm is None else round(float(size_mm), 1)


def _tnm_is_right(gold: Gold, record: Record) -> bool | None:
    wanted = gold.get("stage") or {}
    if not wanted.keys() >= set("tnm"):
        return None
    accepted = {part: wanted[part] if isinstance(wanted[part], list) else [wanted[part]] for part in "tnm"}
    return any(
        stage and stage.edition == _GOLD_EDITION and all(getattr(stage, part) in accepted[part] for part in accepted)
        for stage in (record.stage, record.other_edition_stage)
    )


def _figures(marks: Sequence[Marks]) -> Figures:
    figures: Figures = {"reports": len(marks)}
    for name, matches in (("fact", [each.facts for each in marks]), ("lesion", [each.lesions for each in marks])):
        total = sum(matches, Matches())
        figures[f"{name}_f1"] = total.f1 if total != Matches() else None
        figures |= {f"{name}s_{outcome}": count for outcome, count in vars(total).items()}
    stages = [each.tnm_is_right for each in marks if each.tnm_is_right is not None]
    joint = sum(stages) / len(stages) if stages else None
    return figures | {"tnm_joint": joint, "stages_right": sum(stages), "stages": len(stages)}
