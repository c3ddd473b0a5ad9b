"""What the routes are handed."""

from typing import Annotated

from fastapi import Depends, Request

from onefold_workers.client import Client


async def _client(request: Request) -> Client:
    client: Client = request.app.state.client
    return client


Queue = Annotated[Client, Depends(_client)]
