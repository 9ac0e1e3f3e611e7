"""A selection as typed Arrow tables, and as a Parquet file."""

from collections.abc import Callable
from pathlib import Path

import pyarrow as pa
from pyarrow import csv, parquet

from extractor.analysis.selections import Advance, Selection

_TYPES = {
    "text": pa.string(), "list": pa.string(), "integer": pa.int64(), "number": pa.float64(), "boolean": pa.bool_(),
    "date": pa.date32(), "time": pa.timestamp("us", "UTC"),
}  # fmt: skip


def arrow_schema(selection: Selection) -> pa.Schema:
    fields = [
        pa.field(each.name, _TYPES[each.kind], metadata={"description": each.meaning}) for each in selection.fields
    ]
    return pa.schema(fields, metadata={"description": selection.meaning})


def read_blocks(selection: Selection, take: Callable[[pa.Table], object], advance: Advance) -> None:
    schema = arrow_schema(selection)
    parsing = csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False)
    # The text "NA" and the empty text are not null.
    converting = csv.ConvertOptions(
        column_types=schema, null_values=[""], strings_can_be_null=True, quoted_strings_can_be_null=False
    )

    def parse(block: bytes) -> None:
        block = b"\n" + block  # or a first cell that starts with a byte order mark would lose it
        reading = csv.ReadOptions(column_names=schema.names, skip_rows=1, block_size=len(block) + 1, use_threads=False)
        take(csv.read_csv(pa.BufferReader(block), reading, parsing, converting))

    selection.copy([field.sql for field in selection.fields], parse, advance)


def write_parquet(selection: Selection, path: Path, advance: Advance) -> None:
    with path.open("wb") as file, parquet.ParquetWriter(file, arrow_schema(selection), compression="zstd") as writer:
        read_blocks(selection, writer.write_table, advance)
