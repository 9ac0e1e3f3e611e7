"""An audit of a registry, from the draw to its pages, with the shipped model and the review page's own calls."""

import json

import pytest

from extractor.errors import InputError, RefusedError
from extractor.retraining.material import gather
from extractor.review import server
from extractor.review.queue import AuditQueue
from tests.retraining.registrar import MEANING, ctreg, patients
from tests.review.registrar import CANCER, PIPELINES, TOKEN, registrar
from tests.site import MARKER

NODULE = "CT chest. There is a 5 mm nodule in the right upper lobe. Brontavex is seen."
CLEAR = f"CT chest. The lungs are clear. {MARKER}."
TEXTS = {"cancer": (CANCER, 4), "nodule": (NODULE, 6), "clear": (CLEAR, 12)}


@pytest.fixture
def site(site, pipeline):
    site.extractor = pipeline
    reports = [(f"{kind}{number}", text) for kind, (text, count) in TEXTS.items() for number in range(count)]
    owners = patients(len(reports), held_out=False)
    site.add_all({"report_id": name, "text": text, "patient_id": next(owners)} for name, text in reports)
    site.run()
    return site


@pytest.fixture
def ana(site):
    with registrar(site, "ana") as desk:
        yield desk


@pytest.fixture
def call(ana):
    """A call of the page that `ctreg review --audit` serves."""
    client = server.create_app(ana.registry.engine, PIPELINES, "ana", TOKEN, queue=AuditQueue()).test_client()
    return lambda **body: client.post("/call", json=body, headers={"X-Token": TOKEN}).json


def sample(site, kind: str = "") -> list[str]:
    rows = site.rows("""
        SELECT report_id FROM registry.audit_reports
        WHERE audit_id = (SELECT max(audit_id) FROM registry.audits) ORDER BY position
    """)
    return [name for (name,) in rows if name.startswith(kind)]


def read(call, ana, *report_ids: str) -> dict:
    for report_id in report_ids:
        answer = call(action="accept", report_id=report_id, version=ana.open(report_id).version)
    return answer


def result(site, *options: str) -> dict:
    return json.loads(ctreg(site, "audit", "report", "--json", *options))


def value(found: dict, measure: str, of: str = "scores") -> float:
    return found[of]["measures"][measure]["value"]


def test_a_seed_draws_one_sample_whatever_registrars_have_mended(site, ana):
    with pytest.raises(InputError, match="has no audit"):
        ctreg(site, "review", "--audit")
    with pytest.raises(InputError, match="between those dates"):
        ctreg(site, "audit", "draw", "--from", "2024-01-01")
    planned = ctreg(site, "audit", "draw", "--size", 6, "--dry-run")
    assert ("6 of 22 exams" in planned, "Sensitivity" in planned, sample(site)) == (True, True, [])

    ctreg(site, "audit", "draw", "--size", 6, "--seed", 7)
    first = sample(site)
    assert [len(sample(site, kind)) for kind in TEXTS] == [2, 2, 2]
    ana.edit(sample(site, "nodule")[0], "lesions", {"long_mm": 25, "suspicion": "primary"})
    ctreg(site, "audit", "draw", "--size", 6, "--seed", 7)
    assert sample(site) == first
    ctreg(site, "audit", "draw", "--size", 6)
    assert sample(site) != first
    assert "Discarded audit 3" in ctreg(site, "audit", "discard")
    assert sample(site) == first


