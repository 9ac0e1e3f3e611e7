"""Confidence in the registry: what a registrar's steps do to it, and the order that it gives the queue."""

import json

from sqlalchemy import event

from extractor.registry.connection import open_registry
from extractor.registry.review_queue import read_queue
from extractor.resources import CONFIDENCE
from extractor.review.wording import WORDING
from tests.retraining.registrar import ctreg
from tests.site import ScriptedExtractor, says

OF_R1 = """
    SELECT (SELECT confidence FROM registry.lesions WHERE report_id = 'r1'),
           (SELECT confidence FROM registry.exam_facts WHERE report_id = 'r1' AND fact = 'lymph_nodes'),
           (SELECT confidence FROM registry.staging WHERE report_id = 'r1'),
           (SELECT confidence FROM registry.tumors WHERE report_id = 'r1'),
           (SELECT risk FROM registry.reports WHERE report_id = 'r1')
"""


def test_a_registrars_row_is_sure_and_an_accepted_report_is_sure_throughout(site, ana):
    ((lesion, node, stage, tumor, risk),) = extracted = site.rows(OF_R1)
    assert all(0.5 < each < 1 for each in (lesion, node, stage))
    assert stage == tumor == round(1 - risk, 3)

    ana.edit("r1", "lesions", {"long_mm": 24})
    assert site.rows(OF_R1) == [(1, node, stage, stage, risk)]
    ana.sign("r1")
    assert site.rows(OF_R1) == [(1, 1, 1, 1, 0)]
    ana.take_back("r1")
    site.backfill(force=True)
    assert site.rows(OF_R1) == [(1, node, stage, stage, risk)]
    ana.take_back("r1")
    assert site.rows(OF_R1) == extracted


def test_another_confidence_is_no_disagreement(site, ana):
    site.rows("UPDATE registry.lesion_facts SET confidence = 0.123")
    case = ana.open("r1")
    assert case.sheet == case.read
    assert case.rated(case.sheet).lesions[0].confidence == 0.123


def test_the_queue_goes_by_risk_after_changed_texts_and_reads_its_index(site):
    site.extractor = ScriptedExtractor()
    site.rows("UPDATE registry.reports SET needs_review = false")
    risks = {"changed": 0.01, "high": 0.6, "low": 0.2, "of_an_old_release": None}
    for name, risk in sorted(risks.items(), reverse=True):
        reason = "text_changed_since_review" if name == "changed" else "tumour_unsure"
        site.add(name, says(risk=risk, needs_review=True, review_reasons=[reason]))
    site.run()
    with open_registry(site.registry_url) as registry:
        asked = []
        event.listen(registry, "before_cursor_execute", lambda *call: asked.append(call[2:4]))
        assert [each.report_id for each in read_queue(registry, "ana", 9)] == list(risks)
        query, values = asked[-1]
        registry.exec_driver_sql("SET enable_sort = off")
        plan = "\n".join(registry.exec_driver_sql(f"EXPLAIN {query}", values).scalars())
    assert "review_queue" in plan
    assert "Sort" not in plan


def test_every_weighted_reason_has_words():
    weights = json.loads(CONFIDENCE.read_bytes())
    assert {*weights["staged"], *weights["unstaged"]} - set(WORDING["reasons"]) == {"any"}


def test_a_reason_points_at_its_doubtful_words(site, page, tmp_path):
    words = "Enlarged left hilar lymph nodes"
    assert f"“{words}" in ctreg(site, "show", "r2")
    ctreg(site, "show", "r2", "--html", tmp_path / "r2.html")
    page.goto((tmp_path / "r2.html").as_uri())
    page.click(".notices .line")
    assert "".join(page.locator(".evidence").all_text_contents()).startswith(words)
