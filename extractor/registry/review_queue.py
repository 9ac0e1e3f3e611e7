"""The reports that need review, worst first, and who has which one open. The caller holds the transaction."""

from collections.abc import Collection
from datetime import date
from typing import NamedTuple

from sqlalchemy import Connection, text

from extractor.registry.reviews import TEXT_CHANGED

COUNTED_UP_TO = 10_000  # so that the count takes no longer in a large registry

_OTHERS_CLAIMS = """
    SELECT * FROM registry.review_claims
    WHERE registrar <> :by AND claimed_at > clock_timestamp() - interval '15 minutes'
"""


class Waiting(NamedTuple):
    report_id: str
    exam_date: date | None
    reasons: list[str]


class Listing(NamedTuple):
    """Which reports wait, as SQL."""

    query: str  # gives report_id, exam_date and review_reasons
    order: str


FLAGGED = Listing(
    "SELECT * FROM registry.reports WHERE needs_review",
    # As in the index review_queue.
    f"review_reasons @> '{{{TEXT_CHANGED}}}' DESC, risk DESC NULLS LAST, exam_date DESC NULLS LAST, report_id",
)


def read_queue(
    connection: Connection, by: str, count: int, skipped: Collection[str] = (), listing: Listing = FLAGGED
) -> list[Waiting]:
    """Without the reports that other registrars have open."""
    query = text(f"""
        SELECT report_id, exam_date, review_reasons FROM ({listing.query}) waiting
        WHERE report_id <> ALL(:skipped)
          AND report_id <> ALL(ARRAY(SELECT report_id FROM ({_OTHERS_CLAIMS}) claims))
        ORDER BY {listing.order} LIMIT :count
    """)
    return [Waiting(*row) for row in connection.execute(query, {"by": by, "count": count, "skipped": list(skipped)})]


def queue_length(connection: Connection, listing: Listing = FLAGGED) -> int:
    query = text(f"SELECT count(*) FROM ({listing.query} LIMIT :most) waiting")
    return int(connection.scalar(query, {"most": COUNTED_UP_TO}))


def claim_next(connection: Connection, by: str, skipped: Collection[str], listing: Listing = FLAGGED) -> str | None:
    connection.execute(text("LOCK registry.review_claims IN EXCLUSIVE MODE"))  # or two could take the same
    for waiting in read_queue(connection, by, 1, skipped, listing):
        claim_report(connection, by, waiting.report_id)
        return waiting.report_id
    return None


def claim_report(connection: Connection, by: str, report_id: str) -> list[str]:
    """A claim keeps nobody out. Returns the other registrars who have the report open."""
    values = {"by": by, "id": report_id}
    claim = text("""
        INSERT INTO registry.review_claims (registrar, report_id) VALUES (:by, :id)
        ON CONFLICT (registrar) DO UPDATE SET report_id = :id, claimed_at = clock_timestamp()
    """)
    connection.execute(claim, values)
    return list(connection.scalars(text(f"{_OTHERS_CLAIMS} AND report_id = :id ORDER BY 1"), values))


def release_claim(connection: Connection, by: str) -> None:
    connection.execute(text("DELETE FROM registry.review_claims WHERE registrar = :by"), {"by": by})
