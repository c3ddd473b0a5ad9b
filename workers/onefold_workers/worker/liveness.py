"""Tells a child that is frozen from one that is busy, or is waiting for something.

A child that waits still beats, from a thread. One whose beat is held up by a kernel with the GIL
still uses the processor.
"""

import os
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

TICKS_PER_LEASE = 10
# Of a core. A thread that waits for the GIL uses less than this.
_BUSY_SHARE = 0.01


def start_heartbeat(folder: Path, lease: float) -> None:
    def beat() -> None:
        while True:
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                (folder / str(os.getpid())).touch()
            time.sleep(lease / TICKS_PER_LEASE)

    threading.Thread(target=beat, daemon=True).start()


def is_alive(pid: int) -> bool:
    """Celery lists a dead child until it reaps it, which can take seconds."""
    with suppress(psutil.Error):
        return bool(psutil.Process(pid).status() != psutil.STATUS_ZOMBIE)
    return False


class _Signs(NamedTuple):
    beat: int
    cpu_seconds: float
    silent_ticks: int = 0


class Watchdog:
    """Counts ticks and not seconds, so that a pause of the whole machine freezes nobody."""

    def __init__(self, folder: Path, lease: float) -> None:
        self._folder, self._busy_seconds = folder, lease * _BUSY_SHARE
        self._signs: dict[int, _Signs] = {}

    def frozen(self, children: Collection[int]) -> list[int]:
        """Call it once a tick. Returns the children that have been still for a whole lease."""
        for pid in self._signs.keys() - set(children):
            (self._folder / str(pid)).unlink(missing_ok=True)
        earlier, self._signs = self._signs, {}
        for pid in children:
            # A child that is starting has no beat yet.
            with suppress(OSError, psutil.Error):
                self._signs[pid] = self._look(pid, earlier.get(pid))
        return [pid for pid, signs in self._signs.items() if signs.silent_ticks >= TICKS_PER_LEASE]

    def _look(self, pid: int, last: _Signs | None) -> _Signs:
        used = psutil.Process(pid).cpu_times()
        now = _Signs((self._folder / str(pid)).stat().st_mtime_ns, used.user + used.system)
        if (
            last
            and now.beat == last.beat
            and now.cpu_seconds < last.cpu_seconds + self._busy_seconds
        ):
            return last._replace(silent_ticks=last.silent_ticks + 1)
        return now
