"""Where an index's files lie: in a folder, or under an S3 prefix."""

import json
import os
import re
import tempfile
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from onefold.errors import InputError, OutputError, SpecError
from onefold.files.content import s3
from onefold.files.failures import reported
from onefold.files.location import Location, shown

MANIFEST, _LOCK = "onefold-index.json", ".lock"
# Other files are named for the generation that wrote them.
STEM = r"\d+-[0-9a-f]{16}"
OWN_FILE = re.compile(rf"{STEM}\.[a-z]+")


class Place(ABC):
    """New files are written to `folder`, and then published."""

    name: str
    location: Location
    folder: Path
    # Whether `locked` keeps other writers out. If not, the second to commit is refused.
    exclusive: bool

    @abstractmethod
    def manifest(self) -> bytes | None: ...

    @abstractmethod
    def files(self) -> list[str]: ...

    @abstractmethod
    def local(self, file: str) -> Path:
        """A file, on this machine."""

    @abstractmethod
    def publish(self, file: str) -> None: ...

    @abstractmethod
    def delete(self, file: str) -> None: ...

    @abstractmethod
    def locked(self) -> AbstractContextManager[object]: ...

    @abstractmethod
    def swap(self, file: str, replaced: bytes | None) -> None:
        """Make a file of `folder` the manifest, at once."""


def place_of(path: str | os.PathLike[str]) -> Place:
    text = os.fspath(path)
    if Location.parse(text).kind == "s3":
        return Prefix(text)
    if "://" in text or text in ("", "-"):
        raise SpecError(f"an index is a folder or an s3:// prefix, not {shown(text)!r}")
    return Folder(text)


def is_index(path: str | os.PathLike[str]) -> bool:
    if Location.parse(text := os.fspath(path)).kind != "s3":
        return Path(text, MANIFEST).is_file()
    with reported(InputError, f"cannot read {shown(text)}"):
        return Prefix(text).manifest() is not None


def check_target(path: str, continued: bool) -> None:
    """Refuse, before any work, a place that holds other files, or an index whose changes would be
    lost. A job that has `continued` a previous result may replace any index."""
    place = place_of(path)
    with reported(OutputError, f"cannot write the index {place.name}"):
        if place.exclusive and not place.folder.absolute().parent.is_dir():
            raise OutputError(f"cannot write the index {place.name}: its parent folder is missing")
        files, manifest = place.files(), place.manifest()
        changed = json.loads(manifest).get("changed_rows") if manifest else 0
    if changed and not continued:
        raise OutputError(
            f"{place.name} has had rows added or removed, which a new dedupe would discard;"
            " to refit it give --previous, and to start anew delete it"
        )
    others = [file for file in files if not (OWN_FILE.fullmatch(file) or file.startswith("."))]
    if others and MANIFEST not in files:
        raise OutputError(f"{place.name} holds other files; give the index a folder of its own")


class Folder(Place):
    exclusive = True

    def __init__(self, path: str) -> None:
        self.name, self.location, self.folder = path, Location("file", path), Path(path)

    def manifest(self) -> bytes | None:
        try:
            return (self.folder / MANIFEST).read_bytes()
        except FileNotFoundError, NotADirectoryError:
            return None

    def files(self) -> list[str]:
        return [file.name for file in self.folder.iterdir()] if self.folder.exists() else []

    def local(self, file: str) -> Path:
        return self.folder / file

    def publish(self, file: str) -> None:
        """It is in place already."""

    def delete(self, file: str) -> None:
        (self.folder / file).unlink(missing_ok=True)

    def locked(self) -> AbstractContextManager[object]:
        """Waits for any other writer. The system releases the lock of one that dies."""
        from filelock import FileLock

        self.folder.mkdir(exist_ok=True)
        return FileLock(self.folder / _LOCK)

    def swap(self, file: str, replaced: bytes | None) -> None:
        # After a power cut, the manifest must not name files that the folder has forgotten.
        self._sync()
        (self.folder / file).replace(self.folder / MANIFEST)
        self._sync()

    def _sync(self) -> None:
        if os.name == "posix":
            descriptor = os.open(self.folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


class Prefix(Place):
    """Keeps a copy of each file that it reads, until this object is gone."""

    exclusive = False

    def __init__(self, url: str) -> None:
        self.name, self.location, self._s3 = shown(url), Location.parse(url), s3()
        self._prefix = url.partition("://")[2].rstrip("/")
        self._copies = tempfile.TemporaryDirectory(prefix="onefold-")
        self.folder = Path(self._copies.name)

    def manifest(self) -> bytes | None:
        try:
            return bytes(self._s3.cat_file(f"{self._prefix}/{MANIFEST}"))
        except FileNotFoundError:
            return None

    def files(self) -> list[str]:
        return [name.removeprefix(f"{self._prefix}/") for name in self._s3.find(f"{self._prefix}/")]

    def local(self, file: str) -> Path:
        if not (path := self.folder / file).exists():
            self._s3.get_file(f"{self._prefix}/{file}", partial := f"{path}.{os.urandom(4).hex()}")
            Path(partial).replace(path)
        return path

    def publish(self, file: str) -> None:
        self._s3.put_file(str(self.folder / file), f"{self._prefix}/{file}")

    def delete(self, file: str) -> None:
        self._s3.rm_file(f"{self._prefix}/{file}")
        (self.folder / file).unlink(missing_ok=True)

    def locked(self) -> AbstractContextManager[object]:
        return nullcontext()

    def swap(self, file: str, replaced: bytes | None) -> None:
        """A conditional write, which S3 refuses if another writer has committed meanwhile."""
        bucket, key, _ = self._s3.split_path(path := f"{self._prefix}/{MANIFEST}")
        tag = {"IfMatch": self._s3.info(path)["ETag"]} if replaced else {"IfNoneMatch": "*"}
        if self.manifest() != replaced:
            raise OutputError(f"another writer changed {self.name} meanwhile; try again")
        content = (self.folder / file).read_bytes()
        self._s3.call_s3("put_object", Bucket=bucket, Key=key, Body=content, **tag)
