"""What a finished job returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from os import PathLike, fspath
from typing import Any, Literal

import polars as pl

from onefold.errors import OutputError, SpecError
from onefold.files.metadata import NO_METADATA, Metadata
from onefold.files.write import check_apart, write_table
from onefold.pipeline import html
from onefold.pipeline.explanation import Explanation


@dataclass(frozen=True)
class Derived:
    """A further table of a result. `rows` are the input's rows that it has, if they are whole."""

    frame: pl.DataFrame
    metadata: Metadata = NO_METADATA
    rows: pl.Series | None = None

    def write(self, path: str) -> None:
        write_table(self.frame, path, self.metadata)


@dataclass(frozen=True)
class Result:
    """`frame` is the output table, and `summary` is JSON that holds no record's contents.

    The summary has `counts` (label: figure), `stages` (kind: name and package) and, as a job sees
    fit, `columns` (how each was read), `notes` (lines for the user) and `reports` (by stage).
    `files` writes any further outputs of the spec, each given its path. `inputs` are the paths
    that the job read. `derived` works out further tables on demand. `rows` has the input's row
    behind each of the frame's, and `pandas` are the inputs that came from there.
    """

    frame: pl.DataFrame
    summary: dict[str, Any]
    explainer: Callable[[str, str], Explanation] | None = field(default=None, repr=False)
    files: dict[str, Callable[[str], None]] = field(default_factory=dict, repr=False)
    metadata: Metadata = field(default=NO_METADATA, repr=False)
    inputs: tuple[str, ...] = field(default=(), repr=False)
    derived: dict[str, Callable[[], Derived]] = field(default_factory=dict, repr=False)
    rows: pl.Series | None = field(default=None, repr=False)
    pandas: tuple[Any, ...] = field(default=(), repr=False)

    @property
    def unique(self) -> pl.DataFrame:
        """One original row for each entity: the most complete, unless `prefer` says otherwise."""
        return self._derived("unique").frame

    @property
    def golden(self) -> pl.DataFrame:
        """One merged record for each entity, by the job's `rules`."""
        return self._derived("golden").frame

    @property
    def changes(self) -> pl.DataFrame:
        """The entities that merged, split, came or went since the `previous` result."""
        return self._derived("changes").frame

    def to_pandas(self, table: Literal["frame", "unique", "golden", "changes"] = "frame") -> Any:
        """Rows that came from pandas have their index again; in a link, that of the left row."""
        chosen = Derived(self.frame, rows=self.rows) if table == "frame" else self._derived(table)
        frame = chosen.frame.to_pandas()
        if not self.pandas or chosen.rows is None or chosen.rows.has_nulls():
            return frame
        first, *others = self.pandas
        index = first.index.append([other.index for other in others]) if others else first.index
        # An index with a name was read as a column.
        levels = [name for name in index.names if name not in getattr(first, "columns", ())]
        return frame.drop(columns=levels, errors="ignore").set_axis(index[chosen.rows.to_numpy()])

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

    def _derived(self, name: str) -> Derived:
        if name not in self.derived:
            job = "a dedupe with a previous result" if name == "changes" else "a dedupe"
            raise SpecError(f"only {job} has {name!r}")
        return self.derived[name]()

    def _repr_html_(self) -> str:
        return html.result_view(self.frame, self.summary)
