from dataclasses import asdict
from datetime import date

import pytest

from extractor.errors import ConfigError
from extractor.records.guideline_results import Fleischner, LungRads
from extractor.records.record import Record
from extractor.records.rows import Finding, Invasion, Metastasis, Node
from extractor.registry.connection import open_registry
from extractor.registry.records import PARTS, REPORT_COLUMNS, read_records
from extractor.source.files import read_reports
from tests.site import CONTRACT_TABLES, cancer, lesion, says, stage

AWKWARD = 'a "b", {c}\t\\N\r\n肺 NULL'
FULL = says(
    cancer(
        "RUL", 42.5, short_mm=31, confidence=0.951, traits=[AWKWARD, "NULL", ""], segment="", evidence=[(0, 2), (5, 9)]
    ),
    lesion(None, multiple=True, evidence=[]),
    language="zh",
    nodes=[Node(region="mediastinal", side="right", stations=["4R", "2R"], evidence=[(1, 2)])],
    findings=[
        Finding(finding="pleural_effusion", assertion=assertion, evidence=[(2, 3)])
        for assertion in ("present", "probable", "possible", "absent")
    ],
    invasions=[Invasion(structure="nerve", nerve=AWKWARD, evidence=[(3, 4)])],
    metastases=[Metastasis(site="adrenal", number="single", evidence=[(4, 5)])],
    stage=stage("IIB", AWKWARD, edition=9, n="N2a"),
    other_edition_stage=stage("IIIA", n="N2"),
    lung_rads=LungRads(category="4B", source="stated", due_date=date(2024, 5, 1), evidence=[(6, 7)]),
    fleischner=Fleischner(
        rule="r", low_risk="a", high_risk="b", risk_signs=[], follow_up_months=3, due_date=None, flags=[], evidence=[]
    ),
    needs_review=True,
    risk=0.25,
    review_reasons=["conflict"],
    review_evidence={"conflict": [(1, 3)]},
)


def stored_records(site, report_ids) -> dict[str, Record]:
    with open_registry(site.registry_url) as registry:
        return read_records(registry, report_ids)


def test_a_record_comes_back_as_it_went_in(site):
    site.add(AWKWARD, FULL)
    site.run()
    assert list(stored_records(site, [AWKWARD, "unknown"]).values()) == list(
        site.extractor.extract(site.extractor.seen[:])
    )


def test_every_field_of_the_record_has_a_column(site):
    site.run()
    columns = set(
        site.rows("SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = 'registry'")
    )
    needed = {(part.table, name) for part in PARTS.values() for name in part.model.model_fields}
    needed |= {("reports", name) for name in REPORT_COLUMNS} | {(table, "report_id") for table in CONTRACT_TABLES}
    assert needed - columns == set(), "add a migration in sql/migrations/versions"


def test_every_table_and_view_has_a_comment(site):
    site.run()
    assert not site.rows("""
        SELECT relname FROM pg_class
        WHERE relnamespace = 'registry'::regnamespace AND relkind IN ('r', 'v') AND obj_description(oid) IS NULL
    """)


def test_nothing_is_counted_twice_or_by_accident(site):
    site.add("r1", FULL)
    site.run()
    assert site.rows('SELECT edition, n, "group", n8, group8, n9, group9 FROM registry.staging') == [
        (9, "N2a", "IIB", "N2", "IIIA", "N2a", "IIB")
    ]
    assert site.rows("SELECT assertion FROM registry.findings WHERE affirmed ORDER BY 1") == [
        ("present",),
        ("probable",),
    ]


def test_evidence_quotes_count_code_points_whatever_the_text_holds(site):
    script = says(lesion(evidence=[(5000, 5002)]))
    text = (script + "\r\n😀\0\ud800").ljust(5000) + "结节。"
    site.add("r1", text.encode("utf-8", "surrogatepass"))
    site.run()
    assert site.rows("SELECT fact, position, quote FROM registry.evidence_quotes") == [("lesions", 0, "结节")]


def test_a_fact_that_breaks_a_constraint_quarantines_its_report_alone(site):
    for number in range(5):
        site.add(f"r{number}", says(lesion("RUL", 5, solid_mm=-1 if number == 3 else 5)), patient_id="p")
    counts = site.run()
    assert (counts.stored, counts.quarantined) == (4, 1)
    assert site.rows("SELECT report_id, reason FROM registry.quarantine") == [
        ("r3", "rejected: a fact of the report breaks the registry's rule size_check")
    ]


def test_a_registry_from_a_newer_version_is_left_alone(site):
    site.run()
    site.rows("UPDATE registry.alembic_version SET version_num = '9999'")
    with pytest.raises(ConfigError, match="Upgrade ctreg"):
        site.run()


def test_the_rows_of_every_development_file_equal_what_extract_gives(site, pipeline, dev_data):
    reports = [report for path in sorted(dev_data.glob("*.jsonl")) for report in read_reports(path)]
    site.add_all(asdict(report) for report in reports)
    site.extractor = pipeline
    site.run(batch_size=200)
    expected = {record.report_id: record for record in pipeline.extract(reports)}
    assert len(expected) == len(reports) > 0
    assert stored_records(site, expected) == expected
