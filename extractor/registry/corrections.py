"""Corrections, reviewed sentences and the site lexicon, as stored. The caller holds the transaction."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, text

from extractor.errors import InputError
from extractor.source.report import Report
from extractor.tagging.entities import Entity
from extractor.text.accents import Unaccented
from extractor.text.lexicon import SiteTerm
from extractor.text.sentences import Sentence

TextKey = dict[str, Any]  # report_id and text_hash

_OF_TEXT = "report_id = :report_id AND text_hash = :text_hash"
_OVERLAPPING = f"{_OF_TEXT} AND start_offset < :end AND :start < end_offset"
_WITHDRAW = "UPDATE registry.corrections SET withdrawn_by = :by, withdrawn_at = clock_timestamp()"


@dataclass(frozen=True)
class Correction:
    start: int
    end: int
    words: str  # folded
    tag: str | None  # None where the words are no entity
    lexicon_table: str | None = None
    code: str | None = None
    correction_id: int | None = None  # once it is stored

    def overlaps(self, start: int, end: int) -> bool:
        return self.start < end and start < self.end


@dataclass
class StoredText:
    """A report's present text, with the corrections and reviews of that very text."""

    report: Report
    text_hash: str
    corrections: list[Correction] = field(default_factory=list)
    reviewed: dict[Sentence, list[Entity]] = field(default_factory=dict)  # with the model's entities at the review


def read_text(connection: Connection, report_id: str) -> StoredText:
    if not (found := read_texts(connection, [report_id])):
        raise InputError(f"The registry has no report {report_id!r}.")
    return found[0]


def read_corrected_texts(connection: Connection) -> list[StoredText]:
    report_ids = connection.scalars(text("SELECT DISTINCT report_id FROM registry.corrected_texts")).all()
    return read_texts(connection, report_ids)


def sample_reports(connection: Connection, count: int) -> list[Report]:
    """Reports with facts, drawn evenly and always in the same order."""
    query = text("SELECT report_id FROM registry.reports WHERE status = 'ok' ORDER BY md5(report_id) LIMIT :count")
    return [stored.report for stored in read_texts(connection, connection.scalars(query, {"count": count}).all())]


def stream_texts(connection: Connection) -> Iterator[tuple[str, str, str]]:
    """The id, language and text of every report with facts, a few at a time."""
    query = text("""
        SELECT report_id, language, text FROM registry.reports JOIN registry.report_texts USING (report_id)
        WHERE status = 'ok'
    """)
    yield from connection.execute(query.execution_options(yield_per=1000))


def read_alike(connection: Connection, correction_id: int) -> list[tuple[str, int]]:
    """The report and id of each correction in force that has this one's words, tag, code and author.

    Those in accepted reports are left out.
    """
    query = text("""
        SELECT c.report_id, c.correction_id
        FROM registry.corrections given JOIN registry.corrections c USING (words, made_by)
        WHERE given.correction_id = :id AND given.withdrawn_at IS NULL AND c.withdrawn_at IS NULL
          AND (c.tag, c.code) IS NOT DISTINCT FROM (given.tag, given.code)
          AND EXISTS (
              SELECT FROM registry.reports r
              WHERE r.report_id = c.report_id AND r.review_status IS DISTINCT FROM 'accepted'
          )
        ORDER BY 1, 2
    """)
    return list(connection.execute(query, {"id": correction_id}))


def read_patients(connection: Connection, report_ids: Collection[str]) -> dict[str, str | None]:
    query = text("SELECT report_id, patient_id FROM registry.reports WHERE report_id = ANY(:ids)")
    return {row.report_id: row.patient_id for row in connection.execute(query, {"ids": list(report_ids)})}


def read_texts(connection: Connection, report_ids: Collection[str]) -> list[StoredText]:
    def select(query: str) -> list[Any]:
        return list(connection.execute(text(query), {"ids": list(report_ids)}))

    corrections = defaultdict(list)
    for report_id, text_hash, *values in select("""
        SELECT report_id, text_hash, start_offset, end_offset, words, tag, lexicon_table, code, correction_id
        FROM registry.corrections WHERE report_id = ANY(:ids) AND withdrawn_at IS NULL ORDER BY start_offset
    """):
        corrections[report_id, text_hash].append(Correction(*values))
    reviewed: dict[tuple[str, str], dict[Sentence, list[Entity]]] = defaultdict(dict)
    for report_id, text_hash, tagged, *values in select("""
        SELECT report_id, text_hash, tagged, start_offset, end_offset, section, opens_line, continues
        FROM registry.reviewed_sentences WHERE report_id = ANY(:ids) ORDER BY start_offset
    """):
        reviewed[report_id, text_hash][Sentence(*values)] = _entities(tagged)
    # An acceptance vouches for its sentences only until the next step.
    for report_id, text_hash, sentences in select("""
        SELECT report_id, text_hash, sentences FROM (
            SELECT *, max(review_id) OVER (PARTITION BY report_id, text_hash) AS latest
            FROM registry.reviews WHERE report_id = ANY(:ids) AND undone_at IS NULL
        ) steps
        WHERE action = 'import' OR (action = 'accept' AND review_id = latest) ORDER BY review_id
    """):
        reviewed[report_id, text_hash] |= {Sentence(*values): _entities(tagged) for values, tagged in sentences}
    return [
        StoredText(
            Report(row.report_id, row.text, row.patient_id, language=row.language),
            row.text_hash,
            corrections[row.report_id, row.text_hash],
            dict(sorted(reviewed[row.report_id, row.text_hash].items())),
        )
        for row in select("""
            SELECT report_id, t.text, registry.text_hash(t.text) AS text_hash, r.patient_id, r.language
            FROM registry.reports r JOIN registry.report_texts t USING (report_id)
            WHERE report_id = ANY(:ids) ORDER BY md5(report_id)
        """)
    ]


