"""The decorator that compiles a hot loop."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import CodeType, FunctionType, ModuleType
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile with numba on first use, and cache the result on disk.

    A kernel is single-threaded and releases the GIL: the parts of a step run on threads.
    """
    dispatcher = numba.njit(nogil=True, error_model="numpy")(function)
    # numba raises this if it has no folder to write to. Each process then compiles for itself.
    with suppress(RuntimeError):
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


def _load_word(typing_context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(builder.inttoptr(arguments[0], ir.IntType(64).as_pointer()), align=1)

    return numba.uint64(numba.int64), generate


# In a kernel, the eight bytes at an address, which need not be aligned.
load_word: Callable[[Any], Any] = numba.extending.intrinsic(_load_word)


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """numba's own cache first imports the whole compiler, which takes longer than a small job.

    Compiled code needs only the runtime. This leans on numba's internals, so its release is pinned.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._own_stamp = self._cache_file._source_stamp

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        # numba stamps a kernel with its own file alone. By now, all that it calls is defined.
        sources = b"".join(sorted(_compiled_in(self._py_func, set())))
        self._cache_file._source_stamp = self._own_stamp, hashlib.sha256(sources).digest()
        with suppress(OSError):
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # A full disk costs only the next process's time.
        with suppress(OSError):
            self._save_overload(signature, compiled)


def _compiled_in(function: Any, seen: set[Any]) -> Iterator[bytes]:
    """All that numba builds into a kernel: its code, its constants, and so for those it calls."""
    seen.add(function)
    yield _fingerprint(function.__code__)
    for name, value in _globals_used(function):
        callee = getattr(value, "py_func", None) or getattr(value, "_defn", None)
        if isinstance(callee, FunctionType) and callee not in seen:
            yield from _compiled_in(callee, seen)
        elif isinstance(value, np.ndarray):
            yield name.encode() + value.tobytes()
        elif isinstance(value, int | float | str | bytes | tuple | np.generic):
            yield f"{name}={value!r}".encode()


def _fingerprint(code: CodeType) -> bytes:
    """What a function does, wherever its file lies."""
    constants = [_fingerprint(c) if isinstance(c, CodeType) else c for c in code.co_consts]
    return code.co_code + repr((code.co_qualname, code.co_names, constants)).encode()


def _globals_used(function: Any) -> Iterator[tuple[str, Any]]:
    """The globals that a function names, also as attributes of the modules that it names."""
    names, scopes = sorted(_names(function.__code__)), [function.__globals__]
    for scope in scopes:
        for name in filter(scope.__contains__, names):
            if not isinstance(value := scope[name], ModuleType):
                yield name, value
            elif not any(vars(value) is known for known in scopes):
                scopes.append(vars(value))


def _names(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names(c) for c in code.co_consts if isinstance(c, CodeType)))
