"""Removes what finished jobs leave: their parts at once, and their records and files in time."""

import random
import shutil
from collections.abc import Callable, Iterator
from functools import partial

from onefold_workers.deletion import expire_job, remove_if_unused
from onefold_workers.queue import keys
from onefold_workers.queue.connection import Redis, clock
from onefold_workers.queue.status import JobStatus
from onefold_workers.worker.context import WorkerContext

_BATCH = 500
# A job's end and its event are stamped separately.
_STAMPS_DIFFER_SECONDS = 1


def sweep(context: WorkerContext) -> None:
    redis, retention = context.ledger.redis, context.ledger.limits().retention
    for copies in context.copies.glob("*"):
        if redis.zscore(keys.OPEN, copies.name) is None:
            shutil.rmtree(copies, ignore_errors=True)
    before, unread = clock(redis) - retention, _oldest_unacknowledged(redis)
    redis.xtrim(keys.RESULTS, minid=max(round(min(before, unread) * 1000), 0), approximate=False)
    removals: list[Callable[[], None]] = [
        *(
            partial(_remove_parts, context, folder)
            for folder in redis.srandmember(keys.SPENT, _BATCH)
        ),
        *(
            partial(expire_job, context.ledger, context.store, status, retention)
            for status in _ended(context, min(before, unread - _STAMPS_DIFFER_SECONDS))
        ),
        *(
            partial(remove_if_unused, context.ledger, context.store, folder, before)
            for folder in redis.zrangebyscore(keys.EXPIRY, 0, before, 0, _BATCH)
        ),
    ]
    # A failure ends the sweep. In random order, one that keeps failing holds up no other for long.
    for remove in random.sample(removals, len(removals)):
        remove()


def _remove_parts(context: WorkerContext, folder: str) -> None:
    context.store.remove(folder)
    context.ledger.redis.srem(keys.SPENT, folder)


def _ended(context: WorkerContext, before: float) -> Iterator[JobStatus]:
    jobs = context.ledger.redis.zrangebyscore(keys.ENDED, 0, before, 0, _BATCH)
    return map(JobStatus.of, filter(None, context.ledger.records(jobs)))


def _oldest_unacknowledged(redis: Redis) -> float:
    """The time of the first event that some consumer group has yet to read or acknowledge."""
    events = []
    for group in redis.xinfo_groups(keys.RESULTS) if redis.exists(keys.RESULTS) else ():
        unread = redis.xrange(keys.RESULTS, f"({group['last-delivered-id']}", count=1)
        events += [redis.xpending(keys.RESULTS, group["name"])["min"], *dict(unread)]
    return min((int(e.partition("-")[0]) / 1000 for e in events if e), default=float("inf"))
