"""Invasion rows: one for each structure that a lung tumour grows into."""

from typing import Any, get_args

from extractor.facts.linking.linker import Graph
from extractor.facts.rows.evidence import evidence
from extractor.facts.terms import PLACES, SURENESS, Term, surest
from extractor.records.rows import Invasion, Structure

_REACH = 6  # terms
_SMALL_AIRWAYS = (("subsegmental",), ("lobar",))
_NERVES = {"phrenic": "phrenic", "laryngeal": "recurrent_laryngeal", "plexus": "brachial_plexus", "vagus": "vagus"}
_STRUCTURES = {**{name: name for name in get_args(Structure)}, "med": "mediastinum", **dict.fromkeys(_NERVES, "nerve")}


def invasion_rows(graph: Graph, tumours: list[Term]) -> list[Invasion]:
    """`tumours` are the mentions of lung cancers. One that lies in a main bronchus involves it."""
    told: dict[tuple[str, str | None], list[tuple[Term, Term]]] = {}
    for head in (each for each in graph.terms if "invades" in each.codes and each.holds):
        for place in head.said(*PLACES) or _touched(graph, head):
            codes = sorted(place.codes & _STRUCTURES.keys(), key=lambda code: -place.odds.get(code, 1.0))
            codes = codes if "and" in graph.lexicon.codes("place", place.text) or "nerve" in codes else codes[:1]
            if place.tag == "Br" and graph.lexicon.codes("airway", place.text)[:1] in _SMALL_AIRWAYS:
                continue
            for code in [code for code in codes if code in _NERVES] or codes:
                if head.tag != "Obs" or code == "main_bronchus":
                    told.setdefault((_STRUCTURES[code], _NERVES.get(code)), []).append((head, place))
    for head in tumours:
        for place in head.said("Br"):
            if "airway" in place.codes and graph.lexicon.codes("airway", place.text)[:1] == ("main_bronchus",):
                told.setdefault(("main_bronchus", None), []).append((head, place))
    rows = []
    for (structure, nerve), pairs in told.items():
        assertion = surest(min(pair, key=lambda term: SURENESS[term.status]).assertion for pair in pairs)
        fields: dict[str, Any] = {"structure": structure, "assertion": assertion}
        rows.append(
            Invasion(**fields, nerve=nerve, evidence=evidence(graph, (term for pair in pairs for term in pair)))
        )
    return rows


def _touched(graph: Graph, invasion: Term) -> list[Term]:
    """In "It abuts the aorta. Invasion is suspected", the structure is the one last touched."""
    before = graph.terms[max(0, (at := graph.index(invasion)) - _REACH) : at]
    is_touching = invasion.tag == "Inv" and any(each.tag == "Touch" and each.holds for each in before)
    if any(each.tag == "Inv" and each.said(*PLACES) for each in graph.beside(invasion, 1)):
        return []
    return [each for each in before if each.tag in PLACES and each.tag != "L" and each.holds][-1:] * is_touching
