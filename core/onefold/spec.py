"""The job spec, which the command line, Python, HTTP and the queue all share."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    ValidationError,
)

from onefold.errors import SpecError

# Marks on the fields that name files, so that a service can find and confine every one.
READS, WRITES = "reads", "writes"


def _text_codec(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError as error:
        raise ValueError(f"{name!r:.40} is no encoding; try one such as windows-1251") from error
    return name


def _texts(value: Any) -> Any:
    """Python may give one text for a list of them, lists of columns, or a dict of pairings."""
    if isinstance(value, Mapping):
        return [f"{_listing(left)}={_listing(right)}" for left, right in value.items()]
    if isinstance(value, list | tuple):
        return [_listing(item) for item in value]
    return [value] if isinstance(value, str) else value


def _listing(columns: Any) -> Any:
    return ",".join(map(str, columns)) if isinstance(columns, list | tuple) else columns


Texts = Annotated[list[str], BeforeValidator(_texts)]


class JobSpec(BaseModel):
    """One job: what to read, how to resolve it, and where the result goes."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    job: str = Field(description="The kind of job, such as dedupe or link.")
    inputs: Annotated[list[str], READS] = Field([], description="The input files.")
    output: Annotated[str | None, WRITES] = Field(None, description="The result's file.")

    method: str = Field("auto", description="A preset of stages.")
    blocker: str | None = Field(None, description="Replaces the method's blocker.")
    featurizer: str | None = Field(None, description="Replaces the method's featurizer.")
    selector: str | None = Field(None, description="Replaces the method's selector.")
    matcher: str | None = Field(None, description="Replaces the method's matcher.")
    clusterer: str | None = Field(None, description="Replaces the method's clusterer.")
    options: dict[str, dict[str, JsonValue]] = Field(
        {}, description="Options for each stage, under its kind or its name."
    )

    encoding: Annotated[str, AfterValidator(_text_codec)] | None = Field(
        None, description="The encoding of text files that are not UTF-8. Detected unless given."
    )
    entity: (
        Literal["person", "household", "organisation", "place", "product", "work", "event"] | None
    ) = Field(None, description="What a row stands for. Inferred unless given.")
    id: str | None = Field(None, description="The id column, if it is not named id.")
    ignore: Texts = Field([], description="Columns that are no evidence.")
    use: Texts = Field([], description="The only columns that are evidence.")
    pair: Texts = Field([], description="Columns that hold one field, each as LEFT=RIGHT.")
    types: dict[str, str] = Field({}, description="Field types that override the inferred ones.")
    clean: list[Annotated[int, Field(ge=1, le=62)]] = Field(
        [], description="For dedupe: the inputs, counted from 1, that are free of duplicates."
    )
    cardinality: Literal["auto", "one-to-one", "one-to-many", "many-to-one", "many-to-many"] = (
        Field("auto", description="For links: how many left rows go with how many right rows.")
    )
    same_if: Texts = Field(
        [], description="Rows that are equal in these columns are one entity, each as A or A,B."
    )
    apart_if: Texts = Field(
        [], description="Rows that differ in such a column are never one entity."
    )
    threshold: float | None = Field(
        None, gt=0, lt=1, description="The probability that a match needs; 0.5 unless given."
    )
    keep: Literal["left", "right", "all"] | None = Field(
        None, description="For links: whose rows are listed even if they have no partner."
    )

    labels: Annotated[str | None, READS] = Field(
        None, description="Known answers: id,entity or left_id,right_id,match."
    )
    decisions: Annotated[str | None, READS] = Field(
        None, description="Answers that always hold: left_id,right_id,match."
    )
    previous: Annotated[str | None, READS] = Field(
        None, description="For dedupe: an earlier result, whose cluster ids are kept."
    )
    index: str | None = Field(
        None, description="An entity index: a folder or s3:// prefix or, on the queue, a name."
    )
    ids: list[Annotated[str, Field(coerce_numbers_to_str=True)]] = Field(
        [], description="For remove: the ids of the rows."
    )
    changes: Annotated[str | None, WRITES] = Field(
        None, description="Where to list the merges and splits since the previous result."
    )
    golden: Annotated[str | None, WRITES] = Field(
        None, description="For dedupe: where to write one merged record per entity."
    )
    rules: dict[str, str] = Field({}, description="By column, how a golden value is chosen.")
    provenance: bool = Field(True, description="Whether golden records have the _from columns.")
    unique: Annotated[str | None, WRITES] = Field(
        None, description="For dedupe: where to write one original row per entity."
    )
    prefer: Texts = Field([], description="Which row is kept for unique, ahead of the fullest.")
    pairs: Annotated[str | None, READS] = Field(None, description="For links: score just these.")
    forms: Annotated[str | None, WRITES] = Field(
        None, description="For sources: where to list each form, with its action and fields."
    )
    fields: Annotated[str | None, WRITES] = Field(
        None, description="For sources: where to list the fields that a subject's forms share."
    )
    anchors: Annotated[str | None, READS] = Field(None, description="For align: known pairs.")
    top: int | None = Field(
        None, ge=1, le=100, description="For link and align: candidates per row."
    )
    model: Annotated[str | None, READS] = Field(None, description="A saved model to apply.")
    save_model: Annotated[str | None, WRITES] = Field(None, description="Where to save the model.")

    seed: int = Field(0, ge=0, lt=2**32, description="The seed of all sampling.")
    threads: int | None = Field(None, ge=1, le=1024, description="All cores unless given.")

    @classmethod
    def parse(cls, settings: Mapping[str, Any]) -> Self:
        """Validate, and raise a `SpecError` of one line."""
        try:
            return cls.model_validate(settings)
        except ValidationError as error:
            raise SpecError(first_problem(error)) from error

    def paths(self, mark: str) -> list[str]:
        """The files that the job `READS`, or those that it `WRITES`."""
        found: list[str] = []
        for value in self._marked(mark).values():
            found += value if isinstance(value, list) else [value]
        return found

    def with_paths(self, mark: str, move: Callable[[str], str]) -> Self:
        """The same job with those files somewhere else."""
        moved = {
            name: [move(path) for path in value] if isinstance(value, list) else move(value)
            for name, value in self._marked(mark).items()
        }
        return self.model_copy(update=moved)

    def _marked(self, mark: str) -> dict[str, Any]:
        fields = type(self).model_fields
        return {name: value for name, value in self if value and mark in fields[name].metadata}


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    setting = ".".join(map(str, problem["loc"]))
    message = problem["msg"].removeprefix("Value error, ")
    reason = "no such setting" if problem["type"] == "extra_forbidden" else message
    return f"{setting}: {reason}" if setting else reason
