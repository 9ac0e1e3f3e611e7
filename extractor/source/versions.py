"""Telling one version of a report from another."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from extractor.source.fields import FIELDS
from extractor.source.report import Report

# These count only where they are given, so that the hashes which release 0.1.0 stored still hold.
_IF_GIVEN = ("procedure", "birth_date", "sex", "death_date")
_CONTENT = [*(field for field in FIELDS if field not in ("updated_at", *_IF_GIVEN)), "fault"]


def comparable(moment: datetime | None) -> datetime | None:
    """A source's time without its zone: an aware one in UTC, a naive one as it came."""
    return moment.astimezone(UTC).replace(tzinfo=None) if moment and moment.tzinfo else moment


def content_hash(report: Report) -> str:
    """Changes with anything but the time of saving."""
    given = [(field, value) for field in _IF_GIVEN if (value := getattr(report, field))]
    content = ascii([*(getattr(report, field) for field in _CONTENT), *given])
    return hashlib.blake2b(content.encode(), digest_size=16).hexdigest()


def latest(versions: Sequence[Report]) -> Report:
    """Of the rows that share an id, the one saved last; a fault where that cannot be told."""
    last_saved = max(version.updated_at or datetime.min for version in versions)
    tied = {version for version in versions if (version.updated_at or datetime.min) == last_saved}
    if len(tied) == 1:
        return tied.pop()
    fault = f"duplicate_id: {len(tied)} different rows have this report_id, and updated_at does not tell the latest"
    # Without a time it is read again on every run, and so comes right as soon as the source does.
    return replace(min(tied, key=content_hash), updated_at=None, fault=fault)
