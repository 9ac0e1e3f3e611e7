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


def sample_reports() -> Iterator[Report]:
    """The same reports every time. The last few are not chest CTs, or are empty, to show the quarantine."""
    wordings = list(tomllib.loads(Path(__file__).with_name("wording.toml").read_text(encoding="utf-8")).values())
    random = Random(0)
    for number in range(_PATIENTS):
        wording = wordings[number % len(wordings)]
        patient_id, age, lobe = f"P{number + 1:03}", random.randint(50, 78), random.choice(list(wording["lobes"]))
        start = _FIRST_DAY + timedelta(days=random.randrange(1300))
        for turn, visit in enumerate(_STORIES[number % len(_STORIES)](random), 1):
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
