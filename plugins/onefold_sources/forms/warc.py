"""Reads the pages of a web archive (WARC), a record at a time."""

import re
import zlib
from collections.abc import Iterator
from typing import IO, Any

from onefold.files import limits as file_limits
from onefold.files.compression import compression_of, opened
from onefold_sources.forms import limits
from onefold_sources.forms.html import read_page
from onefold_sources.forms.source import Source

_HTML = re.compile(r"\s*(text/html|application/xhtml|$)", re.IGNORECASE)
_UTF8 = re.compile(r"charset=\W?utf-?8", re.IGNORECASE)
_BLOCK = 1 << 16


def is_warc(data: bytes) -> bool:
    return data.startswith(b"WARC/")


def read_warc(file: IO[bytes]) -> Iterator[Source | None]:
    """A source for each HTML page, and None for each other response. Where the archive is damaged,
    the pages before that stand, and one more source says so."""
    from warcio.archiveiterator import ArchiveIterator
    from warcio.exceptions import ArchiveLoadFailed

    stream, count = _Expanding(file), 0
    try:
        for record in ArchiveIterator(stream, block_size=_BLOCK):
            if record.format != "warc" or record.length is None:
                raise ArchiveLoadFailed("no length")
            stream.allow(record.length)
            found = [_page(record)] if record.rec_type in ("response", "resource") else []
            while record.raw_stream.read(_BLOCK):
                pass
            if record.raw_stream.limit:
                raise ArchiveLoadFailed("cut short")
            count += 1
            yield from found
    except ArchiveLoadFailed, OSError, zlib.error, AttributeError:
        # The library raises an AttributeError for a response that has no address.
        yield Source.unreadable(f"the web archive is damaged or cut short after {count:,} records")


class _Expanding:
    """The archive's bytes, within the limit on expansion, and with no endless header."""

    def __init__(self, file: IO[bytes]) -> None:
        compression = compression_of(file.read(16))
        file.seek(0)
        self.file = file
        self.stream: Any = opened(file, compression, "rb") if compression else file
        self.total, self.room = 0, limits.WARC_HEADERS

    def allow(self, length: int) -> None:
        self.room = length + limits.WARC_HEADERS

    def read(self, size: int) -> bytes:
        try:
            block: bytes = self.stream.read1(size)
        except EOFError as error:
            # The library would take it for the archive's end.
            raise OSError(error) from error
        self.total, self.room = self.total + len(block), self.room - len(block)
        if self.room < 0:
            raise OSError("no record starts here")
        file_limits.check_expansion(self.total, self.file.tell(), "the web archive")
        return block


def _page(record: Any) -> Source | None:
    url, http = record.rec_headers.get_header("WARC-Target-URI") or "", record.http_headers
    kind = (http.get_header("Content-Type") if http else record.content_type) or ""
    if not _HTML.match(kind) or (http and http.get_statuscode() != "200"):
        return None
    data = record.content_stream().read(limits.SOURCE_BYTES + 1)
    packed = http and http.get_header("Content-Encoding", "").lower()
    if packed in ("br", "zstd") and b"<html" not in data[:4096].lower():
        return Source(name=url, url=url, unread=True, note=f"sent as {packed}, which is not read")
    return read_page(data, url, None, "utf-8" if _UTF8.search(kind) else None)
