"""Connects to Redis, and says so in one line when that fails."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote, urlsplit

import redis
from redis.backoff import ConstantBackoff
from redis.retry import Retry

from onefold.errors import SpecError
from onefold_workers.errors import UnavailableError

# redis-py types each reply as "this, or an awaitable of it", which no caller can use.
Redis = Any

_RETRY_SECONDS = 0.25


def full_url(url: str) -> str:
    """The URL with the password from ONEFOLD_QUEUE_PASSWORD, which keeps it off command lines."""
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("redis", "rediss") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise SpecError("the queue must be a URL such as redis://localhost:6379/0")
    password = os.environ.get("ONEFOLD_QUEUE_PASSWORD")
    if parts.password or not password:
        return url
    login = f"{parts.username or ''}:{quote(password, safe='')}"
    return parts._replace(netloc=f"{login}@{parts.netloc.rpartition('@')[2]}").geturl()


def connect(url: str, patience: float = 0, text: bool = True) -> Redis:
    """A client whose commands keep trying through an outage, for about `patience` seconds."""
    return redis.Redis.from_url(
        full_url(url),
        protocol=2,
        decode_responses=text,
        socket_timeout=10,
        socket_connect_timeout=5,
        retry=Retry(ConstantBackoff(_RETRY_SECONDS), 1 + int(patience / _RETRY_SECONDS)),
    )


def clock(client: Redis) -> float:
    """Redis's time: the only clock that all machines share."""
    seconds, microseconds = client.time()
    return float(seconds + microseconds / 1e6)


@contextmanager
def reaching() -> Iterator[None]:
    try:
        yield
    except redis.RedisError as error:
        raise UnavailableError(f"cannot use the queue: {error}") from error
