"""What a registrar's steps do to the registry, and what becomes of them."""

import json
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest

from extractor.errors import InputError, RefusedError
from extractor.registry.connection import open_registry
from extractor.registry.review_queue import claim_next, read_queue
from extractor.retraining.material import gather
from extractor.review.checks import settled_reasons
from extractor.review.desk import Desk, Pipelines
from extractor.runtime.pipeline import Pipeline
from extractor.tagging.entities import Entity
from tests.retraining.registrar import patients
from tests.review.registrar import CANCER, UNSTAGED, registrar, span_of, stage_of

RIB = {"structure": "chest_wall", "evidence": [span_of("The fifth rib looks odd")]}


def state_of(site, report_id="r1") -> tuple:
    columns = "review_status, reviewed_by, needs_review, review_reasons"
    return site.rows(f"SELECT {columns} FROM registry.reports WHERE report_id = '{report_id}'")[0]


def extractors_sizes(site) -> list[tuple]:
    return site.rows("SELECT record #>> '{lesions,0,long_mm}' FROM registry.extracted_records")


def test_corrections_are_what_analysts_see_survive_extraction_and_are_undone_without_trace(site, ana):
    site.add(
        "r0", "CT chest. There is a 12 mm nodule in the right upper lobe.", patient_id="p1", exam_date="2023-05-01"
    )
    site.run()
    original = site.snapshot()
    assert stage_of(site) == "T2b N2 M0 IIIA"

    ana.edit("r1", "lesions", {"long_mm": 24})
    ana.edit("r1", "nodes", None)
    assert stage_of(site) == "T1c N0 M0 IA3"
    assert site.rows("SELECT stage_group FROM registry.tumors") == [("IA3",)]
    assert site.rows("SELECT long_mm, growth_mm FROM registry.nodules WHERE patient_id = 'p1'") == [(24, 12)]
    ana.edit("r1", "invasions", RIB, at=None)
    assert stage_of(site) == "T3 N0 M0 IIB"
    assert site.rows("SELECT quote FROM registry.evidence_quotes WHERE fact = 'staging.t'") == [
        ("The fifth rib looks odd",)
    ]
    assert (state_of(site), extractors_sizes(site)) == (("corrected", "ana", False, []), [("42.0",)])

    corrected = site.snapshot()
    assert site.backfill("2020-01-01", "2030-01-01", force=True).stored == 3
    assert (site.snapshot(), extractors_sizes(site)) == (corrected, [("42.0",)])

    for _ in range(3):
        ana.take_back("r1")
    assert (site.snapshot(), extractors_sizes(site)) == (original, [])
    assert site.rows("SELECT action, made_by, undone_by FROM registry.reviews ORDER BY review_id") == [
        (action, "ana", "ana") for action in ("change", "remove", "add")
    ]


def test_a_corrected_report_follows_its_date_and_a_forced_edition(site, ana):
    ana.edit("r1", "lesions", {"long_mm": 24})
    site.edit("r1", exam_date="2025-05-01")
    site.run()
    assert stage_of(site) == "T1c N2a M0 IIB"
    site.extractor = Pipeline(edition=8)
    site.backfill("2025-05-01", "2025-05-01")
    assert stage_of(site) == "T1c N2 M0 IIIA"


def test_calling_a_lesion_a_cancer_makes_a_tumour_and_accepting_clears_the_flag(site, ana):
    assert state_of(site, "r2") == (None, None, True, ["cancer_not_staged"])
    ana.edit("r2", "lesions", {"suspicion": "primary"})
    assert site.rows("SELECT stage_group FROM registry.tumors WHERE report_id = 'r2'") == [("IIB",)]
    assert state_of(site, "r2") == ("corrected", "ana", True, ["cancer_not_staged"])
    ana.sign("r2")
    site.backfill("2024-06-01", "2024-06-01", force=True)
    assert state_of(site, "r2") == ("accepted", "ana", False, [])
    ana.take_back("r2")
    assert state_of(site, "r2")[2] is True


