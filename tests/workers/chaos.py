"""Runs a batch of jobs while everything that can die does so."""

import json
import os
import signal
import time
from collections import Counter
from contextlib import suppress

from onefold_workers.queue import keys
from tests.workers.cluster import until


def run_through_faults(cluster, specs, lease, more_kills=0):
    """Submit half of the specs from Python and half on the stream, and spread faults over them.

    Returns the events on the results stream by the number of their spec, and the faults dealt.
    """
    client, dealt = cluster.client, Counter()
    live = cluster.start(2)
    for number, spec in enumerate(specs):
        if number % 2:
            client.redis.xadd(keys.INTAKE, {"key": number, "spec": json.dumps(spec)})
        else:
            client.submit(spec, key=str(number))
    faults = [kill_child, freeze_worker, kill_worker, restart_redis]
    faults += [kill_child, kill_worker] * more_kills
    for turn, fault in enumerate(faults):
        due = turn * len(specs) // (len(faults) + 4) + 1
        until(lambda due=due: client.redis.xlen(keys.RESULTS) >= due)
        fault(cluster, live, lease)
        dealt[fault.__name__] += 1
        live.reverse()
    until(lambda: client.redis.xlen(keys.INTAKE) == client.redis.zcard(keys.OPEN) == 0, 300)
    # A late result from a worker that was frozen would come now.
    for worker in live:
        worker.process.terminate()
    assert [worker.process.wait(60) for worker in live] == [0, 0]
    events = {}
    for event in cluster.published():
        events.setdefault(int(event["key"]), []).append(event)
    return events, dealt


def kill_child(cluster, live, lease):
    with suppress(ProcessLookupError):
        os.kill(int(cluster.lease_on(worker=live[0]).pid), signal.SIGKILL)


def kill_worker(cluster, live, lease):
    cluster.lease_on(worker=live[0])
    live[0].kill()
    live[0] = cluster.start()[0]


def freeze_worker(cluster, live, lease):
    """It thaws once its claim has been taken back. The other waits too, to leave work for later."""
    while True:
        cluster.lease_on(worker=live[0])
        live[0].signal(signal.SIGSTOP)
        if held := {
            claim for claim in cluster.client.ledger.leases() if claim.worker == live[0].id
        }:
            break
        live[0].signal(signal.SIGCONT)
    live[1].signal(signal.SIGSTOP)
    time.sleep(lease * 0.6)
    live[1].signal(signal.SIGCONT)
    until(lambda: not held & cluster.client.ledger.leases().keys())
    live[0].signal(signal.SIGCONT)


def restart_redis(cluster, live, lease):
    """Redis is killed, and stays away until every lease has run out."""
    cluster.lease_on()
    cluster.redis.kill()
    time.sleep(lease * 1.2)
    cluster.redis.start()
