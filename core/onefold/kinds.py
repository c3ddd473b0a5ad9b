"""The kinds of job. This table imports none of them, so that `--help` stays quick."""

from typing import TYPE_CHECKING, NamedTuple

from onefold.errors import SpecError

if TYPE_CHECKING:
    from onefold.spec import JobSpec


class JobKind(NamedTuple):
    """`inputs` names the inputs; a last name that ends in "..." may repeat.

    `settings` are the spec's fields that this job takes and some other job does not.
    """

    summary: str
    target: str
    inputs: tuple[str, ...]
    settings: tuple[str, ...]

    def check(self, spec: JobSpec) -> None:
        if len(spec.inputs) != len(self.inputs) and not self.inputs[-1].endswith("..."):
            wanted = " and ".join(self.inputs)
            raise SpecError(f"{spec.job} takes {wanted}, but was given {len(spec.inputs)} inputs")
        changed = spec.model_dump(exclude_defaults=True).keys()
        if strays := sorted(changed & particular_settings() - set(self.settings)):
            raise SpecError(f"{spec.job} does not take the setting {strays[0]!r}")


_COLUMNS = ("id", "ignore", "types")
_MODELS = ("model", "save_model")
_LASTING = ("previous", "changes", "golden", "rules")

KINDS = {
    "dedupe": JobKind(
        "Find the rows that are the same thing.",
        "onefold.jobs.dedupe:Dedupe",
        ("INPUT...",),
        ("entity", *_COLUMNS, "clean", "labels", "decisions", *_MODELS, *_LASTING),
    ),
    "link": JobKind(
        "Pair the rows of two tables that are the same thing.",
        "onefold.jobs.link:Link",
        ("LEFT", "RIGHT"),
        ("entity", *_COLUMNS, "cardinality", "labels", "decisions", "pairs", *_MODELS),
    ),
    "authors": JobKind(
        "Split the papers of each author name into people.",
        "onefold.jobs.authors:Authors",
        ("PAPERS",),
        ("id", "labels", *_MODELS),
    ),
    "sources": JobKind(
        "Group search forms by subject.",
        "onefold.jobs.sources:Sources",
        ("INPUT...",),
        ("labels", "forms", "fields", *_MODELS),
    ),
    "align": JobKind(
        "Pair objects from two collections that share no attribute.",
        "onefold.jobs.align:Align",
        ("LEFT", "RIGHT"),
        ("id", "ignore", "anchors", "top", *_MODELS),
    ),
}


def particular_settings() -> set[str]:
    return {setting for kind in KINDS.values() for setting in kind.settings}
