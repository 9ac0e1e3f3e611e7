"""A report's record from its facts, whether the linker read them or a registrar corrected them."""

from datetime import date
from typing import Any

from extractor.guidelines.fleischner import fleischner
from extractor.guidelines.lung_rads import lung_rads
from extractor.guidelines.nodule_sizes import time_after
from extractor.guidelines.primary import infer_indication, primaries
from extractor.guidelines.staging import derive_stage, edition_on
from extractor.guidelines.work_up import work_up
from extractor.records.course import Recommendation
from extractor.records.guideline_results import Edition
from extractor.records.record import Record
from extractor.records.report_facts import ReportFacts
from extractor.records.sheet import Sheet
from extractor.source.report import Report


def derive_record(
    report: Report, language: str | None, facts: ReportFacts, indication: Any, edition: Edition | None
) -> Record:
    """With no edition, the stage is by the one in force on the exam date."""
    record = Record(
        report_id=report.report_id, language=language, indication=indication, lesions=facts.lesions,
        nodes=facts.nodes, findings=facts.findings, invasions=facts.invasions, metastases=facts.metastases,
        lung_rads=lung_rads(facts, indication == "screening", report.exam_date), statements=facts.statements,
        recommendations=[_dated(advice, report.exam_date) for advice in facts.recommendations],
    )  # fmt: skip
    if (tumours := primaries(facts, indication)) is not None:
        edition = edition or edition_on(report.exam_date)
        record.stage = derive_stage(facts, tumours, edition)
        record.other_edition_stage = derive_stage(facts, tumours, 9 if edition == 8 else 8)
    elif indication is None and not work_up(record):
        record.fleischner = fleischner(facts, report.age, report.exam_date)
    return record


def _dated(advice: Recommendation, exam_date: date | None) -> Recommendation:
    return advice.model_copy(update={"due_date": time_after(exam_date, advice.latest, advice.unit)})


def record_of_sheet(sheet: Sheet, report: Report, edition: Edition | None) -> Record:
    """With the stage and the categories that a registrar's facts give."""
    facts, (exam,) = sheet.facts(), sheet.exam
    indication = exam.indication or report.indication or infer_indication(facts)
    return derive_record(report, report.language, facts, None if indication == "neither" else indication, edition)
