"""`onefold add`, `remove` and `export`: jobs whose first argument is an index."""

from functools import partial
from typing import Any

import click

from onefold.cli.jobs import queue_options, run_job
from onefold.cli.settings import ENCODING, particular_option
from onefold.kinds import KINDS

_ARGUMENTS = {"add": ("inputs", "FILE"), "remove": ("ids", "ID...")}
_OUTPUTS = {
    "add": "Write the given rows with their clusters.",
    "export": "The result; its extension picks the format. Default: CSV on standard output.",
}


def index_command(job: str) -> click.Command:
    parameters: list[click.Parameter] = [click.Argument(["index"], metavar="DIR")]
    if job in _ARGUMENTS:
        name, shown = _ARGUMENTS[job]
        parameters.append(click.Argument([name], nargs=-1, required=True, metavar=shown))
        parameters.append(particular_option("changes"))
    if job in _OUTPUTS:
        parameters.append(click.Option(["-o", "--output"], metavar="OUT", help=_OUTPUTS[job]))
    parameters += [ENCODING] if job == "add" else []
    parameters += queue_options()
    parameters.append(click.Option(["-q", "--quiet"], is_flag=True, help="Print no summary."))
    callback = partial(_run, job)
    return click.Command(job, params=parameters, callback=callback, help=KINDS[job].summary)


def _run(job: str, quiet: bool, **given: Any) -> None:
    run_job(job, quiet, given)
