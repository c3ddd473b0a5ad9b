"""Compares two authorships by all that their groups have published."""

from typing import Annotated, cast

import numpy as np
from pydantic import Field as Option
from pydantic import WrapValidator

from onefold.plugin.authorships import Authorships
from onefold.plugin.data import Feature, Features, Pairs, Records
from onefold.plugin.stages import Featurizer, StageOptions
from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.neural import require_neural
from onefold.toolkit.points import unit_rows
from onefold.toolkit.pretrained import Pretrained
from onefold.toolkit.sentences import embed
from onefold.toolkit.vectors import Vectors
from onefold_auto.authors import context
from onefold_auto.authors.topics import centred, meanings_of, membership, topics_of

# Words that nearly every organisation has, as the bibliography may be too small to show.
_ANY_ORGANISATION = r"\b(univ|dep|inst|scho|sch\b|coll|lab|cent|facu)\w*|\b(\d+|[a-z])\b"
_BATCH = 50_000
# A service may restrict pretrained models, but not the use of none.
_PretrainedOrNone = Annotated[Pretrained, WrapValidator(lambda name, check: name and check(name))]


class Profiles(Featurizer):
    """Cosines between pooled co-authors, organisations, venues, words, phrases and topics.

    The groups are the teams that shared co-authors make, until a clusterer asks for others.
    """

    class Options(StageOptions):
        topics: int = Option(64, ge=4, le=512, description="Dimensions of the latent topics.")
        model: _PretrainedOrNone = Option(
            "", description="A sentence model, by hub name or folder, to read titles with."
        )

    needs = frozenset({"authorships", "pairs"})
    gives = frozenset({"pair features", "pooled features"})

    def __init__(self, seed: int = 0, **options: object) -> None:
        super().__init__(seed, **options)
        if self.options.model:
            require_neural("option 'model'", "sentence_transformers")

    def fit(self, records: Records) -> None:
        papers = cast(Authorships, records)
        titles = papers.texts("title", "keywords")
        venues = papers.texts("venue").str.replace_all(r"\b\d+( ?(st|nd|rd|th))?\b", "")
        organisations = papers.texts("organisation").str.replace_all(_ANY_ORGANISATION, "")
        self.terms = {
            "coauthors": papers.coauthors,
            "organisation": Vectors.stems(organisations, 4),
            "venue": Vectors.matching(venues.str.replace_all(" ", "")),
            "words": Vectors.stems(titles, 6),
            "phrases": Vectors.phrases(titles, 6),
        }
        self.teams = papers.teams()
        self.subjects = self._subjects(papers, Vectors.stems(venues, 4))
        latent = [self.subjects["topic"], self.subjects["meaning"]]
        self.context = context.Context.of(papers, self.teams, latent)

    def compare(self, records: Records, pairs: Pairs) -> Features:
        papers = cast(Authorships, records)
        columns = (*map(Feature, (*self.terms, *self.subjects)), *context.COLUMNS)
        if len(pairs) == 0:
            return Features(columns, np.empty((0, len(columns)), np.float32))
        # Only the blocks that the pairs are in need pooling.
        start = int(np.searchsorted(papers.blocks, papers.blocks[pairs.left.min()], "left"))
        stop = int(np.searchsorted(papers.blocks, papers.blocks[pairs.right.max()], "right"))
        groups = (self.teams if papers.groups is None else papers.groups)[start:stop] - start
        ends = Pairs.of(groups[pairs.left - start], groups[pairs.right - start])
        _, first, place = np.unique(ends.packed(), return_index=True, return_inverse=True)
        return Features(columns, self._between(papers, ends[first], groups, start)[place])

    def _subjects(self, papers: Authorships, venue_words: Vectors) -> dict[str, Floats]:
        """Several views of what each paper is about, whose errors differ."""
        count, model = self.options.topics, self.options.model
        views = [(self.terms["words"], 1.0), (self.terms["venue"], 0.5), (venue_words, 0.5)]
        abstracts = (Vectors.stems(papers.texts("abstract"), 6), 0.5)
        topics = topics_of([*views, abstracts], self.teams, count, self.seed)
        subjects = {
            "topic": topics,
            "area": unit_rows(topics[:, : count // 4]),
            "meaning": meanings_of(views, self.teams, count, self.seed),
        }
        if model:
            texts = papers.texts("title", "venue", "keywords")
            filled = (texts != "").to_numpy()[:, None]
            subjects["embedding"] = centred(embed(texts.to_list(), model, cached=True) * filled)
        return subjects

    def _between(self, papers: Authorships, ends: Pairs, groups: Ints, start: int) -> Floats:
        size, left, right = len(groups), ends.left, ends.right
        span = slice(start, start + size)
        pooled = (view.part(start, span.stop).pooled(groups, size) for view in self.terms.values())
        values = np.column_stack(
            [
                *(view.dots(left, right) for view in pooled),
                *(_cosines(rows[span], groups, ends) for rows in self.subjects.values()),
                *self.context.between(papers, ends, groups, start),
            ]
        )
        return values.astype(np.float32)


def _cosines(rows: Floats, groups: Ints, ends: Pairs) -> Floats:
    pooled = unit_rows(membership(groups) @ rows)
    batches = (ends[start : start + _BATCH] for start in range(0, len(ends), _BATCH))
    return np.concatenate([(pooled[some.left] * pooled[some.right]).sum(1) for some in batches])
