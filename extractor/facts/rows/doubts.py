"""What a report seems to say that ended in no row. Each is a reason for a person to look."""

from extractor.facts.linking.linker import Graph
from extractor.facts.rows.members import sizes_of
from extractor.facts.terms import PLACES, VERDICTS, Term
from extractor.records.report_facts import Doubts, ReportFacts
from extractor.resources import schema

_ORGANS = frozenset(schema("codes")["groups"]["organ"]) - {"many"}
_LOBE_WORDS = frozenset({*schema("anatomy")["lobes"].values(), "upper", "middle_lobe", "lower", "lingula"})
_MASS_MM = 8
_NEARLY = 0.2  # the chance from which an answer that was not given is worth a look


def doubts_of(graph: Graph, facts: ReportFacts) -> Doubts:
    seen = [term for term in graph.terms if graph.role(term) in "FID"]
    headless = {term.sentence for term in seen} - {
        term.sentence for term in seen if term.tag in ("M", "Ly", "Op", "Ben")
    }
    has_primary = any(row.suspicion == "primary" and row.suspicion_assertion != "possible" for row in facts.lesions)
    loose = [term for term in seen if term.tag == "S" and not term.targets and term.sentence in headless]
    in_lobe = {term.sentence for term in seen if term.tag == "L" and _names_lobe(term, graph)} if loose else set()
    unplaced = [term for term in graph.holding("M") if _is_unplaced_mass(graph, term)]
    invading = [term for term in seen if term.counts and "invades" in term.codes]
    found = {
        "unlinked_size": loose,
        "mass_without_organ": unplaced + [term for term in loose if term.sentence in in_lobe],
        "cancer_unsure": [term for term in graph.holding("Ca") if not has_primary and _may_be_lung_cancer(term, facts)],
        "unlinked_invasion": [term for term in invading if not term.said(*PLACES)],
        "unlinked_metastasis": [term for term in seen if term.tag == "Met" and term.counts and not term.codes],
    }
    return {doubt: [term.span for term in terms] for doubt, terms in found.items() if terms}


def _names_lobe(place: Term, graph: Graph) -> bool:
    """By its words, since the linker's codes mean little where it links nothing."""
    return not _LOBE_WORDS.isdisjoint(code for code, _ in graph.lexicon.scan("place", place.text))


def _is_unplaced_mass(graph: Graph, head: Term) -> bool:
    is_open = head.codes.isdisjoint(_ORGANS) or ("lung" not in head.codes and head.odds.get("lung", 0) > _NEARLY)
    is_large = any(size.millimetres[0] >= _MASS_MM for size in sizes_of(graph, head))
    is_cavity = "cav" in head.codes and not head.said(*VERDICTS)
    return is_large and (is_open or is_cavity or "patchy" in head.codes)


def _may_be_lung_cancer(cancer: Term, facts: ReportFacts) -> bool:
    on_lung = any("lung" in each.codes for each in cancer.targets) and "other" not in cancer.codes
    has_subject = bool(facts.lesions or facts.nodes or cancer.names_lung or cancer.said(*PLACES, "S"))
    return cancer.counts and (on_lung or (has_subject and cancer.odds.get("lung", 0) > _NEARLY))
