"""Sample reports: invented patients, each with a story of several exams, in Chinese, English or Spanish."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from pathlib import Path
from random import Random
from typing import Any

from extractor.source.report import Report

_PATIENTS = 108
_FIRST_DAY = date(2021, 1, 4)
_SPREAD = (
    ["no_nodes"], ["no_nodes"], ["hilar"], ["chest_wall", "no_nodes"], ["hilar", "subcarinal"],
    ["hilar", "adrenal"], ["subcarinal", "bone", "effusion"],
)  # fmt: skip


@dataclass(frozen=True)
class _Visit:
    month: int
    purpose: str
    parts: list[str]
    long_mm: int = 0
    density: str = "solid"


def _clear_screens(random: Random) -> list[_Visit]:
    return [_Visit(12 * year, "screening", ["clear", "no_nodes"]) for year in range(random.randint(2, 3))]


def _stable_nodule(random: Random) -> list[_Visit]:
    purpose, density = random.choice(["screening", "incidental"]), random.choice(["solid", "ground_glass"])
    long_mm = random.randint(4, 9)
    return [_Visit(month, purpose, ["nodule", "no_nodes"], long_mm, density) for month in (0, 6, 18)]


def _found_by_screening(random: Random) -> list[_Visit]:
    long_mm = random.randint(4, 6)
    visits = [
        _Visit(0, "screening", ["nodule", "no_nodes"], long_mm),
        _Visit(12, "screening", ["nodule", "no_nodes"], long_mm + random.randint(3, 6)),
        _Visit(15, "staging", ["cancer", "no_nodes"], long_mm + random.randint(7, 12)),
        _Visit(22, "staging", ["resected", "no_nodes"]),
    ]
    return visits[: random.choice([2, 4, 4])]  # some are lost to follow-up


def _treated_cancer(random: Random) -> list[_Visit]:
    long_mm, spread = random.randint(31, 78), random.choice(_SPREAD)
    follow_ups = [_Visit(4 * turn, "staging", ["treated", *spread], long_mm * (5 - turn) // 5) for turn in (1, 2)]
    return [_Visit(0, "staging", ["cancer", *spread], long_mm), *follow_ups]


_STORIES = (_clear_screens, _stable_nodule, _found_by_screening, _treated_cancer, _treated_cancer)

# One patient a language has each of these, to show the case list and the worklists.
_MASS = _Visit(0, "incidental", ["mass", "no_nodes"], 45)
_SUSPECTED = _Visit(0, "incidental", ["cancer", "no_nodes"], 34)
CASE_STORIES = {
    "awaiting_biopsy": [_MASS],
    "confirmed_by_outcome": [_MASS, _Visit(1, "staging", ["cancer", "hilar"], 47)],
    "benign_by_outcome": [_MASS],
    "confirmed_by_registrar": [_SUSPECTED],
    "ruled_out_by_registrar": [_SUSPECTED],
    "closed_by_navigator": [_Visit(0, "screening", ["nodule", "no_nodes"], 10)],
    "growing": [
        _Visit(0, "incidental", ["nodule", "in_six_months"], 7),
        _Visit(7, "incidental", ["nodule", "pet_ct"], 11),
        _Visit(12, "incidental", ["cancer", "no_nodes"], 16),
    ],
    "discharged": [
        _Visit(0, "incidental", ["nodule", "in_six_months"], 8),
        _Visit(6, "incidental", ["nodule"], 8),
        _Visit(24, "incidental", ["nodule", "discharged"], 8),
    ],
    "resolved": [_SUSPECTED, _Visit(2, "incidental", ["resolved", "no_nodes"])],
    "synchronous": [_Visit(0, "incidental", ["cancer", "second_primary", "no_nodes"], 36)],
    "second_primary": [
        _SUSPECTED,
        _Visit(7, "staging", ["resected", "no_nodes"]),
        _Visit(20, "staging", ["operated", "second_primary", "no_nodes"]),
    ],
}
_LANGUAGES = 3
_OTHER_LUNG = {"R": "LLL", "L": "RUL"}


def patients_with(story: str) -> list[str]:
    first = _PATIENTS + _LANGUAGES * list(CASE_STORIES).index(story)
    return [_patient_id(number) for number in range(first, first + _LANGUAGES)]


def _patient_id(number: int) -> str:
    return f"P{number + 1:03}"


def _visits(number: int, random: Random) -> list[_Visit]:
    if number < _PATIENTS:
        return _STORIES[number % len(_STORIES)](random)
    return list(CASE_STORIES.values())[(number - _PATIENTS) // _LANGUAGES]


def sample_reports() -> Iterator[Report]:
    """The same reports every time. The last few are not chest CTs, or are empty, to show the quarantine."""
    wordings = list(tomllib.loads(Path(__file__).with_name("wording.toml").read_text(encoding="utf-8")).values())
    random = Random(0)
    for number in range(_PATIENTS + _LANGUAGES * len(CASE_STORIES)):
        wording = wordings[number % len(wordings)]
        patient_id, age, lobe = _patient_id(number), random.randint(50, 78), random.choice(list(wording["lobes"]))
        start = _FIRST_DAY + timedelta(days=random.randrange(1300))
        for turn, visit in enumerate(_visits(number, random), 1):
            day = start + timedelta(days=round(visit.month * 30.4) + random.randrange(10))
            yield Report(
                f"{patient_id}-{turn}",
                _text(visit, lobe, wording, random),
                patient_id,
                day,
                updated_at=datetime.combine(day, time(17)),
                indication=None if visit.purpose == "incidental" else visit.purpose,
                age=age + visit.month // 12,
            )
    for number, text in enumerate([*(wording["other_exam"] for wording in wordings), ""], 1):
        yield Report(f"X{number}", text, f"P{number:03}", _FIRST_DAY, datetime.combine(_FIRST_DAY, time(17)))


def _text(visit: _Visit, lobe: str, wording: dict[str, Any], random: Random) -> str:
    short_mm = round(visit.long_mm * 0.8)
    mark = wording.get("decimal_mark", ".")
    values = {
        "lobe": wording["lobes"][lobe],
        "other_lobe": wording["lobes"][_OTHER_LUNG[lobe[0]]],
        "side": wording["sides"]["right" if lobe.startswith("R") else "left"],
        "density": wording["densities"][visit.density],
        "long": visit.long_mm,
        "short": short_mm,
        "long_cm": str(visit.long_mm / 10).replace(".", mark),
        "short_cm": str(short_mm / 10).replace(".", mark),
        "node": random.randint(12, 24),
    }
    names = visit.parts if "effusion" in visit.parts else [*visit.parts, "dry"]
    findings, impressions = zip(*(random.choice(wording["parts"][name]) for name in names), strict=True)
    text: str = wording["layout"].format(
        opening=random.choice(wording["openings"][visit.purpose]),
        findings=wording["space"].join([*findings, *random.sample(wording["asides"], 2)]),
        impression=wording["space"].join(filter(None, impressions)),
    )
    return text.format(**values)
