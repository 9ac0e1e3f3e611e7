from functools import partial
from pathlib import Path

import pytest

from extractor.errors import ConfigError
from extractor.pipeline import Pipeline
from extractor.source.files import read_reports
from extractor.workers import record_lines

REGRESSION = sorted((Path(__file__).parents[1] / "corpus" / "regression").glob("*.jsonl"))
REPORTS = [report for path in REGRESSION for report in read_reports(path)]


def test_two_processes_give_the_records_of_one_in_order():
    assert sum(len(report.text) for report in REPORTS) > 70_000  # more than one worker's share
    assert list(record_lines(Pipeline, REPORTS, 2)) == list(record_lines(Pipeline, REPORTS, 1))


def test_a_workers_error_reaches_the_caller(tmp_path):
    with pytest.raises(ConfigError, match=tmp_path.name):
        list(record_lines(partial(Pipeline, tmp_path), REPORTS, 2))
