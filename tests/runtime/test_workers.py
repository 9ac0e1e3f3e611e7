import os
import signal
import subprocess
import sys
from contextlib import closing
from functools import partial
from pathlib import Path

import psutil
import pytest

from extractor.errors import ConfigError, WorkerError
from extractor.runtime.pipeline import Pipeline
from extractor.runtime.rules_version import rules_version
from extractor.runtime.workers import CHUNK_CHARACTERS, Workers, on_every_core
from extractor.source.files import read_reports
from extractor.source.report import Report
from extractor.text.lexicon import SiteTerm
from tests.servers import wait_until

REGRESSION = sorted((Path(__file__).parents[2] / "corpus" / "regression").glob("*.jsonl"))
REPORTS = [report for path in REGRESSION for report in read_reports(path)]
CHUNKS = [Report(str(number), "x" * CHUNK_CHARACTERS) for number in range(6)]
TASKS = """
import os, signal

def pids(_, reports):
    print("a library's chatter")
    return [os.getpid() for _ in reports]

def record_lines(pipeline, reports):
    return [record.model_dump_json() for record in pipeline.extract(reports)]

def dies(_, reports):
    return os.kill(os.getpid(), signal.SIGKILL) if reports[0].report_id == "3" else []
"""


@pytest.fixture
def tasks(tmp_path, monkeypatch):
    """In a module that a worker imports quickly."""
    (tmp_path / "worker_tasks.py").write_text(TASKS)
    monkeypatch.syspath_prepend(tmp_path)
    return __import__("worker_tasks")


def test_two_processes_give_the_records_of_one_in_order(pipeline, tasks, monkeypatch):
    monkeypatch.setattr("extractor.runtime.workers.CHUNK_CHARACTERS", 2000)
    reports = REPORTS[::5]
    assert list(on_every_core(tasks.record_lines, Pipeline, reports, 2)) == [
        each.model_dump_json() for each in pipeline.extract(reports)
    ]


def test_a_workers_error_reaches_the_caller(tasks, tmp_path):
    with pytest.raises(ConfigError, match=tmp_path.name):
        list(on_every_core(tasks.record_lines, partial(Pipeline, tmp_path), CHUNKS, 2))


def test_workers_start_only_for_enough_work_and_end_with_the_job(tasks):
    with closing(Workers(dict, lambda: 2)) as workers:
        assert list(workers.submit(tasks.pids, CHUNKS[:1])) == [os.getpid()]
        pids = set(workers.submit(tasks.pids, CHUNKS))
    assert len(pids) == 2
    assert not any(map(psutil.pid_exists, pids))


def test_a_killed_worker_is_a_clear_error(tasks):
    with pytest.raises(WorkerError, match="killed by signal 9"):
        list(on_every_core(tasks.dies, dict, CHUNKS, 2))


@pytest.mark.usefixtures("tasks")
def test_workers_end_quietly_when_their_parent_is_killed(tmp_path):
    (tmp_path / "script.py").write_text(f"""
import os, worker_tasks
from extractor.runtime.workers import Report, Workers
workers = Workers(dict, lambda: 2)
print(*set(workers.submit(worker_tasks.pids, [Report("r", "x" * {CHUNK_CHARACTERS})] * 4)), flush=True)
os.kill(os.getpid(), 9)
""")
    done = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True)
    assert done.returncode == -signal.SIGKILL and "Traceback" not in done.stderr
    pids = {int(pid) for pid in done.stdout.split()}
    assert len(pids) == 2
    wait_until(lambda: all(each.pid not in pids or each.status() == "zombie" for each in psutil.process_iter()))


def test_the_rules_version_is_told_without_a_pipeline():
    terms = [SiteTerm("en", "mass", "nodule", "spot")]
    assert rules_version(terms, 9) == Pipeline(None, 9, "cpu", terms).rules_version
