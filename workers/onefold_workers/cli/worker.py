"""`onefold worker`."""

import sys
from dataclasses import fields
from typing import Any

import click

from onefold.cli.jobs import store_option
from onefold_workers.cli.options import queue_option, worker_options
from onefold_workers.settings import Limits, WorkerSettings


@click.command(params=[queue_option(), store_option(required=True), *worker_options()])
@click.option(
    "-c",
    "--concurrency",
    metavar="N",
    type=click.IntRange(min=1),
    help="Processes, each with one job or part at a time. Default: one for each core.",
)
def worker(concurrency: int | None, threads: int | None, **given: Any) -> None:
    """Run jobs from the queue, until SIGTERM or Ctrl-C lets those in hand finish."""
    from onefold.pipeline.local import usable_cores
    from onefold_workers.worker.main import run_worker

    concurrency = concurrency or max(usable_cores() // (threads or 1), 1)
    threads = threads or max(usable_cores() // concurrency, 1)
    limits = {field.name: given.pop(field.name) for field in fields(Limits)}
    settings = WorkerSettings(concurrency=concurrency, threads=threads, **given)
    sys.exit(run_worker(settings, **limits))
