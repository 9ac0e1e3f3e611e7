"""From a report's tagged sentences to its facts."""

from extractor.facts.context import cancer_context, read_context
from extractor.facts.findings import finding_rows
from extractor.facts.invasions import invasion_rows
from extractor.facts.lesion_drafts import Draft, draft_lesions
from extractor.facts.lesion_merging import merge_lesions
from extractor.facts.lesions import lesion_row, lung_deposits
from extractor.facts.mentions import Discourse
from extractor.facts.metastases import metastasis_rows
from extractor.facts.nodes import node_rows
from extractor.facts.report_facts import ReportFacts
from extractor.facts.terms import Statement
from extractor.facts.verdicts import pass_verdicts
from extractor.text.lexicon import Lexicon

_OTHER_SIDE = {"left": "right", "right": "left"}


def link(folded: str, statements: list[Statement], lexicon: Lexicon) -> ReportFacts:
    discourse = Discourse(lexicon)
    for statement in statements:
        if statement.terms:
            discourse.read(statement)
    mentions = discourse.mentions
    pass_verdicts(mentions, lexicon)
    _resolve_relative_sides(statements, discourse, lexicon)
    facts = ReportFacts(context=cancer_context(mentions))
    read_context(facts, folded, statements, mentions, lexicon)
    drafts = draft_lesions(mentions, lexicon)
    if "resected" in facts.context:  # the cancer in the history is none of today's nodules
        drafts = [draft for draft in drafts if draft.mention.head.time != "past" and not _is_resected_cancer(draft)]
    lesions = merge_lesions(drafts, facts.doubts)
    facts.lesions = [lesion_row(lesion, "other_cancer" in facts.context) for lesion in lesions]
    facts.deposits = lung_deposits(lesions, facts.lesions, mentions)
    facts.nodes = node_rows(mentions, lexicon, facts.doubts)
    facts.findings = finding_rows(mentions, lesions, lexicon)
    facts.invasions = invasion_rows(mentions, {each.mention for lesion in lesions for each in lesion.tellings})
    facts.metastases = metastasis_rows(mentions, facts.deposits, lexicon)
    if discourse.loose_sizes:
        facts.doubts.add("unlinked_size")
    return facts


def _is_resected_cancer(draft: Draft) -> bool:
    mention = draft.mention
    operated = any(term.kind == "gone" and "resected" in term.codes for term in mention.statement.terms)
    return (
        mention.what == "malignancy"
        and operated
        and "recurrence" not in mention.head.codes
        and mention.head.assertion == "present"
    )


def _resolve_relative_sides(statements: list[Statement], discourse: Discourse, lexicon: Lexicon) -> None:
    """ "Ipsilateral" and "the same lobe" go by the main tumour."""
    places = [place for each in statements for place in each.places] + [
        place for each in discourse.mentions for place in each.places
    ]
    relative = [
        place
        for place in places
        if place.side in ("ipsilateral", "contralateral") or place.name in ("same_lobe", "other_lobe")
    ]
    if not relative:
        return
    sided = [draft for draft in draft_lesions(discourse.mentions, lexicon) if draft.side in _OTHER_SIDE]
    tumour = max(sided, key=_prominence, default=None)
    side = tumour.side if tumour else None
    for place in relative:
        if place.side in (None, "ipsilateral", "contralateral"):
            place.side = _OTHER_SIDE.get(side or "") if place.side == "contralateral" else side
        if place.name == "same_lobe" and tumour and not place.level:
            place.level = next((each.level for each in tumour.places if each.level), None)


def _prominence(draft: Draft) -> tuple[bool, bool, float]:
    return (
        any(each.head.kind == "malignancy" for each in draft.verdicts),
        "mass" in draft.mention.nouns,
        draft.long_mm or 0,
    )
