"""Whatever goes wrong on the way, the registry ends as one clean run would leave it."""

import itertools
import multiprocessing
import os
import signal
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from random import Random

import pytest
from sqlalchemy import Engine, event

from extractor.errors import DatabaseError, RefusedError
from extractor.loading import jobs, remedies
from extractor.quality.suites import validate
from extractor.registry.binaries import run_as_server_user
from extractor.registry.plan import Scope
from tests.servers import wait_until
from tests.site import ScriptedExtractor, Site, cancer, execute, lesion, says, stage

FORK = multiprocessing.get_context("fork")
SIBLINGS = ["Results were phoned.", *(says(status="quarantined", reason=code) for code in ("empty", "not_chest_ct"))]
OTHER_SESSIONS = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"


@pytest.fixture(autouse=True, scope="module")
def _gates_loaded():
    """So that no child process spends seconds importing them."""
    validate("rows", [{"lesion_long_mm": 1}])


def change_at_random(site: Site, random: Random, count: int, among: int = 14) -> None:
    """Inserts, edits, deletions and duplicates, across patients, shared accessions, statuses and kinds of row."""
    site.quality = {"hold_batches": False}  # or a report that turns unreadable would wait for an operator
    for report_id in random.sample([f"r{number}" for number in range(among)], count):
        if random.random() < 0.85:  # else the new row is a duplicate
            site.delete(report_id)
        lobe, long_mm = random.choice(["RUL", "LLL"]), random.choice([*range(4, 13), 900])
        texts = [says(lesion(lobe, long_mm)), says(cancer(lobe, long_mm), stage=stage("IA1"))] * 3 + SIBLINGS
        # A cancelled row that was once an addendum is remembered, which a clean load cannot do.
        if_not_final = "cancelled" if int(report_id[1:]) % 2 else "addendum"
        if random.random() < 0.8:
            site.add(
                report_id,
                random.choice(texts),
                patient_id=random.choice(["p", "p", "q", None, "000"]),
                exam_date=random.choice([None, *(f"202{year}-01-01" for year in range(5))]),
                accession=random.choice([None, "A", "A", "B", "0"]),
                report_status=random.choice([None, "final", "final", "preliminary", if_not_final, if_not_final]),
                procedure=random.choice([None] * 9 + ["CT ABDOMEN"]),
                **{"updated_at": None} if random.random() < 0.1 else {},
            )


def merge_or_hide_at_random(site: Site, random: Random) -> None:
    """Neither touches updated_at. A hidden row is back at the next call."""
    site.in_source("CREATE TABLE IF NOT EXISTS hidden AS SELECT * FROM ct_reports WHERE false")
    site.in_source("INSERT INTO ct_reports SELECT * FROM hidden")
    site.in_source("DELETE FROM hidden")
    old, new = random.sample(["p", "q", "r"], 2)
    values = {"old": old, "new": new, "id": f"r{random.randrange(14)}"}
    site.in_source("UPDATE ct_reports SET patient_id = :new WHERE patient_id = :old", values)
    site.in_source("INSERT INTO hidden SELECT * FROM ct_reports WHERE report_id = :id", values)
    site.delete(values["id"])


def run_until(site: Site, statement_number: int, mishap: Callable[[], None]) -> None:
    """A run, with the mishap just before its n-th statement or commit on either database."""
    numbers = itertools.count(1)

    def count(*_):
        if next(numbers) == statement_number:
            mishap()

    moments = ("before_cursor_execute", "commit")
    for moment in moments:
        event.listen(Engine, moment, count)
    try:
        site.run(batch_size=4, allow_deletions=True)
    finally:
        for moment in moments:
            event.remove(Engine, moment, count)


def assert_a_run_mends_all(site: Site) -> None:
    wait_until(lambda: not site.rows(f"SELECT pid {OTHER_SESSIONS}"))
    site.run(allow_deletions=True)
    assert site.rows("SELECT count(*) FROM registry.pending_reports") == [(0,)]
    snapshot = site.snapshot()
    assert snapshot["lesions"]
    assert snapshot == site.snapshot_of_a_clean_load()


@pytest.mark.parametrize("seed", range(2))
def test_kill_9_at_random_moments(site, seed):
    random = Random(seed)
    for _ in range(10):
        change_at_random(site, random, 12, among=24)
        arguments = site, random.randint(1, 170), lambda: os.kill(os.getpid(), signal.SIGKILL)
        child = FORK.Process(target=run_until, args=arguments)
        child.start()
        child.join()
        assert child.exitcode == -signal.SIGKILL
        wait_until(lambda: not site.rows(f"SELECT pid {OTHER_SESSIONS}"))
    assert_a_run_mends_all(site)


