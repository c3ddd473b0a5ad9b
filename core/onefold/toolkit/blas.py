"""Keeps numpy's linear algebra on the calling thread."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import threadpool_limits

_lock = threading.Lock()
_limit = ExitStack()
_users = 0


@contextmanager
def serial_blas() -> Iterator[None]:
    """BLAS rounds differently on each number of threads, and a step's parts use the cores already.

    The limit is the whole process's, so the first thread in sets it and the last one out lifts it.
    """
    global _users
    with _lock:
        if _users == 0:
            _limit.enter_context(threadpool_limits(1, "blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if _users == 0:
                _limit.close()
