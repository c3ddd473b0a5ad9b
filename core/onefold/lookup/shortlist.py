"""The few records that share the rarest values and words with a record from outside."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from onefold.plugin.data import Records
from onefold.plugin.fields import Field
from onefold.toolkit.arrays import Floats, Ints, expand, offsets_of, run_starts
from onefold.toolkit.dictionary import hashed_dictionary
from onefold.toolkit.grouping import grouping
from onefold.toolkit.idf import smooth_idf
from onefold.toolkit.lookup import Lookup

# Postings read for one record. The shortest list may be longer, since there is nothing better.
_BUDGET, _LONGEST_LIST = 2_000, 20_000
_MOST_WORDS, _START = 60, 3
_WORDY = ("given", "family", "title", "detail")


class _Postings:
    """The holders of each term, which must be given in order, and stay so."""

    def __init__(self, holder: Ints, term: Ints, terms: int) -> None:
        holder, term = holder[term >= 0], term[term >= 0]
        self.holders = holder[grouping(term)].astype(np.int32)
        self.offsets = offsets_of(np.bincount(term, minlength=terms))

    def __getitem__(self, term: int) -> Ints:
        return self.holders[self.offsets[term] : self.offsets[term + 1]]


class _Words:
    """A field's words, and their starts, which outlive a typo."""

    def __init__(self, field: Field) -> None:
        split = [_terms(value) for value in field.values]
        flat = pl.Series([term for terms in split for term in terms], dtype=pl.String)
        vocabulary, numbers = hashed_dictionary(flat)
        sizes = np.array([*map(len, split), 0])
        record, place = expand(sizes[field.codes])
        terms = numbers[offsets_of(sizes)[field.codes[record]] + place]
        self.lookup, self.postings = Lookup(vocabulary), _Postings(record, terms, len(vocabulary))

    def lists(self, value: str) -> Iterator[Ints]:
        places = map(self.lookup.place, _terms(value))
        return (self.postings[place] for place in places if place is not None)


def _terms(value: str) -> list[str]:
    words = value.split()[:_MOST_WORDS]
    return list(dict.fromkeys([*words, *(word[:_START] + " " for word in words)]))


class Shortlist:
    def __init__(self, records: Records) -> None:
        everyone, fields = np.arange(len(records)), records.fields
        self._places = {field.name: place for place, field in enumerate(fields)}
        self._codes = np.stack([field.codes for field in fields], axis=1)
        self._postings = {f.name: _Postings(everyone, f.codes, len(f.values)) for f in fields}
        self._words = {f.name: _Words(f) for f in fields if f.type.role in _WORDY}

    def best(self, values: Mapping[str, str], codes: Mapping[str, int], count: int) -> Ints:
        """Walks the shortest lists, and ranks their records by how rare all they share is."""
        whole = {name: self._postings[name][code] for name, code in codes.items()}
        # The words of a name add little once the name itself is known.
        partial = [
            holders
            for name, words in self._words.items()
            if name in values and (name not in codes or " " in values[name])
            for holders in words.lists(values[name])
            if len(holders)
        ]
        found = _walked([*whole.values(), *partial])
        wanted, weights = np.full(len(self._places), -2, np.int32), np.zeros(len(self._places))
        for name, holders in whole.items():
            wanted[self._places[name]] = codes[name]
            weights[self._places[name]] = self._rarity(holders)
        scores: Floats = np.einsum("rf,f->r", self._codes.take(found, axis=0) == wanted, weights)
        for holders in partial:
            held = holders.take(holders.searchsorted(found), mode="clip") == found
            scores += held * (self._rarity(holders) / 2)
        return found[np.argsort(-scores, kind="stable")[:count]]

    def _rarity(self, holders: Ints) -> float:
        return float(smooth_idf(np.array(len(holders)), len(self._codes)))


def _walked(lists: list[Ints]) -> Ints:
    """The records of as many lists as the budget allows, each once and in order."""
    taken: list[Ints] = [np.empty(0, np.int32)]
    spent = 0
    for holders in sorted(lists, key=len):
        if spent + len(holders) > (_BUDGET if spent > _BUDGET // 100 else _LONGEST_LIST) and spent:
            break
        taken.append(holders[:_LONGEST_LIST])
        spent += len(holders)
    found = np.sort(np.concatenate(taken))
    return found[run_starts(found)]
