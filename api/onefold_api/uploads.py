"""Streams files into the store."""

import tempfile
from pathlib import Path

import anyio
from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field
from starlette.requests import ClientDisconnect

from onefold.errors import InputError, SpecError
from onefold_api.dependencies import Queue
from onefold_workers.errors import UnavailableError
from onefold_workers.store import check_key

router = APIRouter(tags=["files"])

_RAW_BODY = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}


class Upload(BaseModel):
    key: str = Field(description="What a spec names the file by.")
    size: int


@router.put(
    "/uploads/{name}", status_code=201, openapi_extra={"requestBody": {"content": _RAW_BODY}}
)
async def upload(name: str, request: Request, queue: Queue) -> Upload:
    """Store the request's body as a file. The name's extension tells its format."""
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise SpecError("send the file itself as the body (curl -T FILE), not as a form")
    with tempfile.TemporaryDirectory(prefix="onefold-") as folder:
        file = Path(folder, check_key(name))
        await _spool(request, file)
        return Upload(key=await run_in_threadpool(queue.upload, file), size=file.stat().st_size)


async def _spool(request: Request, file: Path) -> None:
    try:
        async with await anyio.open_file(file, "wb") as spool:
            async for chunk in request.stream():
                await spool.write(chunk)
    except ClientDisconnect as error:
        raise InputError("the upload was cut short") from error
    except OSError as error:
        raise UnavailableError(f"cannot keep the upload: {error.strerror}") from error
