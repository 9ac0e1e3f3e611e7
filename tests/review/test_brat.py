"""Stored reports to BRAT and back."""

import pytest
from typer.testing import CliRunner

from extractor.cli import app
from extractor.errors import InputError
from extractor.labelled.brat import read_brat, write_brat
from extractor.registry.corrections import read_site_terms
from extractor.tagging.entities import Entity
from tests.retraining.registrar import ctreg
from tests.review.registrar import CANCER, span_of


def annotate(folder, words: str, label: str) -> None:
    start, end = span = span_of(words)
    document = read_brat(folder / "r1.ann")
    kept = [each for each in document.entities if each.spans[-1][1] <= start or end <= each.spans[0][0]]
    write_brat([document._replace(entities=[*kept, Entity(label, (span,))])], folder)


def training(ana, report_id="r1") -> list[str]:
    tagging = ana.open(report_id).tagging
    return [tagging.text[each.start : each.end] for each in tagging.stored.reviewed]


def test_changed_sentences_change_the_rows_and_train_and_others_work_stays(site, ana, tmp_path):
    ana.mark("r1", "fifth rib", "A", "rib")
    folder = tmp_path / "brat"
    assert "2 exported" in ctreg(site, "brat", "export", folder, "r1", "r2")
    original = site.snapshot()
    assert "2 unchanged" in ctreg(site, "brat", "import", folder)
    assert site.snapshot() == original

    annotate(folder, "looks odd", "Finding.metastasis")
    ana.mark("r1", "42 mm", None)
    assert "1 changed, 1 unchanged" in ctreg(site, "brat", "import", folder, "--by", "ben")
    assert (site.rows("SELECT site FROM registry.metastases"), site.sizes()["r1"]) == ([("bone",)], None)
    assert (training(ana), training(ana, "r2")) == (["The fifth rib looks odd."], [])
    with ana.registry.begin():
        assert [term.words for term in read_site_terms(ana.registry)] == ["fifth rib"]

    annotate(folder, "looks odd", "Negation.normal")
    ctreg(site, "brat", "import", folder, "--all-reviewed")
    assert (site.rows("SELECT site FROM registry.metastases"), site.sizes()["r1"]) == ([], None)
    assert (len(training(ana)), len(training(ana, "r2"))) == (4, 3)
    ana.take_back("r1")
    assert site.rows("SELECT site FROM registry.metastases") == [("bone",)]
    with pytest.raises(InputError, match="not empty"):
        ctreg(site, "brat", "export", folder)


def test_line_ends_that_an_editor_changed_are_no_change(site, tmp_path):
    site.add("r3", "胸部CT😀\n右肺上叶见结节，直径约\n9mm。\n纵隔未见肿大淋巴结。")
    site.run()
    ctreg(site, "brat", "export", folder := tmp_path / "brat", "r3")
    (folder / "r3.txt").write_bytes(
        b"\xef\xbb\xbf" + (folder / "r3.txt").read_bytes().replace(b"\n", b"\r\n") + b"\r\n"
    )
    assert "1 unchanged" in ctreg(site, "brat", "import", folder)


def test_a_file_that_cannot_be_taken_is_named_and_changes_nothing(site, ana, tmp_path):
    def refusal(folder) -> str:
        result = CliRunner().invoke(app, ["brat", "import", str(folder), "--registry", site.registry_url])
        assert (result.exit_code, "1 unchanged, 1 refused" in result.stdout) == (1, True)
        return result.stderr

    mistakes = {
        "lacks: Drug": ("odd", "Drug"),
        "inside one sentence": ("odd. No", "Mass"),
        "corrected since the export": ("looks odd", "Mass"),
        "not the one in the registry": ("odd", "Mass"),
    }
    for number, mistake in enumerate(mistakes.values()):
        ctreg(site, "brat", "export", tmp_path / str(number), "r1", "r2")
        annotate(tmp_path / str(number), *mistake)
    ana.mark("r1", "looks", "Ben")
    for number, message in enumerate(mistakes):
        if number == 3:
            site.edit("r1", text=f"{CANCER} Amended.")
            site.run()
        assert message in refusal(tmp_path / str(number))
    assert site.rows("SELECT action FROM registry.reviews") == [("tag",)]
