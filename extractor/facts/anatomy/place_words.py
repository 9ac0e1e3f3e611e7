"""The places that one anatomy term names."""

import re
from dataclasses import replace
from functools import lru_cache

from extractor.facts.terms import Place
from extractor.resources import schema
from extractor.text.lexicon import Lexicon

CENTRAL = ("hilum", "mediastinum")  # places of tumours and of nodes alike

Atom = tuple[str, str]  # a code of the lexicon's place table, and its words

_ANATOMY = schema("anatomy")
_SIDES = {"left", "right", "bilateral", "ipsilateral", "contralateral"}
_LEVELS = {"upper", "middle", "lower"}
_STATIONS = {"station_number", *_ANATOMY["regions"]}
_LOBE_WORDS = {"middle_lobe", "lingula", *_ANATOMY["segments"], *_ANATOMY["lobe_names"]}
_NAMED_PARTS = ("same_lobe", "other_lobe", "all_lobes", "lungs", "lobes", "hemithorax", "perihilar")
_ROMAN = ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x"]


@lru_cache(30_000)
def places_named(kind: str, text: str, lexicon: Lexicon) -> tuple[Place, ...]:
    """The result is shared, so a caller copies what it changes."""
    atoms = lexicon.scan("place", text)
    if kind != "place":
        return tuple(_structures(kind, text, list(atoms), lexicon))
    items: list[list[Atom]] = [[]]
    for atom in atoms:
        if atom[0] == "and":
            items.append([])
        else:
            items[-1].append(atom)
    readers = ((_stations if _is_station(item) else _lung_parts)(item, lexicon) for item in items)
    return tuple(place for places in readers for place in places)


def _structures(kind: str, text: str, atoms: list[Atom], lexicon: Lexicon) -> list[Place]:
    lung = next(iter(_lung_parts(atoms, lexicon)), Place("side"))
    side = "bilateral" if len({code for code, _ in atoms} & _SIDES) > 1 else lung.side
    if not side and lung.level == "middle" and kind in ("bronchus", "vessel"):
        side = "right"
    if "stump" in lexicon.codes("organ", text):
        return [Place("lung", "stump", side)]
    if kind == "bronchus":
        names = {code for code, _ in lexicon.scan("airway", text)}
        names -= {"trachea"} if "carina" in names else set()
        names -= {"bronchus"} if names & {"lobar", "main_bronchus", "subsegmental"} else set()
        return [Place("airway", name, side, lung.level) for name in sorted(names) or ["bronchus"]]
    if kind == "vertebra":
        return [Place("organ", "vertebra", count=_bone_count(text, lexicon))]
    name = next(iter(lexicon.codes(kind, text)), {"pleura": "", "vessel": "other"}.get(kind, "unknown"))
    match kind, name:
        case "organ", "lung":
            return [replace(lung, kind="lung", level=None)]
        case "organ", "surgical_bed":
            return []
        case "organ", "mediastinum":
            return [Place("station", name, side)]
        case "organ", "rib" | "vertebra" | "bone":
            return [Place(kind, name, side, count=_bone_count(text, lexicon))]
    return [Place(kind, name, side)]


def _bone_count(text: str, lexicon: Lexicon) -> int:
    numbered, codes = len(re.findall(r"\d+", text)), lexicon.codes("bones", text)
    return 2 if numbered > 1 or "several" in codes else int(numbered == 1 or "one" in codes)


def _is_station(atoms: list[Atom]) -> bool:
    codes = {code for code, _ in atoms}
    regions = codes & set(_ANATOMY["regions"])
    if not regions:  # a number beside a lobe is no station
        return "station_number" in codes and codes <= {"station_number", *_SIDES}
    # "The middle lobe near the hilum" is a lobe, where "the lower hilum" is none.
    in_lobe = codes & _LOBE_WORDS or (codes & _LEVELS and "lung_" in codes)
    return not (in_lobe and regions <= set(CENTRAL) and "station_number" not in codes)


def _both(first: str | None, second: str) -> str:
    return "bilateral" if {first, second} == {"left", "right"} else second


def _lung_parts(atoms: list[Atom], lexicon: Lexicon) -> list[Place]:
    places = [Place("side")]
    for code, words in atoms:
        place = places[-1]
        if code in _SIDES:
            if place.side not in (None, code) and place.level and lexicon.side_first:
                places.append(place := Place("side"))
            place.side = _both(place.side, code)
        elif code not in _STATIONS:
            side, level, segment = _meaning(code, words)
            if code in _LEVELS or code == "middle_lobe":
                if place.level not in (None, level) and not place.segment:  # 中下叶
                    places.append(place := Place("lung", side=place.side))
                place.level = level
            named = code in _NAMED_PARTS and place.name != "all_lobes"
            place.kind, place.name = "lung", code if named else place.name
            place.side, place.level, place.segment = place.side or side, place.level or level, place.segment or segment
    if any(code in ("all_lobes", "lungs") for code, _ in atoms):
        places[0].side = places[0].side or "bilateral"
    return [place for place in places if place.kind != "side" or place.side]


def _meaning(code: str, words: str) -> tuple[str | None, str | None, str | None]:
    """The side, level and segment that one code gives."""
    if code in _ANATOMY["lobe_names"]:
        side, level = _ANATOMY["lobe_names"][code].split()
        return side, level, None
    if code == "segment_number":
        numbers = re.findall(r"\d+", words) or [str(_ROMAN.index(word) + 1) for word in words.split() if word in _ROMAN]
        segment = "S" + "+".join(numbers)
        level = _ANATOMY["segments"].get(segment)
        return {"rs": "right", "ls": "left"}.get(words[:2]), level, segment if level else None
    if "lingula" in code:
        return "left", "upper", code.rpartition("_")[0] or None
    if code in _ANATOMY["segments"]:
        return None, None, code
    return None, _ANATOMY["levels"].get(code), None


def _stations(atoms: list[Atom], lexicon: Lexicon) -> list[Place]:
    places: list[Place] = []
    side, levels, after_number = None, [], False
    for code, words in atoms:
        if code in _SIDES and places and not lexicon.side_first:
            places[-1].side = _both(places[-1].side, code)
        elif code in _SIDES:
            side = code
        elif code in _LEVELS:
            levels.append(code)
        elif code in _STATIONS:
            numbered = code == "station_number"
            own = _numbered(words) if numbered else [_named(code, levels)]
            if places:
                heading = places[-1].name == "mediastinum" and own[0].name != "hilum"
                renamed = places[-1].region == own[0].region and numbered != after_number  # a name beside its number
                if heading or renamed:
                    earlier = places.pop()
                    side, own[0].station = side or earlier.side, own[0].station or earlier.station
            places += [replace(place, side=place.side or side) for place in own]
            side, levels, after_number = None, [], numbered
    if side and places:
        places[-1].side = places[-1].side or side
    return places


def _named(code: str, levels: list[str]) -> Place:
    if code == "paratracheal" and len(levels) == 1:
        code = "s2" if levels == ["upper"] else "s4"
    return Place("station", code, station=code[1:] if code[1:].isdigit() else None)


def _numbered(words: str) -> list[Place]:
    numbers = [int(number) for number in re.findall(r"\d+", words)]
    side = {"r": "right", "l": "left", "lr": "bilateral"}.get("".join(sorted(set(words) & {"r", "l"})))
    return [
        Place("station", f"s{min(number, 10)}", side, station=str(number))
        for number in range(numbers[0], max(numbers) + 1)
    ]
