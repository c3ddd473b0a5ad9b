"""Loads compiled kernels without importing numba's compiler."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys


class QuickCache(FunctionCache):  # type: ignore[misc]
    """numba's own cache first imports the whole compiler, which takes longer than a small job.

    Compiled code needs only the runtime.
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
