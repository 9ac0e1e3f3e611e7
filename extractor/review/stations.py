"""The region and the side that lymph node stations give."""

from collections.abc import Collection

from extractor.errors import InputError
from extractor.records.rows import Node
from extractor.resources import schema

_ALWAYS_LEFT = schema("guidelines/tnm")["stations"]["always_left"]
_SIDES = {"R": "right", "L": "left"}
_LETTERS = {"3": "AP", "5": "", "6": "", "7": ""}  # the others take a side
# An empty side is none at all, and None is one that the station leaves open.
STATIONS: dict[str, dict[str, str | None]] = {
    number + letter: {"region": region, "side": _SIDES.get(letter, "" if _LETTERS.get(number) == "" else None)}
    for code, region in schema("anatomy")["regions"].items()
    if (number := code[1:]).isdigit()
    for letter in ("", *_LETTERS.get(number, _SIDES))
}


def place_of(stations: Collection[str]) -> dict[str, str | None]:
    """The region, and the side unless they leave it open."""
    if not all(each in STATIONS for each in stations):
        raise InputError("Stations are written as 4R, 7. They run from 1 to 14, and 3, 5, 6 and 7 take no R or L.")
    if len(regions := {STATIONS[each]["region"] for each in stations}) > 1:
        raise InputError(f"Stations {', '.join(stations)} lie in different regions. Give each region a row of its own.")
    place = {"region": regions.pop()} if regions else {}
    told = {STATIONS[each]["side"] for each in stations}
    if sides := set(filter(None, told)):
        return place | {"side": "bilateral" if len(sides) > 1 else sides.pop()}
    return place | {"side": None} if told == {""} else place


def check_place(node: Node) -> None:
    place, named = place_of(node.stations), f"Station {', '.join(node.stations)}"
    if (region := place.get("region", node.region)) != node.region:
        raise InputError(f"{named} is {region}, not {node.region}.")
    side = place.get("side") or ("left" if node.stations and set(node.stations) <= set(_ALWAYS_LEFT) else None)
    if side and node.side not in (side, "bilateral", place.get("side")):
        raise InputError(f"{named} is {'on both sides' if side == 'bilateral' else f'on the {side}'}.")
    if node.side and node.stations == ["7"]:
        raise InputError("Station 7 has no side.")
