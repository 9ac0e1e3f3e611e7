"""Entities as JSON and as BRAT standoff."""

import re
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

from extractor.tagging.entities import Entity, Span

KIND_ATTRIBUTE = "Kind"


def split_label(label: str) -> tuple[str, str | None]:
    """The label proper, and the kind after its first dot."""
    proper, _, kind = label.partition(".")
    return (proper, kind) if proper and kind else (label, None)


def one_word(label: str) -> str:
    """BRAT and CoNLL part their fields with white space."""
    return re.sub(r"\s", "_", label)


def as_json(entity: Entity) -> dict[str, Any]:
    label, kind = split_label(entity.label)
    return {"label": label, "kind": kind, "spans": entity.spans, "confidence": entity.confidence}


def as_brat(text: str, entities: Iterable[Entity], remarks: Sequence[str] = ()) -> str:
    """The .ann file, with `remarks` as its last lines. Entities are numbered from T1."""
    lines = []
    taken = {remark.split(None, 1)[0] for remark in remarks}
    attribute_ids = (name for number in count(1) if (name := f"A{number}") not in taken)
    for number, entity in enumerate(entities, 1):
        label, kind = split_label(one_word(entity.label))
        if not (pieces := brat_spans(text, entity.spans)):
            continue
        offsets = ";".join(f"{start} {end}" for start, end in pieces)
        lines.append(f"T{number}\t{label} {offsets}\t{' '.join(text[start:end] for start, end in pieces)}")
        if kind:
            lines.append(f"{next(attribute_ids)}\t{KIND_ATTRIBUTE} T{number} {kind}")
    return "".join(f"{line}\n" for line in (*lines, *remarks))


def brat_spans(text: str, spans: Iterable[Span]) -> list[Span]:
    """BRAT has no line break inside a span, so a span is split there, and trimmed."""
    pieces = []
    for start, end in spans:
        for line in text[start:end].splitlines(keepends=True):
            if content := line.strip():
                first = start + line.index(content)
                pieces.append((first, first + len(content)))
            start += len(line)
    return pieces
