"""The programs that `onefold serve` starts, restarts and stops."""

import logging
import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from signal import SIGQUIT, SIGTERM
from typing import Any

from celery.platforms import set_pdeathsig

from onefold.errors import SpecError
from onefold_api.home import write_private
from onefold_workers.logs import log

_RESTART_PAUSE_SECONDS = 2


class Program:
    """Runs in a session of its own, so that Ctrl-C does not stop Redis before its workers.

    `stops` are the signals that stop it, in turn, each with the seconds that it is given.
    """

    def __init__(
        self, name: str, command: Sequence[str], stops: Mapping[int, float], **options: Any
    ) -> None:
        self.name, self._stops = name, stops
        self._start = partial(
            subprocess.Popen,
            command,
            stdin=subprocess.DEVNULL,
            start_new_session=True,
            preexec_fn=partial(set_pdeathsig, "SIGKILL"),
            **options,
        )

    def start(self) -> None:
        self._process, self._started = self._start(), time.monotonic()

    def stop(self) -> None:
        """Another Ctrl-C moves on to the next signal."""
        for number, seconds in self._stops.items():
            self._process.send_signal(number)
            with suppress(subprocess.TimeoutExpired, KeyboardInterrupt):
                self._process.wait(seconds)
        self.kill()

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def revive(self) -> None:
        if not self.alive and time.monotonic() - self._started > _RESTART_PAUSE_SECONDS:
            log(f"{self.name} exited; restarting", logging.ERROR, status=self._process.returncode)
            self.start()


def private_redis(folder: Path, port: int, password: str, **options: Any) -> Program:
    """A Redis on loopback that writes every change to disk within a second."""
    folder.mkdir(mode=0o700, exist_ok=True)
    folder.chmod(0o700)
    settings = {
        "bind": "127.0.0.1",
        "port": port,
        "requirepass": password,
        "appendonly": "yes",
        "appendfsync": "everysec",
        "save": '""',
        "maxmemory-policy": "noeviction",
        "logfile": "redis.log",
    }
    write_private(folder / "redis.conf", "".join(f"{k} {v}\n" for k, v in settings.items()))
    return Program("Redis", [redis_program(), "./redis.conf"], {SIGTERM: 60}, cwd=folder, **options)


def worker(arguments: Sequence[str], variables: Mapping[str, str]) -> Program:
    command = [sys.executable, "-P", "-c", "from onefold.cli.main import main; main()", "worker"]
    # On SIGQUIT a worker drops what it is doing, and puts it back in the queue.
    stops: dict[int, float] = {SIGTERM: 30, SIGQUIT: 10}
    return Program("The worker", [*command, *arguments], stops, env=os.environ | variables)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def redis_program() -> str:
    # The Makefile puts a Redis from conda-forge in the environment's tools folder.
    folders = os.pathsep.join([*os.get_exec_path(), str(Path(sys.prefix, "tools", "bin"))])
    for name in ("redis-server", "valkey-server"):
        if found := shutil.which(name, path=folders):
            return found
    raise SpecError("neither redis-server nor valkey-server is installed; add one, or give --queue")
