"""Rows from FHIR R4 DiagnosticReports. They are read as plain JSON, since strict models refuse usable reports."""

import re
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import TextIO

from extractor.source.formats.fhir_resources import Entry, Resource, Resources, entries, listed, relative, text_at
from extractor.source.formats.messages import (
    NOT_INCLUDED,
    Attachment,
    Part,
    attached_text,
    codes,
    is_laboratory,
    message_row,
    section_of,
    status_of,
    whole_text,
)
from extractor.source.markup import plain_text
from extractor.source.rows import Options, Row

Find = Callable[[str], Resource | None]

_CHARSET = re.compile(r"charset\s*=\s*\"?([\w-]+)", re.IGNORECASE)
_WITHOUT_A_DAY = re.compile(r"\d{4}(?:-\d\d)?")


def read_fhir(stream: TextIO, name: str, options: Options, elsewhere: Resources | None) -> Iterator[Row]:
    """`elsewhere` has the resources of the input's other files."""
    if not any(map(_gives_a_row, entries(stream, name))):
        options.tell("Some FHIR files have no DiagnosticReport. They are read only for what reports refer to.")
        return
    with closing(Resources(entries(stream, name), elsewhere)) as resources:
        resources.read()  # now, since there is one stream for both
        for number, entry in enumerate(filter(_gives_a_row, entries(stream, name)), 1):
            if entry.resource is None:
                yield Row(f"{name}:{entry.document}", {}, "bad_row: it is not a FHIR resource")
            else:
                row = _row(entry.resource, entry.full_url, f"{name}:{number}", _finder(entry, resources), options)
                yield row._replace(cells=options.columns.without_unread(row.cells))


def patient_cells(patient: Resource) -> dict[str, object]:
    """The id is the medical record number, or else one of no stated type; never, say, a driving licence."""
    untyped = (text_at(each, "value") for each in _current_identifiers(patient) if "type" not in each)
    return {
        "patient_id": _identifier([patient], "patient") or next(filter(None, untyped), ""),
        "birth_date": _day(text_at(patient, "birthDate")),
        "sex": text_at(patient, "gender"),
        "death_date": _day(text_at(patient, "deceasedDateTime")),
    }


def _gives_a_row(entry: Entry) -> bool:
    return entry.resource is None or entry.resource["resourceType"] == "DiagnosticReport"


def _finder(entry: Entry, resources: Resources) -> Find:
    contained = {f"#{text_at(each, 'id')}": each for each in listed(entry.resource or {}, "contained")}

    def find(reference: str) -> Resource | None:
        return contained.get(reference) if reference[:1] in ("#", "") else resources.find(reference, entry.document)

    return find


def _row(report: Resource, full_url: str, place: str, find: Find, options: Options) -> Row:
    subject = text_at(report, "subject", "reference")
    cells = patient_cells(find(subject) or {})
    # The type stays in the id, or Patient/17 would be taken for whoever has the record number 17.
    named = relative(subject) if relative(subject).startswith(("Patient/", "urn:")) else ""
    cells["patient_id"] = cells["patient_id"] or text_at(report, "subject", "identifier", "value") or named
    orders = [*listed(report, "basedOn"), *listed(report, "imagingStudy")]
    holders = [report, *orders, *(find(text_at(each, "reference")) or {} for each in orders)]
    days = (text_at(report, *path) for path in (["effectiveDateTime"], ["effectivePeriod", "start"], ["issued"]))
    text, lack = _text(report, find, options)
    status = status_of(text_at(report, "status"), "fhir", options)
    cells |= {
        "report_id": text_at(report, "id") or text_at(report, "identifier", "value") or full_url,
        "accession": _identifier(holders, "accession"),
        "exam_date": _day(next(filter(None, days), "")),
        "updated_at": text_at(report, "meta", "lastUpdated") or text_at(report, "issued"),
        "report_status": "" if status == "unknown" else status,
        "procedure": _procedure(report),
        "text": text,
    }
    return message_row(place, cells, lack, of_laboratory=is_laboratory(_codes(report, "category")))


def _text(report: Resource, find: Find, options: Options) -> tuple[str, str | None]:
    """And why an attachment or a result could not be read."""
    text, lack = attached_text(_attachment(form, find) for form in listed(report, "presentedForm"))
    if text:
        return text, None
    parts = []
    for reference in listed(report, "result"):
        if (result := find(text_at(reference, "reference"))) is None:
            lack = lack or NOT_INCLUDED
            options.tell(
                "Some FHIR reports refer to Observations that are not in the input, and are read without them."
            )
        elif status_of(text_at(result, "status"), "fhir", options) != "cancelled":
            parts += [
                Part(section_of(_codes(each, "code")), _name(each), text_at(each, "valueString"))
                for each in (result, *listed(result, "component"))
            ]
    conclusion = text_at(report, "conclusion")
    if not any(conclusion.strip() in part.text for part in parts):
        parts.append(Part("impression", "", conclusion))
    # A narrative that was generated from the resource has no more in it than the resource has.
    if not (text := whole_text(parts)) and not (lack and text_at(report, "text", "status") == "generated"):
        text = plain_text(text_at(report, "text", "div"), ["html"])
    return text, lack


def _attachment(form: Resource, find: Find) -> Attachment:
    if "data" not in form:
        form = form | (find(text_at(form, "url")) or {})
    media_type = text_at(form, "contentType")
    charset = _CHARSET.search(media_type)
    about = {"title": text_at(form, "title"), "language": text_at(form, "language")}
    return Attachment(media_type, text_at(form, "data") or None, charset[1] if charset else None, True, **about)


def _procedure(report: Resource) -> str:
    known = (codes("procedures").get(code) for code in _codes(report, "code"))
    return _name(report) or next(filter(None, known), "") or text_at(report, "code", "coding", "code")


def _name(element: Resource) -> str:
    return text_at(element, "code", "text") or text_at(element, "code", "coding", "display")


def _codes(element: Resource, key: str) -> list[str]:
    return [text_at(coding, "code") for coding in listed(element, key, "coding")]


def _identifier(holders: list[Resource], kind: str) -> str:
    given = [each for holder in holders for each in _current_identifiers(holder)]
    types = [[*_codes(each, "type"), text_at(each, "type", "text")] for each in given]
    wanted = codes("identifiers", kind)
    typed = (each for code in wanted for each, own in zip(given, types, strict=True) if code in own)
    return next(filter(None, (text_at(each, "value") for each in typed)), "")


def _current_identifiers(holder: Resource) -> list[Resource]:
    return [each for each in listed(holder, "identifier") if each.get("use") != "old"]


def _day(written: str) -> str:
    """FHIR allows a year or a month alone."""
    return "" if _WITHOUT_A_DAY.fullmatch(written) else written
