"""Audits as stored: the sample of each, and what a registrar signed for it. The caller holds the transaction."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime
from typing import NamedTuple

from sqlalchemy import Connection, text

from extractor.errors import InputError, RefusedError
from extractor.records.record import Record
from extractor.registry.copying import copy_values
from extractor.registry.corrections import read_texts
from extractor.registry.review_queue import Listing
from extractor.registry.reviews import read_standings
from extractor.source.report import Report

Dates = tuple[date | None, date | None]  # the first and last day of the exams; None for no bound

_LATEST = "(SELECT max(audit_id) FROM registry.audits)"
_SIGNED = "registry.audit_readings g JOIN registry.reviews v ON v.review_id = g.review_id AND v.undone_at IS NULL"
_OF_DRAWN = "(g.audit_id, g.report_id) = (a.audit_id, a.report_id)"
# The latest audit's reports that are still to be read, in order. No reasons: they would tell where to look.
UNREAD = Listing(
    f"""
    SELECT a.report_id, exam_date, '{{}}'::text[] AS review_reasons, a.position
    FROM registry.audit_reports a JOIN registry.exams USING (report_id)
    WHERE a.audit_id = {_LATEST} AND NOT EXISTS (SELECT FROM {_SIGNED} WHERE {_OF_DRAWN})
    """,
    "position",
)
# A corrected report goes by the extractor's own answer, or the errors that were mended would drop out of sight.
_SHUFFLED = text("""
    WITH answers AS (
        SELECT report_id, exam_date, s.report_id IS NOT NULL AS staged, needs_review AS flagged,
               k.report_id IS NOT NULL AS screened, l.long_mm
        FROM registry.exams
        LEFT JOIN (SELECT report_id FROM registry.stage_editions WHERE in_force) s USING (report_id)
        LEFT JOIN registry.lung_rads_facts k USING (report_id)
        LEFT JOIN (SELECT report_id, max(coalesce(long_mm, 0)) AS long_mm FROM registry.lesion_facts GROUP BY 1) l
            USING (report_id)
        WHERE NOT EXISTS (SELECT FROM registry.extracted_records e WHERE e.report_id = exams.report_id)
        UNION ALL
        SELECT report_id, exam_date, record ->> 'stage' IS NOT NULL, (record -> 'needs_review')::boolean,
               record ->> 'lung_rads' IS NOT NULL,
               (SELECT max(coalesce((l ->> 'long_mm')::float, 0)) FROM jsonb_array_elements(record -> 'lesions') l)
        FROM registry.exams JOIN registry.extracted_records USING (report_id)
    ), sorted AS (
        SELECT report_id, CASE
            WHEN staged AND flagged THEN 'staged_flagged' WHEN staged THEN 'staged'
            WHEN flagged OR long_mm >= 8 THEN 'suspect' WHEN screened THEN 'screened'
            WHEN long_mm IS NOT NULL THEN 'nodule' ELSE 'clear'
        END AS stratum
        FROM answers WHERE (:first IS NULL OR exam_date >= :first) AND (:last IS NULL OR exam_date <= :last)
    )
    SELECT stratum, population, report_id FROM (
        SELECT *, count(*) OVER (PARTITION BY stratum) AS population, row_number() OVER (
            PARTITION BY stratum ORDER BY sha256(convert_to(:seed || ':' || report_id, 'UTF8'))
        ) AS rank
        FROM sorted
    ) ranked
    WHERE rank <= :most ORDER BY stratum, rank
""")


class Audit(NamedTuple):
    audit_id: int
    seed: int
    first_date: date | None
    last_date: date | None
    populations: dict[str, int]
    drawn_at: datetime


class Reading(NamedTuple):
    extracted: Record
    accepted: Record
    version: str  # of the model and rules that made `extracted`


class Drawn(NamedTuple):
    report_id: str
    stratum: str
    has_left: bool  # it is no longer an exam of the registry
    text_changed: bool  # since it was read
    reviewed_before: bool
    reading: Reading | None

    @property
    def is_scored(self) -> bool:
        return self.reading is not None and not self.has_left


def shuffled_strata(
    connection: Connection, seed: int, most: int, dates: Dates
) -> tuple[dict[str, int], dict[str, list[str]]]:
    """Each stratum's size, and its first reports in the order that the seed gives."""
    populations, shuffled = {}, defaultdict(list)
    values = {"seed": str(seed), "most": most, "first": dates[0], "last": dates[1]}
    for stratum, population, report_id in connection.execute(_SHUFFLED, values):
        populations[stratum] = population
        shuffled[stratum].append(report_id)
    return populations, shuffled


def count_audits(connection: Connection) -> int:
    return int(connection.scalar(text("SELECT count(*) FROM registry.audits")))


def add_audit(
    connection: Connection, seed: int, dates: Dates, populations: Mapping[str, int],
    sample: Sequence[tuple[str, str]], by: str,
) -> int:  # fmt: skip
    """`sample` has each report's id and stratum, in the order of reading."""
    audit_id = count_audits(connection) + 1
    insert = text("""
        INSERT INTO registry.audits (audit_id, seed, first_date, last_date, populations, drawn_by)
        VALUES (:id, :seed, :first, :last, :populations, :by)
    """)
    values = {"seed": seed, "first": dates[0], "last": dates[1], "populations": json.dumps(populations), "by": by}
    connection.execute(insert, values | {"id": audit_id})
    rows = [(audit_id, position, *each) for position, each in enumerate(sample)]
    copy_values(connection, "registry.audit_reports", ("audit_id", "position", "report_id", "stratum"), rows)
    return audit_id


