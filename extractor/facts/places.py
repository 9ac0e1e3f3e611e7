"""Anatomy terms read as places: a part of a lung, a node station, or a structure, each with its side."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from extractor.facts.terms import ANATOMY, LISTING, Statement, Term
from extractor.resources import schema
from extractor.text.lexicon import Lexicon

_ANATOMY = schema("anatomy")
SIDES = ("left", "right", "bilateral", "ipsilateral", "contralateral")
CENTRAL = ("hilum", "mediastinum")  # places of tumours and of nodes alike
_LEVELS = ("upper", "middle", "lower")
_ROMAN = ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x"]


@dataclass(slots=True)
class Place:
    kind: str  # lung, station, side, pleura, airway, vessel or organ
    name: str = ""
    side: str | None = None
    level: str | None = None
    segment: str | None = None
    station: str | None = None
    count: int = 0  # how many bones it names; 0 where it does not tell
    first: Term | None = None
    last: Term | None = None

    @property
    def lobe(self) -> str | None:
        lobe: str | None = _ANATOMY["lobes"].get(f"{self.side} {self.level}")
        return lobe

    @property
    def start(self) -> int:
        return self.first.start if self.first else 0

    @property
    def region(self) -> str:
        region: str = _ANATOMY["regions"][self.name]
        return region


def read_places(statement: Statement, lexicon: Lexicon) -> list[Place]:
    places: list[Place] = []
    terms = statement.terms
    run: list[Term] = []
    for term in terms:
        if term.kind not in ANATOMY:
            continue
        run.append(term)
        following = terms[term.index + 1] if term.index + 1 < len(terms) else None
        if not (following and following.kind in ANATOMY and following.clause == term.clause and following.gap < 16
                and not following.links & {"with", "verb", "which", "by"}):  # fmt: skip
            places += _read_run(run, lexicon)
            run = []
    return places


def _read_run(run: list[Term], lexicon: Lexicon) -> list[Place]:
    """Neighbouring terms describe one place; listed ones lend each other what they leave out."""
    places: list[Place] = []
    for term in run:
        own = [replace(place, first=term, last=term) for place in _read_term(term.kind, term.text, lexicon)]
        if own and places and not term.links & LISTING and (joined := _join(places[-1], own[0])):
            places.pop()
            own[0] = joined
        places += own
    _lend(places, lexicon)
    regions = {place.region for place in places if place.kind == "station" and place.name != "s6"}
    for place in places:
        if place.name == "s6" and regions == {"other"}:  # beside the aorta, among abdominal nodes
            place.name, place.station = "other", None
    # "Mediastinum" before or after its own stations is only their heading.
    named = any(place.kind == "station" and place.name not in CENTRAL and place.region != "hilar" for place in places)
    return [
        place for index, place in enumerate(places)
        if not (named and place.name == "mediastinum" and _heads_list(places, index))
    ]  # fmt: skip


def _heads_list(places: list[Place], index: int) -> bool:
    following = places[index + 1] if index + 1 < len(places) else None
    return bool(following and following.first and following.first is not places[index].last
                and not following.first.links & LISTING)  # fmt: skip


def _join(first: Place, second: Place) -> Place | None:
    kinds = first.kind, second.kind
    if kinds == ("side", "side") or (first.side and second.side and first.side != second.side):
        return None
    if "stump" in (first.name, second.name):  # what is left of a lobe that is gone
        return (
            Place("lung", "stump", first.side or second.side, first=first.first, last=second.last)
            if "organ" not in kinds
            else None
        )
    if kinds == ("lung", "lung"):
        if first.level and second.level and first.level != second.level and not (first.segment or second.segment):
            return None
        main = first if (first.level and not first.segment) or not second.level else second
    elif "side" in kinds:
        main = second if first.kind == "side" else first
    elif "lung" in kinds:
        main, lung = (second, first) if first.kind == "lung" else (first, second)
        if main.name in CENTRAL or main.name == "fissural":
            if lung.level or main.name != "hilum":
                main = lung if main.name != "fissural" else replace(lung, name="fissural")
        elif (
            main.kind == "organ"
            and (lung.level or main.name != "liver")
            and main.name not in ("thyroid", "other", "unknown")
        ):
            return None
        elif lung.level and main.name in ("bronchus", "great_vessel"):
            main = replace(main, name="lobar" if main.kind == "airway" else "hilar_vessel")
    elif "pleura" in kinds and "mediastinum" in (first.name, second.name):
        main = Place("pleura", "mediastinal")
    elif kinds == ("pleura", "pleura"):
        main = second if first.name in ("", "cavity", "fissural") else first
    elif kinds == ("station", "station") and "mediastinum" in (first.name, second.name):
        main = second if first.name == "mediastinum" else first
        if main.region == "hilar" and not main.station:
            return None
    elif kinds == ("station", "station") and first.region == second.region:
        main = second if second.station else first
    elif "organ" in kinds and "station" in kinds and {"other", "unknown"} & {first.name, second.name}:
        main = first if first.kind == "station" else second
        main = replace(main, name="other", station=None)
    else:
        return None
    other = second if main is first else first
    return replace(main, side=first.side or second.side, level=main.level or first.level or second.level,
                   segment=main.segment or other.segment, first=first.first, last=second.last)  # fmt: skip


def _lend(places: list[Place], lexicon: Lexicon) -> None:
    """In "right and left hilar" one item lends its place, and in "right upper and middle lobes" its side."""
    for index, place in enumerate(places):
        before, after = places[:index][::-1], places[index + 1 :]
        if place.kind == "side":
            lenders = after[:1] + before[:1] if lexicon.side_first else before[:1] + after[:1]
            if lender := next((each for each in lenders if each.kind != "side" and each.side), None):
                places[index] = replace(lender, side=place.side, first=place.first, last=place.last)
        elif place.kind == "lung":
            lenders = [
                each for each in (before + after if lexicon.side_first else after + before) if each.kind == "lung"
            ]
            if place.segment and not place.level:
                lender = next((each for each in lenders if (each.level and each.side in (place.side, None)) or
                               (each.level and not place.side)), None)  # fmt: skip
                if lender:
                    place.level, place.side = lender.level, place.side or lender.side
            if not place.side and (place.level or place.segment) and place.level != "middle":
                place.side = next((each.side for each in lenders if each.side), None)
    for place in places:
        if place.kind == "lung":
            _complete(place)


def _complete(place: Place) -> None:
    if place.segment:
        if place.level == "lower" and place.segment in _ANATOMY["in_lower_lobe"]:
            place.segment = _ANATOMY["in_lower_lobe"][place.segment]
        place.level = place.level or _ANATOMY["segments"].get(place.segment)
        if place.side == "left" and place.level == "middle":
            place.level = "upper"  # the lingula
    if place.level == "middle" and not place.side:
        place.side = "right"


@lru_cache(30_000)
def _read_term(kind: str, text: str, lexicon: Lexicon) -> tuple[Place, ...]:
    atoms = lexicon.scan("place", text)
    if kind == "place":
        items: list[list[tuple[str, str]]] = [[]]
        for atom in atoms:
            items.append([]) if atom[0] == "and" else items[-1].append(atom)
        return tuple(place for item in items for place in _read_item(item, lexicon))
    lung = next(
        iter(
            _read_item(
                [atom for atom in atoms if atom[0] not in _ANATOMY["regions"] and atom[0] != "station_number"], lexicon
            )
        ),
        Place("side"),
    )
    sides = {code for code, _ in atoms if code in SIDES}
    side = "bilateral" if len(sides) > 1 else lung.side
    side = side or ("right" if lung.level == "middle" and kind in ("bronchus", "vessel") else None)
    if "stump" in lexicon.codes("organ", text):
        return (Place("lung", "stump", side),)
    if kind == "bronchus":
        names = {code for code, _ in lexicon.scan("airway", text)}
        names -= {"trachea"} if "carina" in names else set()
        names -= {"bronchus"} if names & {"lobar", "main_bronchus", "subsegmental"} else set()
        return tuple(Place("airway", name, side, lung.level) for name in sorted(names) or ["bronchus"])
    if kind == "vertebra":
        return (Place("organ", "vertebra", count=_count(text, lexicon)),)
    name = next(iter(lexicon.codes(kind, text)), {"pleura": "", "vessel": "other"}.get(kind, "unknown"))
    if kind == "organ" and name == "lung":
        return (replace(lung, kind="lung", level=None),)
    if kind == "organ" and name == "surgical_bed":
        return ()
    return (
        Place(
            "station" if (kind, name) == ("organ", "mediastinum") else kind,
            name,
            side,
            count=_count(text, lexicon) if name in ("rib", "vertebra", "bone") else 0,
        ),
    )


def _count(text: str, lexicon: Lexicon) -> int:
    numbered = len(re.findall(r"\d+", text))
    codes = lexicon.codes("bones", text)
    return 2 if numbered > 1 or "several" in codes else int(numbered == 1 or "one" in codes)


def _read_item(atoms: list[tuple[str, str]], lexicon: Lexicon) -> list[Place]:
    """The places in a stretch with no "and" in it."""
    codes = [code for code, _ in atoms]
    if any(code in _ANATOMY["regions"] or code == "station_number" for code in codes) and not (
        "station_number" in codes
        and not set(codes) & set(_ANATOMY["regions"])
        and set(codes) - {"station_number", *SIDES}
    ):
        stations = _read_stations(atoms, lexicon)
        # "The middle lobe near the hilum" is a lobe, where "the lower hilum" is none.
        in_lung = {"middle_lobe", "lingula", *_ANATOMY["segments"], *_ANATOMY["lobe_names"]} & set(codes) or (
            set(codes) & set(_LEVELS) and "lung_" in codes
        )
        if not (in_lung and all(place.name in CENTRAL for place in stations)):
            return stations
    places = [Place("side")]
    for code, words in atoms:
        place = places[-1]
        if code in SIDES:
            if place.side and code != place.side and lexicon.side_first and place.level:
                places.append(place := Place("side"))
            place.side = "bilateral" if {place.side, code} == {"left", "right"} else code
            continue
        if code in _ANATOMY["regions"] or code == "station_number":
            continue
        side, level, segment = _meaning(code, words)
        if code in _LEVELS or code == "middle_lobe":
            if place.level and place.level != level and not place.segment:  # 中下叶
                places.append(place := Place("lung", side=place.side))
            place.level = level
        else:
            place.level = place.level or level
        place.kind, place.side, place.segment = "lung", place.side or side, place.segment or segment
        if code in ("same_lobe", "other_lobe", "all_lobes", "lungs", "perihilar"):
            place.name = code
    if "all_lobes" in codes or "lungs" in codes:
        places[0].side = places[0].side or "bilateral"
    return [place for place in places if place.kind != "side" or place.side]


def _meaning(code: str, words: str) -> tuple[str | None, str | None, str | None]:
    """The side, level and segment that one code gives."""
    if code in _ANATOMY["lobe_names"]:
        side, level = _ANATOMY["lobe_names"][code].split()
        return side, level, None
    if code == "segment_number":
        numbers = re.findall(r"\d+", words) or [str(_ROMAN.index(w) + 1) for w in words.split() if w in _ROMAN]
        segment = "S" + "+".join(numbers)
        side = {"rs": "right", "ls": "left"}.get(words[:2])
        return side, _ANATOMY["segments"].get(segment), segment if segment in _ANATOMY["segments"] else None
    if "lingula" in code:
        return "left", "upper", code[:2] if "_" in code else None
    if code in _ANATOMY["segments"]:
        return None, None, code
    return None, _ANATOMY["levels"].get(code), None


def _read_stations(atoms: list[tuple[str, str]], lexicon: Lexicon) -> list[Place]:
    places: list[Place] = []
    side, levels = None, []
    for code, words in atoms:
        if code in SIDES:
            if places and not lexicon.side_first:
                places[-1].side = "bilateral" if {places[-1].side, code} == {"left", "right"} else code
            else:
                side = code
        elif code in _LEVELS:
            levels.append(code)
        elif code == "station_number" or code in _ANATOMY["regions"]:
            own = _numbered(words) if code == "station_number" else [_named(code, levels)]
            if places and places[-1].name == "mediastinum" and own[0].name != "hilum":
                side = side or places[-1].side
                places.pop()
            if places and places[-1].region == own[0].region and (code == "station_number") != bool(places[-1].level):
                side = side or places.pop().side  # a station's name beside its number
            for place in own:
                place.side = place.side or side
            places += own
            side, levels = None, []
    if side and places:
        places[-1].side = places[-1].side or side
    for place in places:
        place.level = None
    return places


def _named(code: str, levels: list[str]) -> Place:
    if code == "paratracheal" and len(levels) == 1:
        code = "s2" if levels == ["upper"] else "s4"
    return Place("station", code, station=code[1:] if code[1:].isdigit() else None)


def _numbered(words: str) -> list[Place]:
    numbers = [int(number) for number in re.findall(r"\d+", words)]
    letters = set(re.findall(r"[rl]", words))
    side = {"r": "right", "l": "left", "lr": "bilateral"}.get("".join(sorted(letters)))
    return [
        Place("station", f"s{min(number, 10)}", side, "numbered", station=str(number))
        for number in range(numbers[0], max(numbers) + 1)
    ]
