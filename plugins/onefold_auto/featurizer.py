"""Compares each field as its type says, and says how rare the shared value is."""

from dataclasses import dataclass

import numpy as np

from onefold.plugin.data import Feature, Features, Pairs, Records
from onefold.plugin.fields import Field
from onefold.plugin.frozen import Freeze, FrozenFeaturizer, Postings, Statistics
from onefold.plugin.stages import Featurizer
from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.hashing import text_hashes
from onefold.toolkit.kernel import AHEAD, kernel, prefetch
from onefold_auto.events.gaps import GapFeatures, Gaps
from onefold_auto.events.grades import rare_spellings, regrade
from onefold_auto.large import record_weights
from onefold_auto.layout import Layout, Part, lay_out, lay_out_again, names_of, with_shared_names
from onefold_auto.people.name_forms import rearrange
from onefold_auto.query_record import QueryComparer
from onefold_auto.rarity import implications, own_records, rarities, rarity_of
from onefold_auto.siblings import cross, sibling_groups
from onefold_auto.similarity import holders, similarity_of_codes
from onefold_auto.survey.surveyor import Surveying
from onefold_auto.things.features import FrozenText, TextFeatures, text_postings
from onefold_auto.types import AGREEMENT
from onefold_auto.types.contacts import Email
from onefold_auto.types.texts import is_text

_NAMESAKES_EMAIL = 4.0


class ByType(Surveying, Featurizer):
    """A similarity and a rarity for each field and, for things, measures of the whole text."""

    def fit(self, records: Records) -> None:
        self.parts = lay_out(records)
        weights, roles = record_weights(self.parts), {part.role for part in self.parts}
        self.rarities = rarities([part.field for part in self.parts], weights)
        self.implications = implications(self.parts)
        self.siblings = [group for group in sibling_groups(self.parts) if len(group[0]) > 1]
        self.text = TextFeatures(records, self.parts, weights) if "title" in roles else None
        gaps = Gaps.of(records)
        self.gaps = GapFeatures(gaps) if gaps else None
        named = roles & {"given", "title"}
        self.rare = [rare_spellings(holders(p.field, weights)) for p in self.parts if not named]

    def freeze(self, records: Records) -> Freeze | None:
        """A link's features depend on each record's rivals, which only the whole table shows."""
        if records.split is not None:
            return None
        weights = record_weights(self.parts)
        counts = [holders(part.field, weights) for part in self.parts]
        size = len(records) if weights is None else weights.sum()
        frozen = FrozenByType(
            Layout.of(self.parts),
            [float(count.sum() / size) for count in counts],
            own_records(counts),
            self.implications,
            self.siblings,
            self.text.frozen() if self.text else None,
        )
        terms, by_term = self.text.words.learned() if self.text else (None, None)
        return Freeze(frozen, weights, terms=terms, weights=by_term)

    def compare(self, records: Records, pairs: Pairs) -> Features:
        columns = [feature for part in self.parts for feature in _features_of(part)]
        columns += self.text.columns() if self.text else []
        of_gaps = len(columns)
        columns += self.gaps.columns() if self.gaps else []
        values = np.empty((len(columns), len(pairs)), np.float32)
        similarity, rarity = (values[i : 2 * len(self.parts) : 2] for i in (0, 1))
        pairs = Pairs(*(np.require(end, np.int32, ["C", "W"]) for end in (pairs.left, pairs.right)))
        for i, part in enumerate(self.parts):
            by_words = self.text is not None and is_text(part.field.type)
            _compare(part.field, self.rarities[i], pairs, by_words, similarity[i], rarity[i])
        for i, rare in enumerate(self.rare):
            regrade(self.parts[i].field, rare, pairs, similarity[i])
        self._uncross_names(pairs, similarity, rarity)
        rearrange(self.parts, self.rarities, pairs, similarity, rarity)
        for group in self.siblings:
            cross([p.field for p in self.parts], self.rarities, group, pairs, similarity, rarity)
        if self.text:
            self.text.compare(pairs, similarity, values[2 * len(self.parts) : of_gaps])
        if self.gaps:
            self.gaps.compare(pairs, values[of_gaps:])
        for cause, effect, left_over in self.implications:
            implied = similarity[cause] >= AGREEMENT
            np.minimum(rarity[effect], left_over, out=rarity[effect], where=implied)
        self._discount_emails(similarity, rarity)
        rarity *= similarity >= AGREEMENT
        return Features(tuple(columns), values.T)

    def for_newcomers(self, records: Records) -> QueryComparer | None:
        """Words and typos are judged over the whole table, so only people have a quick way."""
        return None if self.text or self.rare else QueryComparer(self, records)

    def _discount_emails(self, similarity: Floats, rarity: Floats) -> None:
        """Addresses are made from names, so one that repeats a shared surname says less, and
        those of namesakes are often a slip apart."""
        surnames = [i for i, part in enumerate(self.parts) if part.role == "family"]
        for i, part in enumerate(self.parts):
            if surnames and isinstance(part.field.type, Email):
                alike = np.flatnonzero(
                    np.minimum(similarity[surnames[0]], similarity[i]) >= AGREEMENT
                )
                rest = (rarity[i, alike] - rarity[surnames[0], alike]) * (similarity[i, alike] == 1)
                rarity[i, alike] = np.minimum(rarity[i, alike], np.maximum(rest, _NAMESAKES_EMAIL))

    def _uncross_names(self, pairs: Pairs, similarity: Floats, rarity: Floats) -> None:
        """Compare given name with surname, where that fits better."""
        if (names := names_of(self.parts)) is None:
            return
        places = [next(i for i, part in enumerate(self.parts) if part is name) for name in names]
        unlike = np.flatnonzero(~(np.fmax(*similarity[places]) >= AGREEMENT))
        given, family = (name.field for name in names)
        left, right = pairs.left[unlike], pairs.right[unlike]
        crossed = [
            (given.codes[left], family.codes[right]),
            (family.codes[left], given.codes[right]),
        ]
        hinted = np.logical_or(*((a == b) & (a >= 0) for a, b in crossed))
        if not hinted.any():
            return
        crossed = [(a[hinted], b[hinted]) for a, b in crossed]
        alike = np.array([similarity_of_codes(given, a, b) for a, b in crossed])
        either = np.minimum(*(self.rarities[place] for place in places))
        rare = np.array([np.minimum(either[a], either[b]) for a, b in crossed])
        # Which record is the swapped one is unknown, so the worse half counts as the given name.
        swap = np.nan_to_num(alike[0]) > np.nan_to_num(alike[1])
        for half, place in enumerate(places):
            similarity[place, unlike[hinted]] = np.minimum(
                np.where(swap, alike[1 - half], alike[half]), 0.95
            )
            rarity[place, unlike[hinted]] = np.where(swap, rare[1 - half], rare[half])


