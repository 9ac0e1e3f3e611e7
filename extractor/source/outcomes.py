"""A list of outcomes from a table's cells. One bad row refuses the list, since a lost result misleads."""

import re
from collections.abc import Mapping, Sequence
from datetime import date
from typing import NamedTuple

from extractor.errors import InputError
from extractor.resources import schema
from extractor.source.dates import DateOrder, from_serial, is_ambiguous
from extractor.source.fields import field_value, letters
from extractor.source.formats.tables import Cells, is_blank

_SCHEMA = schema("outcomes")
_REQUIRED = ("patient_id", "date", "result")
_MORPHOLOGY = re.compile(r"(?:m-?)?([89]\d{3})/?([012369])", re.IGNORECASE | re.ASCII)
_NO_PRIMARY = ("0", "6")  # the behaviours of a benign tumour and of a metastasis
_FAULTS_SHOWN = 10


class GivenOutcome(NamedTuple):
    patient_id: str
    outcome_date: date
    result: str
    side: str | None = None
    lobe: str | None = None
    morphology: str | None = None


def read_outcomes(
    rows: Sequence[Cells], name: str, columns: Mapping[str, str] | None = None, date_order: DateOrder | None = None
) -> list[GivenOutcome]:
    """`columns` leads from a field to the column that holds it."""
    numbered = [(number, cells) for number, cells in enumerate(rows, 1) if not is_blank(cells)]
    header = numbered[0][1] if numbered else []
    layout = _layout([letters(str(cell or "")) for cell in header], columns or {}, name)
    outcomes, faults = [], []
    for number, cells in numbered[1:]:
        try:
            if not is_blank(cells[len(header) :]):
                raise ValueError("it has more cells than the header")
            outcomes.append(_outcome({field: cells[at] for field, at in layout.items() if at < len(cells)}, date_order))
        except ValueError as error:
            faults.append(f"row {number}: {error}")
    if faults:
        more = f"; and {len(faults) - _FAULTS_SHOWN} more" if len(faults) > _FAULTS_SHOWN else ""
        raise InputError(f"No outcome was imported from {name}. Mend {'; '.join(faults[:_FAULTS_SHOWN])}{more}.")
    return outcomes


def _layout(header: list[str], columns: Mapping[str, str], name: str) -> dict[str, int]:
    fields = _SCHEMA["columns"]
    if unknown := columns.keys() - fields.keys():
        raise InputError(f"An outcome has no field {min(unknown)}. Its fields are {', '.join(fields)}.")
    layout = {}
    for field, others in fields.items():
        names = [letters(each) for each in ([columns[field]] if field in columns else [field, *others])]
        if found := next((each for each in names if each in header), None):
            if header.count(found) > 1:
                raise InputError(f"{name} has two columns for {field}. Rename one.")
            layout[field] = header.index(found)
        elif field in _REQUIRED or field in columns:
            raise InputError(f"The first row of {name} names no column for {field}. Give --column {field}=NAME.")
    return layout


def _outcome(cells: Mapping[str, object], date_order: DateOrder | None) -> GivenOutcome:
    if not (patient_id := field_value("patient_id", cells.get("patient_id"))):
        raise ValueError("it has no patient_id")
    day = _day(cells.get("date"), date_order)
    result, side, lobe = (_code(field, cells.get(field)) for field in ("result", "side", "lobe"))
    if not result:
        raise ValueError("it has no result")
    lobes_side = lobe and ("right" if lobe.startswith("R") else "left")
    if side and lobes_side and side != lobes_side:
        raise ValueError("its lobe is not on its side")
    morphology = _morphology(cells.get("morphology"))
    if result == "confirmed" and morphology and morphology.endswith(_NO_PRIMARY):
        raise ValueError("it is confirmed, but its morphology is benign (/0) or a metastasis (/6)")
    return GivenOutcome(patient_id, day, result, side or lobes_side, lobe, morphology)


def _day(cell: object, order: DateOrder | None) -> date:
    day: date | None = field_value("exam_date", cell, order) or from_serial(cell)
    if not day and not order and is_ambiguous(str(cell)):
        raise ValueError("its date can be read in more than one order, so give --date-order dmy, mdy or ymd")
    if not day or day > date.today():
        raise ValueError("date must be a day such as 2024-03-14, and not one to come")
    return day


def _written(cell: object) -> str | None:
    """None for an empty cell, and for the words that systems write in one."""
    written: str | None = field_value("procedure", cell)
    return written


def _code(field: str, cell: object) -> str | None:
    words = _SCHEMA["words"][field]
    if (written := _written(cell)) is None:
        return None
    for code, others in words.items():
        if letters(written) in map(letters, (code, *others)) and "?" not in written:
            return str(code)
    raise ValueError(f"{field} must be one of {', '.join(words)}")


def _morphology(cell: object) -> str | None:
    if (written := _written(cell)) is None:
        return None
    if not (found := _MORPHOLOGY.fullmatch(written)):
        raise ValueError("morphology must be an ICD-O-3 code such as 8140/3")
    return f"{found[1]}/{found[2]}"
