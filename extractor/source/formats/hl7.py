"""Rows from HL7 v2 ORU messages: one for each order that they report on."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import takewhile
from typing import BinaryIO

from extractor.source.fields import DAYS, FIELDS
from extractor.source.formats.hl7_messages import Message, Segment, read_messages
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
from extractor.source.markup import hl7_text
from extractor.source.rows import Options, Row
from extractor.source.wording import describes_an_exam

_NULL = '""'


@dataclass
class _Order:
    message: Message
    about: dict[str, Segment]  # the MSH, PID, ORC and others that apply to it, and its OBR
    results: list[Segment] = field(default_factory=list)  # its OBX and NTE

    def value(self, position: str) -> str:
        name, number, component = _position(position)
        caret, tilde = self.message.delimiters[1], self.message.delimiters[2]
        repeats = [each.split(caret) for each in _at(self.about.get(name, []), number).split(tilde)]
        if (name, number) == ("PID", 3):
            repeats.sort(key=lambda each: (not each[0], _at(each, 4) not in codes("identifiers", "patient")))
        return self.unescaped(_at(repeats[0], component - 1)).strip()

    def unescaped(self, written: str) -> str:
        return "" if written == _NULL else hl7_text(written, self.message.delimiters, self.message.encoding)


def read_hl7(stream: BinaryIO, name: str, options: Options) -> Iterator[Row]:
    positions = {each: options.columns.hl7_positions(each, codes("hl7", "fields").get(each, [])) for each in FIELDS}
    for number, message in enumerate(read_messages(stream, name, options.encoding), 1):
        place, header = f"{name}:{number}", message.segments[0]
        if (kind := _at(header, 9)[:3].upper()) != "ORU" and kind.isalpha():
            options.tell(f"Skipping HL7 messages of the type {kind}. Only ORU holds reports.")
        elif orders := _orders(message):
            yield from _rows(orders, place, positions, options)
        else:
            yield Row(place, {}, message.fault or "bad_row: the message has no OBR segment")


def _orders(message: Message) -> list[_Order]:
    orders: list[_Order] = []
    about: dict[str, Segment] = {}
    results: list[Segment] = []  # before any OBR, these are of the patient
    for segment in message.segments:
        if segment[0] == "OBR":
            orders.append(_Order(message, about | {"OBR": segment}))
            results = orders[-1].results
            about.pop("ORC", None)
        elif segment[0] in ("OBX", "NTE"):
            results.append(segment)
        elif segment[0] == "PID":
            about, results = {"MSH": about["MSH"], "PID": segment}, []
        else:
            about[segment[0]] = segment
    return orders


def _rows(orders: list[_Order], place: str, positions: dict[str, list[str]], options: Options) -> Iterator[Row]:
    """Orders that share an id are one report. Where several exams are dictated together, only the last has the text."""
    reports: dict[object, tuple[_Order, dict[str, str]]] = {}
    textless: dict[str, list[str]] = {}  # procedures, by patient
    for number, order in enumerate(orders):
        cells = {name: next(filter(None, map(order.value, at)), "") for name, at in positions.items() if at}
        patient, procedure = cells.get("patient_id", ""), cells.get("procedure", "")
        procedure = codes("procedures").get(procedure, procedure)
        first, first_cells = reports.setdefault((patient, cells.get("report_id") or number), (order, cells))
        named = [first_cells.get("procedure", "")] if first is not order else []
        if order.results:
            named += textless.pop(patient, [])
        elif status_of(cells.get("report_status", ""), "hl7", options) not in ("cancelled", "no_result"):
            textless.setdefault(patient, []).append(procedure)
        if first is not order:
            first.results += order.results
        first_cells["procedure"] = "; ".join(dict.fromkeys(filter(None, [*named, procedure])))
    for number, (order, cells) in enumerate(reports.values(), 1):
        row = _row(order, cells, f"{place}.{number}" if len(reports) > 1 else place, options)
        yield row._replace(fault=order.message.fault or row.fault)


def _row(order: _Order, cells: dict[str, str], place: str, options: Options) -> Row:
    lines = [each for each in order.results if each[0] == "OBX"]
    withdrawn = codes("hl7", "observations", "withdrawn")
    standing = [each for each in order.results if each[0] == "NTE" or _at(each, 11).strip() not in withdrawn]
    parts, lack = _parts(order, standing)
    text = whole_text(parts)

    statuses = [status_of(_at(line, 11), "hl7", options) for line in standing if line[0] == "OBX"]
    status = status_of(cells.get("report_status", ""), "hl7", options)
    status = status or ("preliminary" if "preliminary" in statuses else next(filter(None, statuses), ""))
    if lines and not statuses:
        status = "cancelled"
    elif status in ("final", "") and {part.section for part in parts if part.text.strip()} == {"addendum"}:
        status = "addendum"
    is_measured = any(_at(line, 2) in ("NM", "SN") for line in lines) and not (lack or describes_an_exam(text))
    zone = "".join(re.findall(r"[-+]\d{4}$", order.value("MSH-7")))  # of each time that names none
    times = {name: _time(cells[name], zone, is_day=name in DAYS) for name in (*DAYS, "updated_at") if name in cells}
    return message_row(
        place, {**cells, **times, "text": text, "report_status": status}, lack,
        of_laboratory=is_measured or is_laboratory([order.value("OBR-24")]),
    )  # fmt: skip


def _parts(order: _Order, results: list[Segment]) -> tuple[list[Part], str | None]:
    """The text, and why an attachment could not be read."""
    bar, caret, _, _, ampersand, *_ = list(order.message.delimiters)
    parts: list[Part] = []
    notes: list[Part] = []  # on the order, and the report only where nothing else is
    pieces: dict[tuple[str, bool], list[str]] = {}
    has_pointer = False
    for segment in results:
        if segment[0] == "NTE":
            text = order.unescaped(_at(segment, 3))
            (parts if parts else notes).append(parts[-1]._replace(text=text) if parts else Part("text", "", text))
        elif (kind := _at(segment, 2).strip().upper()) in codes("hl7", "observations", "text_types"):
            name = _at(segment, 3).split(caret)
            section = section_of(word for component in name for word in component.split(ampersand))
            # A bar that the sender did not escape has moved the rest of the text, and the status, to later fields.
            rest = () if _at(segment, 11) else takewhile(lambda each: len(each) > 1, segment[6:])
            text = order.unescaped(bar.join([_at(segment, 5), *rest]))
            parts.append(Part(section, "" if section else order.unescaped(_at(name, 1) or name[0]).strip(), text))
        elif kind == "ED":
            value = _at(segment, 5).split(caret, 4)
            is_base64 = _at(value, 3).upper() != "A"
            pieces.setdefault((f"{_at(value, 1)} {_at(value, 2)}".strip(), is_base64), []).append(
                order.unescaped(_at(value, 4))
            )
        has_pointer |= segment[0] == "OBX" and _at(segment, 2) == "RP"
    if (pieces or notes) and not any(describes_an_exam(part.text) for part in parts):
        forms = [Attachment(kind, "".join(data), None, is_base64) for (kind, is_base64), data in pieces.items()]
        text, lack = attached_text(forms)
        if text or lack:
            return [Part("text", "", text)] if text else parts, lack
        parts = notes + parts
    return parts, NOT_INCLUDED if has_pointer and not parts else None


def _time(written: str, usual_zone: str, *, is_day: bool) -> str:
    """A day is the local one. HL7 allows a time that ends at the year, the month or the hour."""
    if not (found := re.fullmatch(r"((?:\d\d){2,7})(?:\.\d+)?([-+]\d{4})?", written)):
        return written
    digits, zone = found.groups("")
    if len(digits) < 8:
        return ""
    return digits[:8] if is_day else f"{digits:0<14}{zone or usual_zone}"


@cache
def _position(written: str) -> tuple[str, int, int]:
    name, number, *component = re.split(r"[-.]", written)
    return name, int(number), int(component[0]) if component else 1


def _at(items: list[str], index: int) -> str:
    return items[index] if index < len(items) else ""
