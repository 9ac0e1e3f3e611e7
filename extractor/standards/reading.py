"""The registry's rows as the standards need them, streamed. They come from final reports, with corrections."""

from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any

from sqlalchemy import Connection, text

from extractor.analysis.deidentified import CAPPED, Deidentified

_ROWS_AT_ONCE = 1000
_TEXTS_AT_ONCE = 100

# Tables go by their bare names, so that the de-identified ones can stand in for them. Whatever OMOP and NAACCR number
# comes oldest first, so that a newer row never takes an older one's number.
_PATIENTS = """
    SELECT p.patient_id, NULL AS report_id, p.sex, p.birth_date, p.death_date, {capped} AS age_capped,
           p.cancer_count > 0 AS has_cancer, p.first_exam_date, aged.year_by_age,
           least(p.first_exam_date, settled.first_day) AS first_day,
           greatest(p.last_exam_date, p.death_date, settled.last_day) AS last_day
    FROM patients p
    LEFT JOIN (
        SELECT DISTINCT ON (patient_id) patient_id, date_part('year', exam_date)::integer - age AS year_by_age
        FROM exams WHERE age IS NOT NULL AND exam_date IS NOT NULL ORDER BY patient_id, exam_date, age
    ) aged USING (patient_id)
    LEFT JOIN (
        SELECT patient_id, min(confirmed_date) AS first_day, max(confirmed_date) AS last_day FROM cases GROUP BY 1
    ) settled USING (patient_id)
    ORDER BY p.first_exam_date, p.patient_id
"""
_LONE_REPORTS = """
    SELECT e.patient_id, e.report_id, r.sex, r.birth_date, r.death_date,
           e.report_id IN (SELECT report_id FROM tumors WHERE patient_id IS NULL) AS has_cancer
    FROM exams e JOIN reports r USING (report_id) WHERE e.patient_id IS NULL ORDER BY e.report_id
"""
_CASES = """
    WITH sites AS (
        SELECT s.tumor_id, m.site, m.organ, min(s.exam_date) AS day, bool_or(m.assertion = 'present') AS is_sure,
               (array_agg(s.report_id ORDER BY s.exam_date, s.report_id))[1] AS report_id,
               coalesce(bool_or(s.report_id = t.stage_report_id AND NOT t.synchronous), false) AS at_staging
        FROM staging s JOIN tumors t USING (tumor_id) JOIN metastases m ON m.report_id = s.report_id
        WHERE m.affirmed GROUP BY 1, 2, 3
    )
    SELECT c.case_id, c.tumor_id, c.patient_id, c.report_id, c.status, c.status_source, c.status_reason, c.opened_for,
           c.side, c.lobe, c.icd_o_3_site, c.morphology, c.suspected_date, c.confirmed_date, c.long_mm AS latest_mm,
           t.first_date, t.stage_report_id, t.edition, t.t, t.n, t.m, t.stage_group, t.flags, t.synchronous,
           e.exam_date AS stage_date, e.age AS stage_age, l.long_mm, l.short_mm, coalesce(spread, '[]') AS spread
    FROM cases c
    LEFT JOIN tumors t ON t.case_id = c.case_id
    LEFT JOIN exams e ON e.report_id = t.stage_report_id
    LEFT JOIN lesions l ON l.report_id = t.stage_report_id AND l.position = t.stage_position
    LEFT JOIN (
        SELECT tumor_id, json_agg(sites ORDER BY day, site, organ) AS spread FROM sites GROUP BY 1
    ) spreads ON spreads.tumor_id = c.tumor_id
"""
_LEADS = f"""
    SELECT c.*, coalesce(p.sex, r.sex) AS sex, born AS birth_date, diagnosis_date, s.m_reason, r.accession,
           CASE WHEN born <= diagnosis_date THEN date_part('year', age(diagnosis_date, born))::integer
                WHEN diagnosis_date = c.stage_date THEN c.stage_age END AS age,
           far.report_id IS NOT NULL AND NOT c.synchronous AS has_far_nodes,
           coalesce('patient:' || c.patient_id, 'report:' || c.report_id) AS owner
    FROM ({_CASES}) c
    JOIN reports r ON r.report_id = c.report_id
    LEFT JOIN patients p ON p.patient_id = c.patient_id
    LEFT JOIN stage_reasons s ON s.tumor_id = c.tumor_id
    LEFT JOIN (
        SELECT DISTINCT report_id FROM lymph_nodes
        WHERE affirmed AND region IN ('axillary', 'other') AND metastatic IN ('present', 'probable')
    ) far ON far.report_id = c.stage_report_id,
    -- The day on which a report recalls a cancer is not the day of its diagnosis.
    least(c.stage_date, CASE WHEN c.status_source <> 'report' THEN c.confirmed_date END) diagnosis_date,
    coalesce(p.birth_date, r.birth_date) born
    ORDER BY coalesce(p.first_exam_date, r.exam_date), owner, c.suspected_date, c.case_id
"""
_QUOTES_OF_A_REPORT = """
    SELECT quote FROM evidence_quotes WHERE report_id = :report_id GROUP BY quote ORDER BY min(start_offset), quote
"""
_NODULES = "SELECT * FROM nodules ORDER BY first_date, nodule_id"
_SIGHTINGS = "SELECT * FROM nodule_timelines ORDER BY exam_date, report_id, nodule_id"
_SCREENS = """
    SELECT report_id, e.patient_id, e.exam_date, s.category, s.source, s.s_modifier
    FROM screening s JOIN exams e USING (report_id) ORDER BY e.exam_date, report_id
"""
_EXAMS = "SELECT report_id, patient_id, exam_date FROM exams ORDER BY exam_date, report_id"
_TEXTS = """
    SELECT report_id, patient_id, exam_date, language, text FROM exams JOIN report_texts USING (report_id)
    ORDER BY exam_date, report_id
"""
_QUOTES = """
    SELECT DISTINCT report_id, r.exam_date, fact, name, assertion, position, start_offset, end_offset, quote,
           r.model_version, started_at::date AS read_on
    FROM (
        SELECT report_id, fact, position, name, assertion FROM exam_facts
        UNION ALL SELECT report_id, 'lesions', position, 'lesion', 'present' FROM lesions JOIN exams USING (report_id)
    ) facts
    JOIN evidence_quotes USING (report_id, fact, position) JOIN reports r USING (report_id) JOIN runs USING (run_id)
    ORDER BY r.exam_date, report_id, fact, position, start_offset, end_offset
"""


