"""What breaks a rule never reaches analysts, and nothing that is held back is lost."""

import subprocess

import pytest

from extractor.demo.samples import sample_reports
from extractor.errors import ConfigError, RefusedError
from extractor.loading import remedies
from extractor.quality.batch_rules import measures_a_lesion
from extractor.records.rows import Node
from tests.site import cancer, lesion, says, sized, stage

GARBLED = says(status="quarantined", reason="garbled: scripted")
EMPTY = says(status="quarantined", reason="empty: scripted")
OTHER_EXAM = says(status="quarantined", reason="not_chest_ct: scripted")
MISSED = says(language="en") + "\nA 9 mm nodule in the left upper lobe."
NORMAL = says(language="en") + "\nNo nodule larger than 4 mm. The upper lobes are clear. The aorta is 32 mm."


def add_many(site, prefix: str, count: int, text: str) -> None:
    site.add_all({"report_id": f"{prefix}{number:03}", "text": text} for number in range(count))


def held(site) -> list[tuple[int, list[str]]]:
    rows = site.rows("SELECT reports, reason FROM registry.held_batches")
    return [(reports, [rule.partition(":")[0] for rule in reason.split("; ")]) for reports, reason in rows]


def run_that_holds(site) -> None:
    with pytest.raises(RefusedError, match="held back"):
        site.run()


@pytest.fixture
def holding(site):
    """A site whose second night, of 30 garbled reports and 2 good ones, is held."""
    add_many(site, "good", 25, sized(5))
    site.run()
    add_many(site, "bad", 30, GARBLED)
    site.add("new", sized(6))
    site.edit("good000", text=sized(7))
    run_that_holds(site)
    return site


def test_each_broken_row_rule_quarantines_its_report_under_its_name(site):
    broken = {
        "lesion_size": sized(900),
        "lesion_axes": says(lesion("RUL", 5, short_mm=9)),
        "lesion_place": says(lesion("RML", 5, side="left")),
        "node_size": says(nodes=[Node(region="hilar", short_mm=400, evidence=[(0, 1)])]),
        "evidence_in_text": says(lesion(evidence=[(0, 1), (5, 99_999)])),
        "stage_group": says(cancer("RUL", 35), stage=stage("IB").model_copy(update={"group": "IVA"})),
        "stage_primary": says(cancer("RUL", 35), stage=stage("IB", primary=1)),
    }
    site.add_all({"report_id": rule, "text": text} for rule, text in broken.items())
    site.add("good", says(cancer("RUL", 35), lesion(None), stage=stage("IB")))
    site.run()
    assert dict(site.rows("SELECT report_id, code FROM registry.quarantine")) == {rule: rule for rule in broken}
    assert {report_id for (report_id,) in site.rows("SELECT report_id FROM registry.evidence")} == {"good"}
    assert dict(site.rows("SELECT rule, failed FROM registry.quality_results")) == dict.fromkeys(broken, 1)


def test_every_failing_row_is_found_however_many_there_are(site):
    site.quality = {"hold_batches": False}
    add_many(site, "r", 450, sized(900))
    assert site.run().quarantined == 450


def test_an_amendment_that_breaks_a_rule_withdraws_the_old_facts(site):
    site.add("r1", sized(9))
    site.run()
    site.edit("r1", text=sized(900))
    site.run()
    assert (site.statuses(), site.sizes()) == ({"r1": "quarantined"}, {})


def test_a_report_that_comes_back_when_another_is_deleted_is_checked_too(site):
    site.add("r1", sized(900), accession="A", report_status="preliminary")
    site.add("r2", sized(9), accession="A", report_status="final")
    site.run()
    site.delete("r2")
    site.run()
    assert site.statuses() == {"r1": "quarantined"}


@pytest.mark.parametrize(
    ("night", "rules"),
    [
        ({EMPTY: 25, sized(5): 50}, ["quarantine_rate"]),
        ({GARBLED: 25, sized(5): 150}, ["garbled_text"]),
        ({MISSED: 25, sized(5): 5, NORMAL: 100}, ["lesions_vanish"]),
        ({GARBLED: 19}, None),
        ({NORMAL: 200}, None),
        ({OTHER_EXAM: 200, sized(5): 5}, None),
        ({EMPTY: 25, MISSED: 25, sized(5): 150}, None),
    ],
    ids=["quarantine jumps", "mojibake", "lesions vanish", "small", "truly normal", "out of scope", "some dirt"],
)
def test_a_batch_is_held_only_if_it_looks_wrong_as_a_whole(site, night, rules):
    add_many(site, "usual", 25, sized(5))
    site.run()
    for kind, (text, count) in enumerate(night.items()):
        add_many(site, f"{kind}-", count, text)
    if rules:
        run_that_holds(site)
    else:
        site.run()
    assert held(site) == ([(sum(night.values()), rules)] if rules else [])
    assert len(site.statuses()) == 25 + (0 if rules else sum(night.values()))


