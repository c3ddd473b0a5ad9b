"""Field types, and the columns that they read."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.strings import Strings

Role = Literal["own", "given", "birth", "sex", "family", "home", "area", "title", "detail", "none"]


@dataclass(frozen=True)
class Column:
    """What a field type sees of a column in order to recognise it.

    `words` are those of the header. `sample` holds up to a thousand of the filled cells, folded
    to lower case, and `distinct` is the share of them that differ. A column that `counts_rows`
    holds each of a range of integers once.
    """

    words: frozenset[str]
    sample: pl.Series
    distinct: float
    counts_rows: bool = False

    def named(self, *words: str) -> bool:
        return not self.words.isdisjoint(words)

    def share(self, pattern: str) -> float:
        """The share of the sample in which a regular expression is found."""
        return int(self.sample.str.contains(pattern).sum()) / max(len(self.sample), 1)


class FieldType(Stored, ABC):
    """A kind of column. It owns how its values are recognised, normalised, keyed and compared.

    `role` says who else may share a value (see docs/plugins.md); the role "none" is no evidence.
    `chance` is how often two strangers agree, for tables too small to show it. A `personal`
    value belongs to one entity or a few, so one that a crowd holds is a placeholder. A `wordy`
    value is words with single spaces between, which join the search and comparison by text, as
    those of a "title" always do.
    """

    role: ClassVar[Role] = "detail"
    chance: ClassVar[float] = 0.01
    personal: ClassVar[bool] = False
    wordy: ClassVar[bool] = False

    @abstractmethod
    def recognise(self, column: Column) -> float:
        """From 0 to 1, how well the column fits. The best fit gets the column."""

    def normalise(self, values: pl.Series) -> pl.Series:
        """One spelling for each meaning, given folded text; null where a value says nothing."""
        return values

    def reconcile(self, values: pl.Series) -> pl.Series:
        """Respell the distinct normalised values of all sides, where only all of them together
        show that two mean the same. Return `values` itself if nothing changes."""
        return values

    def keys(self, values: pl.Series) -> list[pl.Series]:
        """Blocking keys coarser than the normalised values, which are a key already."""
        return []

    def numbers(self, values: pl.Series) -> NDArray[Any]:
        """Whatever `compare` needs to know of each normalised value, worked out once."""
        return np.empty(0)

    @abstractmethod
    def compare(self, field: Field, left: Ints, right: Ints) -> Floats:
        """The similarity, from 0 to 1, of each pair of unequal codes; NaN if unknown."""


@dataclass(frozen=True)
class Field(Stored):
    """A normalised column. `codes[record]` indexes the distinct `values`, or is -1 when missing.

    `text` is `values` again, laid out for kernels, and `numbers` is what the type made of them.
    """

    name: str
    type: FieldType
    codes: Ints
    values: pl.Series
    text: Strings
    numbers: NDArray[Any]

    @classmethod
    def of(cls, name: str, field_type: FieldType, codes: Ints, values: pl.Series) -> Self:
        return cls(name, field_type, codes, values, Strings.of(values), field_type.numbers(values))
