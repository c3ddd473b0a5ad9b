"""The job queue: its records in Redis, its workers, and a client for it."""

from typing import TYPE_CHECKING

from onefold import Command, hookimpl

if TYPE_CHECKING:
    from onefold_workers.client import Client

__all__ = ["Client"]


@hookimpl
def onefold_command() -> dict[str, Command]:
    return {
        "worker": Command("Run jobs from the queue.", "onefold_workers.cli.worker:worker"),
        "jobs": Command("Show, fetch, cancel or delete jobs.", "onefold_workers.cli.jobs:jobs"),
    }


@hookimpl
def onefold_runner() -> dict[str, str]:
    return {"queue": "onefold_workers.cli.runner:run_queued"}


def __getattr__(name: str) -> object:
    if name != "Client":
        raise AttributeError(f"module 'onefold_workers' has no attribute {name!r}")
    from onefold_workers.client import Client

    return Client
