"""The options that fill in a job spec."""

import json
import os
import tomllib
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click

from onefold.errors import SpecError
from onefold.plugin.registry import STAGE_KINDS

if TYPE_CHECKING:
    from onefold.spec import JobSpec


def _option(flags: str, metavar: str, text: str, **details: Any) -> click.Option:
    return click.Option(flags.split(), metavar=metavar, help=text, **details)


_PARTICULAR = {
    "entity": _option(
        "--entity",
        "KIND",
        "What a row stands for: person, household, organisation, place, product, work or event."
        " Inferred unless given.",
    ),
    "id": _option("--id", "COLUMN", "The id column, if it is not named id."),
    "ignore": _option("--ignore", "COLUMN", "A column that is no evidence.", multiple=True),
    "use": _option("--use", "COLUMN", "Take only such columns as evidence.", multiple=True),
    "pair": _option(
        "--pair", "LEFT=RIGHT", "Columns that hold one field, as in first,last=name.", multiple=True
    ),
    "same_if": _option(
        "--same-if", "COLUMN[,COLUMN]", "Rows with equal values are one entity.", multiple=True
    ),
    "apart_if": _option(
        "--apart-if", "COLUMN", "Rows with different values are never one entity.", multiple=True
    ),
    "threshold": _option(
        "--threshold", "P", "The probability that a match needs. Default: 0.5.", type=float
    ),
    "keep": _option("--keep", "SIDE", "Also list the rows with no partner: left, right or all."),
    "types": _option("--type types", "COLUMN=TYPE", "Read a column as this type.", multiple=True),
    "clean": _option(
        "--clean", "N", "The Nth input is free of duplicates.", type=int, multiple=True
    ),
    "cardinality": _option(
        "--cardinality",
        "KIND",
        "one-to-one, one-to-many, many-to-one or many-to-many. Inferred unless given.",
    ),
    "labels": _option("--labels", "FILE", "Known answers: id,entity or left_id,right_id,match."),
    "decisions": _option(
        "--decisions", "FILE", "Answers that always hold: left_id,right_id,match."
    ),
    "previous": _option(
        "--previous",
        "RESULT",
        "Keep the cluster ids of this result, or of this index.",
    ),
    "index": _option("--index", "DIR", "Keep an entity index in this folder or s3:// prefix."),
    "changes": _option("--changes", "FILE", "List the merges and splits, and the new entities."),
    "golden": _option("--golden", "FILE", "Write one merged record per entity."),
    "rules": _option(
        "--rule rules",
        "COLUMN=RULE",
        "How --golden chooses: common, longest, min, max, sum, all, newest:COLUMN, oldest:COLUMN,"
        " source or source:COLUMN=A,B.",
        multiple=True,
    ),
    "provenance": click.Option(
        ["--provenance/--no-provenance"], default=None, help="Give --golden its _from columns."
    ),
    "unique": _option("--unique", "FILE", "Write one original row per entity: the most complete."),
    "prefer": _option(
        "--prefer",
        "ORDER",
        "The row that --unique keeps: first, last, newest:COLUMN, oldest:COLUMN, source or"
        " source:COLUMN=A,B.",
        multiple=True,
    ),
    "pairs": _option("--pairs", "FILE", "Score just these left_id,right_id pairs."),
    "forms": _option("--forms", "FILE", "Write a row per form, with its action and fields."),
    "fields": _option("--fields", "FILE", "Write the fields that each subject's forms share."),
    "anchors": _option("--anchors", "FILE", "The known left_id,right_id pairs."),
    "top": _option("--top", "N", "List the N best candidates of each row, sure or not.", type=int),
    "model": _option("--model", "FILE", "Apply a saved model instead of learning."),
    "save_model": _option("--save-model", "FILE", "Save what was learned."),
}

ENCODING = _option("--encoding", "NAME", "Of text files that are not UTF-8. Default: detected.")

_COMMON = [
    ENCODING,
    _option("--method", "NAME", "A preset of stages; see `onefold plugins`. Default: auto."),
    *(_option(f"--{kind}", "NAME", f"Replace the method's {kind}.") for kind in STAGE_KINDS),
    _option("--set options", "STAGE.OPTION=VALUE", "Set a stage's option.", multiple=True),
    _option("--seed", "N", "The seed of all sampling. Default: 0.", type=int),
    _option("--threads", "N", "Default: all cores.", type=click.IntRange(min=1)),
    _option("--spec", "FILE", "A TOML job spec. Other options override it."),
]


def particular_option(setting: str) -> click.Option:
    return _PARTICULAR[setting]


def spec_options(settings: Iterable[str]) -> list[click.Parameter]:
    """A plugin's job may name a setting that this release lacks, which then has no option."""
    return [*(_PARTICULAR[setting] for setting in settings if setting in _PARTICULAR), *_COMMON]


def spec_from(job: str, given: dict[str, Any]) -> JobSpec:
    """The spec file, if any, overlaid with what the command line gave."""
    from onefold.spec import JobSpec

    given = {name: value for name, value in given.items() if value not in (None, ())}
    file = given.pop("spec", None)
    settings = {} if file is None else _read_spec(file)
    if settings.setdefault("job", job) != job:
        raise SpecError(f"the spec file is for {settings['job']!r}, not for {job}")
    types = assigned(given.pop("types", ()), "--type COLUMN=TYPE")
    rules = assigned(given.pop("rules", ()), "--rule COLUMN=RULE")
    assignments = given.pop("options", ())
    spec = JobSpec.parse(settings | given)
    options = {stage: dict(values) for stage, values in spec.options.items()}
    for text in assignments:
        target, value = _split(text, "=", "--set STAGE.OPTION=VALUE")
        stage, option = _split(target, ".", "--set STAGE.OPTION=VALUE")
        options.setdefault(stage, {})[option.replace("-", "_")] = _json_or_text(value)
    if spec.threads:
        # polars sizes its pool once, when it is imported.
        os.environ["POLARS_MAX_THREADS"] = str(spec.threads)
    if file is not None:
        _check_kept(file, spec)
    merged = {"options": options, "types": spec.types | types, "rules": spec.rules | rules}
    return spec.model_copy(update=merged)


def assigned(texts: Iterable[str], form: str) -> dict[str, str]:
    return dict(_split(text, "=", form) for text in texts)


def _read_spec(path: str) -> dict[str, Any]:
    from onefold.files.content import read_content

    content = read_content(path)
    try:
        return tomllib.loads(content.text())
    except (ValueError, RecursionError) as error:
        raise SpecError(f"cannot read the spec {content.name}: {error}") from error


def _check_kept(file: str, spec: JobSpec) -> None:
    from onefold.files.write import check_apart
    from onefold.spec import WRITES

    for output in spec.paths(WRITES):
        check_apart(output, [file])


def _split(text: str, mark: str, form: str) -> tuple[str, str]:
    before, found, after = text.partition(mark)
    if not found:
        raise SpecError(f"{text!r} does not have the form {form}")
    return before, after


def _json_or_text(value: str) -> Any:
    try:
        return json.loads(value)
    except ValueError:
        return value