@pytest.mark.parametrize("change", ["amended", "addendum", "superseded"])
def test_a_changed_text_is_read_afresh_and_flagged_until_it_is_accepted(site, ana, change):
    ana.edit("r1", "lesions", {"long_mm": 24})
    report_id = "r3" if change == "superseded" else "r1"
    if change == "amended":
        site.edit("r1", text=f"{CANCER} The heart is normal.")
    elif change == "addendum":
        site.add("r3", "The heart is normal.", accession="a1", report_status="addendum")
    else:
        site.add("r3", CANCER, accession="a1", exam_date="2024-05-01", report_status="final")
    site.run()
    assert site.sizes()[report_id] == 42
    assert state_of(site, report_id) == (None, None, True, ["text_changed_since_review"])
    assert [(step.now["long_mm"], step.is_current) for step in ana.open_exam("r1").steps] == [(24, False)]
    with ana.registry.begin():
        assert [each.report_id for each in read_queue(ana.registry, "ana", 9)] == [report_id, "r2"]
    ana.sign(report_id)
    site.backfill("2024-05-01", "2024-05-01", force=True)
    assert state_of(site, report_id) == ("accepted", "ana", False, [])


def test_deleting_a_report_purges_its_steps_after_30_days(site, ana):
    ana.edit("r1", "lesions", {"long_mm": 24})
    site.delete("r1")
    site.run()
    site.run_after_days(31)
    assert site.rows("SELECT FROM registry.reviews") == extractors_sizes(site) == []


def test_tagging_changes_the_rows_and_keeps_a_registrars_values(site, ana):
    ana.edit("r1", "lesions", {"lobe": "RLL"})
    original = site.snapshot()
    ana.mark("r1", "42 mm", None)
    ana.mark("r1", "looks odd", "Met")
    assert site.rows("SELECT lobe, long_mm FROM registry.lesions WHERE report_id = 'r1'") == [("RLL", None)]
    assert site.rows("SELECT site FROM registry.metastases") == [("bone",)]
    ana.mark("r1", "odd", None)
    assert site.rows("SELECT site FROM registry.metastases") == []
    ana.take_back("r1")
    assert [each.tag for each in ana.open("r1").tagging.stored.corrections] == [None, "Met"]
    ana.take_back("r1")
    ana.take_back("r1")
    assert (site.snapshot(), ana.open("r1").tagging.stored.corrections) == (original, [])


def test_words_whose_accents_are_stored_apart_are_tagged_and_learned(site, ana, pipeline):
    (trained,) = patients(1, held_out=False)
    site.add("r3", unicodedata.normalize("NFD", "TC de tórax. Se observa quórzelia."), patient_id=trained)
    site.run()
    ana.mark("r3", "quórzelia", "Ef", "pericardial")
    assert site.rows("SELECT finding FROM registry.findings WHERE report_id = 'r3'") == [("pericardial_effusion",)]
    ana.sign("r3")
    assert gather(ana.registry, pipeline, []).training[-1][:2] == (
        "se observa quorzelia.",
        [Entity("Effusion", ((11, 20),))],
    )


def test_a_tag_that_changes_no_row_leaves_the_rows_to_the_extractor(site, ana):
    ana.mark("r1", "looks", None)
    assert (state_of(site)[0], extractors_sizes(site)) == (None, [])


def test_two_registrars_lose_nothing(site, ana):
    case = ana.open("r1")
    text_hash, seen = case.standing.text_hash, case.sheet.lesions[0].model_dump(mode="json")

    def change(changes):
        with open_registry(site.registry_url) as registry:
            Desk(registry, Pipelines(), "ben").edit_row("r1", text_hash, "lesions", seen, changes)

    with ThreadPoolExecutor() as pool:
        list(pool.map(change, [{"long_mm": 24}, {"density": "solid"}, {"margin": "smooth"}]))
    with registrar(site, "ben") as ben:
        ben.mark("r1", "looks", None)
    for stale in (
        lambda: ana.edit_row("r1", text_hash, "lesions", seen, {"long_mm": 30}),
        lambda: ana.edit_row("r1", text_hash, "lesions", seen, None),
        lambda: ana.accept("r1", case.version),
        lambda: ana.undo("r1", 1),
        lambda: ana.tag("r1", text_hash, [span_of("looks odd")], "F", None, known=[]),
    ):
        with pytest.raises(RefusedError):
            stale()
    assert site.rows("SELECT long_mm, density, margin FROM registry.lesions WHERE lobe = 'RUL'") == [
        (24, "solid", "smooth")
    ]


