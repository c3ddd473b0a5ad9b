"""Scores a result against the truth."""

from os import PathLike
from typing import Any

import polars as pl

from onefold.errors import InputError
from onefold.files.read import read_table
from onefold.files.table import Table, load_table, no_such_column
from onefold.pipeline.result import Result

_LINK = ["left_id", "right_id"]


def evaluate(
    result: Any, truth: Any, id: str | None = None, per_domain: bool | None = None
) -> dict[str, float]:
    """Pairwise precision, recall and F1; for clusters also B-cubed, F-measure and entropy.

    The truth is `id,entity` for clusters, and `left_id,right_id` with an optional `match` for
    links. Clusters are scored on the rows that the truth names. `per_domain` adds
    "f_measure/ENTITY" and "entropy/ENTITY" for each entity, and is the default for sources.
    """
    found, found_name = _source(result, "the result")
    true, true_name = _source(truth, "the truth")
    true = read_table(true, true_name)
    if "left_id" in true.columns:
        links = read_table(found, found_name, rows_needed=False)
        return _link_scores(_links(links, found_name), _links(true, true_name))
    table = load_table(found, found_name, id)
    rows = _labels(load_table(true, true_name, id if id in true.columns else None), "entity")
    rows = rows.join(_labels(table, "cluster_id"), "id", "left")
    if len(lost := rows.filter(pl.col("cluster_id").is_null())):
        raise InputError(f"{found_name} has no cluster for the id {lost['id'][0]!r}")
    if (rows := rows.drop_nulls("entity")).is_empty():
        raise InputError(f"{true_name} names no entity")
    if per_domain is None:
        per_domain = "top_terms" in table.frame.columns
    return _cluster_scores(rows) | _domain_scores(rows, per_domain)


def _source(source: Any, role: str) -> tuple[Any, str]:
    if isinstance(source, str | PathLike):
        return source, str(source)
    return source.frame if isinstance(source, Result) else source, role


def _labels(table: Table, label: str) -> pl.DataFrame:
    if label not in table.frame.columns:
        raise no_such_column(label, table.name, table.frame.columns)
    return pl.DataFrame({"id": table.ids, label: table.frame[label]}).cast(pl.String)


def _links(frame: pl.DataFrame, name: str) -> pl.DataFrame:
    if lacking := [column for column in _LINK if column not in frame.columns]:
        raise no_such_column(lacking[0], name, frame.columns)
    if "match" in frame.columns:
        frame = frame.filter(pl.col("match").cast(pl.String).str.contains(r"(?i)^(1|true|yes)"))
    return frame.select(_LINK).cast(pl.String).unique()


def _link_scores(found: pl.DataFrame, true: pl.DataFrame) -> dict[str, float]:
    return _counted(len(found.join(true, _LINK)), len(found), len(true))


def _cluster_scores(rows: pl.DataFrame) -> dict[str, float]:
    sizes = rows.select(
        both=pl.len().over("entity", "cluster_id"),
        found=pl.len().over("cluster_id"),
        true=pl.len().over("entity"),
    )
    both, found, true = (column.to_numpy().astype(float) for column in sizes)
    pairwise = _counted((both - 1).sum(), (found - 1).sum(), (true - 1).sum())
    cubed = _scores((both / found).mean(), (both / true).mean())
    return pairwise | {f"b_cubed_{name}": value for name, value in cubed.items()}


def _domain_scores(rows: pl.DataFrame, each: bool) -> dict[str, float]:
    """An entity's F-measure and entropy are those of the cluster that gives it the best F.

    Overall, F-measure is averaged over entities and entropy (in nats) over clusters, by size.
    """
    both = pl.col("len").cast(pl.Float64)
    true, found = both.sum().over("entity"), both.sum().over("cluster_id")
    cells = rows.group_by("entity", "cluster_id").len().sort("entity", "cluster_id")
    cells = cells.with_columns(
        true=true, found=found, f=2 * both / (true + found), surprise=both * (found / both).log()
    ).with_columns(entropy=pl.col("surprise").sum().over("cluster_id") / pl.col("found"))
    best = cells.sort("entity", -pl.col("f"), "entropy")
    best = best.unique("entity", keep="first", maintain_order=True)
    scores = {
        "f_measure": float((best["f"] * best["true"]).sum()) / len(rows),
        "entropy": float(cells["surprise"].sum()) / len(rows),
    }
    for entity, f, entropy in best.select("entity", "f", "entropy").rows() if each else ():
        scores |= {f"f_measure/{entity}": f, f"entropy/{entity}": entropy}
    return scores


def _counted(hits: float, found: float, true: float) -> dict[str, float]:
    return _scores(hits / found if found else 1.0, hits / true if true else 1.0)


def _scores(precision: float, recall: float) -> dict[str, float]:
    f1 = 2 * precision * recall / (precision + recall) if precision + recall else 0.0
    return {"precision": float(precision), "recall": float(recall), "f1": float(f1)}
