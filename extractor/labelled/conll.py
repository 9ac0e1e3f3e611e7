"""Documents as CoNLL: a token a line with one or more BIO tags, and an empty line after each sentence.

Comments keep what tokens lose: `# id = "r1"` and `# text = "…"`, both as JSON strings.
"""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import NamedTuple

from extractor.errors import InputError
from extractor.labelled.document import Document, numbered_lines
from extractor.labelled.passages import cut, holding
from extractor.tagging.columns import Columns
from extractor.tagging.entities import Entity, Span
from extractor.tagging.formats import one_word

_UNSPACED = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff"  # Chinese, kana and full-width signs
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_TOKEN = re.compile(rf"(?:[^\W{_UNSPACED}][\u0300-\u036f]*)+|[^\s\ufeff][\u0300-\u036f]*")
_TAG = re.compile(r"O|[BIESLUM]-.+")
_COMMENT = re.compile(r"#[^\S\t]?(?P<key>[\w. ]+?)[^\S\t]=\s?(?P<value>.*)")
_DOCUMENT_START = "-DOCSTART-"
_ID_KEYS = ("id", "newdoc id", "doc_id")
_ROWS_TO_JUDGE_BY = 20


class _Row(NamedTuple):
    line: int
    token: str
    tags: list[str]


@dataclass
class _Draft:
    line: int
    id: str = ""
    text: str | None = None
    is_open_ended: bool = False  # it was announced, and so runs on past an empty line
    sentences: list[list[_Row]] = field(default_factory=list)
    unread: set[str] = field(default_factory=set)


def looks_like_conll(content: str) -> bool:
    lines = (line for _, line in numbered_lines(content[:20_000])[:-1] if line.strip() and not line.startswith("#"))
    rows = [_cells(line) for line, _ in zip(lines, range(_ROWS_TO_JUDGE_BY), strict=False)]
    return sum(len(cells) > 1 and bool(_TAG.fullmatch(cells[-1])) for cells in rows) > len(rows) / 2


def parse_conll(content: str, name: str) -> Iterator[Document]:
    for draft in _drafts(content, name):
        if draft.sentences or draft.text is not None:
            yield _document(draft, name)


def as_conll(document: Document, columns: int = 1, comments: bool = True) -> str:
    """What BIO cannot hold is left out: a discontinuous entity, and one that finds no free column."""
    labels = sorted({entity.label for entity in document.entities})
    entities = [Entity(label, spans) for label, spans in _flat(document)]
    scheme = Columns(labels, columns, discontinuous=False, inner=())
    tags = ["O", *(f"{role}-{one_word(label)}" for label in labels for role in "BI")]
    if comments:
        lines = [f"# id = {_quoted(document.id)}", f"# text = {_quoted(document.text)}"]
    else:
        lines = ["\t".join([_DOCUMENT_START, *["O"] * columns]), ""] if document.id else []
    tokens = _tokens(document)
    starts = [start for start, _ in tokens]
    passages = cut(document, 1)
    sentences = holding(map(passages.cleaned.to_original, passages.passages), entities)
    # Between them the sentences take every token, even one that folding hides.
    firsts = [0, *(bisect_left(starts, start) for (start, _), _ in sentences[1:]), len(tokens)]
    for (first, last), (_, own) in zip(pairwise(firsts), sentences or [((0, 0), [])], strict=True):
        encoded = scheme.encode(own, tokens[first:last])
        for (start, end), *row in zip(tokens[first:last], *encoded, strict=True):
            lines.append("\t".join([document.text[start:end], *(tags[tag] for tag in row)]))
        lines.append("")
    return "".join(f"{line}\n" for line in lines)


def columns_needed(document: Document) -> int:
    """The most continuous entities that share a character."""
    steps = sorted(step for _, ((start, end),) in _flat(document) for step in ((start, 1), (end, -1)))
    return max(accumulate(step for _, step in steps), default=1)


def _flat(document: Document) -> list[tuple[str, tuple[Span, ...]]]:
    return sorted({(entity.label, entity.spans) for entity in document.entities if len(entity.spans) == 1})


def _quoted(text: str) -> str:
    return re.sub("[\x85\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", json.dumps(text, ensure_ascii=False))


def _tokens(document: Document) -> list[Span]:
    """Words, signs and single Chinese characters. A word is parted where an entity starts or ends inside it."""
    edges = sorted({edge for _, (span,) in _flat(document) for edge in span})
    tokens: list[Span] = []
    for start, end in (found.span() for found in _TOKEN.finditer(document.text)):
        tokens += pairwise([start, *edges[bisect_left(edges, start + 1) : bisect_left(edges, end)], end])
    return tokens


