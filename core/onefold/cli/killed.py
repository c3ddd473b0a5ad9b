"""Says why a job vanished. Out of memory, polars aborts the process or the system kills it."""

import atexit
import os
import subprocess
import sys

_MESSAGE = "Error: the job was killed; unless someone stopped it, this machine ran out of memory"
_WATCHER = f"import os; os.read(0, 1) or os.write(2, b'{_MESSAGE}\\n')"


def explain_if_killed() -> None:
    """Start a process that speaks up if its pipe from this one closes with nothing written."""
    reading, writing = os.pipe()
    command = [sys.executable, "-I", "-S", "-c", _WATCHER]
    # In a session of its own, Ctrl-C does not reach it.
    watcher = subprocess.Popen(
        command, stdin=reading, stdout=subprocess.DEVNULL, start_new_session=True
    )
    atexit.register(lambda: (os.write(writing, b"."), watcher.wait()))
