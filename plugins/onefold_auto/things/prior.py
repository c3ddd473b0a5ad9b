"""The trees that ship with Onefold. docs/prior.md says how they were fitted, and on what."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from onefold.plugin.state import Stored, pack, unpack
from onefold.toolkit.boosting import Boosted

PATH = Path(__file__).with_name("prior.npz")


@dataclass(frozen=True)
class TermModel(Stored):
    kept: Boosted
    telling: Boosted


@dataclass(frozen=True)
class Prior(Stored):
    """Models of a term, before and after a first guess at the entities, and of a pair."""

    first: TermModel
    adapted: TermModel
    dedupe: Boosted
    link: Boosted

    def save(self, path: Path) -> None:
        tree, arrays = pack(self)
        np.savez_compressed(path, tree=json.dumps(tree), **arrays)  # type: ignore[arg-type]


def load(path: Path) -> Prior:
    with np.load(path) as arrays:
        prior: Prior = unpack(json.loads(str(arrays["tree"])), dict(arrays))
    return prior


@cache
def shipped() -> Prior:
    return load(PATH)
