"""Loading with workers keeps every promise of loading without them."""

import os
import signal
from contextlib import closing
from random import Random

import psutil
import pytest

from extractor.errors import WorkerError
from extractor.runtime.extraction import PooledExtractor
from extractor.runtime.workers import Workers
from tests.loading.test_failures import assert_a_run_mends_all, change_at_random
from tests.site import ScriptedExtractor, sized


@pytest.fixture
def workers(site, monkeypatch):
    monkeypatch.setattr("extractor.runtime.workers.CHUNK_CHARACTERS", 1)
    with closing(Workers(ScriptedExtractor, lambda: 2)) as workers:
        site.extractor = PooledExtractor(ScriptedExtractor.model_version, ScriptedExtractor.rules_version, workers)
        yield workers


def test_batches_that_are_read_ahead_end_as_one_process_would_leave_them(site, workers):
    random = Random(0)
    for _ in range(3):
        change_at_random(site, random, 16, among=24)
        site.run(batch_size=4, allow_deletions=True)
    site.backfill(force=True, batch_size=5)
    assert workers.running == 2
    site.extractor = ScriptedExtractor()
    assert site.snapshot() == site.snapshot_of_a_clean_load()


def test_later_batches_are_handed_out_before_one_is_written(site, workers):
    site.add_all({"report_id": f"r{number}", "text": sized(5)} for number in range(6))
    waiting = []
    query = "SELECT count(*) FROM registry.pending_reports"
    site.run(batch_size=2, progress=lambda *_: waiting.append(site.rows(query)[0][0]))
    assert waiting == [4, 2, 0]


def test_a_night_with_nothing_new_starts_no_worker(site, workers):
    site.add_all({"report_id": f"r{number}", "text": sized(5)} for number in range(6))
    pooled, site.extractor = site.extractor, ScriptedExtractor()
    site.run()
    site.extractor = pooled
    assert (site.run().unchanged, workers.running) == (6, 0)


@pytest.mark.usefixtures("workers")
def test_a_killed_worker_fails_the_run_and_quarantines_nothing(site):
    site.add_all({"report_id": f"r{number}", "text": sized(5)} for number in range(10))
    others = set(psutil.Process().children())

    def kill_a_worker(done, _total):
        if done == 2:
            os.kill((set(psutil.Process().children()) - others).pop().pid, signal.SIGKILL)

    with pytest.raises(WorkerError) as raised:
        site.run(batch_size=2, progress=kill_a_worker)
    assert site.rows("SELECT status, error FROM registry.runs") == [("failed", str(raised.value))]
    assert set(site.statuses().values()) == {"ok"}
    site.extractor = ScriptedExtractor()
    assert_a_run_mends_all(site)
