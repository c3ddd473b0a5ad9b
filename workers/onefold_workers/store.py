"""The store: a folder or an S3 prefix that holds inputs, parts and results under relative keys."""

import copy
import os
import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Self, cast

from onefold.errors import SpecError
from onefold.files.content import s3
from onefold.files.failures import reported
from onefold.files.location import Location, shown
from onefold_workers.errors import NotFoundError, UnavailableError

_LONGEST_KEY, _LONGEST_NAME = 900, 200


def check_key(key: str) -> str:
    """Refuse anything but a plain relative path, which cannot lead out of the store."""
    names = key.split("/")
    if {"", ".", ".."} & set(names) or "\\" in key or any(c < " " for c in key):
        raise SpecError(f"{shown(key)[:80]!r} is not a relative path inside the store")
    sizes = [len(name.encode(errors="replace")) for name in names]
    if sum(sizes) + len(sizes) > _LONGEST_KEY or max(sizes) > _LONGEST_NAME:
        raise SpecError(
            f"a path may have {_LONGEST_KEY} bytes, and {_LONGEST_NAME} in each of its names"
        )
    return key


def files_in(path: Path) -> list[Path]:
    """The file itself, or those below a folder."""
    return sorted(file for file in path.rglob("*") if file.is_file()) if path.is_dir() else [path]


class Store(ABC):
    """Readers find a key's file or folder below `root` once they have called `local`."""

    root: Path

    def copying_to(self, scratch: Path) -> Self:
        """The same store, keeping in `scratch` whatever it has to download."""
        return self

    @abstractmethod
    def local(self, key: str) -> Path:
        """A key's file or folder, on this machine. It must not be changed."""

    @abstractmethod
    def open(self, key: str) -> BinaryIO:
        """Read a file from start to end, keeping no copy."""

    @abstractmethod
    def writing(self, key: str) -> AbstractContextManager[Path]:
        """A local folder to fill, which the store holds under `key` once the block ends well."""

    @abstractmethod
    def remove(self, key: str) -> None:
        """Delete a folder, if it is there."""

    @abstractmethod
    def check(self) -> None:
        """Raise an `UnavailableError` if the store cannot be reached."""


def open_store(location: str) -> Store:
    if Location.parse(location).kind == "s3":
        return S3Store(location)
    if "://" in location:
        raise SpecError(f"the store must be a folder or an s3:// URL, not {shown(location)}")
    return FolderStore(Path(location))


def _using_store() -> AbstractContextManager[None]:
    return reported(UnavailableError, "cannot use the store")


def _missing(key: str) -> NotFoundError:
    return NotFoundError(f"the store has no {key!r}")


class FolderStore(Store):
    def __init__(self, folder: Path) -> None:
        self.root = folder.resolve()

    def local(self, key: str) -> Path:
        path = self.root / check_key(key)
        with _using_store():
            links = (file for file in path.rglob("*") if file.is_symlink())
            if not all(file.resolve().is_relative_to(self.root) for file in (path, *links)):
                raise SpecError(f"{key!r} leads out of the store, through a link")
            if not (path.is_file() or path.is_dir()):
                raise _missing(key)
        return path

    def open(self, key: str) -> BinaryIO:
        with _using_store():
            return self.local(key).open("rb")

    @contextmanager
    def writing(self, key: str) -> Iterator[Path]:
        folder = self.root / check_key(key)
        with _using_store():
            folder.mkdir(parents=True, exist_ok=True)
        yield folder

    def remove(self, key: str) -> None:
        shutil.rmtree(self.root / check_key(key), ignore_errors=True)

    def check(self) -> None:
        with _using_store():
            self.root.mkdir(parents=True, exist_ok=True)


class S3Store(Store):
    def __init__(self, url: str) -> None:
        self._prefix = url.partition("://")[2].rstrip("/")
        self._s3 = s3()

    def copying_to(self, scratch: Path) -> Self:
        store = copy.copy(self)
        store.root = scratch
        return store

    def local(self, key: str) -> Path:
        remote, path = self._remote(key), self.root / key
        if path.exists():
            return path
        with _using_store():
            found = [name for name in self._s3.find(remote) if not name.endswith("/")]
            if not found:
                raise _missing(key)
            path.parent.mkdir(parents=True, exist_ok=True)
            # The copy appears whole, since other threads and processes look for it too.
            with tempfile.TemporaryDirectory(dir=self.root) as partial:
                names = [check_key(name.removeprefix(f"{self._prefix}/")) for name in found]
                self._s3.get(found, [f"{partial}/{name}" for name in names])
                with suppress(OSError):
                    Path(partial, key).rename(path)
        return path

    def open(self, key: str) -> BinaryIO:
        with _using_store():
            try:
                return cast(BinaryIO, self._s3.open(self._remote(key), "rb"))
            except FileNotFoundError as error:
                raise _missing(key) from error

    @contextmanager
    def writing(self, key: str) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="onefold-") as folder:
            yield Path(folder)
            files = files_in(Path(folder))
            names = [f"{self._remote(key)}/{file.relative_to(folder)}" for file in files]
            with _using_store():
                self._s3.put([os.fspath(file) for file in files], names)

    def remove(self, key: str) -> None:
        with _using_store(), suppress(FileNotFoundError):
            self._s3.rm(self._remote(key), recursive=True)

    def check(self) -> None:
        with _using_store():
            self._s3.call_s3("head_bucket", Bucket=self._prefix.partition("/")[0])

    def _remote(self, key: str) -> str:
        return f"{self._prefix}/{check_key(key)}"
