"""The features of a table of things that come from its words."""

from dataclasses import dataclass

import numpy as np

from onefold.plugin.data import Feature, Pairs, Records
from onefold.plugin.frozen import Postings, Statistics
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Flags, Floats, expand
from onefold.toolkit.hashing import text_hashes
from onefold_auto.layout import Part
from onefold_auto.things import prior
from onefold_auto.things.coverage import Cover, Coverage
from onefold_auto.things.tokens import Tokens
from onefold_auto.things.word_model import WordModel
from onefold_auto.things.words import bags_of
from onefold_auto.types import AGREEMENT, VARIANT
from onefold_auto.types.codes import Code
from onefold_auto.types.texts import LongText, Text
from onefold_auto.typos import one_typo, stems

_SAME_WORDS = 0.985
_OWN_COLUMNS = 7
_CHUNK = 50_000
_LONG_TEXT_SHARE = 0.3
# Of the words in a field that the other record leaves empty, this share is not held against it.
_UNFILLED = np.float32(0.6)


@dataclass(frozen=True)
class FrozenText(Stored):
    """What a table showed about its words, apart from any one word."""

    usual_weight: float
    usual_chances: Floats


def text_postings(parts: list[Part]) -> Postings:
    """Every word and term that `TextFeatures` counts."""
    wordy = [part for part in parts if part.wordy]
    bags = bags_of([part.field for part in wordy])
    title = [part.role for part in wordy].index("title")
    tokens = Tokens.of(bags, title, lambda terms: np.ones(len(terms), bool))
    return Postings(
        np.concatenate([expand(np.diff(some.offsets))[0] for some in (bags, tokens)]),
        np.append(text_hashes(bags.vocabulary)[bags.words], tokens.hashes[tokens.terms]),
    )


