"""Entities as JSON and as BRAT standoff."""

from collections.abc import Iterable
from typing import Any

from extractor.tagging.entities import Entity


def as_json(entity: Entity) -> dict[str, Any]:
    label, _, kind = entity.label.partition(".")
    return {"label": label, "kind": kind or None, "spans": entity.spans, "confidence": entity.confidence}


def as_brat(text: str, entities: Iterable[Entity]) -> str:
    """The .ann file. BRAT has no line break inside a span, so a span is split there."""
    lines = []
    for number, entity in enumerate(entities, 1):
        label, _, kind = entity.label.partition(".")
        pieces = []
        for start, end in entity.spans:
            for line in text[start:end].splitlines(keepends=True):
                if content := line.strip():
                    pieces.append((start + line.index(content), content))
                start += len(line)
        offsets = ";".join(f"{start} {start + len(content)}" for start, content in pieces)
        lines.append(f"T{number}\t{label} {offsets}\t{' '.join(content for _, content in pieces)}\n")
        if kind:
            lines.append(f"A{number}\tKind T{number} {kind}\n")
    return "".join(lines)
