"""The featurizer: a sentence embedding of each record, and its exact terms beside it."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from pydantic import Field as Option

from onefold.plugin.authorships import Authorships, SearchingFeaturizer
from onefold.plugin.data import Feature, Features, Pairs, Records
from onefold.plugin.stages import StageOptions
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.neural import require_neural
from onefold.toolkit.pretrained import Pretrained
from onefold.toolkit.sentences import embed
from onefold.toolkit.vectors import Vectors
from onefold_gcn.search import neighbours_of

# The most that a matcher may ask for at the second hop, or as a node's edges.
MOST_EDGES = 20
_BATCH = 10_000


@dataclass(frozen=True)
class Space(Stored):
    """Records as points. `neighbours` lists each one's nearest, of which `k1` are its first hop.

    `exact` holds unit vectors of each field's terms, and `rarity` that of an author's name.
    """

    vectors: Floats
    exact: dict[str, Vectors]
    rarity: Floats | None
    neighbours: Ints
    k1: int

    def columns(self) -> tuple[Feature, ...]:
        named = [] if self.rarity is None else [Feature("name rarity", measure="name rarity")]
        return (Feature("embedding"), *(Feature(name, name) for name in self.exact), *named)

    def similarities(self, left: Ints, right: Ints) -> Floats:
        cosines = np.empty(len(left), np.float32)
        for start in range(0, len(left), _BATCH):
            one, other = (self.vectors[end[start : start + _BATCH]] for end in (left, right))
            cosines[start : start + _BATCH] = np.einsum("ij,ij->i", one, other)
        values = np.column_stack([cosines, *(v.dots(left, right) for v in self.exact.values())])
        named = [] if self.rarity is None else [np.minimum(self.rarity[left], self.rarity[right])]
        return np.column_stack([values.clip(0, 1), *named])


@dataclass(frozen=True)
class Embedded(Features):
    """Similarities, with the pairs that they are of and the space that those lie in."""

    pairs: Pairs
    space: Space


class Embedding(SearchingFeaturizer):
    """The cosine of the records' embeddings and, unless turned off, of each field's terms."""

    class Options(StageOptions):
        model: Pretrained = Option(
            "sentence-transformers/all-MiniLM-L6-v2", description="A hub name or a folder."
        )
        exact: bool = Option(True, description="Let exact terms count beside the embedding.")
        k1: int = Option(40, ge=1, le=200, description="Nearest neighbours at the first hop.")
        cache: bool = Option(True, description="Keep embeddings in the user's cache folder.")

    needs = frozenset({"fields"})
    gives = frozenset({"pairs", "pair features", "record features", "neighbourhoods"})

    def __init__(self, seed: int = 0, **options: object) -> None:
        require_neural("featurizer 'embedding'", "sentence_transformers")
        super().__init__(seed, **options)

    def fit(self, records: Records) -> None:
        options, papers = self.options, records if isinstance(records, Authorships) else None
        cells = {field.name: field.values.gather(_places(field.codes)) for field in records.fields}
        texts = pl.select(pl.concat_str(cells.values(), separator=". ", ignore_nulls=True))
        vectors = embed(texts.to_series().to_list(), options.model, options.cache)
        exact = _exact(cells, papers) if options.exact else {}
        blocks = papers.blocks if papers else np.zeros(len(records), np.int32)
        count = max(options.k1, MOST_EDGES)
        neighbours = neighbours_of(vectors, _sought(exact, papers), blocks, count, self.seed)
        rarity = papers.rarity if papers and options.exact else None
        self.space = Space(vectors.astype(np.float32), exact, rarity, neighbours, options.k1)

    def near(self) -> Pairs:
        first_hop = self.space.neighbours[:, : self.space.k1]
        return Pairs.of(np.nonzero(first_hop >= 0)[0], first_hop[first_hop >= 0])

    def compare(self, records: Records, pairs: Pairs) -> Features:
        values = self.space.similarities(pairs.left, pairs.right)
        return Embedded(self.space.columns(), values, pairs, self.space)

    def describe(self, records: Records) -> Features:
        axes = range(self.space.vectors.shape[1])
        columns = tuple(Feature(f"embedding {axis}", measure="coordinate") for axis in axes)
        return Features(columns, self.space.vectors)


def _places(codes: Ints) -> pl.Series:
    return pl.Series(codes).replace(-1, None)


def _exact(cells: dict[str, pl.Series], papers: Authorships | None) -> dict[str, Vectors]:
    if papers is None:
        return {name: Vectors.trigrams(texts).unit() for name, texts in cells.items()}
    stems = {name: Vectors.stems(texts, 5) for name, texts in cells.items() if name != "year"}
    return {name: view.unit() for name, view in (stems | {"coauthors": papers.coauthors}).items()}


def _sought(exact: dict[str, Vectors], papers: Authorships | None) -> list[Vectors]:
    """Among papers, the terms that an embedding blurs and that say most about who wrote them."""
    return [
        view
        for name, view in exact.items()
        if papers is None or name in ("coauthors", "organisation")
    ]
