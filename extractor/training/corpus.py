"""Labelled sentences from markup files (.txt) and from the JSON lines of `ctreg tag` (.jsonl)."""

import json
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from extractor.errors import InputError
from extractor.resources import schema
from extractor.tagging.entities import Entity, Span
from extractor.tagging.formats import as_json
from extractor.text.fold import fold
from extractor.training.markup import unmark

_NUMBER = r"\d+(?:[.,]\d+)?"
_DIMENSION = re.compile(rf"(?P<number>{_NUMBER})\s*(?P<unit>[cm]m|[厘毫]米)?")
_DIMENSIONS = re.compile(rf"(?:{_NUMBER}\s*(?:[cm]m|[厘毫]米)?\s*[x×*]\s*)+{_NUMBER}\s*(?:[cm]m|[厘毫]米)")
_ABBREVIATION = re.compile(rf"(?<![a-z])(?:{'|'.join(schema('labels')['derived']['abbreviations'])})(?![a-z])".lower())


class Example(NamedTuple):
    text: str  # folded
    entities: list[Entity]
    language: str = ""

    def fold_of(self, folds: int) -> int:
        """Its cross-validation fold, which does not change when the corpus grows."""
        return zlib.crc32(self.text.encode()) % folds


def read_corpus(paths: Iterable[Path]) -> list[Example]:
    """Distinct examples of files and folders. A file's language is the name of its folder."""
    examples: dict[str, Example] = {}
    for path in paths:
        within = (file for file in path.rglob("*") if file.suffix.lower() in (".txt", ".jsonl"))
        files = sorted(within) if path.is_dir() else [path]
        if not files:
            raise InputError(f"{path} holds no .txt or .jsonl corpus file.")
        for file in files:
            examples |= {example.text: example for example in _read_file(file)}
    return list(examples.values())


def write_corpus(examples: Iterable[Example], path: Path) -> None:
    rows = (
        {"text": example.text, "entities": [as_json(entity) for entity in example.entities]} for example in examples
    )
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")


def _read_file(path: Path) -> Iterator[Example]:
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8. Save the corpus file as UTF-8.") from None
    for number, line in enumerate(lines, 1):
        if line.strip() and not line.startswith("#"):
            try:
                example = _from_json(line) if path.suffix.lower() == ".jsonl" else from_markup(line)
            except KeyError as error:
                raise InputError(f"{path}, line {number}, lacks {error}.") from None
            except (ValueError, TypeError) as error:
                raise InputError(f"{path}, line {number}, is not a labelled sentence: {error}") from None
            yield example._replace(language=path.parent.name)


def _from_json(line: str) -> Example:
    row = json.loads(line)
    entities = []
    for entity in row["entities"]:
        spans = tuple((int(start), int(end)) for start, end in entity["spans"])
        if not spans or not all(0 <= start < end <= len(row["text"]) for start, end in spans):
            raise ValueError("a span lies outside the text")
        entities.append(Entity(".".join(filter(None, [entity["label"], entity.get("kind")])), spans))
    return Example(fold(row["text"]), entities)


def from_markup(line: str) -> Example:
    marked = unmark(line)
    text = fold(marked.text)
    entities = [Entity("Abbreviation", (found.span(),)) for found in _ABBREVIATION.finditer(text)]
    for mark in marked.marks:
        meaning = schema("labels")["tags"][mark.tag]
        entities += [Entity(meaning[head], mark.spans) for head in ("btn", "overlap") if head in meaning]
        if meaning.get("measures"):
            entities += [Entity("Measure", spans) for spans in _measures(text, mark.spans)]
    return Example(text, sorted(entities, key=lambda entity: entity.spans))


def _measures(text: str, spans: tuple[Span, ...]) -> list[tuple[Span, ...]]:
    """One measure for each dimension; one with no unit of its own shares the last."""
    if len(spans) > 1 or not _DIMENSIONS.fullmatch(text, *spans[0]):
        return [spans]
    dimensions = list(_DIMENSION.finditer(text, *spans[0]))
    return [
        (each.span(),) if each["unit"] else (each.span("number"), dimensions[-1].span("unit")) for each in dimensions
    ]


if __name__ == "__main__":
    print(len(read_corpus(map(Path, sys.argv[1:]))), "distinct sentences; the markup is sound")
