"""The one file of an index that changes. It names all the others, so swapping it is the commit."""

import json
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, field_serializer

from onefold.errors import InputError
from onefold.index.place import STEM
from onefold.spec import JobSpec

FORMAT, VERSION = "onefold-index", 1
Stem = Annotated[str, Field(pattern=f"^{STEM}$")]


class Header(BaseModel):
    """How a table was read. `qualified` ids start with the name of the row's input."""

    model_config = ConfigDict(frozen=True)

    name: str
    columns: list[str]
    id_column: str | None
    labelling: tuple[str, ...]
    source_column: str | None
    qualified: bool
    spreadsheet: bool
    details: tuple[str, ...]
    in_originals: tuple[str, ...]


class Manifest(BaseModel):
    """`spec` is that of the job that fitted the stages, on `fitted_rows`. Since then,
    `changed_rows` have come, gone or been updated. `columns` say how each was read, and a link's
    right rows start at `split`."""

    model_config = ConfigDict(frozen=True)

    format: str = FORMAT
    version: int = VERSION
    generation: int = 0
    model: Stem | None = None
    weights: Stem | None = None
    segments: list[Stem] = []

    spec: JobSpec
    headers: list[Header]
    columns: dict[str, str]
    split: int | None
    rows: int
    entities: int
    last_id: int
    next_key: int
    fitted_rows: int
    changed_rows: int = 0

    @field_serializer("spec")
    def _settings_given(self, spec: JobSpec) -> dict[str, object]:
        return spec.model_dump(mode="json", exclude_defaults=True)

    @classmethod
    def parse(cls, content: bytes, name: str) -> Self:
        fields = json.loads(content)
        if not isinstance(fields, dict) or fields.get("format") != FORMAT:
            raise InputError(f"{name} is not a Onefold index")
        if (version := fields.get("version")) != VERSION:
            raise InputError(
                f"{name} is in index format {version}, and this Onefold reads format {VERSION}"
            )
        return cls.model_validate(fields)

    def outdates(self, file: str) -> bool:
        """A file of a generation to come may be that of a writer who has yet to commit."""
        return int(file.partition("-")[0]) <= self.generation and not self.names(file)

    def names(self, file: str) -> bool:
        stem, _, kind = file.partition(".")
        own = {"model": [self.model], "weights": [self.weights]}
        return stem in own.get(kind, self.segments)

    def changed(self, **fields: object) -> Self:
        return self.model_copy(update=fields)
