"""The HTTP API, and `onefold serve`, which starts it together with Redis and workers."""

from onefold import Command, hookimpl


@hookimpl
def onefold_command() -> dict[str, Command]:
    return {"serve": Command("Start the HTTP API, workers and Redis.", "onefold_api.cli:serve")}
