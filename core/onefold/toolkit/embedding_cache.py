"""Embeddings kept between runs, in the user's cache folder."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress

# The oldest entries past this many are dropped. At 384 dimensions that is about 900 MB.
MOST_ENTRIES = 1_000_000
_KEYS_PER_QUERY = 500
# A cache that is read-only, full or damaged only makes a run slower.
_UNUSABLE = (OSError, sqlite3.Error)


def recall(keys: Sequence[bytes]) -> dict[bytes, bytes]:
    found: dict[bytes, bytes] = {}
    with suppress(*_UNUSABLE), _opened() as cache:
        for start in range(0, len(keys), _KEYS_PER_QUERY):
            some = keys[start : start + _KEYS_PER_QUERY]
            marks = ",".join("?" * len(some))
            found.update(cache.execute(f"SELECT * FROM vectors WHERE key IN ({marks})", some))
    return found


def remember(vectors: Mapping[bytes, bytes]) -> None:
    with suppress(*_UNUSABLE), _opened() as cache:
        cache.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", vectors.items())
        oldest = "(SELECT max(rowid) FROM vectors) - ?"
        cache.execute(f"DELETE FROM vectors WHERE rowid <= {oldest}", (MOST_ENTRIES,))


@contextmanager
def _opened() -> Iterator[sqlite3.Connection]:
    from platformdirs import user_cache_path

    # An embedding gives away much of its text, so the folder is the user's alone.
    folder = user_cache_path("onefold") / "embeddings"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with closing(sqlite3.connect(folder / "vectors.sqlite", timeout=30)) as cache, cache:
        cache.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
        yield cache
