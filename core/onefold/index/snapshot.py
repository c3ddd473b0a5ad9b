"""An index at one moment. Reading some rows costs the same however many there are."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from onefold.errors import InputError
from onefold.files.formulas import without_escapes
from onefold.files.metadata import Metadata
from onefold.files.table import Table
from onefold.index import keys
from onefold.index.arrow import Arrays, frame_of
from onefold.index.manifest import Manifest
from onefold.index.postings import Lists, packed
from onefold.index.segment import CELLS, NUMBERS, ORIGINAL, Segment, clusters_of
from onefold.index.stages import Stages
from onefold.plugin.data import Pairs, ScoredPairs
from onefold.plugin.frozen import Postings
from onefold.toolkit.arrays import Flags, Floats, Hashes, Ints, expand

type Rows = Ints | Sequence[int]
# The numbers that a row may have, each with its value for a new row: its key, the group of its
# decisions, the entity of its label, and the bits of its clean input.
ANNOTATIONS = {"key": -1, "group": -1, "entity": -1, "sources": 0}


@dataclass(frozen=True)
class Snapshot:
    """Rows are numbered through the segments. `weights` are the featurizer's, sorted by `term`."""

    manifest: Manifest
    stages: Stages
    weights: Arrays
    segments: tuple[Segment, ...]

    def plus(self, segment: Segment) -> Snapshot:
        return replace(self, segments=(*self.segments, segment))

    @property
    def end(self) -> int:
        return self.segments[-1].end

    @cached_property
    def dead(self) -> Flags:
        """By row, and false for one more, which a look-up takes."""
        dead = np.zeros(self.end + 1, bool)
        for segment in self.segments:
            dead[segment.dead] = True
        return dead

    def has(self, column: str) -> bool:
        return bool(self.segments[0].rows.schema.get_field_index(column) >= 0)

    @property
    def numbered(self) -> list[str]:
        """The columns that have a workbook's numbers."""
        stored = self.segments[0].rows.column_names
        return [name.removeprefix(NUMBERS) for name in stored if name.startswith(NUMBERS)]

    def alive(self) -> Ints:
        """All the rows, in the order in which they were first added."""
        rows = np.flatnonzero(~self.dead[:-1])
        return rows[np.argsort(self.column("key", rows), kind="stable")]

    def take(self, rows: Rows, columns: Sequence[str], prefix: str = "") -> pl.DataFrame:
        rows, names = np.asarray(rows, np.int64), [prefix + name for name in columns]
        frames, places = list[pl.DataFrame](), []
        for segment in self.segments:
            inside = np.flatnonzero((rows >= segment.start) & (rows < segment.end))
            if len(inside) or not (len(rows) or frames):
                own = rows[inside] - segment.start
                whole = len(own) == len(segment.rows) and (np.diff(own) == 1).all()
                frames.append(frame_of(segment.rows.select(names), None if whole else own))
                places.append(inside)
        frame = pl.concat(frames, how="vertical_relaxed") if len(frames) > 1 else frames[0]
        if (np.diff(order := np.concatenate(places)) < 0).any():
            frame = frame[np.argsort(order)]
        frame.columns = list(columns)
        return frame

    def column(self, name: str, rows: Rows) -> Ints:
        return self.take(rows, [name]).to_series().to_numpy()

    def ids(self, rows: Rows) -> pl.Series:
        return self.take(rows, ["id"]).to_series()

    def cells(self, rows: Rows, side: int = 0) -> pl.DataFrame:
        return self.take(rows, self.manifest.headers[side].columns, CELLS[side])

    def table(self, rows: Ints, side: int = 0) -> Table:
        header, numbered = self.manifest.headers[side], self.numbered
        numbers = self.take(rows, numbered, NUMBERS).to_dict() if numbered else {}
        originals = self.take(rows, [ORIGINAL]).to_series() if self.has(ORIGINAL) else None
        return Table(
            header.name,
            self.cells(rows, side),
            header.id_column,
            header.labelling,
            source_column=header.source_column,
            qualified_ids=self.ids(rows) if header.qualified else None,
            metadata=Metadata(
                (), header.spreadsheet, numbers, header.details, originals, header.in_originals
            ),
        )

    def exported(self, rows: Ints) -> Table:
        """Rows with no id get a column of their numbers, once their places no longer tell those."""
        table = self.table(rows)
        if table.id_column or np.array_equal(
            self.column("key", rows), np.arange(self.manifest.fitted_rows)
        ):
            return table
        ids = self.ids(rows) if table.qualified_ids is not None else self.ids(rows).cast(pl.Int64)
        frame, labelling = table.frame.with_columns(ids), (*table.labelling, "id")
        return replace(table, frame=frame, id_column="id", labelling=labelling)

    def with_clusters(self, rows: Ints, cluster: Ints) -> Snapshot:
        """The same rows in other clusters, such as those of a result that someone has edited."""
        members = packed([Postings(rows, keys.member_terms(cluster))], 0)
        clusters = clusters_of(rows, cluster, self.clusters(rows)[1])
        return self.plus(replace(self.next_segment(), postings=members, clusters=clusters))

    def next_segment(self) -> Segment:
        """An empty one."""
        return Segment(self.end, self.segments[0].rows.slice(0, 0), packed([], 0))

    def sides(self, rows: Ints) -> list[Ints]:
        """Sorted rows, by table."""
        split = self.manifest.split
        return [rows] if split is None else np.split(rows, rows.searchsorted([split]))

    def clusters(self, rows: Ints) -> tuple[Ints, Floats]:
        """Each row's cluster id and confidence."""
        cluster, confidence = np.full(len(rows), -1), np.zeros(len(rows))
        rows = rows.astype(np.int32)
        for log in (s.clusters for s in self.segments if len(s.clusters["row"])):
            at = log["row"].searchsorted(rows).clip(max=len(log["row"]) - 1)
            found = np.flatnonzero(log["row"][at] == rows)
            cluster[found], confidence[found] = (
                log["cluster"][at[found]],
                log["confidence"][at[found]],
            )
        return cluster, confidence

    def lists(self, terms: Hashes) -> list[Lists]:
        return [Lists.of(segment.postings, terms, self.dead) for segment in self.segments]

    def counts(self, terms: Hashes) -> Floats:
        return np.sum([lists.counted for lists in self.lists(terms)], axis=0, dtype=float)

    def holders(self, terms: Hashes, dead_too: bool = False) -> tuple[Ints, Ints]:
        """Each posting of these terms: the term's place, and the row."""
        found = self.lists(terms)
        place = np.concatenate([expand(lists.size)[0] for lists in found])
        rows = np.concatenate([lists.rows(lists.size) for lists in found])
        kept = ~self.dead[rows] | dead_too
        return place[kept], rows[kept]

    def members(self, clusters: Ints) -> Ints:
        """The sorted rows of these clusters."""
        rows = np.unique(self.holders(keys.member_terms(clusters))[1])
        return rows[np.isin(self.clusters(rows)[0], clusters)]

    def rows_of(self, ids: pl.Series) -> Ints:
        """Each id's row, or -1."""
        place, rows = self.holders(keys.id_terms(ids))
        right = (self.ids(rows) == ids[place]).to_numpy()
        found = np.full(len(ids), -1)
        found[place[right]] = rows[right]
        return found

    def named_rows(self, ids: Sequence[object], name: str) -> Ints:
        """The rows that a user names, perhaps as a CSV result spells their ids."""
        texts = pl.Series([str(one) for one in ids], dtype=pl.String)
        rows = self.rows_of(texts)
        rows = np.where(rows < 0, self.rows_of(without_escapes(texts)), rows)
        for lost in texts.filter(rows < 0):
            raise InputError(f"{name} has no row with the id {lost!r:.80}")
        return rows

    def pairs(self, among: Ints | None = None) -> ScoredPairs:
        """The scored pairs between some rows, or all that are alive, each at its latest score."""
        parts = []
        for stored in (segment.pairs for segment in reversed(self.segments)):
            scored = ScoredPairs(Pairs(stored["left"], stored["right"]), stored["probability"])
            if among is not None:
                wanted = among.astype(np.int32)
                low, high = (stored["left"].searchsorted(wanted, s) for s in ("left", "right"))
                run, place = expand(high - low)
                scored = scored[low[run] + place]
                scored = scored[np.isin(scored.pairs.right, wanted)]
            parts.append(scored[~(self.dead[scored.pairs.left] | self.dead[scored.pairs.right])])
        scored = ScoredPairs.joined(parts)
        return (
            scored[np.unique(scored.pairs.packed(), return_index=True)[1]] if parts[1:] else scored
        )
