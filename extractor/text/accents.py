"""Accents that are stored apart from their letters (NFD), as some systems save them."""

import re
from bisect import bisect_left, bisect_right

_MARK = re.compile("[\u0300-\u036f]")


class Unaccented:
    """A text without such marks, and offsets between it and the original. A mark goes with the letter before it."""

    def __init__(self, original: str) -> None:
        self.marks = [mark.start() for mark in _MARK.finditer(original)]
        self.text = _MARK.sub("", original) if self.marks else original
        self._gaps = [mark - before for before, mark in enumerate(self.marks)]

    def to_original(self, offset: int) -> int:
        return offset + bisect_right(self._gaps, offset)

    def from_original(self, offset: int) -> int:
        return offset - bisect_left(self.marks, offset)
