"""A worker's main process: Celery's pool, and threads for its chores."""

import logging
import os
import secrets
import signal
import socket
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from celery import signals
from redis import RedisError, ResponseError

from onefold_workers.logs import describe, log, log_as_json
from onefold_workers.queue.broker import celery_app, queue_name
from onefold_workers.queue.connection import Redis, clock, reaching
from onefold_workers.queue.fleet import Worker
from onefold_workers.queue.migration import migrate
from onefold_workers.settings import WorkerSettings
from onefold_workers.store import attach
from onefold_workers.worker.catalogue import installed
from onefold_workers.worker.context import WorkerContext
from onefold_workers.worker.intake import Intake
from onefold_workers.worker.liveness import TICKS_PER_LEASE, is_alive
from onefold_workers.worker.monitor import LeaseMonitor
from onefold_workers.worker.retention import sweep
from onefold_workers.worker.unroutable import fail_unroutable

_THREAD_POOLS = ("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")


def run_worker(settings: WorkerSettings, **limits: float | None) -> int:
    """Work until a signal says to stop. Returns the exit status."""
    log_as_json()
    # Libraries size their pools when a child imports them.
    os.environ.update(dict.fromkeys(_THREAD_POOLS, str(settings.threads)))
    # These are another program's, and Celery's pool would follow them.
    for name in [name for name in os.environ if name.startswith(("CELERY_", "DJANGO_SETTINGS_"))]:
        del os.environ[name]
    profile = installed()
    worker = Worker(
        id=secrets.token_hex(4),
        host=socket.gethostname(),
        profile=profile.name,
        slots=settings.concurrency,
        threads=settings.threads,
    )
    with tempfile.TemporaryDirectory(prefix="onefold-", ignore_cleanup_errors=True) as scratch:
        context = WorkerContext(settings, worker, profile, Path(scratch))
        with reaching():
            attach(context.store, context.ledger.redis).check()
            migrate(context.ledger, context.store)
            context.ledger.set_limits(**limits)
            _check_durability(context.ledger.redis)
            celery, started = _celery_worker(context), clock(context.ledger.redis)
        _serve(celery, context, LeaseMonitor(context, partial(_children, celery)), started)
    return int(celery.exitcode or 0)


def _serve(celery: Any, context: WorkerContext, monitor: LeaseMonitor, started: float) -> None:
    tick, stopped = context.settings.lease / TICKS_PER_LEASE, threading.Event()
    chores = [
        (monitor.tick, tick),
        (Intake(context.settings).poll, 0),
        (partial(sweep, context), 2 * tick),
        (partial(fail_unroutable, context, started), context.settings.lease),
    ]
    threads = [threading.Thread(target=_repeat, args=(*c, stopped), daemon=True) for c in chores]

    def ready(**_: object) -> None:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGQUIT):
            signal.signal(number, partial(leave, signal.getsignal(number)))
        for thread in threads:
            thread.start()
        log("worker ready", **context.worker.model_dump())

    # Celery announces a forced stop only after it has killed the children.
    def leave(celerys_handler: Any, *received: object) -> None:
        monitor.leaving = True
        celerys_handler(*received)

    signals.worker_ready.connect(ready)
    try:
        celery.start()
    finally:
        stopped.set()
        with suppress(RedisError):
            monitor.leave()
        log("worker stopped", id=context.worker.id)


def _celery_worker(context: WorkerContext) -> Any:
    settings, worker = context.settings, context.worker
    app = celery_app(settings.queue)
    app.conf.update(
        onefold_context=(settings, worker, context.profile, context.scratch),
        imports=["onefold_workers.worker.child"],
        # polars, numba and torch hang or abort in a forked child.
        worker_pool_start_method="spawn",
        worker_proc_alive_timeout=60,
        worker_disable_prefetch=True,
        worker_enable_remote_control=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        # Until Celery accepts that a child has died, its slot takes no new work.
        worker_lost_wait=0.5,
        # The monitor enforces time limits. This stops a child that hangs after losing its lease.
        task_time_limit=context.ledger.limits().time_limit + 60,
    )
    app.set_current()
    return app.Worker(
        hostname=f"{worker.id}@{worker.host}",
        queues=[queue_name(worker.profile)],
        concurrency=settings.concurrency,
        pool_cls="prefork",
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
        quiet=True,
    )


def _children(celery: Any) -> list[int]:
    try:
        return list(filter(is_alive, celery.pool.info["processes"]))
    except AttributeError:
        # The pool has stopped.
        return []


def _repeat(chore: Callable[[], None], pause: float, stopped: threading.Event) -> None:
    """A chore's failure, such as in an outage, is logged once and never ends its thread."""
    failing = False
    while not stopped.is_set():
        try:
            chore()
            failing = False
        except Exception as error:
            if not failing:
                log("chore failed; trying again", logging.WARNING, **describe(error))
            failing = True
        stopped.wait(pause or (0.5 if failing else 0))


def _check_durability(redis: Redis) -> None:
    # Hosted servers often hide their settings.
    with suppress(ResponseError):
        for name, wanted in (("appendonly", "yes"), ("maxmemory-policy", "noeviction")):
            if redis.config_get(name).get(name, wanted) != wanted:
                log(f"Redis can lose jobs unless {name} is {wanted}", logging.WARNING)
