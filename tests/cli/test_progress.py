import io
import sys

import pytest

from extractor.cli import progress
from extractor.cli.progress import Progress


@pytest.fixture
def run_job(monkeypatch):
    """Runs a job of one item a second on a made-up clock."""

    def run_job(items: int, **options) -> str:
        now = 0
        monkeypatch.setattr(progress, "monotonic", lambda: now)
        with Progress("Reading", **options) as shown:
            for _ in shown.track(range(items), items):
                now += 1
        return shown.summary("Reports", {"ok": items, "to_review": 0})

    return run_job


def test_a_short_job_leaves_nothing_in_a_log(run_job, capsys):
    assert run_job(59) == "Reports: 59 ok, 0 to review in 59.0 s."
    assert capsys.readouterr() == ("", "")


def test_an_hour_leaves_six_lines_in_a_log(run_job, capsys):
    assert run_job(3600) == "Reports: 3,600 ok, 0 to review in 1:00:00."
    lines = capsys.readouterr().err.splitlines()
    assert (len(lines), lines[0]) == (6, "Reading: 60 of 3,600, 1 a second, 0:59:00 left")


@pytest.mark.parametrize("shown", [True, False])
def test_a_terminal_gets_a_bar(run_job, monkeypatch, shown):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setenv("TERM", "xterm")
    run_job(3, shown=shown)
    assert ("2 of 3, 1 a second" in terminal.getvalue()) == shown
