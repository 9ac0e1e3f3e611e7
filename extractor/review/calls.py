"""What the page asks of the server, and the screen that answers it."""

from typing import Any, Literal

from extractor.errors import RefusedError
from extractor.records.rows import Model, Span
from extractor.registry import review_queue
from extractor.review.case import Case
from extractor.review.desk import Desk
from extractor.review.editing import changed_rows
from extractor.review.entities import codes_of
from extractor.review.pages import render
from extractor.review.queue import Queue
from extractor.review.suggestions import suggested_values
from extractor.review.view import view_of_case
from extractor.review.wording import TAGS, describe_change, describe_step, sentence, signature, visible

Answer = dict[str, Any]


class Call(Model):
    action: Literal["open", "next", "accept", "row", "tag", "undo", "suggest"]
    report_id: str = ""
    skipped: list[str] = []  # noqa: RUF012 (pydantic copies it)
    # What the page showed, so that a step is never taken on something else.
    text_hash: str = ""
    version: str = ""
    review_id: int = 0
    corrections: list[int] = []  # noqa: RUF012
    part: str = ""
    seen: dict[str, Any] | None = None
    changes: dict[str, Any] | None = None
    span: Span = (0, 0)
    tag: str | None = None
    code: str | None = None


class Answering:
    """One call. Each action is the method of its name."""

    def __init__(self, desk: Desk, queue: Queue, call: Call) -> None:
        self.desk, self.queue, self.call = desk, queue, call

    def answer(self) -> Answer:
        try:
            answer: Answer = getattr(self, self.call.action)()
        except RefusedError as error:
            return self.open() | {"error": str(error)}
        return answer

    def open(self) -> Answer:
        return self._report(self.desk.open_exam(self.call.report_id))

    def next(self) -> Answer:
        registry = self.desk.registry
        with registry.begin():
            report_id = self.queue.claim_next(registry, self.desk.by, self.call.skipped)
            left = report_id is None and self.queue.length(registry)
        if report_id is None:
            return self._screen("empty", {"action": "next"}, left=left)
        return self._report(self.desk.open_exam(report_id))

    def suggest(self) -> Answer:
        return {"values": suggested_values(self.desk.open(self.call.report_id).tagging, self.call.part, self.call.span)}

    def accept(self) -> Answer:
        self.desk.accept(self.call.report_id, self.call.version)
        accepted = self._last_step(self.desk.open(self.call.report_id))
        return self.next() | {"accepted": accepted, "note": f"Accepted {visible(self.call.report_id)}. u undoes it."}

    def row(self) -> Answer:
        call = self.call
        is_changed = self.desk.edit_row(call.report_id, call.text_hash, call.part, call.seen, call.changes)
        case = self.desk.open_exam(call.report_id)
        done = f"{sentence(describe_step(case.last_step))} u undoes it." if is_changed and case.last_step else ""
        return self._report(case) | {"note": done or "The row was already so."}

    def tag(self) -> Answer:
        call = self.call
        before = self.desk.open(call.report_id).sheet
        self.desk.tag(call.report_id, call.text_hash, [call.span], call.tag, call.code, call.corrections)
        case = self.desk.open_exam(call.report_id)
        followed = " ".join(
            sentence(describe_change(part, *(row and row.model_dump() for row in pair)))
            for part, *pair in changed_rows(before, case.sheet)
        )
        followed = followed or "No row has changed, so edit any that is still wrong."
        return self._report(case) | {"note": f"Tagged. {followed} u undoes it."}

    def undo(self) -> Answer:
        step = self.desk.undo(self.call.report_id, self.call.review_id)
        return self.open() | {"note": f"Undone: {visible(describe_step(step))}."}

    def _report(self, case: Case) -> Answer:
        view = view_of_case(case, editable=True)
        with self.desk.registry.begin():
            others = review_queue.claim_report(self.desk.registry, self.desk.by, case.report_id)
        view.notices += [f"{name} has this report open too." for name in others]
        state = {
            "report_id": case.report_id,
            "editable": not case.obstacle,
            "text_hash": case.standing.text_hash,
            "version": case.version,
            "last_step": self._last_step(case),
            "corrections": [each.correction_id for each in case.tagging.stored.corrections],
            "entities": view.marks,
            "codes": {} if case.obstacle else {tag: codes_of(tag, case.tagging.language)[1] for tag in TAGS},
        }
        return self._screen("report", {"action": "open", "report_id": case.report_id}, view=view) | {"report": state}

    def _last_step(self, case: Case) -> dict[str, Any] | None:
        if (step := case.last_step) is None:
            return None
        return {
            "report_id": case.report_id,
            "review_id": step.review_id,
            "made_by": visible(step.made_by),
            "is_own": step.made_by == self.desk.by,
            "described": visible(f"{case.report_id}: {describe_step(step)} ({signature(step.made_by, step.made_at)})"),
        }

    def _screen(self, name: str, place: dict[str, str], **values: object) -> Answer:
        """`place` is the call that shows this screen again."""
        registry = self.desk.registry
        with registry.begin():
            waiting, length = self.queue.waiting(registry, self.desk.by, self.call.skipped), self.queue.length(registry)
        queue = render("queue.html", waiting=waiting, length=length, current=place.get("report_id"))
        return {
            "screen": name,
            "place": place,
            "html": render(f"{name}.html", **values),
            "queue": queue,
            "report": None,
        }