def _cells(line: str) -> list[str]:
    """The token may be a space, as it is in corpora of Chinese characters."""
    line = line.rstrip()
    if "\t" in line:
        token, *rest = line.split("\t")
        return [token.strip(" ") or " ", *(cell.strip() for cell in rest if cell.strip())]
    cells = [cell for cell in line.split(" ") if cell]
    return [" ", *cells] if line.startswith(" ") and all(map(_TAG.fullmatch, cells)) else cells


def _drafts(content: str, name: str) -> Iterator[_Draft]:
    draft, in_sentence = _Draft(1), False
    width, tag_count = 0, 0
    for number, line in numbered_lines(content):
        cells, comment = _cells(line), _COMMENT.fullmatch(line)
        key = comment["key"] if comment else None
        if not line.strip():
            in_sentence = False
        elif cells[0] == _DOCUMENT_START:
            yield draft
            draft, in_sentence = _Draft(number, f"{name.rpartition('/')[2]}:{number}", is_open_ended=True), False
        elif comment and key in (*_ID_KEYS, "text"):
            if draft.sentences or draft.text is not None:
                yield draft
                draft, in_sentence = _Draft(number), False
            if key == "text":
                draft.text = _unquoted(comment["value"])
            else:
                draft.id, draft.is_open_ended = _unquoted(comment["value"]), True
        elif comment or (line.startswith("#") and not _TAG.fullmatch(cells[-1])):
            draft.unread.add("CoNLL comment")
        else:
            if not width:
                width, tag_count = len(cells), _tag_count(cells)
            if not 1 < len(cells) == width or not all(map(_TAG.fullmatch, cells[-tag_count:])):
                raise InputError(
                    f"{name}, line {number}, is no CoNLL row of {max(width, 2)} columns: "
                    f"a token first, and last {tag_count} of O, B-Label or I-Label."
                )
            if not in_sentence:
                if draft.sentences and not draft.is_open_ended:
                    yield draft
                    draft = _Draft(number)
                draft.sentences.append([])
            in_sentence = True
            draft.sentences[-1].append(_Row(number, cells[0], cells[-tag_count:]))
            if width > tag_count + 1:
                draft.unread.add("CoNLL columns between token and tags")
    yield draft


def _tag_count(cells: list[str]) -> int:
    """After a part of speech, as in CoNLL-2003, only the last column is of entities: the one before is of phrases."""
    words = [cell for cell in cells[1:] if not cell.isdigit()]
    return len(words) if words and all(map(_TAG.fullmatch, words)) else 1


def _unquoted(value: str) -> str:
    try:
        return str(json.loads(value)) if value.startswith('"') else value.strip()
    except ValueError:
        return value.strip()


def _document(draft: _Draft, name: str) -> Document:
    text = "\n".join(map(_spaced, draft.sentences)) if draft.text is None else draft.text
    entities: list[Entity] = []
    position = 0
    for rows in draft.sentences:
        offsets = []
        for row in rows:
            start = text.find(row.token, position)
            if start < 0 or text[position:start].replace("\ufeff", "").strip():
                raise InputError(f"{name}, line {row.line}: the token is not the next in the `# text` above it.")
            position = start + len(row.token)
            offsets.append((start, position))
        for column in zip(*(row.tags for row in rows), strict=True):
            entities += _entities(column, offsets)
    if _TOKEN.search(text, position):
        raise InputError(f"{name}, line {draft.line}: the tokens end before the `# text` does.")
    entities.sort(key=lambda entity: entity.spans)
    return Document(draft.id, text, entities, place=f"{name}, line {draft.line}", unread=tuple(sorted(draft.unread)))


def _spaced(rows: list[_Row]) -> str:
    """Chinese takes no spaces; and where it is given a character a line, neither do the numbers in it."""
    tokens = [row.token for row in rows]
    if all(len(token) == 1 for token in tokens) and any(map(_IS_UNSPACED.match, tokens)):
        return "".join(tokens)
    return tokens[0] + "".join(
        token if _IS_UNSPACED.search(before[-1] + token[0]) else f" {token}" for before, token in pairwise(tokens)
    )


def _entities(tags: Sequence[str], offsets: Sequence[Span]) -> list[Entity]:
    """Reads BIO, IOB1, BIOES, BILOU and BMES alike. As in conlleval, a tag that continues nothing begins an entity."""
    entities: list[Entity] = []
    unfinished = None
    for tag, (start, end) in zip(tags, offsets, strict=True):
        role, label = tag[0], tag[2:]
        if role in "IMEL" and label == unfinished:
            entities[-1] = Entity(label, ((entities[-1].spans[0][0], end),))
        elif label:
            entities.append(Entity(label, ((start, end),)))
        unfinished = label if role in "BIM" else None
    return entities
