"""The folder of one `onefold serve`: its secrets, and a lock against a second one."""

import fcntl
import secrets
import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from onefold.errors import OutputError
from onefold.files.failures import reported
from onefold_workers.errors import ConflictError


def make_home(home: Path) -> None:
    with reported(OutputError, f"cannot use {home}"):
        if not home.exists():
            home.mkdir(mode=0o700, parents=True)
            (home / ".gitignore").write_text("*\n")


@contextmanager
def occupied(home: Path) -> Iterator[int]:
    """Yields the lock's descriptor. A Redis that inherits it holds it for as long as it lives."""
    make_home(home)
    with reported(OutputError, f"cannot use {home}"):
        lock = (home / "lock").open("w")
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise ConflictError(f"another service is using {home}; give another --home") from error
        yield lock.fileno()


def secret(file: Path) -> str:
    """Generated once, so that clients keep working after a restart."""
    if not file.exists() or not file.read_text().strip():
        write_private(file, secrets.token_hex(24))
    return file.read_text().strip()


def write_environment(file: Path, variables: Mapping[str, str]) -> None:
    lines = (f"export {name}={shlex.quote(value)}\n" for name, value in variables.items())
    write_private(file, "".join(lines))


def write_private(file: Path, text: str) -> None:
    file.touch(mode=0o600)
    file.write_text(text)
