"""The search for candidates, where rules keep rows with different values apart."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from onefold.plugin.data import Pairs, Records
from onefold.plugin.fields import Field
from onefold.plugin.stages import Blocker
from onefold.toolkit.arrays import Ints

# Each pool costs a fit of the blocker. Values that share a pool can still crowd each other out.
_POOLS = 256


class Partitioned(Blocker):
    """A blocker gives a record only so many partners, and other tenants' copies of it would take
    those places. So after its own passes come more, each among the records of a few values."""

    def __init__(self, blocker: Blocker, new: Callable[[], Blocker], identities: Ints) -> None:
        self.blocker, self.new_blocker, self.identities = blocker, new, identities

    def fit(self, records: Records) -> None:
        """The blocker is fitted already."""

    def passes(self) -> int:
        return self.blocker.passes() + self._pools

    def candidates(self, records: Records, index: int) -> Pairs:
        if index < self.blocker.passes():
            pairs = self.blocker.candidates(records, index)
        else:
            pairs = self._in_pool(records, index - self.blocker.passes())
        one, other = self.identities[pairs.left], self.identities[pairs.right]
        return pairs[~((one != other) & (one >= 0) & (other >= 0)).any(axis=1)]

    @property
    def _pools(self) -> int:
        values = math.prod(max(int(most) + 1, 1) for most in self.identities.max(axis=0))
        return min(values, _POOLS)

    def _pool_of_record(self) -> Ints:
        """Each combination of values is a number in mixed radix."""
        pools, number = self._pools, np.zeros(len(self.identities), np.int64)
        for codes in self.identities.T:
            number = (number * (codes.max() + 2) + codes) % pools
        return np.where((self.identities >= 0).any(axis=1), number, -1)

    def _in_pool(self, records: Records, pool: int) -> Pairs:
        members = np.flatnonzero(self._pool_of_record() == pool)
        split = records.split and int(np.searchsorted(members, records.split))
        fields = tuple(_of_records(field, members) for field in records.fields)
        own = replace(records, size=len(members), fields=fields, split=split)
        if not own.possible_pairs:
            return Pairs.of([], [])
        blocker = self.new_blocker()
        blocker.fit(own)
        found = Pairs.joined([blocker.candidates(own, index) for index in range(blocker.passes())])
        return Pairs.of(members[found.left], members[found.right])


def _of_records(field: Field, members: Ints) -> Field:
    """With only their values, so that a pool costs as much as it holds."""
    held, codes = np.unique(np.append(field.codes[members], -1), return_inverse=True)
    return Field.of(field.name, field.type, codes[:-1].astype(np.int32) - 1, field.values[held[1:]])
