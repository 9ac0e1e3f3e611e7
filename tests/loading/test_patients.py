"""Who a report is of, and what the registry knows of them."""

from datetime import date


def test_a_patient_has_the_latest_details_that_any_of_their_reports_gives(site):
    site.add("r1", patient_id="p", exam_date="2020-06-01", birth_date="1950-01-02", sex="M", procedure="CT CHEST")
    site.add("r2", patient_id="p", exam_date="2021-06-01", sex="F")
    site.run()
    site.edit("r1", death_date="2022-02-03")
    site.run()
    details = (date(1950, 1, 2), "female", date(2022, 2, 3))
    assert site.rows("SELECT birth_date, sex, death_date FROM registry.patients") == [details]
    assert site.rows("SELECT age, procedure FROM registry.reports WHERE report_id = 'r1'") == [(70, "CT CHEST")]
