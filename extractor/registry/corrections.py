"""Corrections, reviewed sentences and the site lexicon, as stored. The caller holds the transaction."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, text

from extractor.errors import InputError
from extractor.source.report import Report
from extractor.tagging.entities import Entity
from extractor.text.lexicon import SiteTerm
from extractor.text.sentences import Sentence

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


@dataclass
class StoredText:
    """A report's present text, with the corrections and reviews of that very text."""

    report: Report
    text_hash: str
    corrections: list[Correction] = field(default_factory=list)
    reviewed: dict[Sentence, list[Entity]] = field(default_factory=dict)  # with the model's entities at the review


def read_text(connection: Connection, report_id: str) -> StoredText:
    """The text of a report that can be corrected."""
    query = text("SELECT status, replaced_by FROM registry.reports WHERE report_id = :id")
    if (found := connection.execute(query, {"id": report_id}).first()) is None:
        raise InputError(f"The registry has no report {report_id!r}.")
    if found.replaced_by:
        raise InputError(
            f"Report {report_id} is {found.status}. Correct report {found.replaced_by}, which has its facts."
        )
    return _read_texts(connection, [report_id])[0]


def read_reviewed_texts(connection: Connection) -> list[StoredText]:
    report_ids = connection.scalars(text("SELECT DISTINCT report_id FROM registry.reviewed_sentences")).all()
    return [stored for stored in _read_texts(connection, report_ids) if stored.reviewed]


def sample_reports(connection: Connection, count: int) -> list[Report]:
    """Reports with facts, drawn evenly and always in the same order."""
    query = text("SELECT report_id FROM registry.reports WHERE status = 'ok' ORDER BY md5(report_id) LIMIT :count")
    return [stored.report for stored in _read_texts(connection, connection.scalars(query, {"count": count}).all())]


def read_patients(connection: Connection, report_ids: Collection[str]) -> dict[str, str | None]:
    query = text("SELECT report_id, patient_id FROM registry.reports WHERE report_id = ANY(:ids)")
    return {row.report_id: row.patient_id for row in connection.execute(query, {"ids": list(report_ids)})}


def _read_texts(connection: Connection, report_ids: Collection[str]) -> list[StoredText]:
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
        entities = [Entity(label, tuple(map(tuple, spans))) for label, spans in tagged]
        reviewed[report_id, text_hash][Sentence(*values)] = entities
    return [
        StoredText(
            Report(row.report_id, row.text, row.patient_id, language=row.language),
            row.text_hash,
            corrections[row.report_id, row.text_hash],
            reviewed[row.report_id, row.text_hash],
        )
        for row in select("""
            SELECT report_id, t.text, registry.text_hash(t.text) AS text_hash, r.patient_id, r.language
            FROM registry.reports r JOIN registry.report_texts t USING (report_id)
            WHERE report_id = ANY(:ids) ORDER BY md5(report_id)
        """)
    ]


def add_correction(connection: Connection, stored: StoredText, language: str, correction: Correction, by: str) -> int:
    """Replaces the corrections that it overlaps, and returns its id."""
    values = _register(connection, stored, language) | asdict(correction) | {"by": by}
    connection.execute(text(f"{_WITHDRAW} WHERE {_OVERLAPPING} AND withdrawn_at IS NULL"), values)
    insert = text("""
        INSERT INTO registry.corrections
            (report_id, text_hash, start_offset, end_offset, words, tag, lexicon_table, code, made_by)
        VALUES (:report_id, :text_hash, :start, :end, :words, :tag, :lexicon_table, :code, :by)
        RETURNING correction_id
    """)
    return int(connection.scalar(insert, values))


def withdraw_correction(connection: Connection, report_id: str, correction_id: int, by: str) -> None:
    """Its sentence is then no longer reviewed, since the review rested on it."""
    withdraw = text(f"""
        {_WITHDRAW} WHERE report_id = :report_id AND correction_id = :id AND withdrawn_at IS NULL
        RETURNING report_id, text_hash, start_offset AS start, end_offset AS end
    """)
    values = {"report_id": report_id, "id": correction_id, "by": by}
    if (span := connection.execute(withdraw, values).mappings().first()) is None:
        raise InputError(f"Report {report_id} has no correction {correction_id} in force.")
    connection.execute(text(f"DELETE FROM registry.reviewed_sentences WHERE {_OVERLAPPING}"), dict(span))


def add_reviews(
    connection: Connection, stored: StoredText, language: str, tagged: Mapping[Sentence, list[Entity]], by: str
) -> None:
    key = _register(connection, stored, language)
    insert = text("""
        INSERT INTO registry.reviewed_sentences
            (report_id, text_hash, start_offset, end_offset, section, opens_line, continues, tagged, reviewed_by)
        VALUES (:report_id, :text_hash, :start, :end, :section, :opens_line, :continues, :tagged, :by)
        ON CONFLICT DO NOTHING
    """)
    for sentence, entities in tagged.items():
        as_stored = json.dumps([(entity.label, entity.spans) for entity in entities])
        connection.execute(insert, key | sentence._asdict() | {"tagged": as_stored, "by": by})


def _register(connection: Connection, stored: StoredText, language: str) -> dict[str, Any]:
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


def read_site_terms(connection: Connection, at: datetime | None = None) -> list[SiteTerm]:
    """The site lexicon as it is, or as it was at a time. The latest code for the same words wins."""
    query = text("""
        SELECT DISTINCT ON (language, lexicon_table, words) language, lexicon_table, code, words
        FROM registry.site_terms
        WHERE tstzrange(valid_from, valid_until) @> coalesce(:at, clock_timestamp())
        ORDER BY language, lexicon_table, words, correction_id DESC
    """)
    return [SiteTerm(*row) for row in connection.execute(query, {"at": at})]
