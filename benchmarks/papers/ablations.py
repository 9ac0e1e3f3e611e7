"""BERT-BTN with each part taken away, and its CRF against the span decoder on long entities."""

import json
import random
from pathlib import Path

from benchmarks.papers.tables import Bench, cpu_seconds, figure, given_split, parser, print_table
from extractor.labelled.corpus_files import read_documents
from extractor.labelled.metrics import at_least
from extractor.resources import schema
from extractor.training.experiments.plots import plot_f1_by_type, plot_losses
from extractor.training.splits import Split

TRAINING_DOCUMENTS = 400  # of a corpus with splits of its own
SENTENCES = 2000  # of the project's corpus, before the 70/10/20 split
LONG = 6  # characters
BUDGET = [
    "seeds=3", "model.encoder_layers=6", "model.epochs=8", "model.patience=3", "model.decay=true",
    "model.batch=0", "model.step_tokens=1000", "model.pad_to=16", "model.head_rate=5e-3",
]  # fmt: skip
VARIANTS = {
    "bert-fine-tuned": ["seeds=1", "model.epochs=2", "model.pad_to=1", "model.encoder_rate=1e-4"],
    "bert-btn": ["model.pretraining_epochs=2"],
    "bert-btn-no-pretraining": [],
    "bert-bilstm": [],
    "bert-transformer": [],
    "bert-btn-no-crf": [],
    "bert-btn-spans": [],
    "fasttext-btn": [],
    "fasttext-bilstm": [],
    "fasttext-transformer": [],
}


def subset(corpus: Path) -> tuple[Split, list[str]]:
    if (corpus / "train.jsonl").exists():
        split = given_split(corpus)
        return split._replace(train=random.Random(0).sample(split.train, min(len(split.train), TRAINING_DOCUMENTS))), []
    sentences = read_documents([corpus])
    chosen = random.Random(0).sample(sentences, min(len(sentences), SENTENCES))
    chosen = [each._replace(fields={}) for each in chosen]  # the default cannot be sent to another process
    return Split(chosen, [], []), ["seeds=2", f"model.labels={json.dumps(schema('labels')['schemes']['btn'])}"]


def main() -> None:
    arguments = parser(__doc__, "corpus/zh, or a folder with train.jsonl, dev.jsonl and test.jsonl").parse_args()
    bench, (split, labels) = Bench(arguments), subset(arguments.corpus)
    outcomes = bench.outcomes(split, {name: (name, [*BUDGET, *labels, *own]) for name, own in VARIANTS.items()})
    print_table(
        ["Variant", "Runs", "Exact micro", "Exact macro", "Inexact micro", "Inexact macro", "Long: exact", "CPU s"],
        (
            [
                name, len(each.runs), figure(each), figure(each, average="macro"), figure(each, "inexact"),
                figure(each, "inexact", average="macro"), figure(each, only=at_least(LONG)), cpu_seconds(each),
            ]
            for name, each in outcomes.items()
        ),
    )  # fmt: skip
    for each in list(outcomes.values())[:1]:
        every, long = (each.scores(only=only)[0].micro.support for only in (None, at_least(LONG)))
        print(f"The test set has {every} entities, and {long} of {LONG} characters or more.")
    pair = {"With pre-training": "bert-btn", "Without": "bert-btn-no-pretraining"}
    if all(name in outcomes for name in pair.values()):
        curves = {title: outcomes[name].losses()["model"] for title, name in pair.items()}
        plot_losses(curves, bench.folder / "loss.png", bench.folder.name, "Training loss a token")
        scores = {title: outcomes[name].scores() for title, name in pair.items()}
        plot_f1_by_type(scores, bench.folder / "f1-by-type.png", bench.folder.name)


if __name__ == "__main__":
    main()