def test_postgresql_crashes_and_restarts_in_the_middle_of_runs(site, postgres):
    def restart():
        data = next(postgres.folder.glob("data-*"))
        run_as_server_user([postgres.programs / "pg_ctl", "stop", "--mode=immediate", "--pgdata", data])
        postgres.start(durable=False)

    random = Random(0)
    for statement_number in (60, 100, 150):
        change_at_random(site, random, 16, among=24)
        with pytest.raises(DatabaseError, match=r"The registry failed.*run again"):
            run_until(site, statement_number, restart)
    assert_a_run_mends_all(site)


@pytest.mark.parametrize("kind", ["postgres_site", "mysql_site"])
def test_the_source_drops_its_connection(request, kind):
    site = request.getfixturevalue(kind)
    change_at_random(site, Random(0), 20, among=24)

    def drop():
        if kind == "postgres_site":
            site.in_source(f"SELECT pg_terminate_backend(pid, 60000) {OTHER_SESSIONS}")
            return
        others = "SELECT id FROM information_schema.processlist WHERE db = 'source' AND id <> connection_id()"
        for (session,) in site.in_source(others):
            with suppress(Exception):  # one of the test's own, which was closing
                execute(site.source_url, f"KILL {session}")

    for victim in (1, 3):  # the listing, and the second batch
        reads = itertools.count(1)

        def drop_while_reading(_connection, _cursor, statement, *_, reads=reads, victim=victim):
            if " AS c0" in statement and next(reads) == victim:
                drop()

        event.listen(Engine, "before_cursor_execute", drop_while_reading)
        try:
            with pytest.raises(DatabaseError, match="The source failed"):
                site.run(batch_size=4)
        finally:
            event.remove(Engine, "before_cursor_execute", drop_while_reading)
    site.run(batch_size=4, progress=lambda *_: drop())  # between two batches it simply connects again
    assert_a_run_mends_all(site)


def test_two_runs_and_a_backfill_at_once_while_the_source_changes(postgres_site):
    site, random = postgres_site, Random(0)
    change_at_random(site, random, 40, among=40)
    together = FORK.Barrier(4)

    def again_and_again(job):
        together.wait()
        for _ in range(3):
            with suppress(RefusedError):
                job()

    options = {"batch_size": 4, "allow_deletions": True}
    to_run = [lambda: site.run(**options)] * 2 + [
        lambda: site.backfill("2020-01-01", "2024-12-31", force=True, **options)
    ]
    children = [FORK.Process(target=again_and_again, args=(job,)) for job in to_run]
    for child in children:
        child.start()
    together.wait()
    while any(child.is_alive() for child in children):
        change_at_random(site, random, 1, among=40)
        children[-1].join(0.2)
    assert [child.exitcode for child in children] == [0, 0, 0]
    assert set(site.rows("SELECT kind, status FROM registry.runs")) == {("run", "succeeded"), ("backfill", "succeeded")}
    assert_a_run_mends_all(site)


def test_a_report_that_makes_the_extractor_raise_costs_no_other(site, caplog):
    class Raising(ScriptedExtractor):
        def extract(self, reports):
            if any("MARKER" in report.text for report in reports):
                raise IndexError("MARKER")
            return super().extract(reports)

    change_at_random(site, Random(0), 14)
    site.add("poison", says(lesion("RUL", 5)) + "MARKER", patient_id="p", exam_date="2019-01-01")
    site.extractor = Raising()
    site.run()
    assert site.rows("SELECT report_id, reason FROM registry.quarantine WHERE code = 'extraction_failed'") == [
        ("poison", "extraction_failed: the extractor raised IndexError")
    ]
    assert "poison" in caplog.text and "MARKER" not in caplog.text
    site.extractor = ScriptedExtractor()
    assert remedies.retry(site.registry_url, site.extractor, code="extraction_failed").stored == 1
    assert site.snapshot() == site.snapshot_of_a_clean_load()


@pytest.mark.parametrize("seed", range(4))
def test_any_series_of_changes_and_jobs_ends_as_one_clean_load_would(site, seed):
    """Beside whole jobs, a slow backfill takes a step now and then."""
    random = Random(seed)
    options = jobs.Options(allow_deletions=True, batch_size=3)

    def slow_backfills():
        while True:
            scope = Scope(backfill=True, dates=jobs.Dates(date(2021, 1, 1), date(2023, 1, 1)), everything=True)
            run_id, _ = jobs.start(site.settings, site.extractor, scope, options)
            for step in jobs.STEPS:
                yield True
                jobs.work(site.settings, site.extractor, run_id, [step])
            jobs.finish(site.settings, run_id)
            yield False

    slow = slow_backfills()
    for _ in range(12):
        change_at_random(site, random, 4)
        merge_or_hide_at_random(site, random)
        if random.random() < 0.6:
            site.run(batch_size=random.randint(1, 5), allow_deletions=True)
        if random.random() < 0.7:
            next(slow)
    site.run(allow_deletions=True)
    while next(slow):  # what it publishes after the last run must change nothing
        pass
    assert site.snapshot() == site.snapshot_of_a_clean_load()
