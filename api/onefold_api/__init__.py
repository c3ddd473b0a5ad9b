"""The HTTP API and the review page, and the commands that serve them."""

from onefold import Command, hookimpl


@hookimpl
def onefold_command() -> dict[str, Command]:
    return {
        "review": Command("Look through a file or result in a browser.", "onefold_api.cli:review"),
        "serve": Command("Start the HTTP API, workers and Redis.", "onefold_api.cli:serve"),
    }
