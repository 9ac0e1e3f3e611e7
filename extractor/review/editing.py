"""Changing a sheet's rows, so that the rows that depend on them follow and nobody else's change is lost."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from extractor.errors import InputError, RefusedError
from extractor.facts.terms import surest
from extractor.records.record import RECORD_PARTS, Record
from extractor.records.rows import Lesion, Metastasis, Span, merged_spans, spans_overlap
from extractor.records.sheet import COURSE_PARTS, Sheet, Spread, as_edited
from extractor.review.fields import checked_row
from extractor.review.wording import WORDING, describe_change

# What makes two rows the same thing. Other rows are told apart by their evidence.
_IDENTITY = {
    "nodes": ("region", "side"),
    "findings": ("finding", "side"),
    "invasions": ("structure", "nerve"),
    "metastases": ("site", "organ"),
    "stated": ("kind",),
    "exam": (),
}
_UNSAID = {"evidence"}  # fields that are about a row, and no part of what it says


def edit_row(
    sheet: Sheet, part: str, seen: Mapping[str, Any] | None, changes: Mapping[str, Any] | None, text_length: int
) -> tuple[Any, Any]:
    """Changes the row that the registrar has `seen`. With none it adds one, and with no `changes` it removes it.

    Returns the row before and after.
    """
    rows = sheet.rows(part)
    if (seen is None and changes is None) or (part == "exam" and (seen is None or changes is None)):
        raise InputError("That row can be neither added nor removed.")
    at = len(rows) if seen is None else _place_of(rows, seen, changes)
    old = None if seen is None else rows[at]
    if changes is None:
        new = None
    else:
        new = checked_row(part, dict(old or {}), changes if old else {"evidence": [], **changes}, text_length)
        is_another = old is None or _identity(part, old) != _identity(part, new)
        if is_another and any(_identity(part, row) == _identity(part, new) for row in rows):
            raise InputError(f"There is already such a {WORDING['parts'][part]['row']}. Change that row.")
    rows[at : at + 1] = [new] if new else []
    if part == "lesions":
        _follow_lesion(sheet, old, new)
    elif part == "metastases":
        _follow_metastasis(sheet, old, new)
    elif part == "spread":
        _follow_spread(sheet)
    return old, new


def _place_of(rows: Sequence[Any], seen: Mapping[str, Any], changes: Mapping[str, Any] | None) -> int:
    """Another registrar may have moved the row since, or changed its other fields."""
    stored = [row.model_dump(mode="json", exclude={"confidence"}) for row in rows]
    seen = {name: value for name, value in seen.items() if name != "confidence"}
    if seen in stored:
        return stored.index(seen)
    alike = [at for at, row in enumerate(stored) if row.get("evidence") == seen.get("evidence")]
    if changes and len(alike) == 1:
        row = stored[alike[0]]
        # Rows can share their evidence, so one at another place may be the neighbour of a row that is gone.
        untouched = {*changes, "side", "lobe", "region", "finding", "structure", "site", "value"}
        if all(row.get(name) == seen.get(name) for name in untouched):
            return alike[0]
    raise RefusedError("Someone has changed that row meanwhile. Look at it again.")


def _identity(part: str, row: Any) -> object:
    return [getattr(row, name) for name in _IDENTITY[part]] if part in _IDENTITY else row


def _follow_lesion(sheet: Sheet, old: Lesion | None, new: Lesion | None) -> None:
    """A lesion that is called a metastasis or a satellite is spread in the lungs, which shares its evidence."""
    evidence = [row.evidence for row in (old, new) if row]
    shared = any(row.evidence in evidence for row in sheet.lesions if row is not new)
    own = [
        each for each in sheet.spread
        if old and each.evidence in evidence and (not shared or (each.side, each.lobe) == (old.side, old.lobe))
    ]  # fmt: skip
    before = [each.model_copy() for each in sheet.spread]
    if old and new and _call(old) == _call(new):
        for each in own:
            each.evidence = new.evidence
    else:
        sheet.spread = [each for each in sheet.spread if each not in own]
        if new and new.suspicion in ("metastasis", "satellite") and new.suspicion_assertion:
            kind: Any = "diffuse" if "diffuse" in new.traits else new.suspicion
            sheet.spread.append(
                Spread(
                    kind=kind, side=new.side, lobe=new.lobe, assertion=new.suspicion_assertion, evidence=new.evidence
                )
            )
    if sheet.spread != before:
        _follow_spread(sheet)


def _call(lesion: Lesion) -> tuple[object, ...]:
    return lesion.side, lesion.lobe, lesion.suspicion, lesion.suspicion_assertion


def _follow_spread(sheet: Sheet) -> None:
    """Any spread but a satellite is a metastasis to the lung."""
    spread = [each for each in sheet.spread if each.kind != "satellite"]
    row = next((row for row in sheet.metastases if row.site == "lung"), None)
    if assertion := surest(each.assertion for each in spread):
        if row is None:
            sheet.metastases.append(row := Metastasis(site="lung", evidence=[]))
        row.assertion, row.evidence = assertion, merged_spans(span for each in spread for span in each.evidence)
    elif row:
        sheet.metastases.remove(row)


def _follow_metastasis(sheet: Sheet, old: Metastasis | None, new: Metastasis | None) -> None:
    """The stage goes by the spread in the lungs, and not by the row that sums it up."""
    before, after = (row.assertion if row and row.site == "lung" else None for row in (old, new))
    if before == after:
        return
    for lesion in sheet.lesions:
        if lesion.suspicion == "metastasis":
            lesion.suspicion, lesion.suspicion_assertion = "metastasis" if after else None, after
    spread = [each for each in sheet.spread if each.kind != "satellite"]
    sheet.spread = [each for each in sheet.spread if each.kind == "satellite"]
    if new and after:
        spread = spread or [Spread(evidence=new.evidence)]
        sheet.spread += [each.model_copy(update={"assertion": after}) for each in spread]


def with_rows_of(record: Record, read: Sheet) -> Sheet:
    """The sheet behind a stored record, which an older model may have made."""
    sheet = read.model_copy(deep=True)
    sheet.lesions = [row.rated(None) for row in record.lesions]
    _follow_lesions(sheet, read.lesions)
    for part in (*RECORD_PARTS, *COURSE_PARTS):
        sheet.rows(part)[:] = map(as_edited, getattr(record, part))
    return sheet


def merged(before: Sheet, after: Sheet, own: Sheet) -> Sheet:
    """What a correction of entities changed, from `before` to `after`, made in `own`. A registrar's values stay."""
    if before in (own, after):
        return after if before == own else own
    sheet = own.model_copy(deep=True)
    for part in Sheet.model_fields:
        rows = sheet.rows(part)
        mine = list(paired_rows(part, before.rows(part), rows))
        added = [row for old, row in mine if old is None]
        for old, new in paired_rows(part, before.rows(part), after.rows(part)):
            row = next((row for each, row in mine if each is old), None) if old else None
            if old is None:
                if not any(_likeness(part, new, each) for each in added):
                    rows.append(new.model_copy())
            elif row and new:
                for name, value in new:
                    if getattr(row, name) == getattr(old, name):
                        setattr(row, name, value)
            elif row == old:
                rows.remove(row)
    _follow_lesions(sheet, after.lesions)
    return sheet


