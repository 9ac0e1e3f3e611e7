import json
import random
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extractor.labelled.fact_scoring import score_reports
from extractor.records.record import Record
from extractor.resources import SCHEMAS
from extractor.runtime.pipeline import Pipeline
from extractor.source.files import read_reports
from extractor.source.report import Report

REGRESSION = sorted((Path(__file__).parents[2] / "corpus" / "regression").glob("*.jsonl"))
REPORTS = [report for path in REGRESSION for report in read_reports(path)]
NODULE = "There is a 7 mm nodule in the right upper lobe."


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (" \n.", "empty"),
        ("肺" * 100_001, "too_long"),
        ("Rundherd im rechten Oberlappen mit Spiculae, keine Ergüsse und keine Lymphknoten.", "unsupported_language"),
        ("右肺上叶见结节，纵隔未见肿大淋巴结。".encode("gbk").decode("latin-1"), "garbled"),
        ("CT chest. " + "\ufffd" * 50 + " 12 mm", "garbled"),
        ("CT HEAD\nNo intracranial haemorrhage. The ventricles are normal.", "not_chest_ct"),
        ("CT ABDOMEN\nThe lung bases are clear. The liver, spleen, pancreas and kidneys are normal.", "not_chest_ct"),
        ("CHEST X-RAY\nThe lungs are clear. No pleural effusion.", "not_chest_ct"),
        ("甲状腺超声：左叶见低回声结节，约8mm。", "not_chest_ct"),
        ("RM de rodilla: rotura del menisco interno.", "not_chest_ct"),
        ("Please call the front desk about the invoice.", "not_chest_ct"),
    ],
)
def test_a_bad_report_is_quarantined_and_the_next_is_read(pipeline, text, reason):
    bad, good = pipeline.extract([Report("bad", text), Report("good", NODULE)])
    assert (bad.status, bad.reason.partition(":")[0], bad.lesions) == ("quarantined", reason, [])
    assert [lesion.long_mm for lesion in good.lesions] == [7]


@pytest.mark.parametrize(
    "text",
    [
        "No occlusive pathology was detected in the trachea and both main bronchi.",
        "因胸片发现阴影，进一步检查。右肺见结节，CT值约30HU。",
        "CT chest: no acute abnormality.",
        "Compared with the chest radiograph, the right lung mass is larger.",
    ],
)
def test_a_chest_ct_that_names_another_exam_is_kept(pipeline, text):
    assert next(pipeline.extract([Report("r", text)])).status == "ok"


def test_a_record_does_not_depend_on_the_other_reports():
    reports = random.Random(0).sample(REPORTS, 60)
    together = list(Pipeline().extract(reports))
    assert [record.report_id for record in together] == [report.report_id for report in reports]
    one_by_one = Pipeline()
    assert [next(one_by_one.extract([report])) for report in reversed(reports)] == together[::-1]


