"""The `onefold` command: finds the subcommands, and turns errors into one line."""

import atexit
import gc
import sys
from pkgutil import resolve_name
from typing import Any

import click

from onefold.cli.killed import explain_if_killed
from onefold.errors import OnefoldError
from onefold.kinds import INDEX_JOBS, KINDS, job_kinds
from onefold.plugin.hooks import Command, JobKind
from onefold.plugin.registry import registry

_OWN = {
    "evaluate": Command("Score a result against the truth.", "onefold.cli.evaluate:evaluate"),
    "explain": Command("Show why two rows did or did not match.", "onefold.cli.explain:explain"),
    "match": Command("Look a record up in an index or a result.", "onefold.cli.match:match"),
    "plugins": Command("List the installed methods and stages.", "onefold.cli.plugins:plugins"),
}


def _commands() -> dict[str, Command]:
    return _OWN | {offer.name: offer.value for offer in registry().offers("command")}


def _jobs() -> dict[str, JobKind]:
    """A plugin's job cannot hide a command."""
    commands = _commands()
    return {
        name: kind for name, kind in job_kinds().items() if name in KINDS or name not in commands
    }


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*_jobs(), *_commands()]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in INDEX_JOBS:
            from onefold.cli.index import index_command

            return index_command(cmd_name)
        if cmd_name in _jobs():
            from onefold.cli.jobs import job_command

            return job_command(cmd_name)
        command = _commands().get(cmd_name)
        return resolve_name(command.target) if command else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Jobs"):
            formatter.write_dl([(name, kind.summary) for name, kind in _jobs().items()])
        with formatter.section("Other commands"):
            formatter.write_dl([(name, command.summary) for name, command in _commands().items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except OnefoldError as error:
            raise click.ClickException(str(error)) from error
        except MemoryError as error:
            raise click.ClickException("this machine ran out of memory") from error


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="onefold")
def main() -> None:
    """Find the records that are the same thing, with no settings and no labels."""


def start() -> None:
    """The installed command."""
    if sys.argv[1:2] and sys.argv[1] in (*_jobs(), *_OWN):
        # Imports make many objects and no garbage, and searching them for some would take a fifth
        # of a small job's time. A command that runs for days, such as a server, must search.
        gc.set_threshold(200_000)
        explain_if_killed()
    atexit.register(gc.freeze)
    main()
