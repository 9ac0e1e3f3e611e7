"""Reports in lists of bounded size, so that memory stays flat."""

from collections.abc import Iterable, Iterator

from extractor.source.report import Report

_MOST_REPORTS = 2000


def chunks(reports: Iterable[Report], characters: int) -> Iterator[list[Report]]:
    chunk: list[Report] = []
    size = 0
    for report in reports:
        chunk.append(report)
        size += len(report.text)
        if size >= characters or len(chunk) >= _MOST_REPORTS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
