"""Every source report ends up in the registry once, in its latest version."""

from datetime import date, datetime

import pytest

from extractor.errors import ConfigError, CtregError, DatabaseError, RefusedError
from extractor.loading import jobs
from extractor.registry.plan import Scope
from tests.site import ScriptedExtractor, cancer, lesion, says, sized, stage


def test_new_changed_and_deleted_reports(any_site):
    for number in (1, 2, 3):
        any_site.add(f"r{number}", sized(number))
    assert any_site.run().stored == 3
    any_site.edit("r1", text=sized(10))
    any_site.delete("r2")
    any_site.add("r4", sized(4))
    counts = any_site.run()
    assert (counts.stored, counts.deleted) == (2, 1)
    assert any_site.sizes() == {"r1": 10, "r3": 3, "r4": 4}


def test_an_amendment_with_fewer_facts_leaves_no_old_rows(site):
    site.add("r1", says(cancer("RUL", 35), lesion("LLL", 4), stage=stage("IB")), patient_id="p")
    site.run()
    site.edit("r1", text="Clear lungs.")
    site.run()
    assert {table for table, rows in site.snapshot().items() if rows} == {"reports", "report_texts"}


def test_unchanged_text_is_not_extracted_again(site):
    site.add("r1", sized(5))
    site.add("r2", sized(6), updated_at=None)
    site.run()
    site.edit("r1")
    assert site.run().unchanged == 2
    assert len(site.extractor.seen) == 2
    assert site.rows("SELECT DISTINCT run_id FROM registry.reports") == [(1,)]


def test_a_quiet_night_reads_only_the_overlap_window(site):
    for number in range(5):
        site.add(f"r{number}")
    site.run()
    assert site.run().unchanged == 1


def test_late_commits_ties_and_edits_within_one_tick(any_site):
    any_site.add("old", sized(1), updated_at="2020-01-01 00:00:00")
    any_site.add("tick", sized(2), updated_at="2024-06-01 12:00:00")
    any_site.run()
    any_site.add("tie", sized(3), updated_at="2024-06-01 12:00:00")
    any_site.add("late", sized(4), updated_at="2021-01-01 00:00:00")
    any_site.edit("old", text=sized(5), updated_at="2020-02-01 00:00:00")
    any_site.edit("tick", text=sized(6), updated_at="2024-06-01 12:00:00")
    any_site.run(batch_size=1)
    assert any_site.sizes() == {"tie": 3, "late": 4, "old": 5, "tick": 6}


@pytest.mark.parametrize("config", [{}, {"query": "SELECT report_id, text FROM ct_reports"}], ids=["null", "absent"])
def test_edits_are_found_without_updated_at(any_site, config):
    any_site.config = config
    any_site.add("r1", sized(1), updated_at=None)
    any_site.add("r2", sized(2))
    any_site.run()
    any_site.edit("r1", text=sized(3), updated_at=None)
    any_site.run()
    assert any_site.sizes() == {"r1": 3, "r2": 2}


def test_a_full_run_finds_an_old_edit_that_left_updated_at_alone(site):
    site.add("r1", sized(1), updated_at="2020-01-01")
    site.add("r2", sized(2))
    site.run()
    site.edit("r1", text=sized(3), updated_at="2020-01-01")
    assert site.run().stored == 0
    assert site.run(full=True).stored == 1


def test_a_time_in_the_future_does_not_move_the_cursor(site):
    site.add("typo", updated_at="2924-01-01")
    site.add("r1", updated_at="2024-03-01")
    site.run()
    assert site.rows("SELECT cursor FROM registry.source") == [(datetime(2024, 3, 1),)]


def test_of_duplicate_ids_the_latest_wins_and_a_tie_is_quarantined(any_site):
    for report_id, long_mm, day in [
        ("a", 2, 2),
        ("a", 1, 1),
        ("same", 3, 1),
        ("same", 3, 1),
        ("tie", 4, 1),
        ("tie", 5, 1),
    ]:
        any_site.add(report_id, sized(long_mm), updated_at=f"2020-01-0{day}")
    any_site.add("recent")
    any_site.run(batch_size=1)
    assert any_site.sizes() == {"a": 2, "same": 3}
    assert any_site.rows("SELECT report_id, code FROM registry.quarantine") == [("tie", "duplicate_id")]
    any_site.in_source("DELETE FROM ct_reports WHERE text = :text", {"text": sized(4)})
    any_site.run()
    assert any_site.sizes()["tie"] == 5


