"""`onefold jobs`."""

import json
import sys
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from onefold.cli.jobs import store_option
from onefold.cli.summary import aligned, print_summary
from onefold.errors import OutputError
from onefold_workers.cli.options import queue_option

if TYPE_CHECKING:
    from onefold_workers.client import Client
    from onefold_workers.queue.status import JobStatus

_STATES = ("queued", "running", "done", "failed", "cancelled")
_as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.group(params=[queue_option(required=False), store_option()], invoke_without_command=True)
@click.pass_context
def jobs(ctx: click.Context, /, **_: Any) -> None:
    """List, show, fetch, cancel or delete the queue's jobs. Alone, it lists them."""
    if ctx.invoked_subcommand is None:
        ctx.invoke(list_jobs)


def _subcommand(name: str) -> Callable[[Callable[..., None]], click.Command]:
    return jobs.command(name, params=[queue_option(required=False), store_option()])


def _client(**given: str | None) -> Client:
    """--queue and --store may stand before the subcommand or after it."""
    from onefold_workers.client import Client

    ctx = click.get_current_context()
    for name, value in (ctx.parent.params if ctx.parent else {}).items():
        if ctx.get_parameter_source(name) != ParameterSource.COMMANDLINE:
            given[name] = value
    if not given["queue"]:
        raise click.UsageError("give --queue, or set ONEFOLD_QUEUE")
    return Client(given["queue"], given["store"] or "")


@_subcommand("list")
@click.option("--state", type=click.Choice(_STATES), help="Only the jobs in this state.")
@click.option("--limit", type=click.IntRange(min=1), default=50, show_default=True, metavar="N")
@_as_json
def list_jobs(state: str | None, limit: int, as_json: bool, **service: Any) -> None:
    """List the latest jobs, newest first."""
    found = _client(**service).jobs(state, limit)
    if as_json:
        click.echo(json.dumps([status.model_dump(mode="json") for status in found]))
        return
    rows = [(s.id, s.spec.job, s.state, _submitted(s), _remark(s)) for s in found]
    click.echo(aligned([("id", "job", "state", "submitted", ""), *rows]))


@_subcommand("show")
@click.argument("job")
@_as_json
def show(job: str, as_json: bool, **service: Any) -> None:
    """Show a job's state and, once it is done, its summary."""
    status = _client(**service).status(job)
    if as_json:
        click.echo(status.model_dump_json())
        return
    rows = [
        ("job", f"{status.spec.job}, method {status.spec.method}"),
        *(("input", source) for source in status.spec.inputs),
        ("state", f"{status.state}  {_remark(status)}"),
        ("submitted", _submitted(status)),
        ("worker time", f"{status.worker_seconds:.1f} s"),
        ("retries", status.retries),
        *status.files.items(),
    ]
    click.echo(aligned(rows))
    if status.summary:
        click.echo(err=True)
        print_summary(status.summary)


@_subcommand("fetch")
@click.argument("job")
@click.option("-o", "--output", metavar="OUT", default="-", help="Default: standard output.")
@click.option("--file", "setting", default="output", help="output (the default) or save_model.")
@click.option("--wait", is_flag=True, help="Wait for the job to end.")
def fetch(job: str, output: str, setting: str, wait: bool, **service: Any) -> None:
    """Copy a job's result from the store, in the format that the job was asked for."""
    from onefold_workers.cli.runner import follow

    client = _client(**service)
    if wait:
        follow(client, job, quiet=False)
    suffix = PurePosixPath(client.file_key(job, setting)).suffix
    if PurePosixPath(output).suffix.lower() not in ("", suffix.lower()):
        raise OutputError(f"job {job} wrote a {suffix} file; give {output} that extension")
    client.fetch(job, output, setting)


@_subcommand("cancel")
@click.argument("job")
def cancel(job: str, **service: Any) -> None:
    """Stop a job, whether it is queued or running."""
    click.echo(f"Job {job} is {_client(**service).cancel(job).state}.")


@_subcommand("delete")
@click.argument("job")
@click.option("-y", "--yes", is_flag=True, help="Do not ask. Nor does it ask without a terminal.")
def delete(job: str, yes: bool, **service: Any) -> None:
    """Erase a job, with the uploads, results and review answers that no other job uses."""
    client = _client(**service)
    inputs = ", ".join(PurePosixPath(source).name for source in client.status(job).spec.inputs)
    if not yes and sys.stdin and sys.stdin.isatty():
        click.confirm(f"Erase job {job} ({inputs}), its files and answers?", abort=True, err=True)
    client.delete(job)
    click.echo(f"Job {job} is deleted.")


def _submitted(status: JobStatus) -> str:
    return f"{status.submitted.astimezone():%Y-%m-%d %H:%M:%S}"


def _remark(status: JobStatus) -> str:
    if status.waiting_for:
        return f"waiting for {status.waiting_for}"
    if status.state == "running" and status.step:
        return f"{status.step} {status.done}/{status.parts}"
    return status.error or "" if status.state == "failed" else ""
