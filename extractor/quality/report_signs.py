"""What may be amiss with a report's stage, or with its having none. Each sign's name is a reason for review."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from extractor.facts.linking.linker import Graph
from extractor.facts.terms import MEASURES, Term
from extractor.quality.row_signs import doubts
from extractor.records.guideline_results import Stage
from extractor.records.record import Record
from extractor.records.report_facts import ReportFacts
from extractor.records.rows import Lesion, Span, merged_spans
from extractor.resources import schema

_TUMOUR_MM = 8
# The heads that each part of a stage turns on.
_UNSURE = {"Ly": "node_unsure", "Met": "metastasis_unsure", **dict.fromkeys(("Inv", "Obs", "PA"), "invasion_unsure")}
_STATIONS = frozenset(schema("codes")["groups"]["station"])


class Sign(NamedTuple):
    reason: str
    value: float
    evidence: list[Span]


def report_signs(record: Record, facts: ReportFacts, graph: Graph, to_original: Callable[[Span], Span]) -> list[Sign]:
    """The rows have their confidence already, and their evidence is in the text as it came in."""
    of_words = _of_words(record.stage, facts, graph) if record.stage else []
    of_words += [Sign(doubt, 1.0, spans) for doubt, spans in facts.doubts.items()]
    moved = [sign._replace(evidence=list(map(to_original, sign.evidence))) for sign in _strongest(of_words)]
    return moved + signs_of_rows(record, facts)


def signs_of_rows(record: Record, facts: ReportFacts) -> list[Sign]:
    of_rows = [*(_of_stage(record.stage, facts) if record.stage else _of_no_stage(record, facts))]
    if record.lung_rads and "stated_category_differs" in record.lung_rads.flags:
        of_rows.append(Sign("stated_category_differs", 1.0, record.lung_rads.evidence))
    return _strongest(of_rows)


def _strongest(signs: list[Sign]) -> list[Sign]:
    """One of each reason."""
    return list({sign.reason: sign for sign in sorted(signs, key=lambda each: each.value) if sign.value}.values())


def _of_words(stage: Stage, facts: ReportFacts, graph: Graph) -> list[Sign]:
    seen = [term for term in graph.terms if graph.role(term) in "FID"]
    is_measured = stage.primary is not None and facts.lesions[stage.primary].long_mm
    of_nodes = {part for head in graph.holding("Ly") for part in head.parts}
    stray = {
        "tumour_unmeasured": [each for each in seen if each.tag in MEASURES and not (is_measured or each in of_nodes)],
        "node_place_unread": [
            each for each in seen if each.tag == "L" and each in of_nodes and not each.codes & _STATIONS
        ],
        "cancer_denied": [each for each in seen if each.tag == "Ca" and each.status == "absent"],
    }
    signs = [Sign(reason, 1.0, [terms[0].span]) for reason, terms in stray.items() if terms]
    return [*signs, *_of_decisions(facts, graph)]


def _of_decisions(facts: ReportFacts, graph: Graph) -> Iterator[Sign]:
    for head in graph.terms:
        if head.tag in _UNSURE and graph.role(head) in "FID":
            yield _of_head(_UNSURE[head.tag], head, graph)
    if not facts.nodes:
        yield from (Sign("node_unsure", 1.0, [head.span]) for head in graph.holding("Ly") if "big" in head.codes)
    for sentence, role, sureness in zip(graph.sentences, graph.roles, graph.sureness, strict=True):
        yield Sign("low_confidence", (1 - sureness) * (role in "FID"), [(sentence.start, sentence.end)])


def _of_stage(stage: Stage, facts: ReportFacts) -> Iterator[Sign]:
    tumour = None if stage.primary is None else facts.lesions[stage.primary]
    for lesion in facts.lesions:
        if lesion is tumour or lesion.suspicion:
            yield Sign("tumour_unsure", 1 - (lesion.confidence or 0), lesion.evidence)
    evidence, far = stage.t_reason.evidence, [node for node in facts.nodes if node.region == "other"]
    yield Sign("nonregional_nodes", bool(far), far[0].evidence if far else [])
    yield Sign("nodes_untold", "nodes_not_mentioned" in stage.flags or stage.n == "NX", [])
    yield Sign("metastases_uncounted", stage.m == "M1", stage.m_reason.evidence)
    yield Sign("other_cancer_named", "other_cancer" in facts.context, evidence)
    stated = [span for each in facts.stated_tnm.values() for span in each.evidence]
    yield Sign("stated_stage_differs", "stated_stage_differs" in stage.flags, merged_spans(stated))


def _of_head(reason: str, head: Term, graph: Graph) -> Sign:
    """By the least sure decision about it or about what is said of it."""
    value, term = max(
        ((value, term) for term in [head, *head.parts] for name, value in doubts(term, graph) if name != "unknown"),
        key=lambda pair: pair[0],
    )
    near_misses = max(head.hesitation.rival, head.hesitation.hedge) * head.holds
    return Sign(reason, max(value**2, near_misses), sorted({head.span, term.span}))


def _of_no_stage(record: Record, facts: ReportFacts) -> Iterator[Sign]:
    tumours = [lesion for lesion in record.lesions if _is_tumour_like(lesion)]
    if record.nodes and (record.indication == "staging" or "lung_cancer_called" in facts.context):
        yield Sign("cancer_not_staged", 1.0, record.nodes[0].evidence)
    if tumours and "other_cancer" not in facts.context:
        yield Sign("spread_not_staged", bool(record.invasions or record.metastases), tumours[0].evidence)


def _is_tumour_like(lesion: Lesion) -> bool:
    is_other = lesion.multiple or lesion.suspicion in ("benign", "metastasis")
    return not is_other and (lesion.long_mm or _TUMOUR_MM) >= _TUMOUR_MM
