"""The ways in which a field of two rows can compare, from equal to different."""

import numpy as np

from onefold.plugin.data import Pairs
from onefold.plugin.fields import Field
from onefold.toolkit.arrays import Flags, Floats
from onefold_auto.types import AGREEMENT, PARTIAL, SAME, VARIANT
from onefold_auto.types.codes import Code
from onefold_auto.types.places import Address
from onefold_auto.types.texts import Text, is_text
from onefold_auto.typos import miskeyed, one_typo, same_numbers

GAP, MISKEYED = 0.5, 0.45
# A spelling that more records have than this is a value in its own right.
_MOST_HOLDERS = 2


def rare_spellings(holders: Floats) -> Flags:
    return holders <= _MOST_HOLDERS


def regrade(field: Field, rare: Flags, pairs: Pairs, similarity: Floats) -> None:
    """Make a typo a `VARIANT`, a value on one side only a `GAP`, a slip in a number or a code
    `MISKEYED`, and any other difference at most `PARTIAL`."""
    ones, others = field.codes[pairs.left], field.codes[pairs.right]
    unequal = np.flatnonzero((ones != others) & ((ones | others) >= 0))
    left, right = ones[unequal], others[unequal]
    # Lists that share only some of their items describe different events.
    similarity[unequal[similarity[unequal] == 1]] = PARTIAL
    typo = rare[left] | rare[right]
    grades = np.minimum(similarity[unequal], PARTIAL)
    if isinstance(field.type, Address):
        typo &= similarity[unequal] >= AGREEMENT
        typo[typo] = same_numbers(field, left[typo], right[typo])
    else:
        near = np.flatnonzero(typo)
        grades[near[miskeyed(field, left[near], right[near])]] = MISKEYED
        typo[typo] = one_typo(field, left[typo], right[typo])
    if isinstance(field.type, Code | Text):
        shortened = np.flatnonzero(similarity[unequal] >= np.float32(SAME))
        if is_text(field.type):
            ends = left[shortened], right[shortened]
            shortened = shortened[(rare[ends[0]] | rare[ends[1]]) & same_numbers(field, *ends)]
        typo[shortened], grades[shortened] = False, SAME
    similarity[unequal] = np.where(typo, VARIANT, grades)
    similarity[(ones < 0) != (others < 0)] = GAP
