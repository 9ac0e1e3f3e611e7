"""Node rows: one for each region and side whose nodes are enlarged, suspicious or metastatic."""

from dataclasses import dataclass
from typing import Any

from extractor.facts.anatomy.places import Atlas, Place
from extractor.facts.linking.linker import Graph
from extractor.facts.rows.evidence import evidence, with_verdicts
from extractor.facts.rows.members import Measured, paired, sizes_of
from extractor.facts.terms import Term, surest
from extractor.records.report_facts import Doubts
from extractor.records.rows import Assertion, Node
from extractor.resources import schema

_REGIONS = schema("anatomy")["regions"]
_ENLARGED_MM = 10
_NEIGHBOURS = 60  # tellings compared on each side; more than any real report has, and it keeps the time linear
_UNLETTERED = ("3", "5", "6", "7")


@dataclass(slots=True)
class _Told:
    """Nodes at one place, in one mention. A place with no station stands for "nodes" anywhere."""

    heads: list[Term]  # its own, and those of more general mentions that are about these nodes too
    place: Place
    short_mm: float | None
    assertion: Assertion | None  # None where this mention alone makes no row
    metastatic: Assertion | None
    benign: bool


def node_rows(graph: Graph, atlas: Atlas, doubts: Doubts) -> list[Node]:
    heads = [each for each in graph.holding("Ly", "M", "Met") if each.tag == "Ly" or "node" in each.codes]
    told = [each for head in heads for each in _tell(graph, head, atlas)]
    # The impression names a region, or just "nodes", where the findings have the stations.
    for index, general in enumerate(told):
        near = told[max(0, index - _NEIGHBOURS) : index + _NEIGHBOURS]
        covered = [each for each in near if _covers(general, each)]
        if general.benign:
            for each in covered:
                is_same = general.heads[0].chance_of_being(each.heads[0]) > 0.5
                each.benign = each.benign or (is_same and each.metastatic in (None, "possible"))
        elif general.assertion and not _pass_call(general, covered) and not general.place.station:
            doubts["node_without_place"] = [general.heads[0].span]
    counted = [each for each in told if each.place.station and each.assertion and not each.benign]
    bilateral = {_REGIONS[each.place.station] for each in counted if each.place.side == "bilateral"}
    rows: dict[tuple[str, str | None], list[_Told]] = {}
    for each in counted:
        region, side = _REGIONS[each.place.station], each.place.side
        rows.setdefault((region, "bilateral" if side and region in bilateral else side), []).append(each)
    return [_row(graph, region, side, own) for (region, side), own in rows.items()]


def _tell(graph: Graph, head: Term, atlas: Atlas) -> list[_Told]:
    stations = atlas.stations(head, graph.folded)
    if head.tag == "Met":
        is_told = any(each.tag == "Ly" for each in head.targets)
        places = stations or [Place(head)] * (not is_told)
        return [_Told([head], place, None, head.assertion, head.assertion, False) for place in places]
    if not stations and any(place.level for place in atlas.lung_places(head)):
        return []  # an intrapulmonary node
    metastatic = surest(each.assertion for each in head.said("Met", "Ca"))
    benign = _is_benign(graph, head) and metastatic in (None, "possible")
    sizes = _short_axes(graph, sizes_of(graph, head))
    called = surest([head.assertion if _is_called_large(graph, head, sizes) else None, metastatic])
    own, of_all = _own_sizes(head, sizes, stations)
    told = []
    for place in stations or [Place(head, atlas.side(head))]:
        size = own.get(place) or of_all
        short_mm = size.millimetres[:2][-1] if size else 0
        large = size and (short_mm > _ENLARGED_MM or (short_mm == _ENLARGED_MM and "under" not in size.term.codes))
        stated = short_mm if place in own or len(stations) < 2 else 0
        told.append(_Told([head], place, stated or None, "present" if large else called, metastatic, benign))
    return told


def _is_benign(graph: Graph, head: Term) -> bool:
    """Nodes that a named disease enlarges are still enlarged."""
    calls = [each for each in head.said("Ben") if each.counts]
    is_harmless = any("disease" not in graph.lexicon.codes("benign", each.text) for each in calls)
    return is_harmless or any("calcified" in each.codes for each in head.said("D"))


