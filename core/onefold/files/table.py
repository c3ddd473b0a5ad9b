"""An input table together with the ids of its rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any

import polars as pl

from onefold.errors import InputError
from onefold.files import limits
from onefold.files.columns import distinct, plain
from onefold.files.content import name_of
from onefold.files.formats import flat
from onefold.files.frames import UNNAMED_INDEX
from onefold.files.metadata import NO_METADATA, Metadata
from onefold.files.read import read_with_metadata
from onefold.files.references.fields import details_among, standardised
from onefold.plugin.state import Stored


@dataclass(frozen=True)
class Table(Stored):
    """`frame` is exactly what was given. `labelling` names columns that are never evidence.

    `notes` tell the user how the input was read. Of several inputs read as one, `sizes` counts
    each one's rows, and `source_column` is added to name each row's input. Where their ids
    clash, `qualified_ids` stand in for them.
    """

    name: str
    frame: pl.DataFrame
    id_column: str | None
    labelling: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    sizes: tuple[int, ...] = ()
    source_column: str | None = None
    qualified_ids: pl.Series | None = None
    metadata: Metadata = NO_METADATA

    @property
    def ids(self) -> pl.Series:
        """What tells the rows apart: the id column or, without one, the row numbers from 1."""
        if self.qualified_ids is not None:
            return self.qualified_ids
        if self.id_column is None:
            return pl.int_range(1, len(self.frame) + 1, eager=True).alias("id")
        return self.frame[self.id_column]

    @property
    def source_of_row(self) -> pl.Series:
        """Each row's input, as its place among the inputs, from 0."""
        sizes = enumerate(self.sizes or (len(self.frame),))
        return pl.concat(pl.repeat(i, size, dtype=pl.Int32, eager=True) for i, size in sizes)

    def row_of(self, row_id: str) -> int:
        row = self.ids.cast(pl.String).index_of(row_id)
        if row is None:
            hint = "" if self.qualified_ids is None else f"; its ids are like {self.ids[0]!r}"
            raise InputError(f"{self.name} has no row with the id {row_id!r}{hint}")
        return row

    def with_results(self, *columns: pl.Series) -> pl.DataFrame:
        """Every row and column, then the results. A column with a result's name is renamed."""
        return self.frame.rename(self._giving_way(columns)).with_columns(*columns)

    def metadata_with(self, *columns: pl.Series) -> Metadata:
        """The metadata of `with_results`."""
        key: tuple[str, ...] = ()
        if self.id_column and not self.frame[self.id_column].has_nulls():
            qualified = self.qualified_ids is not None
            key = (self.id_column, *[str(self.source_column)] * qualified)
        return replace(self.metadata, key=key).renamed(self._giving_way(columns))

    def _giving_way(self, results: Sequence[pl.Series]) -> dict[str, str]:
        taken = (column.name for column in results if column.name in self.frame.columns)
        return {name: _unused(f"input_{name}", self.frame) for name in taken}


def load_table(source: Any, name: str, id_column: str | None) -> Table:
    """Read a table, and check that its ids tell its rows apart."""
    notes: list[str] = []
    frame, metadata = read_with_metadata(source, name, True, notes)
    name = name_of(name)
    found = find_column(id_column or "id", frame.columns)
    if id_column is not None and found is None:
        raise no_such_column(id_column, name, frame.columns)
    if found is not None:
        _check_ids(frame[found], name)
    unused = _earlier_results(frame.columns) | {found}
    labelling = tuple(c for c in frame.columns if c in unused or UNNAMED_INDEX.fullmatch(c))
    return Table(name, frame, found, labelling, tuple(notes), metadata=metadata)


def load_together(sources: Sequence[Any], names: Sequence[str], id_column: str | None) -> Table:
    """Several inputs as one table. Columns meet by name, whatever its case and spacing."""
    tables = [load_table(s, name, id_column) for s, name in zip(sources, names, strict=True)]
    if len(tables) == 1:
        return tables[0]
    name, notes = " + ".join(t.name for t in tables), [note for t in tables for note in t.notes]
    limits.check_rows(sum(len(table.frame) for table in tables), name)
    tables = _spelled_alike(references_alike(tables))
    frame = pl.concat(_typed_alike([table.frame for table in tables], notes), how="diagonal")
    labels = _short_names([table.name for table in tables])
    source = pl.concat(
        pl.repeat(label, len(table.frame), eager=True)
        for label, table in zip(labels, tables, strict=True)
    ).alias(distinct([*frame.columns, "source"])[-1])
    found = next((table.id_column for table in tables if table.id_column), None)
    qualified = None
    if found is None or frame[found].has_nulls() or _repeats(frame[found]):
        qualified = (source + ":" + pl.concat(t.ids.cast(pl.String) for t in tables)).alias("id")
    labelling = (*dict.fromkeys(c for table in tables for c in table.labelling), source.name)
    sizes = tuple(len(table.frame) for table in tables)
    frame = frame.with_columns(source)
    metadata = Metadata.stacked([table.metadata for table in tables], sizes)
    return Table(
        name, frame, found, labelling, tuple(notes), sizes, source.name, qualified, metadata
    )


