"""A stored report laid out for a reader, with what registrars have made of it."""

from dataclasses import replace

from extractor.review.case import Case
from extractor.review.checks import settled_reasons
from extractor.review.consequences import grounds_without_tumour
from extractor.review.verdicts import headline
from extractor.review.view import Past, View, view_of_record
from extractor.review.wording import (
    WORDING,
    describe_step,
    signature,
    visible,
)


def view_of_case(case: Case, *, editable: bool) -> View:
    """As the registry holds it or, for editing, with all that the stage is derived from."""
    standing, stored = case.standing, case.standing.record
    report = replace(standing.report, text=case.tagging.text)
    view = (
        view_of_record(report, case.tagging.entities, stored) if stored else View(report, case.tagging.entities, None)
    )
    if standing.sheet and standing.reviewed_at:
        view.extracted = standing.extracted
        done = "Accepted" if standing.accepted else "Corrected"
        view.status = f"{done} by {signature(standing.reviewed_by, standing.reviewed_at)}"
    view.settled = settled_reasons(case)
    view.history = [
        Past(
            visible(describe_step(step)),
            signature(step.made_by, step.made_at),
            step.is_current,
            signature(step.undone_by, step.undone_at) if step.undone_at else "",
        )
        for step in reversed(case.history)
    ]
    if stored is None or (editable and case.obstacle):
        view.notices = [case.obstacle or ""]
    elif editable:
        view.sheet = case.sheet.rated(1) if standing.accepted else case.rated(case.sheet)
        doubts = {"review_reasons": stored.review_reasons, "review_evidence": stored.review_evidence}
        view.record = case.record_of(view.sheet).at_risk(stored.risk).model_copy(update=doubts)
        if stored.status != "ok":
            view.notices.append("These rows are not in the registry. Changing or accepting them admits the report.")
        elif headline(stored) != headline(view.record):
            view.notices.append(f"The registry holds {headline(stored)}, from an earlier model or rules.")
        if standing.sheet and (grounds := grounds_without_tumour(view.record, case.sheet)) is not None:
            because = " and ".join(WORDING["grounds"][each] for each in grounds or ["staging"])
            view.notices.append(WORDING["grounds"]["notice"].format(because=because))
    return view
