"""What the routes are handed."""

import os
from typing import Annotated, Any, Protocol

from fastapi import Depends, Request

from onefold.spec import JobSpec
from onefold_workers.client import Client
from onefold_workers.queue.status import JobStatus, QueueStatus
from onefold_workers.store import Store


class Jobs(Protocol):
    """The part of `Client` that `onefold review` also has, without Redis."""

    @property
    def store(self) -> Store: ...
    def upload(self, path: str | os.PathLike[str]) -> str: ...
    def submit(
        self, spec: JobSpec, key: str | None = None, time_limit: float | None = None
    ) -> str: ...
    def status(self, job: str) -> JobStatus: ...
    def jobs(self, state: str | None = None, limit: int = 50) -> list[JobStatus]: ...
    def cancel(self, job: str) -> JobStatus: ...
    def file_key(self, job: str, setting: str = "output") -> str: ...
    def queue_status(self) -> QueueStatus: ...


async def _client(request: Request) -> Any:
    return request.app.state.client


Queue = Annotated[Jobs, Depends(_client)]
RedisQueue = Annotated[Client, Depends(_client)]
