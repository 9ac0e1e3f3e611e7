"""From a report's tagged sentences to its facts."""

from bisect import bisect_right
from sys import maxsize

from extractor.facts.linking.discourse import Discourse
from extractor.facts.linking.verdicts import pass_verdicts
from extractor.facts.mention import Mention
from extractor.facts.rows.categories import read_categories
from extractor.facts.rows.context import read_context, read_screening_context
from extractor.facts.rows.findings import finding_rows
from extractor.facts.rows.invasions import invasion_rows
from extractor.facts.rows.lesion_drafts import Draft, draft_lesions, draft_shadows
from extractor.facts.rows.lesion_merging import merge_lesions
from extractor.facts.rows.lesions import lesion_row, lung_deposits
from extractor.facts.rows.metastases import metastasis_rows
from extractor.facts.rows.nodes import node_rows
from extractor.facts.terms import Place, Statement
from extractor.records.report_facts import ReportFacts
from extractor.records.rows import merged_spans
from extractor.text.lexicon import Lexicon

_OTHER_SIDE: dict[str | None, str] = {"left": "right", "right": "left"}
_RELATIVE_SIDES = ("ipsilateral", "contralateral")


def link(folded: str, statements: list[Statement], lexicon: Lexicon, screening: bool = False) -> ReportFacts:
    """`screening` says that the exam is known to be one, whatever its text says."""
    discourse = Discourse(lexicon)
    for statement in statements:
        if statement.terms:
            discourse.read(statement)
    mentions = discourse.mentions
    pass_verdicts(mentions, lexicon)
    _resolve_relative_places(statements, mentions, lexicon)
    facts = ReportFacts(doubts={"unlinked_size"} if discourse.loose_sizes else set())
    read_categories(facts, statements)
    read_context(facts, folded, statements, mentions, lexicon)
    if screening or facts.stated_lung_rads or "screening" in facts.context:
        read_screening_context(facts, folded, statements, lexicon)
    drafts = draft_lesions(mentions, lexicon)
    if "resected" in facts.context:
        drafts = [draft for draft in drafts if not _is_resected_cancer(draft.mention)]
    lesions = merge_lesions(drafts, draft_shadows(mentions, lexicon), facts.doubts, lexicon)
    facts.lesions = [lesion_row(lesion, "other_cancer" in facts.context) for lesion in lesions]
    facts.deposits = lung_deposits(lesions, facts.lesions, mentions)
    facts.nodes = node_rows(mentions, lexicon, facts.doubts)
    facts.findings = finding_rows(mentions, lesions, lexicon)
    facts.invasions = invasion_rows(mentions, {each.mention for lesion in lesions for each in lesion.tellings})
    facts.metastases = metastasis_rows(mentions, facts.deposits, lexicon)
    facts.doubts |= _unlinked_calls(mentions, facts)
    return facts


def _unlinked_calls(mentions: list[Mention], facts: ReportFacts) -> set[str]:
    """Invasions and metastases that the report affirms, and that no row holds."""
    evidence = [
        span for row in [*facts.lesions, *facts.nodes, *facts.invasions, *facts.metastases] for span in row.evidence
    ]
    spans = merged_spans(evidence)
    doubts = set()
    for head in (each.head for each in mentions if each.what in ("invasion", "metastasis") and each.head.holds):
        at = bisect_right(spans, (head.start, maxsize)) - 1
        explained = (
            head.kind == "invasion" and head.places and all(each.kind in ("lung", "airway") for each in head.places)
        )
        if head.assertion != "possible" and not explained and (at < 0 or spans[at][1] < head.end):
            doubts.add(f"unlinked_{head.kind}")
    return doubts


def _is_resected_cancer(mention: Mention) -> bool:
    """After a resection, the cancer in the history is none of today's nodules."""
    head = mention.head
    operated = any(term.means("gone", "resected") for term in mention.statement.terms)
    stated = mention.what == "malignancy" and head.assertion == "present" and "recurrence" not in head.codes
    return head.time == "past" or (stated and operated)


def _resolve_relative_places(statements: list[Statement], mentions: list[Mention], lexicon: Lexicon) -> None:
    """Words such as "ipsilateral" and "the same lobe" go by the main tumour."""
    places = [place for each in statements for place in each.places] + [
        place for each in mentions for place in each.places
    ]
    relative = [place for place in places if place.side in _RELATIVE_SIDES or place.name in ("same_lobe", "other_lobe")]
    if not relative:
        return
    sided = [draft for draft in draft_lesions(mentions, lexicon) if draft.side in _OTHER_SIDE]
    tumour = max(sided, key=_prominence, default=None)
    lobed = [draft for draft in sided if draft.lobe and tumour and draft.side == tumour.side]
    in_lobe = max(lobed, key=_prominence, default=None)
    named = sorted((place for place in places if place.side in _OTHER_SIDE), key=lambda place: place.start)
    for place in relative:
        if place.side in (None, *_RELATIVE_SIDES):
            side = _side_meant(place, tumour, named)
            place.side = _OTHER_SIDE.get(side) if place.side == "contralateral" else side
        if place.name == "same_lobe" and in_lobe and not place.level:
            place.level = next((each.level for each in in_lobe.places if each.level), None)


def _side_meant(place: Place, tumour: Draft | None, named: list[Place]) -> str | None:
    """With no tumour to go by, it is the side last named in the sentence."""
    if not (tumour and (tumour.is_mass or tumour.is_called("malignancy"))):
        at = bisect_right(named, place.start, key=lambda each: each.start)
        if at and named[at - 1].first.sentence == place.first.sentence:
            return named[at - 1].side
    return tumour.side if tumour else None


def _prominence(draft: Draft) -> tuple[float, ...]:
    return draft.is_called("malignancy"), "mass" in draft.mention.nouns, draft.long_mm or 0
