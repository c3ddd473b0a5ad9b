"""`onefold serve` and `onefold review`."""

from pathlib import Path
from typing import Any

import click

from onefold.cli.jobs import store_option
from onefold.cli.settings import spec_from, spec_options
from onefold.kinds import INDEX_JOBS, job_kinds, particular_settings
from onefold_api.review import REVIEW_ROWS
from onefold_workers.cli.options import as_arguments, worker_options
from onefold_workers.settings import MEGABYTE

_PORT = click.IntRange(0, 65535)
_HOME = click.Path(file_okay=False, resolve_path=True, path_type=Path)
_host = click.option("--host", default="127.0.0.1", show_default=True, help="The API's address.")
_max_upload = click.option(
    "--max-upload",
    default=10_000.0,
    show_default=True,
    type=click.FloatRange(min=0, max=1e9),
    metavar="MB",
    help="The largest upload.",
)


@click.command(params=[store_option(), *worker_options()])
@_host
@click.option(
    "--port", default=8765, show_default=True, type=_PORT, metavar="N", help="The API's port."
)
@click.option(
    "--home",
    default=".onefold",
    show_default=True,
    type=_HOME,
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
@_max_upload
@click.option(
    "--review-rows",
    default=REVIEW_ROWS,
    show_default=True,
    type=click.IntRange(min=0),
    metavar="N",
    help="The most rows of a job that the page and match open, in this process.",
)
def serve(**given: Any) -> None:
    """Start the HTTP API, workers and a private Redis, until SIGTERM or Ctrl-C stops them all.

    Requests need the token from $ONEFOLD_TOKEN or, if that is not set, the one in HOME/env.
    """
    from onefold_api.serve import ServeSettings, run_service

    passed_on = {str(option.name): given.pop(str(option.name)) for option in worker_options()}
    run_service(ServeSettings(worker_arguments=as_arguments(passed_on), **given))


# The page hands out the result and the decisions, so the options for other files are left out.
@click.command(
    params=spec_options(
        sorted(
            particular_settings()
            - {"save_model", "golden", "rules", "changes", "forms", "fields"}
            - {"provenance", "unique", "prefer", "index"}
        )
    )
)
@click.argument("inputs", nargs=-1, metavar="[FILE]...")
@click.option(
    "--job",
    type=click.Choice([job for job in job_kinds() if job not in INDEX_JOBS]),
    help="Default: link for two, else dedupe.",
)
@_host
@click.option("--port", default=0, type=_PORT, metavar="N", help="Default: one that is free.")
@click.option("--home", default=".onefold", show_default=True, type=_HOME, help="Keeps answers.")
@_max_upload
def review(
    job: str | None, host: str, port: int, home: Path, max_upload: float, **given: Any
) -> None:
    """Serve the review page for a job's input files, or for its result, with no Redis.

    With no FILE, drop one on the page. The link that is printed holds the token.
    """
    job = job or ("link" if len(given["inputs"]) == 2 else "dedupe")
    spec = spec_from(job, given) if any(given.values()) else None

    from onefold_api.review.launch import run_review

    run_review(spec, host, port, home, int(max_upload * MEGABYTE))
