import hashlib
import hmac
import json
import re
from datetime import date
from pathlib import Path

import pytest

from extractor.analysis.deidentified import RULES, TREATMENTS
from extractor.analysis.dictionary import read_dictionary
from extractor.analysis.snapshot import snapshot
from extractor.analysis.tables import COUNTING, REPORTED
from extractor.errors import ConfigError, InputError
from extractor.resources import SQL
from tests.analysis.test_export import read
from tests.site import MARKER
from tests.standards import ward as scripted
from tests.standards.validators import resources_in, rows_in
from tests.standards.ward import planted

KEY = "0123456789abcdef0123456789abcdef"
UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"


def pseudonym(kind: str, name: str) -> str:
    key = hashlib.sha256(KEY.encode()).digest()
    return hmac.new(key, f"{kind}:{planted(name)}".encode(), "sha256").hexdigest()[:32]


@pytest.fixture
def hidden(exported, tmp_path):
    (key := tmp_path / "key").write_text(f"{KEY}\r\n", encoding="utf-8-sig")
    return lambda site, form, *options, **where: exported(
        site, form, "--deidentify", "--key-file", key, *options, **where
    )


@pytest.fixture
def answer(ward, hidden, tmp_path):
    def rows(query: str) -> list[dict]:
        (tmp_path / "answer.sql").write_text(query)
        return rows_in(hidden(ward, "csv", "--query", tmp_path / "answer.sql") / "answer.csv")

    return rows


def all_of(folder: Path, form: str) -> str:
    return json.dumps(resources_in(folder) if form == "fhir" else read(folder), default=str)


def test_every_table_and_column_is_classified(ward):
    """If this fails, say in schemas/exports/deidentify.toml what a de-identified export does with the new one."""
    with snapshot(ward.registry_url) as connection:
        stored = read_dictionary(connection)
    assert sorted([*TREATMENTS, *RULES["omitted_tables"]]) == sorted([*COUNTING, *REPORTED])
    columns = {(table, each.name): each.type for table in TREATMENTS for each in stored[table].columns}
    assert columns.keys() == {(table, column) for table, treated in TREATMENTS.items() for column in treated}
    kept = {place: kind for place, kind in columns.items() if TREATMENTS[place[0]][place[1]] == "keep"}
    assert [place for place, kind in kept.items() if re.search("date|time|uuid|json", kind)] == []
    assert [place for place in kept if re.search("_ids?$", place[1])] == []


@pytest.mark.parametrize("form", ["csv", "xlsx", "parquet", "fhir", "omop"])
def test_no_planted_id_and_no_true_uuid_appears_anywhere(ward, exported, hidden, form):
    plain, safe = all_of(exported(ward, "csv"), "csv"), all_of(hidden(ward, form), form)
    if form == "fhir":
        plain += all_of(exported(ward, "fhir"), form)
    assert MARKER in plain and MARKER.lower() in plain
    assert MARKER.lower() not in safe.lower() and KEY not in safe
    assert set(re.findall(UUID, plain)).isdisjoint(re.findall(UUID, safe))
    assert pseudonym("patient", "ana") in safe and "kidney" in safe


def test_every_date_of_a_patient_moves_by_the_same_days_and_tables_still_join(ward, exported, hidden):
    plain, safe = read(exported(ward, "parquet")), read(hidden(ward, "parquet"))
    shifts = []
    for name, report in (("ana", "a"), ("cy", "c"), ("old", "d"), ("nobody", "f")):
        reports = [f"{report}{turn}" for turn in "123"] + ["i1"] * (name == "ana")
        true = {planted(each) for each in (name, *reports)}
        false = {pseudonym("patient", name), *(pseudonym("report", each) for each in reports)}
        moves = set()
        for table, treated in TREATMENTS.items():
            for column in (column for column, treatment in treated.items() if treatment == "date"):
                before, after = (
                    sorted(
                        row[column]
                        for row in rows
                        if row[column] and ids & {row.get("patient_id"), row.get("report_id")}
                    )
                    for rows, ids in ((plain[table], true), (safe[table], false))
                )
                moves |= {(old - new).days for old, new in zip(before, after, strict=True)}
        (shift,) = moves
        shifts.append(shift)
    assert len(set(shifts)) == 4 and all(1 <= shift <= 365 for shift in shifts)
    (ana,) = [row for row in safe["patients"] if row["sex"] == "female"]
    assert (date(1950, 6, 15) - ana["birth_date"]).days == shifts[0]
    (case,) = [row for row in safe["cases"] if row["patient_id"] == ana["patient_id"]]
    assert json.loads(case["outcome_ids"]) == [safe["outcomes"][0]["outcome_id"]] != ["1"]
    assert case["tumor_id"] in [row["tumor_id"] for row in safe["tumors"]]
    assert (ids := [row["report_id"] for row in safe["reports"]]) == sorted(ids)
    assert "days_overdue" not in safe["overdue_follow_ups"][0]
    assert json.loads(safe["staging"][0]["t_reason"]).keys() == {"rule", "hedged"}
    assert "C34.0" in [row["icd_o_3_site"] for row in safe["lesions"]]


