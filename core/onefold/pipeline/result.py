"""What a finished job returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from os import PathLike, fspath
from typing import Any

import polars as pl

from onefold.errors import OutputError, SpecError
from onefold.files.metadata import NO_METADATA, Metadata
from onefold.files.write import check_apart, write_table
from onefold.pipeline.explanation import Explanation


@dataclass(frozen=True)
class Result:
    """`frame` is the output table, and `summary` is JSON that holds no record's contents.

    The summary has `counts` (label: figure), `stages` (kind: name and package) and, as a job sees
    fit, `columns` (how each was read), `notes` (lines for the user) and `reports` (by stage).
    `files` writes any further outputs of the spec, each given its path. `inputs` are the paths
    that the job read.
    """

    frame: pl.DataFrame
    summary: dict[str, Any]
    explainer: Callable[[str, str], Explanation] | None = field(default=None, repr=False)
    files: dict[str, Callable[[str], None]] = field(default_factory=dict, repr=False)
    metadata: Metadata = field(default=NO_METADATA, repr=False)
    inputs: tuple[str, ...] = field(default=(), repr=False)

    def write(self, path: str | PathLike[str]) -> None:
        """Write the table, whole or not at all, in the format that the extension names."""
        if not isinstance(path, str | PathLike):
            raise OutputError(f"cannot write to a {type(path).__name__}: give a path or a URL")
        check_apart(fspath(path), self.inputs)
        write_table(self.frame, fspath(path), self.metadata)

    def explain(self, one_id: object, other_id: object) -> Explanation:
        """Why two rows did or did not match, field by field."""
        if self.explainer is None:
            raise SpecError("this kind of job has no pairs to explain")
        return self.explainer(str(one_id), str(other_id))
