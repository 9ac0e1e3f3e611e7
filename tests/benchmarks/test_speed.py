"""The harness's bookkeeping. Nothing here depends on how long anything takes."""

import json
import sys

import pytest

from benchmarks.speed import tables, throughput
from benchmarks.speed.checks import check_file
from benchmarks.speed.figures import Figure, Figures, Key
from benchmarks.speed.inputs import Inputs, write_rows
from benchmarks.speed.rivals import PEERS, Rivals
from benchmarks.speed.timing import BadResultError, Timing, timed

GOOD = [{"report_id": str(number), "status": "ok", "lesions": [{}], "nodes": [{}]} for number in range(100)]


def refused(number, reason):
    return {"report_id": str(number), "status": "quarantined", "reason": reason}


def check(folder, rows):
    return check_file(write_rows(folder / "in.jsonl", GOOD), write_rows(folder / "out.jsonl", rows))


def test_a_whole_output_is_counted(tmp_path):
    assert check(tmp_path, GOOD) == (2, 0)
    assert check(tmp_path, [refused(0, "not_chest_ct: why"), *GOOD[1:]]) == (1.98, 1)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (GOOD[:-1], "99 results"),
        (GOOD[::-1], "in order"),
        ([GOOD[0], *GOOD[:-1]], "in order"),
        ([refused(0, "extraction_failed: why"), *GOOD[1:]], "as extraction_failed"),
        ([refused(0, "not_chest_ct: why"), refused(1, "not_chest_ct: why"), *GOOD[2:]], "refused 2"),
        ([{"report_id": row["report_id"], "entities": []} for row in GOOD], "found nothing"),
    ],
)
def test_work_left_undone_is_no_figure(tmp_path, rows, cause):
    with pytest.raises(BadResultError, match=cause):
        check(tmp_path, rows)


def test_a_run_that_is_taken_up_again_measures_only_what_failed(tmp_path):
    path, good, bad = tmp_path / "figures.jsonl", Key("start", "good"), Key("start", "bad")
    figures = Figures(path)
    figures.measure(good, Figure, 1.0)
    figures.measure(bad, timed, [sys.executable, "-c", "raise SystemExit('no model')"])
    assert "Failed: start bad: exit status 1: no model" in tables.markdown(Figures(path))
    for key in (good, bad):
        Figures(path).measure(key, Figure, 2.0)
    assert Figures(path) == {good: Figure(1.0), bad: Figure(2.0)}


def test_a_sampled_peer_starts_once_and_tags_in_proportion_to_the_characters(tmp_path, monkeypatch):
    inputs = Inputs(tmp_path)
    monkeypatch.setattr(inputs, "characters", lambda language, count: {4: 100, 1000: 30_000}[count])
    rivals = Rivals(inputs, tmp_path, cores=2, short=True)
    run = Timing(13.0, 15.0, 900.0, None, json.dumps({"tagging": 3.0, "busy": 2.0}))
    monkeypatch.setattr(rivals, "_run", lambda *_: (run, 5.0))
    assert rivals.figure(PEERS["papers"], "zh", 4).seconds == 13
    assert rivals.figure(PEERS["papers"], "zh", 1000).seconds == 10 + 2 * 300


def test_tables_give_rates_and_ratios_at_the_same_size(tmp_path):
    figures = Figures(tmp_path / "figures.jsonl")
    figures[Key("throughput", "run", "zh", 1000)] = Figure(4.0, peak_mb=500, server_mb=90)
    figures[Key("throughput", "spacy", "zh", 1000)] = Figure(10.0, peak_mb=200)
    figures[Key("throughput", "spacy", "zh", 10_000)] = Figure(80.0, peak_mb=200, sample=1000)
    printed = tables.markdown(figures)
    assert "| `ctreg run` | 250 (500 + 90) |  |" in printed
    assert "| spaCy NER | 100 (200) | ~125 (200) | 1,000 |" in printed
    assert "| `ctreg run` | Chinese | 1,000 | 2.50× |" in printed


def test_a_short_run_keeps_the_largest_size_for_the_chinese_run_and_its_peers():
    cases = throughput.cases(["extract", "run", "spacy", "medspacy"], ["zh", "en"], [10_000, 100_000], short=True)
    assert [case[:2] for case in cases if case.count == 100_000] == [("run", "zh"), ("spacy", "zh")]
    assert [case.language for case in cases if case.program == "medspacy"] == ["en"]
