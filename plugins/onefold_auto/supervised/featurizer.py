"""The default features, and finer ones that only a model with labels can weigh."""

import numpy as np

from onefold.plugin.data import Feature, Features, Pairs, Records
from onefold.plugin.frozen import Freeze
from onefold.toolkit.arrays import Floats
from onefold_auto.blocker import KeysAndText
from onefold_auto.featurizer import ByType
from onefold_auto.supervised.views import View, views_of
from onefold_auto.things.rivals import Rivals

# The measure of the added columns, which the self-taught matcher is not shown.
FINE = "fine"


class ByTypeAndWords(ByType):
    """For things, adds overlaps of words, trigrams, numbers and codes, and leads over rivals."""

    def fit(self, records: Records) -> None:
        super().fit(records)
        titles = [part.field for part in self.parts if part.role == "title"]
        self.views = views_of(records, titles[0]) if titles else []
        near = _neighbours(records, self.seed) if titles else Pairs.of([], [])
        self.rivals = {
            view.name: Rivals.of(near, view.cosines(near), len(records))
            for view in self.views
            if view.contested
        }

    def freeze(self, records: Records) -> Freeze | None:
        """A lead over rivals needs the whole table."""
        return None if self.views else super().freeze(records)

    def compare(self, records: Records, pairs: Pairs) -> Features:
        plain = super().compare(records, pairs)
        if not self.views:
            return plain
        columns, values = list(plain.columns), list(plain.values.T)
        for view in self.views:
            for measure, column in self._measures(view, pairs, records.split is not None).items():
                columns.append(Feature(f"{view.name}, {measure}", view.field, FINE))
                values.append(column)
        return Features(tuple(columns), np.array(values, np.float32).T)

    def _measures(self, view: View, pairs: Pairs, sided: bool) -> dict[str, Floats]:
        """Within one table a pair has no left and right, so there the larger figure comes first."""

        def ordered(one: Floats, other: Floats) -> tuple[Floats, Floats]:
            return (one, other) if sided else (np.maximum(one, other), np.minimum(one, other))

        shared, one, other = view.overlaps(pairs)
        with np.errstate(invalid="ignore"):
            cosine, contained = shared / np.sqrt(one * other), shared / np.minimum(one, other)
        first, second = ordered(one - shared, other - shared)
        measures = {"cosine": cosine, "contained": contained, "spare 1": first, "spare 2": second}
        if view.contested:
            first, second = ordered(*self.rivals[view.name].leads(pairs, cosine))
            measures |= {"lead 1": first, "lead 2": second, "lead": np.minimum(first, second)}
        return measures


def _neighbours(records: Records, seed: int) -> Pairs:
    """Found here, so that a pair's features depend on the table and not on the job's blocker."""
    blocker = KeysAndText(seed, neighbours=4)
    blocker.fit(records)
    return Pairs.joined(
        [blocker.candidates(records, i) for i in range(blocker.passes())]
    ).distinct()
