"""Writes docs/reference.md from the commands and the job spec: python -m tests.reference"""

import re
from pathlib import Path

import click

from onefold import JobSpec
from onefold.cli.main import main
from onefold.kinds import job_kinds

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
_TOP = """# Reference

`python -m tests.reference` writes this page from the code. `onefold plugins` lists the stages and
their options, and a running service describes its routes at `/openapi.json`.
"""


def _table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(
        "| " + " | ".join(c.replace("|", "\\|") for c in line) + " |" for line in lines
    )


def _closed(bounds):
    """Click's bounds on a number are left out."""
    return "]" * (bounds[1] == "; ")


def _options(command, context):
    options = (p.get_help_record(context) for p in command.params if isinstance(p, click.Option))
    return [
        (f"`{flags}`", re.sub(r"(; |  \[)[^ ;\[]*x[<>][^;\]]*\]", _closed, text))
        for flags, text in options
    ]


def _commands(group, parent):
    for name in group.list_commands(parent):
        command = group.get_command(parent, name)
        context = click.Context(command, parent, name)
        yield name, command, context
        if isinstance(command, click.Group):
            yield from _commands(command, context)


def page():
    commands = list(_commands(main, click.Context(main, info_name="onefold")))
    options = {context: _options(command, context) for _, command, context in commands}
    takers = {}
    for context, own in options.items():
        for option in own:
            takers.setdefault(option, []).append(context.command_path.removeprefix("onefold "))
    usages = [
        (
            f"`{' '.join([context.command_path, *command.collect_usage_pieces(context)[1:]])}`",
            command.get_short_help_str(200),
        )
        for _, command, context in commands
    ]
    jobs = ", ".join(job_kinds())
    shared = [
        (*option, ", ".join(names).replace(jobs, "every job")) for option, names in takers.items()
    ]
    fields = [
        (f"`{name}`", field.description or "") for name, field in JobSpec.model_fields.items()
    ]
    return "\n".join(
        [
            _TOP,
            f"## Commands\n\n{_table(('command', 'what it does'), usages)}\n",
            f"## Options\n\n{_table(('option', 'meaning', 'commands'), shared)}\n",
            "## The job spec\n\nThese are the keys of `--spec` files, the keywords in Python, and"
            " the JSON of the service.\n",
            _table(("field", "meaning"), fields) + "\n",
        ]
    )


if __name__ == "__main__":
    PAGE.write_text(page())
