"""`onefold match`."""

import json
import textwrap
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from onefold.cli.explain import evidence_row, index_named
from onefold.cli.progress import compile_notice, progress_bars
from onefold.cli.settings import assigned, spec_from, spec_options
from onefold.cli.summary import aligned

if TYPE_CHECKING:
    from onefold.index.lookup import Match


@click.command(params=spec_options(("id", "ignore", "types", "labels", "decisions", "model")))
@click.argument("result")
@click.argument("cells", nargs=-1, required=True, metavar="COLUMN=VALUE...")
@click.option(
    "--top",
    metavar="K",
    type=click.IntRange(1, 100),
    default=5,
    help="The entities to list. Default: 5.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the matches as JSON.")
def match(result: str, cells: tuple[str, ...], top: int, as_json: bool, **given: Any) -> None:
    """Look a record up in an index, and list the likeliest entities with reasons.

    Any columns may be left out. RESULT may also be a dedupe's output, from which the matcher is
    learned again: then give the options that the dedupe had.
    """
    record = assigned(cells, "COLUMN=VALUE")
    spec = spec_from("dedupe", given | {"inputs": (result,)})

    with compile_notice():
        if index := index_named(spec):
            matches = index.match(record, top)
        else:
            from onefold.index.lookup import Reader
            from onefold.lookup.finder import index_of

            settings = spec.model_dump(exclude={"job", "inputs"}, exclude_defaults=True)
            with progress_bars() as progress:
                matches = Reader(index_of(result, progress, settings)).match(record, top)
    if as_json:
        click.echo(json.dumps([asdict(found) for found in matches], indent=2))
    else:
        click.echo("\n\n".join(map(_shown, matches)) or "No row shares anything with this record.")


def _shown(found: Match) -> str:
    title = f"cluster {found.cluster_id}: probability {found.probability:.3f}, rows {found.size}"
    rows = [("field", "asked", found.id, "similarity", "weight"), *map(evidence_row, found.fields)]
    return f"{title}\n{textwrap.indent(aligned(rows), '  ')}"