@pytest.mark.parametrize("filler", ["The airways are patent. ", "the airways are patent ", "气管通畅，"])
def test_the_end_of_the_longest_report_is_read(pipeline, filler):
    last = "。右肺上叶见结节，约7mm。" if not filler.isascii() else f". {NODULE}"
    record = next(pipeline.extract([Report("r", filler * (99_900 // len(filler)) + last)]))
    assert [(lesion.lobe, lesion.long_mm) for lesion in record.lesions] == [("RUL", 7)]


def test_thousands_of_tellings_make_one_row(pipeline):
    record = next(pipeline.extract([Report("r", "纵隔4R区淋巴结肿大，短径12mm。" * 3000)]))
    assert [(node.region, node.side, len(node.evidence)) for node in record.nodes] == [("mediastinal", "right", 3000)]


FRAGMENTS = st.builds(
    lambda report, start, length: report.text[start:][:length],
    st.sampled_from(REPORTS),
    st.integers(0, 200),
    st.integers(1, 150),
)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.one_of(FRAGMENTS, st.text(max_size=4)), min_size=1, max_size=6).map("".join))
def test_any_jumble_gives_a_record_whose_evidence_lies_in_the_text(pipeline, text):
    record = pipeline.interpret(next(pipeline.tag([Report("r", text, indication="staging")])))
    for row in [*record.lesions, *record.nodes, *record.findings, *record.invasions, *record.metastases]:
        assert row.evidence and all(0 <= start < end <= len(text) for start, end in row.evidence)


def test_a_doubtful_stage_is_flagged_and_a_plain_one_is_not(pipeline):
    text = "Right upper lobe mass, 35 mm, consistent with lung cancer. No enlarged lymph nodes."
    plain, doubtful = pipeline.extract([Report("a", text), Report("b", f"{text} Stage T4 N0 M0.")])
    assert (plain.needs_review, plain.review_reasons) == (False, [])
    assert doubtful.needs_review and "stated_stage_differs" in doubtful.review_reasons


def test_the_published_json_schema_is_the_records():
    assert json.loads((SCHEMAS / "record.schema.json").read_text(encoding="utf-8")) == Record.model_json_schema()


def assert_accurate(paths):
    for name, figures in score_reports(Pipeline(edition=8), paths).items():
        assert figures["fact_f1"] >= 0.95 and figures["lesion_f1"] >= 0.92 and figures["tnm_joint"] >= 0.9, name


def test_accuracy_on_the_regression_reports():
    assert_accurate(REGRESSION)


def test_accuracy_on_the_development_reports(dev_data):
    assert_accurate(dev_data / f"{name}.jsonl" for name in ("zh", "zh_long", "en", "es"))


@pytest.mark.parametrize(
    ("text", "staged"),
    [
        ("A 21 mm nodule in the left lower lobe. The differential includes hamartoma, granuloma and carcinoid.", False),
        ("Programa de rastreo de cáncer de pulmón\nNódulo sólido de 7 mm en el lóbulo superior derecho.", False),
        ("癌症早诊早治项目\n右肺中叶见实性结节，直径约7mm。", False),
        ("A 21 mm nodule in the left lower lobe is considered to be lung cancer.", True),
    ],
)
def test_only_a_cancer_that_is_called_is_staged(pipeline, text, staged):
    (record,) = pipeline.extract([Report("r", text)])
    assert (len(record.lesions), record.stage is not None) == (1, staged)


def test_accents_stored_apart_give_the_same_record_and_quotes(pipeline):
    def quoted(value, text):
        if isinstance(value, dict):
            quotes = [unicodedata.normalize("NFC", text[start:end]) for start, end in value.get("evidence", [])]
            doubts = [quoted({"evidence": spans}, text) for spans in value.get("review_evidence", {}).values()]
            spans = {"evidence": quotes, "review_evidence": doubts}
            return {name: quoted(each, text) for name, each in value.items()} | spans
        return [quoted(each, text) for each in value] if isinstance(value, list) else value

    texts = [report.text for report in REPORTS if "ó" in report.text]
    results = []
    for form in ("NFC", "NFD"):
        reports = [Report("r", unicodedata.normalize(form, text)) for text in texts]
        records = zip(pipeline.extract(reports), reports, strict=True)
        words = [
            unicodedata.normalize("NFC", reading.report.text[start:end])
            for reading in pipeline.tag(reports)
            for entity in reading.entities
            for start, end in entity.spans
        ]
        results.append(([quoted(record.model_dump(), report.text) for record, report in records], words))
    assert len(texts) > 50
    assert results[0] == results[1]


def test_a_smaller_size_in_an_addendum_takes_no_short_axis_from_the_first(pipeline):
    text = "CT chest. A 30 x 25 mm nodule in the right upper lobe.\nADDENDUM: The right upper lobe nodule is 13 mm."
    (record,) = pipeline.extract([Report("r1", text)])
    assert [(row.long_mm, row.short_mm) for row in record.lesions] == [(13, None)]
