"""What the timed commands read. It is made once, and kept in a folder for later runs."""

import hashlib
import json
import random
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from benchmarks.speed import texts
from extractor.labelled.examples import read_corpus
from extractor.resources import CORPUS, schema


def fingerprint(path: Path) -> str:
    """Part of a kept file's name, so that the file is made again when its maker changes."""
    return hashlib.sha256(path.read_bytes()).hexdigest()[:8]


def read_rows(path: Path) -> Iterator[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def write_rows(path: Path, rows: Iterable[dict[str, Any]]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".part")
    with draft.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    return draft.replace(path)


class Inputs:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.output = folder / "output.jsonl"
        self._texts = folder / f"texts-{fingerprint(Path(texts.__file__))}"

    def reports(self, language: str, count: int) -> Path:
        path = self._texts / f"{language}-{count}.jsonl"
        if path.exists():
            return path
        longer = (file for file in self._texts.glob(f"{language}-*.jsonl") if int(file.stem.split("-")[1]) > count)
        rows = read_rows(file) if (file := next(longer, None)) else texts.reports(language, count)
        return write_rows(path, islice(rows, count))

    def texts(self, language: str, count: int) -> Iterator[str]:
        return (row["text"] for row in read_rows(self.reports(language, count)))

    def characters(self, language: str, count: int) -> int:
        return sum(map(len, self.texts(language, count)))

    def distinct_share(self, language: str, count: int) -> float:
        path = self.reports(language, count).with_suffix(".share")
        if not path.exists():
            path.write_text(str(texts.distinct_share(self.texts(language, count), language)))
        return float(path.read_text())

    def labelled_sentences(self, language: str) -> Path:
        """The corpus with its 14 BERT-BTN labels, shuffled."""
        examples, labels = read_corpus([CORPUS / language]), schema("labels")["schemes"]["btn"]
        random.Random(0).shuffle(examples)
        rows = (
            {"text": each.text, "entities": [(e.label, *e.spans[0]) for e in each.entities if e.label in labels]}
            for each in examples
        )
        return write_rows(self.folder / "sentences.jsonl", rows)
