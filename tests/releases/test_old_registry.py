"""A registry of release 0.1.0 opens whole, and its registrars' work outlives new models and rules.

A better extractor may give other rows, so these tests rest on what registrars said and on the plainest reports.
"""

import json

import pytest

from extractor.registry.connection import open_registry
from extractor.registry.corrections import read_site_terms
from extractor.text.lexicon import SiteTerm
from tests.retraining.registrar import ctreg
from tests.review.registrar import registrar, stage_of
from tests.site import Site

MODEL = "cc8fda035a3d"
# What cannot be made again from the source.
REGISTRARS_TABLES = ("corrected_texts", "corrections", "reviewed_sentences", "reviews", "site_terms")
MODEL_TABLES = ("models", "model_files", "promotions")
LOADED_TABLES = (
    "reports", "report_texts", "lesions", "lymph_nodes", "findings", "metastases", "staging", "screening", "evidence",
    "quarantine", "held_batches", "pending_reports", "runs",
)  # fmt: skip
REVIEW_STATUSES = {
    "edited": "corrected", "tagged": "corrected", "imported": "corrected", "term": "corrected",
    "admitted": "corrected", "accepted": "accepted", "zh": "accepted",
}  # fmt: skip


def columns_of(site: Site, tables: tuple[str, ...]) -> dict[str, str]:
    found = site.rows("""
        SELECT table_name, string_agg(quote_ident(column_name), ', ') FROM information_schema.columns
        WHERE table_schema = 'registry' GROUP BY 1
    """)
    return {table: dict(found)[table] for table in tables}


def contents(site: Site, columns: dict[str, str]) -> dict[str, list[tuple]]:
    """Of the given columns alone, since a migration may add others."""
    query = "SELECT to_jsonb(x) FROM (SELECT {} FROM registry.{}) x ORDER BY 1"
    return {table: site.rows(query.format(names, table)) for table, names in columns.items()}


def of_report(site: Site, report_id: str, table: str, columns: str) -> list[tuple]:
    return site.rows(f"SELECT {columns} FROM registry.{table} WHERE report_id = '{report_id}'")


def backfill(site: Site) -> None:
    assert "stored" in ctreg(site, "backfill", "--outdated", "--rebind", "--source", site.source_url)


def test_migration_keeps_every_row(old_site):
    columns = columns_of(old_site, (*REGISTRARS_TABLES, *MODEL_TABLES, *LOADED_TABLES))
    columns |= {"tumors": "tumor_id, patient_id", "nodules": "nodule_id, patient_id"}
    before = contents(old_site, columns)
    assert all(before.values())
    with open_registry(old_site.registry_url):
        assert contents(old_site, columns) == before


def test_the_commands_show_what_it_holds(old_site, tmp_path):
    assert len(json.loads(ctreg(old_site, "status", "--json"))["held_batches"]) == 1
    assert "empty" in ctreg(old_site, "quarantine", "list")
    assert f"* {MODEL}" in ctreg(old_site, "model", "list")
    assert "55 mm" in ctreg(old_site, "show", "edited")
    assert "(reviewed)" in ctreg(old_site, "correct", "term")
    ctreg(old_site, "export", "--table", "lesions", "-o", tmp_path / "lesions.csv")
    assert "edited" in (tmp_path / "lesions.csv").read_text(encoding="utf-8-sig")


@pytest.mark.parametrize("model", [MODEL, "shipped"])
def test_corrections_survive_a_backfill_of_all_that_is_outdated(old_site, model):
    columns = columns_of(old_site, REGISTRARS_TABLES)
    before, old_runs = contents(old_site, columns), old_site.rows("SELECT run_id FROM registry.runs")
    ctreg(old_site, "model", "promote", model)
    backfill(old_site)

    assert not set(old_site.rows("SELECT run_id FROM registry.reports WHERE status = 'ok'")) & set(old_runs)
    assert contents(old_site, columns) == before
    reviewed = old_site.rows("SELECT report_id, review_status FROM registry.reports WHERE review_status IS NOT NULL")
    assert dict(reviewed) == REVIEW_STATUSES
    sizes = old_site.sizes()
    assert [sizes[name] for name in ("edited", "imported", "admitted", "accepted", "zh")] == [55, None, 9, 25, 42]
    assert stage_of(old_site, "edited").startswith("T3 N0 M1")
    assert of_report(old_site, "edited", "metastases", "site") == [("adrenal",)]
    assert of_report(old_site, "tagged", "metastases", "site") == [("bone",)]
    assert of_report(old_site, "term", "findings", "finding") == [("pericardial_effusion",)]
    assert of_report(old_site, "zh", "findings", "finding, side") == [("pleural_effusion", "right")]
    assert "text_changed_since_review" in of_report(old_site, "amended", "reports", "review_reasons")[0][0]
    assert (sizes["plain"], sizes["undone"], old_site.statuses()["empty"]) == (9, 12, "quarantined")
    with open_registry(old_site.registry_url) as registry:
        assert read_site_terms(registry) == [SiteTerm("en", "effusion", "pericardial", "brontavex")]


def test_a_registrar_can_go_on_from_old_steps_and_undo_them(old_site):
    ctreg(old_site, "model", "rollback")
    with registrar(old_site, "cai") as cai:
        assert {cai.open(report_id).last_step.made_by for report_id in REVIEW_STATUSES} == {"ana", "ben"}
        cai.edit("edited", "lesions", {"long_mm": 75})
        assert stage_of(old_site, "edited").startswith("T4 N0 M1")
        for _ in range(4):
            cai.take_back("edited")
        cai.take_back("tagged")
    assert stage_of(old_site, "edited") == stage_of(old_site, "tagged") == "T2b N2 M0 IIIA"


def test_the_held_batch_can_be_released_and_the_nightly_run_goes_on(old_site):
    # The batch was held for 20 reports in a broken encoding, which lost too many characters to be repaired.
    assert "1 stored, 20 quarantined" in ctreg(old_site, "release", "--all")
    old_site.add("new", "CT chest. There is a 25 mm mass in the left lower lobe.")
    assert "1 stored" in ctreg(old_site, "run", "--rebind", "--source", old_site.source_url)
    sizes = old_site.sizes()
    assert (sizes["waiting"], sizes["new"], sizes["edited"]) == (6, 25, 55)
    assert of_report(old_site, "new", "reports", "model_version") == [(MODEL,)]
