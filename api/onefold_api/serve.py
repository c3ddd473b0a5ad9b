"""Starts Redis, the workers and the API in that order, and stops them in the opposite one."""

import fcntl
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import click
from redis import RedisError

from onefold.errors import OutputError
from onefold.files.failures import reported
from onefold_api import home, listening, processes
from onefold_api.app import create_app
from onefold_api.review.cache import ResultCache
from onefold_workers.client import Client
from onefold_workers.errors import ConflictError, UnavailableError
from onefold_workers.logs import log_as_json
from onefold_workers.queue.connection import reaching
from onefold_workers.settings import MEGABYTE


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
    review_rows: int
    worker_arguments: list[str]


def run_service(settings: ServeSettings) -> None:
    log_as_json()
    with listening.until_stopped() as stack:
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
        lock = self._stack.enter_context(_occupied(settings.home))
        token = listening.chosen_token(lambda: home.secret(settings.home / "token"))
        listener = self._stack.enter_context(listening.listen(settings.host, settings.port))
        client = self._connect(lock)
        if settings.workers != 0:
            self._start_worker(client)
        results = ResultCache(client, settings.review_rows)
        app = create_app(client, token, int(settings.max_upload * MEGABYTE), results)
        self._stack.enter_context(listening.serving(app, listener))
        url, file = listening.url_of(settings.host, listener), settings.home / "env"
        home.write_environment(file, variables | {"ONEFOLD_URL": url, "ONEFOLD_TOKEN": token})
        click.echo(f"Onefold is serving on {url}. For its token and queue: . {file}", err=True)
        # The link holds the token, so it goes to a person and never to a log.
        if sys.stderr.isatty():
            click.echo(f"Its page: {listening.page_link(url, token=token)}", err=True)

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
def _occupied(folder: Path) -> Iterator[int]:
    """Yields the lock's descriptor. A Redis that inherits it holds it for as long as it lives."""
    home.make_home(folder)
    with reported(OutputError, f"cannot use {folder}"):
        lock = (folder / "lock").open("w")
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise ConflictError(
                f"another service is using {folder}; give another --home"
            ) from error
        yield lock.fileno()
