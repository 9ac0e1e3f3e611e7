"""Documents as BRAT standoff: a .txt file, and an .ann file of offsets into it."""

import codecs
import re
import unicodedata
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from extractor.errors import InputError
from extractor.labelled.document import Document, in_order, numbered_lines, read_text
from extractor.tagging.entities import Entity, Span
from extractor.tagging.formats import KIND_ATTRIBUTE, as_brat, one_word, split_label
from extractor.text.accents import Unaccented

_ENTITY = re.compile(r"(?P<id>T\S*)\s+(?P<label>\S+)\s+(?P<offsets>\d+ +\d+(?: *; *\d+ +\d+)*)(?:\s(?P<words>.*))?")
_KIND = re.compile(rf"[AM]\S*\s+{KIND_ATTRIBUTE}\s+(?P<entity>T\S*)\s+(?P<kind>\S+)\s*")
_REMARK = re.compile(r"(?P<id>[AMREN#*]\S*)\s+(?P<type>\S+)(?P<arguments>[^\t]*)(?P<note>\t.*)?")
_REFERENCE = re.compile(r"(?<=[ :])T[^\s:]*(?!\S)")
_REPEAT_NUMBER = re.compile(r"(?<=.)\+[1-9]\d*$")  # the second file of one id is ID+2
_LINES_NAMED = 10
_LONGEST_NAME = 240  # file systems allow 255 bytes; a longer id is kept whole in an .id file


class _Mention(NamedTuple):
    line: int
    label: str
    spans: list[Span]  # as written, which need not be from left to right
    words: str | None


def read_brat(annotations: Path, text_file: Path | None = None, encoding: str | None = None) -> Document:
    text_file = text_file or annotations.with_suffix(".txt")
    if not text_file.is_file():
        raise InputError(f"{annotations} has no {text_file.name} beside it.")
    has_mark = text_file.read_bytes().startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    document = parse_brat(read_text(text_file, encoding), read_text(annotations, encoding), str(annotations), has_mark)
    if len(annotations.stem) >= _LONGEST_NAME and (whole_id := annotations.with_suffix(".id")).is_file():
        return document._replace(id=read_text(whole_id, "utf-8"))
    return document._replace(id=unquote(_REPEAT_NUMBER.sub("", annotations.stem)))


def parse_brat(text: str, annotations: str, name: str, has_mark: bool = False) -> Document:
    """`has_mark` if a byte order mark came before the text."""
    mentions: dict[str, _Mention] = {}
    others = []
    for number, line in numbered_lines(annotations):
        if not (line := line.lstrip()):
            continue
        if found := _ENTITY.fullmatch(line):
            if found["id"] in mentions:
                raise InputError(f"{name}, line {number}, repeats the id of line {mentions[found['id']].line}.")
            offsets = [int(each) for each in re.findall(r"\d+", found["offsets"])]
            spans = list(zip(offsets[::2], offsets[1::2], strict=True))
            mentions[found["id"]] = _Mention(number, found["label"], spans, found["words"])
        elif remark := _REMARK.fullmatch(line):
            others.append(remark)
        else:
            raise InputError(f"{name}, line {number}, is no BRAT line. An entity reads: T1<tab>Label 0 5<tab>words")
    numbers = {old: f"T{number}" for number, old in enumerate(mentions, 1)}
    kinds: dict[str, str] = {}
    remarks, unread = [], []
    for remark in others:
        kind = _KIND.fullmatch(remark[0])
        if kind and kind["entity"] in mentions and kind["entity"] not in kinds:
            kinds[kind["entity"]] = kind["kind"]
        elif renumbered := _renumbered(remark, numbers):
            remarks.append(renumbered)
        else:
            unread.append("BRAT line about an entity that is not there")
    move = _way_of_counting(text, list(mentions.values()), name, has_mark)
    entities = [
        Entity(
            f"{mention.label}.{kinds[old]}" if old in kinds else mention.label,
            _joined_across_lines(text, in_order((move(start), move(end)) for start, end in mention.spans)),
        )
        for old, mention in mentions.items()
    ]
    return Document("", text, entities, place=name, remarks=tuple(remarks), unread=tuple(unread))


def write_brat(documents: Iterable[Document], folder: Path, labels: Iterable[str] = ()) -> None:
    """Also the annotation.conf with which BRAT offers `labels` and the documents' own, unless the folder has one."""
    folder.mkdir(parents=True, exist_ok=True)
    offered = set(labels)
    remarks: set[tuple[str, str, str]] = set()
    uses: Counter[str] = Counter()
    for number, document in enumerate(documents, 1):
        name = _file_name(document.id) or f"{number:06}"
        is_cut, name = len(name) > _LONGEST_NAME, name[:_LONGEST_NAME]
        uses[name.lower()] += 1  # names that differ in case are one file on Windows and macOS
        name += f"+{uses[name.lower()]}" if uses[name.lower()] > 1 else ""
        annotations = as_brat(document.text, document.entities, document.remarks)
        # A reader drops one byte order mark, so a text that opens with that character needs two.
        text = "\ufeff" * document.text.startswith("\ufeff") + document.text
        for suffix, content in [(".txt", text), (".ann", annotations), *([(".id", document.id)] if is_cut else [])]:
            (folder / f"{name}{suffix}").write_bytes(content.encode(errors="replace"))
        offered.update(entity.label for entity in document.entities)
        remarks.update(_declarations(document.remarks))
    if not (configuration := folder / "annotation.conf").exists():
        configuration.write_text(_configuration(offered, remarks), encoding="utf-8")