def test_the_estimate_stays_right_through_skips_other_reviews_deletions_and_new_runs(site, ana, call, page, tmp_path):
    ctreg(site, "audit", "draw", "--size", 6)
    cancers, nodules, clear = (sample(site, kind) for kind in TEXTS)
    opened = call(action="next")
    assert (opened["report"]["report_id"], "6 to audit" in opened["queue"]) == (sample(site)[0], True)

    # From the ordinary queue, neither a report of the sample nor any other counts.
    outsider = next(f"cancer{number}" for number in range(4) if f"cancer{number}" not in cancers)
    for report_id in (outsider, cancers[0]):
        ana.edit(report_id, "lesions", {"long_mm": 60})
        ana.sign(report_id)
    read(call, ana, outsider, cancers[1], nodules[0], clear[0])
    found = result(site)
    assert (found["scores"], found["unread"], found["waiting"]) == (None, 3, 1)
    assert "no figures until" in ctreg(site, "audit", "report", "-o", tmp_path / "early.html")
    with pytest.raises(RefusedError, match="have been read"):
        ctreg(site, "audit", "discard")

    read(call, ana, cancers[0])
    assert [value(result(site), name) for name in ("t", "n", "sensitivity")] == [0.5, 1, 1]
    ana.edit(nodules[1], "lesions", {"suspicion": "primary"})
    assert "The audit is read" in read(call, ana, nodules[1], clear[1])["html"]
    whole = result(site)
    assert value(whole, "sensitivity") == pytest.approx(4 / (4 + 6 / 2))
    site.backfill(force=True)
    assert result(site) == whole

    ctreg(site, "audit", "report", "-o", tmp_path / "audit.html")
    ctreg(site, "summary", "-o", tmp_path / "summary.html")
    for name in ("summary.html", "audit.html"):
        page.goto((tmp_path / name).as_uri())
        assert "57.1%" in page.inner_text("#measure-sensitivity")
        assert not [word for word in (MARKER, "right upper", *sample(site)) if word in page.content()]
    assert page.locator("#confusion .differs b").all_inner_texts() == ["1"]

    # One of the two sampled cancers goes, and so stands for half of the four.
    site.delete(cancers[0])
    site.run(full=True)
    assert [value(result(site), name) for name in ("t", "sensitivity")] == [1, pytest.approx(2 / (2 + 3))]
    ana.take_back(nodules[1])
    assert (value(result(site), "sensitivity"), call(action="next")["report"]["report_id"]) == (1, nodules[1])


def test_a_newer_model_is_scored_with_no_new_reading_and_no_help_from_the_audit(site, ana, call, pipeline):
    ctreg(site, "audit", "draw", "--size", 6)
    cancers, nodules, clear = (sample(site, kind) for kind in TEXTS)
    # As an older model would have stored it.
    site.rows(f"UPDATE registry.stage_editions SET n = 'N0' WHERE report_id = '{cancers[0]}'")
    ctreg(site, "correct", nodules[0], "--words", "brontavex", *MEANING)
    read(call, ana, *sample(site))
    site.edit(clear[1], text=CANCER)
    site.run()

    found = result(site, "--model", "shipped")
    assert (value(found, "n"), value(found, "n", "rescored"), value(found, "ppv", "rescored")) == (0.5, 1, 1)
    assert (found["rescored"]["stages_mended"], found["rescored"]["stages_broken"]) == (1, 0)
    assert found["rescored"]["versions"] == [f"{pipeline.model_version}/{pipeline.rules_version}"]  # so, no site term
    assert [sum(each["left"] for each in one["strata"]) for one in (found, result(site))] == [1, 0]
    assert "mends 1 stage" in ctreg(site, "audit", "report", "--rescore")


def test_no_report_of_an_audited_patient_trains_or_chooses_a_model(site, ana, call, pipeline):
    ctreg(site, "audit", "draw", "--size", 6)
    audited = sample(site, "cancer")[0]
    ((patient,),) = site.rows(f"SELECT patient_id FROM registry.reports WHERE report_id = '{audited}'")
    site.add("follow_up", CANCER, patient_id=patient)
    site.add("free", NODULE, patient_id=next(patients(1, held_out=False, prefix="q")))
    site.run()
    read(call, ana, audited, "follow_up", "free")

    material = gather(ana.registry, pipeline, [])
    assert [each.record.report_id for each in material.accepted] == ["free"]
    assert not [each for each in material.training if "42 mm" in each.text]
    assert len(material.unlabelled) == 22 - 6 + 1


def test_the_audit_hides_the_extractors_doubts(site, call):
    site.rows("UPDATE registry.reports SET needs_review = true, risk = 0.37, review_reasons = '{node_unsure}'")
    site.rows("UPDATE registry.lesion_facts SET confidence = 0.41")
    ctreg(site, "audit", "draw", "--size", 6)
    answer = call(action="open", report_id=sample(site, "cancer")[0])
    shown = answer["html"] + answer["queue"]
    assert "42 mm" in shown
    assert not [word for word in ("misread", "unsure", "0.41", "41%", "0.63", "63%") if word in shown]
