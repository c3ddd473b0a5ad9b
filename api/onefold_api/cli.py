"""`onefold serve`."""

from pathlib import Path
from typing import Any

import click

from onefold.cli.jobs import store_option
from onefold_workers.cli.options import as_arguments, worker_options

_PORT = click.IntRange(0, 65535)


@click.command(params=[store_option(), *worker_options()])
@click.option("--host", default="127.0.0.1", show_default=True, help="The API's address.")
@click.option("--port", default=8765, show_default=True, type=_PORT, metavar="N")
@click.option(
    "--home",
    default=".onefold",
    show_default=True,
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    help="Where the secrets, Redis's files and, without --store, the store are kept.",
)
@click.option("--queue", metavar="REDIS_URL", help="Use this Redis, and start none.")
@click.option("--redis-port", default=0, type=_PORT, metavar="N", help="Default: one that is free.")
@click.option(
    "--workers",
    type=click.IntRange(min=0),
    metavar="N",
    help="Worker processes; 0 for the API alone. Default: one for each core.",
)
@click.option(
    "--max-upload",
    default=10_000.0,
    show_default=True,
    type=click.FloatRange(min=0, max=1e9),
    metavar="MB",
    help="The largest upload.",
)
def serve(**given: Any) -> None:
    """Start the HTTP API, workers and a private Redis, until SIGTERM or Ctrl-C stops them all.

    Requests need the token from $ONEFOLD_TOKEN or, if that is not set, the one in HOME/env.
    """
    from onefold_api.serve import ServeSettings, run_service

    passed_on = {str(option.name): given.pop(str(option.name)) for option in worker_options()}
    run_service(ServeSettings(worker_arguments=as_arguments(passed_on), **given))
