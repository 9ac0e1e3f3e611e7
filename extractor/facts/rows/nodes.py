"""Node rows: one for each region and side whose nodes are enlarged, suspicious or metastatic."""

from dataclasses import dataclass, field, replace
from typing import Any

from extractor.facts.anatomy.place_words import CENTRAL
from extractor.facts.linking.measurements import measurements
from extractor.facts.linking.members import members
from extractor.facts.mention import Mention
from extractor.facts.scope.hedging import surer, surest
from extractor.facts.terms import VERDICTS, Place, has
from extractor.records.rows import Assertion, Node, merged_spans
from extractor.text.lexicon import Lexicon

_ENLARGED_MM = 10
_NEIGHBOURS = 60  # tellings compared on each side; more than any real report has, and it keeps the time linear
_TELLERS = ("node", "metastasis")
_UNLETTERED = ("3", "5", "6", "7")


@dataclass(slots=True)
class _Told:
    """Nodes at one place, in one telling. A place with no name stands for "nodes" anywhere."""

    mention: Mention
    place: Place
    short_mm: float | None
    assertion: Assertion | None  # None where this telling alone makes no row
    metastatic: Assertion | None
    benign: bool
    calls: list[Mention] = field(default_factory=list)  # more general tellings that are about these nodes too


def node_rows(mentions: list[Mention], lexicon: Lexicon, doubts: set[str]) -> list[Node]:
    told = [
        each
        for mention in mentions
        if mention.what in _TELLERS and mention.head.holds
        for each in _tell(mention, lexicon)
    ]
    # The impression names a region, or just "nodes", where the findings have the stations.
    for index, general in enumerate(told):
        if not (general.benign or general.assertion):
            continue
        near = told[max(0, index - _NEIGHBOURS) : index + _NEIGHBOURS]
        elsewhere = [
            each for each in near if each.place.name and each.mention.statement is not general.mention.statement
        ]
        covered = [each for each in elsewhere if _covers(general.place, each.place)]
        if general.benign:
            _pass_benign(general, covered)
        elif general.assertion and not _pass_call(general, general.assertion, covered) and not general.place.name:
            doubts.add("node_without_place")
    rows: dict[tuple[str, str | None], list[_Told]] = {}
    counted = [each for each in told if each.place.name and each.assertion and not each.benign]
    bilateral = {each.place.region for each in counted if each.place.side == "bilateral"}
    for each in counted:
        region, side = each.place.region, each.place.side
        rows.setdefault((region, "bilateral" if side and region in bilateral else side), []).append(each)
    return [_row(region, side, own) for (region, side), own in rows.items()]


def _pass_benign(general: _Told, covered: list[_Told]) -> None:
    """Small or measured nodes that are called benign say nothing of enlarged ones in the same region."""
    mention = general.mention
    if general.assertion is None and mention.has("size"):
        return
    for each in covered:
        if each.metastatic in (None, "possible") and not (each.assertion and mention.has("degree", "small", "tiny")):
            each.benign = True


def _pass_call(general: _Told, assertion: Assertion, covered: list[_Told]) -> bool:
    """A call goes to the nodes that count already or, if it is of metastasis and none does, to the small ones."""
    covered = [each for each in covered if not each.benign]
    small = [each for each in covered if general.metastatic and (general.place.name or each.short_mm)]
    raised = [each for each in covered if each.assertion] or small
    for each in raised:
        each.assertion = surer(each.assertion, assertion)
        each.metastatic = surest([each.metastatic, general.metastatic])
        each.calls.append(general.mention)
    more_exact = any(each.place.name != general.place.name or each.place.side for each in raised)
    if general.place.name in CENTRAL and not general.place.side and more_exact:
        general.assertion = None
    return bool(raised)


def _row(region: str, side: str | None, told: list[_Told]) -> Node:
    mentions = {mention for each in told for mention in [each.mention, *each.calls]}
    stations = {_station_name(each.place.station, each.place.side) for each in told if each.place.station}
    fields: dict[str, Any] = {"region": region, "side": side, "assertion": surest(each.assertion for each in told)}
    return Node(
        **fields,
        short_mm=max((each.short_mm for each in told if each.short_mm), default=None),
        multiple=len(stations) > 1 or any(each.mention.plural for each in told),
        stations=sorted(stations),
        metastatic=surest(each.metastatic for each in told),
        evidence=merged_spans(span for mention in mentions for span in mention.evidence),
    )


def _station_name(number: str, side: str | None) -> str:
    return number + (side[0].upper() if side in ("left", "right") and number not in _UNLETTERED else "")


def _covers(general: Place, place: Place) -> bool:
    if not general.name:
        return general.side in (None, place.side)
    if place.side and general.side not in (None, "bilateral", place.side):
        return False
    if general.name == "mediastinum":
        return place.region in ("mediastinal", "subcarinal")
    same_station = general.station == place.station or not (general.station and place.station)
    return general.region == place.region and same_station and (place.region != "other" or general.side == place.side)


