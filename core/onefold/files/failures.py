"""Turns what libraries raise into one line for the user."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType

from onefold.errors import OnefoldError, SpecError


@contextmanager
def reported(kind: type[OnefoldError], doing: str) -> Iterator[None]:
    """Report any failure of a parser, codec or driver, whose errors share no base class."""
    try:
        yield
    except BaseException as error:
        # A panic in a Rust library is not an Exception.
        failed = isinstance(error, Exception) or type(error).__name__ == "PanicException"
        if not failed or isinstance(error, OnefoldError | MemoryError | BrokenPipeError):
            raise
        reason = getattr(error, "strerror", None) or str(error).strip() or type(error).__name__
        raise kind(f"{doing}: {_one_line(reason)}") from error


def optional(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise SpecError(f"this needs {module}: install Onefold with its [{extra}] extra") from error


def _one_line(reason: str) -> str:
    return "".join(c if c.isprintable() else " " for c in reason.splitlines()[0][:300])
