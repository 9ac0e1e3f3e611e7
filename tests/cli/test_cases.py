"""Outcomes and decisions from the command line, and what they outlive."""

from datetime import date

import pytest
from openpyxl import Workbook

from extractor.errors import InputError, RefusedError
from extractor.source.outcome_tables import rows_of_file
from extractor.source.outcomes import GivenOutcome, read_outcomes
from tests.retraining.registrar import ctreg
from tests.review.registrar import registrar
from tests.site import cancer, says, stage

CANCER = says(cancer("RUL", 25), stage=stage("IA3"))
BOTH = says(cancer("RUL", 25), cancer("LLL", 15), stage=stage("IA3"))
HEADER = "patient_id,date,result,side,lobe,morphology\n"


def statuses(site) -> list[tuple]:
    return site.rows("SELECT patient_id, lobe, status, morphology FROM registry.cases ORDER BY 1, 2")


@pytest.fixture
def imported(site, tmp_path):
    def run(rows: str, *options: str) -> str:
        (file := tmp_path / "outcomes.csv").write_text(HEADER + rows, encoding="utf-8")
        return ctreg(site, "outcomes", "import", file, *options)

    return run


def test_a_list_can_be_imported_again_corrected_and_removed(site, imported):
    site.add("r1", CANCER, patient_id="007", exam_date="2024-01-10")
    site.add("r2", BOTH, patient_id="two", exam_date="2024-01-10")
    site.run()
    printed = imported("007,2024-02-01,benign,,,\ntwo,2024-02-01,confirmed,,,\nnobody,2024-02-01,benign,,,\n")
    assert printed.startswith("3 added, 0 unchanged, 0 removed.\n2 of the registry's outcomes fit no one case")
    assert [row[2] for row in statuses(site)] == ["ruled_out", "suspected", "suspected"]
    assert "007" not in ctreg(site, "outcomes", "list", "--unmatched")

    rows = "007,2024-02-01,confirmed,,,8140/3\ntwo,2024-02-01,confirmed,left,,\n"
    assert imported(rows).startswith("2 added, 0 unchanged, 1 removed.")
    assert imported(rows, "--replace") == "0 added, 2 unchanged, 2 removed.\n"
    assert statuses(site) == [
        ("007", "RUL", "confirmed", "8140/3"),
        ("two", "LLL", "confirmed", None),
        ("two", "RUL", "suspected", None),
    ]
    with pytest.raises(RefusedError):
        imported("", "--replace")
    with pytest.raises(InputError):
        ctreg(site, "outcomes", "remove", 4, 99)
    ctreg(site, "outcomes", "remove", 4)
    assert statuses(site)[0] == ("007", "RUL", "suspected", None)


def test_outcomes_from_a_query_follow_a_patient_through_merges(site):
    site.add("r1", CANCER, patient_id="a", exam_date="2024-01-10")
    site.add("r2", "Clear lungs.", patient_id="a", exam_date="2020-01-10")
    site.run()
    site.in_source("CREATE TABLE pathology AS SELECT 'a' AS mrn, '2024-02-01 09:30' AS signed, 'Malignant' AS result")
    query = ("--source", site.source_url, "--query", "SELECT * FROM pathology -- at 09:30", "--column", "date=signed")
    ctreg(site, "outcomes", "import", *query)
    for changes, expected in [
        ({"r1": "b"}, ("b", "suspected")),  # only misfiled, since the patient still has a report
        ({"r2": "b"}, ("b", "confirmed")),
        ({"r1": "c", "r2": "c"}, ("c", "confirmed")),
        ({"r2": "a"}, ("c", "suspected")),  # the merge was a mistake
    ]:
        for report_id, patient_id in changes.items():
            site.edit(report_id, patient_id=patient_id)
        site.run()
        assert site.rows("SELECT patient_id, status FROM registry.cases") == [expected]
    with pytest.raises(InputError, match="refused the query"):
        ctreg(site, "outcomes", "import", "--source", site.source_url, "--query", "DELETE FROM ct_reports")


