"""Correcting a stored report, and what becomes of the corrections."""

import pytest

from extractor.errors import InputError, RefusedError
from extractor.registry.connection import open_registry
from extractor.registry.corrections import Correction, read_site_terms
from extractor.review.desk import Desk, Pipelines
from extractor.review.entities import corrected
from extractor.tagging.entities import Entity
from extractor.text.lexicon import SiteTerm
from extractor.text.sentences import Sentence
from tests.retraining.registrar import MEANING, REPORT, ctreg, load, pipeline_of

TERM = SiteTerm("en", "effusion", "pericardial", "brontavex")
TABLES = ("corrected_texts", "corrections", "reviewed_sentences", "site_terms")


@pytest.fixture
def site(site):
    site.add("r1", REPORT, exam_date="2024-05-01", accession="a1")
    site.add("r2", REPORT)
    load(site)
    return site


def correct_term(site, *more) -> str:
    return ctreg(site, "correct", "r1", "--words", "brontavex", *MEANING, *more)


def row_counts(site) -> list[int]:
    return [site.rows(f"SELECT count(*) FROM registry.{table}")[0][0] for table in TABLES]


def site_terms(site, at=None) -> list[SiteTerm]:
    with open_registry(site.registry_url) as registry:
        return read_site_terms(registry, at)


def test_a_correction_is_shown_and_stored_with_its_text_span_and_author(site):
    shown = correct_term(site, "--reviewed", 3, "--by", "ana")
    assert "3. Brontavex is seen.  (reviewed)\n     59   68  Ef    Brontavex  pericardial  (correction 1)\n" in shown
    assert "     21   26  S     14 mm\n" in shown
    assert shown.count("(reviewed)") == 1
    assert shown == ctreg(site, "correct", "r1")
    assert site.rows("""
        SELECT start_offset, end_offset, made_by, text_hash = registry.text_hash(text)
        FROM registry.corrections JOIN registry.report_texts USING (report_id)
    """) == [(59, 68, "ana", True)]


def test_a_code_changes_the_lexicon_and_its_version_and_the_old_one_can_be_read(site):
    correct_term(site)
    first = pipeline_of(site).rules_version
    ((then,),) = site.rows("SELECT clock_timestamp()")
    ctreg(site, "correct", "r1", "--span", 59, 68, "--tag", "Ef", "--code", "pleural")
    assert (site_terms(site), site_terms(site, then)) == ([TERM._replace(code="pleural")], [TERM])
    assert len({site.extractor.rules_version, first, pipeline_of(site).rules_version}) == 3


def test_withdrawing_takes_back_the_term_and_the_review_of_its_sentence(site):
    correct_term(site, "--all-reviewed")
    shown = ctreg(site, "correct", "r1", "--withdraw", 1)
    assert ("correction" in shown, shown.count("(reviewed)"), site_terms(site)) == (False, 2, [])


def test_corrections_survive_extraction_again_and_a_change_beside_the_text(site):
    shown = correct_term(site, "--reviewed", 3)
    assert site.backfill("2024-05-01", "2024-05-01", force=True).stored == 1
    site.edit("r1", age=61)
    assert site.run().stored == 1
    assert ctreg(site, "correct", "r1") == shown


def test_an_amended_text_outdates_its_corrections_and_keeps_the_term(site):
    correct_term(site, "--reviewed", 3)
    assert not site.rows("SELECT FROM registry.outdated_corrections")
    site.edit("r1", text=f"Amended. {REPORT}")
    site.run()
    assert site.rows("SELECT correction_id FROM registry.outdated_corrections") == [(1,)]
    assert "(" not in ctreg(site, "correct", "r1")
    assert site_terms(site) == [TERM]


def test_a_deleted_report_s_corrections_are_purged_after_30_days_and_no_others(site):
    correct_term(site, "--reviewed", 3)
    ctreg(site, "correct", "r2", "--words", "seen", "--tag", "none")
    assert row_counts(site) == [2, 2, 1, 1]
    site.delete("r1")
    site.run()
    assert row_counts(site) == [2, 2, 1, 0]
    site.run_after_days(29)
    assert row_counts(site) == [2, 2, 1, 0]
    site.run_after_days(2)
    assert row_counts(site) == [1, 1, 0, 0]


def test_an_addendum_is_corrected_through_its_report_and_takes_its_words_with_it(site):
    site.add("r3", "There is also quorzel.", accession="a1", report_status="addendum")
    site.run()
    with pytest.raises(InputError, match="Correct report r1"):
        ctreg(site, "correct", "r3")
    ctreg(site, "correct", "r1", "--words", "quorzel", *MEANING)
    assert row_counts(site) == [1, 1, 0, 1]
    site.delete("r3")
    site.run()
    assert site_terms(site) == []
    site.run_after_days(31)
    assert row_counts(site) == [0, 0, 0, 0]


def test_a_text_that_changed_while_it_was_open_is_not_corrected(site):
    with open_registry(site.registry_url) as registry:
        desk = Desk(registry, Pipelines(), "ana")
        text_hash = desk.open("r1").standing.text_hash
        site.edit("r1", text=f"Amended. {REPORT}")
        site.run()
        with pytest.raises(RefusedError, match="has changed"):
            desk.tag("r1", text_hash, [(59, 68)], "Ef", None)


def test_a_mistake_is_named_without_the_text_and_stores_nothing(site):
    site.add("empty", None)
    site.run()
    for arguments, message in {
        "r9": "no report 'r9'",
        "empty": "cannot be tagged",
        "r1 --words brontavex": "needs --tag",
        "r1 --words bronta --tag Ef": "does not have those words",
        "r1 --words brontavex --tag Fluid": "no tag 'Fluid'",
        "r1 --words brontavex --tag Ef --code wet": "Its codes are pleural, pericardial",
        "r1 --words brontavex --tag none --code pleural": "takes no code",
        "r1 --span 50 68 --tag Ef": "inside one sentence",
        "r1 --span 59 69 --tag Ef": "space at its edge",
        "r1 --words brontavex --tag Ef --reviewed 4": "numbered 1 to 3",
        "r1 --withdraw 1": "no correction 1",
    }.items():
        with pytest.raises(InputError, match=message) as caught:
            ctreg(site, "correct", *arguments.split())
        assert "bronta" not in str(caught.value).lower()
    assert row_counts(site) == [0, 0, 0, 0]


@pytest.mark.parametrize(
    ("correction", "expected"),
    [
        (Correction(10, 13, "[a]", None), [("Mass", ((8, 14),))]),
        (Correction(10, 13, "[a]", "Ca"), [("Finding.malignancy", ((0, 3),)), ("Mass", ((8, 14),))]),
        (Correction(11, 15, "9 mm", "S"), [("Size", ((1, 5),)), ("Measure", ((1, 5),)), ("Mass", ((8, 14),))]),
        (Correction(0, 3, "far", "M"), [("Shape", ((0, 2),)), ("Mass", ((8, 14),))]),
    ],
)
def test_a_correction_replaces_what_it_overlaps_in_its_own_sentence(correction, expected):
    tagged = [Entity("Shape", ((0, 2),)), Entity("Mass", ((8, 14),))]
    assert [each[:2] for each in corrected(Sentence(10, 30, "body", True, False), tagged, [correction])] == expected
