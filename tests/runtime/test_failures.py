"""A report is blamed only for an error of its own."""

import sys

import pytest

from extractor.errors import ExtractorError
from extractor.source.report import Report
from tests.site import ScriptedExtractor, sized

TEXT = "CT chest. There is a 14 mm solid nodule in the right upper lobe."
CUBLAS = RuntimeError("CUDA error: CUBLAS_STATUS_NOT_INITIALIZED when calling MARKER")


@pytest.mark.parametrize("error", [CUBLAS, TypeError("MARKER is no argument of this version")], ids=repr)
def test_a_broken_device_or_library_fails_the_run_and_withdraws_nothing(site, error):
    class Broken(ScriptedExtractor):
        def extract(self, reports):
            raise error

    site.add_all({"report_id": name, "text": sized(5)} for name in "ab")
    site.run()
    site.edit("a", text=sized(7))
    site.extractor = Broken()
    with pytest.raises(ExtractorError, match=type(error).__name__) as raised:
        site.run()
    assert "MARKER" not in str(raised.value) and site.sizes() == {"a": 5, "b": 5}
    site.extractor = ScriptedExtractor()
    site.run()
    assert site.sizes() == {"a": 7, "b": 5}


def test_a_device_that_fails_in_the_linker_fails_the_job(pipeline, monkeypatch):
    def read(*_):
        raise CUBLAS

    monkeypatch.setattr("extractor.facts.linking.linker.Linker.read", read)
    with pytest.raises(ExtractorError, match="CUBLAS_STATUS_NOT_INITIALIZED"):
        list(pipeline.extract([Report("r", TEXT)]))


def test_a_missing_library_that_few_reports_need_fails_the_job(pipeline, monkeypatch):
    monkeypatch.setitem(sys.modules, "ftfy", None)
    with pytest.raises(ExtractorError, match="ModuleNotFoundError"):
        list(pipeline.extract([Report("r", "NÃ³dulo de 5 mm.")]))


def test_a_report_that_breaks_its_converter_costs_no_other(pipeline):
    reports = [Report("a", TEXT), Report("broken", r"{\rtf1\uc A nodule.}"), Report("b", TEXT)]
    reasons = [None, "extraction_failed: the extractor raised TypeError", None]
    assert [each.reason for each in pipeline.extract(reports)] == reasons
    assert [each.refusal for each in pipeline.tag(reports)] == reasons


@pytest.mark.parametrize("error", [StopIteration, UnboundLocalError])
def test_a_slip_in_the_rules_that_one_report_meets_does_not_stop_every_night(site, error):
    class Slipping(ScriptedExtractor):
        def extract(self, reports):
            if any(report.report_id == "odd" for report in reports):
                raise error
            yield from super().extract(reports)

    site.add_all({"report_id": name, "text": sized(5)} for name in ("a", "odd"))
    site.extractor = Slipping()
    site.run()
    assert site.statuses() == {"a": "ok", "odd": "quarantined"}
