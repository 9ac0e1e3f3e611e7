"""One report from the rows that share its id: its versions, its lines, and its findings and impression."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import reduce
from typing import Any

from extractor.source.addenda import with_addendum
from extractor.source.fields import FIELDS, field_value, storable, to_report
from extractor.source.headings import joined
from extractor.source.listing import WATCHED, checksum
from extractor.source.markup import plain_text
from extractor.source.report import Report
from extractor.source.settings import SECTIONS, SourceSettings
from extractor.source.versions import comparable, latest

SourceRow = Mapping[str, object]  # by our names for the columns that the source has

# Analysts see this, so it does not quote the word: a column that is mapped by mistake may hold anything.
_UNKNOWN_STATUS = "unknown_status: map its word under [source.statuses]; `ctreg init` lists the words"


def assemble(report_id: str, rows: Sequence[SourceRow], settings: SourceSettings) -> Report:
    status_by_word = settings.status_by_word()

    def saved(row: SourceRow) -> datetime:
        return comparable(field_value("updated_at", row.get("updated_at"), settings.date_order)) or datetime.min

    def status(row: SourceRow) -> str | None:
        return status_by_word.get(field_value("report_status", row.get("report_status")))

    addenda = sorted((row for row in rows if status(row) == "addendum"), key=saved)
    others = [row for row in rows if status(row) != "addendum"]
    if addenda and others and "sequence" not in rows[0] and saved(addenda[-1]) >= max(map(saved, others)):
        # Addenda that share their report's id add to it. As its latest version they would erase it.
        body = _whole(report_id, others, settings)
        later = [_whole(report_id, [row], settings) for row in addenda if saved(row) >= max(map(saved, others))]
        later.sort(key=lambda each: (each.updated_at or datetime.min, each.text))
        fault = next((each.fault for each in (body, *later) if each.fault), None)
        report = replace(reduce(with_addendum, later, body), updated_at=later[-1].updated_at, fault=fault)
    else:
        report = _whole(report_id, rows, settings)
    return replace(
        report,
        row_count=len(rows),
        checksum=sum(checksum([row.get(field) for field in WATCHED]) for row in rows),
        is_addendum=report.report_status == "cancelled" and set(map(status, rows)) == {"addendum", "cancelled"},
    )


def _whole(report_id: str, rows: Sequence[SourceRow], settings: SourceSettings) -> Report:
    parts = {name: _part(report_id, rows, name, settings) for name in ("text", *SECTIONS) if name in rows[0]}
    report = _merged(list(parts.values()), joined({name: part.text for name, part in parts.items()}))
    status = settings.status_by_word().get(report.report_status or "")
    fault = report.fault or (_UNKNOWN_STATUS if report.report_status and not status else None)
    return replace(report, report_status=status, fault=fault)


def _part(report_id: str, rows: Sequence[SourceRow], column: str, settings: SourceSettings) -> Report:
    """The report as one column of text gives it."""
    versions_by_line = defaultdict(list)
    for row in rows:
        report = to_report({**row, "text": row[column]}, report_id, settings.date_order)
        if settings.m_is_female and str(row.get("sex")).strip().upper() == "M":
            report = replace(report, sex="female")
        try:
            line = float(field_value("sequence", row["sequence"])) if "sequence" in row else 0
        except (TypeError, ValueError):
            line, report = 0, replace(report, fault="bad_sequence: sequence must be a number")
        versions_by_line[line].append(replace(report, updated_at=comparable(report.updated_at)))
    lines = [latest(versions_by_line[line]) for line in sorted(versions_by_line)]
    report = _merged(lines, storable("\n".join(line.text for line in lines)))
    try:
        return replace(report, text=storable(plain_text(report.text, settings.markup)))
    except Exception as error:  # the converters' errors share no base class
        return replace(report, fault=f"bad_markup: converting it to plain text raised {type(error).__name__}")


def _merged(pieces: list[Report], text: str) -> Report:
    """Each field as the piece saved last gives it, or else as any does."""
    if len(pieces) == 1:
        return replace(pieces[0], text=text)
    newest_first = sorted(pieces, key=lambda piece: piece.updated_at or datetime.min, reverse=True)
    values: dict[str, Any] = {
        field: next((value for piece in newest_first if (value := getattr(piece, field)) is not None), None)
        for field in (*FIELDS, "fault")
    }
    return replace(Report(**values), text=text)
