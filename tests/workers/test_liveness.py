import os
import subprocess
import sys

import psutil
import pytest

from onefold_workers.worker.liveness import TICKS_PER_LEASE, Watchdog, is_alive
from tests.workers.cluster import until

CHILD = """
import pathlib, sys, time
from onefold_workers.worker.liveness import start_heartbeat
start_heartbeat(pathlib.Path(sys.argv[1]), 0.1)
sys.stdin.read()
"""


def next_beat(child, folder):
    before = (folder / str(child.pid)).stat().st_mtime_ns
    until(lambda: (folder / str(child.pid)).stat().st_mtime_ns > before)


def more_work(child, folder):
    before = child.cpu_times().user
    until(lambda: child.cpu_times().user > before)


@pytest.mark.parametrize(
    ("work", "sign"),
    # The sum never lets go of the GIL.
    [("time.sleep(600)", next_beat), ("sum(range(10**15))", more_work)],
)
def test_a_child_is_frozen_only_if_it_neither_beats_nor_works(tmp_path, work, sign):
    watchdog, command = Watchdog(tmp_path, 0.1), [sys.executable, "-c", CHILD + work, tmp_path]
    with psutil.Popen(command, stdin=subprocess.PIPE) as child:
        try:
            until((tmp_path / str(child.pid)).exists)
            child.stdin.close()
            for _ in range(2 * TICKS_PER_LEASE):
                sign(child, tmp_path)
                assert watchdog.frozen([child.pid]) == []
            child.suspend()
            assert until(lambda: watchdog.frozen([child.pid])) == [child.pid]
        finally:
            child.kill()


def test_a_dead_child_is_not_alive_before_it_is_reaped():
    with subprocess.Popen([sys.executable, "-c", ""]) as child:
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        assert not is_alive(child.pid)
    assert is_alive(os.getpid())
