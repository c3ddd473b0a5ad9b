"""`onefold evaluate`."""

import json

import click

from onefold.cli.settings import ENCODING
from onefold.cli.summary import aligned


@click.command(params=[ENCODING])
@click.argument("result")
@click.argument("truth")
@click.option("--id", "id_column", metavar="COLUMN", help="The id column, if it is not named id.")
@click.option(
    "--per-domain/--no-per-domain",
    default=None,
    help="Add each entity's F-measure and entropy. Default: for results of `sources`.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def evaluate(
    result: str,
    truth: str,
    id_column: str | None,
    per_domain: bool | None,
    as_json: bool,
    encoding: str | None,
) -> None:
    """Score RESULT against TRUTH, which is id,entity for clusters or left_id,right_id for links."""
    import onefold
    from onefold.files.content import EncodedPath

    result, truth = EncodedPath(result, encoding), EncodedPath(truth, encoding)
    scores = onefold.evaluate(result, truth, id_column, per_domain)
    click.echo(json.dumps(scores) if as_json else _tables(scores))


def _tables(scores: dict[str, float]) -> str:
    shown = {name: f"{value:.4f}" for name, value in scores.items()}
    overall = aligned([(name, value) for name, value in shown.items() if "/" not in name])
    domains = [name.partition("/")[2] for name in shown if name.startswith("f_measure/")]
    rows = [
        (domain, shown[f"f_measure/{domain}"], shown[f"entropy/{domain}"]) for domain in domains
    ]
    return (
        f"{overall}\n\n{aligned([('domain', 'f_measure', 'entropy'), *rows])}" if rows else overall
    )
