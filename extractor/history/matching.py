"""Which lesions of a patient's exams are the same nodule."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal
from uuid import UUID

from extractor.history.exam import Exam, days_between, stable_id
from extractor.records.rows import Lesion

Match = Literal["first", "matched", "ambiguous"]

# A pairing's cost is the log of the ratio of its sizes, plus these. Side and lobe must not disagree at all.
_NO_SIZE = 0.5
_NO_LOBE = 0.5
_NO_SEGMENT = 0.2
_OTHER_SEGMENT = 0.8
_OTHER_DENSITY = 0.4
_ONE_IS_A_GROUP = 0.4
_SAME_SIZE = 0.25  # within this, a lesion put in a neighbouring segment is still the same one
_CLEAR_LEAD = 0.1  # a rival pairing within this makes the match ambiguous


@dataclass(frozen=True)
class Sighting:
    exam: Exam
    position: int
    match: Match

    @property
    def lesion(self) -> Lesion:
        return self.exam.record.lesions[self.position]


@dataclass
class Track:
    """One nodule's sightings, oldest first."""

    nodule_id: UUID
    standalone: bool
    sightings: list[Sighting] = field(default_factory=list)
    is_gone: bool = False  # resolved or resected, so that a later lesion in its place is another

    @property
    def side(self) -> str | None:
        return self.sightings[0].lesion.side

    @property
    def lobe(self) -> str | None:
        lobe: str | None = self.latest("lobe")
        return lobe

    def sighting_in(self, exam: Exam) -> Sighting | None:
        return next((sighting for sighting in self.sightings if sighting.exam is exam), None)

    def latest(self, name: str) -> Any:
        """The last value that any report gave for this field of the lesion."""
        values = (getattr(sighting.lesion, name) for sighting in reversed(self.sightings))
        return next((value for value in values if value is not None), None)


def follow_nodules(exams: Sequence[Exam]) -> list[Track]:
    """Every lesion of one patient's exams, which are in date order, on exactly one track.

    An id names the patient, the place and the nodule's turn there, and no report. So it outlives the correction or
    deletion of its first report, and the late arrival of an earlier one.
    """
    tracks: list[Track] = []
    seen_at: Counter[tuple[str | None, ...]] = Counter()
    for exam in exams:
        standalone = exam.patient_id is None or exam.exam_date is None
        matches = {} if standalone else _pair(tracks, exam)
        for position, lesion in enumerate(exam.record.lesions):
            if position not in matches:
                place = (exam.patient_id, exam.report_id if standalone else None, lesion.side, lesion.lobe)
                seen_at[place] += 1
                tracks.append(Track(stable_id("nodule", *place, seen_at[place]), standalone))
            track, match = matches.get(position, (tracks[-1], "first"))
            track.sightings.append(Sighting(exam, position, match))
        gone = [each for each in exam.record.statements if each.kind in ("resolved", "resected") and each.lobe]
        for track in tracks if gone else ():
            track.is_gone |= not track.sighting_in(exam) and any(each.lobe == track.lobe for each in gone)
    return tracks


def _pair(tracks: list[Track], exam: Exam) -> dict[int, tuple[Track, Match]]:
    """The cheapest pairings first. Ambiguous lesions are still paired, so that they are not counted twice."""
    pairs = sorted(
        (cost, number, position)
        for number, track in enumerate(tracks)
        for position, lesion in enumerate(exam.record.lesions)
        if (cost := _cost(track, lesion, exam)) is not None
    )
    matches: dict[int, tuple[Track, Match]] = {}
    doubted_tracks: set[int] = set()
    doubted_lesions: set[int] = set()
    while pairs:
        (cost, number, position), *others = pairs
        for rival_cost, rival_number, rival_position in others:
            if rival_cost < cost + _CLEAR_LEAD and (rival_number == number or rival_position == position):
                doubted_tracks.update((number, rival_number))
                doubted_lesions.update((position, rival_position))
        doubted = number in doubted_tracks or position in doubted_lesions
        matches[position] = tracks[number], "ambiguous" if doubted else "matched"
        pairs = [pair for pair in others if pair[1] != number and pair[2] != position]
    return matches


def _cost(track: Track, lesion: Lesion, exam: Exam) -> float | None:
    """How unlike the nodule this lesion is; None where it cannot be that nodule."""
    if track.is_gone or lesion.side != track.side or _differ(lesion.lobe, lobe := track.lobe):
        return None
    if lesion.change == "new" and days_between(track.sightings[0].exam, exam) > 0:
        return None
    density = track.latest("density")
    size_then, size_quoted = track.latest("long_mm"), lesion.prior_long_mm or lesion.long_mm
    cost = abs(math.log(size_quoted / size_then)) if size_then and size_quoted else _NO_SIZE
    segments, segments_then = _segments(lesion.segment), _segments(track.latest("segment"))
    moved = bool(segments and segments_then and not segments & segments_then)
    lost_its_calcium = density == "calcified" and _differ(lesion.density, density)
    if (moved or lost_its_calcium) and cost > _SAME_SIZE and lesion.change is None:
        return None
    return float(
        cost
        + _NO_LOBE * (lesion.lobe != lobe)
        + _NO_SEGMENT * (not segments or not segments_then)
        + _OTHER_SEGMENT * moved
        + _OTHER_DENSITY * _differ(lesion.density, density)
        + _ONE_IS_A_GROUP * (lesion.multiple != track.latest("multiple"))
    )


def _differ(one: str | None, other: str | None) -> bool:
    return one is not None and other is not None and one != other


def _segments(segment: str | None) -> set[str]:
    return set(re.findall(r"\d+", segment or ""))  # S1+2 is both
