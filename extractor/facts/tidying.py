"""The two heads' entities as one row with no overlaps, each a whole word or a whole measurement."""

import re
from functools import lru_cache
from typing import NamedTuple

from extractor.tagging.entities import Entity
from extractor.text.lexicon import Lexicon

_KINDS = {
    "Location": "place",
    "VertebralBody": "vertebra",
    "Anatomical_Entity": "organ",
    "Type_of_measure": "measure_type",
}
_MEASURES = ("size", "prior_size", "measure")
_SURE = 0.995  # from here on, the tagger's kind stands whatever the lexicon says
# A slip in one of these changes a stage, so an unsure one needs a word that the lexicon knows.
_WEIGHTY = frozenset(
    {"malignancy", "metastasis", "invasion", "gone", "possible", "history", "advice", "negation", "mass", "benign"}
)
_UNSURE = 0.85
_VALUE = r"\d+(?:[.,]\d+)?(?: ?(?:[cm]m|[厘毫]米|m(?![a-z])))?"
_MEASUREMENT = re.compile(rf"{_VALUE}(?:(?:\([^()\d]{{1,14}}\))?(?: {{0,2}}[x×*~] {{0,2}}|- ?| - ){_VALUE}){{0,3}}")
_COLUMN_GAP = re.compile(r"\s+(?=[-+]?\d)")
_LETTERS = re.compile(r"[a-z]*")


class Piece(NamedTuple):
    kind: str
    start: int
    end: int
    confidence: float


@lru_cache(200)
def kind_of(label: str) -> str:
    return _KINDS.get(label) or label.rpartition(".")[2].lower()


def tidy(text: str, entities: list[Entity], lexicon: Lexicon) -> list[Piece]:
    """Where the heads or columns claim the same words, the surer entity stands."""
    pieces = []
    measurements = None
    for label, spans, confidence in entities:
        kind, start, end = kind_of(label), spans[0][0], spans[-1][1]
        if kind == "abbreviation":
            continue
        if kind in _MEASURES:
            measurements = measurements or [found.span() for found in _MEASUREMENT.finditer(text)]
            touched = [
                span for span in measurements if span[0] < end and start < span[1] and not _is_item(text, span, start)
            ]
            start, end = min([start, *(span[0] for span in touched)]), max([end, *(span[1] for span in touched)])
        if lexicon.spaces and (kind not in _MEASURES or not any(map(str.isdigit, text[start:end]))):
            start -= _letters(text[max(0, start - 20) : start][::-1]) if text[start].isalpha() else 0
            end += _letters(text[end : end + 20]) if text[end - 1].isalpha() else 0
        if kind == "relative" and {"left", "right"} & set(lexicon.codes("place", text[start:end])):
            kind = "place"
        if kind in _MEASURES:
            pieces += _columns(Piece(kind, start, end, confidence), text)
        elif confidence >= _SURE:
            pieces.append(Piece(kind, start, end, confidence))
        elif checked := _checked(kind, text[start:end], confidence, lexicon):
            pieces.append(Piece(checked, start, end, confidence))
    kept: list[Piece] = []
    for piece in sorted(pieces, key=lambda piece: piece.start):
        while kept and piece.start < kept[-1].end and _outranks(piece, kept[-1]):
            kept.pop()
        if not kept or piece.start >= kept[-1].end:
            kept.append(piece)
    return kept


def _columns(size: Piece, text: str) -> list[Piece]:
    """A size can run on into a table's next columns. A second one of the same shape is the earlier exam's."""
    first = _MEASUREMENT.match(text, size.start, size.end)
    gap = first and _COLUMN_GAP.match(text, first.end(), size.end)
    if not (first and gap):
        return [size]
    second = _MEASUREMENT.match(text, gap.end(), size.end)
    earlier = [Piece("prior_size", *second.span(), size.confidence)] if second and size.kind == "size" else []
    return [size._replace(end=first.end()), *earlier]


def _letters(text: str) -> int:
    found = _LETTERS.match(text)
    return found.end() if found else 0


def _is_item(text: str, span: tuple[int, int], start: int) -> bool:
    """Whether the number before an entity is an image's or a station's, tied on by a dash or a comma."""
    return (
        span[0] < start
        and text[start - 1] in "-,"
        and text[span[0] - 1 : span[0]].isalpha()
        and text[span[0] - 1].isascii()
    )


def _checked(kind: str, words: str, confidence: float, lexicon: Lexicon) -> str | None:
    usual = lexicon.codes("usual", words)
    if usual[:1] in (("paop",), ("effusion",)) and kind in ("obstruction", "finding", "opacity", "benign"):
        return usual[0]
    if usual[:1] == ("negation",) and len(words) <= 3:
        return "negation"
    if kind in usual:
        return kind
    if usual and usual[0] != "mass" and kind in lexicon.entries("usual"):
        return usual[0]
    return None if kind in _WEIGHTY and confidence < _UNSURE else kind


def _outranks(piece: Piece, other: Piece) -> bool:
    if "measure" in (piece.kind, other.kind):  # a size's own dimensions
        return other.kind == "measure" and (piece.kind in _MEASURES[:2] or piece.confidence > other.confidence)
    return (piece.confidence, piece.end - piece.start) > (other.confidence, other.end - other.start)
