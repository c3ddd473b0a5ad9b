"""Which places may be written: those that take the format, and hold nothing that would be lost."""

import os
import re
import stat
import sys
from contextlib import suppress
from pathlib import Path
from typing import IO

from onefold.errors import OutputError
from onefold.files.compression import compression_of
from onefold.files.content import s3
from onefold.files.location import Location, suffix_of
from onefold.files.sql import database_for

SHEET = "onefold"
REFERENCE_FORMATS = {".ris": "ris", ".bib": "bibtex", ".bibtex": "bibtex", ".csl": "csl"}
_FORMATS = (".csv", ".tsv", ".tab", ".json", ".jsonl", ".ndjson", ".parquet", *REFERENCE_FORMATS)
# Extensions that name no format, as in "out.txt" and "out.2024-03-01".
_NEUTRAL = re.compile(r"(\.(txt|dat|out|tmp|[\d_-]+))?")


def check_format(target: Location, name: str) -> None:
    if target.is_database or target.kind == "stream":
        return
    path = target.path.lower()
    suffix = suffix_of(path.removesuffix(".zip"))
    if not (
        suffix in _FORMATS or path.endswith((".xlsx", ".xlsx.zip")) or _NEUTRAL.fullmatch(suffix)
    ):
        raise OutputError(
            f"cannot write {name}: choose .csv, .tsv, .xlsx, .parquet, .json, .jsonl or .sqlite,"
            " or for references .ris, .bib or .csl.json"
        )
    if target.part:
        raise OutputError(f"cannot write {name}: a workbook is written whole, so name no sheet")


def check_place(target: Location, name: str) -> None:
    if target.kind == "unknown":
        raise OutputError(f"cannot write {name}: it is not a file, an s3:// URL or a database")
    if target.is_local:
        file = Path(target.path).resolve()
        if not file.parent.is_dir():
            raise OutputError(f"cannot write {name}: its folder does not exist")
        if file.is_dir():
            raise OutputError(f"cannot write {name}: it is a folder")
        changed = (
            [file, file.parent] if file.is_file() else [file if file.exists() else file.parent]
        )
        if not all(os.access(place, os.W_OK) for place in changed):
            raise OutputError(f"cannot write {name}: it is read-only")


def check_upload(target: Location) -> None:
    """Starting an upload takes just the right that writing does, and changes no object."""
    store, (bucket, _, key) = s3(), target.path.removeprefix("s3://").partition("/")
    upload = store.call_s3("create_multipart_upload", Bucket=bucket, Key=key)["UploadId"]
    with suppress(PermissionError):
        store.call_s3("abort_multipart_upload", Bucket=bucket, Key=key, UploadId=upload)


def check_replaceable(target: Location, name: str, model: bool = False) -> None:
    """A file is replaced only if it is what Onefold writes under that name: a table, or a model."""
    if target.kind != "s3" and not (target.kind == "file" and Path(target.path).is_file()):
        return
    # Credentials may allow writing only.
    with suppress(FileNotFoundError, PermissionError), _opened(target) as file:
        if not _is_like_output(file, target.path, model):
            raise OutputError(
                f"{name} holds data that Onefold did not write; remove it, or name another output"
            )


def is_stored(target: Location) -> bool:
    """Only "not found" means no: s3fs's own `exists` takes a refusal for that too."""
    with suppress(FileNotFoundError):
        return s3().size(target.path) is not None
    return False


def is_same_place(target: Location, other: Location, written: bool = False) -> bool:
    """Whether writing the target would overwrite another place, which is read or `written`."""
    if target.kind == "postgresql" or other.kind == "postgresql":
        return target.kind == other.kind and database_for(target).is_same(target, other, written)
    if target.kind == "sqlite" == other.kind:
        return _is_same_file(target, other) and database_for(target).is_same(target, other, written)
    if target.kind == "s3" or (written and target.kind == "stream" == other.kind):
        return target.path == other.path
    return _is_same_file(target, other, written)


def zipped_name(path: str) -> str:
    """The one member of a .zip output."""
    name = Path(path).stem
    return name if suffix_of(name) else f"{name}.csv"


def _opened(target: Location) -> IO[bytes]:
    if target.kind == "s3":
        file: IO[bytes] = s3().open(target.path, "rb", block_size=2**16)
        return file
    return Path(target.path).open("rb")


def _is_like_output(file: IO[bytes], path: str, model: bool) -> bool:
    head, outer = file.read(1024), Path(path).suffix.lower()
    if head.startswith(b"PK\x03\x04"):
        return _is_like_zipped_output(file, path, model)
    if model:
        return not head
    text = b"\0" not in head or head.startswith((b"\xff\xfe", b"\xfe\xff"))
    return text or outer == (".parquet" if head.startswith(b"PAR1") else compression_of(head))


def _is_like_zipped_output(file: IO[bytes], path: str, model: bool) -> bool:
    import zipfile

    with zipfile.ZipFile(file) as archive:
        members = archive.namelist()
        if model:
            return all(member.endswith((".json", ".npy")) for member in members)
        if "xl/workbook.xml" in members:
            with archive.open("xl/workbook.xml") as book:
                sheets = re.findall(rb"<(?:\w+:)?sheet\s[^>]*>", book.read(2**20))
            return len(sheets) == 1 and f'name="{SHEET}"'.encode() in sheets[0]
        return members == [zipped_name(path)]


def _is_same_file(target: Location, other: Location, written: bool = False) -> bool:
    if target.is_local and other.is_local:
        file = Path(target.path).resolve()
        if file == Path(other.path).resolve() and not file.is_char_device():
            return True
        # It would be read as one of the folder's files next time.
        if file.suffix == ".parquet" and file.is_relative_to(Path(other.path).resolve()):
            return True
    with suppress(OSError, ValueError):
        one, two = _status(target, sys.stdout), _status(other, sys.stdout if written else sys.stdin)
        return stat.S_ISREG(two.st_mode) and os.path.samestat(one, two)
    return False


def _status(location: Location, stream: IO[str]) -> os.stat_result:
    return os.fstat(stream.fileno()) if location.kind == "stream" else Path(location.path).stat()
