"""Every variant, trained for real through the command line on a tiny encoder and a label scheme of its own."""

import json
import sqlite3
from contextlib import closing
from itertools import product

import pytest
import torch

from extractor.errors import ConfigError
from extractor.tagging.folder import WEIGHTS
from extractor.tagging.network import Network
from extractor.training.journal import Journal
from extractor.training.recipe import variant_names

QUICK = {
    "seeds": 1, "folds": 0, "split": [70, 10, 20], "model.epochs": 7, "model.patience": 0, "model.batch": 16,
    "model.head_rate": 2e-2, "model.encoder_rate": 5e-3, "model.lstm_size": 16, "model.dropout": 0,
    "model.token_dropout": 0,
}  # fmt: skip
NESTING = ("overlap-independent", "overlap-shared", "spans", "bert-btn-spans")
JOINING = ("overlap-shared", "spans")


def document(number, noun, hedge, size, sides):
    text = f"{noun} in the {sides[0]} and {sides[1]} lung, {size} mm; {hedge} cancer."

    def span(words):
        return [text.index(words), text.index(words) + len(words)]

    entities = [
        ("Lesion", [span(noun)]),
        ("Site", [span(sides[0]), span("lung")]),
        ("Extent", [span(f"{size} mm")]),
        ("Verdict", [span(f"{hedge} cancer")]),
        ("Hedge", [span(hedge)]),
    ]
    return {"id": str(number), "text": text, "entities": [{"label": name, "spans": spans} for name, spans in entities]}


CHOICES = ("Nodule", "mass", "cyst"), ("likely", "possible"), (3, 7, 12, 25), (("left", "right"), ("right", "left"))
DOCUMENTS = [document(number, *choice) for number, choice in enumerate(product(*CHOICES))]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "corpus.jsonl"
    path.write_text("".join(json.dumps(each | {"report_id": each["id"]}) + "\n" for each in DOCUMENTS))
    return path


@pytest.fixture(scope="module")
def options(encoder):
    def of(variant, **changes):
        settings = QUICK | {name.replace("model_", "model."): value for name, value in changes.items()}
        return ["--recipe", variant, "--encoder", encoder, *(f"--set={key}={value}" for key, value in settings.items())]

    return of


@pytest.fixture
def train(ctreg, corpus, options, monkeypatch):
    def run(variant, output, *more, plots=False, **changes):
        if not plots:  # drawing takes longer than training
            monkeypatch.setattr("extractor.training.experiments.results.Outcome.plot", lambda *_: None)
        ctreg("train", corpus, "-o", output, *options(variant, **changes), *more)
        return json.loads((output / "results.json").read_text())

    return run


@pytest.mark.parametrize("variant", [name for name in variant_names() if name != "bert-btn-grid"])
def test_a_variant_learns_what_it_can_represent(variant, tmp_path, train, ctreg, corpus):
    if variant.startswith("fasttext"):
        pytest.importorskip("gensim", reason="gensim has no wheel for Python 3.14")
    longer = {"model_epochs": 18, "model_longest_span": 4} if "spans" in variant else {}
    run = train(variant, tmp_path, model_pretraining_epochs=int(variant == "bert-btn"), **longer)["runs"][0]
    learnt = {label for label, figures in run["test"]["exact"]["by_type"].items() if figures["f1"] > 0.9}
    assert learnt == {
        "Lesion",
        "Extent",
        "Verdict",
        *["Hedge"] * (variant in NESTING),
        *["Site"] * (variant in JOINING),
    }
    assert sum(run["unrepresented"]["lost"].values()) / run["unrepresented"]["entities"] == (5 - len(learnt)) / 5
    saved = json.loads(ctreg("evaluate", corpus, "--model", tmp_path, "--json"))
    assert all(saved[label]["f1"] > 0.9 for label in learnt)


def test_a_variant_tags_whole_texts_of_any_length_but_gives_no_facts(tmp_path, train, ctreg):
    train("overlap-shared", tmp_path / "model", model_lstm_layers=1, model_frozen="true")
    texts = [DOCUMENTS[0]["text"], "", "cyst " * 700]
    reports = tmp_path / "reports.jsonl"
    reports.write_text("".join(json.dumps({"report_id": at, "text": text}) + "\n" for at, text in enumerate(texts)))
    first, empty, long = (
        json.loads(line) for line in ctreg("tag", reports, "--model", tmp_path / "model").splitlines()
    )
    found, gold = ({each["label"]: each["spans"] for each in row["entities"]} for row in (first, DOCUMENTS[0]))
    assert found == gold
    assert empty["entities"] == []
    assert long["entities"][-1]["spans"][-1][1] > 3000
    with pytest.raises(ConfigError, match="serves `ctreg tag`"):
        ctreg("extract", reports, "--model", tmp_path / "model")


