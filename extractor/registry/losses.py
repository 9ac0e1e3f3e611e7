"""New versions of stored reports that would take something away and give nothing for it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from sqlalchemy import Connection, text

from extractor.quality.suites import Result
from extractor.records.record import Record
from extractor.registry.source_reports import read_source_reports
from extractor.source.fields import field_value
from extractor.source.report import Report
from extractor.source.wording import describes_an_exam, sections

_UNREADABLE = ("empty", "garbled", "too_long", "unsupported_language", "extraction_failed")
_LINKS = ("patient_id", "exam_date")
_MOST_LINKS_LOST = 10  # a few are corrections; more are a column that has gone blank
_RULES = {
    "text_lost": "reports that gave facts are now empty or unreadable, in whole or in part",
    "links_lost": "reports that had a patient or an exam date now have none",
}


def find_losses(connection: Connection, reports: Sequence[Report], records: Iterable[Record]) -> list[Result]:
    """The rules that these versions break, with the places of those that break each."""
    query = text("SELECT report_id FROM registry.reports WHERE report_id = ANY(:ids) AND status IN ('ok', 'joined')")
    ids = [report.report_id for report in reports if report.report_status != "cancelled"]
    before = read_source_reports(connection, connection.scalars(query, {"ids": ids}).all())
    unreadable = {record.report_id for record in records if (record.reason or "").partition(":")[0] in _UNREADABLE}
    failing = defaultdict(list)
    for place, new in enumerate(reports):
        if not (old := before.get(new.report_id)):
            continue
        if new.fault or new.report_id in unreadable or (new.text != old.text and _is_emptied(old.text, new.text)):
            failing["text_lost"].append(place)
        elif any(field_value(field, getattr(old, field)) and not getattr(new, field) for field in _LINKS):
            failing["links_lost"].append(place)
    if len(failing["links_lost"]) <= _MOST_LINKS_LOST:
        del failing["links_lost"]
    return [Result(rule, _RULES[rule], len(before), places) for rule, places in failing.items()]


def _is_emptied(old: str, new: str) -> bool:
    """A system may leave "Report unavailable" where the text was."""
    return describes_an_exam(old) and (not describes_an_exam(new) or _lacks_a_section(old, new) or _is_cut(old, new))


def _lacks_a_section(old: str, new: str) -> bool:
    """As when the column of findings is blanked, and that of the impression is not."""
    before, after = ({part.strip() for part in sections(each) if describes_an_exam(part)} for each in (old, new))
    return after < before


def _is_cut(old: str, new: str) -> bool:
    """In the middle of a sentence, as by a column that is too narrow."""
    kept = new.rstrip()
    return old.startswith(kept) and len(kept) < len(old) / 2 and kept[-1].isalnum() and old[len(kept)] not in "\r\n.。"