def test_rows_without_an_id_are_counted_in_quarantine_until_mended(any_site):
    for report_id in (None, " ", "r1"):
        any_site.add(report_id)
    any_site.run()
    assert any_site.rows("SELECT reason FROM registry.quarantine") == [
        ("no_id: 2 row(s) of the source have no usable report_id",)
    ]
    any_site.in_source("DELETE FROM ct_reports WHERE report_id IS NULL OR report_id = ' '")
    any_site.run()
    assert any_site.statuses() == {"r1": "ok"}


def test_final_addendum_and_cancellation_arrive_night_by_night(site):
    site.add("r1", sized(5), accession="A", report_status="Preliminary")
    site.run()
    assert site.sizes() == {"r1": 5}
    site.add("r2", sized(6), accession="A", report_status="F")
    site.add("r3", "The nodule is solid.", accession="A", report_status="addendum")
    site.run(batch_size=1)
    assert site.statuses() == {"r1": "superseded", "r2": "ok", "r3": "joined"}
    assert site.sizes() == {"r2": 6}
    [(read,)] = site.rows("SELECT text FROM registry.report_texts WHERE report_id = 'r2'")
    assert read in [report.text for report in site.extractor.seen]
    assert read.startswith(sized(6)) and read.endswith("The nodule is solid.")
    site.add("r4", "", accession="A", report_status="cancelled")
    site.run()
    assert set(site.statuses().values()) == {"cancelled"}
    assert site.sizes() == {}


def test_deleting_the_final_report_brings_back_the_preliminary_one(site):
    site.add("r1", sized(5), accession="A", report_status="preliminary")
    site.add("r2", sized(6), accession="A", report_status="final")
    site.run()
    site.delete("r2")
    site.run()
    assert site.sizes() == {"r1": 5}


def test_an_unknown_status_is_quarantined_until_the_site_maps_it(site):
    site.add("r1", report_status="OK-2")
    site.add("r2")
    site.run()
    assert "ok-2" not in str(site.rows("SELECT * FROM registry.reports")).lower()
    assert site.rows("SELECT report_id, code FROM registry.quarantine") == [("r1", "unknown_status")]
    site.config = {"statuses": {"final": ["OK-2"]}}
    site.run()
    assert site.statuses() == {"r1": "ok", "r2": "ok"}


def test_backfill_includes_both_ends_and_leaves_the_cursor(any_site):
    for day in range(1, 6):
        any_site.add(f"r{day}", exam_date=f"2023-05-0{day}")
    any_site.backfill("2023-05-02", "2023-05-04")
    assert sorted(any_site.statuses()) == ["r2", "r3", "r4"]
    assert any_site.rows("SELECT cursor FROM registry.source") == [(None,)]
    assert any_site.run().stored == 2


def test_backfill_follows_deletions_and_new_dates_within_its_range_only(site):
    for report_id, day in [("deleted", "2023-05-01"), ("redated", "2023-05-01"), ("outside", "2022-01-01")]:
        site.add(report_id, exam_date=day)
    site.run()
    site.delete("deleted")
    site.delete("outside")
    site.edit("redated", exam_date="2024-01-01 23:30")
    site.backfill("2023-01-01", "2023-12-31")
    assert site.rows("SELECT report_id, exam_date::text FROM registry.reports ORDER BY 1") == [
        ("outside", "2022-01-01"),
        ("redated", "2024-01-01"),
    ]


