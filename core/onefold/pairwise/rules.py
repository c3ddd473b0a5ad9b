"""The user's rules: equal values that make rows one entity, and unequal ones that part them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from onefold.errors import InputError
from onefold.files.table import Table
from onefold.pairwise.decisions import Decisions
from onefold.plugin.data import Pairs
from onefold.plugin.state import Stored
from onefold.records.profile import Reading, cells, field_named, field_types
from onefold.toolkit.arrays import Flags, Ints
from onefold.toolkit.components import components
from onefold.toolkit.dictionary import hashed_dictionary
from onefold.toolkit.text import fold

# These have one value under many spellings. Other types also drop what may tell values apart,
# such as a code's prefix.
_SPELLED_MANY_WAYS = ("email", "phone", "doi", "barcode", "date", "birth-date", "sex")


@dataclass(frozen=True)
class Rule(Stored):
    """A `same` rule joins rows whose keys are equal. Any other parts those whose keys differ."""

    same: bool
    fields: tuple[Reading, ...]
    name: str

    def keys(self, table: Table, side: int = 0) -> pl.Series:
        """A text for each row, or null where a column of the rule is missing."""
        texts = [self._key(cells(table.frame, f.columns[side]), f.type) for f in self.fields]
        return pl.DataFrame({str(i): text for i, text in enumerate(texts)}).select(
            pl.concat_str(pl.all(), separator="\x1f")
        )[:, 0]

    def _key(self, column: pl.Series, field_type: str) -> pl.Series:
        distinct, codes = hashed_dictionary(column)
        # pandas writes 7 as 7.0 in a column that has gaps.
        text = fold(distinct).str.replace_all(r"\s+", " ").str.replace(r"^(-?\d+)\.0$", "${1}")
        if field_type in _SPELLED_MANY_WAYS:
            text = field_types()[field_type].normalise(text).replace("", None).fill_null(text)
        if not self.same:
            # It may be Namibia or North America, and rows left apart are the lesser harm.
            text = text.set((distinct.str.strip_chars() == "NA"), "na")
        return text.extend_constant(None, 1)[codes % (len(text) + 1)]


def rules_named(
    same_if: Sequence[str],
    apart_if: Sequence[str],
    tables: Sequence[Table],
    readings: Sequence[Reading],
) -> list[Rule]:
    """Each text lists columns between commas. Any one of an `apart_if` list parts two rows."""
    same = [(text, field_named(text, tables, readings)) for text in same_if]
    apart = [field for text in apart_if for field in field_named(text, tables, readings)]
    return [
        *(Rule(True, tuple(fields), f"same-if {text}") for text, fields in same),
        *(Rule(False, (field,), f"apart-if {field.name}") for field in apart),
    ]


@dataclass(frozen=True)
class Ruled(Stored):
    """What the rules say of the tables' rows in turn, or of their records.

    `codes` has a column for each rule, with -1 for no value. `decisions` are the user's own,
    together with the groups that the `same` rules make.
    """

    rules: list[Rule]
    codes: Ints
    decisions: Decisions

    @classmethod
    def of(
        cls,
        rules: list[Rule],
        tables: Sequence[Table],
        decisions: Decisions | None = None,
        rivals: Sequence[tuple[Ints, str]] = (),
    ) -> Ruled:
        """Refuses rules that contradict each other, the decisions, or the `rivals`: sets of rows
        of which no two can be one entity, each with the reason."""
        codes = np.column_stack([_codes(rule, tables) for rule in rules])
        none = Pairs.of([], [])
        decisions = decisions or Decisions(np.full(len(codes), -1, np.int32), none, none)
        same = np.array([rule.same for rule in rules])
        ruled = cls(rules, codes, _closed(codes[:, same], decisions, tables))
        for one, other, reason in _conflicts(ruled, decisions, rivals):
            ids = pl.concat(table.ids.cast(pl.String) for table in tables)
            raise InputError(
                f"the rules cannot hold: {ids[one]!r} and {ids[other]!r} are the same by"
                f" {ruled.joining(one, other)}, but {reason}"
            )
        return ruled

    @property
    def identities(self) -> Ints:
        """The codes of the rules that part."""
        return self.codes[:, [not rule.same for rule in self.rules]]

    def answers(self, pairs: Pairs) -> Ints:
        """1 for the same, 0 for different and -1 where neither rules nor decisions say."""
        answers = self.decisions.of(pairs)
        for codes in self.identities.T:
            answers[_differ(codes[pairs.left], codes[pairs.right])] = 0
        return answers

    def for_records(self, record_of_row: Ints) -> Ruled:
        """No record may stand for rows whose codes differ."""
        codes = np.empty((record_of_row.max() + 1, len(self.rules)), np.int32)
        codes[record_of_row] = self.codes
        return Ruled(self.rules, codes, self.decisions.for_records(record_of_row))

    def joining(self, one: int, other: int) -> str | None:
        """What makes two rows one entity, if anything does."""
        if (group := self.decisions.group)[one] < 0 or group[one] != group[other]:
            return None
        same = [
            (rule.name, c) for rule, c in zip(self.rules, self.codes.T, strict=True) if rule.same
        ]
        if direct := [name for name, codes in same if codes[one] == codes[other] >= 0]:
            return direct[0]
        used = [name for name, codes in same if (codes[group == group[one]] >= 0).any()]
        return f"{' and '.join(used)}, through other rows" if used else "the decisions"

    def parting(self, ones: Ints, others: Ints) -> str | None:
        """The rule that keeps two sets of rows apart, each of which obeys it, if one does."""
        for rule, codes in zip(self.rules, self.codes.T, strict=True):
            if not rule.same and _differ(codes[ones].max(), codes[others].max()):
                return rule.name
        return None


def _differ(one: Ints, other: Ints) -> Flags:
    differ: Flags = (one != other) & (one >= 0) & (other >= 0)
    return differ


def _codes(rule: Rule, tables: Sequence[Table]) -> Ints:
    keys = pl.concat(rule.keys(table, side) for side, table in enumerate(tables))
    codes = hashed_dictionary(keys)[1]
    if rule.same:
        # A value that one row holds joins nothing.
        codes[np.bincount(codes + 1)[codes + 1] == 1] = -1
    return codes


def _closed(codes: Ints, decisions: Decisions, tables: Sequence[Table]) -> Decisions:
    """Connected components, in a graph that joins each row to its group and its values."""
    size, apart = len(codes), decisions.apart
    groups = max(int(decisions.group.max()), int(apart.right.max(initial=-1))) + 1
    ends = np.column_stack([decisions.group, codes])
    starts = size + np.append(0, groups + size * np.arange(codes.shape[1]))
    rows, columns = np.nonzero(ends >= 0)
    nodes = (starts[columns] + ends[rows, columns]).astype(np.int32)
    label = components(rows.astype(np.int32), nodes, groups + size * ends.shape[1])
    bound = (ends >= 0).any(axis=1)
    if len(tables) == 2:
        # A link says nothing of two rows on one side.
        left, right = np.split(label[:size], [len(tables[0].frame)])
        bound &= np.isin(label[:size], np.intersect1d(left, right)) | (decisions.group >= 0)
    apart = Pairs.of(label[size + apart.left], label[size + apart.right]).distinct()
    return replace(decisions, group=np.where(bound, label[:size], -1), apart=apart)


def _conflicts(
    ruled: Ruled, decisions: Decisions, rivals: Sequence[tuple[Ints, str]]
) -> list[tuple[int, int, str]]:
    """Two rows of one group for each thing that would part them, and that reason."""
    group, found = ruled.decisions.group, []
    member = {int(decisions.group[row]): int(row) for row in np.flatnonzero(decisions.group >= 0)}
    for ends in zip(decisions.apart.left.tolist(), decisions.apart.right.tolist(), strict=True):
        one, other = (member.get(end, -1) for end in ends)
        if min(one, other) >= 0 and group[one] == group[other]:
            found.append((one, other, "the decisions say that they differ"))
    values = [
        (codes, f"{rule.name} parts them")
        for rule, codes in zip(ruled.rules, ruled.codes.T, strict=True)
        if not rule.same
    ]
    every = np.arange(len(group))
    values += [(np.where(np.isin(every, rows), every, -1), reason) for rows, reason in rivals]
    for codes, reason in values:
        rows = np.flatnonzero((group >= 0) & (codes >= 0))
        rows = rows[np.argsort(group[rows], kind="stable")]
        clashes = np.flatnonzero((np.diff(group[rows]) == 0) & (np.diff(codes[rows]) != 0))
        found += [(int(rows[i]), int(rows[i + 1]), reason) for i in clashes[:1]]
    return found
