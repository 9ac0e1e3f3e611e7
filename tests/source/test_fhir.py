import gzip
import json
import tracemalloc
from datetime import UTC, date, datetime
from pathlib import Path

import pytest

import ctreg
from extractor.errors import InputError
from extractor.source.formats import json_values
from extractor.source.report import Report
from tests.source.senders import CHINESE, MASS, bundle, diagnostic_report, encoded, identifier, ndjson, patient, zipped

SAMPLES = Path(__file__).parent / "samples"
PDF = {"contentType": "application/pdf", "data": encoded("%PDF-1.4")}
URL = "https://h.example/Patient/17/_history/2"
RESULTS = [{"reference": f"Observation/{code}"} for code in ("18782-3", "19005-8")]


def observation(code: str, text: str, **more) -> dict:
    return {"resourceType": "Observation", "id": code, "code": {"coding": [{"code": code}]}, "valueString": text} | more


def test_a_report_gives_every_field(read):
    report = diagnostic_report(issued="2024-03-15T09:00:00Z", basedOn=[{"reference": "ServiceRequest/1"}])
    order = {"resourceType": "ServiceRequest", "id": "1", "identifier": [identifier("ACSN", "A7")]}
    assert read("a.json", json.dumps(bundle(report, order, patient() | {"deceasedDateTime": "2024-05-01"}))) == [
        Report(
            "r1", MASS, "p1", date(2024, 3, 14), datetime(2024, 3, 15, 9, tzinfo=UTC), accession="A7", age=66,
            report_status="final", procedure="CT chest", birth_date=date(1957, 6, 2), sex="female",
            death_date=date(2024, 5, 1),
        )
    ]  # fmt: skip


def by_uuid() -> dict:
    report = diagnostic_report(subject={"reference": "urn:uuid:1"})
    return {"resourceType": "Bundle", "entry": [{"resource": report}, {"fullUrl": "urn:uuid:1", "resource": patient()}]}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("sorted.json", json.dumps(bundle(diagnostic_report(), patient()), indent=2, sort_keys=True)),
        ("a.txt", json.dumps(bundle(diagnostic_report(), patient()))),
        ("array.json", json.dumps([diagnostic_report(), patient()])),
        ("a.ndjson", ndjson(diagnostic_report(), patient())),
        ("nested.json", json.dumps(bundle(bundle(diagnostic_report(), patient())))),
        ("uuid.json", json.dumps(by_uuid())),
        ("contained.json", json.dumps(diagnostic_report(subject={"reference": "#17"}, contained=[patient()]))),
        ("url.json", ndjson(diagnostic_report(subject={"reference": URL}), patient())),
        ("bulk.zip", zipped({"Report.ndjson": ndjson(diagnostic_report()), "Patient.ndjson": ndjson(patient())})),
    ],
    ids=lambda value: value[:14] if "." in str(value)[:14] else "",
)  # fmt: skip
@pytest.mark.parametrize("block", [3, 1 << 16])
def test_each_wrapping_gives_the_report_its_patient(read, monkeypatch, name, content, block):
    monkeypatch.setattr(json_values, "_BLOCK", block)
    assert [(each.report_id, each.patient_id, each.sex, each.text) for each in read(name, content)] == [
        ("r1", "p1", "female", MASS)
    ]


def test_bulk_data_finds_patients_in_other_files(tmp_path):
    other = diagnostic_report("r2", subject={"reference": "Patient/18"})
    (tmp_path / "DiagnosticReport.ndjson").write_text(ndjson(diagnostic_report()) + "{cut\n" + ndjson(other))
    (tmp_path / "Patient.ndjson.gz").write_bytes(gzip.compress(ndjson(patient(), patient("3", "p3")).encode()))
    assert [(each.report_id, each.patient_id, bool(each.fault)) for each in ctreg.read_reports(tmp_path)] == [
        ("r1", "p1", False),
        ("DiagnosticReport.ndjson:2", None, True),
        ("r2", "Patient/18", False),
    ]


def test_a_reference_means_the_patient_of_its_own_bundle(read):
    content = ndjson(*(bundle(diagnostic_report(each), patient("17", each)) for each in ("a", "b")))
    assert [each.patient_id for each in read("a.ndjson", content)] == ["a", "b"]


