"""The decorator that compiles a hot loop."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import cgutils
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


def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        # To read, into every level of the cache, as data.
        how = [cgutils.int32_t(flag) for flag in (0, 3, 1)]
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in (address, *how)])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(fetch, [address, *how])

    return numba.void(array, numba.intp), generate


# In a kernel, starts loading an element of a contiguous array. Any index is safe.
prefetch: Callable[[Any, Any], None] = numba.extending.intrinsic(_prefetch)
# How many turns of a loop a load from main memory takes, roughly.
AHEAD = 16


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """numba's own cache first imports the whole compiler, which takes longer than a small job.

    Compiled code needs only the runtime. This leans on numba's internals, so its release is pinned.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)
