"""`onefold explain`."""

import textwrap
from typing import TYPE_CHECKING, Any

import click

from onefold.cli.progress import compile_notice, progress_bars
from onefold.cli.settings import spec_from, spec_options
from onefold.cli.summary import aligned
from onefold.kinds import KINDS

if TYPE_CHECKING:
    from onefold.index.entities import Index
    from onefold.pipeline.explanation import FieldEvidence
    from onefold.pipeline.result import Result
    from onefold.spec import JobSpec


@click.command(params=spec_options(name for name in KINDS["link"].settings if name != "save_model"))
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT [RIGHT]")
@click.argument("one_id")
@click.argument("other_id")
def explain(one_id: str, other_id: str, **given: Any) -> None:
    """Show why two rows did or did not match: in a dedupe of INPUT, or in its link with RIGHT.

    INPUT may be an index. Otherwise the job runs again, so give the options that it had.
    """
    spec = spec_from("link" if len(given["inputs"]) == 2 else "dedupe", given)

    with compile_notice():
        explanation = (index_named(spec) or _result(spec)).explain(one_id, other_id)
    header = ("field", one_id, other_id, "similarity", "weight")
    click.echo(
        f"{aligned([header, *map(evidence_row, explanation.fields)])}\n\n{explanation.verdict()}"
    )


def index_named(spec: JobSpec) -> Index | None:
    """The index that is the one input, if it is one."""
    from onefold.index.entities import Index

    settings = spec.model_dump(exclude={"job", "inputs", "threads"}, exclude_defaults=True)
    return Index.found_at(spec.inputs[0], settings) if len(spec.inputs) == 1 else None


def _result(spec: JobSpec) -> Result:
    from onefold.pipeline.local import run

    with progress_bars() as progress:
        return run(spec.model_copy(update={"output": None}), progress=progress)


def evidence_row(evidence: FieldEvidence) -> tuple[str, ...]:
    return (
        evidence.field,
        *(
            textwrap.shorten(cell or "", 40, placeholder="…")
            for cell in (evidence.one, evidence.other)
        ),
        "" if evidence.similarity is None else f"{evidence.similarity:.2f}",
        f"{evidence.weight:+.1f}" if evidence.weight else "",
    )
