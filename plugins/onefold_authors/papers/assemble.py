"""Turns papers into `Authorships`, in an order set by their names and content."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from onefold.errors import InputError
from onefold.files.labels import Labels
from onefold.plugin.authorships import Authorships
from onefold.plugin.data import Pairs
from onefold.plugin.fields import FieldType
from onefold.plugin.state import Stored
from onefold.records.encode import encode
from onefold.toolkit.arrays import Ints, expand, mix
from onefold.toolkit.components import components
from onefold.toolkit.constraints import Constraints
from onefold.toolkit.dictionary import dictionary
from onefold.toolkit.vectors import Vectors
from onefold_authors.papers.coauthors import coauthor_rows, coauthor_vectors
from onefold_authors.papers.frequency import name_forms, namesakes, rarities
from onefold_authors.papers.mentions import mentions_in
from onefold_authors.papers.paper import Paper
from onefold_authors.papers.references import reference_vectors
from onefold_authors.papers.variants import compatible_pairs, with_aliases

FIELD_TYPES = {
    "title": "title",
    "coauthors": "text",
    "organisation": "text",
    "venue": "text",
    "keywords": "text",
    "abstract": "long-text",
    "year": "year",
}


@dataclass(frozen=True)
class Bibliography(Stored):
    """`rows` are the authorships in the input's order: id, name, author_index, key and record.

    The key is the paper's id or, where a paper has several rows, `id#author_index`.
    """

    rows: pl.DataFrame
    records: Authorships
    papers_without_authors: int


def assemble(papers: Sequence[Paper], source: str, types: Mapping[str, FieldType]) -> Bibliography:
    mentions = mentions_in(papers, source)
    surnames, firsts = rarities(mentions.names).T
    rarity = surnames + firsts
    used, variants = np.unique(mentions.wanted["variant"].to_numpy(), return_inverse=True)
    names = [mentions.names[variant] for variant in used]
    compatible = compatible_pairs(names)
    compatible = with_aliases(compatible, variants, dictionary(mentions.wanted["orcid"])[1])
    blocks = components(compatible.left, compatible.right, len(used))[variants]
    rows = _keyed(mentions.wanted, source).with_row_index("row").with_columns(block=blocks)
    coauthors = coauthor_rows(mentions, rows, rarity)
    listed = coauthors.group_by("row").agg(coauthors=pl.col("key").str.replace_all(" ", ""))
    texts = mentions.texts[rows["paper"]]
    cells = rows.join(listed, "row", "left", maintain_order="left").with_columns(
        pl.col("coauthors").list.join(" "), *texts.drop("id")
    )
    fields = [encode(name, types[kind], [cells[name]]) for name, kind in FIELD_TYPES.items()]
    order = _order(rows, [variants, *(field.codes for field in fields)])
    record = np.argsort(order).astype(np.int32)
    records = Authorships(
        len(rows),
        tuple(replace(field, codes=field.codes[order]) for field in fields),
        blocks=blocks[order].astype(np.int32),
        rarity=rarity[used][variants[order]],
        surname_rarity=surnames[used][variants[order]],
        coauthors=coauthor_vectors(coauthors.with_columns(row=record[coauthors["row"]]), len(rows)),
        namesakes=namesakes(names)[variants[order]],
        names=Vectors.from_matrix(name_forms(names, surnames[used], firsts[used])[variants[order]]),
        papers=dictionary(rows["id"])[1][order],
        emails=Vectors.matching(rows["email"][order], r".+"),
        references=reference_vectors(texts[order]),
        constraints=_constraints(rows[order], variants[order], compatible),
    )
    unsigned = len(papers) - rows["paper"].n_unique()
    rows = rows.select("id", "name", "author_index", "key", record=record)
    return Bibliography(rows, records, unsigned)


def with_labels(constraints: Constraints, labels: Labels) -> Constraints:
    """The same constraints, and what the labels between these records say."""
    bound = Pairs.joined([constraints.bound, labels.pairs[labels.match == 1]])
    if len(labels.entity):
        identities = np.column_stack([constraints.identities, labels.entity])
        bound = Pairs.joined([bound, _chains(labels.entity, constraints.variants)])
        return replace(constraints, identities=identities, bound=bound)
    apart, rivalries = labels.pairs[labels.match == 0], constraints.rivalries
    feuds = np.tile(np.arange(len(apart)) + rivalries.terms.max() + 1, 2)
    holders = np.concatenate([expand(rivalries.sizes)[0], apart.left, apart.right])
    rivalries = Vectors.of(holders, np.append(rivalries.terms, feuds), len(constraints.variants))
    return replace(constraints, rivalries=rivalries, bound=bound)


def _keyed(rows: pl.DataFrame, source: str) -> pl.DataFrame:
    if rows["id"].is_unique().all():
        return rows.with_columns(key="id")
    twice = rows.filter(pl.struct("id", "author_index").is_duplicated())
    if len(twice):
        first, second = twice.filter(id=twice["id"][0])["paper"].unique().sort()[:2] + 1
        raise InputError(
            f"{source}: papers {first} and {second} have the same id, {twice['id'][0]!r}"
        )
    return rows.with_columns(key=pl.format("{}#{}", "id", "author_index"))


def _order(rows: pl.DataFrame, columns: Sequence[Ints]) -> Ints:
    hashes = np.zeros(len(rows), np.uint64)
    for codes in columns:
        hashes = mix(hashes, codes)
    return np.lexsort((dictionary(rows["key"])[1], hashes, rows["block"].to_numpy()))


def _constraints(rows: pl.DataFrame, variants: Ints, compatible: Pairs) -> Constraints:
    orcids, papers = dictionary(rows["orcid"])[1], dictionary(rows["id"])[1]
    return Constraints(
        variants.astype(np.int32),
        compatible.packed(),
        orcids[:, None],
        Vectors.of(np.arange(len(rows)), papers, len(rows)),
        _chains(orcids, variants),
    )


def _chains(identity: Ints, variants: Ints) -> Pairs:
    """Pairs that tie together the holders of each identity, those of one spelling first."""
    holders = np.flatnonzero(identity >= 0)
    holders = holders[np.lexsort((variants[holders], identity[holders]))]
    chain = Pairs.of(holders[:-1], holders[1:])
    chain = chain[identity[chain.left] == identity[chain.right]]
    return chain[np.argsort(variants[chain.left] != variants[chain.right], kind="stable")]
