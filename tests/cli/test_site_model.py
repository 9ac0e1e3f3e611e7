"""Commands on files with a registry's model and terms, and one correction in every report."""

import json
import pty
import subprocess

import pytest
from typer.testing import CliRunner

from extractor.cli import app
from extractor.errors import ConfigError, InputError
from extractor.tagging import folder
from tests.retraining.registrar import MEANING, REPORT, accept, ctreg
from tests.site import CTREG

EFFUSIONS = "SELECT report_id FROM registry.findings WHERE finding = 'pericardial_effusion' ORDER BY 1"
EVERYWHERE = ("correct", "--everywhere", "--words", "brontavex", *MEANING)


@pytest.fixture
def site(site, pipeline):
    site.extractor = pipeline
    texts = dict.fromkeys(("r1", "r2", "accepted", "corrected"), REPORT) | {"other": "CT chest. No brontavexia."}
    site.add_all({"report_id": name, "text": text} for name, text in texts.items())
    site.run()
    return site


def test_one_correction_goes_to_every_report_after_a_preview_and_can_be_taken_back(site):
    accept(site, {"accepted": {}})
    ctreg(site, "correct", "corrected", "--words", "brontavex", "--tag", "none")
    before = site.snapshot()
    preview = ctreg(site, *EVERYWHERE)
    assert "4 report(s) have those words, and 2 would be corrected" in preview
    assert (preview.count("Added finding pericardial effusion."), preview.count("Left alone")) == (2, 2)
    assert site.snapshot() == before

    done = ctreg(site, *EVERYWHERE, "--yes")
    assert site.rows(EFFUSIONS) == [("r1",), ("r2",)]
    assert "0 would be corrected" in ctreg(site, *EVERYWHERE, "--yes")
    assert "2 taken back" in ctreg(site, *done.split("`")[1].split()[1:])
    assert site.rows(EFFUSIONS) == []
    assert "the model tags them so" in ctreg(site, "correct", "--everywhere", "--words", "nodule", "--tag", "M").lower()


def test_at_a_terminal_a_correction_everywhere_waits_for_a_yes(site):
    command = [CTREG, *EVERYWHERE, "--registry", site.registry_url]
    for answer, corrected in ((b"\n", 0), (b"y\n", 4)):
        keyboard, terminal = pty.openpty()
        with open(keyboard, "wb", buffering=0) as keys, open(terminal) as stdin:
            keys.write(answer)
            done = subprocess.run(command, stdin=stdin, capture_output=True, text=True, check=True)
        assert "4 would be corrected.\nCorrect them? [y/N]" in done.stdout
        assert len(site.rows(EFFUSIONS)) == corrected


def test_a_correction_everywhere_names_what_is_wrong(site):
    for arguments, message in {
        ("--everywhere", "--words", "absent", "--tag", "M"): "No report has those words",
        ("--everywhere", "--words", "nodule", "--tag", "Zz"): "no tag 'Zz'",
        ("--everywhere", "r1", "--words", "nodule", "--tag", "M"): "and no report",
        ("--everywhere", "--withdraw", 99): "no correction 99",
        ("--words", "nodule", "--tag", "M"): "Name a report",
    }.items():
        with pytest.raises(InputError, match=message):
            ctreg(site, "correct", *arguments)


def test_files_are_read_with_the_sites_terms_only_when_the_registry_is_named(site, tmp_path):
    text = "CT chest. There is a small effusion in the brontavex."
    site.add("r3", text)
    site.run()
    ctreg(site, "correct", "r3", "--words", "effusion", *MEANING)
    file = tmp_path / "reports.jsonl"
    file.write_text(
        json.dumps({"report_id": "a", "text": text, "gold": {"findings": [{"finding": "pericardial_effusion"}]}})
    )

    def unnamed(*arguments: object) -> str:
        return CliRunner(env={"CTREG_REGISTRY": site.registry_url}).invoke(app, list(map(str, arguments))).stdout

    for arguments, sign in {
        ("extract", file): "pericardial_effusion",
        ("show", file): "pericardial effusion",
        ("evaluate", file, "--facts", "--json"): '"facts_right": 1',
    }.items():
        assert sign in ctreg(site, *arguments)
        assert (without := unnamed(*arguments)) and sign not in without


def test_the_model_in_use_is_written_to_a_folder(site, pipeline, tmp_path):
    assert pipeline.model_version in ctreg(site, "model", "export", tmp_path / "model")
    assert folder.version(tmp_path / "model") == pipeline.model_version
    with pytest.raises(ConfigError, match="is not empty"):
        ctreg(site, "model", "export", tmp_path / "model")
    with pytest.raises(ConfigError, match="nor a model of the registry"):
        ctreg(site, "model", "export", tmp_path / "new", "--version", "abc")
