"""Rows from Parquet files."""

from collections.abc import Iterator
from typing import BinaryIO

from pyarrow import ArrowException
from pyarrow.parquet import ParquetFile

from extractor.errors import InputError
from extractor.source.rows import Options, Row

_BATCH_ROWS = 1000
_BUFFER_BYTES = 1 << 20  # without one, a whole row group is read at once


def read_parquet(stream: BinaryIO, name: str, options: Options) -> Iterator[Row]:
    try:
        file = ParquetFile(stream, buffer_size=_BUFFER_BYTES, pre_buffer=False)
        names = file.schema_arrow.names
        wanted = {field: names[place] for field, place in options.layout(names, name).items()}
        batches = file.iter_batches(_BATCH_ROWS, columns=list(set(wanted.values())), use_threads=False)
        rows = (row for batch in batches for row in batch.to_pylist())
        for number, row in enumerate(rows, 1):
            yield Row(f"{name}:{number}", {field: row[column] for field, column in wanted.items()})
    except (ArrowException, OSError, ValueError):
        raise InputError(f"{name} is not a Parquet file, or is damaged or encrypted.") from None
