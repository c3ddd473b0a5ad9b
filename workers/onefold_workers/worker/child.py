"""The Celery task, and the set-up of each process that runs it."""

import logging
import os
import signal
from functools import cache

from celery import current_app, shared_task, signals

from onefold.files.limits import limited
from onefold.toolkit.pretrained import allow_only
from onefold_workers.logs import describe, log, log_as_json
from onefold_workers.queue.broker import TASK
from onefold_workers.settings import DAY, MEGABYTE
from onefold_workers.worker.context import WorkerContext
from onefold_workers.worker.executor import JobExecutor
from onefold_workers.worker.liveness import start_heartbeat

signals.setup_logging.connect(log_as_json)


@cache
def _context() -> WorkerContext:
    # A child that gave up on Redis would keep its lease, and so its job, for ever.
    settings, worker, profile, scratch = current_app.conf.onefold_context
    return WorkerContext(settings, worker, profile, scratch, patience=365 * DAY)


def _start(**_: object) -> None:
    start_heartbeat(_context().heartbeats, _context().settings.lease)


def _work(job: str) -> None:
    context = _context()
    # Celery's handler would raise SystemExit inside the job, and a stop would look like its fault.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    allow_only(context.settings.allow_model)
    try:
        with limited(
            rows=context.settings.max_rows, size=int(context.settings.max_input * MEGABYTE)
        ):
            JobExecutor(context, job).work()
    except Exception as error:
        # The claim could not be settled, and its lease lasts for as long as this process.
        log("giving up this process", logging.ERROR, job=job, **describe(error))
        os._exit(1)


signals.worker_process_init.connect(_start)
shared_task(name=TASK)(_work)
