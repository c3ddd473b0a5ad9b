"""What every store does, and the keys that it accepts."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import BinaryIO, Self

from onefold.errors import OnefoldError, SpecError
from onefold.files.failures import reported
from onefold.files.location import shown
from onefold_workers.errors import NotFoundError, UnavailableError

_LONGEST_KEY, _LONGEST_NAME = 900, 200
# How polars and SQLite word the disk's errors.
_DISK_FAULT = re.compile(r"\(os error \d+\)|disk is full|disk I/O error")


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

    location: str
    root: Path

    @abstractmethod
    def create(self) -> None:
        """Set the store up for its first use."""

    @abstractmethod
    def check(self) -> None:
        """Raise an `UnavailableError` if the store cannot be reached."""

    def copying_to(self, scratch: Path) -> Self:
        """The same store, keeping in `scratch` whatever it has to download."""
        return self

    @abstractmethod
    def local(self, key: str) -> Path:
        """A key's file or folder, on this machine. It must not be changed."""

    def place(self, key: str) -> str:
        """The path or URL of a folder that its user reads and changes in place."""
        return f"{self.location.rstrip('/')}/{check_key(key)}"

    @abstractmethod
    def open(self, key: str) -> BinaryIO:
        """Read a file from start to end, keeping no copy."""

    @abstractmethod
    def keys(self, folder: str) -> list[str]:
        """Those of the files below a folder, in order."""

    @abstractmethod
    def add(self, key: str, source: Path) -> None:
        """Copy a file in, whole or not at all. A key that exists has the same contents."""

    @abstractmethod
    def writing(self, key: str) -> AbstractContextManager[Path]:
        """A local folder to fill, which the store holds under `key` once the block ends well."""

    @abstractmethod
    def remove(self, folder: str, sparing: Collection[str] = ()) -> None:
        """Delete a folder, if it is there, except for some of the folders below it."""

    def _missing(self, key: str) -> OnefoldError:
        self.check()
        return NotFoundError(f"the store has no {key!r}")


def using_store() -> AbstractContextManager[None]:
    return reported(UnavailableError, "cannot use the store")


@contextmanager
def disk_faults() -> Iterator[None]:
    """Tell a disk that is full or gone from a fault of the data, under any writer's own error."""
    try:
        yield
    except Exception as error:
        cause: BaseException | None = error
        while cause and not (isinstance(cause, OSError) or _DISK_FAULT.search(str(cause))):
            cause = cause.__cause__ or cause.__context__
        if cause is None or isinstance(error, UnavailableError):
            raise
        reason = getattr(cause, "strerror", None) or "its disk is full or failing"
        raise UnavailableError(f"cannot use the store: {reason}") from error