def _entities(stored: list[Any]) -> list[Entity]:
    return [Entity(label, tuple(map(tuple, spans))) for label, spans in stored]


def as_stored(entities: Iterable[Entity]) -> list[Any]:
    return [(entity.label, entity.spans) for entity in entities]


def register_text(connection: Connection, stored: StoredText, language: str) -> TextKey:
    """The key of the text's row, which is made if need be."""
    key = {"report_id": stored.report.report_id, "text_hash": stored.text_hash}
    insert = text("""
        INSERT INTO registry.corrected_texts (report_id, text_hash, language, made_from)
        SELECT :report_id, :text_hash, :language, array_agg(report_id) FROM registry.reports
        WHERE report_id = :report_id OR (status = 'joined' AND replaced_by = :report_id)
        ON CONFLICT DO NOTHING
    """)
    connection.execute(insert, key | {"language": language})
    return key


def replace_corrections(
    connection: Connection, key: TextKey, removed: Iterable[Correction], added: Iterable[Correction], by: str
) -> None:
    for correction in removed:
        withdraw = text(f"{_WITHDRAW} WHERE {_OVERLAPPING} AND withdrawn_at IS NULL")
        connection.execute(withdraw, key | asdict(correction) | {"by": by})
    insert = text("""
        INSERT INTO registry.corrections
            (report_id, text_hash, start_offset, end_offset, words, tag, lexicon_table, code, made_by)
        VALUES (:report_id, :text_hash, :start, :end, :words, :tag, :lexicon_table, :code, :by)
    """)
    for correction in added:
        connection.execute(insert, key | asdict(correction) | {"by": by})


def withdraw_correction(connection: Connection, report_id: str, correction_id: int, by: str) -> None:
    """Its sentence is then no longer reviewed, since the review rested on it."""
    withdraw = text(f"""
        {_WITHDRAW} WHERE report_id = :report_id AND correction_id = :id AND withdrawn_at IS NULL
        RETURNING report_id, text_hash, start_offset AS start, end_offset AS end
    """)
    values = {"report_id": report_id, "id": correction_id, "by": by}
    if (span := connection.execute(withdraw, values).mappings().first()) is None:
        raise InputError(f"Report {report_id} has no correction {correction_id} in force.")
    forget_reviews(connection, dict(span), span["start"], span["end"])


def forget_reviews(connection: Connection, key: TextKey, start: int, end: int) -> None:
    delete = text(f"DELETE FROM registry.reviewed_sentences WHERE {_OVERLAPPING}")
    connection.execute(delete, key | {"start": start, "end": end})


def add_reviews(connection: Connection, key: TextKey, tagged: Mapping[Sentence, list[Entity]], by: str) -> None:
    insert = text("""
        INSERT INTO registry.reviewed_sentences
            (report_id, text_hash, start_offset, end_offset, section, opens_line, continues, tagged, reviewed_by)
        VALUES (:report_id, :text_hash, :start, :end, :section, :opens_line, :continues, :tagged, :by)
        ON CONFLICT DO NOTHING
    """)
    for sentence, entities in tagged.items():
        connection.execute(insert, key | sentence._asdict() | {"tagged": json.dumps(as_stored(entities)), "by": by})


def read_site_terms(
    connection: Connection, at: datetime | None = None, without: Collection[int] = ()
) -> list[SiteTerm]:
    """The site lexicon as it is, or as it was at a time, `without` some corrections. The latest code for words wins."""
    query = text("""
        SELECT DISTINCT ON (language, lexicon_table, words) language, lexicon_table, code, words
        FROM registry.site_terms
        WHERE tstzrange(valid_from, valid_until) @> coalesce(:at, clock_timestamp()) AND correction_id <> ALL(:without)
        ORDER BY language, lexicon_table, words, correction_id DESC
    """)
    rows = connection.execute(query, {"at": at, "without": list(without)})
    return [SiteTerm(row.language, row.lexicon_table, row.code, Unaccented(row.words).text) for row in rows]