def test_two_registrars_are_given_different_reports_worst_first(site, ana):
    site.add("r3", f"{CANCER} Stage T1a N0 M0. Another mass of 90 mm invades the heart.")
    site.add("r4", UNSTAGED, exam_date="2020-01-01")
    site.run()
    with ana.registry.begin():
        assert [claim_next(ana.registry, name, []) for name in ("ana", "ben", "ana", "cy", "di")] == [
            "r3", "r2", "r3", "r4", None,
        ]  # fmt: skip
        assert claim_next(ana.registry, "ana", ["r3"]) is None


def test_a_value_that_breaks_a_rule_is_refused_and_a_quarantined_report_can_be_put_right(site, ana):
    site.add("r3", "CT chest. There is a 900 mm nodule in the right upper lobe.")
    site.run()
    for step in (lambda: ana.edit("r1", "lesions", {"long_mm": 420}), lambda: ana.sign("r3")):
        with pytest.raises(InputError, match="at most 350 mm"):
            step()
    assert site.rows("SELECT FROM registry.reviews") == []
    ana.edit("r3", "lesions", {"long_mm": 9})
    site.edit("r3", age=60)
    site.run()
    assert (site.statuses()["r3"], site.sizes()["r3"]) == ("ok", 9)
    ana.take_back("r3")
    assert (site.statuses()["r3"], "r3" in site.sizes()) == ("quarantined", False)


def test_an_accepted_report_trains_but_for_what_its_entities_get_wrong(site, ana, pipeline):
    (trained,), (held_out,) = patients(1, held_out=False), patients(1, held_out=True)
    site.edit("r1", patient_id=trained)
    site.edit("r2", patient_id=held_out)
    site.run()

    def material():
        return gather(ana.registry, pipeline, [])

    ana.sign("r1")
    assert len(material().training) == 5
    ana.edit("r1", "lesions", {"long_mm": 24})
    assert material().training == []
    ana.sign("r1")
    ana.edit("r2", "lesions", {"long_mm": 52})
    ana.sign("r2")
    gathered = material()
    assert [each.text for each in gathered.training] == ["an enlarged subcarinal lymph node measures 14 mm."]
    own = [each for each in gathered.gold if each.report.report_id in ("r1", "r2")]
    assert [(each.report.report_id, each.gold["lesions"][0]["long_mm"]) for each in own] == [("r2", 52)]
    assert gathered.held_out == []


def test_the_follow_up_goes_by_the_advice_that_a_registrar_writes(site, ana):
    site.add("r3", "CT chest. There is a 7 mm solid nodule in the left upper lobe.", exam_date="2024-01-10")
    site.run()

    def due() -> list[tuple]:
        return site.rows("SELECT action, due_date::text, due_by FROM registry.follow_ups WHERE report_id = 'r3'")

    ana.edit("r3", "recommendations", {"action": "ct", "latest": "6", "unit": "weeks", "evidence": [[0, 2]]}, at=None)
    assert due() == [("ct", "2024-02-21", "radiologist")]
    ana.edit("r3", "recommendations", None)
    assert due() == [("ct", "2025-01-10", "guideline")]


def test_a_doubt_about_words_is_settled_by_a_step_on_those_words(site, ana):
    doubts = json.dumps({"node_unsure": [span_of("lymph node")], "low_confidence": [span_of("looks odd")]})
    site.rows(f"UPDATE registry.reports SET review_evidence = '{doubts}' WHERE report_id = 'r1'")
    ana.edit("r1", "lesions", {"density": "solid"})
    assert settled_reasons(ana.open("r1")) <= {"tumour_unsure"}
    ana.edit("r1", "nodes", {"short_mm": 15})
    ana.mark("r1", "odd", None)
    assert settled_reasons(ana.open("r1")) >= {"node_unsure", "low_confidence"}
