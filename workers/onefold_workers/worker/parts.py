"""Keeps the outputs of a job's parts in the store, and maps them back into memory on demand."""

import json
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from onefold.files.failures import reported
from onefold.plugin.state import Blob, pack, unpack
from onefold_workers.errors import UnavailableError
from onefold_workers.store import Store

_DOWNLOADS = 8


def save(output: object, store: Store, key: str) -> None:
    tree, blobs = pack(output)
    frozen = [n for n, b in blobs.items() if isinstance(b, np.ndarray) and not b.flags.writeable]
    with store.writing(key) as folder, reported(UnavailableError, "cannot use the store"):
        (folder / "tree.json").write_text(json.dumps({"tree": tree, "read_only": frozen}))
        for name, blob in blobs.items():
            if isinstance(blob, pl.DataFrame):
                blob.write_ipc(folder / f"{name}.arrow")
            else:
                np.save(folder / f"{name}.npy", blob, allow_pickle=False)


def load(folder: Path) -> Any:
    saved = json.loads((folder / "tree.json").read_text())
    blobs: dict[str, Blob] = {}
    for file in folder.glob("*.arrow"):
        with file.open("rb") as stream:
            blobs[file.stem] = pl.read_ipc(stream)
    for file in folder.glob("*.npy"):
        # numba compiles a kernel anew for a read-only array, so each keeps the flag that it had.
        read_only = file.stem in saved["read_only"]
        blobs[file.stem] = np.asarray(np.load(file, mmap_mode="r" if read_only else "c"))
    return unpack(saved["tree"], blobs)


class Outputs(Mapping[str, Sequence[Any]]):
    """A job's finished steps. What this process made stays in memory, and the rest is loaded."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._steps: dict[str, Sequence[Any]] = {}
        self._loaded: dict[str, Any] = {}

    def __getitem__(self, step: str) -> Sequence[Any]:
        return self._steps[step]

    def __iter__(self) -> Iterator[str]:
        return iter(self._steps)

    def __len__(self) -> int:
        return len(self._steps)

    def add(self, step: str, outputs: Sequence[Any]) -> None:
        self._steps[step] = outputs

    def add_stored(self, step: str, keys: Sequence[str]) -> None:
        self._steps[step] = _Stored(self._store, keys, self._loaded)

    def save(self, output: object, key: str) -> None:
        save(output, self._store, key)
        self._loaded[key] = output


class _Stored(Sequence[Any]):
    def __init__(self, store: Store, keys: Sequence[str], loaded: dict[str, Any]) -> None:
        self._store, self._keys, self._loaded = store, keys, loaded

    def __len__(self) -> int:
        return len(self._keys)

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        key = self._keys[index]
        if key not in self._loaded:
            self._loaded[key] = load(self._store.local(key))
        return self._loaded[key]

    def __iter__(self) -> Iterator[Any]:
        if missing := [key for key in self._keys if key not in self._loaded]:
            with ThreadPoolExecutor(_DOWNLOADS) as pool:
                list(pool.map(self._store.local, missing))
        return super().__iter__()
