"""Keeping versions in the registry, and choosing among them."""

import shutil
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from extractor.errors import ConfigError, RefusedError
from extractor.facts.linking.site_network import SCOPE
from extractor.registry.connection import claim, open_registry, writing
from extractor.registry.models import StoredModel, store_model
from extractor.resources import SHIPPED_MODEL
from extractor.retraining import job
from extractor.retraining.comparison import Scores, is_better
from extractor.retraining.job import retrain
from extractor.runtime import pipeline as pipeline_module
from extractor.source.report import Report
from extractor.tagging import folder
from tests.retraining.registrar import REPORT, accept, ctreg, load, patients, pipeline_of

SHIPPED = folder.version(SHIPPED_MODEL)


@pytest.fixture
def new_version(site, tmp_path):
    """Stores the shipped model under one more version."""
    copy = shutil.copytree(SHIPPED_MODEL, tmp_path / "model")
    (copy / folder.WEIGHTS).write_bytes(b"")  # only training reads them

    def store() -> str:
        with (copy / folder.SETTINGS).open("a") as settings:
            settings.write(" ")
        model = StoredModel(folder.version(copy), datetime.now(UTC), "", 7, SHIPPED, {"all": 0.5}, {"all": 0.75})
        with open_registry(site.registry_url) as registry, writing(registry):
            store_model(registry, model, copy)
        return model.version

    return store


def in_use(site) -> str:
    return pipeline_of(site).model_version


def test_rollback_undoes_promotions_one_by_one(site, new_version):
    first, second = new_version(), new_version()
    assert in_use(site) == SHIPPED
    for version in (first, second, second, "shipped"):
        ctreg(site, "model", "promote", version)
    for version in (second, first, SHIPPED):
        ctreg(site, "model", "rollback")
        assert in_use(site) == version
        assert f"* {version}" in ctreg(site, "model", "list")
    with pytest.raises(RefusedError, match="no promotion"):
        ctreg(site, "model", "rollback")


def test_old_models_go_unless_they_were_promoted(site, new_version):
    ctreg(site, "model", "promote", promoted := new_version())
    oldest, *newer = (new_version() for _ in range(4))
    assert {version for (version,) in site.rows("SELECT version FROM registry.model_files")} == {promoted, *newer}
    with pytest.raises(ConfigError, match="has no model"):
        ctreg(site, "model", "promote", oldest)


def test_files_are_tagged_by_the_promoted_model(site, new_version, monkeypatch, tmp_path):
    ctreg(site, "model", "promote", version := new_version())
    opened, open_tagger = [], pipeline_module.open_tagger

    def noting(model, *more):
        opened.append(folder.version(model))
        return open_tagger(model, *more)

    monkeypatch.setattr(pipeline_module, "open_tagger", noting)
    (file := tmp_path / "r1.txt").write_text(REPORT)
    assert '"label": "Mass"' in ctreg(site, "tag", file)
    assert opened == [version]


def test_a_damaged_model_is_not_loaded(site, new_version):
    ctreg(site, "model", "promote", new_version())
    site.rows("UPDATE registry.model_files SET content = content || ' ' WHERE name = 'settings.json'")
    with pytest.raises(ConfigError, match="damaged"):
        in_use(site)


def test_a_stored_linker_needs_nothing_of_the_shipped_one(site, new_version, monkeypatch, tmp_path):
    ctreg(site, "model", "promote", new_version())
    monkeypatch.setattr(pipeline_module, "SHIPPED_LINKER", tmp_path / "missing")
    (record,) = pipeline_of(site).extract([Report("r1", REPORT)])
    assert [row.long_mm for row in record.lesions] == [14]
    site.rows("DELETE FROM registry.model_files WHERE name = 'linker_sorter.onnx'")
    with pytest.raises(ConfigError, match="damaged"):
        in_use(site)


def test_a_linker_that_does_harm_is_confined_and_never_holds_back_the_tagger(site, monkeypatch):
    def train_linker(lessons, output):
        shutil.copytree(SHIPPED_MODEL / folder.LINKER, output)
        (output / SCOPE).write_text("[]")
        (output / "trained.json").write_text("{}")

    def train_tagger(material, output):
        shutil.copytree(SHIPPED_MODEL, output, ignore=shutil.ignore_patterns(folder.LINKER), dirs_exist_ok=True)

    def score(pipeline, material):
        has_linker = (pipeline._model / folder.LINKER).exists()
        f1 = 0.9 if pipeline.model_version == SHIPPED else 0.8 if has_linker else 0.95
        return Scores({"all": f1, "en": f1}, 0, 0)

    for name, replacement in {"_train_linker": train_linker, "_train": train_tagger, "score": score}.items():
        monkeypatch.setattr(job, name, replacement)
    for report_id, patient in zip(("r1", "r2"), patients(2, held_out=False), strict=True):
        site.add(report_id, REPORT, patient_id=patient)
    load(site)
    accept(site, {"r1": None})
    ctreg(site, "correct", "r2", "--words", "brontavex", "--tag", "Cat", "--all-reviewed")
    assert "retrained the tagger)" in ctreg(site, "retrain")
    assert site.rows(f"SELECT name FROM registry.model_files WHERE name = 'linker_{SCOPE}'")
    assert in_use(site) != SHIPPED


