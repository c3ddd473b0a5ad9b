"""Cells that hold several values."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np
import polars as pl

from onefold.plugin.fields import Field
from onefold.toolkit.arrays import Flags, Floats, Ints, expand, offsets_of
from onefold.toolkit.dictionary import hashed_dictionary
from onefold_auto.similarity import similarity_of_codes
from onefold_auto.types.spelling import Spelled

# Stands between the items of a normalised list.
SEPARATOR = " ; "
# Two lists cost the product of their lengths to compare.
_MOST_ITEMS = 8
_VALUES_PER_LOOK_UP = 100


class Listed(Spelled):
    """A value, or a list of them. Two lists are as alike as their closest items."""

    # A pattern that every list has, and that is quick to look for.
    list_hint: ClassVar[str] = "[;|]"

    @abstractmethod
    def split(self, values: pl.Series) -> pl.Series:
        """The items of each cell that has the hint."""

    @abstractmethod
    def normalise_items(self, items: pl.Series) -> pl.Series:
        """As `normalise`, for single values."""

    def normalise(self, values: pl.Series) -> pl.Series:
        places = values.str.contains(self.list_hint).arg_true()
        if not len(places):
            return self.normalise_items(values)
        cells = self.split(values[places]).list.head(_MOST_ITEMS)
        items = pl.DataFrame({"place": places, "item": cells}).explode("item")
        plain = values.clone().scatter(places, None)
        both = self.normalise_items(pl.concat([plain, items["item"].str.strip_chars()]))
        lists = (
            items.with_columns(item=both[len(values) :])
            .filter(pl.col("item") != "")
            .group_by("place")
            .agg(pl.col("item").unique().sort().str.join(SEPARATOR))
            .sort("place")
        )
        return both[: len(values)].scatter(lists["place"], lists["item"])

    def numbers(self, values: pl.Series) -> Flags:
        """Whether each value is a list."""
        return values.str.contains(";", literal=True).to_numpy()

    def compare(self, field: Field, left: Ints, right: Ints) -> Floats:
        similarity = super().compare(field, left, right)
        # Most fields have no list, and one scan of the values costs less than many look-ups.
        if len(left) * _VALUES_PER_LOOK_UP > len(field.numbers) and not field.numbers.any():
            return similarity
        lists = np.flatnonzero(field.numbers[left] | field.numbers[right])
        if len(lists):
            similarity[lists] = _closest_items(field, left[lists], right[lists])
        return similarity


def _closest_items(field: Field, left: Ints, right: Ints) -> Floats:
    """For each pair of codes, the highest similarity between an item of each."""
    codes, places = np.unique(np.append(left, right), return_inverse=True)
    lists = field.values.gather(codes).str.split(SEPARATOR)
    values, items = hashed_dictionary(lists.explode())
    sizes = lists.list.len().to_numpy().astype(int)
    starts, (one, other) = offsets_of(sizes), np.split(places, 2)
    pair, place = expand(sizes[one] * sizes[other])
    rows, columns = np.divmod(place, sizes[other][pair])
    similarity = similarity_of_codes(
        Field.of(field.name, field.type, items, values),
        items[starts[one][pair] + rows],
        items[starts[other][pair] + columns],
    )
    return np.maximum.reduceat(similarity, np.flatnonzero(place == 0))


def split_where(values: pl.Series, listed: pl.Series, separators: str) -> pl.Series:
    """The items of the `listed` cells, and each other cell whole."""
    marked = values.str.replace_all(separators, "\0").zip_with(listed, values)
    return marked.str.split("\0")


def has_lists(field: Field) -> bool:
    return isinstance(field.type, Listed) and bool(field.numbers.any())
