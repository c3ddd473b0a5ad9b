"""The terms under which a row is counted and found. They depend on that row alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
import polars as pl

from onefold.files.table import Table
from onefold.index.postings import terms_of
from onefold.pairwise.rules import Rule
from onefold.plugin.data import Records
from onefold.plugin.fields import Field
from onefold.plugin.frozen import Postings
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Hashes, Ints, expand, offsets_of
from onefold.toolkit.dictionary import hashed_dictionary
from onefold.toolkit.grouping import grouping
from onefold.toolkit.hashing import text_hashes

# Each joint key costs eight bytes a row.
_JOINT_KEYS = 12
# A key that so few rows share finds all that it could find together with another.
_FEW = 3
_MOST_WORDS, _NAME_START, _WORD_START = 60, 3, 4
_SAMPLE = 20_000


def value_terms(field: str, hashes: Hashes) -> Hashes:
    return terms_of(f"value of {field}", hashes)


def featurizer_terms(hashes: Hashes) -> Hashes:
    return terms_of("featurizer", hashes)


def id_terms(ids: pl.Series) -> Hashes:
    return terms_of("id", text_hashes(ids))


def member_terms(clusters: Ints) -> Hashes:
    return terms_of("cluster", clusters)


def placeholder_terms(field: Field) -> Hashes:
    """For each row, the term that it gets if its value was dropped as a placeholder."""
    return terms_of(f"placeholder in {field.name}", _by_row(field, field.values))


def rule_postings(rules: Sequence[Rule], table: Table) -> Iterator[Postings]:
    """The keys by which the user's rules join rows."""
    for rule in (rule for rule in rules if rule.same):
        hashes = text_hashes(rule.keys(table))
        yield _held(terms_of(rule.name, hashes), hashes)


def content_terms(records: Records) -> Hashes:
    """One term for each row, which only identical rows share."""
    return _content([_by_row(field, field.values) for field in records.fields], records)


@dataclass(frozen=True)
class Keys(Stored):
    """A key is a field's value or one of its type's coarser keys, numbered in that order. `joint`
    are pairs of keys that are too common alone, and `wordy` names the fields of free text."""

    joint: list[tuple[int, int]]
    wordy: list[str]

    @classmethod
    def of(cls, records: Records) -> Self:
        keys = [(field, field.codes) for field in records.fields]
        for field in records.fields:
            coarse = (hashed_dictionary(key)[1] for key in field.type.keys(field.values))
            keys += [(field, np.append(codes, -1)[field.codes]) for codes in coarse]
        shared = [_sharers(codes) for _, codes in keys]
        # A key that most rows lack finds little, however rare its values.
        costs = [s / (np.mean(k[1] >= 0) + 1e-9) ** 2 for s, k in zip(shared, keys, strict=True)]
        joint = sorted(
            (costs[i] * costs[j], (i, j))
            for i, j in combinations(range(len(keys)), 2)
            if min(shared[i], shared[j]) > _FEW and i < len(records.fields)
            if keys[i][0] is not keys[j][0]
            if not keys[i][0].type.role == keys[j][0].type.role == "area"
        )
        wordy = [field.name for field in records.fields if _is_wordy(field)]
        return cls([pair for _, pair in joint[:_JOINT_KEYS]], wordy)

    def postings(self, records: Records, words: Postings | None) -> Iterator[Postings]:
        """Each part is sorted by row. `words` are the featurizer's own terms, if it has any."""
        keys = [_by_row(field, field.values) for field in records.fields]
        yield Postings(np.arange(len(records)), _content(keys, records))
        for field, hashes in zip(records.fields, keys, strict=True):
            yield _held(value_terms(field.name, hashes), hashes)
        keys += [_by_row(f, key) for f in records.fields for key in f.type.keys(f.values)]
        for one, other in ((keys[i], keys[j]) for i, j in self.joint):
            # A sum, so that a given name and a surname may have changed places.
            yield _held(terms_of("joint", one + other), np.minimum(one, other))
        for field in records.fields:
            if field.name in self.wordy:
                yield from _words(field, whole=words is None)
            elif field.type.role in ("given", "family"):
                starts = _by_row(field, field.values.str.head(_NAME_START))
                yield _held(terms_of(f"start of {field.name}", starts), starts)
        if words is not None:
            order = grouping(words.record)
            yield Postings(words.record[order], featurizer_terms(words.term[order]))


def _by_row(field: Field, by_value: pl.Series) -> Hashes:
    """Each row's hash, or zero if it has no value."""
    hashes: Hashes = np.append(text_hashes(by_value), np.uint64(0))[field.codes]
    return hashes


def _content(hashes: list[Hashes], records: Records) -> Hashes:
    content = np.zeros(len(records), np.uint64)
    for column in hashes:
        content = terms_of("content", content + column)
    return content


def _held(terms: Hashes, present: Hashes) -> Postings:
    rows = np.flatnonzero(present)
    return Postings(rows, terms[rows])


def _words(field: Field, whole: bool) -> Iterator[Postings]:
    """The starts of words, which outlive most typos, and perhaps the whole words."""
    split = field.values.str.split(" ").list.head(_MOST_WORDS).list.unique(maintain_order=True)
    words, sizes = split.explode(), np.append(split.list.len().to_numpy().astype(int), 0)
    row, place = expand(sizes[field.codes])
    at = offsets_of(sizes)[field.codes[row]] + place
    yield Postings(row, terms_of("start", text_hashes(words.str.head(_WORD_START)))[at])
    if whole:
        yield Postings(row, terms_of("word", text_hashes(words))[at])


def _sharers(codes: Ints) -> float:
    """How many rows hold a typical row's value."""
    held = codes[codes >= 0]
    return (
        float(np.median(np.bincount(held)[held[:: len(held) // _SAMPLE + 1]])) if len(held) else 0
    )


def _is_wordy(field: Field) -> bool:
    spaced = field.values.head(_SAMPLE).str.contains(" ", literal=True)
    role = field.type.role
    return role == "title" or (role in ("detail", "given") and 3 * spaced.sum() > len(spaced))