def _file_name(identifier: str) -> str:
    """An id is no path, and no hidden file."""
    return re.sub(r"^\.", "%2E", quote(identifier, safe="", errors="replace"))


def _renumbered(remark: re.Match[str], numbers: dict[str, str]) -> str | None:
    try:
        # An event names its trigger in its type, as in Growth:T3.
        body = _REFERENCE.sub(lambda old: numbers[old[0]], remark["type"] + remark["arguments"])
    except KeyError:
        return None
    return f"{remark['id']}\t{body}{remark['note'] or ''}"


def _way_of_counting(text: str, mentions: list[_Mention], name: str, has_mark: bool) -> Callable[[int], int]:
    """From the file's offsets to the text's, by the first way of counting under which every entity has its words."""
    fewest: list[int] = []
    for move in _countings(text, has_mark):
        if not (wrong := [mention.line for mention in mentions if not _agrees(text, mention, move)]):
            return move
        fewest = min(fewest or wrong, wrong, key=len)
    lines = ", ".join(map(str, fewest[:_LINES_NAMED])) + (" and more" if len(fewest) > _LINES_NAMED else "")
    raise InputError(
        f"{name}, line{'s' * (len(fewest) > 1)} {lines}: the offsets disagree with the text. "
        "Correct them, or restore the .txt file if it was edited after labelling."
    )


def _countings(text: str, has_mark: bool) -> Iterator[Callable[[int], int]]:
    """Line ends and accents get rewritten after labelling, and some tools count a byte order mark or UTF-16 units."""
    yield lambda offset: offset
    short = [found.start() - before for before, found in enumerate(re.finditer("\r\n", text))]
    yield lambda offset: offset + bisect_left(short, offset)
    bare = Unaccented(text)
    yield lambda offset: bare.to_original((offset, offset))[0]
    if has_mark:
        yield lambda offset: offset - 1
    for counted_twice in ("(?<!\r)\n", "[\U00010000-\U0010ffff]"):
        long = [found.start() + before for before, found in enumerate(re.finditer(counted_twice, text))]
        yield lambda offset: offset - bisect_left(long, offset)  # noqa: B023 (it is used before the next is made)


def _agrees(text: str, mention: _Mention, move: Callable[[int], int]) -> bool:
    spans = [(move(start), move(end)) for start, end in mention.spans]
    if not all(0 <= start < end <= len(text) for start, end in spans):
        return False
    if not mention.words or not mention.words.strip():
        return all(move(start) == start and move(end) == end for start, end in mention.spans)  # nothing to judge by
    return any(
        _letters(mention.words) == _letters("".join(text[start:end] for start, end in order))
        for order in (spans, sorted(spans))
    )


def _letters(words: str) -> str:
    return unicodedata.normalize("NFD", "".join(words.split()))


def _joined_across_lines(text: str, spans: tuple[Span, ...]) -> tuple[Span, ...]:
    """BRAT can only write a span that runs over a line break as two."""
    joined = [spans[0]]
    for start, end in spans[1:]:
        gap = text[joined[-1][1] : start]
        if gap.isspace() and gap.splitlines() != [gap]:
            joined[-1] = joined[-1][0], end
        else:
            joined.append((start, end))
    return tuple(joined)


def _declarations(remarks: Iterable[str]) -> Iterator[tuple[str, str, str]]:
    """Each attribute and relation as its section of annotation.conf, its name, and its value if it has one."""
    for remark in remarks:
        identifier, name, *arguments = remark.split()
        if identifier[0] in "AM":
            yield "attributes", name, "".join(arguments[1:2])
        elif identifier[0] == "R":
            yield "relations", name, ""


def _configuration(labels: set[str], declared: set[tuple[str, str, str]]) -> str:
    parts = [split_label(one_word(label)) for label in labels]
    values: dict[str, list[str]] = {}
    for section, name, value in sorted(declared | {("attributes", KIND_ATTRIBUTE, kind) for _, kind in parts if kind}):
        if section == "attributes":
            values.setdefault(name, []).extend(filter(None, [value]))
    lines = [
        "[entities]",
        *sorted({label for label, _ in parts}),
        "[relations]",
        "<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>",
        *sorted(f"{name}\tArg1:<ENTITY>, Arg2:<ENTITY>" for section, name, _ in declared if section == "relations"),
        "[events]",
        "[attributes]",
        *(f"{name}\tArg:<ENTITY>" + (f", Value:{'|'.join(each)}" if each else "") for name, each in values.items()),
    ]
    return "\n".join(lines) + "\n"
