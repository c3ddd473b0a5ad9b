"""Pairs of records with one name, and what they show about the other fields."""

from functools import cache, cached_property

import numpy as np

from onefold.plugin.data import Pairs, Records
from onefold.plugin.fields import Field
from onefold.toolkit.arrays import Flags, Floats, Ints, mix, run_starts
from onefold_auto.similarity import holders, similarity
from onefold_auto.survey.subject import name_codes
from onefold_auto.types import CLOSE

_NAMES_SAMPLED, _RECORDS_SAMPLED, _PAIRS_KEPT, _RANDOM_PAIRS = 20_000, 100_000, 2000, 1000
# A value confirms a name if at most this many times as many records hold it.
_RARE = 4
# Agreement this far from chance towards perfect is too slight to be of use.
_SLIGHT = 0.1
# There must be enough pairs to show agreement that is this far from chance.
_DETECTABLE = 0.3
_STANDARD_ERRORS = 2.5


class Namesakes:
    """`pairs` has a few for each name, so that common names do not drown the rest.

    `prevalence` is the share of names that several records have, and `repeats` the share of
    records whose name another on their side has. In a link, `excess` is how many times more names
    the sides share than repeat within one.
    """

    def __init__(self, records: Records, names: list[Field]) -> None:
        self.names, self._random = names, records.random_pairs(_RANDOM_PAIRS, 0)
        codes = name_codes(names)
        variety = min(len(records), int(np.prod([len(name.values) for name in names])))
        chosen = np.flatnonzero(codes >= 0)
        if (stride := variety // _NAMES_SAMPLED) > 1:
            hashes = mix(np.zeros(len(chosen), np.uint64), codes[chosen])
            chosen = chosen[hashes < np.uint64(2**64 // stride)]
        chosen = chosen[:: len(chosen) // _RECORDS_SAMPLED + 1]
        order = chosen[np.argsort(codes[chosen], kind="stable")]
        starts = run_starts(codes[order])
        run = np.cumsum(starts) - 1
        sizes, place = np.bincount(run)[run], np.arange(len(run)) - np.flatnonzero(starts)[run]
        right = order >= (records.split or 0)
        across = ~starts & run_starts(right)
        within = ~starts & ~across
        repeated = within | np.roll(within, -1)
        sides = [right] if records.split is None else [~right, right]
        self.repeats = float(min(repeated[side].sum() / max(side.sum(), 1) for side in sides))
        self.excess = across.sum() / (min((within & side).sum() for side in sides) + 1)
        self.prevalence = (~starts & (place == 1)).sum() / max(starts.sum(), 1)
        enough = max(_PAIRS_KEPT // max(int(starts.sum()), 1), 2)
        later = np.flatnonzero(within & (place <= enough) if records.split is None else across)
        later = later[:: len(later) // _PAIRS_KEPT + 1]
        self.pairs, self._sizes = Pairs.of(order[later - 1], order[later]), sizes[later]
        self._rows = (self._sizes - 1) / np.bincount(run[later])[run[later]]
        self._fields = {field.name: field for field in records.fields}
        self._similarity = cache(lambda name: similarity(self._fields[name], self.pairs))

    def __len__(self) -> int:
        return len(self.pairs)

    @cached_property
    def every(self) -> Flags:
        return np.ones(len(self), bool)

    def differ(self, field: Field) -> Flags:
        """The pairs with two values that are not forms of one."""
        return self._similarity(field.name) < CLOSE

    def confirmed_by(self, field: Field) -> Flags:
        """The pairs that also share a value which few other names have."""
        left, right = field.codes[self.pairs.left], field.codes[self.pairs.right]
        shared: Flags = (left == right) & (left >= 0)
        if shared.any():
            shared[shared] = holders(field)[left[shared]] <= _RARE * self._sizes[shared]
        return shared

    def unequal(self, field: Field) -> Flags:
        return self._similarity(field.name) < 1

    def share(self, chosen: Flags, field: Field, among: Flags) -> float:
        """The share of the repeated rows that the chosen pairs stand for, among those that have
        the field."""
        known = among & ~np.isnan(self._similarity(field.name))
        return float(self._rows[known & chosen].sum() / max(self._rows[known].sum(), 1e-9))

    def lift(self, field: Field, among: Flags) -> float:
        """The pairs' similarity, where strangers' is 0 and equal values' is 1. It starts from 1,
        since a field is taken to follow the name until a few pairs show otherwise."""
        known, (chance, _) = self._known(field, among), self._chance(field)
        return float(((known - chance).sum() / (1 - chance) + 2) / (len(known) + 2))

    def by_chance(self, field: Field, among: Flags) -> bool:
        """Whether the pairs agree in the field no more than strangers do."""
        known, (chance, spread) = self._known(field, among), self._chance(field)
        margin = max(_SLIGHT * (1 - chance), _STANDARD_ERRORS * spread / max(len(known), 1) ** 0.5)
        if margin > _DETECTABLE * (1 - chance) or self.lift(field, among) >= 0.5:
            return False
        return bool(known.mean() - chance < margin)

    def _known(self, field: Field, among: Flags) -> Floats:
        values: Floats = self._similarity(field.name)[among]
        return values[~np.isnan(values)]

    def _chance(self, field: Field) -> tuple[float, float]:
        values = similarity(field, self._random)
        values = np.append(values[~np.isnan(values)], 0)
        return float(values.mean()), float(values.std())


def echoes(fields: list[Field], names: Ints) -> dict[str, str]:
    """Each field that groups unlike names exactly as another does, with that other's name."""
    kept: dict[bytes, str] = {}
    found = {}
    names = names[:_NAMES_SAMPLED]
    for field in sorted((f for f in fields if len(f.values) > 1), key=lambda field: field.name):
        codes = field.codes[:_NAMES_SAMPLED]
        first = np.zeros(len(field.values) + 1, np.int32)
        first[codes[::-1]] = np.arange(len(codes))[::-1]
        first = first[codes]
        strangers = ((names != names[first]) & (codes >= 0)).sum()
        if strangers >= 10 and (name := kept.setdefault(first.tobytes(), field.name)) != field.name:
            found[field.name] = name
    return found