def disputed(read: Sheet, own: Sheet) -> list[Span]:
    """The evidence of the rows on which the entities and the registrar disagree."""
    rows = [row for part, *pair in changed_rows(read, own) if part != "exam" for row in pair if row]
    return [span for row in rows for span in row.evidence]


def changed_rows(before: Sheet, after: Sheet) -> Iterator[tuple[str, Any, Any]]:
    """The part, and the row before and after or None, wherever they differ in more than their evidence."""
    for part in Sheet.model_fields:
        for old, new in paired_rows(part, before.rows(part), after.rows(part)):
            if not (old and new) or old.model_dump(exclude=_UNSAID) != new.model_dump(exclude=_UNSAID):
                yield part, old, new


def describe_changes(before: Sheet, after: Sheet) -> list[str]:
    changes = changed_rows(before, after)
    return [describe_change(part, *(row and row.model_dump() for row in pair)) for part, *pair in changes]


def _follow_lesions(sheet: Sheet, earlier: list[Lesion]) -> None:
    for old, new in list(paired_rows("lesions", earlier, sheet.lesions)):
        known = new and not old and any(each.evidence == new.evidence for each in sheet.spread)
        if old != new and not known:
            _follow_lesion(sheet, old, new)


def paired_rows(part: str, first: Sequence[Any], second: Sequence[Any]) -> Iterator[tuple[Any, Any]]:
    """Each row with the one most like it in the other list, or with None."""
    left, right = dict(enumerate(first)), dict(enumerate(second))
    places: dict[str, list[int]] = {}
    for at, row in right.items():
        places.setdefault(repr(row), []).append(at)
    for at, row in enumerate(first):
        if equal := places.get(repr(row)):
            yield left.pop(at), right.pop(equal.pop(0))
    likenesses = [(_likeness(part, left[one], right[other]), one, other) for one in left for other in right]
    for likeness, one, other in sorted(likenesses, key=lambda each: -each[0]):
        if likeness and one in left and other in right:
            yield left.pop(one), right.pop(other)
    yield from ((row, None) for row in left.values())
    yield from ((None, row) for row in right.values())


def _likeness(part: str, one: Any, other: Any) -> int:
    """0 for rows that are different things, and otherwise more for each field that they share."""
    same = part in _IDENTITY and _identity(part, one) == _identity(part, other)
    if not same:
        kind = _IDENTITY.get(part, ())[:1]
        overlap = spans_overlap(one.evidence, other.evidence)
        if not overlap or any(getattr(one, name) != getattr(other, name) for name in kind):
            return 0
    return 1 + 100 * same + sum(value == getattr(other, name) for name, value in one)
