"""Reads Parquet, once its footer shows that it is within the limits."""

import polars as pl

from onefold.files import limits
from onefold.files.content import Content


def read_parquet(content: Content) -> pl.DataFrame:
    import pyarrow as pa
    import pyarrow.parquet as pq

    footer = pq.read_metadata(pa.BufferReader(content.data))
    name, size = content.name, len(content.data)
    groups = [footer.row_group(i) for i in range(footer.num_row_groups)]
    rows = sum(group.num_rows for group in groups)
    limits.check_rows(rows, name)
    limits.check_cells(rows, footer.num_columns, size, name)
    chunks = [group.column(i) for group in groups for i in range(group.num_columns)]
    limits.check_expansion(sum(chunk.total_uncompressed_size for chunk in chunks), size, name)
    # A list's items count too.
    limits.check_cells(sum(chunk.num_values for chunk in chunks), 1, size, name)
    return pl.read_parquet(content.data)
