"""Where a thing is, from the codes of the place terms that are linked to it."""

from dataclasses import dataclass, replace

from extractor.facts.anatomy.numbers import lobes_listed, numbered_stations, segments_named
from extractor.facts.terms import PLACES, SITES, Term
from extractor.resources import schema
from extractor.text.lexicon import Lexicon

_ANATOMY = schema("anatomy")
_SIDES = {"R": "right", "L": "left", "B": "bilateral"}
_SIDE_CODES, _LONGEST_SIDE_WORD = schema("codes")["groups"]["side"], 16
_OTHER_SIDE: dict[str | None, str] = {"left": "right", "right": "left"}
_LEVELS = ("upper", "middle", "lower")
_RELATIVE_LOBES = {"samelobe": "same_lobe", "otherlobe": "other_lobe", "alllobes": "diffuse"}


@dataclass(frozen=True, slots=True)
class Place:
    term: Term
    side: str | None = None
    level: str | None = None
    segment: str | None = None
    relative: str | None = None  # same_lobe, other_lobe or diffuse
    station: str | None = None  # a key of the anatomy's regions

    @property
    def lobe(self) -> str | None:
        lobe: str | None = _ANATOMY["lobes"].get(f"{self.side} {self.level}")
        return lobe

    @property
    def is_exact(self) -> bool:
        """Whether one nodule could be there."""
        return self.side != "bilateral" and bool(self.side or self.level)


def joint_side(places: list[Place]) -> str | None:
    sides = {place.side for place in places if place.side}
    return "bilateral" if len(sides) > 1 else next(iter(sides), None)


class Atlas:
    """Words such as "ipsilateral" and "the same lobe" go by the report's main tumour."""

    def __init__(self, lexicon: Lexicon, side: str | None = None, level: str | None = None) -> None:
        self._lexicon, self._side, self._level = lexicon, side, level

    def side_of(self, term: Term) -> str | None:
        if {"R", "L"} <= term.codes:
            return "bilateral"
        if sides := [code for code in _SIDES if code in term.codes]:
            return _SIDES[max(sides, key=lambda code: term.odds.get(code, 1.0))]
        if "contra" in term.codes:
            return _OTHER_SIDE.get(self._side)
        return self._side if term.codes & {"ipsi", "samelobe", "otherlobe"} else None

    def side(self, head: Term) -> str | None:
        return joint_side([Place(term, self.side_of(term)) for term in head.said(*PLACES)])

    def lung_places(self, head: Term) -> list[Place]:
        """In order. Neighbours that complete each other, as "left lung" and "upper lobe" do, are one place."""
        terms = [term for term in head.said("L") if "hilum" in term.codes or term.codes.isdisjoint(_ANATOMY["regions"])]
        if head.codes.intersection(SITES):  # in a list of organs, a bare side word may be another organ's
            terms = [term for term in terms if not term.codes.issubset(_SIDE_CODES)] or terms
        if not any(map(self.side_of, terms)):
            terms += [term for term in head.said("Br", "Pl", "Rel") if self.side_of(term)]
        places: list[Place] = []
        for place in (place for term in terms for place in self._in_lung(term)):
            if places and (both := _completed(places[-1], place)):
                places[-1] = both
            else:
                shared = places[-1].side if places and place.level and places[-1].side != "bilateral" else None
                places.append(replace(place, side=place.side or shared))
        return [_with_lobe_settled(place) for place in places]

    def stations(self, head: Term, folded: str) -> list[Place]:
        places = [place for term in head.said("L") for place in self._stations(term)]
        later = [place for place in places if place.term.start > head.start]
        if later and ":" in folded[places[0].term.end : head.start]:  # a heading names more than is enlarged
            places = [place for place in places if ":" not in folded[place.term.end : head.start]]
        if {place.station for place in places} == {"s6", "far"}:  # the abdomen has para-aortic nodes too
            places = [replace(place, station="far") for place in places]
        for term in head.said("L") if places else ():
            side = self.side_of(term)
            if side and term.codes.issubset(_SIDE_CODES) and len(term.text) <= _LONGEST_SIDE_WORD:
                # A side word that stands apart serves the nearest station: "right paratracheal and left".
                near = min(places, key=lambda place: (place.station == "s7", abs(place.term.start - term.start)))
                places[(at := places.index(near)) : at + 1] = [near] * bool(near.side) + [replace(near, side=side)]
        return places

    def _in_lung(self, term: Term) -> list[Place]:
        side = self.side_of(term)
        relative = next((name for code, name in _RELATIVE_LOBES.items() if code in term.codes), None)
        if len(listed := lobes_listed(term.text, self._lexicon)) > 1:
            return [Place(term, own or side, level) for own, level in listed]
        levels: list[str | None] = [level for level in _LEVELS if level in term.codes]
        levels = levels or [self._level] * (relative == "same_lobe")
        segments = segments_named(term.text, self._lexicon)
        if numbered := list(dict.fromkeys(_ANATOMY["segments"][name] for name, is_number in segments if is_number)):
            levels = levels if len(levels) > 1 or listed else numbered  # a lobe that is named outranks its segment
        segment = segments[0][0] if len(segments) == 1 else None
        side = side or ("bilateral" if relative == "diffuse" else None)
        return [Place(term, side, level, segment, relative) for level in levels or [None]]

    def _stations(self, term: Term) -> list[Place]:
        side, named = self.side_of(term), [code for code in _ANATOMY["regions"] if code in term.codes]
        named = named or ["hilum"] * ("perihilar" in self._lexicon.codes("place", term.text))
        numbered = numbered_stations(term.text, self._lexicon) if named and "far" not in named else ()
        if not numbered:
            return [Place(term, None if code == "s7" else side, station=code) for code in named]
        worded = side if len(numbered) == 1 or not any(letter for _, letter in numbered) else None
        return [
            Place(term, None if number == 7 else letter or worded, station=f"s{number}") for number, letter in numbered
        ]


def _completed(first: Place, second: Place) -> Place | None:
    fields = {}
    for name in ("side", "level", "segment", "relative"):
        own, other = getattr(first, name), getattr(second, name)
        if own and other and own != other:
            return None
        fields[name] = own or other
    if first.side == "bilateral" and not second.side and second.term.sentence != first.term.sentence:
        return None
    return Place(second.term if second.level and not first.level else first.term, **fields)


def _with_lobe_settled(place: Place) -> Place:
    """Only the right lung has a middle lobe, and the left lung's fourth and fifth segments are in its upper one."""
    side, level, segment = place.side, place.level, place.segment
    level = level or (_ANATOMY["segments"][segment] if segment in _ANATOMY["segments_of_one_lobe"] else None)
    if level == "middle":
        side, level = side or "right", "upper" if side == "left" and segment in ("S4", "S5") else level
    segment = _ANATOMY["in_lower_lobe"].get(segment, segment) if level == "lower" else segment
    return replace(place, side=side, level=level, segment=segment)
