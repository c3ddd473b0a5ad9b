"""The tasks that the prior for things is fitted on: public, resampled and invented."""

import random
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from onefold.toolkit.components import components
from tests.benchmarks.domains import invented
from tests.benchmarks.listings import Listings

FAMILIES = {
    "products": "cameras altosight-x4 pricerunner-electronics wdc-seen abt-buy amazon-google"
    " walmart-amazon",
    "organisations": "affiliations ror-crossref nyc-funding listings-sec nodup-sec-companies",
    "places": "restaurant chicago-childcare poi-hangzhou",
    "works": "cora refs-cytology refs-haematology cddb musicbrainz-20k dblp-acm dblp-scholar-part",
    "names": "fuzzy-joins",
}
# Sets that share rows are left out together.
FOLDS = (
    "cameras wdc-seen affiliations amazon-google restaurant cora musicbrainz-20k",
    "altosight-x4 ror-crossref abt-buy listings-sec nodup-sec-companies chicago-childcare"
    " refs-cytology refs-haematology",
    "pricerunner-electronics nyc-funding walmart-amazon fuzzy-joins fuzzy-joins-strangers cddb"
    " dblp-acm dblp-scholar-part poi-hangzhou",
)
INVENTED = ("companies", "places", "films", "products")
# Tasks of fuzzy-joins that nothing is fitted or chosen on.
UNSEEN = ("galaxy", "museum", "tournament")
_MOST_ROWS, _LISTINGS = 7000, 24


class Task(NamedTuple):
    """`tables` have an `entity` column. `weight` is the task's say beside the others'."""

    source: str
    family: str
    variant: str
    tables: list[pl.DataFrame]
    weight: float = 1.0


def tasks(data: Path) -> Iterator[Task]:
    for family, names in FAMILIES.items():
        for name in names.split():
            folders = sorted(truth.parent for truth in (data / name).glob("*/truth.csv"))
            for folder in [f for f in folders if f.name not in UNSEEN] or [data / name]:
                source = f"{name}/{folder.name}" if folders else name
                yield from _variants(Task(source, family, "", read(folder), 0.2 if folders else 1))
    for seed in range(_LISTINGS):
        world = Listings(seed)
        make = world.affiliations if seed % 4 == 0 else world.offers
        frame = make(world.choice([600, 2000, 4000]))
        yield from _variants(Task(make.__name__, "invented", f"{seed} ", [frame], 0.35))
    for kind in INVENTED:
        for size in (150, 1500):
            frame = invented(kind, size, 7).drop("id")
            yield from _variants(Task(kind, "invented", f"{size} ", [frame], 0.3))


def read(folder: Path) -> list[pl.DataFrame]:
    truth = pl.read_csv(folder / "truth.csv", infer_schema=False)
    if "entity" in truth.columns:
        rows = pl.read_csv(folder / "records.csv", infer_schema=False).join(truth, "id")
        return [rows.with_columns(pl.col("entity").rank("dense").cast(pl.Int64)).drop("id")]
    sides = [pl.read_csv(folder / f"{side}.csv", infer_schema=False) for side in ("left", "right")]
    ids = pl.Enum(pl.concat(["l" + sides[0]["id"], "r" + sides[1]["id"]]))
    ends = [
        (mark + truth[f"{side}_id"]).cast(ids).to_physical()
        for mark, side in zip("lr", ("left", "right"), strict=True)
    ]
    entity = components(*(end.to_numpy() for end in ends), sum(map(len, sides))).astype(np.int64)
    parts = np.split(entity, [len(sides[0])])
    return [
        side.drop("id").with_columns(entity=part) for side, part in zip(sides, parts, strict=True)
    ]


def _variants(task: Task) -> Iterator[Task]:
    """The task itself, with fewer duplicates, and as the other kind of job."""
    chance = random.Random(0)

    def made(variant: str, weight: float, *tables: pl.DataFrame) -> Task:
        return task._replace(
            variant=task.variant + variant, tables=list(tables), weight=task.weight * weight
        )

    def share(frame: pl.DataFrame, kept: float, salt: int) -> pl.Expr:
        entities = sorted(set(frame["entity"]))
        return pl.col("entity").is_in(
            random.Random(salt).sample(entities, round(kept * len(entities)))
        )

    tables = [t[chance.sample(range(len(t)), len(t))] for t in task.tables]
    first = pl.col("entity").is_first_distinct()
    if len(tables) == 1:
        rows = tables[0].filter(share(tables[0], min(_MOST_ROWS / len(tables[0]), 1), 0))
        yield made("whole", 1, rows)
        if rows["entity"].is_duplicated().any():
            yield made("single", 0.3, rows.filter(first))
            few = share(rows, 0.1, 1) & (pl.int_range(pl.len()).over("entity") < 3)
            yield made("thinned", 0.4, rows.filter(first | few))
            others = rows.filter(~first).filter(pl.int_range(pl.len()).over("entity") < 2)
            yield made("linked", 0.3, rows.filter(first).filter(share(rows, 0.7, 2)), others)
        return
    left, right = tables
    yield made("whole", 1, left, right)
    yield made("strangers", 0.5, left.filter(share(left, 0.5, 3)), right)
    if task.weight == 1 and len(set(left.columns) & set(right.columns)) > 1:
        rows = pl.concat([left, right], how="diagonal")
        yield made("stacked", 0.5, rows.filter(share(rows, min(_MOST_ROWS / len(rows), 1), 4)))
