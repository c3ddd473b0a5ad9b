"""The compressed forms that are read and written."""

import re
from typing import IO, Any, Literal

_SIGNATURES = {
    ".gz": rb"\x1f\x8b",
    ".bz2": rb"BZh[1-9](1AY&SY|\x17rE8P)",
    ".xz": rb"\xfd7zXZ\x00",
    ".zst": rb"\x28\xb5\x2f\xfd",
}


def compression_of(data: bytes) -> str | None:
    """The extension of the compression that the data has, whatever the file is called."""
    return next((suffix for suffix, start in _SIGNATURES.items() if re.match(start, data)), None)


def opened(file: IO[bytes], compression: str, mode: Literal["rb", "wb"]) -> Any:
    """A stream that expands what it reads from `file`, or compresses what it writes there."""
    if compression == ".gz":
        import gzip

        # With no name or time in the header, the same table gives the same bytes.
        return gzip.GzipFile("", mode, compresslevel=4, fileobj=file, mtime=0)
    if compression == ".bz2":
        import bz2

        return bz2.open(file, mode)
    if compression == ".xz":
        import lzma

        return lzma.open(file, mode, preset=None if mode == "rb" else 1)
    from compression import zstd

    return zstd.open(file, mode)
