"""The corpus's inline markup: `[text|tag]`, nested, with `#n` joining discontinuous pieces.

A mark may go on with codes, a name, links and a status, and `{F}` sets a role (docs/labelling-reports.md).
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from extractor.facts.linking.folder import codes_by_tag
from extractor.facts.terms import Status
from extractor.labelled.document import numbered_lines
from extractor.resources import schema

_TOKEN = re.compile(
    r"\\(?P<escaped>.)|(?P<open>\[)|\{(?P<role>[FIDTHAX])\}"
    r"|\|(?P<tag>\w+)(?P<ids>(?:#\d+)*)(?::(?P<codes>[\w,]+))?(?:=(?P<name>[a-z]+))?(?:>(?P<targets>[a-z,]+))?"
    r"(?P<status>[-~?^!])?\]|(?P<plain>[^][|\\{]+|\{)|.",
    re.DOTALL,
)
_REPORT_LINE = re.compile(r"^=== (.+?)\r?\n", re.MULTILINE)
_STATUSES: dict[str | None, Status] = {"~": "probable", "?": "possible", "-": "absent", "^": "past", "!": "unasserted"}


class Mark(NamedTuple):
    tag: str
    spans: tuple[tuple[int, int], ...]
    codes: frozenset[str] = frozenset()
    name: str | None = None
    targets: tuple[str, ...] = ()
    status: Status | None = None


class Marked(NamedTuple):
    text: str
    marks: list[Mark]
    roles: list[tuple[int, str]]  # where each begins


def marked_texts(content: str) -> Iterator[tuple[int, str, str]]:
    """A file's reports, or else its lines: each with its line number, its exam and its markup."""
    if not (openings := list(_REPORT_LINE.finditer(content))):
        lines = numbered_lines(content)
        yield from ((number, "", line) for number, line in lines if line.strip() and not line.startswith("#"))
    for opening, end in zip(openings, [*(each.start() for each in openings[1:]), len(content)], strict=False):
        yield content.count("\n", 0, opening.start()) + 1, opening[1], content[opening.end() : end].strip()


def unmark(line: str) -> Marked:
    """The plain text and its marks, in order of position. Broken markup raises ValueError."""
    text = ""
    opened: list[int] = []
    marks: list[Mark] = []
    roles = []
    pieces: dict[tuple[str, str], list[tuple[int, int]]] = {}
    for token in _TOKEN.finditer(line):
        if token["open"]:
            opened.append(len(text))
        elif token["role"]:
            roles.append((len(text), token["role"]))
        elif (tag := token["tag"]) and opened:
            span = opened.pop(), len(text)
            content = text[span[0] :]
            if not content or content != content.strip():
                raise ValueError(f"the {tag} span at column {token.start()} is empty or has a space at its edge")
            for number in token["ids"].split("#")[1:]:
                pieces.setdefault((tag, number), []).append(span)
            if not token["ids"]:
                targets = tuple(_listed(token["targets"]))
                marks.append(Mark(tag, (span,), _codes(token), token["name"], targets, _STATUSES.get(token["status"])))
        elif literal := token["escaped"] or token["plain"]:
            text += literal
        else:
            raise ValueError(f"stray {token[0]!r} at column {token.start() + 1}")
    if opened:
        raise ValueError("a span is never closed")
    marks += [Mark(tag, _joined(spans)) for (tag, _), spans in pieces.items()]
    marks.sort(key=lambda mark: (mark.spans[0][0], -mark.spans[-1][1]))
    _check(marks)
    return Marked(text, marks, roles)


def _listed(written: str | None) -> list[str]:
    return [each for each in (written or "").split(",") if each]


def _codes(token: re.Match[str]) -> frozenset[str]:
    return frozenset(code for each in _listed(token["codes"]) for code in schema("codes")["short"].get(each, [each]))


def _joined(spans: list[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
    joined = spans[:1]
    for start, end in spans[1:]:
        if start == joined[-1][1]:
            joined[-1] = joined[-1][0], end
        else:
            joined.append((start, end))
    return tuple(joined)


def _check(marks: list[Mark]) -> None:
    tags, names = schema("labels")["tags"], {mark.name for mark in marks}
    flat_end = 0
    for mark in marks:
        if mark.tag not in tags:
            raise ValueError(f"unknown tag {mark.tag!r}")
        if unknown := mark.codes - codes_by_tag().get(mark.tag, frozenset()):
            raise ValueError(f"{mark.tag} has no code {min(unknown)!r}")
        if unnamed := set(mark.targets) - names:
            raise ValueError(f"no entity is named {min(unnamed)!r}")
        if "btn" in tags[mark.tag]:
            if len(mark.spans) > 1 or mark.spans[0][0] < flat_end:
                raise ValueError(f"{mark.tag} is a BERT-BTN tag: it cannot be discontinuous or nest in another")
            flat_end = mark.spans[0][1]
