"""Node rows: one for each region and side whose nodes are enlarged, suspicious or metastatic."""

from dataclasses import dataclass
from typing import Any

from extractor.facts.lesions import merged_spans
from extractor.facts.measurements import measurements, members
from extractor.facts.mentions import Mention
from extractor.facts.places import Place
from extractor.facts.rows import Assertion, Node
from extractor.facts.scope import SURENESS, surer
from extractor.text.lexicon import Lexicon

_ENLARGED_MM = 10


@dataclass(slots=True)
class _Told:
    """Nodes at one place, in one telling."""

    mention: Mention
    place: Place
    short_mm: float | None
    assertion: Assertion | None  # None where this telling alone makes no row
    metastatic: Assertion | None
    benign: bool


def node_rows(mentions: list[Mention], lexicon: Lexicon, doubts: set[str]) -> list[Node]:
    told = [each for mention in mentions if mention.head.holds for each in _tell(mention, lexicon)]
    placed = [each for each in told if each.place.name]
    for vague in told:
        # The impression names a region, or just "nodes", where the findings have the stations.
        covered = [
            each
            for each in placed
            if each.mention.statement is not vague.mention.statement and _covers(vague.place, each.place)
        ]
        if vague.benign:
            for each in covered:
                each.benign |= (
                    each.metastatic in (None, "possible")
                    and (bool(vague.place.name) or not each.assertion or not vague.mention.has("degree", "small"))
                    and not (vague.assertion is None and vague.mention.has("size"))
                    and not (each.assertion and vague.mention.has("degree", "small", "tiny"))
                )
        elif vague.assertion:
            counted = [each for each in covered if each.assertion and not each.benign]
            raised = counted or [
                each for each in covered if not each.benign and vague.metastatic and (vague.place.name or each.short_mm)
            ]
            for each in raised:
                each.assertion = surer(each.assertion, vague.assertion)
                each.metastatic = surer(each.metastatic, vague.metastatic) if vague.metastatic else each.metastatic
                each.mention.evidence += vague.mention.evidence
            if not vague.place.name and not raised:
                doubts.add("node_without_place")
            if (
                vague.place.name in ("mediastinum", "hilum")
                and not vague.place.side
                and any(each.place.name != vague.place.name or each.place.side for each in raised)
            ):
                vague.assertion = None
    rows: dict[tuple[str, str | None], list[_Told]] = {}
    for each in placed:
        if each.assertion and not each.benign:
            rows.setdefault((each.place.region, each.place.side), []).append(each)
    for (region, side), own in list(rows.items()):
        if side in ("left", "right") and (region, "bilateral") in rows:
            rows[region, "bilateral"] += rows.pop((region, side))
    return [_row(region, side, own) for (region, side), own in rows.items()]


def _row(region: str, side: str | None, told: list[_Told]) -> Node:
    def surest(assertions: list[Assertion | None]) -> Assertion | None:
        return max(filter(None, assertions), key=SURENESS.__getitem__, default=None)

    letter = {"left": "L", "right": "R"}
    stations = {
        each.place.station + (letter.get(each.place.side or "", "") if each.place.station not in ("3", "5", "6", "7") else "")
        for each in told if each.place.station
    }  # fmt: skip
    fields: dict[str, Any] = {"region": region, "side": side, "assertion": surest([each.assertion for each in told])}
    return Node(
        **fields,
        short_mm=max((each.short_mm for each in told if each.short_mm), default=None),
        multiple=any(each.mention.plural for each in told) or len(stations) > 1,
        stations=sorted(stations),
        metastatic=surest([each.metastatic for each in told]),
        evidence=merged_spans([span for each in told for span in each.mention.evidence]),
    )


def _covers(general: Place, place: Place) -> bool:
    if not general.name:
        return not general.side or general.side == place.side
    same_side = general.side in (None, "bilateral", place.side) or not place.side
    if general.name == "mediastinum":
        return same_side and place.region in ("mediastinal", "subcarinal")
    return (
        same_side
        and general.region == place.region
        and (general.station == place.station or not (general.station and place.station))
        and (general.region != "other" or general.side == place.side)
    )


