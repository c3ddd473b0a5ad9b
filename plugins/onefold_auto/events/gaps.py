"""How far apart two sides' accounts of one payment are: in time, in amount and in wording."""

from typing import Self

import numpy as np
import polars as pl

from onefold.plugin.data import Feature, Pairs, Records
from onefold.plugin.fields import Field
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.dictionary import hashed_dictionary
from onefold_auto.similarity import holders
from onefold_auto.survey.subject import PEOPLE, most_varied
from onefold_auto.types.dates import Date
from onefold_auto.types.numbers import Amount
from onefold_auto.types.texts import Text

# The measure of these features. They are signed or unbounded, so they are no similarities.
GAP = "gap"
# A longer lag is more likely the next instalment.
LONGEST_LAG = 14
_NEAR_RATIO, _STANDARD_ERRORS = 0.05, 4
# Banks cut a memo short, so texts are compared by how they start, up to this many characters.
_START = 24
# A block holds one start of a text and this range of log amounts, or one amount and these days.
_KEY_LETTERS, _KEY_RANGE, _KEY_DAYS = 3, 0.25, 32


class Gaps(Stored):
    """`days` and `amounts` are by record, and NaN where missing."""

    def __init__(self, date: Field, amount: Field, text: Field | None) -> None:
        self.date, self.amount, self.text = date, amount, text
        days = date.values.str.head(8).str.to_date("%Y%m%d", strict=False).cast(pl.Float64)
        self.days = np.append(days.to_numpy(), np.nan)[date.codes]
        # One side's debit is the other's credit.
        self.amounts = np.append(np.log(np.abs(amount.numbers)), np.nan)[amount.codes]

    @classmethod
    def of(cls, records: Records) -> Self | None:
        """For a link of rows that have a date and an amount, and are no people."""
        if records.split is None or (records.survey and records.survey.entity in PEOPLE):
            return None
        date, amount = most_varied(records, Date), most_varied(records, Amount)
        return cls(date, amount, most_varied(records, Text)) if date and amount else None

    def coincide(self, pairs: Pairs) -> bool:
        """Whether the pairs that are near in amount are near in time too, far beyond chance.
        Then those are one payment, however many of the others are not."""
        lags, ratios = (np.abs(a[pairs.left] - a[pairs.right]) for a in (self.days, self.amounts))
        soon, alike = lags <= LONGEST_LAG, ratios <= _NEAR_RATIO
        expected = soon.sum() * alike.sum() / max(len(pairs), 1)
        return bool((soon & alike).sum() > expected + _STANDARD_ERRORS * np.sqrt(expected + 1))

    def keys(self) -> list[tuple[Ints, Ints]]:
        """Pairs of blocking keys. Two grids, half a cell apart, keep near values together."""
        keys = []
        for shift in (0, 0.5):
            keys.append((_cells(self.amounts * 1e6), _cells(self.days / _KEY_DAYS + shift)))
            if self.text:
                starts = hashed_dictionary(self.text.values.str.head(_KEY_LETTERS))[1]
                starts = np.append(starts, np.int32(-1))[self.text.codes]
                keys.append((starts, _cells(self.amounts / _KEY_RANGE + shift)))
        return keys


def _cells(positions: Floats) -> Ints:
    cells = np.floor(np.nan_to_num(positions)).astype(np.int64) % 2**31
    return np.where(np.isnan(positions), -1, cells).astype(np.int32)


class GapFeatures(Stored):
    """`starts` numbers each text's first character, first two and so on, or is -1 past its end.
    `rarities` has minus the log of the share of records that start so."""

    def __init__(self, gaps: Gaps) -> None:
        self.gaps = gaps
        if text := gaps.text:
            lengths, counts = text.values.str.len_chars().to_numpy(), holders(text)
            self.starts = np.full((len(lengths) + 1, _START), -1, np.int32)
            self.rarities = np.zeros((len(lengths) + 1, _START + 1), np.float32)
            for length in range(1, _START + 1):
                codes = hashed_dictionary(text.values.str.head(length))[1]
                self.starts[:-1, length - 1] = np.where(lengths >= length, codes, -1)
                # The pair itself holds the start twice.
                others = np.maximum(np.bincount(codes, counts)[codes] - 2, 1)
                self.rarities[:-1, length] = np.log(max(counts.sum(), 1) / others)
            self.lengths = np.append(np.minimum(lengths, _START), 0).astype(np.int32)

    def columns(self) -> list[Feature]:
        gaps = self.gaps
        names = [(gaps.date, "days later"), (gaps.amount, "log ratio")]
        names += [(gaps.text, "shared start"), (gaps.text, "unshared start")] if gaps.text else []
        return [Feature(f"{field.name}: {name}", field.name, GAP) for field, name in names]

    def compare(self, pairs: Pairs, out: Floats) -> None:
        gaps = self.gaps
        for row, positions in enumerate((gaps.days, gaps.amounts)):
            out[row] = positions[pairs.right] - positions[pairs.left]
        if gaps.text:
            one, other = gaps.text.codes[pairs.left], gaps.text.codes[pairs.right]
            ours = self.starts[one]
            length = ((ours == self.starts[other]) & (ours >= 0)).sum(axis=1)
            whole = np.minimum(*(self.rarities[end, self.lengths[end]] for end in (one, other)))
            out[2] = np.where((one | other) < 0, np.nan, self.rarities[one, length])
            out[3] = whole - out[2]
