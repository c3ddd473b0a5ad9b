"""A person's "same" and "different", closed under transitivity.

Chains are followed by id, so a = b and b = c still bind a to c once the row b is gone.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from onefold.errors import InputError
from onefold.files.content import name_of
from onefold.files.ids import rows_of
from onefold.files.labels import read_answers
from onefold.files.table import Table
from onefold.pairwise.decided_rows import cell_columns, for_today
from onefold.plugin.data import Pairs
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Ints
from onefold.toolkit.components import components

_LONGEST_CHAIN_SHOWN = 12


@dataclass(frozen=True)
class Decisions(Stored):
    """`group` has a number for each row that a decision names, shared by those decided the same,
    and -1 for the rest. `apart` are the sorted pairs of groups that differ, and `pairs` are the
    pairs of rows that were judged. `by_cells` says that the file gave the rows' cells too."""

    group: Ints
    apart: Pairs
    pairs: Pairs
    notes: tuple[str, ...] = ()
    by_cells: bool = False

    def of(self, pairs: Pairs) -> Ints:
        """1 for the same, 0 for different and -1 where the decisions do not say."""
        one, other = self.group[pairs.left], self.group[pairs.right]
        named = np.flatnonzero((one >= 0) & (other >= 0))
        groups = Pairs.of(one[named], other[named])
        different = np.isin(groups.packed(), self.apart.packed())
        answers = np.full(len(pairs), -1, np.int8)
        answers[named] = np.select([groups.left == groups.right, different], [1, 0], -1)
        return answers

    def for_records(self, record_of_row: Ints) -> Decisions:
        """The same between records, none of which may stand for rows of two groups."""
        rows = np.flatnonzero(self.group >= 0)
        group = np.full(record_of_row.max() + 1, -1, np.int32)
        group[record_of_row[rows]] = self.group[rows]
        pairs = Pairs.of(record_of_row[self.pairs.left], record_of_row[self.pairs.right])
        return replace(self, group=group, pairs=pairs[pairs.left != pairs.right].distinct())


def read_decisions(
    source: Any, name: str, tables: Sequence[Table], rivals: Sequence[tuple[Ints, str]] = ()
) -> Decisions:
    """Read `left_id,right_id,match`, and refuse a contradiction.

    Each of `rivals` is some rows of which no two can be one entity, and the reason.
    """
    given, name = read_answers(source, name), name_of(name)
    graph = _Graph.of(for_today(given, name, tables), tables)
    same = graph.same
    group_of_node = components(graph.left[same], graph.right[same], len(graph.ids))
    apart = Pairs.of(group_of_node[graph.left], group_of_node[graph.right])
    if len(broken := np.flatnonzero(~same & (apart.left == apart.right))):
        edge = int(broken[0])
        reason = f"row {graph.lines[edge]} says that they differ"
        raise graph.contradiction(name, graph.left[edge], graph.right[edge], reason)
    present = np.flatnonzero(graph.rows >= 0)
    if len(graph.ids) and not len(present):
        raise InputError(f"{name}: none of its ids, such as {graph.ids[0]!r}, is in the input")
    for rows, reason in rivals:
        nodes = present[np.isin(graph.rows[present], rows)]
        nodes = nodes[np.argsort(group_of_node[nodes], kind="stable")]
        if len(twice := np.flatnonzero(np.diff(group_of_node[nodes]) == 0)):
            raise graph.contradiction(name, nodes[twice[0]], nodes[twice[0] + 1], reason)
    group = np.full(sum(len(table.frame) for table in tables), -1, np.int32)
    group[graph.rows[present]] = group_of_node[present]
    pairs = Pairs.of(graph.rows[graph.left], graph.rows[graph.right])
    by_cells = bool(cell_columns(given, "left", tables[0]))
    apart, pairs = apart[~same].distinct(), pairs[pairs.left >= 0]
    return Decisions(group, apart, pairs, graph.notes(name), by_cells)


@dataclass(frozen=True)
class _Graph:
    """A node for each id, with its row or -1, and an edge for each line of the file."""

    ids: pl.Series
    rows: Ints
    left: Ints
    right: Ints
    same: Any
    lines: Ints

    @classmethod
    def of(cls, answers: pl.DataFrame, tables: Sequence[Table]) -> _Graph:
        ends = pl.concat(
            answers.select(side=pl.lit(side), id=column)
            for side, column in ((0, "left_id"), (len(tables) - 1, "right_id"))
        )
        nodes = ends.unique().sort("side", "id").with_row_index("node")
        numbers = ends.join(nodes, ["side", "id"], maintain_order="left")["node"].to_numpy()
        found = [rows_of(nodes.filter(side=i)["id"], table) for i, table in enumerate(tables)]
        found[1:] = [np.where(rows < 0, -1, rows + len(tables[0].frame)) for rows in found[1:]]
        left, right = np.split(numbers.astype(np.int32), 2)
        same, lines = answers["match"].to_numpy() == 1, answers["row"].to_numpy()
        return cls(nodes["id"], np.concatenate(found), left, right, same, lines)

    def notes(self, name: str) -> tuple[str, ...]:
        gone = self.ids.filter(self.rows < 0)
        return (
            (f"Ids of {name} that no row has: {len(gone):,}, such as {gone[0]!r}.",)
            if len(gone)
            else ()
        )

    def contradiction(self, name: str, one: int, other: int, reason: str) -> InputError:
        steps = [
            f"{self.ids[int(self.left[edge])]!r} = {self.ids[int(self.right[edge])]!r}"
            f" (row {self.lines[edge]})"
            for edge in self._chain(int(one), int(other))
        ]
        if len(steps) > _LONGEST_CHAIN_SHOWN:
            steps[_LONGEST_CHAIN_SHOWN - 1 : -1] = [f"{len(steps) - _LONGEST_CHAIN_SHOWN:,} more"]
        ends = f"{self.ids[int(one)]!r} and {self.ids[int(other)]!r}"
        cause = ", ".join(steps) or "their id"
        return InputError(f"{name} cannot hold: {ends} are the same by {cause}, but {reason}")

    def _chain(self, start: int, end: int) -> list[int]:
        """The fewest "same" edges that lead from one node to another."""
        import networkx

        graph = networkx.Graph()
        graph.add_node(start)
        for edge in np.flatnonzero(self.same).tolist():
            graph.add_edge(int(self.left[edge]), int(self.right[edge]), number=edge)
        path = networkx.shortest_path(graph, start, end)
        return [graph.edges[step]["number"] for step in networkx.utils.pairwise(path)]
