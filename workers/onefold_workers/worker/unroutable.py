"""Fails the jobs that ask for a plugin which no worker has ever had, such as a misspelt one."""

import logging

from onefold_workers.logs import log
from onefold_workers.queue import keys
from onefold_workers.queue.connection import clock
from onefold_workers.queue.fleet import least_lacking
from onefold_workers.queue.status import routed_spec
from onefold_workers.worker.context import WorkerContext


def fail_unroutable(context: WorkerContext, started: float) -> None:
    """Workers that start together get as long to appear, after `started`, as after a submission."""
    before = clock(context.ledger.redis) - context.settings.plugin_wait
    if before < started:
        return
    jobs = context.ledger.redis.zrangebyscore(keys.READY, 0, before)
    profiles = [context.profile, *context.fleet.past_profiles()] if jobs else []
    for job, record in zip(jobs, context.ledger.records(jobs, "spec", "routed"), strict=True):
        if record and (lacking := least_lacking(routed_spec(record), profiles)):
            context.ledger.fail(job, f"no worker has {lacking}")
            log("job needs an unknown plugin", logging.WARNING, job=job)
