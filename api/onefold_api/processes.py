"""The programs that `onefold serve` starts, restarts and stops."""

import logging
import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from celery.platforms import set_pdeathsig

from onefold.errors import SpecError
from onefold_api.home import write_private
from onefold_workers.logs import log

_RESTART_PAUSE_SECONDS = 2


class Program:
    """Runs in a session of its own, so that Ctrl-C does not stop Redis before its workers."""

    def __init__(self, name: str, command: Sequence[str], grace: float, **options: Any) -> None:
        self.name, self._grace = name, grace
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
        """A second Ctrl-C cuts the grace short."""
        self._process.terminate()
        try:
            self._process.wait(self._grace)
        except (subprocess.TimeoutExpired, KeyboardInterrupt):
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
    return Program("Redis", [_redis_program(), "./redis.conf"], grace=60, cwd=folder, **options)


def worker(arguments: Sequence[str], variables: Mapping[str, str]) -> Program:
    command = [sys.executable, "-P", "-c", "from onefold.cli.main import main; main()", "worker"]
    return Program("The worker", [*command, *arguments], grace=30, env=os.environ | variables)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def _redis_program() -> str:
    # The Makefile puts a Redis from conda-forge in the environment's tools folder.
    folders = os.pathsep.join([*os.get_exec_path(), str(Path(sys.prefix, "tools", "bin"))])
    for name in ("redis-server", "valkey-server"):
        if found := shutil.which(name, path=folders):
            return found
    raise SpecError("neither redis-server nor valkey-server is installed; add one, or give --queue")
