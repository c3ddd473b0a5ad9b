"""Serves the page's own files. They hold no data, so they need no token."""

from functools import cache
from importlib.resources import files
from pathlib import PurePath

from fastapi import APIRouter, Response

from onefold_workers.errors import NotFoundError

router = APIRouter(include_in_schema=False)

_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
# With trusted types and no policy, the browser itself refuses to read any string as markup.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';"
    " base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
    " require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


@router.get("/")
async def index() -> Response:
    return await asset("index.html")


@router.get("/page/{name}")
async def asset(name: str) -> Response:
    if name not in _assets():
        raise NotFoundError("the page has no such file")
    return Response(_assets()[name], media_type=_TYPES[PurePath(name).suffix], headers=_HEADERS)


@cache
def _assets() -> dict[str, bytes]:
    found = (files(__package__) / "page").iterdir()
    return {file.name: file.read_bytes() for file in found if PurePath(file.name).suffix in _TYPES}
