"""Exporting the registry to CSV, Excel or Parquet files."""

import csv
import io
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from extractor.analysis import selections
from extractor.analysis.deidentified import Deidentified
from extractor.analysis.files import refuse_others, refuse_text, staged
from extractor.analysis.selections import Advance, Field, Selection
from extractor.analysis.snapshot import snapshot
from extractor.analysis.tables import WITH_TEXT
from extractor.errors import ConfigError

Format = Literal["csv", "xlsx", "parquet"]

_WORKBOOK = "registry.xlsx"
# Text that a spreadsheet would take for a formula gets an apostrophe. So does text that starts with one, so that
# taking one away always gives the stored text.
_FORMULA_STARTS = ", ".join(str(ord(character)) for character in "=+-@＝＋－＠'")


class Exported(NamedTuple):
    tables: int
    rows: int


def export(
    registry_url: str | None,
    output: Path,
    form: Format | None = None,
    *,
    tables: Sequence[str] = (),
    query: Path | None = None,
    with_text: bool = False,
    key: bytes | None = None,
    progress: Callable[[int, int | None], None] = lambda done, total: None,
) -> Exported:
    """To one file if `output` ends in a format's suffix, and otherwise to a folder. A `key` de-identifies it."""
    if query and (tables or with_text):
        raise ConfigError("A --query says itself what to export, so it takes neither --table nor --with-text.")
    names = [query.stem] if query else selections.table_names(tables, with_text=with_text, deidentify=bool(key))
    form, is_folder = _destination(output, form, names)
    if key and is_folder:
        files = [f"{name}.{form}" for name in (*names, *["dictionary"] * (not query))]
        refuse_others(output, [_WORKBOOK] if form == "xlsx" else files)
    rows, total = 0, None

    def advance(more: int) -> None:
        nonlocal rows
        rows += more
        progress(rows, total)

    with snapshot(registry_url) as connection, staged(output if is_folder else output.parent) as folder:
        hidden = Deidentified(connection, key) if key else None
        if query:
            chosen = [selections.of_query(connection, query, hidden)]
        else:
            chosen = selections.of_tables(connection, names, hidden)
        dictionary = None if query or not (is_folder or form == "xlsx") else selections.of_dictionary(chosen)
        parts = [(each, advance) for each in chosen] + ([(dictionary, lambda _: None)] if dictionary else [])
        if form == "xlsx":
            from extractor.analysis.workbook import workbook

            total = sum(each.aggregate(["count(*)"])[0] for each in chosen)  # only here is counting a small cost
            with workbook(folder / (_WORKBOOK if is_folder else output.name)) as add_sheets:
                for selection, count in parts:
                    add_sheets(selection, count)
        else:
            for selection, count in parts:
                _writer(form)(selection, folder / (f"{selection.name}.{form}" if is_folder else output.name), count)
    return Exported(len(chosen), rows)


def _destination(output: Path, form: Format | None, names: Sequence[str]) -> tuple[Format, bool]:
    """The format, and whether the output is a folder."""
    suffix = "" if output.is_dir() else output.suffix.lower().removeprefix(".")
    named: Format | None = next((each for each in get_args(Format) if each == suffix), None)
    if named and form not in (None, named):
        raise ConfigError(f"{output} is not a name for --format {form}.")
    if named in ("csv", "parquet") and len(names) > 1:
        raise ConfigError(
            f"A .{named} file holds one table, and this export has {len(names)}. "
            f"Choose one, as in --table tumors, or name a folder: -o {output.with_suffix('')} --format {named}"
        )
    if named:
        return named, False
    if output.is_file() or (suffix.isalpha() and not form):
        raise ConfigError(f"{output} is neither a .csv, .xlsx or .parquet file, nor a folder to be filled.")
    refuse_text(output, [name for name in WITH_TEXT if name not in names])
    return form or "csv", True


def _writer(form: Format) -> Callable[[Selection, Path, Advance], None]:
    if form == "csv":
        return _write_csv
    from extractor.analysis.columnar import write_parquet

    return write_parquet


def _write_csv(selection: Selection, path: Path, advance: Advance) -> None:
    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(field.name for field in selection.fields)
    with path.open("wb") as file:
        file.write(header.getvalue().encode("utf-8-sig"))  # without the mark, Excel garbles Chinese
        selection.copy([_as_no_formula(field) for field in selection.fields], file.write, advance)


def _as_no_formula(field: Field) -> str:
    if field.kind != "text":
        return field.sql
    first = rf"ascii(ltrim({field.sql}, E' \t\r\n'))"
    return f"CASE WHEN {first} IN ({_FORMULA_STARTS}) THEN '''' || {field.sql} ELSE {field.sql} END"
