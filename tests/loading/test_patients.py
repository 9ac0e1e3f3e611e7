"""Who a report is of, and what the registry knows of them."""

from datetime import date

import pytest

from extractor.errors import RefusedError
from tests.site import cancer, says, stage

CANCER = says(cancer("RUL", 35), stage=stage("IB"))


def test_a_patient_has_the_latest_details_that_any_of_their_reports_gives(site):
    site.add("r1", patient_id="p", exam_date="2020-06-01", birth_date="1950-01-02", sex="M", procedure="CT CHEST")
    site.add("r2", patient_id="p", exam_date="2021-06-01", sex="F")
    site.run()
    site.edit("r1", death_date="2022-02-03")
    site.run()
    details = (date(1950, 1, 2), "female", date(2022, 2, 3))
    assert site.rows("SELECT birth_date, sex, death_date FROM registry.patients") == [details]
    assert site.rows("SELECT age, procedure FROM registry.reports WHERE report_id = 'r1'") == [(70, "CT CHEST")]


def cancers(site) -> list[tuple]:
    return site.rows("SELECT patient_id, count(*) FROM registry.tumors GROUP BY 1 ORDER BY 1")


def test_a_merge_and_a_death_that_leave_updated_at_alone_are_found(any_site):
    any_site.add("r1", CANCER, patient_id="p", exam_date="2020-01-01")
    any_site.add("r2", CANCER, patient_id="q", exam_date="2020-03-01")
    any_site.add("recent")
    any_site.run()
    any_site.in_source("UPDATE ct_reports SET patient_id = 'p' WHERE patient_id = 'q'")
    any_site.in_source("UPDATE ct_reports SET death_date = '2021-01-01' WHERE report_id = 'r1'")
    any_site.run()
    assert cancers(any_site) == [("p", 1)]
    assert any_site.rows("SELECT patient_id, death_date FROM registry.patients") == [("p", date(2021, 1, 1))]
    assert any_site.run().unchanged == 1


def test_reports_under_a_placeholder_id_stand_alone(site):
    ids = ["0", "000000", "UNK", "-1", "007"] * 2
    site.add_all({"report_id": f"r{place}", "text": CANCER, "patient_id": each} for place, each in enumerate(ids))
    site.run()
    assert cancers(site) == [("007", 1), (None, 8)]


def test_an_id_is_no_patient_while_it_is_on_too_many_exams(site):
    site.add_all({"report_id": f"r{number}", "text": CANCER, "patient_id": "ED1"} for number in range(50))
    site.run()
    assert cancers(site) == [("ED1", 1)]
    for count in (51, 52):
        site.add(f"r{count}", CANCER, patient_id="ED1")
        site.run()
        assert (cancers(site), site.rows("SELECT FROM registry.patients")) == ([(None, count)], [])
    site.edit("r51", patient_id="p")
    site.delete("r52")
    site.run()
    assert cancers(site) == [("ED1", 1), ("p", 1)]
    assert site.snapshot() == site.snapshot_of_a_clean_load()


def test_an_id_with_four_birth_dates_is_no_patient(site):
    for year in range(1950, 1954):
        site.add(f"r{year}", CANCER, patient_id="ED1", birth_date=f"{year}-05-05")
    site.run()
    assert cancers(site) == [(None, 4)]
    site.edit("r1950", patient_id="p")
    site.run()
    assert site.rows("SELECT * FROM registry.patient_merges") == []


def test_a_column_that_is_gone_stops_the_run(site):
    site.add("r1", CANCER, patient_id="p", exam_date="2020-01-01")
    site.backfill("2020-01-01", "2020-01-01")
    site.in_source("ALTER TABLE ct_reports RENAME patient_id TO mrn")
    with pytest.raises(RefusedError, match="no longer has a column for patient_id"):
        site.run(rebind=True)
    for column, patient in [("mrn", "p"), ("", None)]:
        site.config = {"columns": {"patient_id": column}}
        site.run()
        assert cancers(site) == [(patient, 1)]


def test_a_column_that_has_gone_blank_is_held_back(site):
    site.add_all({"report_id": f"r{number}", "text": CANCER, "patient_id": "p"} for number in range(11))
    site.run()
    site.in_source("UPDATE ct_reports SET patient_id = NULL")
    with pytest.raises(RefusedError, match="held back"):
        site.run()
    assert cancers(site) == [("p", 1)]
