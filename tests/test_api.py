import doctest
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

import ctreg

GUIDE = Path(__file__).parents[1] / "docs" / "python.md"
CANCER = "A 42 mm mass in the right upper lobe, consistent with lung cancer. Enlarged subcarinal lymph node."


def test_the_guides_examples_run_and_it_has_every_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, tried = doctest.testfile(str(GUIDE), module_relative=False, encoding="utf-8")
    assert (failed, tried > 10) == (0, True)
    assert [name for name in ctreg.__all__ if f"`{name}" not in GUIDE.read_text("utf-8")] == []


def test_the_model_is_loaded_once_and_threads_keep_their_own_edition(monkeypatch):
    ctreg.extract(CANCER)
    monkeypatch.delattr("onnxruntime.InferenceSession")
    with ThreadPoolExecutor(4) as threads:
        records = threads.map(lambda edition: ctreg.extract(CANCER, edition=edition), [8, 9, None] * 4)
    assert [record.stage.n for record in records] == ["N2", "N2a", "N2a"] * 4
    assert ctreg.tag(CANCER).entities


def test_every_form_of_a_report_gives_the_same_record():
    fields = {"report_id": 7, "text": CANCER, "exam_date": "2019-03-14"}
    frame = pd.DataFrame([fields]).astype({"exam_date": "datetime64[ns]"}).assign(age=pd.NA, updated_at=pd.NaT)
    record = ctreg.extract(fields)
    assert (record.report_id, record.stage.edition) == ("7", 8)
    assert [record] == ctreg.extract(frame) == ctreg.extract(iter([ctreg.Report(**fields)]))


def test_a_missing_text_in_a_column_keeps_its_place():
    records = ctreg.extract(pd.Series([None, CANCER], dtype="string"))
    assert [record.status for record in records] == ["quarantined", "ok"]
    assert ctreg.extract([]) == []


@pytest.mark.parametrize(
    ("given", "options", "error", "message"),
    [
        (Path("reports.csv"), {}, TypeError, "read_reports"),
        (CANCER.encode(), {}, TypeError, "Decode"),
        ([("r1", CANCER)], {}, TypeError, "of type tuple"),
        ({"r1": CANCER}, {}, ctreg.CtregError, "no key or column named text"),
        (CANCER, {"edition": 7}, ctreg.CtregError, "Use 8 or 9"),
        (CANCER, {"model": "nowhere"}, ctreg.CtregError, "nowhere"),
        (CANCER, {"workers": 0}, ctreg.CtregError, "1 or more"),
    ],
)
def test_a_wrong_call_says_what_is_wrong(given, options, error, message):
    with pytest.raises(error, match=message):
        ctreg.extract(given, **options)


def test_a_plain_script_runs_once_and_starts_processes_only_when_asked(tmp_path):
    (script := tmp_path / "script.py").write_text(f"""
import os, ctreg
print("started")
texts = [{CANCER!r} + " " * 9000] * 20
alone = ctreg.extract(texts, edition=8, device="cpu")
print(os.times().children_user > 0)
print(ctreg.extract(texts, edition=8, device="cpu", workers=2) == alone, os.times().children_user > 0)
""")
    result = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert (result.stdout.split(), result.stderr) == (["started", "False", "True", "True"], "")
