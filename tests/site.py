"""A hospital for tests of loading: a source table, a registry, and an extractor whose answers the test writes."""

import json
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator
from datetime import date, datetime, timedelta
from itertools import count, product
from pathlib import Path

from sqlalchemy import NullPool, create_engine, text

from extractor.databases import parse_url
from extractor.guidelines.staging import stage_group
from extractor.loading import jobs
from extractor.loading.settings import Settings
from extractor.records.guideline_results import LungRads, Reason, Stage, Tnm
from extractor.records.record import Record
from extractor.records.rows import Lesion
from extractor.source.report import Report

CTREG = str(Path(sys.executable).with_name("ctreg"))
COLUMNS = {
    "report_id": "text", "text": "text", "patient_id": "text", "exam_date": "date", "updated_at": "timestamp",
    "language": "text", "indication": "text", "accession": "text", "report_status": "text", "age": "integer",
    "procedure": "text", "birth_date": "date", "sex": "text", "death_date": "date",
}  # fmt: skip
CONTRACT_TABLES = (
    "reports", "lesions", "tumors", "nodules", "lymph_nodes", "findings", "invasions", "metastases", "staging",
    "screening", "evidence", "quarantine",
)  # fmt: skip
COUNTING_TABLES = (
    "exams", "exam_facts", "patients", "stage_reasons", "stage_by_year", "cancer_facts", "nodule_timelines",
    "follow_ups", "lung_rads_by_year", "overdue_follow_ups", "cases", "case_exams",
)  # fmt: skip
ANALYST_TABLES = (
    *CONTRACT_TABLES, *COUNTING_TABLES, "fleischner", "recommendations", "statements", "outcomes", "runs",
    "quality_results", "held_batches", "audits",
)  # fmt: skip
MARKER = "ZQXMARKER"


class ScriptedExtractor:
    """Takes a text that is JSON for the record itself, and finds nothing in any other."""

    model_version = "model-1"
    rules_version = "rules-1"

    def __init__(self, threads: int | None = None) -> None:
        self.seen: list[Report] = []

    def extract(self, reports: Iterable[Report]) -> Iterator[Record]:
        for report in reports:
            self.seen.append(report)
            if report.fault:
                yield Record(report_id=report.report_id, status="quarantined", reason=report.fault)
            else:
                script = json.JSONDecoder().raw_decode(report.text)[0] if report.text.startswith("{") else {}
                yield Record(report_id=report.report_id, **script)


def says(*lesions: Lesion, **parts) -> str:
    """The text from which the scripted extractor makes these facts."""
    return Record(report_id="", lesions=list(lesions), **parts).model_dump_json(exclude={"report_id"})


def sized(long_mm: float) -> str:
    return says(lesion("RUL", long_mm))


def lesion(lobe: str | None = "RUL", long_mm: float | None = None, **fields) -> Lesion:
    side = lobe and ("right" if lobe.startswith("R") else "left")
    return Lesion(**{"side": side, "lobe": lobe, "long_mm": long_mm, "evidence": [(0, 1)], **fields})


def cancer(lobe: str | None, long_mm: float, **fields) -> Lesion:
    return lesion(lobe, long_mm, suspicion="primary", suspicion_assertion="probable", **fields)


def stage(group: str | None, *flags: str, edition: int = 8, n: str = "N0", primary: int | None = 0) -> Stage:
    reason = Reason(rule="scripted", evidence=[(0, 1)])
    parts = product(("T2a", "T1a", "T1b", "T1c", "T2b", "T3", "T4", "TX"), (n, "N2"), ("M0", "M1a"))
    t, n, m = next(each for each in parts if stage_group(edition, *each) == group)
    tnm = {"t": t, "n": n, "m": m, "group": group}
    return Stage(
        edition=edition, **tnm, primary=primary, t_reason=reason, n_reason=reason, m_reason=reason,
        upper_bound=Tnm(**tnm), stated=None, flags=list(flags),
    )  # fmt: skip


def screen(category: str) -> LungRads:
    return LungRads(category=category, source="derived", derived_category=category, rule="scripted", evidence=[])


