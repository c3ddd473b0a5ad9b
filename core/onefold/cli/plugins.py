"""`onefold plugins`."""

import click

from onefold.cli.summary import aligned
from onefold.errors import PluginError
from onefold.plugin.registry import STAGE_KINDS, Offer, registry


@click.command()
def plugins() -> None:
    """List the installed methods, stages and field types, with their packages and options."""
    for kind in ("method", *STAGE_KINDS, "field_type"):
        offers = sorted(registry().offers(kind), key=lambda offer: offer.name)
        if rows := [row for offer in offers for row in _rows(offer)]:
            click.echo(f"{kind.replace('_', ' ').capitalize()}s\n{aligned(rows)}\n")
    for name, reason in registry().failures.items():
        click.echo(f"Plugin {name} failed to load: {reason}", err=True)


def _rows(offer: Offer) -> list[tuple[str, str, str]]:
    name, package = f"  {offer.name}", registry().package(offer.plugin)
    if offer.kind == "method":
        stages = (getattr(offer.value, kind) for kind in STAGE_KINDS)
        return [
            (name, package, f"{', '.join(offer.value.jobs)}: {' > '.join(filter(None, stages))}")
        ]
    try:
        stage = offer.load()
    except PluginError as error:
        return [(name, package, str(error))]
    options = stage.Options.model_fields if offer.kind in STAGE_KINDS else {}
    return [
        (name, package, (stage.__doc__ or "").strip().partition("\n")[0]),
        *(("", "", f"  {o}={f.default}  {f.description or ''}") for o, f in options.items()),
    ]
