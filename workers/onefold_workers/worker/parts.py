"""Keeps the outputs of a job's parts in the store, and maps them back into memory on demand.

An output is a folder with a JSON tree and a file for each array or frame. Later steps often
return the data of earlier ones, which the tree then points at instead of holding a copy.
"""

import json
from collections.abc import Hashable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from onefold.plugin.state import Blob, pack, unpack
from onefold_workers.store import Store

_DOWNLOADS = 8
# numba compiles a kernel anew for a read-only array, so each comes back with the flag that it had.
_MAP_MODES: dict[str, Any] = {".npy": "c", ".frozen": "r"}


class Outputs:
    """The outputs of a job's parts. What this process saved stays in memory; the rest is loaded."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._outputs: dict[str, Any] = {}
        self._blobs: dict[str, Blob] = {}
        self._files: dict[Hashable, str] = {}

    def stored(self, keys: Sequence[str]) -> Sequence[object]:
        """A step's outputs, each fetched when it is first looked at."""
        return _Stored(self, keys)

    def save(self, output: object, key: str) -> None:
        tree, blobs = pack(output)
        files = {name: self._file_with(blob) for name, blob in blobs.items()}
        with self._store.writing(key) as folder:
            for name, blob in blobs.items():
                files[name] = files[name] or f"{key}/{_write(blob, folder / name).name}"
            (folder / "tree.json").write_text(json.dumps({"tree": tree, "files": files}))
        for name, blob in blobs.items():
            self._remember(files[name], blob)
        self._outputs[key] = output

    def load(self, key: str) -> Any:
        if key not in self._outputs:
            saved = json.loads((self._store.local(key) / "tree.json").read_text())
            blobs = {name: self._blob(file) for name, file in saved["files"].items()}
            self._outputs[key] = unpack(saved["tree"], blobs)
        return self._outputs[key]

    def download(self, keys: Sequence[str]) -> None:
        if missing := [key for key in keys if key not in self._outputs]:
            with ThreadPoolExecutor(_DOWNLOADS) as pool:
                list(pool.map(self._store.local, missing))

    def _blob(self, file: str) -> Blob:
        if file not in self._blobs:
            key, _, name = file.rpartition("/")
            self._remember(file, _mapped(self._store.local(key) / name))
        return self._blobs[file]

    def _remember(self, file: str, blob: Blob) -> None:
        self._files[_likeness(self._blobs.setdefault(file, blob))] = file

    def _file_with(self, blob: Blob) -> str:
        """The stored file that already holds a blob, or else ""."""
        file = self._files.get(_likeness(blob), "")
        known = self._blobs.get(file)
        if isinstance(blob, pl.DataFrame) and isinstance(known, pl.DataFrame):
            return file if _is_text(blob.schema) and blob.equals(known) else ""
        return file


class _Stored(Sequence[Any]):
    def __init__(self, outputs: Outputs, keys: Sequence[str]) -> None:
        self._outputs, self._keys = outputs, keys

    def __len__(self) -> int:
        return len(self._keys)

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return list(_Stored(self._outputs, self._keys[index]))
        return self._outputs.load(self._keys[index])

    def __iter__(self) -> Iterator[Any]:
        self._outputs.download(self._keys)
        return map(self._outputs.load, self._keys)


def _likeness(blob: Blob) -> Hashable:
    """An array is known by its identity. A frame has none, since `pack` wraps each series anew."""
    return (str(blob.schema), len(blob)) if isinstance(blob, pl.DataFrame) else id(blob)


def _is_text(schema: Mapping[str, Any]) -> bool:
    return set(schema.values()) == {pl.String}


def _write(blob: Blob, stem: Path) -> Path:
    if isinstance(blob, pl.DataFrame):
        blob.write_ipc(file := stem.with_suffix(".arrow"))
        return file
    file = stem.with_suffix(".npy" if blob.flags.writeable else ".frozen")
    with file.open("wb") as stream:
        np.save(stream, blob, allow_pickle=False)
    return file


def _mapped(file: Path) -> Blob:
    if file.suffix in _MAP_MODES:
        return np.asarray(np.load(file, mmap_mode=_MAP_MODES[file.suffix]))
    with file.open("rb") as stream:
        if not _is_text(pl.read_ipc_schema(stream)):
            stream.seek(0)
            return pl.read_ipc(stream)
    # polars would copy and check the text. Arrow maps it, but lacks some of polars' other types.
    table = pa.ipc.open_file(pa.memory_map(str(file))).read_all()
    return pl.DataFrame(pl.from_arrow(table, rechunk=False))