def test_backfill_redoes_what_an_older_model_made_and_each_row_names_its_run(site):
    site.add("in", sized(5), exam_date="2023-05-01")
    site.add("out", sized(6), exam_date="2022-05-01")
    site.run()
    site.extractor.model_version = "model-2"
    assert site.run().stored == 0
    assert [site.backfill("2023-01-01", "2023-12-31", force=force).stored for force in (False, False, True)] == [
        1,
        0,
        1,
    ]
    assert site.rows("""
        SELECT report_id, kind, r.model_version, r.rules_version
        FROM registry.lesions JOIN registry.reports r USING (report_id) JOIN registry.runs USING (run_id) ORDER BY 1
    """) == [("in", "backfill", "model-2", "rules-1"), ("out", "run", "model-1", "rules-1")]


def test_backfill_without_dates_redoes_what_is_outdated_even_if_it_has_aged_out(site):
    site.config = {"keep_deleted": True}
    for report_id in ("aged", "undated"):
        site.add(report_id, sized(5))
    site.run()
    site.delete("aged")
    site.extractor.rules_version = "rules-2"
    site.add("current")
    site.run()
    site.add("unloaded")
    assert site.backfill().stored == 2
    assert site.rows("SELECT rules_version, count(*) FROM registry.reports GROUP BY 1") == [("rules-2", 3)]
    assert site.backfill().stored == 0


def test_an_interrupted_backfill_goes_on_where_it_stopped(site):
    site.add_all({"report_id": f"r{number}", "text": "Clear."} for number in range(6))
    site.run()
    site.extractor = ScriptedExtractor()
    site.extractor.model_version = "model-2"

    def interrupt(done, _total):
        if done == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        site.backfill(batch_size=2, progress=interrupt)
    assert site.backfill().stored == 2
    assert len(site.extractor.seen) == 6


@pytest.mark.parametrize("meanwhile", ["edit", "revert", "delete"])
def test_a_slow_backfill_never_overwrites_what_a_run_did_meanwhile(site, meanwhile):
    site.add("r1", sized(1), exam_date="2023-01-01")
    site.add("other")
    site.run()
    site.edit("r1", text=sized(2))
    scope = jobs.backfill_scope(date(2023, 1, 1), date(2023, 1, 1), force=False)
    run_id, _ = jobs.start(site.settings, site.extractor, scope, jobs.Options())
    jobs.work(site.settings, site.extractor, run_id, ["extract", "check"])
    if meanwhile == "delete":
        site.delete("r1")
    else:
        site.edit("r1", **{"text": sized(3)} if meanwhile == "edit" else {"text": sized(1), "updated_at": "2024-01-01"})
    site.run(full=True)
    jobs.work(site.settings, site.extractor, run_id, ["publish"])
    jobs.finish(site.settings, run_id)
    assert site.sizes() == {"edit": {"r1": 3}, "revert": {"r1": 1}, "delete": {}}[meanwhile]


def test_a_run_in_steps_shows_nothing_until_it_publishes_and_repeats_nothing(site):
    site.add("body", sized(5), accession="A", report_status="final")
    site.add("addendum", "It is solid.", accession="A", report_status="addendum")
    run_id, batches = jobs.start(site.settings, site.extractor, Scope(), jobs.Options(batch_size=1))
    for step in jobs.STEPS:
        assert site.statuses() == {}
        for share in (0, 1, 0):
            jobs.work(site.settings, site.extractor, run_id, [step], share, batches)
    jobs.finish(site.settings, run_id)
    assert len(site.extractor.seen) == 3  # each alone, and then joined
    assert site.snapshot() == site.snapshot_of_a_clean_load()


def test_a_run_that_is_left_between_steps_is_taken_over(site):
    site.add("r1", sized(1))
    left, _ = jobs.start(site.settings, site.extractor, Scope(), jobs.Options())
    jobs.work(site.settings, site.extractor, left, ["extract"])
    assert site.run().stored == 1
    with pytest.raises(RefusedError, match="taken over"):
        jobs.work(site.settings, site.extractor, left, jobs.STEPS)
    assert site.rows("SELECT count(*) FROM registry.pending_reports") == [(0,)]