def read_audit(connection: Connection, audit_id: int | None = None) -> Audit:
    """By default the latest."""
    query = text(f"SELECT {', '.join(Audit._fields)} FROM registry.audits WHERE audit_id = coalesce(:id, {_LATEST})")
    if row := connection.execute(query, {"id": audit_id}).first():
        return Audit(*row)
    if count := count_audits(connection):
        raise InputError(f"The registry has no audit {audit_id}. The latest is {count}.")
    raise InputError("The registry has no audit. `ctreg audit draw` draws one.")


def discard_latest(connection: Connection) -> int:
    audit_id = read_audit(connection).audit_id
    if connection.scalar(text(f"SELECT count(*) FROM {_SIGNED} WHERE g.audit_id = :id"), {"id": audit_id}):
        raise RefusedError(f"Reports of audit {audit_id} have been read, so it stays. You can draw another.")
    connection.execute(text("DELETE FROM registry.audits WHERE audit_id = :id"), {"id": audit_id})
    return audit_id


def read_sample(connection: Connection, audit_id: int) -> list[Drawn]:
    query = text(f"""
        SELECT a.report_id, stratum, e.report_id IS NULL,
               coalesce(v.text_hash <> registry.text_hash(t.text), false),
               EXISTS (SELECT FROM registry.reviews w WHERE w.report_id = a.report_id AND w.made_at < drawn_at),
               g.extracted, g.accepted, g.version
        FROM registry.audits JOIN registry.audit_reports a USING (audit_id)
        LEFT JOIN registry.exams e ON e.report_id = a.report_id
        LEFT JOIN registry.report_texts t ON t.report_id = a.report_id
        LEFT JOIN ({_SIGNED}) ON {_OF_DRAWN}
        WHERE a.audit_id = :id ORDER BY a.position
    """)
    record = Record.model_validate
    return [
        Drawn._make([*about, version and Reading(record(extracted), record(accepted), version)])
        for *about, extracted, accepted, version in connection.execute(query, {"id": audit_id})
    ]


def sign(connection: Connection, report_id: str) -> None:
    """Keeps, for the latest audit, the record that was just accepted beside the extractor's. Others are passed over."""
    standing = read_standings(connection, [report_id])[report_id]
    if not (standing.accepted and standing.extracted and (accepted := standing.record)):
        return
    upsert = text(f"""
        INSERT INTO registry.audit_readings (audit_id, report_id, review_id, extracted, accepted, version)
        SELECT audit_id, report_id, (
                   SELECT max(review_id) FROM registry.reviews
                   WHERE (report_id, text_hash) = (:id, :text_hash) AND undone_at IS NULL
               ), :extracted, :accepted, model_version || '/' || rules_version
        FROM registry.audit_reports JOIN registry.reports USING (report_id)
        WHERE audit_id = {_LATEST} AND report_id = :id
        ON CONFLICT (audit_id, report_id) DO UPDATE SET (review_id, extracted, accepted, version) =
            (excluded.review_id, excluded.extracted, excluded.accepted, excluded.version)
    """)
    records = {"extracted": standing.extracted.model_dump_json(), "accepted": accepted.model_dump_json()}
    connection.execute(upsert, {"id": report_id, "text_hash": standing.text_hash, **records})


def store_result(connection: Connection, audit_id: int, result: str) -> None:
    update = text("UPDATE registry.audits SET result = :result, scored_at = now() WHERE audit_id = :id")
    connection.execute(update, {"id": audit_id, "result": result})


def read_reports(connection: Connection, report_ids: Collection[str]) -> list[Report]:
    """As a run gives them to the extractor."""
    query = text("""
        SELECT report_id, r.procedure, s.language
        FROM registry.reports r JOIN registry.source_reports s USING (report_id) WHERE report_id = ANY(:ids)
    """)
    given = {row.report_id: row._asdict() for row in connection.execute(query, {"ids": list(report_ids)})}
    standings = read_standings(connection, report_ids)
    reports = [each.report for each in read_texts(connection, report_ids)]
    return [replace(standings[each.report_id].report, text=each.text, **given[each.report_id]) for each in reports]


def read_audited(connection: Connection) -> tuple[set[str], set[str]]:
    """The reports of all audits, and their patients."""
    query = text(
        "SELECT report_id, patient_id FROM registry.audit_reports LEFT JOIN registry.reports USING (report_id)"
    )
    rows = connection.execute(query).all()
    return {row.report_id for row in rows}, {row.patient_id for row in rows if row.patient_id}


def corrections_made_for(connection: Connection, audit: Audit) -> list[int]:
    query = text("""
        SELECT correction_id FROM registry.corrections JOIN registry.audit_reports USING (report_id)
        WHERE audit_id = :id AND made_at > :drawn_at
    """)
    return list(connection.scalars(query, {"id": audit.audit_id, "drawn_at": audit.drawn_at}))
