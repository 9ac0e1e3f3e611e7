"""Why a person should look at a report's record."""

from extractor.facts.linking.linker import Graph
from extractor.records.guideline_results import Stage
from extractor.records.record import Record
from extractor.records.report_facts import ReportFacts
from extractor.records.rows import Lesion

_TUMOUR_MM = 8
_UNSURE = 0.6
# The kinds of entity that a stage turns on.
_DECISIVE = frozenset({"S", "Old", "Ly", "Inv", "Met", "Ca", "Poss", "No"})
_DOUBTFUL_FLAGS = (
    "stated_stage_differs",
    "multiple_primaries",
    "nodule_lobes_unknown",
    "lymphangitic_spread",
    "tumour_side_unknown",
)
_STAGE_DOUBTS = ("unlinked_invasion", "unlinked_metastasis", "node_without_place")


def review_reasons(record: Record, facts: ReportFacts, graph: Graph) -> list[str]:
    stage = record.stage
    reasons = {doubt for doubt in facts.doubts if stage or doubt not in _STAGE_DOUBTS}
    if record.lung_rads and "stated_category_differs" in record.lung_rads.flags:
        reasons.add("stated_category_differs")
    if stage is None:
        tumour_like = any(_is_tumour_like(lesion) for lesion in record.lesions)
        speaks_of_cancer = record.indication == "staging" or "lung_cancer_called" in facts.context
        spreads = tumour_like and (record.invasions or record.nodes)
        reasons |= {"cancer_not_staged"} if spreads or (speaks_of_cancer and (tumour_like or record.nodes)) else set()
        return sorted(reasons)
    tumour = None if stage.primary is None else record.lesions[stage.primary]
    decisive = [term for term in graph.terms if term.tag in _DECISIVE]
    checks = {
        "low_confidence": any(term.confidence < _UNSURE and graph.role(term) in "FID" for term in decisive),
        "tumour_unmeasured": tumour is None or not (tumour.long_mm or tumour.solid_mm),
        "lesion_without_side": any(lesion.side is None for lesion in record.lesions),
        "invasion_unconfirmed": _rests_on_one_invasion(stage),
        "metastases_uncounted": stage.m == "M1",
    }
    reasons |= {reason for reason, holds in checks.items() if holds}
    return sorted(reasons | set(stage.flags).intersection(_DOUBTFUL_FLAGS))


def _is_tumour_like(lesion: Lesion) -> bool:
    return lesion.suspicion != "benign" and (lesion.long_mm or _TUMOUR_MM) >= _TUMOUR_MM


def _rests_on_one_invasion(stage: Stage) -> bool:
    """An invasion that decides T is usually told twice, in the findings and in the impression."""
    return stage.t in ("T3", "T4") and stage.t_reason.rule.startswith("invades") and len(stage.t_reason.evidence) == 1
