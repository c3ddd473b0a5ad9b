"""Tells a typo from another value. Rows of their own are often one digit or one letter apart."""

import numpy as np
import polars as pl

from onefold.plugin.fields import Field
from onefold.toolkit.arrays import Flags, Ints
from onefold.toolkit.dictionary import hashed_dictionary
from onefold.toolkit.strings import Strings
from onefold_auto.types.texts import Company

# The words in which any change makes another value: numbers, codes, numerals and abbreviations.
_EXACT = r"\S*\d\S*|\b\S{1,2}\b|\b[ivx]+\b"
_MISTYPED_FORM = "(?:{})$".format(
    "|".join(
        f"{form[:i]}.?{form[i + 1 :]}|{form[:i]}.{form[i:]}|{form}."
        for form in (" inc", " corp", " ltd", " llc", " plc", " gmbh", " corporation", " limited")
        for i in range(len(form))
    )
)


def one_typo(field: Field, left: Ints, right: Ints) -> Flags:
    """For pairs of unequal codes, whether one slip in an ordinary word parts the values."""
    typo = _within(1, field, left, right)
    typo[typo] = same_numbers(field, left[typo], right[typo])
    return typo


def miskeyed(field: Field, left: Ints, right: Ints) -> Flags:
    """Whether a slip within a number or a code parts the values: one has lost a digit, or has
    another letter before its end. Normalising a number may turn the slip into several edits."""
    near = _within(3, field, left, right) & (field.text.lengths(left) > 3)
    if near.any():
        both = field.values.gather(np.append(left[near], right[near]))
        digits = Strings.of(both.str.replace_all(r"\.0$|\D", ""))
        one, other = np.arange(len(both)).reshape(2, -1)
        edits, ends = digits.edits(one, other), both.str.tail(1)
        lettered = (edits == 0) & (ends[one] == ends[other]).to_numpy()
        lettered &= field.text.edits(left[near], right[near]) == 1
        near[near] = lettered | ((edits == 1) & (digits.lengths(one) != digits.lengths(other)))
    return near


def _within(edits: int, field: Field, left: Ints, right: Ints) -> Flags:
    near: Flags = np.abs(field.text.lengths(left) - field.text.lengths(right)) <= edits
    near[near] = field.text.edits(left[near], right[near]) <= edits
    return near


def stems(field: Field) -> Ints:
    """For each name that ends in a mistyped legal form, the code of the name without it, or -1.

    Normalising drops a legal form that is spelled right, so one typo there adds a whole word.
    """
    if not isinstance(field.type, Company):
        return np.full(len(field.values), -1, np.int32)
    bare = field.values.str.replace(_MISTYPED_FORM, "")
    _, codes = hashed_dictionary(pl.concat([field.values, bare]))
    own, cut = np.split(codes, 2)
    place = np.full(len(codes), -1, np.int32)
    place[own] = np.arange(len(own))
    return place[cut]


def same_numbers(field: Field, left: Ints, right: Ints) -> Flags:
    """Whether the values agree in the words that allow no slip."""
    if not len(left):
        return np.zeros(0, bool)
    exact = field.values.gather(np.append(left, right)).str.extract_all(_EXACT).list.join(" ")
    same: pl.Series = exact[: len(left)] == exact[len(left) :]
    return same.to_numpy()
