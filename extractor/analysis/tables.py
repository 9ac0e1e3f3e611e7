"""The registry's tables and views, by what they are to an analyst, each with the order of its rows in an export."""

_OF_A_REPORT = "report_id, position"

# Made from final reports and affirmed facts alone.
COUNTING = {
    "patients": "patient_id",
    "cases": "patient_id, suspected_date, case_id",
    "case_exams": "case_id, report_id",
    "tumors": "patient_id, first_date, report_id, tumor_id",
    "stage_reasons": "patient_id, first_date, report_id, tumor_id",
    "stage_by_year": "year, stage",
    "cancer_facts": "report_id, fact, name",
    "nodules": "patient_id, first_date, nodule_id",
    "nodule_timelines": "patient_id, nodule_id, exam_date",
    "lung_rads_by_year": "year, category",
    "follow_ups": "patient_id, exam_date, report_id",
    "overdue_follow_ups": "patient_id",
    "exams": "report_id",
    "exam_facts": "report_id, fact, position",
}
# What each report says, and how it was loaded.
REPORTED = {
    "reports": "report_id",
    "lesions": _OF_A_REPORT,
    "lymph_nodes": _OF_A_REPORT,
    "findings": _OF_A_REPORT,
    "invasions": _OF_A_REPORT,
    "metastases": _OF_A_REPORT,
    "recommendations": _OF_A_REPORT,
    "statements": _OF_A_REPORT,
    "outcomes": "outcome_id",
    "staging": "report_id",
    "screening": "report_id",
    "fleischner": "report_id",
    "evidence": "report_id, fact, position, start_offset",
    "quarantine": "report_id",
    "runs": "run_id",
    "quality_results": "run_id, batch_id, rule",
    "held_batches": "batch_id",
    "audits": "audit_id",
}
WITH_TEXT = {"report_texts": "report_id", "evidence_quotes": REPORTED["evidence"]}
