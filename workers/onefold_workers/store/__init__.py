"""The store: a folder or an S3 prefix that holds inputs, parts and results under relative keys."""

from pathlib import Path

from onefold.errors import SpecError
from onefold.files.location import Location, shown
from onefold_workers.queue import keys
from onefold_workers.queue.connection import Redis
from onefold_workers.store.base import Store, check_key, files_in
from onefold_workers.store.folder import FolderStore
from onefold_workers.store.s3 import S3Store

__all__ = ["FolderStore", "Store", "attach", "check_key", "files_in", "open_store"]


def open_store(location: str) -> Store:
    if Location.parse(location).kind == "s3":
        return S3Store(location)
    if "://" in location:
        raise SpecError(f"the store must be a folder or an s3:// URL, not {shown(location)}")
    return FolderStore(Path(location))


def attach(store: Store, redis: Redis) -> Store:
    """Set a store up only if the queue has never used it. Later, an empty one is not mounted."""
    if not redis.sismember(keys.STORES, store.location):
        store.create()
        redis.sadd(keys.STORES, store.location)
    return store
