"""The decorator that compiles a hot loop."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

import numba
from llvmlite import ir
from numba.core import cgutils

# The quick cache leans on numba's internals, so it serves only releases that it was tested with.
_QUICK_RELEASES = ("0.68.",)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile with numba on first use, and cache the result on disk.

    A kernel is single-threaded and releases the GIL: the parts of a step run on threads.
    """
    dispatcher = numba.njit(nogil=True, error_model="numpy")(function)
    # numba raises this if it has no folder to write to. Each process then compiles for itself.
    with suppress(RuntimeError):
        if numba.__version__.startswith(_QUICK_RELEASES):
            from onefold.toolkit.kernel_cache import QuickCache

            dispatcher._cache = QuickCache(function)
        else:
            dispatcher.enable_caching()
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


def _load_word(typing_context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(builder.inttoptr(arguments[0], ir.IntType(64).as_pointer()), align=1)

    return numba.uint64(numba.int64), generate


# In a kernel, the eight bytes at an address, which need not be aligned.
load_word: Callable[[Any], Any] = numba.extending.intrinsic(_load_word)
