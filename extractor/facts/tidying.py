"""The two heads' entities as one row with no overlaps, each a whole word or a whole measurement."""

import re
from functools import cache, lru_cache
from operator import itemgetter

from extractor.tagging.entities import Entity, Span
from extractor.text.lexicon import Lexicon

_KINDS = {
    "Location": "place",
    "VertebralBody": "vertebra",
    "Anatomical_Entity": "organ",
    "Type_of_measure": "measure_type",
}
_MEASURES = ("size", "prior_size", "measure")
_NOUNS = ("mass", "lymph", "effusion", "paop")
_ADJECTIVES = ("degree", "multiple", "enlargement")
_SURE = 0.995  # from here on, the tagger's kind stands whatever the lexicon says
# A slip in one of these changes a stage, so an unsure one needs a word that the lexicon knows.
_WEIGHTY = frozenset(
    {"malignancy", "metastasis", "invasion", "gone", "possible", "history", "advice", "negation", "mass", "benign"}
)
_UNSURE = 0.85
_MISSED = 0.5  # low enough to send a staged report to review
_VALUE = r"\d+(?:[.,]\d+)?(?: ?(?:[cm]m|[厘毫]米|m(?![a-z])))?"
_MEASUREMENT = re.compile(rf"{_VALUE}(?:(?:\([^()\d]{{1,14}}\))?(?: {{0,2}}[x×*~] {{0,2}}|- ?| - ){_VALUE}){{0,3}}")
_COLUMN_GAP = re.compile(r"\s+(?=[-+]?\d)")
_LETTERS = re.compile(r"[a-z]*")
_START = itemgetter(0)

Piece = tuple[int, int, str, float]  # start, end, kind and confidence


@cache
def kind_of(label: str) -> str:
    return _KINDS.get(label) or label.rpartition(".")[2].lower()


def tidy(text: str, entities: list[Entity], lexicon: Lexicon) -> list[Piece]:
    """Where the heads or columns claim the same words, the surer entity stands."""
    pieces = []
    measurements = None
    for label, spans, confidence in entities:
        kind, start, end = kind_of(label), spans[0][0], spans[-1][1]
        if kind in _MEASURES:
            if measurements is None:
                measurements = [found.span() for found in _MEASUREMENT.finditer(text)]
            start, end = _whole_measurement(text, start, end, measurements)
            if lexicon.spaces and not any(map(str.isdigit, text[start:end])):
                start, end = _whole_words(text, start, end)
            pieces += _columns((start, end, kind, confidence), text)
        elif kind != "abbreviation":
            if lexicon.spaces and (text[start - 1 : start].isalpha() or text[end : end + 1].isalpha()):
                start, end = _whole_words(text, start, end)
            checked = kind if confidence >= _SURE else _checked(kind, text[start:end], confidence, lexicon)
            if checked := checked and _unmistakable(checked, text[start:end], lexicon):
                pieces.append((start, end, checked, confidence))
    pieces.sort(key=_START)
    kept: list[Piece] = []
    for piece in pieces:
        while kept and piece[0] < kept[-1][1]:
            if parted := _parted(kept[-1], piece, text, lexicon):
                kept[-1], piece = parted
            elif _outranks(piece, kept[-1]):
                kept.pop()
            else:
                break
        else:
            kept.append(piece)
    return sorted(kept + missed, key=_START) if (missed := _missed(text, kept, lexicon)) else kept


def _missed(text: str, pieces: list[Piece], lexicon: Lexicon) -> list[Piece]:
    """A plain "no" or "carcinoma" that the tagger left out. These few words turn a row into its opposite."""
    return [
        (*found.span(), kind, _MISSED)
        for kind in lexicon.entries("unmissable")
        for found in lexicon.pattern("unmissable", kind).finditer(text)
        if not any(start < found.end() and found.start() < end for start, end, _, _ in pieces)
    ]


def _whole_measurement(text: str, start: int, end: int, measurements: list[Span]) -> Span:
    first, last = start, end
    for span in measurements:
        if span[0] < end and start < span[1] and not _is_item(text, span, start):
            first, last = min(first, span[0]), max(last, span[1])
    return first, last


def _whole_words(text: str, start: int, end: int) -> Span:
    start -= _letters(text[max(0, start - 20) : start][::-1]) if text[start].isalpha() else 0
    end += _letters(text[end : end + 20]) if text[end - 1].isalpha() else 0
    return start, end


def _columns(size: Piece, text: str) -> list[Piece]:
    """A size can run on into a table's next columns. A second one of the same shape is the earlier exam's."""
    start, end, kind, confidence = size
    first = _MEASUREMENT.match(text, start, end)
    gap = first and _COLUMN_GAP.match(text, first.end(), end)
    if not (first and gap):
        return [size]
    second = _MEASUREMENT.match(text, gap.end(), end)
    earlier = [(*second.span(), "prior_size", confidence)] if second and kind == "size" else []
    return [(start, first.end(), kind, confidence), *earlier]


def _letters(text: str) -> int:
    found = _LETTERS.match(text)
    return found.end() if found else 0


def _is_item(text: str, span: Span, start: int) -> bool:
    """Whether the number before an entity is an image's or a station's, tied on by a dash or a comma."""
    return (
        span[0] < start
        and text[start - 1] in "-,"
        and text[span[0] - 1 : span[0]].isalpha()
        and text[span[0] - 1].isascii()
    )


@lru_cache(50_000)
def _unmistakable(kind: str, words: str, lexicon: Lexicon) -> str | None:
    """The few wordings whose kind is not in doubt, however sure the tagger is of another."""
    places = lexicon.scan("place", words) if kind in ("relative", "organ") else ()
    if any(code in ("left", "right") and (kind == "relative" or len(side) + 2 >= len(words)) for code, side in places):
        return "place" if kind == "relative" or lexicon.spaces else kind
    if kind == "multiple" and "single" in lexicon.codes("degree", words):
        return "degree"
    if kind == "negation" and "no_change" in lexicon.codes(kind, words):
        return "change"
    if kind == "negation" and "noncalcified" in lexicon.codes("density", words):
        return "density"
    is_link = len(words) <= 3 and lexicon.scan("links", words) in ((("in", words),), (("the", words),))
    return None if is_link and lexicon.spaces and kind in ("enlargement", "normal", "negation") else kind


@lru_cache(50_000)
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


def _parted(first: Piece, second: Piece, text: str, lexicon: Lexicon) -> tuple[Piece, Piece] | None:
    """A noun that one head found with its adjective, as in 微小结节, where the other head found the adjective."""
    adjective, (_, end, kind, confidence) = sorted([first, second], key=itemgetter(1))
    rest = text[adjective[1] : end].lstrip()
    is_adjective = adjective[2] in _ADJECTIVES and adjective[0] == first[0]
    if is_adjective and kind in _NOUNS and kind in lexicon.codes("usual", rest):
        return adjective, (end - len(rest), end, kind, confidence)
    return None


def _outranks(piece: Piece, other: Piece) -> bool:
    (start, end, kind, confidence), (other_start, other_end, other_kind, other_confidence) = piece, other
    if "measure" in (kind, other_kind):  # a size's own dimensions
        return other_kind == "measure" and (kind in _MEASURES[:2] or confidence > other_confidence)
    return (confidence, end - start) > (other_confidence, other_end - other_start)
