"""Metastasis rows: one for each site, with whether it holds one deposit or several."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from extractor.facts.anatomy.places import Atlas
from extractor.facts.linking.grounding import names_several
from extractor.facts.linking.linker import Graph
from extractor.facts.rows.evidence import described, evidence
from extractor.facts.rows.members import sizes_of
from extractor.facts.terms import ORGANS, SITES, Term, surest
from extractor.records.report_facts import Deposit
from extractor.records.rows import Metastasis, merged_spans

_SEROUS = ("pleura", "pericardium")
_COUNTED = 9  # lesions of one organ that are looked at; two are enough
_NAMED_ORGANS = ("kidney", "spleen", "pancreas", "thyroid", "soft_tissue", "chest_wall", "heart")


class _Told(NamedTuple):
    site: str
    verdict: Term
    things: list[Term]  # what it is passed on at this site


def metastasis_rows(graph: Graph, atlas: Atlas, deposits: list[Deposit]) -> list[Metastasis]:
    rows = []
    if in_lungs := [each for each in deposits if each.kind != "satellite"]:
        spans = merged_spans(span for each in in_lungs for span in each.evidence)
        rows.append(
            Metastasis(site="lung", assertion=surest(each.assertion for each in in_lungs) or "present", evidence=spans)
        )
    by_site: dict[tuple[str, str | None], list[_Told]] = {}
    for each in (each for verdict in graph.holding("Met", "Ca") for each in _tell(verdict)):
        for organ in (_organs(graph, each) if each.site == "other" else []) or [None]:
            by_site.setdefault((each.site, organ), []).append(each)
    return rows + [_row(graph, atlas, site, organ, told) for (site, organ), told in by_site.items()]


def _tell(verdict: Term) -> Iterator[_Told]:
    """In the pleura and the pericardium, whatever is malignant has spread there, unless it is their own cancer."""
    is_metastasis = verdict.tag == "Met"
    for site in SITES if is_metastasis else _SEROUS * verdict.codes.isdisjoint({"other", "lung"}):
        things = [each for each in verdict.targets if site in each.codes and each.tag not in ("Ca", "Ret")]
        things = [
            each for each in things if is_metastasis or not any(own.means("Ca", "other") for own in each.said("Ca"))
        ]
        if things or (is_metastasis and site in verdict.codes):
            yield _Told(site, verdict, things)


def _organs(graph: Graph, told: _Told) -> list[str | None]:
    places = [place for head in [told.verdict, *told.things] for place in head.said("A")]
    return [code for place in places for code in graph.lexicon.codes("organ", place.text)[:1] if code in _NAMED_ORGANS]


def _row(graph: Graph, atlas: Atlas, site: str, organ: str | None, told: list[_Told]) -> Metastasis:
    fields: dict[str, Any] = {"site": site, "assertion": surest(each.verdict.assertion for each in told)}
    fields["number"] = _number(graph, atlas, site, [each for each in told if each.verdict.counts] or told)
    terms = [term for each in told for head in [each.verdict, *each.things] for term in described(head)]
    return Metastasis(**fields, organ=organ, evidence=evidence(graph, terms))


def _number(graph: Graph, atlas: Atlas, site: str, told: list[_Told]) -> str | None:
    """Often the impression makes the call, and the findings have the count."""
    things = list(dict.fromkeys(thing for each in told for thing in each.things))
    unexplained = [each for each in graph.holding("M") if site in each.codes and not each.said("Ben")]
    things = things or unexplained[:_COUNTED] * (site != "other")
    own = [each.verdict for each in told if len(each.verdict.codes & {*SITES, "lung", "node"}) == 1]
    heads, lesions = things + own, [each for each in things if each.tag == "M"]
    sizes = {round(size.millimetres[0] / 2) for head in heads for size in sizes_of(graph, head)[:1]}
    sides = {atlas.side(head) for head in heads} if site != "liver" else set()
    degrees = {code for head in heads for each in head.said("Deg") for code in graph.lexicon.codes("degree", each.text)}
    places = [place for head in [*things, *(each.verdict for each in told)] for place in head.said(*ORGANS)]
    levels = [each.text for each in places if each.tag == "VB" and site == "bone"]
    vertebrae = {number for text in levels for number in re.findall(r"\d+", text)}
    says_one = any("one" in head.codes for head in own)
    signs_of_several = (
        any("many" in head.codes for head in lesions or heads) and not (says_one and len(sizes) == 1),
        any(names_several(each, graph.lexicon) for each in places if site in each.codes),
        any(head.said("Many") for head in [*things, *(each.verdict for each in told)]),
        len(vertebrae) > 1,
        "bilateral" in sides or {"left", "right"} <= sides,
        any(len(own) > len({thing.sentence for thing in own}) for own in (_distinct(each.things) for each in told)),
    )
    if len(sizes) > 1 or (any(signs_of_several) and "single" not in degrees):
        return "multiple"
    is_one = "single" in degrees or says_one or (site == "adrenal" and any(sides))
    return "single" if lesions or sizes or vertebrae or is_one else None


def _distinct(things: list[Term]) -> list[Term]:
    return [each for each in things if all(each.same.get(other, 0) < 0.5 for other in things)]
