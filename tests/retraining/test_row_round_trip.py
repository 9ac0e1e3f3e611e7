"""A house phrasing that is misread, and put right only in rows, is read rightly for other patients after retraining."""

import logging

from extractor.retraining.job import retrain
from tests.retraining.registrar import accept, ctreg, load, patients, pipeline_of

HOUSE_WORD = "zorvane"  # invented, for a nodule that has been resected
LOBES = ("right upper", "left lower", "right middle", "left upper", "right lower")
DENSITIES = ("solid ", "", "ground-glass ")
ENDINGS = ("No pleural effusion.", "The heart is normal.", "", "There is a small left pleural effusion.")
DAY = "2024-05-01"


def add_reports(site, names, remark: str, first: int) -> list[str]:
    rows = []
    for number, name in enumerate(names, first):
        nodule = f"{5 + number % 23} mm {DENSITIES[number % 3]}nodule in the {LOBES[number % 5]} lobe"
        text = f"CT of the chest. There is a {nodule}{remark}. {ENDINGS[number % 4]}"
        rows.append({"report_id": name, "patient_id": name, "text": text, "exam_date": DAY})
    site.add_all(rows)
    return [row["report_id"] for row in rows]


def backfilled(site) -> set[str]:
    """The reports that have a lesion."""
    site.extractor = pipeline_of(site)
    site.backfill(DAY, DAY)
    return set(site.sizes())


def test_removed_rows_teach_the_linker_a_house_phrasing(site, caplog):
    caplog.set_level(logging.INFO, "extractor")
    site.quality = {"hold_batches": False}  # a backfill that loses so many lesions would rightly be held back
    house = f", status {HOUSE_WORD}"
    edited = add_reports(site, [*patients(12, held_out=False), *patients(6, held_out=True)], house, 0)
    confirmed = add_reports(site, patients(10, held_out=False, prefix="c"), "", 3)
    unseen = set(add_reports(site, patients(10, held_out=False, prefix="u"), house, 22))
    plain = set(add_reports(site, patients(10, held_out=False, prefix="n"), "", 22))
    load(site)
    assert set(site.sizes()) >= unseen | plain
    effusions = "SELECT report_id, side FROM registry.findings WHERE finding = 'pleural_effusion' ORDER BY 1"
    before = site.rows(effusions)
    accept(site, dict.fromkeys(edited) | {name: {} for name in confirmed})

    summary = retrain(site.registry_url)
    assert (summary["outcome"], summary["retrained"], summary["edited_reports"]) == ("promoted", "linker", 12), summary
    found = backfilled(site)
    assert len(found & unseen) <= 1
    assert found >= plain
    assert before and site.rows(effusions) == before
    assert site.rows("SELECT DISTINCT model_version FROM registry.reports") == [(summary["version"],)]
    assert "Tuning the linker" in caplog.text
    assert HOUSE_WORD not in f"{caplog.text}{summary}".lower()

    assert ctreg(site, "retrain").startswith("Skipped")
    ctreg(site, "model", "rollback")
    assert backfilled(site) >= unseen
