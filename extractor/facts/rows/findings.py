"""Finding rows: effusions, collapse, obstruction, emphysema, and the signs of a lung lesion."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from extractor.facts.anatomy.places import Atlas
from extractor.facts.linking.linker import Graph
from extractor.facts.rows.evidence import described, evidence
from extractor.facts.rows.tellings import Telling
from extractor.facts.terms import PLACES, Term, surest
from extractor.records.rows import Finding

_SIGNS = {"spic": "spiculation", "lob": "lobulation", "cav": "cavitation"}
_NAMES = {
    ("Ef", "pleura"): "pleural_effusion",
    ("Ef", "pericardium"): "pericardial_effusion",
    ("PA", "atel"): "atelectasis",
    ("PA", "pneu"): "obstructive_pneumonia",
    ("Obs", "bronchus"): "bronchial_obstruction",
    ("Ret", "pleura"): "pleural_retraction",
    ("M", "pleura"): "pleural_nodule",
    ("F", "emphysema"): "emphysema",
}
_BY_A_LESION = ("PA", "Obs", "Ret")  # with no side of their own, these are on the side of the lesion just told


class _Told(NamedTuple):
    name: str
    side: str | None
    terms: list[Term]  # the head first
    obstructive: bool | None = None


def finding_rows(graph: Graph, atlas: Atlas, lesions: list[Telling]) -> list[Finding]:
    by_sentence = {each.head.sentence: lesion for lesion in lesions for each in lesion.tellings}
    # A hilar tumour's own lung collapses because of it.
    central = {each.side for each in lesions if each.side and any("hilum" in term.codes for term in each.terms)}
    told = [
        each for head in graph.holding(*(tag for tag, _ in _NAMES)) for each in _tell(head, atlas, by_sentence, central)
    ]
    told += [
        _Told(name, lesion.side, [term])
        for lesion in lesions
        for term in (term for each in lesion.tellings for term in each.terms if term.holds and term.codes)
        for code, name in _SIGNS.items()
        if code in term.codes
    ]
    rows: dict[tuple[str, str | None], list[_Told]] = {}
    for each in sorted(told, key=lambda each: (each.side is None, each.side != "bilateral")):
        sides = [side for name, side in rows if name == each.name]
        side = "bilateral" if "bilateral" in sides else each.side or next(iter(sides), None)
        rows.setdefault((each.name, side), []).append(each)
    return sorted((_row(graph, name, side, own) for (name, side), own in rows.items()), key=lambda row: row.evidence)


def _tell(head: Term, atlas: Atlas, by_sentence: dict[int, Telling], central: set[str]) -> Iterator[_Told]:
    for name in (name for (tag, code), name in _NAMES.items() if head.means(tag, code)):
        if name == "pleural_nodule" and "lung" in head.codes and not ("many" in head.codes and head.said("Pl")):
            continue
        lesion = by_sentence.get(head.sentence) if head.tag in _BY_A_LESION else None
        own = [side for side in map(atlas.side_of, head.said(*PLACES)) if side]
        sides: list[str | None] = [*dict.fromkeys(own)] if own else [lesion.side if lesion else None]
        obstructive = None
        if head.tag == "PA":
            caused = head.codes & {"obstr", "pneu"} or not central.isdisjoint(sides)
            obstructive = False if "passive" in head.codes else True if caused else None
        for side in [None] if name == "pericardial_effusion" else sides:
            yield _Told(name, side, described(head), obstructive)


def _row(graph: Graph, name: str, side: str | None, told: list[_Told]) -> Finding:
    fields: dict[str, Any] = {
        "finding": name,
        "side": side,
        "assertion": surest(each.terms[0].assertion for each in told),
    }
    obstructive = max((each.obstructive for each in told if each.obstructive is not None), default=None)
    spans = evidence(graph, (term for each in told for term in each.terms))
    return Finding(**fields, obstructive=obstructive, evidence=spans)
