"""Discontinuous entities on CodiEsp-X: three BIO columns, the D tag, and the span decoder with its links."""

from benchmarks.papers.tables import Bench, cpu_seconds, dev_f1, figure, given_split, parser, print_table, unrepresented
from extractor.labelled.metrics import is_discontinuous

DEV_DOCUMENTS = 120
COMMON = ["model.step_tokens=2100", "model.longest_span=20"]
COLUMNS = [*COMMON, "model.decoder=columns", "model.inner_labels=[]"]
ROWS = {
    "spans": ("spans", COMMON),
    "three-columns": ("spans", [*COLUMNS, "model.discontinuous=false"]),
    "d-tag": ("spans", COLUMNS),
}


def main() -> None:
    arguments = parser(__doc__, "a folder with train.jsonl, dev.jsonl and test.jsonl").parse_args()
    split = given_split(arguments.corpus)
    outcomes = Bench(arguments).outcomes(split._replace(dev=split.dev[:DEV_DOCUMENTS]), ROWS)
    print_table(
        ["Decoder", "Discontinuous: precision", "Recall", "Exact F1", "Lenient F1", "All: exact F1", "Lenient F1",
         "Dev F1", "Cannot represent", "CPU s"],
        (
            [
                row, *(figure(each, only=is_discontinuous, name=name) for name in ("precision", "recall", "f1")),
                figure(each, "lenient", is_discontinuous), figure(each), figure(each, "lenient"), dev_f1(each),
                unrepresented(each), cpu_seconds(each),
            ]
            for row, each in outcomes.items()
        ),
    )  # fmt: skip


if __name__ == "__main__":
    main()
