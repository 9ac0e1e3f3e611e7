"""A case as its rows of cases and case_exams."""

from uuid import UUID

from extractor.history.case import Case
from extractor.history.tumors import Row


def case_row(case: Case, tumor_id: UUID | None) -> Row:
    first, last, ruling, settled_on = case.showings[0], case.showings[-1], case.ruling, case.settled_on
    suspected, is_confirmed = first.exam.exam_date, case.status == "confirmed"
    decision = ruling and ruling.decision
    # A cancer that was known before its first CT here has no time to diagnosis.
    came_known = bool(case.reported and case.reported.report_id == first.exam.report_id and settled_on == suspected)
    days = (settled_on - suspected).days if is_confirmed and settled_on and suspected and not came_known else -1
    return {
        "case_id": case.case_id,
        "patient_id": first.exam.patient_id,
        "report_id": first.exam.report_id,
        "standalone": first.exam.patient_id is None,
        "side": case.side,
        "lobe": case.lobe,
        "icd_o_3_site": case.icd_o_3_site,
        "long_mm": next(filter(None, (each.lesion.long_mm for each in reversed(case.showings))), None),
        "opened_for": first.reason,
        "status": case.status,
        "status_reason": ruling.reason if ruling else last.reason,
        "status_source": ruling.source if ruling else "report",
        "status_report_id": ruling.report_id if ruling else last.exam.report_id,
        "decided_by": decision and decision.made_by,
        "decision_id": decision and decision.decision_id,
        "disputed": len({each.status for each in case.rulings()}) > 1,
        "first_seen_date": case.first_exam.exam_date,
        "suspected_date": suspected,
        "confirmed_date": settled_on if is_confirmed else None,
        "ruled_out_date": None if is_confirmed else settled_on,
        "days_to_diagnosis": days if days >= 0 else None,
        "last_report_id": last.exam.report_id,
        "last_date": max(filter(None, (each.exam.exam_date for each in case.showings)), default=None),
        "morphology": case.morphology,
        "outcome_ids": sorted(each.outcome_id for each in case.outcomes),
        "nodule_id": case.tracks[0].nodule_id if case.tracks else None,
        "tumor_id": tumor_id,
    }


def case_exam_rows(case: Case) -> list[Row]:
    return [
        {"case_id": case.case_id, "report_id": each.exam.report_id, "position": each.position, "reason": each.reason}
        for each in case.showings
    ]
