"""Each record as a bag of words, whatever fields they came from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from onefold.plugin.fields import Field
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Ints, expand, offsets_of
from onefold.toolkit.text import UNSPACED, where

_MOST_WORDS = 60
_TWO_CHARACTERS = f"{UNSPACED} {UNSPACED}"


@dataclass(frozen=True)
class Bags(Stored):
    """Record `r` has `words[offsets[r]:offsets[r + 1]]`, each from the field in `fields`."""

    offsets: Ints
    words: Ints
    fields: Ints
    vocabulary: pl.Series


def _with_bigrams(texts: pl.Series) -> pl.Series:
    """Scripts without spaces come as single characters, whose order would be lost in a bag."""
    doubled = texts.str.replace_all(UNSPACED, "$0$0").str.extract_all(_TWO_CHARACTERS)
    bigrams = doubled.list.eval(pl.element().str.replace(" ", "", literal=True)).list.join(" ")
    return texts + " " + bigrams


def bags_of(fields: Sequence[Field]) -> Bags:
    """Each distinct value is split once. A word counts once in a field."""
    texts = pl.concat([field.values for field in fields])
    texts = where(texts, texts.str.contains(_TWO_CHARACTERS), _with_bigrams)
    split = texts.str.split(" ").list.head(_MOST_WORDS)
    split = split.list.unique(maintain_order=True)
    flat = split.explode().drop_nulls()
    vocabulary = flat.unique().sort()
    numbers = flat.cast(pl.Enum(vocabulary)).to_physical().to_numpy().astype(np.int32)
    sizes = np.append(split.list.len().to_numpy().astype(int), 0)
    firsts = offsets_of(np.array([len(field.values) for field in fields]))
    values = np.stack(
        [np.where(f.codes < 0, -1, f.codes + firsts[i]) for i, f in enumerate(fields)], axis=1
    )
    cell, place = expand(sizes[values].ravel())
    words = numbers[offsets_of(sizes)[values.ravel()[cell]] + place]
    offsets = offsets_of(sizes[values].sum(axis=1))
    return Bags(offsets, words, (cell % len(fields)).astype(np.int16), vocabulary)