def _tell(mention: Mention, lexicon: Lexicon) -> list[_Told]:
    head = mention.head
    if mention.what == "metastasis":
        nodal = "nodal" in head.codes and "lymphangitic" not in head.codes
        places = [place for place in mention.places if place.kind == "station"] or [Place("station")] * nodal
        return [_Told(mention, place, None, head.assertion, head.assertion, False) for place in places]
    if _is_not_enlarged(mention, lexicon):
        return []
    stations = [station for place in mention.places if (station := _station(place, mention))]
    if not stations and any(place.kind == "lung" and place.level for place in mention.places):
        return []  # an intrapulmonary node
    metastatic = mention.verdict("metastasis", "malignancy")
    benign = _is_benign(mention) and metastatic in (None, "possible")
    # "Under 10 mm" is not 10 mm.
    bounded = any(
        "under" in size.term.links and size.short_mm <= _ENLARGED_MM for size in measurements(mention, lexicon)
    )
    call = surest([_call(mention, bounded, benign), metastatic])
    sizes, of_all = _short_axes(mention, stations, lexicon)
    told = []
    for place in stations or [
        Place("station", side=next((each.side for each in mention.places if each.kind == "side"), None))
    ]:
        short_mm = sizes.get(place, None if stations else of_all)
        size = short_mm or of_all or 0
        large = not bounded and (size > _ENLARGED_MM or (size == _ENLARGED_MM and not mention.has("degree", "small")))
        told.append(_Told(mention, place, short_mm, "present" if large else call, metastatic, benign))
    return told


def _short_axes(mention: Mention, stations: list[Place], lexicon: Lexicon) -> tuple[dict[Place, float], float | None]:
    """Each station's own size, and the size that serves a whole list and belongs to none of its stations."""
    sizes: dict[Place, float] = {}
    of_all = None
    for member in members(mention, stations, lexicon):
        if member.size and (len(member.places) == 1 or not member.stands_for_group):
            sizes |= {place: max(member.size.short_mm, sizes.get(place, 0)) for place in member.places}
        elif member.size:
            of_all = member.size.short_mm
    return sizes, of_all


def _is_not_enlarged(mention: Mention, lexicon: Lexicon) -> bool:
    """It is said not to be enlarged, or it only was."""
    if mention.verdict("metastasis"):
        return False
    if has(mention.modifiers, "enlargement") and not mention.has("enlargement"):
        return True
    current = [size.short_mm for size in measurements(mention, lexicon) if not size.prior]
    return mention.opens_with("earlier") and bool(current) and current[-1] < _ENLARGED_MM


def _call(mention: Mention, bounded: bool, benign: bool) -> Assertion | None:
    """How surely the words alone make it count."""
    words = [term for term in mention.modifiers if term.kind == "enlargement" and "fused" not in term.codes]
    withdrawn = bool(words) and words[-1].assertion == "absent"  # "slightly enlarged, but not significant by size"
    by_adjective = mention.has("enlargement") and not mention.has("degree", "borderline")
    by_noun = "enlarged" in mention.nouns and not (bounded or mention.has("degree", "small", "tiny", "borderline"))
    if mention.has("change", "enlarged") or ((by_adjective or by_noun) and not withdrawn):
        said = [term.assertion for term in mention.modifiers if term.kind == "enlargement"]
        left_open = mention.head.assertion == "possible" or (set(said) == {"possible"} and not by_noun)
        return "possible" if left_open else "present"
    suspicious = _is_suspicious(mention) or mention.has("enhancement", "pathological")
    return "probable" if suspicious and not benign else None


def _is_suspicious(mention: Mention) -> bool:
    """Whether a hedge is itself the call, as in "suspicious nodes", and not the hedge of some verdict."""
    statement, head = mention.statement, mention.head
    for cue in statement.clause(head.clause) + statement.clause(head.clause + 1):
        if cue.means("probable", "suspicious") and cue.assertion != "absent":
            hedged = [term for term in statement.ahead(cue) if term.kind in ("lymph", "mass", "finding", *VERDICTS)]
            if hedged[:1] == ([head] if cue.index < head.index else []):
                return True
    return False


def _is_benign(mention: Mention) -> bool:
    # Nodes that a named disease enlarges are still enlarged.
    calls = [each.head for each in mention.verdicts if each.head.kind == "benign" and "disease" not in each.head.codes]
    partly = (
        mention.has("degree", "some") or mention.has("relative", "inside") or mention.has("density", "noncalcified")
    )
    calcified = mention.has("density", "calcified", "specks") and not partly
    return any(head.assertion != "possible" for head in calls) or calcified or mention.has("density", "fat")


def _is_only_place(place: Place, mention: Mention) -> bool:
    return (
        (place.kind == "organ" or place.name == "abdominal")
        and not mention.inherited
        and not has(mention.places, "station")
    )


def _station(place: Place, mention: Mention) -> Place | None:
    """Nodes are also placed by the structure that they lie beside."""
    if place.kind == "station":
        return place
    name = "hilar" if place.name == "perihilar" else None
    if place.kind == "airway" and not mention.inherited:
        name = {"trachea": "paratracheal", "lobar": "hilar", "bronchus": "hilar"}.get(place.name)
    elif place.kind in ("organ", "vessel") and _is_only_place(place, mention):
        name = "s8" if place.name == "esophagus" else "other"
    return replace(place, kind="station", name=name, level=None) if name else None
