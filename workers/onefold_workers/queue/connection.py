"""Connects to Redis, and says so in one line when that fails."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from inspect import signature
from typing import Any, cast

import redis
from redis.backoff import ConstantBackoff
from redis.connection import parse_url
from redis.retry import Retry

from onefold.errors import SpecError
from onefold_workers.errors import UnavailableError

# redis-py types each reply as "this, or an awaitable of it", which no caller can use.
Redis = Any

# The options of a URL that both redis-py and Celery can follow, apart from the login and TLS.
SOCKET_OPTIONS = {
    "socket_timeout": 10,
    "socket_connect_timeout": 5,
    "socket_keepalive": False,
    "health_check_interval": 0,
    "client_name": None,
}
_ADDRESS = {"host": "", "port": 6379, "db": 0, "username": None, "password": None}
_TLS = {"ssl_cert_reqs": "required", "ssl_check_hostname": True}
# A worker waits for stream entries a second at a time.
_SHORTEST_TIMEOUT = 2
_RETRY_SECONDS = 0.25


def connection_options(url: str) -> dict[str, Any]:
    """redis-py's reading of the URL, which Celery is given too, so that both connect alike.

    ONEFOLD_QUEUE_PASSWORD keeps the password off command lines.
    """
    try:
        given = cast(Callable[[str], dict[str, Any]], parse_url)(url)
    except ValueError:
        given = {}
    if not given.get("host") or given.get("port") == 0:
        raise SpecError("the queue must be a URL such as redis://localhost:6379/0")
    secure = given.pop("connection_class", None) is redis.SSLConnection
    options: dict[str, Any] = _ADDRESS | SOCKET_OPTIONS | (_TLS if secure else {})
    for name in given.keys() - options.keys():
        if not (secure and name.startswith("ssl_") and name in signature(redis.Redis).parameters):
            raise SpecError(f"the queue's URL cannot have the option {name[:40]!r}")
    options |= {"password": os.environ.get("ONEFOLD_QUEUE_PASSWORD") or None} | given
    if options["socket_timeout"] < _SHORTEST_TIMEOUT:
        raise SpecError(f"the queue's socket_timeout must be at least {_SHORTEST_TIMEOUT} s")
    return options


def tls_options(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name.startswith("ssl_")}


def connect(url: str, patience: float = 0, text: bool = True) -> Redis:
    """A client whose commands keep trying through an outage, for about `patience` seconds."""
    options = connection_options(url)
    return redis.Redis(
        **options,
        ssl=bool(tls_options(options)),
        protocol=2,
        decode_responses=text,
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
