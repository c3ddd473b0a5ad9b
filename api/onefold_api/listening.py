"""What `serve` and `review` share: the socket, the token, and a server that signals stop."""

import os
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from urllib.parse import urlencode

import uvicorn
from fastapi import FastAPI

from onefold.errors import SpecError
from onefold.files.failures import reported
from onefold_workers.errors import UnavailableError

_SHORTEST_TOKEN = 16


@contextmanager
def until_stopped() -> Iterator[ExitStack]:
    """Ctrl-C, SIGTERM and a closed terminal all end the block, and unwind its stack."""
    # Windows has no SIGHUP, and under nohup it stays ignored.
    for stop in signal.Signals:
        hang_up = stop.name == "SIGHUP" and signal.getsignal(stop) != signal.SIG_IGN
        if hang_up or stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        yield stack


def chosen_token(default: Callable[[], str]) -> str:
    token = os.environ.get("ONEFOLD_TOKEN") or default()
    if len(token) < _SHORTEST_TOKEN:
        raise SpecError(f"the token needs at least {_SHORTEST_TOKEN} characters")
    return token


def listen(host: str, port: int) -> socket.socket:
    with reported(UnavailableError, f"cannot listen on {host}, port {port}"):
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(host: str, listener: socket.socket) -> str:
    return f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"


def page_link(url: str, **given: str) -> str:
    """Browsers send what follows the # to no server, so no proxy's log holds the token."""
    return f"{url}/#{urlencode(given)}"


@contextmanager
def serving(app: FastAPI, listener: socket.socket) -> Iterator[None]:
    # Progress streams stay open for as long as their jobs, so a stop does not wait for them.
    config = uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=3)
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()
