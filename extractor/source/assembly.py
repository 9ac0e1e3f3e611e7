"""One report from the rows that share its id: its versions, its lines, and its findings and impression."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from extractor.source.fields import FIELDS, field_value, storable, to_report
from extractor.source.headings import joined
from extractor.source.markup import plain_text
from extractor.source.report import Report
from extractor.source.settings import SECTIONS, SourceSettings
from extractor.source.versions import comparable, latest

SourceRow = Mapping[str, object]  # by our names for the columns that the source has


def assemble(report_id: str, rows: Sequence[SourceRow], settings: SourceSettings) -> Report:
    parts = {name: _part(report_id, rows, name, settings) for name in ("text", *SECTIONS) if name in rows[0]}
    text = joined({name: part.text for name, part in parts.items()})
    return replace(_merged(list(parts.values()), text), row_count=len(rows))


def _part(report_id: str, rows: Sequence[SourceRow], column: str, settings: SourceSettings) -> Report:
    """The report as one column of text gives it."""
    versions_by_line = defaultdict(list)
    for row in rows:
        report = to_report({**row, "text": row[column]}, report_id, settings.date_order)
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
