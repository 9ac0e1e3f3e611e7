"""Fleischner 2017: follow-up of incidental nodules, by the most suspicious."""

from datetime import date

from extractor.guidelines.nodule_sizes import diameter_mm, mean_mm, months_after
from extractor.guidelines.primary import is_called
from extractor.records.guideline_results import Fleischner
from extractor.records.report_facts import ReportFacts
from extractor.records.rows import Lesion
from extractor.resources import schema

_TABLES = schema("guidelines/fleischner")
_OUT_OF_SCOPE = {"other_cancer", "known_cancer", "known_lung_cancer", "immunosuppressed"}
_MASS_MM = schema("guidelines/cases")["mass_over_mm"]


def fleischner(facts: ReportFacts, age: int | None, exam_date: date | None) -> Fleischner | None:
    """For a report that is neither staged nor a screening exam."""
    if facts.context & _OUT_OF_SCOPE or (age is not None and age < _TABLES["minimum_age"]):
        return None
    nodules = [lesion for lesion in facts.lesions if _needs_follow_up(lesion)]
    rows = [(index, nodule) for nodule in nodules for index in _rules_met(nodule, nodules)]
    if not rows:
        return None
    index, nodule = max(rows, key=lambda row: row[0])
    rule = _TABLES["rules"][index]
    signs = {
        "upper_lobe": nodule.lobe in ("RUL", "LUL"),
        "spiculation": nodule.margin == "spiculated",
        "emphysema": any(row.finding == "emphysema" for row in facts.findings),
    }
    flags = {"age_unknown": age is None, "density_assumed_solid": nodule.density is None}
    return Fleischner(
        rule=f"{rule['kind']}_from_{rule['from_mm']}_mm",
        low_risk=rule["low_risk"],
        high_risk=rule.get("high_risk", rule["low_risk"]),
        risk_signs=[sign for sign, seen in signs.items() if seen],
        follow_up_months=rule.get("months"),
        due_date=months_after(exam_date, rule.get("months")),
        flags=[flag for flag, holds in flags.items() if holds],
        evidence=nodule.evidence,
    )


def _needs_follow_up(lesion: Lesion) -> bool:
    traits = set(lesion.traits)
    benign = (
        lesion.density == "calcified"
        or lesion.calcification == "benign_pattern"
        or traits & {"fat", "perifissural_node"}
    )
    perifissural = "perifissural" in traits and traits & {"oval", "typical"}
    return not (benign or perifissural or is_called(lesion, "metastasis") or (lesion.long_mm or 0) > _MASS_MM)


def _is_subsolid(lesion: Lesion) -> bool:
    return lesion.density in ("ground_glass", "part_solid") or "subsolid" in lesion.traits


def _rules_met(nodule: Lesion, nodules: list[Lesion]) -> list[int]:
    size = diameter_mm(nodule, _TABLES["diameter_by_volume_mm3"], places="1")
    if size is None and "tiny" not in nodule.traits:
        return []
    multiple = nodule.multiple or sum(_is_subsolid(each) == _is_subsolid(nodule) for each in nodules) > 1
    if _is_subsolid(nodule):
        kind = "subsolid_multiple" if multiple else f"{nodule.density or 'part_solid'}_single"
    else:
        kind = "solid_multiple" if multiple else "solid_single"
    sizes = {kind: size or 0, "large_solid_part": mean_mm(nodule.solid_mm, nodule.solid_short_mm, "1") or 0}
    return [index for index, rule in enumerate(_TABLES["rules"]) if sizes.get(rule["kind"], -1) >= rule["from_mm"]]
