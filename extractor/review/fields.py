"""The fields of each kind of row, as a form offers them and as a correction must fill them."""

import math
import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, Literal, NamedTuple, get_args, get_origin

from pydantic import ValidationError

from extractor.errors import InputError
from extractor.facts.sizes import read_size
from extractor.records.rows import Model, merged_spans
from extractor.records.sheet import Sheet
from extractor.resources import schema
from extractor.review.stations import check_place, place_of
from extractor.review.wording import WORDING, field_name
from extractor.text.accents import Unaccented
from extractor.text.fold import fold
from extractor.text.lexicon import languages, lexicon

_LUNG_RADS = sorted(schema("guidelines/lung_rads")["order"])
_GROUPS = ["IA1", "IA2", "IA3", "IA", "IB", "IIA", "IIB", "II", "IIIA", "IIIB", "IIIC", "III", "IVA", "IVB", "IV"]
_TNM = schema("guidelines/tnm")
_CHOICES = {
    "value": [*(each for part in "tnm" for each in _TNM["order"][part]), *_GROUPS]
    + [category + modifier for category in _LUNG_RADS for modifier in ("", "S")],
    "prior_lung_rads": _LUNG_RADS,
    "nerve": ["phrenic", *_TNM["t_by_nerve"]],
    "segment": [*(f"S{number}" for number in range(1, 11)), "S1+2", "S7+8"],
    "context": list(WORDING["context"]),
}
# What is corrected most often takes the fewest keys to reach.
_FIRST = (
    "region",
    "stations",
    "finding",
    "kind",
    "action",
    "latest",
    "unit",
    "soonest",
    "long_mm",
    "short_mm",
    "lobe",
    "side",
    "suspicion",
    "suspicion_assertion",
    "density",
)
_CODE = re.compile(r"[a-z0-9_]{1,40}")  # analysts read these columns, so they take no free text
_NUMBER = re.compile(r"(\d+(?:\.\d*|,\d{1,2})?|\.\d+) ?(\D*)")  # "1,200" could be either of two numbers
_LONGEST_INTERVAL = 3650  # of any unit
LOBES = {lobe: {"side": place.split()[0]} for place, lobe in schema("anatomy")["lobes"].items()}


class Field(NamedTuple):
    name: str
    kind: Literal["choice", "choices", "number", "flag", "code", "codes"]
    choices: list[str]
    optional: bool


def model_of(part: str) -> type[Model]:
    if part not in Sheet.model_fields:
        raise InputError(f"A row is one of {', '.join(Sheet.model_fields)}.")
    model: type[Model] = get_args(Sheet.model_fields[part].annotation)[0]
    return model


@cache
def fields_of(part: str) -> list[Field]:
    fields = []
    for name, field in model_of(part).model_fields.items():
        if name in ("evidence", "confidence", "due_date"):
            continue
        leaves = list(_leaves(field.annotation))
        # What is denied has no row, so a registrar removes the row.
        words = [each for each in leaves if isinstance(each, str) and not (each == "absent" and "probable" in leaves)]
        choices = _CHOICES.get(name, words)
        kind: Any = (
            "choice" if choices else "number" if {float, int} & {*leaves} else "flag" if bool in leaves else "code"
        )
        fields.append(Field(name, kind + "s" * (get_origin(field.annotation) is list), choices, type(None) in leaves))
    return sorted(fields, key=lambda field: _FIRST.index(field.name) if field.name in _FIRST else len(_FIRST))


def _leaves(annotation: Any) -> Iterator[Any]:
    if not (parts := get_args(annotation)):
        yield annotation
    for part in parts:
        yield from _leaves(part)


def checked_row(part: str, values: Mapping[str, Any], changes: Mapping[str, Any], text_length: int) -> Any:
    """The row of `values` with these changes. Only the changes are held to the form's choices."""
    fields = {field.name: field for field in fields_of(part)}
    changes = {name: _checked(fields[name], value) if name in fields else value for name, value in changes.items()}
    values = {**values, **changes}
    values.pop("confidence", None)
    implied = LOBES.get(changes.get("lobe") or "") or place_of(changes.get("stations") or [])
    values |= {name: value for name, value in implied.items() if not changes.get(name)}
    if "suspicion" in changes:
        values["suspicion_assertion"] = values["suspicion"] and (values.get("suspicion_assertion") or "present")
    try:
        row: Any = model_of(part).model_validate(values)
    except ValidationError as error:
        fault = error.errors(include_input=False)[0]
        wanted = "a whole number" if fault["type"] == "int_from_float" else "an answer"
        raise InputError(f"{field_name(str(fault['loc'][0]))} needs {wanted}.") from None
    if getattr(row, "lobe", None) and row.side != LOBES[row.lobe]["side"]:
        raise InputError(f"The lobe {row.lobe} is not on that side.")
    if part == "nodes" and not changes.keys().isdisjoint({"region", "side", "stations"}):
        check_place(row)
    if part == "recommendations" and (row.soonest or row.latest):
        row.soonest = row.soonest or row.latest
        if not (row.unit and row.soonest <= (row.latest or 0) <= _LONGEST_INTERVAL):
            raise InputError("An interval needs its unit and its end, such as within 12 months and not before 6.")
    if "evidence" in changes:
        if not row.evidence or not all(0 <= start < end <= text_length for start, end in row.evidence):
            raise InputError("A row needs evidence: select the words of the report that it rests on.")
        row.evidence = merged_spans(row.evidence)
    return row


def _checked(field: Field, value: Any) -> Any:
    name = field_name(field.name)
    if value is None or field.kind == "flag":
        return value
    if field.kind == "number":
        return _number(field, value)
    values = list(map(str, value if isinstance(value, list) else [value]))
    if field.choices:
        if not set(values) <= set(field.choices):
            raise InputError(f"{name} must be one of {', '.join(field.choices)}.")
    elif field.name == "stations":
        values = [each.upper() for each in values]
    elif not all(map(_CODE.fullmatch, values := ["_".join(each.lower().split()) for each in values])):
        raise InputError(f"{name} takes a short English code, such as {'kidney' if field.kind == 'code' else 'tiny'}.")
    return sorted(set(values)) if isinstance(value, list) else values[0]


def _number(field: Field, value: Any) -> float:
    """A size may be written as a report writes it, in any of the languages: 47, 47mm or 4,7 cm."""
    is_size = field.name.endswith("_mm")
    found = _NUMBER.fullmatch(written := fold(Unaccented(str(value)).text).strip())
    number = float(found[1].replace(",", ".")) if found and not found[2] else 0.0
    for known in map(lexicon, languages()) if found and is_size else ():
        if found and any(known.pattern("units", unit).fullmatch(found[2]) for unit in ("cm", "mm")):
            number = max(read_size(written, known).millimetres(None), default=0.0)
    if not 0 < number < math.inf:
        example = "47, 47 mm or 4.7 cm" if is_size else "12"
        raise InputError(f"{field_name(field.name)} takes one number above 0, such as {example}.")
    return number
