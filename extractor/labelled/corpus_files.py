"""Files and folders of labelled documents, in any of the formats."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal

from extractor.errors import InputError
from extractor.labelled.brat import parse_brat, read_brat, write_brat
from extractor.labelled.conll import as_conll, columns_needed, looks_like_conll, parse_conll
from extractor.labelled.document import Document, read_text
from extractor.labelled.json_lines import as_json_line, parse_json_lines
from extractor.labelled.losses import Losses
from extractor.labelled.markup_labels import parse_markup
from extractor.tagging.formats import as_brat
from extractor.text.lexicon import languages

Form = Literal["jsonl", "brat", "conll"]
JSON_SUFFIXES = (".jsonl", ".ndjson")
CONLL_SUFFIXES = (".conll", ".bio", ".iob", ".iob2", ".bmes")
_SURROGATE = re.compile("[\ud800-\udfff]")
_SUFFIXES = (".ann", ".txt", *JSON_SUFFIXES, *CONLL_SUFFIXES)


def read_documents(paths: Iterable[Path], encoding: str | None = None) -> list[Document]:
    """In order. A document that names no language takes its folder's name, if that is one."""
    documents = []
    for path in paths:
        for file, text_file in _files(path):
            language = file.parent.name if file.parent.name in languages() else ""
            found = [read_brat(file, text_file, encoding)] if text_file else _read_file(file, encoding)
            documents += [each._replace(language=each.language or language) for each in found]
    return documents


def write_documents(
    documents: Sequence[Document], path: Path, form: Form, columns: int | None = None, comments: bool = True
) -> Losses:
    """Returns what the format could not hold, found by reading back what is written. BRAT's `path` is a folder.

    CoNLL has as many `columns` of tags as the entities need, unless that is given.
    """
    columns = columns or (max(map(columns_needed, documents), default=1) if form == "conll" else 1)
    losses = Losses()
    parts = []
    for document in documents:
        losses.dropped += _dropped(document, form, comments)
        if form != "jsonl":
            document = document._replace(text=_SURROGATE.sub("?", document.text))
        back = document
        if form == "jsonl":
            parts.append(as_json_line(document))
        elif form == "brat":
            back = parse_brat(document.text, as_brat(document.text, document.entities), document.place)
        else:
            labelled = as_conll(document, columns)
            parts.append(labelled if comments else as_conll(document, columns, comments=False))
            back = next(parse_conll(labelled, document.place))
        losses.count_written(document, back.entities, flat=form == "conll")
    if form == "brat":
        write_brat(documents, path)
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes("".join(parts).encode(errors="backslashreplace"))  # a lone surrogate, as its JSON escape
    return losses


def _dropped(document: Document, form: Form, comments: bool) -> Counter[str]:
    """What is not an entity, and has no place in the format."""
    dropped = Counter(document.unread)
    if form != "brat":
        names = {"A": "attribute", "M": "attribute", "R": "relation", "*": "relation", "E": "event", "#": "note"}
        dropped.update(f"BRAT {names.get(remark[0], 'normalisation')}" for remark in document.remarks)
    if form != "jsonl":
        dropped.update(f"field {key!r}" for key in document.fields)
        dropped.update("broken character (a lone surrogate)" for _ in _SURROGATE.finditer(document.text))
        dropped.update("confidence" for entity in document.entities if entity.confidence != 1)
    if form == "conll" and not comments:
        dropped.update(["document's spacing", *(["document's id"] if document.id else [])])
    return dropped


def _files(path: Path) -> Iterator[tuple[Path, Path | None]]:
    """Each corpus file; a BRAT .ann file comes with its text."""
    if not path.is_dir():
        path.stat()  # a wrong name is reported as such
        pair = {suffix: _sibling(path, suffix) for suffix in (".ann", ".txt")}
        is_brat = path.suffix.lower() in pair and pair[".ann"].is_file()
        yield (pair[".ann"], pair[".txt"]) if is_brat else (path, None)
        return
    files = sorted(
        file
        for file in path.rglob("*")
        if file.suffix.lower() in _SUFFIXES
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
        and file.is_file()
    )
    if not files:
        raise InputError(f"{path} holds no corpus file ({', '.join(_SUFFIXES)}).")
    annotated = {file.with_suffix("") for file in files if file.suffix.lower() == ".ann"}
    brat_folders = {stem.parent for stem in annotated}
    for file in files:
        if file.suffix.lower() == ".ann":
            yield file, _sibling(file, ".txt")
        elif file.suffix.lower() != ".txt" or file.parent not in brat_folders:
            yield file, None
        elif file.with_suffix("") not in annotated:
            # Read as a text with no entities, it would teach a tagger to find none.
            raise InputError(f"{file} has no .ann file. Add an empty one if it has no entities, or move it away.")


def _sibling(file: Path, suffix: str) -> Path:
    spellings = [file.with_suffix(each) for each in (suffix, suffix.upper(), suffix.title())]
    return next(filter(Path.is_file, spellings), spellings[0])


def _read_file(path: Path, encoding: str | None) -> Iterator[Document]:
    """A .txt file may be CoNLL, and a file that is named outright may have any suffix."""
    content, suffix = read_text(path, encoding), path.suffix.lower()
    if suffix in (*JSON_SUFFIXES, ".json") or content.lstrip().startswith('{"'):
        return parse_json_lines(content, str(path))
    if suffix in (*CONLL_SUFFIXES, ".tsv") or looks_like_conll(content):
        return parse_conll(content, str(path))
    return parse_markup(content, str(path))
