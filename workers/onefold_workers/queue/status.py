"""What users are told of a job, and of the queue."""

import json
from collections.abc import Mapping
from datetime import datetime
from typing import Any, Literal, Self

from pydantic import BaseModel, Field

from onefold.spec import JobSpec
from onefold_workers.errors import JobError
from onefold_workers.queue import keys
from onefold_workers.queue.connection import Redis
from onefold_workers.queue.fleet import Fleet, Worker

State = Literal["queued", "running", "done", "failed", "cancelled"]


def read_spec(text: str) -> JobSpec:
    """A record's spec, which was checked when it came in, perhaps by a newer version."""
    return JobSpec.model_validate_json(text, extra="ignore")


def routed_spec(record: Mapping[str, str]) -> JobSpec:
    """The spec that says which plugins a job needs: once known, with its saved model's stages."""
    return read_spec(record.get("routed") or record["spec"])


class JobStatus(BaseModel):
    id: str
    key: str | None = Field(None, description="The idempotency key.")
    state: State
    waiting_for: str | None = Field(None, description="A worker, or the store, if one is away.")
    spec: JobSpec
    submitted: datetime
    started: datetime | None = None
    finished: datetime | None = None
    step: str | None = Field(None, description="The latest step, of whose `parts` some are `done`.")
    done: int = 0
    parts: int = 0
    split: bool = Field(False, description="Whether its parts were shared among the workers.")
    retries: int = 0
    worker_seconds: float = 0
    time_limit: float
    error: str | None = None
    files: dict[str, str] = Field({}, description="Each output's key in the store, by setting.")
    summary: dict[str, Any] | None = None

    @classmethod
    def of(cls, record: Mapping[str, str]) -> Self:
        spec, outcome = read_spec(record["spec"]), json.loads(record.get("outcome", "{}"))
        return cls.model_validate({**record, **outcome, "spec": spec, "split": "profile" in record})

    @property
    def over(self) -> bool:
        return self.finished is not None

    def check(self) -> Self:
        """Raise a `JobError` if the job failed or was cancelled."""
        if self.error:
            raise JobError(self.error)
        return self


class QueueStatus(BaseModel):
    open_jobs: int = Field(description="Jobs that are queued or running.")
    backlog: int = Field(description="Jobs, parts and stream entries that could each use a slot.")
    busy_slots: int
    workers: list[Worker]
    totals: dict[str, float] = Field(description="Counts and seconds since the queue was new.")

    @classmethod
    def of(cls, redis: Redis) -> Self:
        parts = [redis.llen(keys.job(job, "todo")) for job in redis.smembers(keys.SHARING)]
        ready = redis.zcard(keys.READY) + sum(count - 1 for count in parts if count)
        busy = redis.zcard(keys.LEASES)
        return cls(
            open_jobs=redis.zcard(keys.OPEN),
            backlog=ready + busy + redis.xlen(keys.INTAKE),
            busy_slots=busy,
            workers=Fleet(redis).workers(),
            totals=redis.hgetall(keys.TOTALS),
        )
