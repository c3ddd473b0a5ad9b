"""Turns text into sparse vectors of character n-grams, which suit any script."""

import numpy as np
import polars as pl

from onefold.toolkit.arrays import Floats
from onefold.toolkit.idf import idf
from onefold.toolkit.points import Matrix, unit_rows
from onefold.toolkit.text import fold, words

WIDTH = 1 << 18


def words_per_cell(sample: pl.Series) -> float:
    if sample.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return 0.0
    counts = sample.cast(pl.String).str.count_matches(r"\p{Han}|[^\s\p{Han}]+")
    return int(counts.sum()) / len(sample)


def gram_counts(frame: pl.DataFrame) -> Matrix:
    """Each row's hashed 2- to 4-grams within words, with Chinese characters as words."""
    from sklearn.feature_extraction.text import HashingVectorizer

    cells = pl.DataFrame([words(fold(column.cast(pl.String))) for column in frame])
    text = cells.select(pl.concat_str(pl.all(), separator=" ", ignore_nulls=True)).to_series()
    hasher = HashingVectorizer(
        analyzer="char_wb",
        ngram_range=(2, 4),
        n_features=WIDTH,
        lowercase=False,
        alternate_sign=False,
        norm=None,
        dtype=np.float32,
    )
    return hasher.transform(text.fill_null("").str.replace_all(r"\p{Han}", " $0 "))


def gram_rarity(counts: Matrix) -> Floats:
    """The inverse document frequency of each n-gram."""
    rows = np.bincount(counts.indices, minlength=WIDTH)
    return idf(rows + 0.5, counts.shape[0] + 1).astype(np.float32)


def weighted(counts: Matrix, rarity: Floats) -> Matrix:
    counts.data = (1 + np.log(counts.data)) * rarity[counts.indices]
    return unit_rows(counts)