def _is_called_large(graph: Graph, head: Term, sizes: list[Measured]) -> bool:
    """Whether the words alone make it count. The linker must think so, and some word must say so."""
    near, is_measured = graph.beside(head, 8), bool(sizes)
    is_small = is_measured and all(size.millimetres[:2][-1] < _ENLARGED_MM for size in sizes)
    said = [each for each in near if each.tag == "Big" and (head in each.targets or not each.targets)]
    said = [each for each in said if each.holds or "fused" not in graph.lexicon.codes("enlargement", each.text)]
    is_withdrawn = bool(said) and said[-1].status == "absent" and (said[-1].start > head.start or said[-1].targets)
    was_larger = any(each.means("Chg", "smaller") for each in head.parts) or any(
        each.tag == "Was" for word in [head, *said] for each in graph.beside(word, 2)
    )
    if is_withdrawn or (was_larger and is_small) or (head.tag == "Ly" and "big" not in head.codes):
        return False
    is_plain_noun = graph.lexicon.pattern("usual", "lymph").search(head.text) and head.tag == "Ly"
    is_worded = head.said("Big", "En", "Inv", *("Chg", "D") * (not is_measured)) or any(
        each.tag == "Prob" or (each.tag == "Met" and not is_measured) for each in near
    )
    return bool(
        is_worded or "enlarged" in graph.lexicon.codes("lymph", head.text) or not (is_plain_noun or is_measured)
    )


def _short_axes(graph: Graph, sizes: list[Measured]) -> list[Measured]:
    """Where the long axis is told apart, it is left out."""
    kinds = [graph.beside(size.term, 1)[0] for size in sizes]
    is_long = [each.tag == "Ty" and graph.lexicon.codes("measure_type", each.text)[:1] == ("long",) for each in kinds]
    return [size for size, long in zip(sizes, is_long, strict=True) if not long] or sizes


def _own_sizes(
    head: Term, sizes: list[Measured], stations: list[Place]
) -> tuple[dict[Place, Measured], Measured | None]:
    """Each station's own size, and the size that serves a whole list and belongs to none of its stations."""
    largest = head.said("Top")
    later = [place for place in stations if largest and place.term.start > largest[0].start]
    if not sizes or (not later and (len(sizes) == 1 or len(stations) < 2)):
        return {}, max(sizes, key=lambda size: size.millimetres[:2][-1], default=None)
    places = paired(sizes, later if len(later) >= len(sizes) else stations)
    pairs = sorted(zip(sizes, places, strict=True), key=lambda pair: pair[0].millimetres[:2][-1])
    return {place: size for size, own in pairs for place in own}, None


def _covers(general: _Told, other: _Told) -> bool:
    wide, place = general.place, other.place
    if other.heads[0] is general.heads[0] or not place.station:
        return False
    if place.side and wide.side not in (None, "bilateral", place.side):
        return False
    if wide.station in (None, "med"):
        return not wide.station or _REGIONS[place.station] in ("mediastinal", "subcarinal")
    return wide.station == place.station or (wide.station == "hilum" and _REGIONS[place.station] == "hilar")


def _pass_call(general: _Told, covered: list[_Told]) -> bool:
    """A call goes to the nodes that count already, or else to those that the linker takes for the same."""
    covered = [each for each in covered if not each.benign]
    head = general.heads[0]
    same = [
        each
        for each in covered
        if head.chance_of_being(each.heads[0]) > 0.5 and (general.metastatic or not general.place.station)
    ]
    raised = [each for each in covered if each.assertion] or same
    for each in raised:
        each.assertion = surest([each.assertion, general.assertion])
        each.metastatic = surest([each.metastatic, general.metastatic])
        each.heads += [head] * (head not in each.heads)
    more_exact = any(each.place.station != general.place.station or each.place.side for each in raised)
    if general.place.station and not general.place.side and more_exact:
        general.assertion = None
    return bool(raised)


def _row(graph: Graph, region: str, side: str | None, told: list[_Told]) -> Node:
    heads = {head for each in told for head in each.heads}
    numbers = {(each.place.station or "")[1:]: each.place.side for each in told}
    stations = {
        number + (own[0].upper() if own in ("left", "right") and own and number not in _UNLETTERED else "")
        for number, own in numbers.items()
        if number.isdigit()
    }
    fields: dict[str, Any] = {"region": region, "side": side, "assertion": surest(each.assertion for each in told)}
    return Node(
        **fields,
        short_mm=max((each.short_mm for each in told if each.short_mm), default=None),
        multiple=len(stations) > 1 or any("many" in each.heads[0].codes for each in told),
        stations=sorted(stations),
        metastatic=surest(each.metastatic for each in told),
        evidence=evidence(graph, (term for head in heads for term in with_verdicts(head))),
    )