@pytest.mark.parametrize(
    ("more", "text"),
    [
        ({"presentedForm": [PDF, {"contentType": "text/html", "data": encoded("<p>A</p><p>B</p>")}]}, "A\n\nB"),
        ({"presentedForm": [{"contentType": "text/plain; charset=GBK", "data": encoded(CHINESE.encode("gbk"))}]},
         CHINESE),
        ({"presentedForm": [{"url": "Binary/1"}]}, MASS),
        ({"presentedForm": [PDF], "result": RESULTS, "conclusion": "Normal."},
         "Findings:\nClear.\n\nImpression:\nNormal."),
        ({"result": RESULTS[:1], "conclusion": "Well."}, "Findings:\nClear.\n\nImpression:\nWell."),
        ({"result": [{"reference": "Observation/wrong"}], "conclusion": "Normal."}, "Normal."),
        ({"text": {"status": "generated", "div": "<div>A &lt;5 mm nodule.</div>"}}, "A <5 mm nodule."),
    ],
)  # fmt: skip
def test_the_text_comes_from_the_best_place(read, more, text):
    others = [
        observation("18782-3", "Clear."), observation("19005-8", "Normal."),
        observation("wrong", MASS, status="entered-in-error"),
        {"resourceType": "Binary", "id": "1", "contentType": "text/plain", "data": encoded(MASS)},
    ]  # fmt: skip
    content = ndjson(diagnostic_report(**{"presentedForm": None} | more), *others)
    assert [(each.text, each.fault) for each in read("a.ndjson", content)] == [(text, None)]


@pytest.mark.parametrize(
    ("more", "code"),
    [
        ({"presentedForm": [PDF]}, "pdf_only"),
        ({"presentedForm": [PDF], "text": {"status": "generated", "div": "<div>Lung CT of Jo</div>"}}, "pdf_only"),
        ({"presentedForm": [{"data": encoded("%PDF-1.4")}]}, "pdf_only"),
        ({"presentedForm": [{"url": "https://h.example/Binary/1"}]}, "text_elsewhere"),
        ({"presentedForm": None, "result": RESULTS}, "text_elsewhere"),
        ({"presentedForm": [{"contentType": "text/plain", "data": "A 5 mm nodule, not Base64."}]}, "bad_attachment"),
        ({"presentedForm": None, "status": "registered"}, "no_result"),
        ({"code": {"text": "Biopsy"}, "category": [{"coding": [{"code": "SP"}]}]}, "not_chest_ct"),
        ({"id": None}, "no_id"),
    ],
)
def test_a_report_that_cannot_be_read_is_quarantined_with_the_reason(read, more, code):
    [report] = read("a.json", json.dumps(diagnostic_report(**more)))
    assert report.fault.partition(":")[0] == code


@pytest.mark.parametrize(
    ("status", "meant"),
    [("appended", "final"), ("partial", "preliminary"), ("entered-in-error", "cancelled"), ("unknown", None)],
)
def test_statuses(read, status, meant):
    assert read("a.json", json.dumps(diagnostic_report(status=status)))[0].report_status == meant


def test_elements_of_the_wrong_shape_cost_only_themselves(read):
    report = diagnostic_report(subject="17", code=[3], identifier={"value": 1}, effectiveDateTime="2024-03", result=7)
    assert read("a.json", json.dumps(report)) == [Report("r1", MASS, report_status="final")]


def test_a_row_that_only_mentions_a_resource_type_is_a_row(read):
    assert read("a.jsonl", ndjson({"resourceType": "DiagnosticReport", "id": 1, "text": MASS})) == [Report("1", MASS)]


def test_a_bundle_that_is_cut_short_is_an_error(read):
    with pytest.raises(InputError, match="not valid JSON"):
        read("a.json", json.dumps(bundle(diagnostic_report(), patient()))[:-9])


def test_memory_does_not_grow_with_a_bundle(tmp_path):
    (path := tmp_path / "a.json").write_text(json.dumps(bundle(*[diagnostic_report(words=MASS * 400)] * 1000)))
    tracemalloc.start()
    count = sum(1 for _ in ctreg.read_reports(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 1000 and peak < path.stat().st_size / 3


def test_the_official_sample_is_read_and_is_no_chest_ct(tmp_path):
    [report] = ctreg.read_reports(SAMPLES / "DiagnosticReport-chest-xray-report.json")
    assert (report.report_id, report.patient_id) == ("chest-xray-report", "Patient/example")
    assert (report.exam_date, report.procedure) == (date(2019, 2, 3), "Portable XR Chest Views")
    assert "\nNo pleural effusion.\n" in report.text and "<" not in report.text
    assert [record.reason[:12] for record in ctreg.extract([report])] == ["not_chest_ct"]

    for path in SAMPLES.glob("*.json"):
        (tmp_path / path.name).write_text(path.read_text("utf-8").replace("presentedForm", "other"), "utf-8")
    [report] = ctreg.read_reports(tmp_path)
    assert report.text.startswith("Findings:\nLINES") and report.text.endswith("Impression:\nNo acute abnormality")
