"""Weighs down the records of a large entity, so that its values do not seem common."""

import numpy as np

from onefold.plugin.data import Pairs
from onefold.toolkit.arrays import Floats, Ints, expand, offsets_of
from onefold.toolkit.grouping import grouping
from onefold_auto.layout import Part
from onefold_auto.similarity import similarity
from onefold_auto.types import CLOSE

_SAMPLED_RECORDS, _SAMPLED_VALUES, _PAIRS_EACH = 50_000, 300, 8
# An entity of this many records or more counts as the smaller number.
_LARGE, COUNTS_AS = 60, 4
# How far beyond chance a value's holders must agree in the name, and in all the other fields.
_ALIKE = 0.6


def record_weights(parts: list[Part]) -> Floats | None:
    """None if no entity is large."""
    sizes = None
    for part in parts:
        if part.role not in ("area", "sex") and len(values := _held_by_one_entity(part, parts)):
            counts = np.zeros(len(part.field.values) + 1)
            counts[values] = np.bincount(part.field.codes + 1)[values + 1]
            own = counts[part.field.codes]
            sizes = own if sizes is None else np.maximum(sizes, own)
    return None if sizes is None else COUNTS_AS / np.maximum(sizes, COUNTS_AS)


def _held_by_one_entity(key: Part, parts: list[Part]) -> Ints:
    """The common values whose holders are alike in the other fields too."""
    codes = key.field.codes[:_SAMPLED_RECORDS] + 1
    counts = np.bincount(codes)
    least = max(_LARGE * len(codes) // len(key.field.codes), _PAIRS_EACH + 1)
    common = np.flatnonzero(counts[1:] >= least) + 1
    others = [part for part in parts if part is not key]
    if not (len(common) and others):
        return common[:0]
    value, place = expand(np.full(len(common), _PAIRS_EACH))
    order, start = grouping(codes), offsets_of(counts)[common[value]] + place
    pairs = Pairs.of(order[start], order[start + 1])
    strangers = Pairs.of(np.arange(len(codes) - 1)[:500], np.arange(1, len(codes))[:500])
    gained, possible = np.zeros((2, 2, len(common)))
    for part in others:
        alike, chance = (similarity(part.field, some) for some in (pairs, strangers))
        expected, known = (chance >= CLOSE).sum() / ((chance >= 0).sum() + 1), alike >= 0
        for test in range(1 + (part.role in ("given", "title"))):
            gained[test] += np.bincount(value, known * ((alike >= CLOSE) - expected))
            possible[test] += np.bincount(value, known * (1 - expected))
    one = (gained >= _ALIKE * possible).all(axis=0) & (possible[0] >= 0.75 * _PAIRS_EACH)
    values: Ints = common[one] - 1
    return values
