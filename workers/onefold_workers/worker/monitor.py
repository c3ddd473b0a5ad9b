"""Keeps a worker's leases, and puts right what dead workers and lost messages leave behind.

It runs in the main process, since a kernel that holds the GIL would stall a thread of a child.
"""

import logging
import os
import signal
import time
from collections.abc import Callable, Collection
from contextlib import suppress

from onefold_workers.logs import log
from onefold_workers.queue import keys
from onefold_workers.queue.connection import clock
from onefold_workers.queue.ledger import Lease
from onefold_workers.queue.status import routed_spec
from onefold_workers.worker.context import WorkerContext
from onefold_workers.worker.liveness import TICKS_PER_LEASE, Watchdog

_PAGE = 200


class LeaseMonitor:
    """`children` returns the pids of the worker's live children."""

    def __init__(self, context: WorkerContext, children: Callable[[], Collection[int]]) -> None:
        self._context, self._profile, self._children = context, context.profile, children
        self._ledger, self._worker = context.ledger, context.worker
        self._lease = context.settings.lease
        self._last_tick = self._in_touch_since = float("-inf")
        self._offered: dict[str, float] = {}
        self._watchdog = Watchdog(context.heartbeats, self._lease)
        self.leaving = False

    def tick(self) -> None:
        leases, frozen = self._ledger.leases(), self._watchdog.frozen(self._children())
        for pid in frozen:
            log("stopping a frozen process", logging.WARNING, child=pid)
            _kill(pid)
        for lease in leases:
            if lease.worker == self._worker.id:
                self._tend(lease, frozen)
        if self.leaving:
            self._context.fleet.withdraw(self._worker)
        else:
            self._context.fleet.advertise(self._worker, self._profile, self._lease)
        if self._settled():
            for lease in (lease for lease, left in leases.items() if left < 0):
                self._take_back(lease, "its worker stopped answering", only_expired=True)
        self._offer_neglected()

    def leave(self) -> None:
        """Hand back what a forced stop has cut short. That is no fault of the jobs."""
        self._context.fleet.withdraw(self._worker)
        for lease in self._ledger.leases():
            if lease.worker == self._worker.id:
                self._take_back(lease, None)

    def _tend(self, lease: Lease, frozen: Collection[int]) -> None:
        if int(lease.pid) in frozen:
            self._take_back(lease, "its process froze")
        elif int(lease.pid) not in self._children():
            if not self.leaving:
                self._take_back(lease, "its process died, perhaps for want of memory")
        elif not self._ledger.renew(lease):
            log("stopping a job that is over", job=lease.job)
            _kill(int(lease.pid))

    def _settled(self) -> bool:
        """After an outage every lease looks expired, so let their workers renew them first."""
        now = time.monotonic()
        if now - self._last_tick > self._lease / 3:
            self._in_touch_since = now
        self._last_tick = now
        return now - self._in_touch_since >= self._lease / 3

    def _take_back(self, lease: Lease, fault: str | None, only_expired: bool = False) -> None:
        if self._ledger.release(lease, fault, only_expired):
            log("claim taken back", logging.WARNING, job=lease.job, reason=fault)
            for record in filter(None, self._ledger.records([lease.job], "spec", "routed")):
                for profile in self._context.fleet.able(routed_spec(record)):
                    self._context.broker.send(lease.job, profile, urgent=True)

    def _offer_neglected(self) -> None:
        """Send messages for the jobs that have waited longest, in case theirs were lost.

        A job also has none if it came when no worker could run it.
        """
        redis, now = self._ledger.redis, time.monotonic()
        self._offered = {j: at for j, at in self._offered.items() if now - at < self._lease}
        dry = self._context.broker.waiting(self._profile.name) == 0
        # While messages wait, a job without one is soon the oldest, and only that one is checked.
        wanted, patience = (_PAGE, self._lease / TICKS_PER_LEASE) if dry else (1, self._lease)
        before = clock(redis) - patience
        for start in range(0, redis.zcard(keys.READY), _PAGE):
            page = redis.zrangebyscore(keys.READY, 0, before, start, _PAGE)
            for job, record in zip(page, self._records(page), strict=True):
                if record and float(record.get("claimed", 0)) < before and self._can_run(record):
                    if dry or job not in self._offered:
                        self._context.broker.send(job, self._profile.name, urgent=not dry)
                        self._offered[job] = now
                    if (wanted := wanted - 1) == 0:
                        return

    def _records(self, jobs: list[str]) -> list[dict[str, str]]:
        return self._ledger.records(jobs, "spec", "routed", "claimed", "profile")

    def _can_run(self, record: dict[str, str]) -> bool:
        begun_by = record.get("profile", self._profile.name)
        if begun_by != self._profile.name and self._ledger.redis.exists(keys.profile(begun_by)):
            return False
        return not self._profile.lacks(routed_spec(record))


def _kill(child: int) -> None:
    """A kernel heeds no signal, so only a kill stops it. Celery starts another child."""
    with suppress(ProcessLookupError):
        os.kill(child, signal.SIGKILL)
