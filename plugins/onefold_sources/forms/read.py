"""Picks the reader for each file. A source that cannot be read becomes a note, not an error."""

import io
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from onefold.errors import InputError
from onefold.files.compression import compression_of
from onefold.files.content import Content, read_content
from onefold.files.failures import reported
from onefold.files.location import Location, suffix_of
from onefold.files.read import read_table
from onefold_sources.forms import limits
from onefold_sources.forms.attributes import holds_sources, read_items, read_json
from onefold_sources.forms.html import read_html
from onefold_sources.forms.source import Source
from onefold_sources.forms.warc import is_warc, read_warc
from onefold_sources.forms.xml import read_xml

_PAGES = {"", ".html", ".htm", ".xhtml", ".shtml", ".php", ".asp", ".aspx", ".jsp", ".cfm"}
_LISTS = {".jsonl", ".ndjson", ".json"}
_ARCHIVES = {".zip", ".tar", ".tgz", ".tbz2", ".txz"}
_TABLES = {".csv", ".tsv", ".parquet", ".xlsx"}
_KNOWN = {*_PAGES, ".xml", ".warc", *_LISTS, *_ARCHIVES}

# A source, after the path of its file. None stands for a file of another kind.
Found = tuple[str, Source | None]


def is_readable(path: str) -> bool:
    return suffix_of(path) in _KNOWN


def is_crawl(path: str) -> bool:
    return suffix_of(path) == ".warc"


def read_input(path: str, name: str) -> Iterator[Found]:
    """A file that the user named. Whatever its extension, it is read or refused."""
    if suffix_of(path) in _PAGES - {""} | {".xml", ".warc"} and (file := Path(path)).is_file():
        yield from read_within(str(file.resolve().parent), file.resolve().name, name)
        return
    if Location.parse(path).is_database or Location.parse(path).part:
        yield from _rows(path, name)
        return
    content = read_content(path)
    if content.suffix in _TABLES:
        yield from _rows(content, name)
        return
    if content.is_archive:
        yield from _members(content, "")
    elif content.suffix in _KNOWN - _ARCHIVES - {""} or is_warc(content.data):
        yield from _sources(content, name)
    elif content.data[:64].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith((b"{", b"[")):
        yield from _sources(replace(content, suffix=".jsonl"), name)
    elif content.suffix not in _ARCHIVES and b"<" in content.data[:1024]:
        yield from _sources(Content(content.name, content.data, ".html"), name)
    else:
        raise InputError(f"{content.name} is not HTML, WARC, TEL-8 XML, JSON Lines or an archive")


def _rows(table: Content | str, name: str) -> Iterator[Found]:
    frame = read_table(table, name)
    if not holds_sources(frame.columns):
        raise InputError(f"{name} is a table with no column named html or attributes")
    return ((name, source) for source in read_items(frame.iter_rows(named=True), Path(name).stem))


def read_within(folder: str, path: str, name: str) -> Iterator[Found]:
    """A file of a folder."""
    if (suffix := suffix_of(path)) not in _KNOWN:
        yield name, None
        return
    try:
        with reported(InputError, "cannot read the file"):
            file = _confined(folder, path)
            if is_crawl(path):
                with file.open("rb") as stream:
                    yield from ((name, source) for source in read_warc(stream))
                return
            content = _stored(file, suffix)
        yield from _members(content, f"{name}/") if content.is_archive else _sources(content, name)
    except InputError as error:
        yield name, Source.unreadable(str(error))


def _confined(folder: str, path: str) -> Path:
    file = Path(f"{folder}/{path}")
    if file.is_symlink() and not file.resolve().is_relative_to(Path(folder).resolve()):
        raise InputError("a link that leads out of the folder, which is not followed")
    return file


def _stored(file: Path, suffix: str) -> Content:
    if suffix not in _LISTS and suffix not in _ARCHIVES:
        limits.check_size(file.stat().st_size)
        # A plain page needs none of the general reader's work, which costs more than parsing.
        if compression_of(data := file.read_bytes()) is None:
            return Content("the file", data, suffix)
    return read_content(file.absolute(), "the file")


def _members(archive: Content, prefix: str) -> Iterator[Found]:
    for member in archive.members():
        name = prefix + member.name
        if member.is_archive and member.suffix in _ARCHIVES:
            yield name, Source.unreadable("an archive within an archive, which is not opened")
        elif member.suffix not in _KNOWN:
            yield name, None
        elif not any(part[0] == "." and part != ".." for part in PurePosixPath(member.name).parts):
            yield from _sources(member, name)


def _sources(content: Content, name: str) -> Iterator[Found]:
    if content.suffix == ".warc" or is_warc(content.data):
        yield from ((name, source) for source in read_warc(io.BytesIO(content.data)))
        return
    stem = name.rpartition("/")[2].partition(".json")[0].partition(".xml")[0]
    try:
        if content.suffix in _LISTS:
            sources = read_json(content.text(), stem, lines=content.suffix != ".json")
        elif content.suffix in _ARCHIVES:
            raise InputError("not a zip or tar archive")
        else:
            limits.check_size(len(content.data))
            sources = (
                read_xml(content.data, stem)
                if content.suffix == ".xml"
                else read_html(content.data)
            )
        yield from ((name, source) for source in sources)
    except InputError as error:
        yield name, Source.unreadable(str(error))
