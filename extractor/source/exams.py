"""One patient's accession is one exam: which of its reports gives the facts, and from what text."""

import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import reduce
from typing import Literal

from extractor.source.addenda import with_addendum
from extractor.source.fields import is_placeholder
from extractor.source.procedures import is_chest_ct
from extractor.source.report import Report
from extractor.source.wording import is_remark, likeness, mentions, stands_alone

MOST_REPORTS_OF_AN_EXAM = 50
_TITLE = 50  # characters
_LIKENESS_OF_VERSIONS = 0.5


@dataclass(frozen=True, slots=True)
class Placed:
    """A report and its part in its exam. One that is not set aside is extracted, with its addenda joined to it."""

    report: Report
    set_aside: Literal["superseded", "joined", "cancelled"] | None = None
    replaced_by: str | None = None
    # It has this part only if it can be read by itself. If not, its exam must be placed again with it as `refused`.
    on_trial: bool = False


def place_in_exams(
    reports: Iterable[Report], refused: Collection[str] = (), crowded: Collection[str] = ()
) -> Iterator[Placed]:
    """One result a report, whatever their order.

    The reports with the ids in `refused` cannot be read, and displace no other. All reports of an accession must be
    given together, or else it is named in `crowded`, and those of one patient and day are enough.
    """
    by_accession = defaultdict(list)
    for report in reports:
        if report.accession:
            by_accession[report.accession].append(report)
        else:
            yield from _place([report], refused)
    for accession, members in by_accession.items():
        is_vague = accession in crowded or len(members) > MOST_REPORTS_OF_AN_EXAM or is_placeholder(accession)
        for exam in _exams(members, refused, is_vague=is_vague):
            yield from _place(sorted(exam, key=_saved_order), refused)


def _exams(members: Sequence[Report], refused: Collection[str], *, is_vague: bool) -> Iterable[list[Report]]:
    """Those that share an accession. A vague one, such as 0, ties together only one patient's reports of one day."""
    patients = {report.patient_id for report in members} - {None}
    bodies = [report for report in members if report.report_status not in ("addendum", "cancelled")]
    on_several_days = len({report.exam_date for report in bodies} - {None}) > 1
    is_shared = is_vague or len(patients) > 1 or (on_several_days and not all(each.patient_id for each in bodies))
    exams: dict[Hashable, list[Report]] = defaultdict(list)
    for report in members:
        # An unreadable addendum, or a report of unknown status, is quarantined alone and displaces nothing.
        is_unreadable = report.fault or (report.report_status == "addendum" and report.report_id in refused)
        if (is_unreadable and report.report_status in (None, "addendum")) or (is_shared and not report.patient_id):
            exams[report.report_id].append(report)
        else:
            is_other_exam = is_chest_ct(report.procedure) is False
            exams[is_shared and report.patient_id, is_vague and report.exam_date, is_other_exam].append(report)
    return exams.values()


def _saved_order(report: Report) -> tuple[datetime, str]:
    # Padding puts r9 before r10.
    return report.updated_at or datetime.min, re.sub(
        r"\d+", lambda digits: digits[0].zfill(20), report.report_id
    ) + report.report_id


def _place(members: list[Report], refused: Collection[str]) -> Iterator[Placed]:
    live: list[Report] = []
    for report in members:
        if report.report_status != "cancelled":
            live.append(report)
            continue
        taken = _taken_back(report, live)
        yield from (Placed(each, "cancelled") for each in (*taken, report))
        live = [each for each in live if each not in taken]
    if not live:
        return
    bodies = [report for report in live if report.report_status != "addendum"] or live[:1]
    # The best claim comes last: a final report before a preliminary one, and then the later.
    claims = sorted(bodies, key=lambda report: report.report_status != "preliminary")
    notes = []
    while len(claims) > 1:
        if claims[-1].report_id in refused:
            yield Placed(claims.pop())
        elif _only_adds(claims[-1], claims[:-1]):
            notes.append(claims.pop())
        else:
            break
    *earlier, body = claims
    addenda = [report for report in live if report in notes or report not in bodies]
    yield from (Placed(report, "superseded", body.report_id) for report in earlier)
    yield from (Placed(report, "joined", body.report_id, on_trial=report in notes) for report in addenda)
    yield Placed(reduce(with_addendum, addenda, body), on_trial=bool(earlier))


def _only_adds(later: Report, earlier: list[Report]) -> bool:
    """Whether a row that is not marked as an addendum is one all the same."""
    if not (reports := [each for each in earlier if not is_remark(each.text)]):
        return False
    signed = [each for each in reports if each.report_status != "preliminary" and stands_alone(each.text)]
    return is_remark(later.text) or bool(
        signed and not stands_alone(later.text) and not _is_version(later.text, reports)
    )


def _is_version(text: str, reports: list[Report]) -> bool:
    return bool(is_chest_ct(text[:_TITLE])) or any(
        likeness(text, each.text) >= _LIKENESS_OF_VERSIONS for each in reports
    )


def _taken_back(cancelled: Report, earlier: list[Report]) -> list[Report]:
    """What a cancelled row takes with it. It may be an addendum, the report itself, or a notice about either."""
    text = cancelled.text.strip()
    if cancelled.is_addendum or not earlier:
        return []
    addenda = [report for report in earlier if report.report_status == "addendum"]
    if repeated := [report for report in addenda if text and report.text.strip() == text]:
        return repeated
    if any(report.text.strip() == text for report in earlier):
        return earlier
    if mentions(text, "addendum"):
        return addenda[-1:] if mentions(text, "withdrawal") else []
    is_notice = mentions(text, "withdrawal") or not (mentions(text, "description") or mentions(text, "handling"))
    is_report = not any(report.report_status in ("final", None) for report in earlier) or _is_version(text, earlier)
    return earlier if is_notice or is_report else []
