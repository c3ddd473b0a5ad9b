"""Reads a collection from .npy or .npz, or from a numpy or scipy array."""

import zipfile
import zlib
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from onefold.errors import InputError
from onefold.toolkit.points import Matrix

MOST_ROWS = 20_000_000
MOST_COLUMNS = 1 << 24
LARGEST_NPZ = 8 << 30
_ID_NAMES = ("ids", "id")
_DAMAGE = (ValueError, TypeError, KeyError, EOFError, MemoryError, RuntimeError, OverflowError)


def is_array(source: Any) -> bool:
    if isinstance(source, str):
        return source.lower().endswith((".npy", ".npz"))
    return isinstance(source, np.ndarray) or sparse.issparse(source)


def read_array(source: Any, name: str) -> tuple[Matrix, pl.Series | None]:
    """The matrix, and its rows' ids if it comes with any."""
    try:
        matrix, ids = _load(source, name) if isinstance(source, str) else (source, None)
        _check_shape(matrix, name)
        if sparse.issparse(matrix):
            # scipy's routines trust the indices, and only this looks at all of them.
            if hasattr(matrix, "check_format"):
                matrix.check_format(full_check=True)
            matrix = sparse.csr_array(matrix, copy=True)
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror or error}") from error
    except (*_DAMAGE, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{name} is damaged, or is not a NumPy file of plain numbers") from error
    if ids is not None and (ids.shape != matrix.shape[:1] or ids.dtype.kind not in "iuUS"):
        raise InputError(f"{name}: ids must be one whole number or text for each row")
    matrix = matrix if sparse.issparse(matrix) else np.asarray(matrix)
    return matrix, None if ids is None else pl.Series("id", ids.tolist(), strict=False)


def _load(path: str, name: str) -> tuple[Matrix, Any]:
    # Mapping refuses a header that claims more than the file holds.
    loaded = np.load(path, mmap_mode="r", allow_pickle=False)
    if isinstance(loaded, np.ndarray):
        return loaded, None
    with loaded as archive:
        if sum(member.file_size for member in archive.zip.infolist()) > LARGEST_NPZ:
            raise InputError(f"{name} unpacks to over {LARGEST_NPZ >> 30} GB; save it as .npy")
        ids = next((np.asarray(archive[key]) for key in _ID_NAMES if key in archive), None)
        if "format" in archive and "shape" in archive:
            return sparse.load_npz(path), ids
        others = [key for key in archive if key not in _ID_NAMES]
        if len(others) != 1:
            held = ", ".join(map(repr, list(archive)[:10])) or "nothing"
            raise InputError(f"{name} must hold one matrix, and may hold 'ids'; it holds {held}")
        return np.asarray(archive[others[0]]), ids


def _check_shape(matrix: Matrix, name: str) -> None:
    if matrix.ndim != 2 or 0 in matrix.shape:
        raise InputError(f"{name} has the shape {matrix.shape}; it needs a row for each object")
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"{name} holds {matrix.dtype}, not real numbers")
    if matrix.shape[0] > MOST_ROWS or matrix.shape[1] > MOST_COLUMNS:
        raise InputError(
            f"{name} has the shape {matrix.shape}, and the limit is"
            f" {MOST_ROWS:,} rows by {MOST_COLUMNS:,} columns"
        )
