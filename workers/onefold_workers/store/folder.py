"""A store in a folder, which several machines may mount."""

import os
import secrets
import shutil
import stat
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from onefold.errors import SpecError
from onefold_workers.errors import UnavailableError
from onefold_workers.store.base import Store, check_key, disk_faults, files_in, using_store

# Tells a store from the empty folder that is left where one was mounted.
MARKER = ".onefold-store"
_AREAS = ("uploads", "work", "results", "answers", "indexes")


class FolderStore(Store):
    """What it holds is private, or else shared with the group that may write to its folder."""

    def __init__(self, folder: Path) -> None:
        self.root = folder.resolve()
        self.location = str(self.root)

    def create(self) -> None:
        with using_store():
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not (self.root / MARKER).exists():
                (self.root / MARKER).touch()
                # A folder that was in use before may be open to all.
                for area in _AREAS:
                    with suppress(FileNotFoundError, PermissionError):
                        self._protect(self.root / area)

    def check(self) -> None:
        with using_store():
            if not (self.root / MARKER).exists():
                raise UnavailableError(
                    f"cannot use the store: its {MARKER} file is gone; mount the store or,"
                    " if it was emptied on purpose, make that file again"
                )

    def local(self, key: str) -> Path:
        self.check()
        path = self.root / check_key(key)
        with using_store():
            links = (file for file in path.rglob("*") if file.is_symlink())
            if not all(file.resolve().is_relative_to(self.root) for file in (path, *links)):
                raise SpecError(f"{key!r} leads out of the store, through a link")
            if not (path.is_file() or path.is_dir()):
                raise self._missing(key)
        return path

    def place(self, key: str) -> str:
        """Its parent is made, and keeps it as private as the rest."""
        with using_store():
            self._make((self.root / check_key(key)).parent)
            if (self.root / key).exists():
                self.local(key)
        return super().place(key)

    def open(self, key: str) -> BinaryIO:
        with using_store():
            return self.local(key).open("rb")

    def keys(self, folder: str) -> list[str]:
        self.check()
        path = self.root / check_key(folder)
        with using_store():
            files = files_in(path) if path.is_dir() else []
        return [file.relative_to(self.root).as_posix() for file in files]

    def add(self, key: str, source: Path) -> None:
        target = self.root / check_key(key)
        partial = target.with_name(f".{secrets.token_hex(8)}")
        with using_store():
            self._make(target.parent)
            if target.exists():
                return
            try:
                shutil.copyfile(source, partial)
                self._protect(partial)
                with partial.open("rb+") as written:
                    os.fsync(written.fileno())
                partial.replace(target)
            finally:
                partial.unlink(missing_ok=True)

    @contextmanager
    def writing(self, key: str) -> Iterator[Path]:
        with using_store():
            self._make(folder := self.root / check_key(key))
        with disk_faults():
            yield folder
            for path in folder.rglob("*"):
                self._protect(path)
        self.check()

    def remove(self, folder: str, sparing: Collection[str] = ()) -> None:
        self.check()
        path = self.root / check_key(folder)
        with using_store():
            self._prune(path, {self.root / spared for spared in sparing})
        with suppress(OSError):
            while (path := path.parent).is_relative_to(self.root) and path.name not in _AREAS:
                path.rmdir()

    def _prune(self, path: Path, spared: set[Path]) -> None:
        # Another worker may be removing the same files.
        with suppress(FileNotFoundError):
            if path.is_symlink() or not path.is_dir():
                path.unlink()
            elif path not in spared:
                for child in list(path.iterdir()):
                    self._prune(child, spared)
                if not any(path.iterdir()):
                    path.rmdir()

    def _make(self, folder: Path) -> None:
        self.check()
        path = self.root
        for name in folder.relative_to(self.root).parts:
            with suppress(FileExistsError):
                (path := path / name).mkdir(mode=0o700)
                self._protect(path)

    def _protect(self, path: Path) -> None:
        own = self.root.stat().st_mode
        mode = 0o770 | own & stat.S_ISGID if own & stat.S_IWGRP else 0o700
        path.chmod(mode if path.is_dir() else mode & 0o660)