def test_seeds_and_folds_give_a_mean_a_spread_and_plots(tmp_path, train):
    results = train("bert-bilstm", tmp_path, plots=True, seeds=2, folds=2, model_epochs=2)
    assert [run["name"] for run in results["runs"]] == [f"seed-{a}-fold-{b}" for a in (0, 1) for b in (1, 2)]
    scores = torch.tensor([run["test"]["exact"]["micro"]["f1"] for run in results["runs"]])
    assert results["test"]["exact, micro"]["f1"] == pytest.approx(
        {"mean": scores.mean().item(), "deviation": scores.std().item()}, abs=1e-6
    )
    assert len({tuple(run["stages"]["model"]["losses"]) for run in results["runs"]}) == 4
    assert {file.name for file in tmp_path.glob("*.png")} == {"loss.png", "f1-by-type.png"}


def test_the_grid_is_chosen_on_dev_and_training_stops_early(tmp_path, train):
    recipe = tmp_path / "grid.toml"
    recipe.write_text('extends = "bert-btn-no-pretraining"\n[grid]\nhead_rate = [1e-7, 2e-2]\nheads = [3]')
    results = train(recipe, tmp_path / "model", model_epochs=9, model_patience=2)
    slow, quick = (trial["dev_f1"] for trial in results["trials"])
    assert slow < quick
    assert (results["recipe"]["teacher"]["head_rate"], results["recipe"]["teacher"]["heads"]) == (2e-2, 3)
    by_epoch = results["runs"][0]["stages"]["model"]["dev_f1"]
    assert len(by_epoch) == by_epoch.index(max(by_epoch)) + 3 < 9
    assert results["runs"][0]["dev_f1"] == max(by_epoch)


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, train, monkeypatch):
    changes = {"model_epochs": 3, "model_pretraining_epochs": 2, "model_dropout": 0.2, "model_varied": 0.5}
    train("bert-btn", tmp_path / "whole", **changes)
    record, epochs = Journal.record, []

    def failing(*arguments):
        epochs.append(record(*arguments))
        if len(epochs) in (1, 3):
            raise MemoryError

    monkeypatch.setattr(Journal, "record", failing)
    for _ in range(2):
        with pytest.raises(MemoryError):
            train("bert-btn", tmp_path / "broken", **changes)
    for _ in range(2):
        train("bert-btn", tmp_path / "broken", **changes)
    assert len(epochs) == 5
    assert (tmp_path / "broken" / WEIGHTS).read_bytes() == (tmp_path / "whole" / WEIGHTS).read_bytes()
    train("bert-btn", tmp_path / "broken", "--restart", **changes)
    train("bert-btn", tmp_path / "broken", **changes | {"model_epochs": 1})
    assert len(epochs) == 5 + 5 + 3


def test_cached_states_spare_the_encoder_and_change_nothing(tmp_path, train, monkeypatch):
    first = train("bert-bilstm", tmp_path / "first", "--cache", tmp_path / "cache", model_epochs=2)
    monkeypatch.setattr("transformers.BertModel.forward", None)
    second = train("bert-bilstm", tmp_path / "second", "--cache", tmp_path / "cache", model_epochs=2)
    assert first["runs"][0]["stages"]["model"]["losses"] == second["runs"][0]["stages"]["model"]["losses"]


def test_pretraining_from_files_or_a_database_is_where_training_starts(tmp_path, ctreg, corpus, options, train):
    with closing(sqlite3.connect(tmp_path / "source.db")) as source, source:
        source.execute("CREATE TABLE ct_reports (report_id, text, updated_at)")
        source.executemany("INSERT INTO ct_reports VALUES (:id, :text, NULL)", DOCUMENTS)
    (tmp_path / "test.jsonl").write_text(json.dumps(DOCUMENTS[0]))
    same = [*options("bert-btn", model_pretraining_epochs=1), "--exclude", tmp_path / "test.jsonl"]
    assert "on 47 reports" in ctreg("pretrain", corpus, "-o", tmp_path / "a", *same)
    assert "on 47 reports" in ctreg(
        "pretrain", "--source", f"sqlite:///{tmp_path}/source.db", "-o", tmp_path / "b", *same
    )
    train("bert-btn", tmp_path / "model", "--pretrained", tmp_path / "b", model_epochs=1, model_head_rate=1e-9)
    start, end = (Network.load(tmp_path / name).lstm.weight_hh_l0 for name in ("b", "model"))
    assert torch.allclose(start, end, atol=1e-4)
    with pytest.raises(ConfigError, match="same recipe"):
        train("bert-bilstm", tmp_path / "other", "--pretrained", tmp_path / "a")
    with pytest.raises(ConfigError, match="only pre-trained"):
        ctreg("tag", corpus, "--model", tmp_path / "a")
    with pytest.raises(ConfigError, match="holds a trained model"):
        ctreg("pretrain", corpus, "-o", tmp_path / "model", *same)
