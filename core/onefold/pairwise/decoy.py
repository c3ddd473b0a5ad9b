"""A scrambled copy of the table, in which every match is chance."""

import copy
from dataclasses import replace

import numpy as np
import polars as pl

from onefold.pairwise.scorer import Scorer
from onefold.plugin.data import Pairs, Records
from onefold.plugin.fields import Field
from onefold.plugin.stages import Blocker
from onefold.toolkit.dictionary import hashed_dictionary

# The decoy has this many records, and one more for every so many of the table's, up to the most.
_FEWEST, _EVERY, _MOST = 600, 50, 6000
# Fewer matches than this are too few to scale up.
_TELLING = 5


def matches_by_chance(
    records: Records, blocker: Blocker, scorer: Scorer, least: float, seed: int
) -> float:
    """How many pairs would have at least this probability if the whole table were scrambled.
    `blocker` is not yet fitted."""
    random = np.random.default_rng(seed)
    sides = np.split(np.arange(len(records)), [records.split] if records.split else [])
    size = min(_FEWEST + len(records) // _EVERY, _MOST) // len(sides)
    sides = [side[:size] for side in sides]
    fields = tuple(_scrambled(field, sides, records, random) for field in records.fields)
    split = records.split and len(sides[0])
    decoy = replace(records, size=sum(map(len, sides)), fields=fields, split=split)
    featurizer = copy.copy(scorer.featurizer)
    blocker.fit(decoy)
    featurizer.fit(decoy)
    pairs = Pairs.joined([blocker.candidates(decoy, i) for i in range(blocker.passes())]).distinct()
    matched = int((replace(scorer, featurizer=featurizer).score(decoy, pairs) >= least).sum())
    return matched * records.possible_pairs / decoy.possible_pairs if matched >= _TELLING else 0


def _scrambled(
    field: Field, sides: list[np.ndarray], records: Records, random: np.random.Generator
) -> Field:
    """Each side's values in another order. The name's words are dealt out again by position,
    since a whole name would match its duplicate in any row."""
    codes = np.concatenate([random.permutation(field.codes[side]) for side in sides])
    texts = field.values.gather(pl.Series(codes).replace(-1, None))
    if records.survey and field.name == records.survey.subject:
        texts = _dealt(texts, random)
    values, codes = hashed_dictionary(texts)
    return Field.of(field.name, field.type, codes, values)


def _dealt(texts: pl.Series, random: np.random.Generator) -> pl.Series:
    words = texts.str.split(" ").to_frame("word").with_row_index("row").explode("word")
    words = words.with_columns(
        place=pl.int_range(pl.len()).over("row"), lot=random.random(len(words))
    )
    dealt = words.select("row", pl.col("word").sort_by("lot").over("place"))
    joined = dealt.group_by("row", maintain_order=True).agg(pl.col("word").str.join(" "))["word"]
    return joined.replace("", None)
