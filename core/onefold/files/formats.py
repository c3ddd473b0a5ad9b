"""Writes a table in each format of file."""

import io
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Any

import polars as pl

from onefold.files.compression import opened
from onefold.files.excel_writer import write_sheet
from onefold.files.formulas import escaped
from onefold.files.location import COMPRESSIONS, suffix_of
from onefold.files.logical_types import basic
from onefold.files.metadata import Metadata
from onefold.files.objects import as_text
from onefold.files.targets import REFERENCE_FORMATS, zipped_name


def write_file(frame: pl.DataFrame, path: str, file: IO[bytes], metadata: Metadata) -> None:
    """In the format that the path's extension names, or else as CSV."""
    suffix, outer = suffix_of(path), Path(path).suffix.lower()
    if outer == ".zip":
        _write_zipped(frame, zipped_name(path), file, metadata)
        return
    with opened(file, outer, "wb") if outer in COMPRESSIONS else nullcontext(file) as stream:
        # polars would write to a compressing stream's file descriptor, past the compression.
        sink: Any = stream if stream is file else _Sink(stream)
        if kind := _reference_format(frame, path, metadata):
            from onefold.files.references.write import write_references

            write_references(flat(frame).cast(pl.String), kind, stream, metadata)
        elif suffix == ".parquet":
            frame.write_parquet(sink)
        elif suffix == ".xlsx":
            write_sheet(flat(frame), file, metadata)
        elif suffix == ".json":
            _for_json(frame).write_json(sink)
        elif suffix in (".jsonl", ".ndjson"):
            _for_json(frame).write_ndjson(sink)
        else:
            frame, separator = _for_csv(frame), "\t" if suffix in (".tsv", ".tab") else ","
            # Excel takes a file with no byte-order mark for one in the local code page.
            marked = metadata.spreadsheet and not _is_ascii(frame)
            frame.write_csv(sink, separator=separator, include_bom=marked)


def _reference_format(frame: pl.DataFrame, path: str, metadata: Metadata) -> str | None:
    """References with no results beside them are CSL under any name for JSON."""
    library = metadata.originals is not None and set(frame.columns) <= set(metadata.in_originals)
    if suffix_of(path) == ".json" and (library or ".csl.json" in Path(path).name.lower()):
        return "csl"
    return REFERENCE_FORMATS.get(suffix_of(path))


def _write_zipped(frame: pl.DataFrame, name: str, file: IO[bytes], metadata: Metadata) -> None:
    import zipfile

    with (
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open(name, "w", force_zip64=True) as member,
    ):
        write_file(frame, name, member, metadata)


def write_stream(frame: pl.DataFrame, stream: IO[bytes]) -> None:
    """CSV, written from Python so that a closed pipe is raised as such."""
    frame = _for_csv(frame)
    stream.write(frame.clear().write_csv().encode())
    for rows in frame.iter_slices(50_000):
        stream.write(rows.write_csv(include_header=False).encode())
    stream.flush()


class _Sink(io.RawIOBase):
    def __init__(self, stream: IO[bytes]) -> None:
        self.stream = stream

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        return self.stream.write(data)


def _for_csv(frame: pl.DataFrame) -> pl.DataFrame:
    return escaped(flat(frame))


def _is_ascii(frame: pl.DataFrame) -> bool:
    texts = (pl.Series(frame.columns), *frame.select(pl.col(pl.String)))
    return not any((text.str.len_bytes() != text.str.len_chars()).any() for text in texts)


def _for_json(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(
        _text(c) if c.dtype == pl.Object else basic(c, hexadecimal=True) for c in frame
    )


def flat(frame: pl.DataFrame, keep_bytes: bool = False) -> pl.DataFrame:
    """Text for what a cell cannot hold as it is. Lists and structs become JSON."""
    frame = frame.with_columns(basic(c) for c in frame if isinstance(c.dtype, pl.BaseExtension))
    held = (pl.String, pl.Boolean, pl.Date, pl.Datetime, pl.Time, *[pl.Binary] * keep_bytes)
    return frame.with_columns(
        _text(c) for c in frame if not (c.dtype.is_numeric() or c.dtype in held)
    )


def _text(column: pl.Series) -> pl.Series:
    if column.dtype in (pl.Categorical, pl.Enum, pl.Null):
        return column.cast(pl.String)
    return pl.Series(column.name, map(as_text, column.to_list()), pl.String)
