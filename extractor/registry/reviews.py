"""Registrars' steps, and keeping the tables of facts in line with them. The caller holds the transaction."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import JSON, Connection, bindparam, text

from extractor.guidelines.derivation import record_of_sheet
from extractor.records.guideline_results import Edition
from extractor.records.record import Record
from extractor.records.sheet import COURSE_PARTS, Sheet, as_edited
from extractor.registry.copying import Row, copy_rows
from extractor.registry.history import rebuild_history
from extractor.registry.records import PARTS, REPORT_COLUMNS, read_records, record_rows
from extractor.source.report import Report

TEXT_CHANGED = "text_changed_since_review"
Action = Literal["accept", "change", "add", "remove", "tag", "import"]

_FORCED_EDITIONS: dict[str, Edition] = {"tnm8": 8, "tnm9": 9}  # as the end of a rules_version names them
_STANDINGS = text("""
    SELECT r.report_id, r.status, r.replaced_by, r.patient_id, r.exam_date, r.age, r.rules_version, s.fault,
           r.report_status, t.text_hash, coalesce(c.language, r.language) AS language,
           coalesce(s.indication, (
               SELECT min(a.indication) FROM registry.reports j JOIN registry.source_reports a USING (report_id)
               WHERE j.replaced_by = r.report_id AND j.status = 'joined'
           )) AS indication,
           step.action, step.sheet, step.made_by, step.made_at, e.record AS extracted,
           EXISTS (
               SELECT FROM registry.corrected_texts o
               WHERE o.report_id = ANY(r.report_id || ARRAY(
                         SELECT report_id FROM registry.reports WHERE replaced_by = r.report_id))
                 AND (o.report_id, o.text_hash) <> (r.report_id, t.text_hash)
                 AND (EXISTS (SELECT FROM registry.reviews v
                              WHERE (v.report_id, v.text_hash) = (o.report_id, o.text_hash) AND undone_at IS NULL)
                   OR EXISTS (SELECT FROM registry.corrections k
                              WHERE (k.report_id, k.text_hash) = (o.report_id, o.text_hash) AND withdrawn_at IS NULL))
           ) AS text_changed
    FROM registry.reports r
    JOIN registry.source_reports s USING (report_id)
    JOIN (SELECT report_id, registry.text_hash(text) AS text_hash FROM registry.report_texts) t USING (report_id)
    LEFT JOIN registry.corrected_texts c USING (report_id, text_hash)
    LEFT JOIN registry.extracted_records e USING (report_id, text_hash)
    LEFT JOIN LATERAL (
        SELECT * FROM registry.reviews v
        WHERE (v.report_id, v.text_hash) = (r.report_id, t.text_hash) AND undone_at IS NULL
        ORDER BY review_id DESC LIMIT 1
    ) step ON true
    WHERE r.report_id = ANY(:ids)
""")


class Step(NamedTuple):
    review_id: int
    action: Action
    part: str | None
    was: Any
    now: Any
    made_by: str
    made_at: datetime
    is_current: bool  # false for a step on an earlier text of the exam
    undone_by: str | None
    undone_at: datetime | None


class Standing(NamedTuple):
    """Where a report's review stands."""

    report: Report  # what the guidelines ask of it, without its text
    status: str
    replaced_by: str | None
    text_hash: str
    edition: Edition | None  # where its run forced one
    extracted: Record | None  # the extractor's own answer; None for a report that is set aside
    sheet: Sheet | None  # the registrar's facts
    accepted: bool
    reviewed_by: str | None
    reviewed_at: datetime | None
    text_changed: bool

    @property
    def record(self) -> Record | None:
        """What the tables are to hold."""
        if self.extracted is None:
            return None
        record = self.extracted
        if self.sheet:  # until the report is accepted, the rows that nobody has touched leave it its risk
            sheet, risk = (self.sheet.rated(1), 0) if self.accepted else (self.sheet, record.risk)
            record = record_of_sheet(sheet, self.report, self.edition).at_risk(risk)
        flagged = self.text_changed and record.status == "ok"
        reasons = [] if self.accepted else self.extracted.review_reasons + [TEXT_CHANGED] * flagged
        doubts = {"review_reasons": reasons, "review_evidence": self.extracted.review_evidence if reasons else {}}
        return record.model_copy(update={"needs_review": bool(reasons), **doubts})


def read_standings(connection: Connection, report_ids: Collection[str]) -> dict[str, Standing]:
    rows = connection.execute(_STANDINGS, {"ids": list(report_ids)}).all()
    stored = read_records(connection, [row.report_id for row in rows if not row.extracted])
    standings = {}
    for row in rows:
        extracted = Record.model_validate(row.extracted) if row.extracted else stored.get(row.report_id)
        if extracted:
            extracted.review_reasons = [reason for reason in extracted.review_reasons if reason != TEXT_CHANGED]
            extracted.needs_review = bool(extracted.review_reasons)
        # A row that the source gives only in part stays in quarantine, whatever was made of its text.
        in_force = bool(row.sheet and extracted and not row.fault)
        report = Report(
            row.report_id, "", row.patient_id, row.exam_date,
            language=row.language, indication=row.indication, age=row.age, fault=row.fault,
            report_status=row.report_status,
        )  # fmt: skip
        standings[row.report_id] = Standing(
            report,
            row.status,
            row.replaced_by,
            row.text_hash,
            _FORCED_EDITIONS.get(row.rules_version.rpartition("-")[2]),
            extracted,
            _sheet(row.sheet, extracted) if in_force and extracted else None,
            in_force and row.action == "accept",
            row.made_by if in_force else None,
            row.made_at if in_force else None,
            row.text_changed,
        )
    return standings


