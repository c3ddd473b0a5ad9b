"""Arrays and frames as members of a saved model: .npy of plain numbers, and JSON."""

import io
import json
import math

import numpy as np
import polars as pl

from onefold.plugin.state import Blob
from onefold.toolkit.checks import require

_FRAME_TYPES = {
    str(dtype): dtype
    for dtype in (
        *(pl.String, pl.Boolean, pl.Float32, pl.Float64, pl.Int8, pl.Int16, pl.Int32, pl.Int64),
        *(pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64),
    )
}


def member_of(name: str, blob: Blob) -> tuple[str, bytes]:
    if isinstance(blob, pl.DataFrame):
        if odd := [dtype for dtype in blob.dtypes if str(dtype) not in _FRAME_TYPES]:
            raise TypeError(f"a column of {odd[0]} cannot be saved in a model")
        columns = [[column.name, str(column.dtype), column.to_list()] for column in blob]
        return f"{name}.json", json.dumps(columns).encode()
    buffer = io.BytesIO()
    np.lib.format.write_array(buffer, np.asarray(blob, order="C"), (1, 0), allow_pickle=False)
    return f"{name}.npy", buffer.getvalue()


def blob_of(member: str, content: bytes) -> tuple[str, Blob]:
    name, _, extension = member.rpartition(".")
    if extension == "json":
        columns = json.loads(content)
        return name, pl.DataFrame([pl.Series(n, v, _FRAME_TYPES[t]) for n, t, v in columns])
    buffer = io.BytesIO(content)
    np.lib.format.read_magic(buffer)
    shape, fortran, dtype = np.lib.format.read_array_header_1_0(buffer)
    require(dtype.kind in "biuf" and dtype.isnative and not fortran, "an array is not plain")
    size = math.prod(shape) * dtype.itemsize
    require(size == len(content) - buffer.tell(), "an array is not the size that it claims")
    return name, np.frombuffer(content, dtype, offset=buffer.tell()).reshape(shape).copy()
