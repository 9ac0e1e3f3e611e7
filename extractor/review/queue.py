"""Which report the page opens next, and which it lists beside it."""

from collections.abc import Collection

from sqlalchemy import Connection

from extractor.registry import review_queue
from extractor.registry.review_queue import Waiting

_LISTED = 30


class Queue:
    """The reports that need review, worst first. The caller holds the transaction."""

    def claim_next(self, registry: Connection, by: str, skipped: Collection[str]) -> str | None:
        return review_queue.claim_next(registry, by, skipped)

    def waiting(self, registry: Connection, by: str, skipped: Collection[str]) -> list[Waiting]:
        return review_queue.read_queue(registry, by, _LISTED, skipped)

    def length(self, registry: Connection) -> int:
        return review_queue.queue_length(registry)
