"""Scores as a table or as JSON."""

import json
from collections.abc import Mapping, Sequence


def print_scores(scores: Mapping[str, Mapping[str, object]], as_json: bool) -> None:
    if as_json:
        print(json.dumps(scores))
        return
    rows: list[Sequence[str]] = [["", *(name.replace("_", " ") for name in next(iter(scores.values()), {}))]]
    for name, figures in scores.items():
        rows.append([name, *(f"{each:.3f}" if isinstance(each, float) else str(each) for each in figures.values())])
    if len(rows[0]) > len(rows):  # the longer side runs down the page
        rows = list(zip(*rows, strict=True))
    print_table(rows)


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """The first row has the headings, and the first column the names."""
    from rich.console import Console
    from rich.table import Column, Table

    columns = (Column(heading, justify="right", overflow="fold") for heading in rows[0][1:])
    # With no rules between them, eight columns and a long label fit a narrow terminal.
    table = Table(Column(overflow="fold", no_wrap=True), *columns, box=None, padding=(0, 0, 0, 1), pad_edge=False)
    for row in rows[1:]:
        table.add_row(*row)
    Console(markup=False).print(table)
