"""No later row or version takes a report's facts away unless it has something to put in their place."""

from contextlib import nullcontext

import pytest

from extractor.errors import RefusedError
from extractor.loading import remedies
from tests.site import says, sized

MASS = "CT chest. There is a 42 mm mass in the right upper lobe, consistent with lung cancer."
ABDOMEN = "CT abdomen and pelvis. The liver, spleen and kidneys are normal. No free fluid."


def test_later_rows_that_are_no_chest_report_leave_the_cancer(site, pipeline):
    site.extractor = pipeline
    later = {"empty": "", "abdomen": ABDOMEN, "phoned": "Results were phoned to the referring doctor."}
    site.add_all({"report_id": name, "text": MASS, "accession": name} for name in (*later, "garbled"))
    site.run()
    site.add_all({"report_id": f"{name}-2", "text": text, "accession": name} for name, text in later.items())
    site.add("garbled-2", "\ufffd" * 90, accession="garbled", report_status="addendum")
    site.run()
    assert site.rows("SELECT count(*) FROM registry.tumors") == [(4,)]
    assert [site.statuses()[f"{name}-2"] for name in ("empty", "abdomen", "garbled")] == ["quarantined"] * 3
    assert site.backfill("2020-01-01", "2030-01-01").stored == site.run(full=True).stored == 0
    assert site.snapshot() == site.snapshot_of_a_clean_load()


def test_an_addendum_overrides_where_findings_and_impression_are_apart(site, pipeline):
    site.extractor = pipeline
    site.config = {"columns": {"findings": "indication", "impression": "text", "indication": ""}}
    findings = "42 mm spiculated mass in the right upper lobe. Enlarged left hilar lymph node, 14 mm."
    site.add("r1", "Primary lung cancer.", indication=findings, accession="A")
    site.add("r2", None, indication="The mass is in the left upper lobe.", accession="A", report_status="addendum")
    site.run()
    assert site.rows("SELECT lobe, long_mm FROM registry.lesions") == [("LUL", 42)]
    assert site.rows("SELECT n FROM registry.staging") == [("N1",)]
    assert site.rows("SELECT text FROM registry.joined_texts")[0][0].count("Findings:") == 1


def test_an_addendum_that_is_cancelled_and_blanked_leaves_its_report(site):
    site.add("r1", sized(5), accession="A", report_status="final")
    site.add("r2", "It is solid.", accession="A", report_status="addendum")
    site.run()
    for _ in range(2):
        site.edit("r2", report_status="cancelled", text="")
        site.run()
        assert site.statuses() == {"r1": "ok", "r2": "cancelled"}


def test_an_accession_on_many_reports_ties_only_one_patient_s_of_one_day(site):
    shared = {"text": sized(5), "accession": "CT"}
    site.add_all({"report_id": f"r{number}", **shared} for number in range(45))
    site.add("body", patient_id="p", **shared)
    site.run()
    site.add_all({"report_id": f"r{number}", **shared} for number in range(45, 60))
    site.add("z", "It is solid.", patient_id="p", accession="CT", report_status="addendum")
    site.run(batch_size=8)
    assert {name: status for name, status in site.statuses().items() if status != "ok"} == {"z": "joined"}


@pytest.mark.parametrize(
    "loss",
    [{"text": says(status="quarantined", reason="garbled: scripted")}, {"text": "Unavailable."}, {"exam_date": "soon"}],
    ids=["garbled", "placeholder", "unreadable field"],
)
def test_one_report_that_turns_unreadable_keeps_its_facts_and_fails_the_run_until_released(site, loss):
    site.add("r1", sized(5))
    site.run()
    site.edit("r1", **loss)
    site.add("r2", sized(6))
    for _ in range(2):
        with pytest.raises(RefusedError, match="held back"):
            site.run()
    assert site.sizes() == {"r1": 5, "r2": 6}
    assert site.rows("SELECT reports, left(reason, 9) FROM registry.held_batches") == [(1, "text_lost")]
    remedies.release(site.registry_url, site.extractor)
    site.run()
    assert site.sizes() == {"r2": 6}


def test_a_blanked_addendum_is_held_until_its_text_is_back(site):
    site.add("r1", sized(5), accession="A")
    site.add("r2", "It is in the left lung.", accession="A", report_status="addendum")
    site.run()
    before = site.snapshot()
    site.edit("r2", text=None)
    with pytest.raises(RefusedError, match="held back"):
        site.run()
    site.edit("r2", text="It is in the left lung.")
    site.run()
    assert site.snapshot() == before


@pytest.mark.parametrize(
    ("edit", "is_held"),
    [
        ({"indication": None}, True),
        ({"text": " "}, True),
        ({"indication": MASS[:28], "text": None}, True),
        ({"text": "Benign lung nodule."}, False),
        ({"indication": "The lungs are clear.", "text": None}, False),
    ],
    ids=["no findings", "no impression", "cut off", "reworded", "rewritten"],
)
def test_a_report_that_loses_a_part_is_held(site, edit, is_held):
    site.config = {"columns": {"findings": "indication", "impression": "text", "indication": ""}}
    site.add("r1", "Primary lung cancer.", indication=MASS)
    site.run()
    site.edit("r1", **edit)
    with pytest.raises(RefusedError, match="held by text_lost") if is_held else nullcontext():
        assert site.run().stored == 1
