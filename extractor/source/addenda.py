"""A report and its addenda as one text, in which each addendum overrides what is before it."""

from dataclasses import replace

from extractor.source.headings import heading
from extractor.source.report import Report
from extractor.source.wording import mentions, sections

_TAKEN_FROM_ANY_PART = ("patient_id", "exam_date", "language", "indication", "age", "birth_date", "sex", "death_date")


def with_addendum(body: Report, addendum: Report) -> Report:
    unstated = {field: getattr(addendum, field) for field in _TAKEN_FROM_ANY_PART if getattr(body, field) is None}
    return replace(body, text=_joined(body.text, addendum.text), **unstated)


def _joined(body: str, addendum: str) -> str:
    if not body.strip():
        return addendum
    if body.strip() in addendum:  # many systems reissue the whole report with its addendum
        before, _, after = addendum.partition(body.strip())
        if mentions(before + after, "addendum"):
            return addendum
        addendum = f"{before}\n{after}".strip()
    # Under a heading of its own, such as Impression, it would be read as one more part of the report.
    parts = sections(addendum)
    if not (new := [part for part in parts if part.strip() not in body]):
        return body
    added = addendum if len(parts) == 1 else "\n".join(part.strip() for part in new)
    return f"{body}\n\n{heading('addendum', body)}\n{added}"
