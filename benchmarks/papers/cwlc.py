"""Nested entities on the Chilean Waiting List Corpus: independent taggers, a shared encoder, spans, and spaCy."""

import json
import subprocess
import time
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.papers.tables import Bench, cpu_seconds, dev_f1, figure, given_split, parser, print_table
from extractor.labelled.metrics import at_least, measure
from extractor.tagging.entities import Entity
from extractor.tagging.opening import open_tagger
from extractor.training.experiments.results import Outcome, Run
from extractor.training.splits import Split

LONG = 30  # characters
TIMED_DOCUMENTS = 150
COMMON = ["model.discontinuous=false", "model.window=126", "model.longest_span=28"]
COLUMNS = [*COMMON, 'model.inner_labels=["Body_Part", "Abbreviation"]']
ROWS = {
    "independent": ("spans", [*COLUMNS, "model.decoder=independent"]),
    "shared": ("spans", [*COLUMNS, "model.decoder=columns"]),
    "spans": ("spans", COMMON),
}
# spaCy's recogniser cannot nest. Each list is one recogniser's labels, of which it keeps the outermost entities.
OUTER = ["Disease", "Finding", "Procedure", "Medication", "Family_Member"]
SPACY_ROWS = {
    "spacy": [[*OUTER, "Body_Part", "Abbreviation"]],
    "spacy-layered": [OUTER, ["Body_Part"], ["Abbreviation"]],
}


def speed(model: Path, split: Split) -> float:
    """Documents a CPU second on one thread, from the saved model and with no states kept."""
    if not (kept := model / "runs" / "speed.json").exists():
        tagger = open_tagger(model, "cpu", threads=1)
        texts = [each.text for each in split.test[:TIMED_DOCUMENTS]]
        tagger.tag(texts[:5])
        started = time.process_time()
        tagger.tag(texts)
        kept.write_text(json.dumps(len(texts) / (time.process_time() - started)))
    return float(json.loads(kept.read_text()))


def train_spacy(python: Path, corpus: Path, folder: Path, labels: list[str]) -> dict[str, Any]:
    if not (result := folder / f"{'-'.join(labels)}.json").exists():
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run([python, Path(__file__).with_name("spacy_ner.py"), corpus, result, *labels], check=True)
    return json.loads(result.read_text())


def spacy_row(results: list[dict[str, Any]], split: Split) -> tuple[Outcome, float]:
    dev, test = (
        [
            [Entity(label, ((start, end),)) for found in document for label, start, end in found]
            for document in zip(*(each[part] for each in results), strict=True)
        ]
        for part in ("dev", "test")
    )
    f1 = measure([each.entities for each in split.dev], dev).micro.f1
    run = Run("spacy", f1, {str(number): each for number, each in enumerate(results)}, {}, dev, test)
    return Outcome([run], [split]), len(test) / sum(each["test_seconds"] for each in results)


def main() -> None:
    options = parser(__doc__, "a folder with train.jsonl, dev.jsonl and test.jsonl")
    options.add_argument("--spacy", type=Path, default=Path("build/peers/bin/python"), help="a Python that has spaCy")
    arguments = options.parse_args()
    bench, split = Bench(arguments), given_split(arguments.corpus)
    own = bench.start(split, ROWS)
    train = partial(bench.cores.submit, train_spacy, arguments.spacy, arguments.corpus, bench.folder / "spacy")
    peers = {row: [train(labels) for labels in groups] for row, groups in SPACY_ROWS.items() if bench.wants(row)}
    spacy_rows = {row: spacy_row([each.result() for each in results], split) for row, results in peers.items()}
    outcomes = {row: each.result() for row, each in own.items()}  # all have ended before any is timed
    rows = {row: (each, speed(bench.folder / row, split)) for row, each in outcomes.items()} | spacy_rows
    print_table(
        ["Tagger", "Precision", "Recall", "Exact F1", "Lenient F1", "Long: exact F1", "Dev F1", "Documents a second",
         "CPU s"],
        (
            [
                row, *(figure(each, name=name) for name in ("precision", "recall", "f1")), figure(each, "lenient"),
                figure(each, only=at_least(LONG)), dev_f1(each), f"{rate:.0f}", cpu_seconds(each),
            ]
            for row, (each, rate) in rows.items()
        ),
    )  # fmt: skip


if __name__ == "__main__":
    main()