def _tell(mention: Mention, lexicon: Lexicon) -> list[_Told]:
    head = mention.head
    places = [_station(place, mention) for place in mention.places]
    stations = [place for place in places if place]
    if mention.what == "metastasis":
        own = [place for place in mention.places if place.kind == "station"]
        own = own or ([Place("station")] if "nodal" in head.codes and "lymphangitic" not in head.codes else [])
        return [_Told(mention, place, None, head.assertion, head.assertion, False) for place in own]
    if mention.what != "node" or (
        any(term.kind == "enlargement" and term.assertion == "absent" for term in mention.modifiers)
        and not mention.has("enlargement")
        and not mention.verdict("metastasis")
    ):
        return []
    if any(place.kind == "lung" and place.level for place in mention.places) and not stations:
        return []  # an intrapulmonary node
    metastatic = mention.verdict("metastasis", "malignancy")
    benign_call = mention.verdict("benign")
    named_disease = all("disease" in each.head.codes for each in mention.verdicts if each.head.kind == "benign")
    benign = (
        (benign_call in ("present", "probable") and not named_disease)
        or _is_calcified(mention)
        or mention.has("density", "fat")
    ) and metastatic in (None, "possible")
    small = mention.has("degree", "small", "tiny", "borderline") or (
        _is_bounded(mention, lexicon) and not mention.has("enlargement")
    )
    words = [term for term in mention.modifiers if term.kind == "enlargement" and "fused" not in term.codes]
    withdrawn = bool(words) and words[-1].assertion == "absent"  # "slightly enlarged, but not significant by size"
    called = (
        mention.has("change", "enlarged")
        or (not withdrawn and mention.has("enlargement") and not mention.has("degree", "borderline"))
        or ("enlarged" in mention.nouns and not small and not withdrawn)
    )
    suspicious = any(
        term.kind == "probable"
        and term.assertion != "absent"
        and term.clause - head.clause in (0, 1)
        and _describes(mention, term.index)
        for term in mention.statement.terms
    )
    general: Assertion | None = (
        ("possible" if head.assertion == "possible" else "present")
        if called
        else "probable"
        if suspicious and not benign
        else None
    )
    general = surer(general, metastatic) if metastatic else general
    current = [each.millimetres[:2][-1] for each in measurements(mention, lexicon) if not each.prior]
    was_enlarged = any(term.kind == "earlier" and term.start < head.start for term in mention.modifiers)
    if was_enlarged and current and current[-1] < _ENLARGED_MM and not metastatic:
        return []
    sizes: dict[int, float] = {}
    unplaced = None
    for member in members(mention, stations, lexicon):
        if member.size:
            short = member.size.millimetres[:2][-1]
            if len(member.places) == 1 or not member.stands_for_group:
                sizes |= {id(place): max(short, sizes.get(id(place), 0)) for place in member.places}
            else:
                unplaced = short
    told = []
    for place in stations or [
        Place("station", side=next((each.side for each in mention.places if each.kind == "side"), None))
    ]:
        short_mm = sizes.get(id(place), unplaced if not stations else None)
        by_size = (
            (short_mm or unplaced or 0) >= _ENLARGED_MM
            and not (small and mention.has("degree", "small") and (short_mm or unplaced) == _ENLARGED_MM)
            and not _is_bounded(mention, lexicon)
        )
        told.append(_Told(mention, place, short_mm, "present" if by_size else general, metastatic, benign))
    return told


def _is_bounded(mention: Mention, lexicon: Lexicon) -> bool:
    """ "Under 10 mm" is not 10 mm."""
    return any(
        "under" in each.term.links and each.millimetres[0] <= _ENLARGED_MM for each in measurements(mention, lexicon)
    )


def _describes(mention: Mention, index: int) -> bool:
    """Whether a hedge is itself the call, as in "suspicious nodes", and not the hedge of a later verdict."""
    terms = mention.statement.terms
    later = [
        term
        for term in terms[index + 1 :]
        if term.clause == terms[index].clause
        and term.kind in ("lymph", "mass", "benign", "metastasis", "malignancy", "finding")
    ]
    if index < mention.head.index:
        return bool(later) and later[0] is mention.head and "suspicious" in terms[index].codes
    return not later and "suspicious" in terms[index].codes


def _is_calcified(mention: Mention) -> bool:
    partly = mention.has("degree", "some") or mention.has("relative", "inside")
    return mention.has("density", "calcified", "specks") and not mention.has("density", "noncalcified") and not partly


def _station(place: Place, mention: Mention) -> Place | None:
    if place.kind == "station":
        return place
    if place.name == "trachea" and not mention.inherited:
        return Place("station", "paratracheal", place.side, first=place.first, last=place.last)
    if place.name == "perihilar" or (
        place.kind == "airway" and place.name in ("lobar", "bronchus") and not mention.inherited
    ):
        return Place("station", "hilar", place.side, first=place.first, last=place.last)
    if place.kind == "organ" and not mention.inherited and not any(each.kind == "station" for each in mention.places):
        return Place(
            "station", "s8" if place.name == "esophagus" else "other", place.side, first=place.first, last=place.last
        )
    return None
