"""Reports to pre-train on."""

import json
import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from extractor.errors import InputError
from extractor.labelled.corpus_files import read_documents
from extractor.labelled.document import Document
from extractor.source.database import SourceDatabase
from extractor.source.interface import Wanted
from extractor.source.report import Report
from extractor.source.settings import SourceSettings

log = logging.getLogger(__name__)
_FETCHED_AT_ONCE = 200


def source_reports(settings: SourceSettings) -> Iterator[Report]:
    with closing(SourceDatabase(settings)) as source:
        keys: dict[str, list[str]] = {}
        for page in source.listing(with_exams=False):
            for report_id, key in zip(page.report_id, page.key, strict=True):
                keys.setdefault(report_id, []).append(key or json.dumps(report_id))
        wanted = [Wanted(report_id, sorted(set(own)), len(own)) for report_id, own in sorted(keys.items())]
        for start in range(0, len(wanted), _FETCHED_AT_ONCE):
            yield from source.fetch(wanted[start : start + _FETCHED_AT_ONCE])


def distinct_texts(reports: Iterable[Report], excluded: Sequence[Path], limit: int) -> list[Document]:
    """The first `limit` that can be read and are in none of the `excluded` corpora."""
    seen = {"", *("".join(document.text.split()) for document in read_documents(excluded))}
    documents: list[Document] = []
    for report in reports:
        if not report.fault and (content := "".join(report.text.split())) not in seen:
            if len(documents) == limit:
                log.warning("Only the first %d reports are read. Raise --limit for more.", limit)
                break
            seen.add(content)
            documents.append(Document(report.report_id, report.text, [], report.language or ""))
    if len(documents) < 2:
        raise InputError("Pre-training weighs reports against each other, so it needs two or more that can be read.")
    return documents
