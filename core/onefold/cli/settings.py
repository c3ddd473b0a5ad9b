"""The options that fill in a job spec."""

import json
import os
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from onefold.errors import SpecError
from onefold.plugin.registry import STAGE_KINDS

if TYPE_CHECKING:
    from onefold.spec import JobSpec


def _option(flags: str, metavar: str, text: str, **details: Any) -> click.Option:
    return click.Option(flags.split(), metavar=metavar, help=text, **details)


_PARTICULAR = {
    "id": _option("--id", "COLUMN", "The id column, if it is not named id."),
    "ignore": _option("--ignore", "COLUMN", "A column that is no evidence.", multiple=True),
    "types": _option("--type types", "COLUMN=TYPE", "Read a column as this type.", multiple=True),
    "cardinality": _option(
        "--cardinality",
        "KIND",
        "one-to-one, one-to-many, many-to-one or many-to-many. Inferred unless given.",
    ),
}

_COMMON = [
    _option("--method", "NAME", "A preset of stages; see `onefold plugins`. Default: auto."),
    *(_option(f"--{kind}", "NAME", f"Replace the method's {kind}.") for kind in STAGE_KINDS),
    _option("--set options", "STAGE.OPTION=VALUE", "Set a stage's option.", multiple=True),
    _option("--seed", "N", "The seed of all sampling. Default: 0.", type=int),
    _option("--threads", "N", "Default: all cores.", type=click.IntRange(min=1)),
    _option("--spec", "FILE", "A TOML job spec. Other options override it."),
]


def spec_options(settings: Iterable[str]) -> list[click.Parameter]:
    return [*(_PARTICULAR[setting] for setting in settings), *_COMMON]


def spec_from(job: str, given: dict[str, Any]) -> "JobSpec":
    """The spec file, if any, overlaid with what the command line gave."""
    from onefold.spec import JobSpec

    given = {name: value for name, value in given.items() if value not in (None, ())}
    settings = _read_spec(given.pop("spec")) if "spec" in given else {}
    if settings.setdefault("job", job) != job:
        raise SpecError(f"the spec file is for {settings['job']!r}, not for {job}")
    types = dict(_split(text, "=", "--type COLUMN=TYPE") for text in given.pop("types", ()))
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
    return spec.model_copy(update={"options": options, "types": spec.types | types})


def _read_spec(path: str) -> dict[str, Any]:
    try:
        return tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise SpecError(f"cannot read the spec {path}: {error}") from error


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
