"""Options that several commands share."""

from collections.abc import Mapping
from typing import Any

import click

from onefold_workers.settings import Limits, WorkerSettings

_POSITIVE = click.FloatRange(min=0, min_open=True, max=1e9)
_COUNT = click.IntRange(min=1)


def queue_option(required: bool = True) -> click.Option:
    text = "The queue's Redis. Default: $ONEFOLD_QUEUE."
    return click.Option(
        ["--queue"], metavar="REDIS_URL", envvar="ONEFOLD_QUEUE", required=required, help=text
    )


def _option(name: str, metavar: str, text: str, kind: Any = None) -> click.Option:
    default = getattr(WorkerSettings, name, None)
    if hasattr(Limits, name):
        text += f" The queue keeps it; at first it is {getattr(Limits, name):g}."
    return click.Option(
        [f"--{name.replace('_', '-')}"],
        metavar=metavar,
        help=text,
        type=kind,
        default=default,
        show_default=bool(default),
        multiple=default == (),
    )


def worker_options() -> list[click.Option]:
    """Those of `onefold worker` that `onefold serve` passes on."""
    return [
        click.Option(
            ["--threads"], metavar="N", type=_COUNT, help="For each process. Default: its share."
        ),
        _option("allow_url", "URL", "An S3 prefix or a database that jobs may read."),
        _option("allow_model", "NAME", "A pretrained model that jobs may load."),
        _option("split_above", "MB", "Share out jobs with more input.", click.FloatRange(min=0)),
        _option("max_rows", "N", "The most rows in an input.", _COUNT),
        _option("max_input", "MB", "The largest input, once expanded.", _POSITIVE),
        _option("max_jobs", "N", "The most jobs queued or running.", _COUNT),
        _option("time_limit", "SECONDS", "The most worker time for a job.", _POSITIVE),
        _option("retention", "SECONDS", "How long results and uploads are kept.", _POSITIVE),
        _option("lease", "SECONDS", "The silence that marks a worker as dead.", _POSITIVE),
        _option("plugin_wait", "SECONDS", "How long a job waits for a new plugin.", _POSITIVE),
    ]


def as_arguments(given: Mapping[str, Any]) -> list[str]:
    """Turn the values of `worker_options` back into a command line."""
    return [
        f"--{name.replace('_', '-')}={value}"
        for name, values in given.items()
        for value in (values if isinstance(values, tuple) else [values])
        if value is not None
    ]
