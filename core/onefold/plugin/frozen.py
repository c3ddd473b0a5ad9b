"""How a featurizer compares a few records of an entity index without reading the others.

A featurizer that offers none of this still works in an index: it is fitted on all the rows again.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

from onefold.plugin.data import Records
from onefold.plugin.fields import Field
from onefold.plugin.stages import Featurizer
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Floats, Hashes, Ints


@dataclass(frozen=True)
class Postings:
    """`record[i]` holds the term with the hash `term[i]`, which no other record may affect."""

    record: Ints
    term: Hashes


class Statistics(Protocol):
    """What the whole index knows. `size` counts its distinct records."""

    @property
    def size(self) -> int: ...

    def holders(self, field: str, values: Hashes) -> Floats:
        """How many records hold each value of a field, given the values' `text_hashes`."""

    def term_holders(self, terms: Hashes) -> Floats:
        """How many records hold each term of `FrozenFeaturizer.postings`."""

    def term_weights(self, terms: Hashes) -> Floats:
        """A row of `Freeze.weights` for each term, or of NaN if it has none."""


class FrozenFeaturizer(Stored, ABC):
    """What a featurizer decided about a table. It holds no record's value, so that a removed row
    leaves no trace in it."""

    @abstractmethod
    def fields(self, records: Records) -> tuple[Field, ...]:
        """The fields that are compared, from those that were read. The index stores these."""

    def postings(self, records: Records) -> Postings | None:
        """The terms to count and to search by, besides whole values. `records` have `fields`."""
        return None

    @abstractmethod
    def fitted(self, records: Records, statistics: Statistics) -> Featurizer:
        """A featurizer for some records that have `fields`, as if fitted on the whole index."""


@dataclass(frozen=True)
class Freeze:
    """`weights` has a row of figures for each of `terms`. `record_weights`, from 0 to 1, say how
    much each record counts in a frequency."""

    featurizer: FrozenFeaturizer
    record_weights: Floats | None = None
    terms: Hashes | None = field(default=None, kw_only=True)
    weights: Floats | None = field(default=None, kw_only=True)


@runtime_checkable
class Freezing(Protocol):
    def freeze(self, records: Records) -> Freeze | None:
        """Called once, after `fit` on the same records. None if this table allows no such way."""
