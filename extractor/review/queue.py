"""Which report the page opens next, and which it lists beside it."""

from collections.abc import Collection
from dataclasses import replace

from sqlalchemy import Connection

from extractor.registry import audits, review_queue
from extractor.registry.review_queue import Waiting
from extractor.review.view import View

_LISTED = 30


class Queue:
    """The reports that need review, worst first. The caller holds the transaction."""

    listing = review_queue.FLAGGED
    purpose = "to review"
    when_done = "No report needs review"

    def claim_next(self, registry: Connection, by: str, skipped: Collection[str]) -> str | None:
        return review_queue.claim_next(registry, by, skipped, self.listing)

    def waiting(self, registry: Connection, by: str, skipped: Collection[str]) -> list[Waiting]:
        return review_queue.read_queue(registry, by, _LISTED, skipped, self.listing)

    def length(self, registry: Connection) -> int:
        return review_queue.queue_length(registry, self.listing)

    def shown(self, view: View) -> View:
        return view

    def note_accepted(self, registry: Connection, report_id: str) -> None:
        """An accepted report loses its flag, and so leaves this queue by itself."""


class AuditQueue(Queue):
    """The unread reports of the latest audit, in the order of the draw."""

    listing = audits.UNREAD
    purpose = "to audit"
    when_done = "The audit is read. Run ctreg audit report for its figures."

    def shown(self, view: View) -> View:
        """Without the extractor's doubts. A registrar who saw them would read the sure rows less closely."""
        return replace(view, record=view.record and view.record.unrated(), sheet=view.sheet and view.sheet.rated(None))

    def note_accepted(self, registry: Connection, report_id: str) -> None:
        audits.sign(registry, report_id)
