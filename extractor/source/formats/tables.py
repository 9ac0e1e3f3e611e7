"""Rows from a table of cells, whose header may stand below a title."""

from collections.abc import Iterator, Sequence
from itertools import islice

from extractor.source.columns import Layout
from extractor.source.rows import Options, Row

Cells = Sequence[object]
Numbered = Iterator[tuple[int, Cells]]

ROWS_ABOVE_HEADER = 30  # titles, notes and blank rows


class Table:
    """Reads as far as the header, if there is one."""

    def __init__(self, rows: Numbered, name: str, options: Options) -> None:
        self._rows, self._name, self._options = rows, name, options
        self.head: list[list[str]] = []
        self.header: Cells = ()
        for _, cells in islice(rows, ROWS_ABOVE_HEADER):
            self.head.append(["" if cell is None else str(cell) for cell in cells])
            if options.columns.is_header(self.head[-1]):
                self.header = cells
                break

    def layout(self) -> Layout:
        if not self.header:
            self._options.columns.check(self.head, self._name)
        return self._options.layout(self.head[-1], self._name)

    def body(self) -> Numbered:
        # Joined exports repeat their header.
        return ((number, cells) for number, cells in self._rows if not is_blank(cells) and cells != self.header)

    def row(self, number: int, cells: Cells, layout: Layout) -> Row:
        values = {field: cells[place] if place < len(cells) else None for field, place in layout.items()}
        return Row(f"{self._name}:{number}", values)


def is_blank(cells: Cells) -> bool:
    return all(cell is None or not str(cell).strip() for cell in cells)