def test_a_run_with_a_batch_undone_fails_and_leaves_the_cursor(site):
    site.add("r1")
    run_id, _ = jobs.start(site.settings, site.extractor, Scope(), jobs.Options())
    with pytest.raises(CtregError, match="1 batch"):
        jobs.finish(site.settings, run_id)
    assert site.rows("SELECT status, cursor FROM registry.runs, registry.source") == [("failed", None)]


def test_a_backwards_range_is_refused(site):
    with pytest.raises(ConfigError, match="is after --to"):
        site.backfill("2024-01-02", "2024-01-01")


def test_an_emptied_source_does_not_wipe_the_registry(site):
    site.add("r1")
    site.run()
    site.delete("r1")
    with pytest.raises(RefusedError, match="--allow-deletions"):
        site.run()
    assert site.statuses() == {"r1": "ok"}


def test_mass_deletion_waits_for_release_while_new_reports_still_load(site):
    site.add_all({"report_id": f"r{number:02}", "text": "Clear."} for number in range(40))
    site.run()
    site.in_source("DELETE FROM ct_reports WHERE report_id < 'r11'")
    for night in (1, 2):
        site.add(f"new{night}")
        with pytest.raises(RefusedError, match="11 of the registry's reports"):
            site.run()
        assert len(site.statuses()) == 40 + night
    assert site.run(allow_deletions=True).deleted == 11


def test_reports_that_age_out_can_be_kept(site):
    site.config = {"keep_deleted": True}
    site.add("r1")
    site.run()
    site.delete("r1")
    site.run()
    assert site.statuses() == {"r1": "ok"}


def test_a_registry_refuses_another_source_unless_rebound(site):
    site.add("r1")
    site.run()
    site.in_source("ALTER TABLE ct_reports RENAME TO moved")
    site.config = {"table": "moved"}
    with pytest.raises(RefusedError, match=r"filled from table ct_reports .* not from table moved"):
        site.run()
    assert site.run(rebind=True).unchanged == 1


def test_a_second_run_is_refused_while_a_backfill_goes_ahead(site):
    site.add("r1", sized(1), exam_date="2023-01-01")
    site.add("r2", sized(2), exam_date="2023-01-01")

    def between_batches(done, _total):
        if done == 1:
            with pytest.raises(RefusedError, match="Another `ctreg run`"):
                site.run()
            site.edit("r2", text=sized(20))
            site.backfill("2023-01-01", "2023-01-01")

    site.run(batch_size=1, progress=between_batches)
    assert site.sizes() == {"r1": 1, "r2": 20}
    assert site.rows("SELECT kind, status FROM registry.runs ORDER BY run_id") == [
        ("run", "succeeded"),
        ("backfill", "succeeded"),
    ]


def test_a_failed_batch_leaves_nothing_and_the_next_run_finishes(site):
    class Failing(ScriptedExtractor):
        def extract(self, reports):
            for record in super().extract(reports):
                if record.report_id == "r4":
                    raise MemoryError("words of the report")
                yield record

    for number in range(1, 5):
        site.add(f"r{number}", sized(number))
    site.extractor = Failing()
    with pytest.raises(CtregError, match=r"^The job failed with MemoryError at test_jobs.py:\d+\.$") as raised:
        site.run(batch_size=2)
    assert site.rows("SELECT report_id FROM registry.source_reports ORDER BY 1") == [("r1",), ("r2",)]
    assert site.rows("SELECT status, stored, error FROM registry.runs") == [("failed", 2, str(raised.value))]
    site.extractor = ScriptedExtractor()
    assert site.run().stored == 2


def test_a_lost_connection_is_one_line_and_the_next_run_marks_the_run(site):
    site.add("r1")
    site.add("r2")

    def disconnect(*_):
        site.rows("""
            SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
            WHERE datname = current_database() AND pid <> pg_backend_pid()
        """)

    with pytest.raises(DatabaseError, match="run again"):
        site.run(batch_size=1, progress=disconnect)
    assert site.run().stored == 1
    assert [status for (status,) in site.rows("SELECT status FROM registry.runs ORDER BY run_id")] in (
        ["failed", "succeeded"],
        ["interrupted", "succeeded"],
    )
