"""Checks each request's token and size before any of its body is read."""

import re
import secrets

from fastapi import HTTPException
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from onefold_workers.settings import LARGEST_SPEC

# The page's own files hold no data, and a browser could not send a token for them.
_PUBLIC = re.compile(r"/|/health|/openapi\.json|/page/[\w.]+")


class Problem(BaseModel):
    detail: str


def refusal(status: int, reason: str) -> JSONResponse:
    headers = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "5"}}.get(status)
    # A message may quote a request's text, in which JSON allows halves of characters.
    return JSONResponse({"detail": reason.encode(errors="replace").decode()}, status, headers)


class Guard:
    def __init__(self, app: ASGIApp, token: str, max_upload: int) -> None:
        self._app, self._token, self._max_upload = app, token.encode(), max_upload

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers, path = Headers(scope=scope), scope["path"]
        limit = self._max_upload if path.startswith("/uploads/") else LARGEST_SPEC
        if not _PUBLIC.fullmatch(path) and not self._has_token(headers):
            reason = "send the service's token as Authorization: Bearer TOKEN"
            return await refusal(401, reason)(scope, receive, send)
        if int(headers.get("content-length", 0)) > limit:
            return await refusal(413, _too_large(limit))(scope, receive, send)
        return await self._app(scope, _capped(receive, limit), send)

    def _has_token(self, headers: Headers) -> bool:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and secrets.compare_digest(token.encode(), self._token)


def _capped(receive: Receive, limit: int) -> Receive:
    """A chunked body declares no length, so it is counted as it arrives."""
    size = 0

    async def counting() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > limit:
            raise HTTPException(413, _too_large(limit))
        return message

    return counting


def _too_large(limit: int) -> str:
    return f"the body is larger than the limit of {limit:,} bytes"