def _sheet(stored: dict[str, Any], extracted: Record) -> Sheet:
    """A sheet that release 0.1.0 stored has no advice or statements, so it takes the extractor's."""
    return Sheet.model_validate({part: [*map(as_edited, getattr(extracted, part))] for part in COURSE_PARTS} | stored)


def read_steps(connection: Connection, report_id: str, text_hash: str) -> list[Step]:
    """Oldest first, undone or not, on this text and on any that it took the place of."""
    query = text("""
        SELECT review_id, action, part, was, now, made_by, made_at, (report_id, text_hash) = (:id, :text_hash),
               undone_by, undone_at
        FROM registry.reviews
        WHERE report_id = ANY(CAST(:id AS text) || ARRAY(
                  SELECT report_id FROM registry.reports WHERE replaced_by = :id))
        ORDER BY review_id
    """)
    return [Step(*row) for row in connection.execute(query, {"id": report_id, "text_hash": text_hash})]


def add_step(
    connection: Connection, key: Mapping[str, Any], action: Action, sheet: Sheet | None, by: str, *,
    part: str | None = None, was: Any = None, now: Any = None, sentences: Any = None,
) -> None:  # fmt: skip
    """`key` is that of the text's row in corrected_texts."""
    documents = {"was": was, "now": now, "sentences": sentences, "sheet": sheet.model_dump() if sheet else None}
    values = {name: None if value is None else json.dumps(value) for name, value in documents.items()}
    insert = text("""
        INSERT INTO registry.reviews (report_id, text_hash, action, part, was, now, sheet, sentences, made_by, made_at)
        VALUES (:report_id, :text_hash, :action, :part, :was, :now, :sheet, :sentences, :by, clock_timestamp())
    """)
    connection.execute(insert, {**key, **values, "action": action, "part": part, "by": by})
    publish(connection, [key["report_id"]])


def undo_step(connection: Connection, review_id: int, by: str) -> None:
    undo = text("""
        UPDATE registry.reviews SET undone_by = :by, undone_at = clock_timestamp() WHERE review_id = :id
        RETURNING report_id
    """)
    publish(connection, connection.scalars(undo, {"id": review_id, "by": by}).all())


def reapply_reviews(connection: Connection, report_ids: Collection[str]) -> None:
    """For reports whose rows were just written from the extractor's records: a registrar's take their place."""
    query = text("""
        SELECT report_id FROM registry.corrected_texts WHERE report_id = ANY(:ids)
        UNION
        SELECT replaced_by FROM registry.reports JOIN registry.corrected_texts USING (report_id)
        WHERE replaced_by = ANY(:ids)
    """)
    if reviewed := connection.scalars(query, {"ids": list(report_ids)}).all():
        _delete(connection, "extracted_records", reviewed)
        publish(connection, reviewed)


def publish(connection: Connection, report_ids: Collection[str]) -> None:
    """Makes these reports' rows, and their patients' nodules and tumours, what their reviews say."""
    standings = read_standings(connection, report_ids)
    records = {report_id: record for report_id, each in standings.items() if (record := each.record)}
    if not records:
        return
    rows: dict[str, list[Row]] = defaultdict(list)
    for report_id, record in records.items():
        standing = standings[report_id]
        about = {
            "review_status": "accepted" if standing.accepted else "corrected" if standing.sheet else None,
            "reviewed_by": standing.reviewed_by,
            "reviewed_at": standing.reviewed_at,
        }
        for table, row in record_rows(record, about):
            rows[table].append(row)
        if standing.sheet and standing.extracted:
            kept = standing.extracted.model_dump(mode="json")
            rows["extracted_records"].append({"report_id": report_id, "text_hash": standing.text_hash, "record": kept})

    columns = [name for name in (*REPORT_COLUMNS, *about) if name != "report_id"]
    assignments = ", ".join(f"{name} = :{name}" for name in columns)
    update = text(f"UPDATE registry.reports SET {assignments} WHERE report_id = :report_id")
    connection.execute(update.bindparams(bindparam("review_evidence", type_=JSON)), rows.pop("reports"))
    facts = dict.fromkeys(part.table for part in PARTS.values())
    for table in ("extracted_records", *facts):
        _delete(connection, table, records)
    for table, table_rows in rows.items():
        copy_rows(connection, table, table_rows)
    rebuild_history(connection, {standings[report_id].report.patient_id for report_id in records} - {None}, records)


def read_accepted(connection: Connection, report_ids: Collection[str]) -> dict[str, Record]:
    """The records of those of these reports that a registrar has accepted."""
    query = text("SELECT report_id FROM registry.reports WHERE report_id = ANY(:ids) AND review_status = 'accepted'")
    return read_records(connection, connection.scalars(query, {"ids": list(report_ids)}).all())


def _delete(connection: Connection, table: str, report_ids: Collection[str]) -> None:
    connection.execute(text(f"DELETE FROM registry.{table} WHERE report_id = ANY(:ids)"), {"ids": list(report_ids)})
