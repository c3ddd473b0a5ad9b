"""The bytes or text of a file, standard input or an S3 object, within the limits on expansion."""

import io
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any, Self

from onefold.errors import InputError
from onefold.files import limits
from onefold.files.compression import compression_of, opened
from onefold.files.encoding import decode
from onefold.files.failures import optional, reported
from onefold.files.location import Location, shown, suffix_of

_BLOCK = 2**20


class EncodedPath(str):
    """A path that carries its `encoding` through whichever reader takes it."""

    encoding: str | None

    def __new__(cls, path: str, encoding: str | None) -> Self:
        self = super().__new__(cls, path)
        self.encoding = encoding
        return self


@dataclass(frozen=True, repr=False)
class Content:
    """`data` is no longer compressed. `name` is for messages; `suffix` is as in `suffix_of`.

    `encoding` is the one that the user named, if any.
    """

    name: str
    data: bytes
    suffix: str = ""
    encoding: str | None = None

    def text(self) -> str:
        return decode(self.data, self.name, self.encoding)[0]

    @property
    def is_archive(self) -> bool:
        return self.data.startswith(b"PK\x03\x04") or self.data[257:263] in (b"ustar\0", b"ustar ")

    def members(self) -> Iterator[Content]:
        """The files of a zip or tar archive, each named by its path there. None touches disk."""
        total = 0
        with reported(InputError, f"cannot read {self.name}"):
            for path, data in _archived(self):
                if not re.search(r"(^|/)(__MACOSX/|\._|\.DS_Store$)", path):
                    member = _expanded(path, data, suffix_of(path))
                    total += len(member.data)
                    limits.check_expansion(total, len(self.data), self.name)
                    yield replace(member, encoding=self.encoding)


def read_content(source: str | os.PathLike[str], name: str | None = None) -> Content:
    """Read a path, "-" or an s3:// URL, and undo gzip, bzip2, xz or Zstandard compression."""
    location = Location.parse(os.fspath(source))
    name = name_of(name or os.fspath(source))
    with reported(InputError, f"cannot read {name}"):
        content = _expanded(name, _stored(location, name), suffix_of(location.path))
    return (
        replace(content, encoding=source.encoding) if isinstance(source, EncodedPath) else content
    )


def name_of(source: str) -> str:
    return "standard input" if source == "-" else shown(source)


def blocks(data: bytes, end: bytes) -> Iterator[bytes]:
    """The data in pieces of about a megabyte, each cut after an `end`."""
    start = 0
    while start < len(data):
        stop = data.find(end, start + _BLOCK)
        stop = len(data) if stop < 0 else stop + len(end)
        yield data[start:stop]
        start = stop


def s3() -> Any:
    """A client set up by the usual AWS variables and files, which remembers nothing."""
    client = optional("s3fs", "s3").S3FileSystem
    return client(skip_instance_cache=True, use_listings_cache=False)


def _stored(location: Location, name: str) -> bytes:
    if location.kind == "stream":
        return sys.stdin.buffer.read()
    if location.kind == "s3":
        store = s3()
        try:
            limits.check_size(store.size(location.path), name)
        except FileNotFoundError as error:
            raise InputError(f"cannot read {name}: there is no such object") from error
        return bytes(store.cat_file(location.path))
    if location.kind in ("unknown", "postgresql"):
        raise InputError(f"cannot read {name}: it is not a file or an s3:// URL")
    limits.check_size(Path(location.path).stat().st_size, name)
    return Path(location.path).read_bytes()


def _expanded(name: str, data: bytes, suffix: str) -> Content:
    if (compression := compression_of(data)) is None:
        return Content(name, data, suffix)
    stored, expanded = io.BytesIO(data), io.BytesIO()
    with opened(stored, compression, "rb") as stream:
        while block := stream.read(_BLOCK):
            expanded.write(block)
            # Against the bytes taken so far, so that a long bomb stops as soon as a short one.
            limits.check_expansion(expanded.tell(), stored.tell(), name)
    return Content(name, expanded.getvalue(), suffix)


def _archived(archive: Content) -> Iterator[tuple[str, bytes]]:
    import tarfile
    import zipfile

    size = len(archive.data)
    if archive.data.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(io.BytesIO(archive.data)) as zipped:
            entries = [entry for entry in zipped.infolist() if not entry.is_dir()]
            limits.check_expansion(sum(entry.file_size for entry in entries), size, archive.name)
            for entry in entries:
                with zipped.open(entry) as file:
                    yield entry.filename, file.read(entry.file_size)
        return
    with tarfile.open(fileobj=io.BytesIO(archive.data), mode="r:") as tar:
        for member in tar:
            if member.isfile() and (held := tar.extractfile(member)):
                limits.check_expansion(member.size, size, archive.name)
                yield str(PurePosixPath(member.name)), held.read()
