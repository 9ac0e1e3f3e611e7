"""What a loading job needs of the place where a site keeps its reports."""

from collections.abc import Collection, Iterator, Sequence
from datetime import timedelta
from typing import NamedTuple, Protocol

from extractor.source.listing import Page
from extractor.source.report import Report
from extractor.source.settings import SourceSettings


class Wanted(NamedTuple):
    report_id: str
    keys: list[str]
    row_count: int


class Source(Protocol):
    settings: SourceSettings
    # Which source this is, without any password. A registry is filled from one alone.
    identity: str
    # The same as release 0.1.0 wrote it, which said less.
    first_identity: str

    @property
    def fields(self) -> Collection[str]:
        """Those that it has a column for."""

    @property
    def mapping(self) -> str:
        """Everything that decides what Report a row gives. When it changes, every report is read again."""

    def utc_offset(self) -> timedelta:
        """How far the times of its listing are ahead of UTC."""

    def listing(self, *, with_exams: bool) -> Iterator[Page]:
        """Every row, a page at a time. Exam dates and accessions are null unless asked for.

        A report is fetched again when its latest time, its number of rows or the sum of their checksums differs from
        the `updated_at`, `row_count` or `checksum` of the Report that was stored.
        """

    def fetch(self, wanted: Sequence[Wanted]) -> list[Report]:
        """The latest version of each report, as it is now. One that has gone since the listing is left out."""

    def close(self) -> None: ...