def test_a_site_s_usual_quarantine_rate_is_learnt(site):
    for night in "ab":
        add_many(site, f"{night}-empty", 40, EMPTY)
        add_many(site, f"{night}-good", 20, sized(5))
        if night == "a":
            run_that_holds(site)
            remedies.release(site.registry_url, site.extractor)
    assert site.run().quarantined == 40


def test_a_model_that_loses_lesions_is_held_back_and_the_old_facts_stay(site):
    class Blind:
        model_version, rules_version = "model-2", "rules-1"

        def extract(self, reports):
            return (record.model_copy(update={"lesions": []}) for record in working.extract(reports))

    add_many(site, "r", 25, sized(5))
    site.run()
    working, site.extractor = site.extractor, Blind()
    with pytest.raises(RefusedError, match="held back"):
        site.backfill()
    remedies.discard(site.registry_url)
    site.run()
    assert len(site.sizes()) == 25


def test_a_held_batch_blocks_no_later_night_and_is_not_extracted_again(holding):
    holding.add("later", sized(8))
    holding.extractor.seen.clear()
    run_that_holds(holding)
    assert [report.report_id for report in holding.extractor.seen] == ["later"]
    assert holding.sizes().items() >= {"later": 8, "good000": 5}.items()
    assert held(holding) == [(32, ["garbled_text", "quarantine_rate"])]


def test_a_release_never_overwrites_newer_rows_or_brings_back_deleted_ones(holding):
    holding.edit("good000", text=sized(70))
    holding.delete("bad000")
    run_that_holds(holding)
    counts = remedies.release(holding.registry_url, holding.extractor)
    assert (counts.stored, counts.quarantined) == (1, 29)
    assert holding.sizes()["good000"] == 70
    assert holding.run().stored == 0
    holding.quality = {"hold_batches": False}
    assert holding.snapshot() == holding.snapshot_of_a_clean_load()


def test_a_held_batch_goes_by_itself_once_the_source_is_mended(holding):
    holding.in_source("UPDATE ct_reports SET text = :text, updated_at = '2025-01-01'", {"text": sized(4)})
    assert holding.run().stored == 56
    assert holding.rows("SELECT count(*) FROM registry.pending_records") == [(0,)]


def test_a_discarded_batch_is_read_again_apart_from_the_new_night(holding):
    assert len(remedies.discard(holding.registry_url)) == 1
    assert holding.rows("SELECT count(*) FROM registry.pending_reports") == [(0,)]
    holding.add("later", sized(8))
    run_that_holds(holding)
    assert holding.sizes()["later"] == 8
    remedies.discard(holding.registry_url)
    holding.in_source("UPDATE ct_reports SET text = :text WHERE report_id LIKE 'bad%'", {"text": sized(4)})
    assert holding.run().stored == 32


def test_a_restored_dump_keeps_its_held_batch_and_catches_up(holding, postgres, tmp_path):
    dump, restored = tmp_path / "registry.dump", postgres.fresh_database("restored")
    for program, *arguments in (
        ("pg_dump", "--format=custom", "--schema=registry", f"--file={dump}", holding.registry_url),
        ("pg_restore", "--no-owner", "--no-privileges", "--single-transaction", f"--dbname={restored}", dump),
    ):
        subprocess.run([postgres.programs / program, *arguments], check=True)
    holding.registry_url = restored
    holding.add("later", sized(8))
    assert remedies.release(restored, holding.extractor).stored == 2
    assert holding.run().stored == 1
    holding.quality = {"hold_batches": False}
    assert holding.snapshot() == holding.snapshot_of_a_clean_load()


def test_only_a_held_batch_can_be_released(holding):
    with pytest.raises(ConfigError, match="Batch 1 is not held"):
        remedies.release(holding.registry_url, holding.extractor, [1])


def test_real_mojibake_is_held_and_the_sample_reports_are_not(site, pipeline):
    site.extractor = pipeline
    samples = list(sample_reports())[:120]
    site.add_all({"report_id": report.report_id, "text": report.text} for report in samples)
    assert site.run().stored > 100
    chinese = "胸部CT平扫：右肺上叶见实性结节，直径约8mm，边界清楚。纵隔未见肿大淋巴结。"
    add_many(site, "garbled", 25, chinese.encode("gbk").decode("latin-1"))
    run_that_holds(site)
    assert "garbled_text" in held(site)[0][1]


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("en", "There is a 1.2 cm nodule in the right upper lobe.", True),
        ("zh", "左肺下叶见肿块，大小约42×31mm。", True),
        ("es", "Nódulo de 8 mm en el lóbulo superior derecho.", True),
        ("en", "No nodule in the upper lobes. The aorta measures 32 mm.", False),
        ("zh", "两肺未见结节。纵隔淋巴结短径5mm。", False),
    ],
)
def test_a_measured_lesion_is_seen_without_the_model(language, text, expected):
    assert measures_a_lesion(text, language) is expected
