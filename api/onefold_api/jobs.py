"""Submits, shows, follows, cancels and deletes jobs, and hands out their files."""

from collections.abc import AsyncIterator, Iterator
from pathlib import PurePosixPath
from typing import Annotated, BinaryIO
from urllib.parse import quote

import anyio
from fastapi import APIRouter, Depends, Header, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from fastapi.sse import EventSourceResponse

from onefold.errors import SpecError
from onefold.spec import JobSpec
from onefold_api.dependencies import Queue
from onefold_workers.client import Client
from onefold_workers.errors import ConflictError, UnavailableError
from onefold_workers.logs import log
from onefold_workers.queue.status import JobStatus, State

router = APIRouter(prefix="/jobs", tags=["jobs"])

_POLL_SECONDS = 0.1
_CHUNK = 2**20


@router.post("", status_code=202)
def submit(
    spec: JobSpec,
    queue: Queue,
    response: Response,
    idempotency_key: Annotated[str | None, Header()] = None,
    time_limit: Annotated[float | None, Query(description="Seconds of worker time.")] = None,
) -> JobStatus:
    """Queue a job whose paths are keys in the store. A repeated key returns the same job."""
    job = queue.submit(spec, idempotency_key, time_limit)
    log("job submitted", job=job)
    response.headers["Location"] = f"/jobs/{job}"
    return queue.status(job)


@router.get("")
def list_jobs(
    queue: Queue, state: State | None = None, limit: Annotated[int, Query(ge=1, le=1000)] = 50
) -> list[JobStatus]:
    """The latest jobs, newest first."""
    return queue.jobs(state, limit)


@router.get("/{job}")
def show(job: str, queue: Queue) -> JobStatus:
    """A job's state and progress and, once it is done, its files and summary."""
    return queue.status(job)


@router.delete("/{job}")
def cancel_or_erase(
    job: str,
    queue: Queue,
    request: Request,
    erase: Annotated[bool, Query(description="Delete the job, whatever its state.")] = False,
) -> JobStatus:
    """Cancel a job. With `erase`, delete it and the files and answers that no other job uses.

    A cancellation that comes too late must not destroy the result, so it is refused.
    """
    if not erase:
        if (status := queue.cancel(job)).state != "cancelled":
            raise ConflictError(f"job {job} is {status.state} already; ?erase=true deletes it")
        return status
    if not isinstance(queue, Client):
        raise SpecError("the jobs of `onefold review` are erased when it stops")
    status = queue.delete(job)
    request.app.state.results.close(job)
    log("job deleted", job=job)
    return status


@router.get("/{job}/events", response_class=EventSourceResponse)
async def events(
    status: Annotated[JobStatus, Depends(show)], queue: Queue
) -> AsyncIterator[JobStatus]:
    """Server-sent events: the job's status whenever it changes, until the job is over."""
    yield status
    while not status.over:
        await anyio.sleep(_POLL_SECONDS)
        try:
            latest = await run_in_threadpool(queue.status, status.id)
        except UnavailableError:
            continue
        if latest != status:
            yield (status := latest)


@router.get("/{job}/result", response_class=StreamingResponse)
def result(
    job: str,
    queue: Queue,
    file: Annotated[str, Query(description="output, or save_model")] = "output",
) -> StreamingResponse:
    """Download a finished job's file."""
    key = queue.file_key(job, file)
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(PurePosixPath(key).name)}",
        "X-Content-Type-Options": "nosniff",
    }
    chunks = _chunks(queue.store.open(key))
    return StreamingResponse(chunks, media_type="application/octet-stream", headers=headers)


def _chunks(stream: BinaryIO) -> Iterator[bytes]:
    with stream:
        while chunk := stream.read(_CHUNK):
            yield chunk
