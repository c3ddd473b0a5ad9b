"""`honest FOLDER…`: what becomes of tables that have no duplicates, and of copies planted there."""

import random
import sys
from pathlib import Path

import polars as pl

import onefold
from tests.invented import mistyped, table


def kept(frame):
    return onefold.dedupe(frame).summary["counts"]["entities"] / len(frame)


def planted(frame, chance):
    """F1 once 3% of the rows come again with one typo."""
    rows = frame.with_row_index("entity").to_dicts()
    both = table(
        rows + [mistyped(row, chance) for row in chance.sample(rows, len(rows) * 3 // 100)]
    )
    return onefold.evaluate(onefold.dedupe(both.drop("entity")), both["id", "entity"])["f1"]


def main():
    print("set: rows kept; with numbered headers; of 300 rows; F1 on planted copies")
    for folder in map(Path, sys.argv[1:]):
        frame = pl.read_csv(folder / "records.csv", infer_schema=False).drop("id")
        numbered = frame.rename({name: f"column_{i}" for i, name in enumerate(frame.columns, 1)})
        shares = [kept(frame), kept(numbered), kept(frame.sample(300, seed=0))]
        print(folder.name, *(f"{x:.4f}" for x in (*shares, planted(frame, random.Random(0)))))


if __name__ == "__main__":
    main()
