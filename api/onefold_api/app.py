"""The FastAPI application."""

from importlib.metadata import version

from fastapi import FastAPI, Request, Security
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer

from onefold.errors import OnefoldError
from onefold_api import indexes, jobs, service, uploads
from onefold_api.dependencies import Jobs
from onefold_api.guard import Guard, Problem, refusal
from onefold_api.review import REVIEW_ROWS, assets, routes
from onefold_api.review.cache import ResultCache
from onefold_workers import errors
from onefold_workers.client import Client

_STATUS_CODES: dict[type[Exception], int] = {
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.TooLargeError: 413,
    errors.QueueFullError: 429,
    errors.UnavailableError: 503,
}


def create_app(
    client: Jobs, token: str, max_upload: int, results: ResultCache | None = None
) -> FastAPI:
    """`max_upload` is in bytes."""
    # FastAPI's own documentation pages load scripts from other hosts.
    app = FastAPI(title="Onefold", version=version("onefold"), docs_url=None, redoc_url=None)
    app.state.client, app.state.results = client, results or ResultCache(client, REVIEW_ROWS)
    app.include_router(assets.router)
    guarded = [uploads.router, jobs.router, routes.router, service.router]
    if isinstance(client, Client):
        app.include_router(service.public)
        guarded += [service.fleet, indexes.router]
    for router in guarded:
        app.include_router(
            router,
            # Guard checks the token; this declares it in the OpenAPI document.
            dependencies=[Security(HTTPBearer(auto_error=False))],
            responses={"4XX": {"model": Problem}, 503: {"model": Problem}},
        )
    app.add_exception_handler(OnefoldError, _refused)
    app.exception_handler(RequestValidationError)(_invalid)
    app.add_middleware(Guard, token=token, max_upload=max_upload)
    return app


def _refused(_: Request, error: Exception) -> JSONResponse:
    return refusal(_STATUS_CODES.get(type(error), 422), str(error))


def _invalid(_: Request, error: RequestValidationError) -> JSONResponse:
    problem = error.errors()[0]
    if problem["type"] == "json_invalid":
        return refusal(422, "the body is not valid JSON")
    if isinstance(problem.get("input"), bytes):
        return refusal(422, "send the body with Content-Type: application/json")
    place = ".".join(map(str, problem["loc"][1:] or problem["loc"]))
    reason = "no such setting" if problem["type"] == "extra_forbidden" else problem["msg"]
    return refusal(422, f"{place}: {reason}")
