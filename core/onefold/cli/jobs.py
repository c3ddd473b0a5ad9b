"""One subcommand for each kind of job."""

from functools import partial
from typing import Any

import click

from onefold.cli.settings import spec_from, spec_options
from onefold.jobs import KINDS


def job_command(job: str) -> click.Command:
    kind = KINDS[job]
    parameters = [
        click.Argument(["inputs"], nargs=-1, metavar=" ".join(kind.inputs)),
        click.Option(
            ["-o", "--output"],
            metavar="OUT",
            help="The result; its extension picks the format. Default: CSV on standard output.",
        ),
        *spec_options(kind.settings),
        click.Option(["-q", "--quiet"], is_flag=True, help="Print no progress and no summary."),
    ]
    return click.Command(job, params=parameters, callback=partial(_run, job), help=kind.summary)


def _run(job: str, quiet: bool, **given: Any) -> None:
    if not given["inputs"] and not given["spec"]:
        raise click.UsageError(f"{job} needs {' and '.join(KINDS[job].inputs)}")
    spec = spec_from(job, given)
    spec = spec.model_copy(update={"output": spec.output or "-"})

    from onefold.cli.progress import compile_notice, progress_bars
    from onefold.cli.summary import print_summary
    from onefold.pipeline.local import run

    with progress_bars(quiet) as progress, compile_notice():
        result = run(spec, progress=progress)
    if not quiet:
        print_summary(result.summary)
