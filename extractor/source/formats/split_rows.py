"""Rows of a CSV file that an unquoted comma or line break has split. Neither half may pass for a report."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from extractor.source.columns import TEXTS, Layout
from extractor.source.formats.tables import Cells, is_blank
from extractor.source.rows import Row

_MOST_FOOTER_ROWS = 30
_MOST_SHAPES = 1000
# A lower-case word after a space, words without a number, the end of a clause, or a run of Chinese.
_WORDING = re.compile(r"\s[a-zà-ÿ]{2}|^[^\d\s]+\s\D+$|[:.]$|:\s|[：。，；、]|[\u4e00-\u9fff]{3}")
# A size or a stage, either of which may open a line of a report.
_VALUE = re.compile(r"(?i)[\d.x×* ]+ ?(?:[cm]m|hu|%)|[cpyr]*T[0-4x][a-c]? ?N[0-3x].*")
_DECIMAL_COMMA = re.compile(r"\d\d?,\d ?(?:[cm]m\b|[x×] ?\d)")


class Line(NamedTuple):
    row: Row
    cells: Cells
    is_quoted: bool  # whoever quoted one of its cells would have quoted a line break too


class SplitRows:
    def __init__(self, layout: Layout, width: int) -> None:
        self._layout, self._width = layout, width
        self._text_place = min(place for field, place in layout.items() if field in TEXTS)
        self._id_comes_first = layout["report_id"] < self._text_place
        self._ids_are_words: bool | None = None  # as the first whole row tells
        self._id_shapes: set[str] = set()
        self._are_cells_padded = False

    def marked(self, lines: Iterable[Line]) -> Iterator[Row]:
        """A row for each line. A piece of a text gets a fault and no cells, and the row that it is part of a fault."""
        # An unquoted row waits: what follows may be the rest of its text, or else the file's footer.
        waiting: Row | None = None
        pieces: list[Line] = []
        count = 0
        for line in lines:
            is_piece = self._is_piece(line, may_go_on=bool(waiting or pieces))
            if is_piece and len(pieces) < _MOST_FOOTER_ROWS:
                pieces.append(line)
                continue
            yield from self._settled(waiting, pieces, is_split=bool(pieces))
            row = line.row
            if not is_blank(line.cells[self._width :]):
                row = self._cut(row, f"{row.place} has more cells than the header")
            elif pieces and not self._id_comes_first:
                row = row._replace(fault=_fault(f"the text at {row.place} seems to begin in the line before"))
            waiting, pieces = None, [line] if is_piece else []
            count += not is_piece
            if line.is_quoted:
                yield row
            elif not is_piece:
                waiting = row
        yield from self._settled(waiting, pieces, is_split=bool(pieces) and not _is_footer(pieces[0].cells, count))

    def _is_piece(self, line: Line, may_go_on: bool) -> bool:
        key = self._key(line)
        if len(line.cells) < self._width:
            text = "".join(str(line.row.cells.get(field) or "") for field in TEXTS)
            if not (key and any(map(str.isalpha, text))):
                return not line.is_quoted
        if not key.strip():
            return False
        # A comma in a sentence, unlike one between cells, has a space after it.
        has_spaced_comma = any(str(cell).startswith(" ") for cell in line.cells[1:])
        if may_go_on and self._id_comes_first and not line.is_quoted and self._only_starts_like_a_row(line, key):
            return True
        is_wording = bool(_WORDING.search(key.strip())) or (has_spaced_comma and not any(map(str.isdigit, key)))
        if is_wording and not line.is_quoted:
            if self._ids_are_words is False:
                return may_go_on or not self._id_comes_first
            if self._ids_are_words is None and key.startswith(" "):
                return True
        if self._ids_are_words is None:
            self._ids_are_words = is_wording
        if len(self._id_shapes) < _MOST_SHAPES:
            self._id_shapes.add(_shape(key))
        self._are_cells_padded |= _has_space_after_first_cell(line)
        return False

    def _only_starts_like_a_row(self, line: Line, key: str) -> bool:
        """Such as `T2N0, likely` or `3,5 cm`, judged by the whole rows before it."""
        is_prose = (
            (_has_space_after_first_cell(line) and not self._are_cells_padded)
            or _VALUE.fullmatch(key.strip())
            or _DECIMAL_COMMA.match(",".join(map(str, line.cells[:2])))
        )
        return bool(is_prose) and _shape(key) not in self._id_shapes

    def _key(self, line: Line) -> str:
        """The cell that would be the id. The text's commas move an id that stands after it."""
        if self._id_comes_first or is_blank(line.cells[self._width :]):
            return str(line.row.cells["report_id"] or "")
        return str(line.cells[self._layout["report_id"] - self._width])

    def _settled(self, row: Row | None, pieces: list[Line], is_split: bool) -> Iterator[Row]:
        if row and is_split and self._id_comes_first:
            yield self._cut(row, f"the text at {row.place} seems to go on in the next line")
        elif row:
            yield row
        for place in (piece.row.place for piece in pieces):
            yield Row(place, {}, f"bad_row: {place} is not a whole row")

    def _cut(self, row: Row, cause: str) -> Row:
        """Without the cells after the text, which hold words of the report."""
        cells = {field: cell for field, cell in row.cells.items() if self._layout[field] <= self._text_place}
        return Row(row.place, cells, _fault(cause))


def _has_space_after_first_cell(line: Line) -> bool:
    return any(str(cell).startswith(" ") for cell in line.cells[1:2])


def _shape(key: str) -> str:
    """CT001 and CT17 have the same."""
    return re.sub(r"\d+", "0", key)


def _fault(cause: str) -> str:
    return f"bad_row: {cause}; put quotes around the text"


def _is_footer(cells: Cells, row_count: int) -> bool:
    """Whether the line gives the number of rows or the date of the export, or is only a rule."""
    line = " ".join(map(str, cells))
    return bool(re.search(rf"(?<![\d.]){row_count}(?![\d.]| ?[cmx×])|20\d\d[-/年]|[-/.]20\d\d|^\W+$", line))
