"""What trains, what is compared on, and that no patient is on both sides."""

import json
from dataclasses import replace

import pytest

from extractor.errors import InputError
from extractor.labelled.examples import Example
from extractor.registry.connection import open_registry
from extractor.retraining.comparison import score
from extractor.retraining.material import Material, gather
from extractor.tagging.entities import Entity
from tests.retraining.registrar import MEANING, REPORT, accept, ctreg, load, patients

TRAINED, UNREVIEWED = patients(2, held_out=False)
(HELD_OUT,) = patients(1, held_out=True)


def material_of(site, pipeline, *labelled) -> Material:
    with open_registry(site.registry_url) as registry:
        return gather(registry, pipeline, labelled)


def write_lines(path, *rows):
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return path


@pytest.fixture
def site(site):
    for report_id, patient in {"r1": TRAINED, "r2": HELD_OUT, "r3": HELD_OUT, "r4": UNREVIEWED}.items():
        site.add(report_id, f"{REPORT} Exam {report_id}.", patient_id=patient)
    load(site)
    for report_id in ("r1", "r2"):
        ctreg(site, "correct", report_id, "--words", "brontavex", *MEANING, "--reviewed", 3)
    return site


def test_only_reviewed_sentences_train_and_a_held_out_patient_is_not_even_pretrained_on(site, pipeline):
    ctreg(site, "correct", "r1", "--words", "is seen", "--tag", "none")
    ctreg(site, "correct", "r4", "--words", "brontavex", *MEANING)
    material = material_of(site, pipeline)
    assert material.training == [Example("brontavex is seen.", [Entity("Effusion", ((0, 9),))], "en")]
    assert [(each.report.report_id, len(each.sentences)) for each in material.held_out] == [("r2", 1)]
    assert sorted(report[-1] for report in material.unlabelled) == ["exam r1.", "exam r4."]


def test_a_new_report_is_nothing_new_but_an_amended_one_stops_training(site, pipeline):
    before = material_of(site, pipeline)
    site.add("r5", REPORT, patient_id=TRAINED)
    site.run()
    assert material_of(site, pipeline).digest() == before.digest()
    site.edit("r1", text=f"Amended. {REPORT}")
    site.run()
    after = material_of(site, pipeline)
    assert (after.training, after.digest() == before.digest()) == ([], False)


def test_labelled_files_are_split_by_the_same_patients(site, pipeline, tmp_path):
    (folder := tmp_path / "labelled").mkdir()
    entities = [{"label": "Mass", "spans": [[15, 21]]}]
    write_lines(
        folder / "tagged.jsonl",
        {"report_id": "f1", "patient_id": TRAINED, "text": "The lung is ok\nNodule is seen.", "entities": entities},
        {"report_id": "r3", "text": "The rib is fine\nNodule is seen.", "entities": []},
    )
    write_lines(folder / "gold.jsonl", *({"report_id": name, "text": REPORT, "gold": {}} for name in ("r1", "r4")))
    material = material_of(site, pipeline, folder)
    assert Example("nodule is seen.", [Entity("Mass", ((0, 6),))], "en") in material.training
    assert [each.report.report_id for each in material.held_out] == ["r2", "r3"]
    assert {"r1", "r4"} & {each.report.report_id for each in material.gold} == {"r4"}
    assert [report[-1] for report in material.unlabelled] == ["exam r1."]


def test_cancers_are_counted_against_accepted_stages_and_labelled_ones(site, pipeline, tmp_path):
    cancer = "CT chest. A 35 mm mass in the right upper lobe is consistent with primary lung cancer."
    site.add("denied", cancer, patient_id=HELD_OUT)
    site.add("known", REPORT, patient_id=HELD_OUT, indication="staging")
    site.run()
    accept(site, {"denied": {"suspicion": None, "suspicion_assertion": None}, "known": {}})
    rows = [
        ("unscored", cancer, {}),
        ("invented", cancer, {"stage": None}),
        ("missed", REPORT, {"stage": {"t": "T1b"}}),
    ]
    file = write_lines(tmp_path / "gold.jsonl", *({"report_id": a, "text": b, "gold": c} for a, b, c in rows))
    material = material_of(site, pipeline, file)
    scores = score(pipeline, replace(material, gold=material.gold[-5:]))
    assert (scores.invented_cancers, scores.missed_cancers) == (2, 1)


def test_each_line_of_markup_is_on_one_side(site, pipeline, tmp_path):
    (path := tmp_path / "site.txt").write_text("".join(f"There is a [nodule|M] in image {n}\n" for n in range(40)))
    material = material_of(site, pipeline, path)
    assert len(material.training) + len(material.held_out) == 42
    assert 1 < len(material.held_out) < len(material.training)


def test_a_file_that_cannot_train_is_refused(site, pipeline, tmp_path):
    row = {"report_id": "f1", "text": REPORT, "entities": [{"label": "Drug", "spans": [[0, 2]]}]}
    with pytest.raises(InputError, match="labels that the model lacks: Drug"):
        material_of(site, pipeline, write_lines(tmp_path / "tagged.jsonl", row))
    with pytest.raises(InputError, match="is no labelled"):
        material_of(site, pipeline, tmp_path / "missing.jsonl")
