"""What the page asks of the server, and what every answer holds."""

from datetime import date, datetime
from typing import Any, Literal

from extractor.records.rows import Model, Span
from extractor.review.desk import Desk
from extractor.review.pages import render
from extractor.review.queue import Queue
from extractor.review.wording import signature, visible

Answer = dict[str, Any]
Place = dict[str, Any]  # the call that shows a screen
ReportAction = Literal["open", "next", "accept", "row", "tag", "undo", "suggest"]
PatientAction = Literal["search", "patient", "suspected", "overdue", "confirm", "rule_out", "close", "take_back"]


class Call(Model):
    action: ReportAction | PatientAction
    report_id: str = ""
    skipped: list[str] = []  # noqa: RUF012 (pydantic copies it)
    # What the page showed, so that a step is never taken on something else.
    text_hash: str = ""
    version: str = ""
    review_id: int = 0
    corrections: list[int] = []  # noqa: RUF012
    seen: dict[str, Any] | None = None
    # Of a step on a report
    part: str = ""
    changes: dict[str, Any] | None = None
    span: Span = (0, 0)
    tag: str | None = None
    code: str | None = None
    # Of the screens of patients
    patient_id: str | None = None
    words: str = ""
    page: int = 0
    # Of a decision
    screen: Literal["patient", "suspected", "overdue"] = "patient"  # to show afterwards
    decision_id: int = 0
    reason: str | None = None
    on: date | None = None


class Answering:
    """One call. In a subclass, each action is the method of its name."""

    def __init__(self, desk: Desk, queue: Queue, call: Call) -> None:
        self.desk, self.queue, self.call = desk, queue, call
        self.registry = desk.registry

    def _screen(self, name: str, place: Place, reasons: list[str] | None = None, **values: object) -> Answer:
        """`reasons` are those that are left of the open report's."""
        with self.registry.begin():
            waiting = self.queue.waiting(self.registry, self.desk.by, self.call.skipped)
            length = self.queue.length(self.registry)
        current = None if reasons is None else place["report_id"]
        waiting = [each._replace(reasons=reasons or []) if each.report_id == current else each for each in waiting]
        return {
            "screen": name,
            "place": place,
            "html": render(f"{name}.html", queue=self.queue, **values),
            "queue": render("queue.html", queue=self.queue, waiting=waiting, length=length, current=current),
            "report": None,
            "undo": None,
        }

    def _undoable(self, call: dict[str, Any], described: str, made_by: str, made_at: datetime) -> Answer:
        """What the key u is to take back."""
        quote = f"{visible(described)} ({signature(made_by, made_at)})"
        return {"undo": {"call": call, "quote": quote, "made_by": visible(made_by), "is_own": made_by == self.desk.by}}
