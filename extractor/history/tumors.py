"""The cases that count as cancers, as rows, each with its stage before treatment."""

from collections.abc import Sequence
from datetime import date
from typing import Any
from uuid import UUID

from extractor.history.case import Case
from extractor.history.exam import followed, stable_id

Row = dict[str, Any]


def tumor_ids(cases: Sequence[Case]) -> dict[Case, UUID]:
    """Of the cases that are staged or confirmed. One that is ruled out keeps its turn, so that no other id changes."""

    def since(case: Case) -> date:
        days = [showing.exam.exam_date for showing in case.staged[:1]] + [case.settled_on] * (
            case.status == "confirmed"
        )
        return min(filter(None, days), default=date.max)

    ids = {}
    for turn, case in enumerate(
        sorted((each for each in cases if each.staged or each.status == "confirmed"), key=since)
    ):
        exam = case.showings[0].exam
        if case.status != "ruled_out":
            ids[case] = stable_id("tumor", exam.patient_id, None if exam.patient_id else exam.report_id, turn)
    return ids


def tumor_rows(case: Case, tumor_id: UUID) -> tuple[Row, Row]:
    """Its rows of tumor_cases and of stage_reasons."""
    staging, exams = case.staging(), [showing.exam for showing in case.staged]
    if not staging and not case.showings[0].stages:  # it dates from its suspicion, and not from its recurrence
        exams.insert(0, case.showings[0].exam)
    stage = staging.stages[0] if staging else None
    editions = {each.edition: each for each in staging.stages} if staging else {}
    report_id = staging and staging.exam.report_id
    about = vars(followed(exams, case.side, case.lobe, standalone=exams[0].patient_id is None))
    shared = {
        "tumor_id": tumor_id,
        "status": case.status,
        **{name: getattr(stage, name, None) for name in ("edition", "t", "n", "m")},
        "stage_group": stage and stage.group,
        **{f"group{edition}": getattr(editions.get(edition), "group", None) for edition in (8, 9)},
        "synchronous": bool(staging and staging.is_lesser),
    }
    tumor = {
        **about,
        **shared,
        **{f"{part}{edition}": getattr(editions.get(edition), part, None) for edition in (8, 9) for part in "tnm"},
        "stage_report_id": report_id,
        "stage_position": staging and staging.position,
        "flags": stage and stage.flags,
        "case_id": case.case_id,
        "icd_o_3_site": case.icd_o_3_site,
        "morphology": case.morphology,
    }
    reasons = {part: getattr(stage, f"{part}_reason", None) for part in "tnm"}
    return tumor, {
        **shared,
        **{f"{part}_reason": reason and reason.rule for part, reason in reasons.items()},
        **{f"{part}_hedged": reason and reason.hedged for part, reason in reasons.items()},
        "report_id": report_id,
        "patient_id": about["patient_id"],
        "first_date": about["first_date"],
        "upper_group": stage and stage.upper_bound.group,
        "long_mm": staging and staging.lesion.long_mm,
    }
