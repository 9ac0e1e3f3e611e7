"""What one span's codes cannot hold: stations and segments by number, and which side goes with which lobe."""

import re
from functools import lru_cache

from extractor.resources import schema
from extractor.text.lexicon import Lexicon

_SEGMENTS = schema("anatomy")["segments"]
_ROMAN = ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x"]
_SIDES = {"r": "right", "l": "left", "lr": "bilateral"}


@lru_cache(10_000)
def numbered_stations(text: str, lexicon: Lexicon) -> tuple[tuple[int, str | None], ...]:
    """Each with the side that its letter gives."""
    stations = []
    for code, words in lexicon.scan("place", text):
        if code == "station_number":
            numbers = [int(number) for number in re.findall(r"\d+", words)]
            side = _SIDES.get("".join(sorted(set(words) & {"r", "l"})))
            stations += [(number, side) for number in range(numbers[0], max(numbers) + 1)] if numbers else []
    return tuple(stations)


@lru_cache(10_000)
def segments_named(text: str, lexicon: Lexicon) -> tuple[tuple[str, bool], ...]:
    """Each with whether its number is written. "Apical" and the like mean other segments in a lower lobe."""
    segments = []
    for code, words in lexicon.scan("place", text):
        numbers = re.findall(r"\d+", words) or [str(_ROMAN.index(word) + 1) for word in words.split() if word in _ROMAN]
        segment = "S" + "+".join(numbers) if code == "segment_number" else code.removesuffix("_lingula")
        segments += [(segment, code == "segment_number")] * (segment in _SEGMENTS)
    return tuple(segments)


@lru_cache(10_000)
def lobes_listed(text: str, lexicon: Lexicon) -> tuple[tuple[str | None, str], ...]:
    """The levels in their order, each with its side if each has one, as in "right upper and left lower lobes"."""
    codes = [code.removesuffix("_lobe") for code, _ in lexicon.scan("place", text)]
    sides: list[str | None] = [code for code in codes if code in ("left", "right")]
    levels = [code for code in codes if code in ("upper", "middle", "lower")]
    return tuple(zip(sides if len(sides) == len(levels) else [None] * len(levels), levels, strict=True))