def test_decisions_from_the_command_line(site):
    site.add("r1", CANCER, patient_id="p", exam_date="2024-01-10")
    site.add("r2", BOTH, patient_id="two", exam_date="2024-01-10")
    site.run()
    assert ctreg(site, "cases", "confirm", "p", "--by", "ana", "--on", "2024-01-20") == "Confirmed, as decision 1.\n"
    assert "ana" in ctreg(site, "cases", "list", "--status", "confirmed")
    with pytest.raises(InputError, match="has 2 cases"):
        ctreg(site, "cases", "rule-out", "two")
    left = next(line for line in ctreg(site, "cases", "list", "--patient", "two").splitlines() if "LLL" in line)
    ctreg(site, "cases", "rule-out", left.split()[0])
    assert site.rows("SELECT patient_id FROM registry.overdue_follow_ups") == [("two",)]
    ctreg(site, "cases", "close", "r2", "--reason", "Declined \x1b[31mbiopsy")
    assert site.rows("SELECT patient_id FROM registry.overdue_follow_ups") == []
    ctreg(site, "cases", "take-back", 2, "--by", "ben")
    assert [row[2] for row in statuses(site)] == ["confirmed", "suspected", "suspected"]
    listed = ctreg(site, "cases", "decisions", "two")
    assert "ben" in listed and "Declined" in listed and "\x1b" not in listed


def test_decisions_and_advice_outlive_a_registrars_corrections(site, pipeline):
    site.extractor = pipeline
    text = "CT chest. A 45 mm mass in the right upper lobe. A 35 mm mass in the left lower lobe. Biopsy is recommended."
    site.add("r1", text, patient_id="p", exam_date="2024-01-10")
    site.run()
    ctreg(site, "cases", "rule-out", site.rows("SELECT case_id FROM registry.cases WHERE lobe = 'RUL'")[0][0])
    with registrar(site, "ana") as ana:
        ana.edit("r1", "lesions", {"lobe": "RML", "long_mm": 62})
        assert [row[1:3] for row in statuses(site)] == [("LLL", "suspected"), ("RML", "ruled_out")]
        ana.edit("r1", "lesions", None)
        assert [row[1:3] for row in statuses(site)] == [("LLL", "suspected")]
        ana.take_back("r1")
    site.backfill(force=True)
    assert [row[1:3] for row in statuses(site)] == [("LLL", "suspected"), ("RML", "ruled_out")]
    assert site.rows("SELECT action FROM registry.recommendations") == [("biopsy",)]


def test_a_list_is_read_in_a_hospitals_own_words(tmp_path):
    expected = [GivenOutcome("007", date(2024, 2, 13), "confirmed", "right", "RUL", "8140/3")]
    (chinese := tmp_path / "a.tsv").write_text(
        "患者编号\t日期\t结果\t肺叶\t形态学编码\n007\t2024年2月13日\t恶性\t右肺上叶\tM81403\n", encoding="gb18030"
    )
    (spanish := tmp_path / "b.csv").write_text(
        "\nNHC;Fecha;Resultado;Lóbulo;Morfología\n007;13/02/2024;Maligno;LSD;8140/3\n;;\n", encoding="utf-8-sig"
    )
    workbook = Workbook()
    workbook.active.append(["MRN", "Date", "Result", "Side", "Lobe", "Morphology"])
    workbook.active.append([7, date(2024, 2, 13), "confirmed", "R", "rul", 81403])
    workbook.active["A2"].number_format = "000"
    workbook.save(excel := tmp_path / "c.xlsx")
    for file in (chinese, spanish, excel):
        assert read_outcomes(rows_of_file(file), file.name) == expected


@pytest.mark.parametrize(
    ("row", "fault"),
    [
        (",2024-02-01,benign", "no patient_id"),
        ("p,01/02/2024,benign", "--date-order"),
        ("p,2999-02-01,benign", "date must be"),
        ("p,2024-02-01,", "no result"),
        ("p,2024-02-01,malignant?", "result must be"),
        ("p,2024-02-01,benign,left,RUL", "not on its side"),
        ("p,2024-02-01,confirmed,,,adenocarcinoma", "ICD-O-3"),
        ("p,2024-02-01,confirmed,,,8140/6", "metastasis"),
        ("p,2024-02-01,confirmed,,,,8140/3", "more cells"),
    ],
)
def test_a_bad_row_refuses_the_list_and_is_named(row, fault):
    rows = [line.split(",") for line in f"{HEADER}q,2024-02-01,benign\n{row}".splitlines()]
    with pytest.raises(InputError, match=f"row 3: .*{fault}"):
        read_outcomes(rows, "list")
