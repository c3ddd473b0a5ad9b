"""Progress on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

Report = Callable[[str, int, int], None]


@contextmanager
def progress_bars(quiet: bool = False) -> Iterator[Report]:
    """A bar per step on a terminal, and nothing in a log."""
    if quiet or not sys.stderr.isatty():
        yield lambda step, done, parts: None
        return

    from rich.console import Console
    from rich.progress import Progress, TaskID, TimeElapsedColumn

    columns = (*Progress.get_default_columns()[:2], TimeElapsedColumn())
    tasks: dict[str, TaskID] = {}
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bars:

        def report(step: str, done: int, parts: int) -> None:
            if step not in tasks:
                tasks[step] = bars.add_task(step)
            bars.update(tasks[step], completed=done, total=parts)

        yield report


@contextmanager
def compile_notice() -> Iterator[None]:
    """Say once, if it happens, that kernels are being compiled."""
    from numba.core import event

    class Notice(event.Listener):  # type: ignore[misc]
        said = False

        def on_start(self, _: object) -> None:
            if not self.said:
                self.said = True
                click.echo("Compiling kernels for this machine; later runs skip this.", sys.stderr)

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Notice()):
        yield
