"""One whole row for each entity, and what each input added to the list."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from onefold.files.table import Table
from onefold.master_data.survivorship import merit, parsed_rule, text_of
from onefold.toolkit.arrays import Ints, run_starts
from onefold.toolkit.text import fold

_PREFERENCES = ("first", "last", "newest", "oldest", "source")


def preferences(table: Table, prefer: Sequence[str]) -> list[Ints]:
    """Each row's merit under each preference that goes before completeness."""
    rules = [parsed_rule(text, table, _PREFERENCES) for text in prefer]
    places = np.arange(len(table.frame))
    plain = {"first": -places, "last": places}
    return [merit(rule, table) if rule.column else plain[rule.name] for rule in rules]


def kept_rows(table: Table, ids: Ints, by_id: Ints, prefer: Sequence[str]) -> Ints:
    """In the input's order. Ties go to the row with more cells filled, and then to the lower id."""
    rivals = np.flatnonzero(pl.Series(ids).is_duplicated().to_numpy())
    filled = np.zeros(len(ids), np.int64)
    for column in table.frame.drop(table.labelling):
        text = text_of(column[rivals])
        # Missing has only short spellings.
        present = column[rivals] if text is None else fold(text.str.strip_chars().str.head(40))
        filled[rivals] += present.is_not_null().to_numpy()
    merits = [*preferences(table, prefer), filled]
    order = by_id[np.lexsort((*(-merit[by_id] for merit in reversed(merits)), ids[by_id]))]
    return np.sort(order[run_starts(ids[order])])


def by_source(table: Table, ids: Ints) -> dict[str, dict[str, int]]:
    """The counts of a PRISMA diagram. A row is a duplicate if an earlier one is the same entity."""
    entity = pl.col("entity")
    rows = pl.DataFrame({"source": table.frame[str(table.source_column)], "entity": ids})
    rows = rows.with_columns(
        new=entity.is_first_distinct(), only=pl.col("source").n_unique().over(entity) == 1
    )
    counts = rows.group_by("source", maintain_order=True).agg(
        pl.len().alias("rows"),
        (~pl.col("new")).sum().alias("duplicates"),
        pl.col("new").sum().alias("remaining"),
        (pl.col("new") & pl.col("only")).sum().alias("only here"),
    )
    return {row.pop("source"): row for row in counts.iter_rows(named=True)}
