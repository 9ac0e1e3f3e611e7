"""The source's rows without their text. A job lists millions, so this works a column at a time."""

import json
from collections.abc import Callable, Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import Any, NamedTuple
from uuid import UUID
from zlib import crc32

from extractor.source.dates import DateOrder
from extractor.source.fields import field_value, is_placeholder
from extractor.source.versions import comparable

NO_ID = "(no id)"
# Systems change these without touching updated_at, often because they come from another table.
WATCHED = ("patient_id", "exam_date", "accession", "report_status", "procedure", "birth_date", "sex", "death_date")

_KEY_TYPES: dict[str, Callable[[str], object]] = {"Decimal": Decimal, "UUID": UUID, "bytes": bytes.fromhex}
_USUAL_ID_LENGTH = 100


class Page(NamedTuple):
    report_id: Sequence[str]
    key: Sequence[str | None]  # the id in the source's own type and spelling, as JSON; None where that is report_id
    updated_at: Sequence[datetime | None]
    patient_id: Sequence[object]  # as it came, since it only brings a patient's reports together
    exam_date: Sequence[date | None]
    accession: Sequence[str | None]
    checksum: Sequence[int]


def page_of(rows: Sequence[Sequence[Any]], order: DateOrder | None, *, with_exams: bool) -> Page:
    """Of rows with an id, a time and the watched fields."""
    ids, times, patients, days, accessions, *_ = zip(*rows, strict=True)
    saved = [
        cell if type(cell) is datetime and not cell.tzinfo else comparable(field_value("updated_at", cell, order))
        for cell in times
    ]
    checksums = [checksum(row[2:]) for row in rows]
    if not with_exams:
        return Page(*_ids_and_keys(ids), saved, patients, [None] * len(rows), [None] * len(rows), checksums)
    dates = [field_value("exam_date", cell, order) for cell in days]
    exams = [None if is_placeholder(each := field_value("accession", cell) or "") else each for cell in accessions]
    return Page(*_ids_and_keys(ids), saved, patients, dates, exams, checksums)


def checksum(watched: Sequence[object]) -> int:
    """Of one row's watched cells, as they came."""
    return crc32(ascii(tuple(watched)).encode())


def read_key(written: str) -> object:
    key = json.loads(written)
    return _KEY_TYPES.get(key[0], str)(key[1]) if isinstance(key, list) else key


def _ids_and_keys(cells: Sequence[Any]) -> tuple[Sequence[str], Sequence[str | None]]:
    kinds = set(map(type, cells))
    if kinds == {int}:
        ids = list(map(str, cells))
        return ids, ids
    if kinds == {str} and "".join(cells).isprintable() and max(map(len, cells)) <= _USUAL_ID_LENGTH:
        ids = [cell.strip() or NO_ID for cell in cells]
    else:
        ids = [field_value("report_id", cell) or NO_ID for cell in cells]
    return ids, [None if cell == report_id else written_key(cell) for cell, report_id in zip(cells, ids, strict=True)]


def written_key(key: object) -> str:
    if key is None or isinstance(key, str | int | float):
        return json.dumps(key)
    return json.dumps(["bytes", key.hex()] if isinstance(key, bytes | memoryview) else [type(key).__name__, str(key)])
