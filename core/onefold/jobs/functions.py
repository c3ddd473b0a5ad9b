"""`onefold.dedupe` and `onefold.link`, with their settings spelled out for editors and `help`."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal

from onefold.pipeline.local import call, keywords
from onefold.pipeline.result import Result
from onefold.plugin.data import Cardinality

type Place = str | PathLike[str]
type Columns = str | Sequence[str]


def dedupe(
    *inputs: Any,
    output: Place | None = None,
    entity: str | None = None,
    id: str | None = None,
    ignore: Columns | None = None,
    use: Columns | None = None,
    pair: Mapping[str, Columns] | Columns | None = None,
    types: Mapping[str, str] | None = None,
    same_if: str | Sequence[Columns] | None = None,
    apart_if: Columns | None = None,
    threshold: float | None = None,
    clean: Sequence[int] | None = None,
    labels: Any = None,
    decisions: Any = None,
    index: Place | None = None,
    previous: Any = None,
    changes: Place | None = None,
    unique: Place | None = None,
    prefer: Columns | None = None,
    golden: Place | None = None,
    rules: Mapping[str, str] | None = None,
    provenance: bool = True,
    model: Place | None = None,
    save_model: Place | None = None,
    method: str = "auto",
    **settings: Any,
) -> Result:
    """Find the rows that are the same thing.

    Args:
        inputs: Paths or URLs; polars, pandas or Arrow tables; a Series or a list of strings;
            or `(connection, query)`. Several are read as one table.
        output: Where to write the result. The extension picks the format.
        entity: What a row stands for: person, household, organisation, place, product, work or
            event. Inferred unless given.
        id: The id column, if it is not named id.
        ignore: Columns that are no evidence.
        use: The only columns that are evidence.
        pair: Columns of different inputs that hold one field, as in `{"name": "full_name"}`.
        types: Field types by column, in place of the inferred ones.
        same_if: Rows that are equal in a column are one entity. `["email", "name,dob"]` is two
            rules, the second on two columns together.
        apart_if: Rows that differ in any of these columns are never one entity.
        threshold: The probability that a match needs; 0.5 unless given.
        clean: The inputs, counted from 1, that have no duplicates.
        labels: Known answers to learn from: `id,entity` or `left_id,right_id,match`.
        decisions: Answers that always hold: `left_id,right_id,match`.
        index: A folder in which to keep an entity index, which rows can later join and leave.
        previous: An earlier `Result`, its frame or its file, whose cluster ids are kept.
        changes: Where to write `Result.changes`.
        unique: Where to write `Result.unique`.
        prefer: The row that `unique` keeps, ahead of the most complete: first, last,
            newest:COLUMN, oldest:COLUMN, source or source:COLUMN=A,B.
        golden: Where to write `Result.golden`.
        rules: By column, how a golden value is chosen: common, longest, min, max, sum, all,
            newest:COLUMN, oldest:COLUMN, source or source:COLUMN=A,B.
        provenance: Whether golden records name the row that gave each value.
        model: A saved model to apply instead of learning.
        save_model: Where to save what was learned.
        method: A preset of stages; see `onefold plugins`.
        settings: The other fields of `JobSpec`, such as `encoding`, `options` and `threads`.

    Returns:
        A result whose `frame` has every row as given, with its `cluster_id` and `confidence`.
    """
    return call("dedupe", inputs, keywords(locals()))


def link(
    left: Any,
    right: Any,
    *,
    output: Place | None = None,
    keep: Literal["left", "right", "all"] | None = None,
    top: int | None = None,
    cardinality: Cardinality = "auto",
    entity: str | None = None,
    id: str | None = None,
    ignore: Columns | None = None,
    use: Columns | None = None,
    pair: Mapping[str, Columns] | Columns | None = None,
    types: Mapping[str, str] | None = None,
    same_if: str | Sequence[Columns] | None = None,
    apart_if: Columns | None = None,
    threshold: float | None = None,
    labels: Any = None,
    decisions: Any = None,
    pairs: Any = None,
    model: Place | None = None,
    save_model: Place | None = None,
    method: str = "auto",
    **settings: Any,
) -> Result:
    """Pair the rows of two tables that are the same thing.

    Args:
        left, right: Anything that `dedupe` takes as an input.
        keep: Whose rows are listed even if they have no partner.
        top: List this many candidates for each row, sure or not, with `rank` and `match`.
        cardinality: How many left rows go with how many right rows. Inferred unless given.
        pair: Left columns and their right ones, as in `{"name": ["first", "last"]}`.
        pairs: Score just these `left_id,right_id` pairs.

    The other arguments are those of `dedupe`.

    Returns:
        A result whose `frame` has `left_id`, `right_id`, `probability` and both sides' columns.
    """
    return call("link", (left, right), keywords(locals()))
