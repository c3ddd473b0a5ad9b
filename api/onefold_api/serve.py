"""Starts Redis, the workers and the API in that order, and stops them in the opposite one."""

import os
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import click
import uvicorn
from fastapi import FastAPI
from redis import RedisError

from onefold.errors import SpecError
from onefold.files.failures import reported
from onefold_api import home, processes
from onefold_api.app import create_app
from onefold_workers.client import Client
from onefold_workers.errors import UnavailableError
from onefold_workers.logs import log_as_json
from onefold_workers.queue.connection import reaching
from onefold_workers.settings import MEGABYTE

_SHORTEST_TOKEN = 16


@dataclass(frozen=True)
class ServeSettings:
    host: str
    port: int
    home: Path
    queue: str | None
    store: str | None
    redis_port: int
    workers: int | None
    max_upload: float
    worker_arguments: list[str]


def run_service(settings: ServeSettings) -> None:
    log_as_json()
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if stop != signal.SIGHUP or signal.getsignal(stop) != signal.SIG_IGN:
            signal.signal(stop, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        service = _Service(settings, stack)
        service.start()
        while True:
            time.sleep(0.2)
            for program in service.programs:
                program.revive()


class _Service:
    def __init__(self, settings: ServeSettings, stack: ExitStack) -> None:
        self._settings, self._stack = settings, stack
        self._variables = {"ONEFOLD_STORE": settings.store or str(settings.home / "store")}
        self.programs: list[processes.Program] = []

    def start(self) -> None:
        settings, variables = self._settings, self._variables
        lock = self._stack.enter_context(home.occupied(settings.home))
        token, listener = self._token(), self._stack.enter_context(self._listen())
        client = self._connect(lock)
        if settings.workers != 0:
            self._start_worker(client)
        app = create_app(client, token, int(settings.max_upload * MEGABYTE))
        self._stack.enter_context(_serving(app, listener))
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        url = f"http://{host}:{listener.getsockname()[1]}"
        file = settings.home / "env"
        home.write_environment(file, variables | {"ONEFOLD_URL": url, "ONEFOLD_TOKEN": token})
        click.echo(f"Onefold is serving on {url}. For its token and queue: . {file}", err=True)

    def _token(self) -> str:
        token = os.environ.get("ONEFOLD_TOKEN") or home.secret(self._settings.home / "token")
        if len(token) < _SHORTEST_TOKEN:
            raise SpecError(f"the token needs at least {_SHORTEST_TOKEN} characters")
        return token

    def _listen(self) -> socket.socket:
        host, port = self._settings.host, self._settings.port
        with reported(UnavailableError, f"cannot listen on {host}, port {port}"):
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            listener = socket.create_server((host, port), family=family)
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener

    def _connect(self, lock: int) -> Client:
        settings, variables = self._settings, self._variables
        if settings.queue:
            client = Client(settings.queue, variables["ONEFOLD_STORE"])
            variables["ONEFOLD_QUEUE"] = settings.queue
            with reaching():
                client.redis.ping()
        else:
            port, folder = settings.redis_port or processes.free_port(), settings.home / "redis"
            password = home.secret(settings.home / "redis-password")
            variables["ONEFOLD_QUEUE"] = f"redis://127.0.0.1:{port}/0"
            variables["ONEFOLD_QUEUE_PASSWORD"] = variables["REDISCLI_AUTH"] = password
            client = Client(f"redis://:{password}@127.0.0.1:{port}/0", variables["ONEFOLD_STORE"])
            redis = processes.private_redis(folder, port, password, pass_fds=[lock])
            self._run(redis, client.redis.ping, f"see {folder / 'redis.log'}")
        client.store.check()
        return client

    def _start_worker(self, client: Client) -> None:
        count = self._settings.workers
        arguments = [*self._settings.worker_arguments, *([f"-c{count}"] if count else [])]
        with reaching():
            others = {worker.id for worker in client.fleet.workers()}
        self._run(
            processes.worker(arguments, self._variables),
            lambda: any(worker.id not in others for worker in client.fleet.workers()),
            "see its message above",
        )

    def _run(self, program: processes.Program, ready: Callable[[], bool], advice: str) -> None:
        program.start()
        self._stack.callback(program.stop)
        self.programs.append(program)
        while program.alive:
            with suppress(RedisError):
                if ready():
                    return
            time.sleep(0.05)
        raise UnavailableError(f"{program.name} did not start; {advice}")


@contextmanager
def _serving(app: FastAPI, listener: socket.socket) -> Iterator[None]:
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
