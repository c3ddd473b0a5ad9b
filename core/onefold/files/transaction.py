"""Puts a job's outputs in place together, once every one of them is written."""

import os
import signal
import stat
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Any

from onefold.errors import OutputError
from onefold.files.content import s3
from onefold.files.failures import reported
from onefold.files.location import Location

_STOPS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]
# A server's commit is likelier to fail than a rename, so it goes while nothing has changed.
_COMMIT_ORDER = ("postgresql", "sqlite", "s3", "file")


class Transaction(ExitStack):
    """Outputs that are staged but not yet visible. Leaving it discards what was not committed."""

    def __init__(self) -> None:
        super().__init__()
        self.committing = False
        self._commits: list[tuple[int, str, Callable[[], object]]] = []
        self._sends: list[tuple[str, Callable[[], object]]] = []
        self._connections: dict[str, Any] = {}

    def connection(
        self, target: Location, name: str, connect: Callable[[], AbstractContextManager[Any]]
    ) -> Any:
        """One for each database, so that its tables share a commit and wait for no lock."""
        key = str(Path(target.path).resolve()) if target.is_local else target.path
        if key not in self._connections:
            self._connections[key] = self.enter_context(connect())
            self._on_commit(target, name, self._connections[key].commit)
        return self._connections[key]

    def send(self, name: str, write: Callable[[], object]) -> None:
        """A pipe cannot be staged, and may block or close early, so it comes after the commit."""
        self._sends.append((name, write))

    @contextmanager
    def scratch(self, target: Location, name: str) -> Iterator[Path]:
        """A file to write, which becomes the target at the commit."""
        file = Path(target.path)
        if target.kind == "file" and (file.is_file() or not file.exists()):
            with self._beside(file.resolve()) as scratch:
                yield scratch
            self._on_commit(target, name, partial(scratch.replace, file.resolve()))
            return
        import tempfile

        yield (scratch := Path(self.enter_context(tempfile.TemporaryDirectory()), "result"))
        if target.kind == "s3":
            self._upload(scratch, target, name)
        else:
            write = sys.stdout.buffer.write if target.kind == "stream" else file.write_bytes
            self.send(name, lambda: write(scratch.read_bytes()))

    def commit(self) -> None:
        self.committing = True
        for _, name, commit in sorted(self._commits, key=lambda entry: entry[0]):
            with reported(OutputError, f"cannot write {name}"):
                commit()
        self.committing = False

    def flush(self) -> None:
        for name, write in self._sends:
            with reported(OutputError, f"cannot write {name}"):
                write()

    def _on_commit(self, target: Location, name: str, commit: Callable[[], object]) -> None:
        self._commits.append((_COMMIT_ORDER.index(target.kind), name, commit))

    @contextmanager
    def _beside(self, file: Path) -> Iterator[Path]:
        scratch = file.with_name(f".{file.name[:50]}.{os.urandom(6).hex()}.part")
        self.callback(scratch.unlink, missing_ok=True)
        # The result is never more widely readable than the file that it replaces.
        mode = stat.S_IMODE(file.stat().st_mode) if file.exists() else None
        scratch.touch(0o666 if mode is None else 0o600, exist_ok=False)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        if mode is not None:
            scratch.chmod(mode)

    def _upload(self, scratch: Path, target: Location, name: str) -> None:
        import shutil

        upload = s3().open(target.path, "wb", autocommit=False)
        unfinished = self.enter_context(ExitStack())
        unfinished.callback(upload.discard)
        with upload, scratch.open("rb") as written:
            shutil.copyfileobj(written, upload)
        self._on_commit(target, name, upload.commit)
        self._on_commit(target, name, unfinished.pop_all)


_current: ContextVar[Transaction | None] = ContextVar("transaction", default=None)


@contextmanager
def transaction() -> Iterator[Transaction]:
    """Commits when the block ends well. Within another such block, it is part of that one."""
    if (outer := _current.get()) is not None:
        yield outer
        return
    staged = Transaction()
    with _orderly_stops(staged) as stops, staged:
        staged.callback(_current.reset, _current.set(staged))
        yield staged
        staged.commit()
        if not stops:
            staged.flush()


@contextmanager
def _orderly_stops(staged: Transaction) -> Iterator[list[int]]:
    """A signal that would end the program first discards the outputs, or lets their commit end."""
    received: list[int] = []

    def stop(number: int, frame: object) -> None:
        received.append(number)
        if len(received) == 1 and not staged.committing:
            raise KeyboardInterrupt

    try:
        with ExitStack() as handlers:
            for number in _STOPS if threading.current_thread() is threading.main_thread() else ():
                if signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler):
                    handlers.callback(signal.signal, number, signal.signal(number, stop))
            yield received
    finally:
        if received:
            signal.raise_signal(received[0])
