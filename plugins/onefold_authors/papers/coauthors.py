"""Each authorship's co-authors, weighted by how much sharing one of them says."""

import numpy as np
import polars as pl
from scipy import sparse

from onefold.toolkit.arrays import Floats
from onefold.toolkit.hashing import text_hashes
from onefold.toolkit.vectors import Vectors
from onefold_authors.papers.mentions import Mentions

# Of a longer list, the same pseudo-random few are kept on every paper, so that cost stays linear.
MOST_COAUTHORS = 40


def coauthor_rows(mentions: Mentions, wanted: pl.DataFrame, rarity: Floats) -> pl.DataFrame:
    """`row` of `wanted`, the co-author's `key`, and the `rarity` of the name as it is written.

    "A. Jones" gets the key of "Alice Jones" if no other A. Jones wrote with anyone of the block.
    """
    names = pl.DataFrame(
        {
            "short": [f"{name.first[:1]} {name.surname}" for name in mentions.names],
            "key": [f"{name.first} {name.surname}" for name in mentions.names],
            "rarity": rarity,
        }
    ).with_columns(variant=pl.int_range(pl.len(), dtype=pl.Int32))
    everyone = mentions.everyone.join(names, "variant")
    drawn = everyone.sort(pl.Series(text_hashes(everyone["short"])), "variant", "author_index")
    kept = drawn.filter(pl.int_range(pl.len()).over("paper") <= MOST_COAUTHORS)
    rows = wanted.select("row", "block", "paper", own="author_index").join(kept, "paper")
    full = pl.col("key").filter(pl.col("key") != pl.col("short"))
    rows = rows.filter(pl.col("own") != pl.col("author_index"))
    sole = rows.group_by("block", "short").agg(full=full.first(), count=full.n_unique())
    rows = rows.join(sole.filter(count=1), ["block", "short"], "left")
    rows = rows.select("row", key=pl.coalesce("full", "key"), rarity="rarity")
    return rows.group_by("row", "key").agg(pl.col("rarity").max()).sort("row", "key")


def coauthor_vectors(rows: pl.DataFrame, size: int) -> Vectors:
    """The longer the list of authors, the likelier it is to hold any one name by chance."""
    row = rows["row"].to_numpy().astype(np.int64)
    surprise = rows["rarity"].to_numpy() - np.log(np.bincount(row)[row])
    term = rows["key"].rank("dense").to_numpy().astype(np.int64)
    shape = (size, int(term.max(initial=0)) + 1)
    return Vectors.from_matrix(sparse.coo_array((np.sqrt(surprise.clip(0.1)), (row, term)), shape))
