"""The folder of one `onefold serve` or `onefold review`, and its secrets."""

import secrets
import shlex
from collections.abc import Mapping
from pathlib import Path

from onefold.errors import OutputError
from onefold.files.failures import reported


def make_home(home: Path) -> None:
    with reported(OutputError, f"cannot use {home}"):
        if not home.exists():
            home.mkdir(mode=0o700, parents=True)
            (home / ".gitignore").write_text("*\n")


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
    file.chmod(0o600)
    file.write_text(text)
