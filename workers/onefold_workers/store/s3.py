"""A store under an S3 prefix. It asks for nothing outside that prefix."""

import copy
import os
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Self, cast

from onefold.files.content import s3
from onefold_workers.errors import UnavailableError
from onefold_workers.store.base import Store, check_key, disk_faults, files_in, using_store

_DELETED_AT_ONCE = 1000


class S3Store(Store):
    def __init__(self, url: str) -> None:
        self.location = url
        self._prefix = url.partition("://")[2].rstrip("/")
        self._bucket, _, self._inside = f"{self._prefix}/".partition("/")
        self._s3 = s3()

    def create(self) -> None:
        self.check()

    def check(self) -> None:
        with using_store():
            self._s3.call_s3("list_objects_v2", Bucket=self._bucket, Prefix=self._inside, MaxKeys=1)

    def copying_to(self, scratch: Path) -> Self:
        store = copy.copy(self)
        store.root = scratch
        return store

    def local(self, key: str) -> Path:
        remote, path = self._remote(key), self.root / key
        if path.exists():
            return path
        with using_store():
            found = [name for name in self._s3.find(remote) if not name.endswith("/")]
            if not found:
                raise self._missing(key)
            path.parent.mkdir(parents=True, exist_ok=True)
            # The copy appears whole, since other threads and processes look for it too.
            with tempfile.TemporaryDirectory(dir=self.root) as partial:
                names = [check_key(name.removeprefix(f"{self._prefix}/")) for name in found]
                self._s3.get(found, [f"{partial}/{name}" for name in names])
                with suppress(OSError):
                    Path(partial, key).rename(path)
        return path

    def open(self, key: str) -> BinaryIO:
        with using_store():
            try:
                return cast(BinaryIO, self._s3.open(self._remote(key), "rb"))
            except FileNotFoundError as error:
                raise self._missing(key) from error

    def keys(self, folder: str) -> list[str]:
        with using_store():
            found = self._s3.find(self._remote(folder))
        if not found:
            self.check()
        return [name.removeprefix(f"{self._prefix}/") for name in found]

    def add(self, key: str, source: Path) -> None:
        with using_store():
            self._s3.put_file(os.fspath(source), self._remote(key))

    @contextmanager
    def writing(self, key: str) -> Iterator[Path]:
        with disk_faults(), tempfile.TemporaryDirectory(prefix="onefold-") as folder:
            yield Path(folder)
            files = files_in(Path(folder))
            names = [f"{self._remote(key)}/{file.relative_to(folder)}" for file in files]
            with using_store():
                self._s3.put([os.fspath(file) for file in files], names)

    def remove(self, folder: str, sparing: Collection[str] = ()) -> None:
        spared = tuple(f"{key}/" for key in sparing)
        doomed = [{"Key": self._inside + k} for k in self.keys(folder) if not k.startswith(spared)]
        for start in range(0, len(doomed), _DELETED_AT_ONCE):
            batch = {"Objects": doomed[start : start + _DELETED_AT_ONCE], "Quiet": True}
            with using_store():
                reply = self._s3.call_s3("delete_objects", Bucket=self._bucket, Delete=batch)
            # S3 lists what it refused in a reply that succeeds, and s3fs's `rm` does not look.
            for refusal in reply.get("Errors", ()):
                raise UnavailableError(f"cannot delete from the store: {refusal['Message']}")

    def _remote(self, key: str) -> str:
        return f"{self._prefix}/{check_key(key)}"
