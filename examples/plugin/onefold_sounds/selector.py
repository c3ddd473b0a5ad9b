import numpy as np
from pydantic import Field

from onefold.plugin.data import Training
from onefold.plugin.stages import Selector, StageOptions, SubsetScore
from onefold.toolkit.arrays import Ints


class NoEchoes(Selector):
    """Drops each column that only repeats an earlier one."""

    class Options(StageOptions):
        alike: float = Field(0.999, gt=0, le=1, description="The share of pairs that is an echo.")

    def select(self, training: Training, score: SubsetScore) -> Ints:
        columns = np.nan_to_num(training.features.values, nan=-1).T
        enough = self.options.alike * len(training.pairs)
        kept = [0]
        for i in range(1, len(columns)):
            if all((columns[i] == columns[earlier]).sum() < enough for earlier in kept):
                kept.append(i)
        return np.array(kept)
