"""The kinds of job, with those of plugins. Listing them imports none, so `--help` is quick."""

from typing import TYPE_CHECKING

from onefold.errors import SpecError
from onefold.plugin.hooks import JobKind
from onefold.plugin.registry import STAGE_KINDS, registry

if TYPE_CHECKING:
    from onefold.spec import JobSpec

# The fields of the spec that every job takes.
_COMMON = {
    "job",
    "inputs",
    "output",
    "method",
    *STAGE_KINDS,
    "options",
    "encoding",
    "seed",
    "threads",
}
_COLUMNS = ("id", "ignore", "types")
_MODELS = ("model", "save_model")
_MATCHING = ("entity", *_COLUMNS, "use", "pair", "same_if", "apart_if", "threshold")
_LASTING = ("index", "previous", "changes", "golden", "rules", "provenance", "unique", "prefer")

KINDS = {
    "dedupe": JobKind(
        "Find the rows that are the same thing.",
        "onefold.jobs.dedupe:Dedupe",
        ("INPUT...",),
        (*_MATCHING, "clean", "labels", "decisions", *_MODELS, *_LASTING),
        sample="onefold.testing.samples:dedupe",
    ),
    "link": JobKind(
        "Pair the rows of two tables that are the same thing.",
        "onefold.jobs.link:Link",
        ("LEFT", "RIGHT"),
        (*_MATCHING, "cardinality", "keep", "top", "labels", "decisions", "pairs", *_MODELS),
        sample="onefold.testing.samples:link",
    ),
    "add": JobKind(
        "Add rows to an index, or update them.",
        "onefold.jobs.indexed:Add",
        ("FILE",),
        ("index", "changes"),
    ),
    "remove": JobKind(
        "Erase rows from an index.", "onefold.jobs.indexed:Remove", (), ("index", "ids", "changes")
    ),
    "export": JobKind(
        "Write an index's rows with their clusters.", "onefold.jobs.indexed:Export", (), ("index",)
    ),
}
# The jobs that work on an index, and have no stages of their own.
INDEX_JOBS = ("add", "remove", "export")


def job_kinds() -> dict[str, JobKind]:
    offers = sorted(registry().offers("job"), key=lambda offer: offer.name)
    return KINDS | {offer.name: offer.value for offer in offers if offer.name not in KINDS}


def kind_of(job: str) -> JobKind:
    if job in KINDS:
        return KINDS[job]
    if job not in (kinds := job_kinds()):
        broken = registry().excuses()
        raise SpecError(f"no job is named {job[:40]!r} (there are: {', '.join(kinds)}){broken}")
    kind: JobKind = registry().find("job", job).value
    return kind


def check_spec(spec: JobSpec) -> JobKind:
    """The spec's kind of job, if it takes the spec's inputs and settings."""
    kind = kind_of(spec.job)
    repeats = bool(spec.inputs) and any(name.endswith("...") for name in kind.inputs)
    if len(spec.inputs) != len(kind.inputs) and not repeats:
        wanted = " and ".join(kind.inputs) or "no input"
        raise SpecError(f"{spec.job} takes {wanted}, but was given {len(spec.inputs)} inputs")
    changed = spec.model_dump(exclude_defaults=True).keys()
    if strays := sorted(changed - _COMMON - set(kind.settings)):
        raise SpecError(f"{spec.job} does not take the setting {strays[0]!r}")
    return kind


def particular_settings() -> set[str]:
    return {setting for kind in job_kinds().values() for setting in kind.settings}
