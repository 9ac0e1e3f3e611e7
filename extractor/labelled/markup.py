"""The corpus's inline markup: `[text|tag]`, nested, with `#n` joining discontinuous pieces."""

import re
from typing import NamedTuple

from extractor.resources import schema

_TOKEN = re.compile(r"\\(?P<escaped>.)|(?P<open>\[)|\|(?P<tag>\w+)(?P<ids>(?:#\d+)*)\]|(?P<plain>[^][|\\]+)|.")


class Mark(NamedTuple):
    tag: str
    spans: tuple[tuple[int, int], ...]


class Marked(NamedTuple):
    text: str
    marks: list[Mark]


def unmark(line: str) -> Marked:
    """The plain text and its marks, in order of position. Broken markup raises ValueError."""
    text = ""
    opened: list[int] = []
    marks: list[Mark] = []
    pieces: dict[tuple[str, str], list[tuple[int, int]]] = {}
    for token in _TOKEN.finditer(line):
        if token["open"]:
            opened.append(len(text))
        elif (tag := token["tag"]) and opened:
            span = opened.pop(), len(text)
            content = text[span[0] :]
            if not content or content != content.strip():
                raise ValueError(f"the {tag} span at column {token.start()} is empty or has a space at its edge")
            for number in token["ids"].split("#")[1:]:
                pieces.setdefault((tag, number), []).append(span)
            if not token["ids"]:
                marks.append(Mark(tag, (span,)))
        elif literal := token["escaped"] or token["plain"]:
            text += literal
        else:
            raise ValueError(f"stray {token[0]!r} at column {token.start() + 1}")
    if opened:
        raise ValueError("a span is never closed")
    marks += [Mark(tag, _joined(spans)) for (tag, _), spans in pieces.items()]
    marks.sort(key=lambda mark: (mark.spans[0][0], -mark.spans[-1][1]))
    _check_tags(marks)
    return Marked(text, marks)


def _joined(spans: list[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
    joined = spans[:1]
    for start, end in spans[1:]:
        if start == joined[-1][1]:
            joined[-1] = joined[-1][0], end
        else:
            joined.append((start, end))
    return tuple(joined)


def _check_tags(marks: list[Mark]) -> None:
    tags = schema("labels")["tags"]
    flat_end = 0
    for mark in marks:
        if mark.tag not in tags:
            raise ValueError(f"unknown tag {mark.tag!r}")
        if "btn" in tags[mark.tag]:
            if len(mark.spans) > 1 or mark.spans[0][0] < flat_end:
                raise ValueError(f"{mark.tag} is a BERT-BTN tag: it cannot be discontinuous or nest in another")
            flat_end = mark.spans[0][1]
