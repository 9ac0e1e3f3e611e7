"""Replacements in a text, and spans between the text before them and the text after."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple

Span = tuple[int, int]


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class Edited:
    """Of edits in order, none overlapping."""

    def __init__(self, edits: Sequence[Edit]) -> None:
        self._edits = edits
        self._old = [(start, end) for start, end, _ in edits]
        self._new: list[Span] = []
        moved = 0
        for start, end, text in edits:
            self._new.append((start + moved, start + moved + len(text)))
            moved += len(text) - (end - start)

    def of(self, text: str) -> str:
        pieces, done = [], 0
        for start, end, new in self._edits:
            pieces += [text[done:start], new]
            done = end
        return "".join([*pieces, text[done:]])

    def before(self, span: Span) -> Span:
        return _moved(span, self._new, self._old)

    def after(self, span: Span) -> Span:
        return _moved(span, self._old, self._new)


class Rewritten:
    """A text after any rounds of edits, with spans to and from the original."""

    def __init__(self, original: str) -> None:
        self.text, self._steps = original, list[Edited]()

    @property
    def is_changed(self) -> bool:
        return bool(self._steps)

    def to_original(self, span: Span) -> Span:
        for step in reversed(self._steps):
            span = step.before(span)
        return span

    def from_original(self, span: Span) -> Span:
        for step in self._steps:
            span = step.after(span)
        return span

    def apply(self, edits: Iterable[Edit]) -> Edited | None:
        if not (edits := list(edits)):
            return None
        self._steps.append(step := Edited(edits))
        self.text = step.of(self.text)
        return step


def _moved(span: Span, own: list[Span], other: list[Span]) -> Span:
    """A span takes in the whole of a replacement that it cuts, and leaves out what was deleted at its edges."""
    start, end = span
    if (at := bisect_right(own, start, key=lambda each: each[0]) - 1) >= 0:
        start = other[at][0] if start < own[at][1] else start + other[at][1] - own[at][1]
    if (at := bisect_left(own, end, key=lambda each: each[0]) - 1) >= 0:
        end = other[at][1] + max(0, end - own[at][1])
    return start, max(start, end)


def edits_between(before: str, after: str) -> list[Edit]:
    """For a library's conversion, which tells no offsets."""
    from rapidfuzz.distance import LCSseq

    edits: list[Edit] = []
    old = new = 0
    for block in LCSseq.editops(before, after).as_matching_blocks():
        put, width = after[new : block.b], block.a - old
        # Escapes of one width stand for a run of Chinese characters, so each takes its share.
        shares = [old + width * number // len(put) for number in range(len(put))]
        edits += map(Edit, shares, [*shares[1:], block.a], put) if put else [Edit(old, block.a, "")] * bool(width)
        old, new = block.a + block.size, block.b + block.size
    return edits
