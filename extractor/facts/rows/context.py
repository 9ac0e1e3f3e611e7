"""What a report says of the exam as a whole: known cancers, treatment, screening, and the earlier exam."""

import re
from functools import cache

from extractor.facts.linking.linker import Graph
from extractor.facts.rows.evidence import described, evidence
from extractor.facts.rows.members import sizes_of
from extractor.facts.rows.statements import cancer_treatments
from extractor.facts.terms import Term
from extractor.records.report_facts import ReportFacts
from extractor.records.rows import Lesion
from extractor.resources import schema
from extractor.text.lexicon import Lexicon

_EXAM_CODES = ("immunosuppressed", "nodes_unassessable", "no_primary")
_SCREENING_CODES = ("incomplete", "prior_sought")
_TITLE = 30  # characters
_LONGEST_INTERVAL = 60  # months; a longer time is an age or a smoking history
_GROWTH_MM = schema("guidelines/lung_rads")["growth_mm"]
_CYST_TRAITS = {
    "thick": "thick_wall",
    "multiloc": "multilocular",
    "wallgrow": "wall_growing",
    "cystgrow": "cystic_part",
}


def exam_context(graph: Graph) -> set[str]:
    terms = [term for term in graph.terms if graph.role(term) != "A"]
    seen = [term for term in terms if graph.role(term) in "FID"]
    outside_lungs = any(term.tag in ("Ef", "Ly", "A", "V", "VB", "Pl") or "med" in term.codes for term in seen)
    is_named = _said(graph, ("screening",), "TH") or graph.lexicon.pattern("exam", "screening").search(
        graph.folded[:_TITLE]
    )
    checks = {
        "screening": graph.screening > (0.02 if is_named else 0.5),
        "treated": bool(cancer_treatments(graph)),
        "resected": any(term.means("Gone", "lung") for term in terms),
        "nodes_mentioned": any(term.tag == "Ly" for term in seen),
        "full_report": outside_lungs or any(each.section == "findings" for each in graph.sentences),
        "infection": any(term.means("Op", "infection") and term.counts for term in seen),
        "distant_spread": any(term.means("Met", "distant") and term.counts for term in seen),
    }
    cancers = {code for term in terms if term.tag == "Ca" for code in _of_cancer(term)}
    return {code for code, holds in checks.items() if holds} | cancers | _said(graph, _EXAM_CODES)


def _said(graph: Graph, codes: tuple[str, ...], roles: str = "FIDTHA") -> set[str]:
    text = "\n".join(graph.sentence_text(number) for number, role in enumerate(graph.roles) if role in roles)
    return {code for code in codes if graph.lexicon.pattern("exam", code).search(text)}


def _of_cancer(cancer: Term) -> list[str]:
    if cancer.status == "absent":
        return ["no_tumour_left"] * ("recur" in cancer.codes)
    if cancer.status in ("possible", "unasserted"):
        return []
    codes = ["treated"] * ("recur" in cancer.codes and cancer.holds)
    if "other" in cancer.codes:
        return [*codes, "other_cancer"]
    if "lung" not in cancer.codes:
        return codes + ["known_cancer"] * (not cancer.holds)
    return [
        *codes,
        "lung_cancer_called" if cancer.holds else "known_lung_cancer" if cancer.names_lung else "known_cancer",
    ]


def read_screening_context(facts: ReportFacts, graph: Graph) -> None:
    """What only Lung-RADS asks."""
    facts.context |= _said(graph, _SCREENING_CODES)
    facts.months_since_prior = _months(graph)
    facts.cysts = [_cyst(graph, head) for head in graph.holding("M", "Op", "Ben") if "cyst" in head.codes]


def _cyst(graph: Graph, head: Term) -> Lesion:
    own = described(head)
    told = " ".join(map(graph.sentence_text, sorted({term.sentence for term in own})))
    traits = set(graph.lexicon.codes("sentence", told)) & set(_CYST_TRAITS.values())
    traits |= {trait for code, trait in _CYST_TRAITS.items() if code in head.codes and "cystic_part" not in traits}
    traits -= (
        {"thick_wall"}
        if graph.lexicon.pattern("sentence", "thin_wall").search(told) and "wall_growing" not in traits
        else set()
    )
    now, before = ([size.millimetres[0] for size in sizes_of(graph, head, earlier)] for earlier in (False, True))
    if any("growing" in each.codes for each in head.said("Chg")) or (
        now and before and now[0] > before[0] + _GROWTH_MM
    ):
        traits.add("growing")
    return Lesion(traits=sorted(traits), evidence=evidence(graph, own))


@cache
def _interval(lexicon: Lexicon) -> re.Pattern[str]:
    units = lexicon.entries("interval")
    number = "|".join([r"\d+", *(word for word, value in lexicon.numbers.items() if value != ".")])
    return re.compile(rf"(?<![\d.a-z-])({number})[ -]?(?:({units['months']})|{units['years']})")


def _months(graph: Graph) -> float | None:
    """The time since the earlier exam: in the title, or in a comparison, and never in advice."""
    comparing = {0} | {term.sentence for term in graph.terms if term.tag in ("Was", "Chg")}
    advice = {term.sentence: term.start for term in reversed(graph.terms) if term.tag == "Adv"}
    for number, (sentence, role) in enumerate(zip(graph.sentences, graph.roles, strict=True)):
        if role == "T" or (number in comparing and role != "X"):
            for found in _interval(graph.lexicon).finditer(graph.folded, sentence.start, sentence.end):
                months = float(graph.lexicon.numbers.get(found[1], found[1])) * (1 if found[2] else 12)
                advised = number and found.end() >= advice.get(number, sentence.end + 99) - 15
                if months <= _LONGEST_INTERVAL and not advised:
                    return months
    return None
