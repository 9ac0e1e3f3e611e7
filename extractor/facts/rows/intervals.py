"""When a piece of advice falls due: "in 6-12 months", "三个月后", "anual"."""

import re
from functools import cache
from typing import NamedTuple

from extractor.records.course import Unit
from extractor.text.lexicon import Lexicon

_LONGEST: dict[Unit, int] = {"days": 365, "weeks": 52, "months": 60}  # more is a date, an age or a smoking history


class Interval(NamedTuple):
    soonest: int | None = None
    latest: int | None = None
    unit: Unit | None = None


@cache
def _pattern(lexicon: Lexicon) -> re.Pattern[str]:
    timing, words = lexicon.entries("timing"), (word for word, value in lexicon.numbers.items() if value != ".")
    number = "|".join([r"\d{1,4}(?:\.5)?", *lexicon.entries("counts").values(), *words])
    until = rf"[ -]?(?:{timing['range']})[ -]?"
    listed = (
        rf"(?:(?:{timing['list']}) ?(?:{number})(?:{until}(?:{number}))?){{0,4}}"  # of these, the first is due first
    )
    units = "|".join(f"(?P<{unit}>{words})" for unit, words in lexicon.entries("periods").items())
    return re.compile(
        rf"(?<![\d.a-z])(?P<soonest>{number})(?:{until}(?P<latest>{number}))?{listed}[ -]?(?:{units})", re.ASCII
    )


def read_interval(text: str, lexicon: Lexicon) -> Interval:
    """The first that lies ahead: "stable for two years" is none."""
    for found in _pattern(lexicon).finditer(text):
        is_past = lexicon.pattern("timing", "since").search(text[max(0, found.start() - 30) : found.start()])
        if is_past or lexicon.pattern("timing", "ago").search(text[found.end() : found.end() + 12]):
            continue
        unit: Unit = "days" if found["days"] else "weeks" if found["weeks"] else "months"
        counts = [_count(each, lexicon) for each in (found["soonest"], found["latest"] or found["soonest"])]
        soonest, latest = sorted(round(count * (12 if found["years"] else 1)) for count in counts)
        if 0 < latest <= _LONGEST[unit]:
            return Interval(soonest, latest, unit)
    months = next((int(code) for code, _ in lexicon.scan("recurring", text)), None)
    return Interval(months, months, "months") if months else Interval()


def _count(words: str, lexicon: Lexicon) -> float:
    named = (code for code in lexicon.entries("counts") if lexicon.pattern("counts", code).fullmatch(words))
    return float(next(named, None) or lexicon.numbers.get(words, words))
