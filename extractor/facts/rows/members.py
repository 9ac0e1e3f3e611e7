"""One noun may stand for several things: "nodules of 7 and 4 mm in the RLL and the lingula"."""

import re
from itertools import pairwise
from typing import NamedTuple

from extractor.facts.anatomy.places import Place
from extractor.facts.linking.linker import Graph
from extractor.facts.sizes import read_size
from extractor.facts.terms import Term

_HEADED_UNIT = re.compile(r"(?<![\da-z])(?<!\d )([cm]m)(?![a-z\d³])")
_TABLE_CHARACTERS = 600
_ROUNDING_MM = 0.5
_UNIT_REACH = 8  # terms within which a bare number takes its neighbour's unit


class Measured(NamedTuple):
    term: Term
    millimetres: list[float]  # largest first


def sizes_of(graph: Graph, head: Term, earlier: bool = False, solid: bool = False) -> list[Measured]:
    sizes = [part for part in head.parts if part.tag in ("S", "Old") and part.status not in ("absent", "unasserted")]
    sizes = sizes or [part for part in head.said("Me") if len(read_size(part.text, graph.lexicon).numbers) > 1]
    wanted = [
        each for each in sizes if (each.tag == "Old" or not each.holds, "solid" in each.codes) == (earlier, solid)
    ]
    measured = [
        Measured(each, read_size(each.text, graph.lexicon).millimetres(_unit(graph, each, sizes))) for each in wanted
    ]
    measured = [each for each in measured if each.millimetres]
    return measured[:1] + [each for before, each in pairwise(measured) if not _is_mean(graph, before, each)]


def _is_mean(graph: Graph, axes: Measured, size: Measured) -> bool:
    """As in "8 x 6 mm (mean 7 mm)"."""
    is_next = axes.term.sentence == size.term.sentence and graph.index(size.term) - graph.index(axes.term) <= 2
    is_one_of_two = len(size.millimetres) == 1 < len(axes.millimetres)
    return is_next and is_one_of_two and abs(size.millimetres[0] - sum(axes.millimetres[:2]) / 2) <= _ROUNDING_MM


def _unit(graph: Graph, size: Term, siblings: list[Term]) -> str | None:
    """Its own; else the next size's or the last one's; else the one that a table's heading gives."""
    near = sorted(siblings, key=lambda each: (each.start < size.start, abs(each.start - size.start)))[:_UNIT_REACH]
    if unit := next(filter(None, (read_size(each.text, graph.lexicon).unit for each in near)), None):
        return unit
    headed = _HEADED_UNIT.findall(graph.folded, max(0, size.start - _TABLE_CHARACTERS), size.end + 12)
    return str(headed[-1]) if headed else None


def paired(sizes: list[Measured], places: list[Place]) -> list[list[Place]]:
    """Each size's places: in order where there are as many of both, and else those that stand beside it."""
    groups = list({place.term: [each for each in places if each.term is place.term] for place in places}.values())
    if len(sizes) > 1 and len(sizes) in (len(groups), len(places)):
        return groups if len(sizes) == len(groups) else [[place] for place in places]
    place_first = bool(groups) and groups[0][0].term.start < sizes[0].term.start

    def distance(size: Term, place: Term) -> tuple[bool, bool, int]:
        wrong_way = len(sizes) > 1 and (place.start < size.start) != place_first
        return place.sentence != size.sentence, wrong_way, max(place.start - size.end, size.start - place.end)

    return [min(groups, key=lambda group: distance(size.term, group[0].term), default=[]) for size in sizes]
