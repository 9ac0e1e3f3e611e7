"""Which of a report's reasons for review a registrar has dealt with. It stays in the queue until it is accepted."""

from extractor.quality.report_signs import signs_of_rows
from extractor.records.rows import spans_overlap
from extractor.review.case import Case
from extractor.review.editing import disputed, with_rows_of

# They ask whether the report should be staged at all, also where an earlier release raised them.
_OF_STAGING = {"cancer_unsure", "spread_not_staged", "cancer_not_staged"}


def settled_reasons(case: Case) -> set[str]:
    """A doubt about the rows is settled when they no longer raise it, and one about words by a step on those words."""
    if (extracted := case.standing.extracted) is None or not case.last_step:
        return set()
    before, record = with_rows_of(extracted, case.read), case.record_of(rated := case.rated(case.sheet))
    raised = {sign.reason for sign in signs_of_rows(extracted, before.rated_after(extracted).facts())}
    settled = raised - {sign.reason for sign in signs_of_rows(record, rated.facts())}
    if bool(record.stage) != bool(extracted.stage):
        settled |= _OF_STAGING

    touched = disputed(before, case.sheet)
    touched += [(each.start, each.end) for each in case.tagging.stored.corrections]
    return settled | {
        reason
        for reason, spans in extracted.review_evidence.items()
        if reason not in raised and spans_overlap(spans, touched)
    }
