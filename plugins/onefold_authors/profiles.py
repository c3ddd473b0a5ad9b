"""Compares two authorships by all that their groups have published."""

from typing import Annotated, cast

import numpy as np
import polars as pl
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
from onefold_authors import context, sharing
from onefold_authors.topics import centred, cosines, meanings_of, membership, topics_of

# Words that nearly every organisation has, as the bibliography may be too small to show.
_ANY_ORGANISATION = r"\b(univ|dep|inst|scho|sch\b|coll|lab|cent|facu)\w*|\b(\d+|[a-z])\b"
# A large file gets as many topics as fit in this many numbers.
_TOPICS, _TOPIC_CELLS = (32, 64), 32_000_000
_MOST_RESOLVED = 20
# Where and with whom a paper was written, beside what it is about.
_MILIEU = {"words": 1.0, "venue": 1.0, "organisation": 1.0, "coauthors": 0.5}
# For these, any overlap at all tells ("some"), and none tells if both have long worked ("other").
_DISTINCTIVE = ("coauthors", "organisation")
_DERIVED = tuple(
    Feature(f"{how} {name}", measure=how) for how in ("some", "other") for name in _DISTINCTIVE
)
# A service may restrict pretrained models, but not the use of none.
_PretrainedOrNone = Annotated[Pretrained, WrapValidator(lambda name, check: name and check(name))]


class Profiles(Featurizer):
    """Cosines between pooled co-authors, organisations, venues, words, phrases and topics.

    The groups are the teams that shared co-authors make, until a clusterer asks for others.
    """

    class Options(StageOptions):
        topics: int | None = Option(
            None,
            ge=4,
            le=512,
            description="Latent topics. Default: 32 to 64, by size.",
        )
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
            "references": papers.references,
            "email": papers.emails,
        }
        self.teams = papers.teams()
        self.terms["resolved coauthors"] = _resolved_coauthors(papers, self.teams)
        self.subjects = self._subjects(papers, Vectors.stems(venues, 4))
        latent = [self.subjects["topic"], self.subjects["meaning"]]
        self.context = context.Context.of(papers, self.teams, latent)
        self.sharing = sharing.Sharing.of(papers, self.teams, latent, self.seed)

    def compare(self, records: Records, pairs: Pairs) -> Features:
        papers = cast(Authorships, records)
        columns = (*map(Feature, (*self.terms, *self.subjects)), *context.COLUMNS)
        columns += (*sharing.COLUMNS, *_DERIVED)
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
        count = self.options.topics or int(np.clip(_TOPIC_CELLS // len(papers), *_TOPICS))
        model = self.options.model
        views = [(self.terms["words"], 1.0), (self.terms["venue"], 0.5), (venue_words, 0.5)]
        abstracts = (Vectors.stems(papers.texts("abstract"), 6), 0.5)
        topics = topics_of([*views, abstracts], self.teams, count, self.seed)
        subjects = {
            "topic": topics,
            "area": unit_rows(topics[:, : count // 4]),
            "meaning": meanings_of(views, self.teams, count, self.seed),
        }
        company = [(self.terms[name], weight) for name, weight in _MILIEU.items()]
        subjects["milieu"] = meanings_of(company, self.teams, count, self.seed)
        venues = [(self.terms["venue"], 1.0), (venue_words, 1.0)]
        subjects["venue area"] = meanings_of(venues, self.teams, count * 3 // 8, self.seed)
        if model:
            texts = papers.texts("title", "venue", "keywords")
            filled = (texts != "").to_numpy()[:, None]
            subjects["embedding"] = centred(embed(texts.to_list(), model, cached=True) * filled)
        return subjects

    def _between(self, papers: Authorships, ends: Pairs, groups: Ints, start: int) -> Floats:
        size, left, right = len(groups), ends.left, ends.right
        span = slice(start, start + size)
        members, apart = membership(groups), self.context.side_by_side(ends, groups, start)
        alike = {
            name: view.part(start, span.stop).pooled(groups, size).dots(left, right)
            if len(view.terms)
            else np.full(len(ends), np.nan)
            for name, view in self.terms.items()
        }
        values = np.column_stack(
            [
                *alike.values(),
                *(
                    cosines(unit_rows(members @ rows[span]), ends)
                    for rows in self.subjects.values()
                ),
                *self.context.between(papers, ends, groups, start),
                *self.sharing.between(papers, ends, groups, start),
                *(np.sqrt(alike[name]) for name in _DISTINCTIVE),
                *(apart * (1 - np.sqrt(alike[name])) ** 2 for name in _DISTINCTIVE),
            ]
        )
        return values.astype(np.float32)


def _resolved_coauthors(papers: Authorships, teams: Ints) -> Vectors:
    """The teams of each record's co-authors, where those are being resolved too.

    Two papers with a "Wei Wang" say little. Two with the same Wei Wang, known as such by an ORCID
    or by other co-authors, say much.
    """
    rows = pl.DataFrame({"paper": papers.papers, "team": teams}).with_row_index()
    shared = rows.filter(np.bincount(teams)[teams] > 1).sort("team")
    shared = shared.filter(pl.int_range(pl.len()).over("paper") < _MOST_RESOLVED)
    met = rows.join(shared, "paper").filter(pl.col("index") != pl.col("index_right"))
    return Vectors.of(met["index"].to_numpy(), met["team_right"].to_numpy(), len(papers))