class Reading:
    def __init__(self, connection: Connection, key: bytes | None, advance: Callable[[int], None]) -> None:
        self._connection, self._advance = connection, advance
        self._hidden = Deidentified(connection, key) if key else None
        connection.execute(text("SET LOCAL cursor_tuple_fraction = 1"))  # plan for all rows, not for the first

    def patients(self) -> Iterator[Any]:
        return self._rows(_PATIENTS.format(capped=f"p.{CAPPED}" if self._hidden else "false"))

    def lone_reports(self) -> Iterator[Any]:
        """Those with no patient id, each with what it says of its patient."""
        return self._rows(_LONE_REPORTS)

    def cases(self) -> Iterator[Any]:
        """Each with its stage and size before treatment, and every site that it has spread to since."""
        return self._rows(f"{_CASES} ORDER BY c.suspected_date, c.case_id")

    def leads(self) -> Iterator[Any]:
        """The cases with more of their patients, one patient's together."""
        return self._rows(_LEADS)

    def nodules(self) -> Iterator[Any]:
        return self._rows(_NODULES)

    def sightings(self) -> Iterator[Any]:
        """One a nodule and exam."""
        return self._rows(_SIGHTINGS)

    def screens(self) -> Iterator[Any]:
        return self._rows(_SCREENS)

    def exams(self) -> Iterator[Any]:
        return self._rows(_EXAMS)

    def texts(self) -> Iterator[Any]:
        return self._rows(_TEXTS, _TEXTS_AT_ONCE)

    def quotes(self) -> Iterator[Any]:
        """The words behind each affirmed fact."""
        return self._rows(_QUOTES)

    def quotes_of(self, report_id: str) -> list[str]:
        return list(self._connection.scalars(text(_QUOTES_OF_A_REPORT), {"report_id": report_id}))

    def _rows(self, query: str, at_once: int = _ROWS_AT_ONCE) -> Iterator[Any]:
        query = self._hidden.around(query) if self._hidden else query
        options = {"no_parameters": True, "stream_results": True}
        result = self._connection.exec_driver_sql(query, execution_options=options)
        names = list(result.keys())
        for rows in result.partitions(at_once):
            # SQLAlchemy's own rows have an attribute t, which would hide the column.
            yield from (SimpleNamespace(**dict(zip(names, row, strict=True))) for row in rows)
            self._advance(len(rows))
