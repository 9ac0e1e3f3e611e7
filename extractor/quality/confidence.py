"""The chance that each row and each stage is right, and from it whether a person should look (docs/model.md).

Every sign is a way to be wrong. Its hazard is its value times a learned weight, and the chance that none of them
strikes is exp(-sum of the hazards).
"""

import json
import math
from collections.abc import Mapping, Sequence
from functools import cache

from extractor.facts.linking.linker import Graph
from extractor.quality.report_signs import Sign
from extractor.quality.row_signs import row_signs
from extractor.records.record import Record
from extractor.records.report_facts import ReportFacts
from extractor.resources import CONFIDENCE

Weights = Mapping[str, Mapping[str, float]]  # for a "row", a "staged" report and an "unstaged" one, by sign
ANY = "any"  # the sign that everything has

REVIEWED_FROM = 0.15  # the risk from which a report needs review
# Whatever their weights: a possible cancer is never passed over in silence, nor a report that contradicts itself.
_ALWAYS_REVIEWED = frozenset({
    "cancer_unsure", "cancer_not_staged", "mass_without_organ",
    "size_conflict", "place_conflict", "stated_stage_differs", "stated_category_differs",
})  # fmt: skip
_LEAST_SHARE = 0.3  # of the greatest hazard, for a sign to be given as a reason
_PLACES = 3


@cache
def shipped_weights() -> Weights:
    weights: Weights = json.loads(CONFIDENCE.read_bytes())
    return weights


def rate_rows(facts: ReportFacts, graph: Graph, weights: Weights) -> None:
    own = weights["row"]
    for row in facts.rows:
        hazard = own[ANY] + sum(
            own.get(name, 0) * value for name, value in row_signs(row, facts.lesions, graph).items()
        )
        row.confidence = round(math.exp(-hazard), _PLACES)


def rate_report(record: Record, signs: Sequence[Sign], weights: Weights) -> None:
    own = weights["staged" if record.stage else "unstaged"]
    hazards = {sign.reason: own.get(sign.reason, 0) * sign.value for sign in signs}
    record.risk = round(1 - math.exp(-own[ANY] - sum(hazards.values())), _PLACES)
    for stage in filter(None, (record.stage, record.other_edition_stage)):
        stage.confidence = round(1 - record.risk, _PLACES)
    least = _LEAST_SHARE * max(hazards.values(), default=0) if record.risk >= REVIEWED_FROM else math.inf
    given = [sign for sign in signs if hazards[sign.reason] > least or sign.reason in _ALWAYS_REVIEWED]
    given.sort(key=lambda sign: (-hazards[sign.reason], sign.reason))
    record.review_reasons = [sign.reason for sign in given]
    record.review_evidence = {sign.reason: [*sign.evidence] for sign in given}
    record.needs_review = bool(given)
