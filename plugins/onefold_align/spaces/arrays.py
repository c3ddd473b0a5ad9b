"""Reads a collection from .npy or .npz, or from a numpy or scipy array."""

import io
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from onefold.errors import InputError
from onefold.files import limits
from onefold.files.content import Content
from onefold.files.failures import reported
from onefold.toolkit.points import Matrix

MOST_COLUMNS = 1 << 24
# Empty rows cost a sparse file nothing, so it may have only so many more rows than values.
SPARE_ROWS = 100_000
_ID_NAMES = ("ids", "id")
_SPARSE_FORMATS = ("csr", "csc", "coo")


def is_array(source: Any) -> bool:
    if isinstance(source, Content):
        return source.suffix in (".npy", ".npz") or source.data.startswith(
            np.lib.format.MAGIC_PREFIX
        )
    return isinstance(source, np.ndarray) or sparse.issparse(source)


def read_array(source: Any, name: str) -> tuple[Matrix, pl.Series | None]:
    """The matrix as float32, and its rows' ids if it comes with any."""
    with reported(InputError, f"cannot read {name}"):
        matrix, ids = _load(source) if isinstance(source, Content) else (source, None)
        _check_shape(matrix, name)
        if sparse.issparse(matrix):
            # scipy's routines trust the indices, and only this looks at all of them.
            if hasattr(matrix, "check_format"):
                matrix.check_format(full_check=True)
            matrix = sparse.csr_array(matrix)
        return _finite(matrix, name), None if ids is None else _ids(ids, matrix.shape[0], name)


def _ids(ids: Any, rows: int, name: str) -> pl.Series:
    if ids.shape != (rows,) or ids.dtype.kind not in "iuUS":
        raise InputError(f"{name}: ids must be one whole number or text for each row")
    return pl.Series("id", ids.astype(np.int64 if ids.dtype.kind == "i" else str))


def _load(content: Content) -> tuple[Matrix, Any]:
    if not content.is_archive:
        return _plain(content, content.name), None
    arrays = {m.name.removesuffix(".npy"): _plain(m, content.name) for m in content.members()}
    ids = next((arrays.pop(key) for key in _ID_NAMES if key in arrays), None)
    if {"format", "shape", "data"} <= arrays.keys():
        if arrays["format"].astype(str).item() not in _SPARSE_FORMATS:
            raise InputError(f"{content.name}: save a sparse matrix as CSR, CSC or COO")
        return sparse.load_npz(io.BytesIO(content.data)), ids
    if len(arrays) != 1:
        held = ", ".join(map(repr, list(arrays)[:10])) or "no other array"
        raise InputError(f"{content.name} must hold one matrix, and may hold 'ids'; it has {held}")
    return arrays.popitem()[1], ids


def _plain(content: Content, name: str) -> Any:
    """One .npy, as a view of its bytes: a header cannot claim more than is there."""
    if not content.data.startswith(np.lib.format.MAGIC_PREFIX):
        raise InputError(f"{name} is not a NumPy file")
    file, npy = io.BytesIO(content.data), np.lib.format
    read_header = (
        npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    )
    shape, fortran, dtype = read_header(file)
    if dtype.hasobject:
        raise InputError(f"{name} holds Python objects; save numbers, and ids with astype(str)")
    values = np.frombuffer(memoryview(content.data)[file.tell() :], dtype)
    return values.reshape(shape, order="F" if fortran else "C")


def _check_shape(matrix: Matrix, name: str) -> None:
    if matrix.ndim != 2 or 0 in matrix.shape:
        raise InputError(f"{name} has the shape {matrix.shape}; it needs a row for each object")
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"{name} holds {matrix.dtype}, not real numbers")
    limits.check_rows(matrix.shape[0], name)
    if matrix.shape[1] > MOST_COLUMNS:
        raise InputError(f"{name} has more columns than the limit of {MOST_COLUMNS:,}")
    if sparse.issparse(matrix) and matrix.shape[0] > matrix.nnz + SPARE_ROWS:
        raise InputError(f"{name} has more empty rows than the limit of {SPARE_ROWS:,}")


def _finite(matrix: Matrix, name: str) -> Matrix:
    with np.errstate(over="ignore"):
        narrow: Matrix = (
            matrix.astype(np.float32) if sparse.issparse(matrix) else np.asarray(matrix, np.float32)
        )
    if sparse.issparse(narrow):
        narrow.sum_duplicates()
        narrow.eliminate_zeros()
        odd = np.flatnonzero(~np.isfinite(narrow.data))[:1]
        rows, columns = np.searchsorted(narrow.indptr, odd, "right") - 1, narrow.indices[odd]
    else:
        rows = np.flatnonzero(~np.isfinite(narrow).all(axis=1))[:1]
        columns = np.nonzero(~np.isfinite(narrow[rows]))[1]
    if len(rows):
        where = f"{name}, row {rows[0] + 1}, column {columns[0] + 1}"
        raise InputError(f"{where}: {matrix[rows[0], columns[0]]} is not a finite 32-bit number")
    return narrow
