"""Texts that have the same words, and differ only in spaces, line ends, case or the way that accents are stored."""

import hashlib
import re
import unicodedata
from bisect import bisect_left, bisect_right
from typing import NamedTuple

_SPACES = r"\s\u200b\ufeff"
_GAP = re.compile(f"[{_SPACES}\u0300-\u036f]")
_IDLE_SPACE = re.compile(r"(?<![a-z0-9]) | (?![a-z0-9])")  # one between two digits or Latin letters has a meaning


class Layout(NamedTuple):
    words_hash: str  # the same for all such texts
    gaps: list[int]  # the offsets of the characters that such texts need not share


def layout_of(text: str) -> Layout:
    gaps = [found.start() for found in _GAP.finditer(text)]
    words = _IDLE_SPACE.sub("", re.sub(f"[{_SPACES}]+", " ", unicodedata.normalize("NFC", text).lower()))
    return Layout(hashlib.sha256(f"{len(text) - len(gaps)} {words}".encode()).hexdigest(), gaps)


def moved(span: tuple[int, int], old: Layout, new: Layout) -> tuple[int, int]:
    """Where a span of one such text is in another."""

    def offset(rank: int) -> int:
        """Of the character that has this many others before it, gaps not counted."""
        return rank + bisect_right(range(len(new.gaps)), rank, key=lambda place: new.gaps[place] - place)

    first, after_last = (at - bisect_left(old.gaps, at) for at in span)
    return offset(first), offset(max(first, after_last - 1)) + 1
