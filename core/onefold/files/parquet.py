"""Reads Parquet with pyarrow, which reports a damaged file where polars would panic."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import polars as pl

from onefold.files import limits
from onefold.files.content import Content
from onefold.files.frames import from_arrow, with_pandas_index

_BATCH, _BATCHES_JOINED = 1000, 50


def read_parquet(content: Content) -> pl.DataFrame:
    import pyarrow as pa
    import pyarrow.parquet as pq

    file = pq.ParquetFile(pa.BufferReader(content.data), page_checksum_verification=True)
    name, size, footer = content.name, len(content.data), file.metadata
    groups = [footer.row_group(i) for i in range(footer.num_row_groups)]
    limits.check_rows(footer.num_rows, name)
    limits.check_cells(footer.num_rows, footer.num_columns, size, name)
    limits.check_expansion(sum(group.total_byte_size for group in groups), size, name)
    batches, frames = _batches(file, content), list[pl.DataFrame]()
    while (some := list(islice(batches, _BATCHES_JOINED))) or not frames:
        table = pa.Table.from_batches(some, file.schema_arrow).combine_chunks()
        table.validate(full=True)
        frames.append(from_arrow(table))
    return with_pandas_index(pl.concat(frames), file.schema_arrow)


def _batches(file: Any, content: Content) -> Iterator[Any]:
    """A value that is stored once can fill every row, so what is decoded is counted as it comes."""
    decoded = 0
    for batch in file.iter_batches(_BATCH, use_threads=False):
        decoded += batch.get_total_buffer_size()
        limits.check_expansion(decoded, len(content.data), content.name)
        yield batch
