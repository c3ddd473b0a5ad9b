"""`onefold plugins`, and `onefold plugins new`."""

import re
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from string import Template

import click

from onefold.cli.summary import aligned
from onefold.errors import OutputError, PluginError, SpecError
from onefold.plugin.hooks import API_VERSION
from onefold.plugin.registry import STAGE_KINDS, Offer, registry

_SKELETON = {
    "pyproject.toml.txt": "pyproject.toml",
    "init.py.txt": "$module/__init__.py",
    "matcher.py.txt": "$module/matcher.py",
    "test.py.txt": "tests/test_contract.py",
}


@click.group(invoke_without_command=True)
@click.pass_context
def plugins(context: click.Context) -> None:
    """List the installed methods, stages and field types, with their packages and options."""
    if context.invoked_subcommand:
        return
    for kind in ("job", "method", *STAGE_KINDS, "field_type"):
        offers = sorted(registry().offers(kind), key=lambda offer: offer.name)
        if rows := [row for offer in offers for row in _rows(offer)]:
            click.echo(f"{kind.replace('_', ' ').capitalize()}s\n{aligned(rows)}\n")
    for name, reason in registry().failures.items():
        click.echo(f"Plugin {name} ({registry().package(name)}) failed: {reason}", err=True)


@plugins.command()
@click.argument("name")
def new(name: str) -> None:
    """Write a working plugin with tests, in the new folder onefold-NAME."""
    if not re.fullmatch(r"[a-z][a-z0-9]*(-[a-z0-9]+)*", name):
        raise SpecError(f"{name!r} is not lower-case letters and digits, with single hyphens")
    folder, module = Path(f"onefold-{name}"), f"onefold_{name.replace('-', '_')}"
    offers = (offer for kind in ("method", "matcher") for offer in registry().offers(kind))
    if find_spec(module) or any(offer.name == name for offer in offers):
        raise SpecError(f"the name {name!r} is taken")
    words = {"name": name, "module": module, "api": API_VERSION}
    try:
        folder.mkdir()
        for source, target in _SKELETON.items():
            path = folder / Template(target).substitute(words)
            path.parent.mkdir(exist_ok=True)
            text = (files("onefold.cli") / "skeleton" / source).read_text()
            path.write_text(Template(text).substitute(words))
    except OSError as error:
        raise OutputError(f"cannot write {folder}: {error.strerror}") from error
    click.echo(f"Wrote {folder}. Try it with:\n  pip install -e ./{folder} pytest")
    click.echo(f"  pytest {folder}\n  onefold dedupe INPUT --matcher {name}")


def _rows(offer: Offer) -> list[tuple[str, str, str]]:
    name, package = f"  {offer.name}", registry().package(offer.plugin)
    if offer.kind == "method":
        stages = filter(None, (getattr(offer.value, kind) for kind in STAGE_KINDS))
        return [(name, package, f"{', '.join(offer.value.jobs)}: {' > '.join(stages)}")]
    try:
        stage = offer.load()
    except PluginError as error:
        return [(name, package, str(error))]
    options = stage.Options.model_fields if hasattr(stage, "Options") else {}
    about = offer.value.summary if offer.kind == "job" else stage.__doc__ or ""
    return [
        (name, package, about.strip().partition("\n")[0]),
        *(("", "", f"  {o}={f.default}  {f.description or ''}") for o, f in options.items()),
    ]
