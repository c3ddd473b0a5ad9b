"""What an operator decides. This module stays light, since `--help` shows the defaults."""

from dataclasses import dataclass

MEGABYTE = 1_000_000
HOUR = 3600.0
DAY = 24 * HOUR

LARGEST_SPEC = 256_000
ATTEMPTS = 3


@dataclass(frozen=True)
class Limits:
    """The limits of the whole queue. Redis keeps those that a worker was last given."""

    max_jobs: int = 10_000
    time_limit: float = 6 * HOUR
    retention: float = 7 * DAY


@dataclass(frozen=True)
class WorkerSettings:
    queue: str
    store: str
    concurrency: int = 1
    threads: int = 1
    lease: float = 15.0
    plugin_wait: float = 60.0
    split_above: float = 2.0
    max_rows: int = 50_000_000
    max_input: float = 10_000
    allow_url: tuple[str, ...] = ()
    allow_model: tuple[str, ...] = ()