class Site:
    def __init__(self, source_url: str, registry_url: str) -> None:
        self.source_url, self.registry_url = source_url, registry_url
        self.config: dict[str, object] = {}
        self.quality: dict[str, object] = {}
        self.extractor = ScriptedExtractor()
        self._times = (datetime(2024, 1, 1) + timedelta(days=days) for days in count(step=3))  # beyond the overlap
        quote = "`" if source_url.startswith(("mysql", "mariadb")) else '"'  # `procedure` is a reserved word there
        columns = ", ".join(f"{quote}{name}{quote} {kind}" for name, kind in COLUMNS.items())
        self.in_source(f"CREATE TABLE ct_reports ({columns})")

    @property
    def settings(self) -> Settings:
        return Settings(
            source={"url": self.source_url, **self.config}, registry={"url": self.registry_url}, quality=self.quality
        )

    def add(self, report_id: str | None, text: str | None = "Clear lungs.", **fields) -> None:
        self.add_all([{"report_id": report_id, "text": text, **fields}])

    def add_all(self, rows: Iterable[dict]) -> None:
        blank = dict.fromkeys(COLUMNS) | {"updated_at": str(next(self._times))}
        self.in_source(f"INSERT INTO ct_reports VALUES (:{', :'.join(COLUMNS)})", [blank | row for row in rows])

    def edit(self, report_id: str, **fields) -> None:
        fields = {"updated_at": str(next(self._times)), **fields}
        assignments = ", ".join(f"{name} = :{name}" for name in fields)
        self.in_source(f"UPDATE ct_reports SET {assignments} WHERE report_id = :id", {"id": report_id, **fields})

    def delete(self, report_id: str) -> None:
        self.in_source("DELETE FROM ct_reports WHERE report_id = :id", {"id": report_id})

    def run(self, *, full: bool = False, **options):
        return jobs.run(self.settings, self.extractor, jobs.Options(**options), full=full)

    def run_after_days(self, days: int) -> None:
        """As far as the purging of registrars' work goes."""
        for table in ("corrected_texts", "decisions"):
            self.rows(f"UPDATE registry.{table} SET missing_since = missing_since - interval '{days} days'")
        self.run()

    def backfill(self, first: str | None = None, last: str | None = None, *, force: bool = False, **options):
        dates = [day and date.fromisoformat(day) for day in (first, last)]
        return jobs.backfill(self.settings, self.extractor, *dates, jobs.Options(**options), force=force)

    def in_source(self, statement: str, values=None) -> list[tuple]:
        return execute(self.source_url, statement, values)

    def rows(self, query: str) -> list[tuple]:
        return execute(self.registry_url, query)

    def statuses(self) -> dict[str, str]:
        return dict(self.rows("SELECT report_id, status FROM registry.reports"))

    def sizes(self) -> dict[str, float]:
        return dict(self.rows("SELECT report_id, long_mm FROM registry.lesions"))

    def snapshot(self) -> dict[str, list[tuple]]:
        """All that an analyst can see, but for which run wrote it."""
        tables = (*CONTRACT_TABLES, "cases", "follow_ups", "report_texts")
        query = " UNION ALL ".join(f"SELECT '{name}', to_jsonb(x) - 'run_id' FROM registry.{name} x" for name in tables)
        rows = self.rows(f"{query} ORDER BY 1, 2")
        return {name: [row for table, row in rows if table == name] for name in tables}

    def snapshot_of_a_clean_load(self) -> dict[str, list[tuple]]:
        self.rows("DROP SCHEMA registry CASCADE")
        self.run()
        return self.snapshot()


def marked_reports() -> list[dict]:
    """Ordinary reports, good and bad, with the marker in and beside their facts."""
    texts = {
        "en": "CT chest. {}. There is a 14 mm solid nodule in the right upper lobe. Metastasis in the {} gland.",
        "zh": "胸部CT：{}。右肺上叶见肿块{}，大小约42mm×31mm，考虑肺癌，侵犯{}神经。",
        "es": "TC de tórax. {}. Nódulo sólido {} de 8 mm en el lóbulo inferior izquierdo.",
        "huge": "CT chest. {}. There is a 900 mm nodule in the right upper lobe.",
        "knee": "MRI of the knee. {}. The menisci are intact.",
    }
    rows = [
        {"report_id": name, "text": text.replace("{}", MARKER), "exam_date": "2024-03-01"}
        for name, text in texts.items()
    ]
    return [*rows, {"report_id": "undated", "text": MARKER, "exam_date": MARKER, "indication": MARKER}]


def ctreg(*arguments: str, **environment: str) -> subprocess.CompletedProcess:
    return subprocess.run([CTREG, *arguments], capture_output=True, encoding="utf-8", env=os.environ | environment)


def execute(url: str, statement: str, values=None) -> list[tuple]:
    with create_engine(parse_url(url, "test"), poolclass=NullPool).begin() as connection:
        result = connection.execute(text(statement), values)
        return [tuple(row) for row in result] if result.returns_rows else []
