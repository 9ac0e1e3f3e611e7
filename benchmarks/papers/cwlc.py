"""Nested entities on the Chilean Waiting List Corpus: independent taggers, a shared encoder, spans, and spaCy."""

import json
import subprocess
import time
from pathlib import Path

from benchmarks.papers.tables import Bench, cpu_seconds, dev_f1, figure, given_split, parser, print_table
from extractor.tagging.entities import Entity
from extractor.tagging.opening import open_tagger
from extractor.training.metrics import at_least, measure
from extractor.training.results import Outcome, Run
from extractor.training.splits import Split

LONG = 30  # characters
TIMED_DOCUMENTS = 150
COMMON = ["model.discontinuous=false", "model.window=126", "model.longest_span=28"]
COLUMNS = [*COMMON, 'model.inner_labels=["Body_Part", "Abbreviation"]']
ROWS = {
    "spans": ("spans", COMMON),
    "shared": ("spans", [*COLUMNS, "model.decoder=columns"]),
    "independent": ("spans", [*COLUMNS, "model.decoder=independent"]),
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


def spacy_row(python: Path, corpus: Path, folder: Path, split: Split, groups: list[list[str]]) -> tuple[Outcome, float]:
    results = []
    for labels in groups:
        if not (result := folder / f"{'-'.join(labels)}.json").exists():
            folder.mkdir(parents=True, exist_ok=True)
            subprocess.run([python, Path(__file__).with_name("spacy_ner.py"), corpus, result, *labels], check=True)
        results.append(json.loads(result.read_text()))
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
    rows = {row: (each, speed(bench.folder / row, split)) for row, each in bench.outcomes(split, ROWS).items()}
    for row in filter(bench.wants, SPACY_ROWS):
        rows[row] = spacy_row(arguments.spacy, arguments.corpus, bench.folder / "spacy", split, SPACY_ROWS[row])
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
