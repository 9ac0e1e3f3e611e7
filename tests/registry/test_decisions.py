"""People's decisions on cases and follow-ups, and what they outlive."""

from datetime import date

import pytest

from extractor.errors import InputError, RefusedError
from extractor.registry import decisions
from extractor.registry.connection import open_registry, writing
from tests.site import Site, cancer, lesion, says, stage

CANCER = says(cancer("RUL", 25), stage=stage("IA3"))


def decide(site: Site, function, *arguments, **options):
    with open_registry(site.registry_url) as registry, writing(registry):
        return function(registry, *arguments, **options)


def case_id(site: Site, lobe: str = "RUL") -> str:
    return site.rows(f"SELECT case_id FROM registry.cases WHERE lobe = '{lobe}'")[0][0]


def standing(site: Site) -> list[tuple]:
    return site.rows("""
        SELECT c.patient_id, c.lobe, c.status, decided_by, t.status, c.patient_id IN (
            SELECT patient_id FROM registry.overdue_follow_ups)
        FROM registry.cases c LEFT JOIN registry.tumors t USING (case_id) ORDER BY 1, 2
    """)


def test_each_decision_takes_effect_and_can_be_taken_back(site):
    site.add("r1", CANCER, patient_id="p", exam_date="2024-01-10")
    site.run()
    suspected = [("p", "RUL", "suspected", None, "suspected", True)]
    assert standing(site) == suspected
    confirmed = decide(site, decisions.confirm_case, case_id(site), "ana", on=date(2024, 2, 9))
    assert standing(site) == [("p", "RUL", "confirmed", "ana", "confirmed", False)]
    assert site.rows("SELECT days_to_diagnosis FROM registry.cases") == [(30,)]
    ruled_out = decide(site, decisions.rule_out_case, case_id(site), "ben", "Granuloma at resection")
    assert standing(site) == [("p", "RUL", "ruled_out", "ben", None, False)]
    assert site.rows("SELECT cancer_count, first_stage, latest_stage FROM registry.patients") == [(0, None, None)]
    decide(site, decisions.take_back, ruled_out, "ana")
    assert standing(site)[0][2:4] == ("confirmed", "ana")
    decide(site, decisions.take_back, confirmed, "ana")
    assert standing(site) == suspected

    closed = decide(site, decisions.close_follow_up, "r1", "nav", "Moved away")
    assert standing(site) == [("p", "RUL", "suspected", None, "suspected", False)]
    assert site.rows("SELECT closed_by, decision_id FROM registry.follow_ups") == [("navigator", closed)]
    for function, arguments, error in [
        (decisions.close_follow_up, ("r1", "nav", "Again"), RefusedError),
        (decisions.close_follow_up, ("r1", "nav", " "), InputError),
        (decisions.close_follow_up, ("r9", "nav", "Unknown"), InputError),
        (decisions.confirm_case, ("no id", "ana"), InputError),
        (decisions.confirm_case, (case_id(site), "ana", None, date.max), InputError),
        (decisions.take_back, (confirmed, "ana"), RefusedError),
    ]:
        with pytest.raises(error):
            decide(site, function, *arguments)
    decide(site, decisions.take_back, closed, "nav")
    assert standing(site) == suspected
    logged = decide(site, decisions.read_decisions, "p")
    assert [(each.kind, each.reason, each.undone_by) for each in logged] == [
        ("confirm", None, "ana"),
        ("rule_out", "Granuloma at resection", "ana"),
        ("close_work_up", "Moved away", "nav"),
    ]


def test_a_decision_follows_its_lesion_through_changes_and_goes_with_its_reports(site):
    site.add("r1", CANCER, exam_date="2024-01-10", accession="A", report_status="final")
    site.run()
    decide(site, decisions.confirm_case, case_id(site), "ana")
    confirmed = ("confirmed", "ana", "confirmed")

    site.edit("r1", patient_id="p")
    site.add("r0", says(lesion("LLL", 45)), patient_id="p", exam_date="2023-01-10")
    site.run()
    assert [row[1:5] for row in standing(site)] == [("LLL", "suspected", None, None), ("RUL", *confirmed)]

    # Another patient id, and a later version of the report that no longer suspects the nodule.
    site.edit("r1", patient_id="q")
    site.add(
        "r2", says(lesion("RML", 24)), patient_id="q", exam_date="2024-01-10", accession="A", report_status="final"
    )
    site.run()
    assert standing(site)[1][:5] == ("q", "RML", *confirmed)

    site.delete("r1")
    site.delete("r2")
    site.run()
    site.run_after_days(29)
    site.add("r1", CANCER, patient_id="q", exam_date="2024-01-10")
    site.run_after_days(0)
    assert standing(site)[1][2:5] == confirmed
    site.delete("r1")
    site.run()
    site.run_after_days(31)
    assert site.rows("SELECT * FROM registry.decisions") == []
