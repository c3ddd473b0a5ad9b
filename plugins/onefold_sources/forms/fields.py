"""Matches the fields of one subject's forms, for a search that is sent to all of them."""

import numpy as np
import polars as pl
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.text import fold
from onefold.toolkit.vectors import Vectors
from onefold_sources.forms.terms import spaced

# Two groups of fields are one if their mean cosine is at least this.
_ALIKE = 0.35
# Groups are made from a subject's commonest fields, and the rest join the nearest.
_COMMONEST = 1500
_OPTIONS, _OPTIONS_WEIGHT = 30, 0.6
# The distance between two fields of one form, which no mean can bring under the bar.
_RIVALS = 1e9
# Words for one thing that share no letters.
_SYNONYMS = {
    r"ch(?:ec)?k ?in|\barriv\w*": " arrival ",
    r"ch(?:ec)?k ?out|\bdepart(?:ure|ing)?": " departure ",
    r"^[qs]$|\b(?:qs|kw|query|keywords?|terms?|search)\b": " keyword ",
    r"\bzip ?(?:code)?|\bpost(?:al)? ?code": " postcode ",
    r"\b(?:surname|l ?name|family name)": " last name ",
    r"\b(?:txt|ctl|ddl|sel|select|input|field|form|the|of|a|your|please|enter|by)\b": " ",
}


def shared_fields(fields: pl.DataFrame) -> pl.DataFrame:
    """The fields that two or more of a cluster's sources have, each under a common name.

    `fields` has a row for each: cluster_id, id, form, name, type, label and options.
    """
    fields = fields.filter(
        ~pl.col("type").is_in(["hidden", "submit"]), pl.col("name") + pl.col("label") != ""
    )
    fields = fields.filter(pl.col("id").n_unique().over("cluster_id") > 1)
    found = [_matched(subject) for subject in fields.partition_by("cluster_id")]
    matched = pl.concat(found or [fields.with_columns(group=0, cosine=0.0)])
    group = ("cluster_id", "group")
    title = pl.coalesce(pl.col("label").str.strip_chars(" :*").replace("", None), "name")
    labelled = title.filter((pl.col("label") != "") | (pl.col("label") == "").all())
    return (
        matched.filter(pl.col("cosine") >= _ALIKE)
        .sort("cosine", descending=True, maintain_order=True)
        .unique([*group, "id", "form"], keep="first", maintain_order=True)
        .with_columns(
            field=labelled.mode().min().over(group), sources=pl.col("id").n_unique().over(group)
        )
        .filter(pl.col("sources") > 1)
        .sort("cluster_id", -pl.col("sources").cast(pl.Int64), "field", "group", "id", "form")
        .with_columns(field_id=pl.struct(group).rle_id() + 1)
        .select("cluster_id", "field_id", "field", "sources", "id", "form", "name", "label", "type")
    )


def _matched(fields: pl.DataFrame) -> pl.DataFrame:
    """With each field's `group`, by average linkage, and its `cosine` to that group."""
    choices = pl.col("options").list.head(_OPTIONS).list.eval(pl.element().struct["text"])
    fields, key = fields.with_columns(choices=choices.list.join(" ")), ["label", "name", "choices"]
    kinds = fields.group_by(key).len().sort(["len", *key], descending=True).with_row_index("kind")
    fields = fields.join(kinds.drop("len"), key, maintain_order="left")
    rows, kind = _vectors(kinds), fields["kind"].to_numpy()
    common = rows[:_COMMONEST]
    forms = fields.select(pl.struct("id", "form").rle_id()).to_series().to_numpy()
    holds = sparse.csr_array((np.ones(len(kind)), (forms, kind)))[:, :_COMMONEST]
    groups = _groups((common @ common.T).toarray(), (holds.T @ holds).toarray() > 0)
    members = sparse.csr_array((1 / np.bincount(groups)[groups], (groups, np.arange(len(groups)))))
    cosines = rows[_COMMONEST:] @ (members @ common).T
    group, cosine = groups, np.ones(len(groups))
    if cosines.shape[0]:
        group = np.append(group, cosines.argmax(axis=1))
        cosine = np.append(cosine, cosines.max(axis=1).toarray())
    return fields.with_columns(group=group[kind], cosine=cosine[kind])


def _groups(cosines: Floats, rivals: np.ndarray) -> Ints:
    if len(cosines) < 2:
        return np.zeros(len(cosines), np.int64)
    distances = squareform(np.where(rivals, _RIVALS, (1 - cosines).clip(0)), checks=False)
    groups: Ints = fcluster(linkage(distances, "average"), 1 - _ALIKE, "distance") - 1
    return groups.astype(np.int64)


def _vectors(kinds: pl.DataFrame) -> sparse.csr_array:
    """A label and a name count alike, and in one space: one site's label is another's name."""
    trigrams = Vectors.trigrams(_skeletons(pl.concat([kinds["label"], kinds["name"]])))
    words = trigrams.unit().matrix()
    choices = Vectors.stems(fold(kinds["choices"]), 4).unit().matrix() * _OPTIONS_WEIGHT
    rows = sparse.hstack([words[: len(kinds)] + words[len(kinds) :], choices], "csr")
    return Vectors.from_matrix(rows).unit().matrix()


def _skeletons(texts: pl.Series) -> pl.Series:
    """Words without their inner vowels, which is how programmers shorten them."""
    texts = fold(spaced(texts)).str.replace_all(r"[\W\d_]+", " ")
    for pattern, word in _SYNONYMS.items():
        texts = texts.str.replace_all(pattern, word)
    return texts.str.replace_all(r"\B[aeiou]", "").str.replace_all(r" +", " ").str.strip_chars()
