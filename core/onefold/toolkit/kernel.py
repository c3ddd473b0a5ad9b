"""The decorator that compiles a hot loop."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile with numba on first use, and cache the result on disk.

    A kernel is single-threaded and releases the GIL: the parts of a step run on threads.
    """
    dispatcher = numba.njit(nogil=True, error_model="numpy")(function)
    dispatcher._cache = _QuickCache(function)
    return cast(Function, dispatcher)


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """numba's own cache first imports the whole compiler, which takes longer than a small job.

    Compiled code needs only the runtime. This leans on numba's internals, so its release is pinned.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)