def test_nothing_tells_an_age_over_89(ward, hidden):
    reports = {row["report_id"]: row for row in rows_in(hidden(ward, "csv", "--table", "reports") / "reports.csv")}
    rows = [reports[pseudonym("report", name)] for name in ("d1", "d2", "f1", "b1")]
    assert [(row["age"], row["birth_date"]) for row in rows] == [("", ""), ("90", ""), ("90", ""), ("61", "")]
    people = [each for each in resources_in(hidden(ward, "fhir")) if each["resourceType"] == "Patient"]
    assert [each["gender"] for each in people if "birthDate" in each] == ["female"]
    (old,) = [
        row for row in rows_in(hidden(ward, "omop") / "person.csv") if pseudonym("patient", "old") in row.values()
    ]
    assert (int(old["year_of_birth"]), old["month_of_birth"]) == (int(rows[1]["exam_date"][:4]) - 90, "")


def test_new_columns_and_members_are_left_out_and_a_merged_patient_stays_one(site, hidden):
    scripted.fill(site).rows(f"""
        ALTER TABLE registry.reports ADD surname text DEFAULT '{MARKER}';
        UPDATE registry.stage_editions SET t_reason = t_reason || jsonb_build_object('report', report_id);
        UPDATE registry.outcomes SET patient_id = 'former'
    """)
    folder = hidden(site, "csv")
    assert not re.search(f"{MARKER}|surname", all_of(folder, "csv"))
    assert rows_in(folder / "outcomes.csv")[0]["patient_id"] == pseudonym("patient", "ana")


def test_a_query_sees_only_deidentified_rows(answer):
    (row,) = answer("""
        WITH dead AS (SELECT * FROM "registry"."patients" WHERE death_date IS NOT NULL)
        SELECT 'id ' || upper(patient_id) AS label, to_json(dead) AS whole, array_agg(r.accession) AS accessions,
               registry.major_stage(first_stage) AS stage, count(*) AS reports, min(r.exam_date)::text AS day
        FROM dead JOIN Registry.Reports r USING (patient_id) GROUP BY patient_id, first_stage, dead.*; -- 100%
    """)
    assert (row["label"], row["stage"], row["reports"]) == (f"id {pseudonym('patient', 'ana').upper()}", "I", "4")
    assert MARKER not in str(row) and pseudonym("accession", "acca1") in row["accessions"] and row["day"] < "2020-03-01"
    assert answer((SQL / "examples" / "metastatic_sites.sql").read_text())[0]["cancers"] == "1"


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT text FROM report_texts", "reaches (source_reports|joined_texts) as it is stored"),
        (
            "WITH exams AS MATERIALIZED (SELECT * FROM registry.source_reports) SELECT * FROM exams",
            "reaches source_rep",
        ),
        ("SELECT (SELECT max(patient_id) FROM tumor_cases) FROM tumors", "reaches tumor_cases"),
        ("SELECT * FROM registry.overdue_follow_ups(grace_days => 1)", "reaches (overdue_)?follow_ups"),
        ("SELECT * FROM registry /* the schema */ .patients", "reaches patients"),
        ("SELECT table_to_xml('reports', true, true, '')", "reaches table_to_xml"),
        ("SELECT reviewed_by FROM reports", 'de-identified columns: column "reviewed_by" does not exist'),
    ],
)
def test_a_query_that_reads_anything_else_is_refused(answer, query, message):
    with pytest.raises(InputError, match=message):
        answer(query)


def test_the_key_decides_the_pseudonyms(ward, exported, hidden, tmp_path):
    def patients(folder: Path) -> set[str]:
        return {row["patient_id"] for row in rows_in(folder / "patients.csv")}

    first = patients(exported(ward, "csv", "--deidentify", "--table", "patients"))
    key = tmp_path / "home" / "deidentify.key"
    assert f"Made the key {key}" in exported.said and key.stat().st_mode & 0o777 == 0o600
    assert patients(exported(ward, "csv", "--deidentify", "--table", "patients")) == first
    assert "Made" not in exported.said and first.isdisjoint(patients(hidden(ward, "csv", "--table", "patients")))
    key.write_text("secret")
    with pytest.raises(ConfigError, match="too short"):
        exported(ward, "csv", "--deidentify")


@pytest.mark.parametrize("form", ["csv", "fhir"])
def test_a_deidentified_folder_holds_nothing_else(ward, exported, hidden, form):
    hidden(ward, form, into=hidden(ward, form))
    with pytest.raises(ConfigError, match="is no part of this de-identified export"):
        hidden(ward, form, into=exported(ward, "omop"))