def references_alike(tables: Sequence[Table]) -> list[Table]:
    """References from different kinds of file, under the same names."""
    references = any(t.metadata.details or t.metadata.in_originals for t in tables)
    if not references or all(t.frame.columns == tables[0].frame.columns for t in tables):
        return list(tables)
    return [table if table.metadata.in_originals else _as_references(table) for table in tables]


def _as_references(table: Table) -> Table:
    cells = standardised(flat(table.frame.drop(table.labelling)).cast(pl.String))
    if "title" not in cells:
        return table
    own = table.frame.select(table.labelling)
    frame = pl.DataFrame([*own, *cells.drop(own.columns, strict=False)])
    details, held = details_among(frame.columns), tuple(frame.columns)
    metadata = Metadata((), table.metadata.spreadsheet, {}, details, None, held)
    return replace(table, frame=frame, metadata=metadata)


def find_column(wanted: str, columns: Sequence[str]) -> str | None:
    """The column of that name or, failing that, of that name in another case or spacing."""
    if wanted in columns:
        return wanted
    return next((column for column in columns if plain(column) == plain(wanted)), None)


def no_such_column(column: str, name: str, columns: Sequence[str]) -> InputError:
    known = ", ".join(columns[:50]) + ", ..." * (len(columns) > 50)
    return InputError(f"{name} has no column {column!r} (it has: {known})")


def _earlier_results(columns: Sequence[str]) -> set[str]:
    """The columns that an earlier run added, which must not steer this one."""
    bare = {column: plain(column.replace("input_", "")) for column in columns}
    if "clusterid" not in bare.values():
        return set()
    return {column for column in columns if bare[column] in ("clusterid", "confidence")}


def _check_ids(ids: pl.Series, name: str) -> None:
    if ids.dtype.is_nested() or ids.dtype in (pl.Object, pl.Binary):
        raise InputError(f"{name}: the column {ids.name!r} holds {ids.dtype}, which is no id")
    advice = "rename the column if it does not tell rows apart"
    if ids.has_nulls():
        row = ids.is_null().arg_true()[0] + 1
        raise InputError(f"{name}: row {row} has no {ids.name}; {advice}")
    if _repeats(ids):
        repeated = ids.filter(ids.is_duplicated())[:1]
        first, second = (ids == repeated).arg_true()[:2] + 1
        raise InputError(
            f"{name}: rows {first} and {second} have the same id, {repeated[0]!r:.80}; {advice}"
        )


def _repeats(ids: pl.Series) -> bool:
    # Hashes are quicker to count than text.
    return ids.hash().n_unique() < len(ids) and ids.n_unique() < len(ids)


def _spelled_alike(tables: Sequence[Table]) -> list[Table]:
    """Each column under the name that the first input to have it gave it."""
    spellings: dict[str, str] = {}
    first_id = next((table.id_column for table in tables if table.id_column), None)
    alike = []
    for table in tables:
        own, changes = set(table.frame.columns), dict[str, str]()
        for column in table.frame.columns:
            first = spellings.setdefault(plain(column), column)
            first = first_id if first_id and column == table.id_column else first
            if first not in own:
                own.add(changes.setdefault(column, first))
        labelling = tuple(changes.get(column, column) for column in table.labelling)
        id_column = table.id_column and changes.get(table.id_column, table.id_column)
        frame, metadata = table.frame.rename(changes), table.metadata.renamed(changes)
        alike.append(Table(table.name, frame, id_column, labelling, metadata=metadata))
    return alike


def _typed_alike(frames: Sequence[pl.DataFrame], notes: list[str]) -> list[pl.DataFrame]:
    """A column whose type differs between the inputs becomes text, which holds any value."""
    types: dict[str, set[pl.DataType]] = {}
    for frame in frames:
        for column, dtype in frame.schema.items():
            types.setdefault(column, set()).add(dtype)
    mixed = [column for column, found in types.items() if len(found) > 1]
    if mixed:
        notes.append(f"read as text, since the inputs differ in their type: {', '.join(mixed)}")
    return [
        frame.with_columns(flat(frame.select(c for c in mixed if c in frame)).cast(pl.String))
        for frame in frames
    ]


def _short_names(names: Sequence[str]) -> list[str]:
    """File names, with only as many of their folders as tell them apart."""
    paths = [PurePath(name).parts for name in names]
    depths = range(1, max(map(len, paths)) + 1)
    depth = next(d for d in depths if len({path[-d:] for path in paths}) == len(set(paths)))
    return distinct("/".join(path[-depth:]) for path in paths)


def _unused(name: str, frame: pl.DataFrame) -> str:
    return _unused(f"input_{name}", frame) if name in frame.columns else name
