"""Checks a finished dedupe or link. Each warning names its cause and its cure."""

from collections.abc import Iterator

import numpy as np

from onefold.plugin.data import Pairs, Records
from onefold.plugin.fields import Field
from onefold.toolkit.arrays import Ints, mix
from onefold.toolkit.grouping import grouping

# Below these, there is too little to go on: records, names in a cluster, and equal names.
_FEWEST_RECORDS, _FEWEST_NAMES, _FEWEST_EQUAL = 50, 8, 10
_CHECKED_CLUSTERS, _CHECKED_MEMBERS = 100, 50
# Two names are unlike below this similarity.
_UNLIKE, _MOSTLY = 0.4, 0.75
_SCRIPTS = (
    *("Latin", "Cyrillic", "Greek", "Arabic", "Hebrew", "Han", "Hangul", "Katakana", "Hiragana"),
    *("Thai", "Devanagari", "Bengali", "Tamil", "Georgian", "Armenian"),
)
_SAMPLE = 300
# Pairs in doubt for each match, above which results were poor on public sets.
_DOUBTFUL = 0.8


def about_search(records: Records, compared: int, matched: int) -> Iterator[str]:
    """Identical rows are `matched` without being compared."""
    if not (compared or matched) and len(records) >= _FEWEST_RECORDS:
        yield (
            "Nothing was compared, since no two rows share a telling value. If some should match,"
            " check how the columns were read, and correct them with --type."
        )


def about_clusters(records: Records, labels: Ints) -> Iterator[str]:
    """`labels` has a cluster for each record."""
    names, sizes = _names(records), np.bincount(labels)
    large = np.flatnonzero(sizes >= _FEWEST_NAMES)
    if not (names and len(large)) or (records.survey and records.survey.entity == "household"):
        return
    name, large = names[0], large[np.argsort(-sizes[large], kind="stable")][:_CHECKED_CLUSTERS]
    members = np.flatnonzero(np.isin(labels, large) & (name.codes >= 0))
    members = members[grouping(labels[members])]
    mixed = [
        group
        for group in np.split(members, np.flatnonzero(np.diff(labels[members])) + 1)
        if _has_many_names(names, group[:_CHECKED_MEMBERS])
    ]
    if mixed:
        codes = np.unique(name.codes[max(mixed, key=len)])
        examples = " and ".join(repr(value[:40]) for value in name.values.gather(codes[:2]))
        yield (
            f"Clusters that hold many different names: {len(mixed):,}. The largest has"
            f" {len(codes):,} values of {name.name!r}, such as {examples}. Another column may be"
            " joining them: --ignore it, or say what a row stands for with --entity."
        )


def about_links(records: Records, links: Pairs) -> Iterator[str]:
    assert records.split is not None
    for field in records.fields:
        left, right = (_script(field, side) for side in np.split(field.codes, [records.split]))
        if left and right and not left & right:
            yield (
                f"The sides write {field.name!r} in different scripts, {min(left)} and"
                f" {min(right)}, so equal values may not meet. Romanise one side first."
            )
    if (equal := _equal_names(records)) >= max(_FEWEST_EQUAL, 10 * len(links)):
        yield (
            f"{equal:,} names are on both sides, yet there are {len(links):,} links, because the"
            " other columns disagree. If the sides write one of those differently, --ignore it."
        )


def about_doubt(doubtful: int, matched: int) -> Iterator[str]:
    if doubtful > max(_DOUBTFUL * matched, _FEWEST_RECORDS):
        yield (
            f"{doubtful:,} pairs are alike without being plainly the same, as variants and free"
            " wordings are, so expect both false matches and misses. Answers in `onefold review`,"
            " or --labels, show which differences count."
        )


def about_decoy(matched: float, by_chance: float) -> Iterator[str]:
    if by_chance >= matched / 2:
        yield (
            "A scrambled copy of this table gives about as many matches, so these may be chance."
            " Add a column that tells rows apart, or answer some questions in `onefold review`."
        )


def _names(records: Records) -> list[Field]:
    """The field that names the entity and, if that is a given name, the surname."""
    subject = records.survey and records.survey.subject
    names = [field for field in records.fields if field.name == subject]
    surnames = [f for f in records.fields if f.type.role == "family" and f.name != subject]
    return names + surnames[:1] if names and names[0].type.role == "given" else names


def _has_many_names(names: list[Field], members: Ints) -> bool:
    """Whether most members are unlike the next in some half of the name, and many names occur."""
    unlike = np.zeros(max(len(members) - 1, 0), bool)
    for half in names:
        one, other = half.codes[members[1:]], half.codes[members[:-1]]
        unequal = np.flatnonzero((one != other) & ((one | other) >= 0))
        unlike[unequal] |= half.type.compare(half, one[unequal], other[unequal]) < _UNLIKE
    return len(np.unique(names[0].codes[members])) >= _FEWEST_NAMES and bool(
        unlike.mean() > _MOSTLY
    )


def _script(field: Field, codes: Ints) -> set[str]:
    """The scripts that a good part of a side's values use."""
    codes = codes[:_SAMPLE]
    values = field.values.gather(codes[codes >= 0])
    if values.str.len_bytes().sum() == values.str.len_chars().sum():
        return {"Latin"} if 2 * values.str.contains("[a-z]").sum() > len(values) else set()
    return {s for s in _SCRIPTS if 4 * values.str.contains(rf"\p{{{s}}}").sum() > len(values)}


def _equal_names(records: Records) -> int:
    if not (names := _names(records)):
        return 0
    hashes, known = np.zeros(len(records), np.uint64), np.ones(len(records), bool)
    for name in names:
        hashes, known = mix(hashes, name.codes), known & (name.codes >= 0)
    left = np.arange(len(records)) < (records.split or 0)
    return len(np.intersect1d(hashes[known & left], hashes[known & ~left]))
