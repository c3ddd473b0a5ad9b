"""Removes what finished jobs leave: their parts at once, and their records and files in time."""

import shutil

from onefold_workers.confinement import stored_keys
from onefold_workers.queue import keys
from onefold_workers.queue.connection import Redis, clock
from onefold_workers.queue.status import read_spec
from onefold_workers.worker.desk import Desk

_BATCH = 500


def sweep(desk: Desk) -> None:
    """A key is dropped only after its files, so a sweep that is cut short leaves no orphan."""
    redis = desk.ledger.redis
    for folder in redis.srandmember(keys.SPENT, _BATCH):
        desk.store.remove(folder)
        redis.srem(keys.SPENT, folder)
    for copies in desk.scratch.iterdir():
        if redis.zscore(keys.OPEN, copies.name) is None:
            shutil.rmtree(copies, ignore_errors=True)
    now = clock(redis)
    before = now - desk.ledger.limits().retention
    if due := set(redis.zrangebyscore(keys.EXPIRY, 0, before, 0, _BATCH)):
        needed = _needed(desk)
        for folder in due:
            redis.zadd(keys.EXPIRY, {folder: now}) if folder in needed else _expire(desk, folder)
    _trim_results(redis, before)


def _needed(desk: Desk) -> set[str]:
    """The uploads and earlier results that open jobs read."""
    records = desk.ledger.records(desk.ledger.redis.zrange(keys.OPEN, 0, -1), "spec")
    specs = (read_spec(record["spec"]) for record in records if record)
    return {"/".join(key.split("/")[:2]) for spec in specs for key in stored_keys(spec)}


def _expire(desk: Desk, folder: str) -> None:
    desk.store.remove(folder)
    area, _, name = folder.partition("/")
    if area == "results":
        # A worker that lost its lease may have written parts after the job ended.
        desk.store.remove(f"work/{name}")
        desk.ledger.forget(name)
    desk.ledger.redis.zrem(keys.EXPIRY, folder)


def _trim_results(redis: Redis, before: float) -> None:
    """Drop old events, but none that a consumer group has yet to read or acknowledge."""
    if not redis.exists(keys.RESULTS):
        return
    kept = [max(int(before * 1000), 0)]
    for group in redis.xinfo_groups(keys.RESULTS):
        oldest = redis.xpending(keys.RESULTS, group["name"])["min"] or group["last-delivered-id"]
        kept.append(int(oldest.partition("-")[0]))
    redis.xtrim(keys.RESULTS, minid=min(kept), approximate=False)
