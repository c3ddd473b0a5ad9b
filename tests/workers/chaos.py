"""Runs a batch of jobs while everything that can die does so."""

import json
import os
import signal
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from onefold_workers.queue import keys
from tests.workers.cluster import until


def run_through_faults(cluster, specs, lease, outage, more_kills=0):
    """Submit half of the specs from Python and half on the stream, and spread faults over them.

    The store is away for `outage` seconds. Returns the events on the results stream by the number
    of their spec, and the faults dealt.
    """
    client, dealt = cluster.client, Counter()
    chaos = Chaos(cluster, specs[0], lease, outage)
    for number, spec in enumerate(specs):
        if number % 2:
            client.redis.xadd(keys.INTAKE, {"key": number, "spec": json.dumps(spec)})
        else:
            client.submit(spec, key=str(number))
    faults = [chaos.lose_store, chaos.restart_redis, chaos.kill_child, chaos.freeze_worker]
    faults += [chaos.freeze_child, chaos.kill_worker]
    faults += [chaos.kill_child, chaos.kill_worker] * more_kills
    for turn, fault in enumerate(faults):
        due = turn * len(specs) // (len(faults) + 4) + 1
        until(lambda due=due: client.redis.xlen(keys.RESULTS) >= due)
        # A job that met three faults in a row would rightly be given up.
        until(lambda: not any(chaos.open("retries")))
        fault()
        dealt[fault.__name__] += 1
        chaos.live.reverse()
    until(lambda: client.redis.xlen(keys.INTAKE) == client.redis.zcard(keys.OPEN) == 0, 300)
    # A late result from a worker that was frozen would come now.
    for worker in chaos.live:
        worker.process.terminate()
    assert [worker.process.wait(60) for worker in chaos.live] == [0, 0]
    events = {}
    for event in cluster.published():
        if event["key"]:
            events.setdefault(int(event["key"]), []).append(event)
    return events, dealt


class Chaos:
    """Each fault strikes the first of two workers. If the work runs out, it is given `spare`."""

    def __init__(self, cluster, spare, lease, outage):
        self.cluster, self.ledger, self.live = cluster, cluster.client.ledger, cluster.start(2)
        self.spare, self.lease, self.outage = spare, lease, outage

    def open(self, field):
        return self.ledger.records(self.ledger.redis.zrange(keys.OPEN, 0, -1), field)

    def until_busy(self, condition):
        def met():
            if self.ledger.redis.zcard(keys.OPEN) < 3:
                self.cluster.client.submit(self.spare)
            return condition()

        return until(met)

    def held(self):
        return {lease for lease in self.ledger.leases() if lease.worker == self.live[0].id}

    def busy_child(self):
        return int(self.until_busy(self.held).pop().pid)

    def kill_child(self):
        with suppress(ProcessLookupError):
            os.kill(self.busy_child(), signal.SIGKILL)

    def freeze_child(self):
        """It never thaws."""
        with suppress(psutil.NoSuchProcess):
            (child := psutil.Process(self.busy_child())).suspend()
            until(lambda: not child.is_running())

    def kill_worker(self):
        self.busy_child()
        self.live[0].kill()
        self.live[0] = self.cluster.start()[0]

    def freeze_worker(self):
        """It thaws once its claim has been taken back. The other waits too, to leave some work."""
        frozen, other = self.live
        while True:
            self.busy_child()
            frozen.signal(signal.SIGSTOP)
            if held := self.held():
                break
            frozen.signal(signal.SIGCONT)
        other.signal(signal.SIGSTOP)
        time.sleep(self.lease * 0.6)
        other.signal(signal.SIGCONT)
        until(lambda: not held & self.held())
        frozen.signal(signal.SIGCONT)

    def restart_redis(self):
        """Redis is killed, and stays away until every lease has run out."""
        self.busy_child()
        self.cluster.redis.kill()
        time.sleep(self.lease * 1.2)
        self.cluster.redis.start()

    def lose_store(self):
        self.busy_child()
        with unmounted(self.cluster.store):
            self.until_busy(lambda: any(self.open("waiting_for")))
            time.sleep(self.outage)


@contextmanager
def unmounted(store):
    """An empty folder stands in the store's place."""
    away = Path(store).rename(f"{store}.away")
    Path(store).mkdir()
    try:
        yield
    finally:
        # This fails if anything was written to the empty folder.
        away.rename(store)
