"""`onefold evaluate`."""

import json

import click

from onefold.cli.summary import aligned


@click.command()
@click.argument("result")
@click.argument("truth")
@click.option("--id", "id_column", metavar="COLUMN", help="The id column, if it is not named id.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def evaluate(result: str, truth: str, id_column: str | None, as_json: bool) -> None:
    """Score RESULT against TRUTH, which is id,entity for clusters or left_id,right_id for links."""
    import onefold

    scores = onefold.evaluate(result, truth, id_column)
    rows = [(name, f"{value:.4f}") for name, value in scores.items()]
    click.echo(json.dumps(scores) if as_json else aligned(rows))
