"""Finds one text among millions in microseconds, at 12 bytes for each."""

import numpy as np
import polars as pl

_CHUNK = 100_000


class Lookup:
    """Uses Python's own hash, which differs between processes, so it cannot be stored."""

    def __init__(self, texts: pl.Series) -> None:
        self.texts = texts.rechunk()
        hashes = np.empty(len(texts), np.int64)
        for start in range(0, len(texts), _CHUNK):
            chunk = texts.slice(start, _CHUNK).to_list()
            hashes[start : start + _CHUNK] = np.fromiter(map(hash, chunk), np.int64, len(chunk))
        self.order = np.argsort(hashes).astype(np.int32)
        self.hashes = hashes[self.order]

    def place(self, text: str) -> int | None:
        """A place at which the text is, if there is any."""
        at = self.hashes.searchsorted(hash(text))
        if at < len(self.order) and self.texts[place := int(self.order[at])] == text:
            return place
        return None