def test_another_process_tags_with_the_promoted_model_and_skips_retraining_without_torch(site, new_version):
    ctreg(site, "model", "promote", version := new_version())
    script = """
import sys
from extractor.registry.connection import open_registry
from extractor.retraining.job import retrain
from extractor.runtime.site import site_pipeline
with open_registry(sys.argv[1]) as registry:
    pipeline = site_pipeline(registry, [])
tagged = pipeline.tagger.tag(["nodule"])[0]
print(pipeline.model_version, tagged.entities[0].label, retrain(sys.argv[1])["outcome"], "torch" in sys.modules)
"""
    printed = subprocess.check_output([sys.executable, "-c", script, site.registry_url], text=True)
    assert printed.split() == [version, "Mass", "skipped", "False"]


def test_one_retraining_runs_at_a_time(site):
    with open_registry(site.registry_url) as registry:
        claim(registry, "retrain")
        with pytest.raises(RefusedError, match="ctreg retrain"):
            retrain(site.registry_url)


@pytest.mark.parametrize(
    ("overall", "en", "zh", "expected"),
    [(0.91, 0.92, 0.9, True), (0.9, 0.9, 0.9, False), (0.94, 0.99, 0.899, False), (0.89, 0.9, 0.9, False)],
)
def test_better_is_better_overall_and_worse_in_no_language(overall, en, zh, expected):
    current = Scores(dict.fromkeys(("all", "en", "zh"), 0.9), 0, 0)
    assert is_better(Scores({"all": overall, "en": en, "zh": zh}, 0, 0), current) == expected


@pytest.mark.parametrize(
    ("f1", "invented", "missed", "expected"),
    [
        (0.99, 3, 0, False),
        (0.91, 2, 2, True),
        (0.9, 1, 2, True),
        (0.9, 2, 1, True),
        (0.9, 0, 9, False),
        (0.8, 0, 0, False),
    ],
)
def test_more_invented_cancers_bar_a_model_and_fewer_wrong_cancers_break_a_tie(f1, invented, missed, expected):
    assert is_better(Scores({"all": f1}, invented, missed), Scores({"all": 0.9}, 2, 2)) == expected


def test_a_model_with_better_facts_that_invents_a_cancer_is_rejected_for_it(site, monkeypatch):
    scores = iter([Scores({"all": 0.99}, 3, 0), Scores({"all": 0.9}, 2, 0)] * 2)
    monkeypatch.setattr(job, "score", lambda *_: next(scores))
    monkeypatch.setattr(job, "_train", lambda _, output: shutil.copytree(SHIPPED_MODEL, output, dirs_exist_ok=True))
    site.add("r1", REPORT, patient_id=next(patients(1, held_out=False)))
    load(site)
    ctreg(site, "correct", "r1", "--all-reviewed")
    printed = ctreg(site, "retrain")
    assert printed.startswith("Did not promote") and "invents more cancers, 3 against 2" in printed
    assert not site.rows("SELECT version FROM registry.promotions")


def test_a_model_that_is_no_better_is_kept_unused_and_not_trained_again(site, monkeypatch):
    pretrained_on = []

    def learn_nothing(material, output):
        pretrained_on.append(len(material.unlabelled))
        shutil.copytree(SHIPPED_MODEL, output, dirs_exist_ok=True)

    monkeypatch.setattr(job, "_train", learn_nothing)
    site.add("r1", REPORT, patient_id=next(patients(1, held_out=False)))
    load(site)
    ctreg(site, "correct", "r1", "--all-reviewed")
    assert ctreg(site, "retrain").startswith("Did not promote")
    assert site.rows("SELECT sentences, fact_f1 = compared_fact_f1 FROM registry.models") == [(3, True)]
    assert not site.rows("SELECT version FROM registry.promotions")
    assert ctreg(site, "retrain").startswith("Skipped")
    assert pretrained_on == [1, 0]
