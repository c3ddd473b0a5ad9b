"""How surprising it is that two strangers share a value."""

import numpy as np

from onefold.plugin.fields import Field
from onefold.toolkit.arrays import Floats
from onefold_auto.layout import Part
from onefold_auto.similarity import holders

# A type's own idea of chance weighs as much as this many records.
_PRIOR_RECORDS = 30
_MOST_OWN = 4.0
_SAMPLE = 30_000


def rarities(fields: list[Field], weights: Floats | None) -> list[Floats]:
    """For each field, minus the log of each value's frequency among other entities' records.

    The last is for missing.
    """
    counts = [holders(field, weights) for field in fields]
    own = own_records(counts)
    return [
        rarity_of(f, count, own, int(count.sum())) for f, count in zip(fields, counts, strict=True)
    ]


def own_records(counts: list[Floats]) -> float:
    """An entity's own records are as many as share a value of the most telling field."""
    shared = (count[count > 1] for count in counts)
    own = min(np.dot(count, count - 1) / (count - 1).sum() if len(count) else 2 for count in shared)
    return float(min(own, _MOST_OWN))


def rarity_of(field: Field, counts: Floats, own: float, filled: float) -> Floats:
    """`counts` are by value, out of the `filled` records that have any."""
    total, chance = int(filled), field.type.chance
    # A value that only the pair has is at least as rare as a type's usual one.
    unseen = min(0.5 + _PRIOR_RECORDS * chance, max(chance * (total + _PRIOR_RECORDS), 0.02))
    frequency = (np.maximum(counts - own, 0) + unseen) / (total + _PRIOR_RECORDS)
    return np.append(-np.log(frequency), 0).astype(np.float32)


def implications(parts: list[Part]) -> list[tuple[int, int, float]]:
    """Where one shared field goes far to settle another, as a postcode settles the town.

    Each is (cause, effect, the effect's rarity once the cause agrees), measured on records with
    different names, so that duplicates do not pass for a dependence.
    """
    names = [part.field.codes[:_SAMPLE] for part in parts if part.role in ("given", "title")]
    shared = [i for i, part in enumerate(parts) if part.role in ("area", "detail")]
    shared.sort(key=lambda i: -len(parts[i].field.values))
    strongest: dict[int, tuple[int, int, float]] = {}
    for rank, cause in enumerate(shared[:-1] if names else []):
        codes = parts[cause].field.codes[:_SAMPLE]
        order = np.argsort(codes, kind="stable")
        one, other = order[1:], order[:-1]
        unlike = (
            (codes[one] == codes[other]) & (codes[one] >= 0) & (names[0][one] != names[0][other])
        )
        for effect in shared[rank + 1 :]:
            a, b = (parts[effect].field.codes[side[unlike]] for side in (one, other))
            known = (a >= 0) & (b >= 0)
            share = (known & (a == b)).sum() / (known.sum() + 5)
            if share > 0.3 and -np.log(share) < strongest.get(effect, (0, 0, np.inf))[2]:
                strongest[effect] = (cause, effect, float(-np.log(share)))
    return list(strongest.values())
