"""One subcommand for each kind of job."""

from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from onefold.cli.settings import spec_from, spec_options
from onefold.kinds import kind_of
from onefold.plugin.registry import registry

if TYPE_CHECKING:
    from onefold.spec import JobSpec


class Queued(NamedTuple):
    """How to run a job elsewhere. A runner is called with the spec, this and `quiet`."""

    queue: str
    store: str | None
    detach: bool
    key: str | None
    time_limit: float | None


def store_option(required: bool = False) -> click.Option:
    text = "The workers' folder or s3:// URL. Default: $ONEFOLD_STORE."
    return click.Option(
        ["--store"], metavar="DIR_OR_URL", envvar="ONEFOLD_STORE", required=required, help=text
    )


def job_command(job: str) -> click.Command:
    kind = kind_of(job)
    parameters = [
        click.Argument(["inputs"], nargs=-1, metavar=" ".join(kind.inputs)),
        click.Option(
            ["-o", "--output"],
            metavar="OUT",
            help="The result; its extension picks the format. Default: CSV on standard output.",
        ),
        *spec_options(kind.settings),
        *queue_options(),
        click.Option(["-q", "--quiet"], is_flag=True, help="Print no progress and no summary."),
    ]
    return click.Command(job, params=parameters, callback=partial(_run, job), help=kind.summary)


def queue_options() -> list[click.Option]:
    return [
        click.Option(["--queue"], metavar="REDIS_URL", help="Run on the workers of this queue."),
        store_option(),
        click.Option(["--detach"], is_flag=True, help="Print the queued job's id and do not wait."),
        click.Option(["--key"], help="Queue the job only if no job has this idempotency key."),
        click.Option(
            ["--time-limit"], metavar="SECONDS", type=float, help="The most worker time to use."
        ),
    ]


def _run(job: str, quiet: bool, **given: Any) -> None:
    if not given["inputs"] and not given["spec"]:
        raise click.UsageError(f"{job} needs {' and '.join(kind_of(job).inputs)}")
    run_job(job, quiet, given)


def run_job(job: str, quiet: bool, given: dict[str, Any]) -> None:
    from onefold.cli.summary import print_summary

    how = Queued(*(given.pop(name) for name in Queued._fields))
    if how.queue is None and (how.detach or how.key or how.time_limit):
        raise click.UsageError("--detach, --key and --time-limit need --queue")
    spec = spec_from(job, given)
    # A job that keeps its result in an index writes a table only if it is asked to.
    default = None if spec.index and job != "export" else "-"
    spec = spec.model_copy(update={"output": spec.output or default})
    if how.queue is None:
        summary = _run_here(spec, quiet)
    else:
        summary = registry().find("runner", "queue").load()(spec, how, quiet)
    if summary and not quiet:
        print_summary(summary)


def _run_here(spec: JobSpec, quiet: bool) -> dict[str, Any]:
    from onefold.cli.progress import compile_notice, progress_bars
    from onefold.pipeline.local import run

    with progress_bars(quiet) as progress, compile_notice():
        return run(spec, progress=progress).summary
