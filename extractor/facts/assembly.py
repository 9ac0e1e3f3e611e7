"""From a report's graph of terms to its facts."""

from extractor.facts.anatomy.places import Atlas
from extractor.facts.linking.linker import Graph
from extractor.facts.rows.categories import read_categories
from extractor.facts.rows.context import exam_context, read_screening_context
from extractor.facts.rows.doubts import doubts_of
from extractor.facts.rows.findings import finding_rows
from extractor.facts.rows.invasions import invasion_rows
from extractor.facts.rows.lesions import lesion_row, lung_deposits
from extractor.facts.rows.merging import merged
from extractor.facts.rows.metastases import metastasis_rows
from extractor.facts.rows.nodes import node_rows
from extractor.facts.rows.passages import lesion_places
from extractor.facts.rows.recommendations import recommendation_rows
from extractor.facts.rows.statements import statement_rows
from extractor.facts.rows.tellings import Telling, lesion_tellings
from extractor.records.report_facts import ReportFacts

_RELATIVE = frozenset({"ipsi", "contra", "samelobe", "otherlobe"})


def assemble(graph: Graph, screening: bool = False) -> ReportFacts:
    """`screening` says that the exam is known to be one, whatever its text says."""
    facts = ReportFacts(context=exam_context(graph))
    read_categories(facts, graph)
    if screening or facts.stated_lung_rads or "screening" in facts.context:
        read_screening_context(facts, graph)
    atlas = _atlas(graph)
    lesions = merged(graph, lesion_tellings(graph, atlas), facts.doubts)
    facts.lesions = [lesion_row(graph, lesion, "other_cancer" in facts.context) for lesion in lesions]
    facts.deposits = lung_deposits(graph, atlas, lesions, facts.lesions)
    facts.nodes = node_rows(graph, atlas, facts.doubts)
    if "node_without_place" in facts.doubts and not facts.nodes:  # some node counts, so N0 would be wrong
        facts.context.add("nodes_unassessable")
    facts.findings = finding_rows(graph, atlas, lesions)
    tumours = [lesion for lesion, row in zip(lesions, facts.lesions, strict=True) if row.suspicion == "primary"]
    facts.invasions = invasion_rows(graph, [each.head for lesion in tumours for each in lesion.tellings])
    facts.metastases = metastasis_rows(graph, atlas, facts.deposits)
    places = lesion_places(lesions)
    facts.recommendations, facts.statements = recommendation_rows(graph, places), statement_rows(graph, places)
    facts.doubts |= doubts_of(graph, facts)
    return facts


def _atlas(graph: Graph) -> Atlas:
    """With no tumour to go by, "the same side" is the first side that the report names."""
    plain = Atlas(graph.lexicon)
    if not any(term.codes & _RELATIVE for term in graph.terms):
        return plain
    sided = [each for each in lesion_tellings(graph, plain) if each.side in ("left", "right")]
    if tumour := max(sided, key=_prominence, default=None):
        in_lobe = max(
            (each for each in sided if each.side == tumour.side and each.level), key=_prominence, default=tumour
        )
        return Atlas(graph.lexicon, tumour.side, in_lobe.level)
    return Atlas(
        graph.lexicon, next((side for side in map(plain.side_of, graph.terms) if side in ("left", "right")), None)
    )


def _prominence(telling: Telling) -> tuple[float, ...]:
    return any(each.means("Ca", "lung") for each in telling.verdicts), not telling.multiple, telling.long_mm or 0
