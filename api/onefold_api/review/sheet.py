"""A job's output, as pages of groups: its clusters, or its links with a row for each side."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, Literal

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from onefold.errors import InputError
from onefold.files.formats import flat
from onefold.toolkit.arrays import Flags, Floats, Ints, offsets_of
from onefold_api.review.histogram import Bar, score_bars, size_bars

MOST_COLUMNS = 60
LONGEST_CELL = 1000
_MOST_MEMBERS = 50


class Outline(BaseModel):
    kind: Literal["clusters", "links"]
    columns: list[str]
    more_columns: int = Field(description="Columns of the result that are not shown.")
    scores: list[Bar] = Field(description="Each group's lowest confidence, or its probability.")
    sizes: list[Bar]


class Choice(BaseModel):
    """Which groups to show. A lower bound is included, and an upper one is not."""

    order: Literal["doubt", "size", "file"] = "doubt"
    search: str = Field("", max_length=200, description="Words that one row must all hold.")
    min_size: int = Field(1, ge=1, le=2**31)
    below_size: int = Field(2**31, ge=1, le=2**31)
    min_score: float = Field(0, ge=0, le=1)
    below_score: float = Field(2, ge=0, le=2)
    offset: int = Field(0, ge=0, le=2**31)
    limit: int = Field(20, ge=1, le=100)


class Member(BaseModel):
    row: int = Field(description="Its place in the result, from 0.")
    score: float
    cells: list[str | None]


class Group(BaseModel):
    """Of a large cluster, `members` holds the surest row and then the least sure ones."""

    name: str
    size: int
    score: float
    members: list[Member]


class Groups(BaseModel):
    total: int
    groups: list[Group]


class Sheet(ABC):
    """`group_of_row` numbers the groups from 0, in the order of the file.

    `verdicts` picks the columns that the job added to the inputs' own.
    """

    kind: Literal["clusters", "links"]
    verdicts: pl.selectors.Selector
    columns: list[str]

    def __init__(self, frame: pl.DataFrame, group_of_row: Ints, row_scores: Floats) -> None:
        self.frame, self.group_of_row, self.row_scores = frame, group_of_row, row_scores
        self.sizes = np.bincount(group_of_row)
        self.scores = np.ones(len(self.sizes))
        np.minimum.at(self.scores, group_of_row, row_scores)
        self._orders: dict[str, Ints] = {"file": np.arange(len(self.sizes))}

    def outline(self) -> Outline:
        return Outline(
            kind=self.kind,
            columns=self.columns[:MOST_COLUMNS],
            more_columns=len(self.columns[MOST_COLUMNS:]),
            scores=score_bars(self.scores),
            sizes=size_bars(self.sizes) if self.kind == "clusters" else [],
        )

    def groups(self, choice: Choice) -> Groups:
        order = self._order(choice.order)
        chosen = order[self._fitting(choice)[order]]
        page = chosen[choice.offset :][: choice.limit].tolist()
        return Groups(total=len(chosen), groups=[self.group(number) for number in page])

    @abstractmethod
    def group(self, number: int) -> Group: ...

    def _order(self, name: str) -> Ints:
        if name not in self._orders:
            keys = pl.DataFrame({"doubt": self.scores, "size": -self.sizes})
            ranked = keys.select(pl.arg_sort_by(name, maintain_order=True))
            self._orders[name] = ranked.to_series().to_numpy()
        return self._orders[name]

    def _fitting(self, choice: Choice) -> Flags:
        fits = (self.sizes >= choice.min_size) & (self.sizes < choice.below_size)
        fits &= (self.scores >= choice.min_score) & (self.scores < choice.below_score)
        if words := choice.search.lower().split():
            rows = self._text
            for word in words:
                rows = rows.filter(pl.col("text").str.contains(word, literal=True))
            fits &= np.bincount(rows["group"].to_numpy(), minlength=len(fits)) > 0
        return fits

    @cached_property
    def _text(self) -> pl.DataFrame:
        cells = as_text(self.frame.drop("confidence", "probability", strict=False))
        text = pl.concat_str(pl.all(), separator=" ", ignore_nulls=True).str.to_lowercase()
        return cells.select(text=text).with_columns(group=self.group_of_row)


class ClusterSheet(Sheet):
    kind = "clusters"
    verdicts = pl.selectors.matches("^(input_)?(cluster_id|confidence|last_cluster_id)$")

    def __init__(self, frame: pl.DataFrame) -> None:
        name, row = pl.col("cluster_id"), pl.col("index")
        # A row whose cluster someone has blanked stands alone.
        first = pl.when(name.is_null()).then(row).otherwise(row.min().over(name))
        firsts = frame.select(name).with_row_index().select(first).to_series().to_numpy()
        numbers = np.cumsum(firsts == np.arange(len(frame)), dtype=np.int32)[firsts] - 1
        super().__init__(frame, numbers, _scores(frame["confidence"]))
        self.columns = [name for name in frame.columns if name not in ("cluster_id", "confidence")]

    def rows_of(self, number: int) -> Ints:
        rows, starts = self._by_group
        return rows[starts[number] : starts[number + 1]]

    @cached_property
    def _by_group(self) -> tuple[Ints, Ints]:
        return pl.Series(self.group_of_row).arg_sort().to_numpy(), offsets_of(self.sizes)

    def group(self, number: int) -> Group:
        rows = np.sort(self.rows_of(number))
        rows = rows[np.argsort(-self.row_scores[rows], kind="stable")]
        shown = [int(rows[0]), *rows[1:][1 - _MOST_MEMBERS :].tolist()]
        cells = cells_of(self.frame[shown], self.columns)
        members = [
            Member(row=row, score=self.row_scores[row], cells=own)
            for row, own in zip(shown, cells, strict=True)
        ]
        name = as_text(self.frame[shown[:1], ["cluster_id"]]).item() or ""
        return Group(name=name, size=len(rows), score=self.scores[number], members=members)


class LinkSheet(Sheet):
    kind = "links"
    verdicts = pl.selectors.matches("^(left_id|right_id|probability|rank|match)$")

    def __init__(self, frame: pl.DataFrame) -> None:
        # A row with no partner has no pair to judge.
        frame = frame.drop_nulls(["left_id", "right_id"])
        super().__init__(frame, np.arange(len(frame)), _scores(frame["probability"]))
        self.sizes *= 2
        parts = (name.partition("_") for name in frame.columns)
        self.columns = [*{name: 0 for side, _, name in parts if side in ("left", "right")}]

    def group(self, number: int) -> Group:
        row, score = self.frame[number], self.scores[number]
        sides = ([f"{side}_{name}" for name in self.columns] for side in ("left", "right"))
        members = [Member(row=number, score=score, cells=cells_of(row, side)[0]) for side in sides]
        name = ", ".join(f"{key} {row[key].item()}" for key in ("rank", "match") if key in row)
        return Group(name=name, size=2, score=score, members=members)


def kind_of(columns: list[str]) -> type[ClusterSheet | LinkSheet] | None:
    """Which sort of result has these columns, if any."""
    if {"cluster_id", "confidence"} <= set(columns):
        return ClusterSheet
    return LinkSheet if {"left_id", "right_id", "probability"} <= set(columns) else None


def sheet_of(frame: pl.DataFrame) -> Sheet:
    if kind := kind_of(frame.columns):
        return kind(frame)
    raise InputError("the result has neither clusters nor links")


def as_text(frame: pl.DataFrame) -> pl.DataFrame:
    return flat(frame).cast(pl.String)


def cells_of(rows: pl.DataFrame, columns: list[str]) -> list[list[Any]]:
    """The rows' cells as text of a length that a page can show. A missing column is empty."""
    return [
        [shortened(row.get(name)) for name in columns[:MOST_COLUMNS]]
        for row in as_text(rows).iter_rows(named=True)
    ]


def shortened(text: str | None) -> str | None:
    return f"{text[:LONGEST_CELL]}…" if text and len(text) > LONGEST_CELL else text


def _scores(column: pl.Series) -> Floats:
    if column.dtype == pl.String:
        column = column.str.replace(",", ".", literal=True)
    return column.cast(pl.Float64, strict=False).fill_nan(0).fill_null(0).clip(0, 1).to_numpy()
