"""The decorator that compiles a hot loop."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile with numba on first use, and cache the result on disk.

    A kernel is single-threaded and releases the GIL: the parts of a step run on threads.
    """
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