@dataclass(frozen=True)
class FrozenByType(FrozenFeaturizer):
    """`filled` is the share of the records that have each part."""

    layout: Layout
    filled: list[float]
    own_records: float
    implications: list[tuple[int, int, float]]
    siblings: list[tuple[list[int], float]]
    text: FrozenText | None

    def fields(self, records: Records) -> tuple[Field, ...]:
        return tuple(part.field for part in lay_out_again(records, self.layout))

    def postings(self, records: Records) -> Postings | None:
        return text_postings(self._parts(records)) if self.text else None

    def fitted(self, records: Records, statistics: Statistics) -> ByType:
        fitted = ByType()
        fitted.parts = parts = with_shared_names(self._parts(records))
        counts = [statistics.holders(p.field.name, text_hashes(p.field.values)) for p in parts]
        fitted.rarities = [
            rarity_of(part.field, count, self.own_records, filled * statistics.size)
            for part, count, filled in zip(parts, counts, self.filled, strict=True)
        ]
        fitted.implications, fitted.siblings, fitted.gaps = self.implications, self.siblings, None
        index = (self.text, statistics) if self.text else None
        fitted.text = TextFeatures(records, parts, None, index) if index else None
        named = any(part.role in ("given", "title") for part in parts)
        fitted.rare = [] if named else [rare_spellings(count) for count in counts]
        return fitted

    def _parts(self, records: Records) -> list[Part]:
        roles = zip(records.fields, self.layout.parts, strict=True)
        return [Part(field, origin, role) for field, (_, origin, role) in roles]


def _features_of(part: Part) -> tuple[Feature, Feature]:
    name = part.field.name
    return (
        Feature(name, part.origin, "similarity", part.role),
        Feature(f"{name}: rarity", part.origin, "rarity", part.role),
    )


def _compare(
    field: Field, rarities: Floats, pairs: Pairs, exact: bool, similarity: Floats, rarity: Floats
) -> None:
    unequal = np.empty((3, len(pairs)), np.int32)
    count = _gather(field.codes, rarities, pairs.left, pairs.right, similarity, rarity, unequal)
    if count and not exact:
        places, left, right = unequal[:, :count]
        similarity[places] = alike = field.type.compare(field, left, right)
        places, left, right = unequal[:, np.flatnonzero(alike >= AGREEMENT)]
        rarity[places] = np.minimum(rarities[left], rarities[right])


@kernel
def _gather(
    codes: Ints,
    rarities: Floats,
    left: Ints,
    right: Ints,
    similarity: Floats,
    rarity: Floats,
    unequal: Ints,
) -> int:
    """Tests each pair for equality, and lists the unequal ones: their places and their codes."""
    for pair in range(len(left)):
        prefetch(codes, right[min(pair + 4 * AHEAD, len(left) - 1)])
        unequal[1, pair], unequal[2, pair] = codes[left[pair]], codes[right[pair]]
    count, outcomes = 0, np.array([np.nan, 0, 1], np.float32)
    for pair in range(len(left)):
        prefetch(rarities, unequal[1, min(pair + 4 * AHEAD, len(left) - 1)])
        one, other = unequal[1, pair], unequal[2, pair]
        known = (one | other) >= 0
        similarity[pair], rarity[pair] = outcomes[known + (known & (one == other))], rarities[one]
        unequal[0, count], unequal[1, count], unequal[2, count] = pair, one, other
        count += known & (one != other)
    return count
