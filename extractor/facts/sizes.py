"""Numbers with units, read from an entity's text in decimal arithmetic, so that 3.0 cm is exactly 30."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from extractor.text.lexicon import Lexicon

_NUMBER = re.compile(r"(\d+(?:[.,]\d+)?|\.\d+)")
_DECIMALS = {"1/2": ".5", "1/4": ".25", "3/4": ".75"}
_FRACTION = re.compile(rf"(?<![\d.,/])(?:(\d)[- ])?({'|'.join(_DECIMALS)})(?= ?c)")  # of centimetres alone
_MM = {"cm": 10, "mm": 1}


class Size(NamedTuple):
    numbers: tuple[tuple[Decimal, str | None], ...]  # each dimension with its unit; of a range, the upper end
    is_range: bool

    def millimetres(self, default_unit: str | None) -> list[float]:
        """Largest first. Nothing where no unit is known."""
        if not all(unit or default_unit for _, unit in self.numbers):
            return []
        values = sorted(
            (float(number * _MM[unit or default_unit or ""]) for number, unit in self.numbers), reverse=True
        )
        return [value for value in (values[:1] if self.is_range else values) if value]

    @property
    def unit(self) -> str | None:
        return self.numbers[-1][1] if self.numbers else None


@lru_cache(20_000)
def read_size(text: str, lexicon: Lexicon) -> Size:
    parts = _NUMBER.split(_with_digits(text, lexicon))
    if len(parts) > 3 and parts[1].isdigit() and parts[2].strip() == "-" and int(parts[1]) > _value(parts[3]):
        parts = parts[2:]  # no range falls: in "142 - 5.2 cm" the first is an image's number
    dimensions: list[tuple[Decimal, str | None]] = []
    unit = None
    joiners = set()
    for number, after in reversed(list(zip(parts[1::2], parts[2::2], strict=True))):
        codes = [code for code, _ in lexicon.scan("units", after)]
        unit = next((code for code in codes if code in _MM), unit)
        joiners.update(codes)
        dimensions.insert(0, (_value(number), unit))
    if "to" in joiners and "times" in joiners and len(dimensions) == 4:  # from one pair of axes to another
        return Size(tuple(dimensions[2:]), False)
    if "times" in joiners and len(dimensions) == 4:  # two columns of a table
        return Size(tuple(dimensions[:2]), False)
    return Size(tuple(dimensions), "times" not in joiners and "to" in joiners)


def _value(number: str) -> Decimal:
    return Decimal(number.replace(",", "."))


def read_volume(text: str, lexicon: Lexicon) -> float | None:
    number, unit = _NUMBER.search(text), lexicon.pattern("units", "volume").search(text)
    if not (number and unit):
        return None
    digits = re.sub(r",(?=\d{3}$)", "", number[0]).replace(",", ".")
    return float(Decimal(digits) * _MM[unit[0][:2]] ** 3)


def _with_digits(text: str, lexicon: Lexicon) -> str:
    if any(character.isdigit() for character in text):
        text = _FRACTION.sub(lambda found: f"{found[1] or 0}{_DECIMALS[found[2]]}", text)
        return re.sub(r"(?<=\d)\. (?=\d)", ".", text)
    spelt = re.sub(r"[a-z]+|[^\x00-\x7f]", lambda word: str(lexicon.numbers.get(word[0], word[0])), text)
    return re.sub(r"0[- ](?:y )?(?=\d\b)| (?=\.)|(?<=\.) ", "", spelt)  # "twenty-four", "treinta y dos"