class TextFeatures(Stored):
    """A slot is a field's place among those that have words."""

    def __init__(
        self,
        records: Records,
        parts: list[Part],
        record_weights: Floats | None,
        index: tuple[FrozenText, Statistics] | None = None,
    ) -> None:
        """With an `index`, the records are only some of the table's."""
        self.places = [place for place, part in enumerate(parts) if part.wordy]
        wordy = [parts[place] for place in self.places]
        self.coverage = Coverage(
            bags_of([part.field for part in wordy]), len(wordy), record_weights, index and index[1]
        )
        types = [part.field.type for part in wordy]
        self.texts = [slot for slot, kind in enumerate(types) if isinstance(kind, Text | Code)]
        self.shares = np.where([isinstance(kind, LongText) for kind in types], _LONG_TEXT_SHARE, 1)
        self.title = [part.role for part in wordy].index("title")
        bags = self.coverage.bags
        weights = self.coverage.rarities[bags.words] ** 1.5 * self.shares[bags.fields]
        self.usual_weight = float(weights.sum()) / (len(bags.offsets) - 1)
        self.origin, title = wordy[self.title].origin, wordy[self.title].field
        self.confirming = [i for i, part in enumerate(parts) if part.role in ("own", "home")]
        self.title_field, self.stems = title, stems(title)
        if index:
            self.usual_weight = index[0].usual_weight
            self.words = WordModel.of_some(bags, self.title, index[1], index[0].usual_chances)
        else:
            self.words = WordModel(records, bags, self.title, title, record_weights)
            self.words.apply(prior.shipped())
        self.numbered = np.append(title.values.str.contains(r" [0-9]{1,2}$"), False)[title.codes]

    def frozen(self) -> FrozenText:
        return FrozenText(self.usual_weight, self.words.usual_chances())

    def columns(self) -> list[Feature]:
        return [
            Feature(f"{self.origin}: held", self.origin, "held", "title"),
            Feature(f"{self.origin}: numbers", self.origin, "numbers", "title"),
            Feature(f"{self.origin}: no clash", self.origin, "no clash", "title"),
            Feature("model codes", None, "codes", "title"),
            Feature("rarest shared word", None, "rarest", "title"),
            Feature("all words", None, "whole", "title"),
            Feature(f"{self.origin}: same but for a typo", self.origin, "spelling", "title"),
            *self.words.columns(self.origin),
        ]

    def compare(self, pairs: Pairs, similarity: Floats, out: Floats) -> None:
        """Raise the fields' similarities to what their words show, and fill in `columns`."""
        for start in range(0, len(pairs), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            # Zero over zero is NaN, which is how a missing field should read.
            with np.errstate(invalid="ignore"):
                self._compare(pairs[chunk], similarity[:, chunk], out[:, chunk])
            self.words.compare(pairs[chunk], out[_OWN_COLUMNS:, chunk])

    def _compare(self, pairs: Pairs, similarity: Floats, out: Floats) -> None:
        cover = self.coverage.cover
        sides = cover(pairs.left, pairs.right), cover(pairs.right, pairs.left)
        one, other = (side.held / side.weight for side in sides)
        for slot in self.texts:
            both, either = np.sqrt(one[slot] * other[slot]), np.fmax(one[slot], other[slot])
            # A field that one record lacks can still show up among its other words.
            found = np.where(np.isnan(both) & (either > 0.8), either, both)
            place = self.places[slot]
            similarity[place] = np.fmax(similarity[place], np.minimum(found, 0.99))
        title = self.title
        out[0] = np.maximum(one[title], other[title])
        out[1] = np.maximum(
            *(side.numbers_held[title] / side.number_weight[title] for side in sides)
        )
        out[1, self._sequels(pairs, sides) & (out[0] > 0.999)] = 0.5
        codes = np.fmax(sides[0].best_code, sides[1].best_code)
        lone = np.isnan(sides[0].best_code) | np.isnan(sides[1].best_code)
        out[2] = np.where(
            np.isnan(out[0]), np.nan, 1 - np.minimum(*(side.lost[title] for side in sides))
        )
        out[3] = np.where(lone & (codes < 0.8), np.nan, codes)
        out[4] = np.maximum(sides[0].rarest, sides[1].rarest)
        # Without a title, a few words describe many things, however well they agree.
        fullness = np.minimum(
            self._total(sides[0].held + sides[1].held) / 1.5 / self.usual_weight, 1
        )
        spared = _UNFILLED * ((sides[0].weight == 0) | (sides[1].weight == 0))
        wholes = (
            self._total(s.held) / self._total(s.weight - spared * (s.weight - s.held))
            for s in sides
        )
        out[5] = np.sqrt(np.multiply(*wholes)) * np.where(np.isnan(out[0]), fullness, 1)
        lost = np.maximum(*(side.lost[title] for side in sides))
        unheld = sum(side.number_weight[title] - side.numbers_held[title] for side in sides)
        padded = (out[0] >= _SAME_WORDS) & (lost == 0) & (unheld == 0)
        padded &= similarity[self.places[title]] >= VARIANT
        out[6] = padded | self._respelled(pairs, similarity[self.places[title]])
        # A typo in a short name hides much of it, yet is plain once an address or a code agrees.
        forgiven = (out[6] > 0) & (similarity[self.confirming] >= AGREEMENT).any(axis=0)
        for row in (similarity[self.places[title]], out[0], out[2]):
            np.maximum(row, VARIANT, out=row, where=forgiven)

    def _respelled(self, pairs: Pairs, similarity: Floats) -> Flags:
        """Whether the titles have the same words, in any order, or are one typo apart."""
        left, right = (self.title_field.codes[end] for end in (pairs.left, pairs.right))
        same, near = similarity >= _SAME_WORDS, (similarity < _SAME_WORDS) & ((left | right) >= 0)
        left, right = left[near], right[near]
        stubs = self.stems[left] == right, self.stems[right] == left
        same[near] = np.logical_or.reduce([one_typo(self.title_field, left, right), *stubs])
        return same

    def _sequels(self, pairs: Pairs, sides: tuple[Cover, Cover]) -> Flags:
        """Whether a closing number is all that one title adds to the other."""
        spare = sum(
            side.number_weight[self.title] - side.numbers_held[self.title] for side in sides
        )
        unheld = sum(side.weight[self.title] - side.held[self.title] for side in sides)
        sequels: Flags = self.numbered[pairs.left] != self.numbered[pairs.right]
        return sequels & (spare > 0.8 * unheld)

    def _total(self, by_field: Floats) -> Floats:
        total: Floats = np.einsum("f,fp->p", self.shares, by_field)
        return total
