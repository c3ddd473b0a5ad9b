"""Survivorship: one merged record for each entity, and the row that each value came from."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from onefold.errors import InputError, SpecError
from onefold.files.columns import distinct
from onefold.files.formats import flat
from onefold.files.metadata import Metadata
from onefold.files.table import Table
from onefold.master_data.figures import figures
from onefold.master_data.moments import moments
from onefold.plugin.fields import Field
from onefold.records.profile import Reading, are_alternatives, cells, columns_named
from onefold.toolkit.arrays import Flags, Ints, run_starts
from onefold.toolkit.dictionary import hashed_dictionary
from onefold.toolkit.text import fold

_RULES = ("common", "longest", "min", "max", "sum", "all", "newest", "oldest", "source")
_FORMS = {
    "newest": "newest:COLUMN",
    "oldest": "oldest:COLUMN",
    "source": "source, source:COLUMN=FIRST,SECOND",
}
# These draw on every row, so their values come from no one row.
_AGGREGATES = ("sum", "all")
# Words of a header that tell one address of a row from another.
_ADDRESS_KINDS = re.compile(
    r"bill|ship|mail|deliver|invoice|work|office|business|employer|birth|born|origin|previous|former"
)


@dataclass(frozen=True)
class Rule:
    """`column` holds each row's date or source, and `order` lists the preferred sources."""

    name: str
    column: str = ""
    order: tuple[str, ...] = ()


def rules_for(table: Table, asked: Mapping[str, str]) -> dict[str, Rule]:
    """A rule for each column of the golden record. The column * stands for all the others."""
    usual = parsed_rule(asked.get("*", "common"), table)
    rules = {column: usual for column in table.frame.columns if column not in table.labelling}
    for column, text in asked.items():
        if column != "*":
            rules[columns_named(column, [table])[0]] = parsed_rule(text, table)
    return {
        name: replace(rule, column=name) if rule.name in ("min", "max", "sum") else rule
        for name, rule in rules.items()
    }


def check_rules(table: Table, asked: Mapping[str, str]) -> None:
    for rule in rules_for(table, asked).values():
        if rule.name == "sum":
            _summands(table.frame[rule.column])


def with_fields_joined(table: Table, readings: Sequence[Reading]) -> tuple[Table, dict[str, str]]:
    """Columns that several inputs name differently become one, under the first name.

    A field that an input spreads over several columns, as a name over two, keeps them all.
    Also gives the column for each joined field's name.
    """
    frame, numbers, spare, joined = table.frame, dict(table.metadata.numbers), list[str](), {}
    for reading in readings:
        if len(names := reading.columns[0]) > 1 and are_alternatives(frame, names):
            alike = len({frame[name].dtype for name in names}) == 1
            parts = frame.select(names) if alike else flat(frame.select(names)).cast(pl.String)
            # A rule may use any of the names.
            frame = frame.with_columns(pl.lit(_first_filled(parts)).alias(name) for name in names)
            if held := [numbers[name] for name in names if name in numbers]:
                numbers |= dict.fromkeys(names, _first_filled(held))
            joined[reading.name] = names[0]
            spare += names[1:]
    metadata, labelling = replace(table.metadata, numbers=numbers), (*table.labelling, *spare)
    return replace(table, frame=frame, labelling=labelling, metadata=metadata), joined


def _first_filled(columns: Iterable[pl.Series]) -> pl.Series:
    return pl.select(pl.coalesce(*columns)).to_series()


def golden(
    table: Table,
    ids: Ints,
    by_id: Ints,
    rules: Mapping[str, Rule],
    fields: Sequence[Field],
    provenance: bool = True,
) -> tuple[pl.DataFrame, Metadata]:
    """`ids` are the rows' clusters, `by_id` the rows in the order of their own ids, and `fields`
    the normalised evidence, by row.

    A filled cell beats an empty one. Then the rule decides, then how common the meaning is, then
    how common the spelling is, and then how complete the row is. The parts of an address come
    from rows that agree on it.
    """
    meanings = {field.name: field.codes for field in fields}
    completeness = sum((codes >= 0).astype(np.int32) for codes in meanings.values())
    order = by_id[np.lexsort((-np.asarray(completeness)[by_id], ids[by_id]))]
    starts = np.flatnonzero(run_starts(ids[order]))
    sizes = np.diff(starts, append=len(order))
    # A row that is an entity by itself has no rival.
    shared = sizes > 1
    rivals = _Rivals(
        order[np.repeat(shared, sizes)], np.repeat(np.arange(shared.sum()), sizes[shared])
    )
    choosing = {name: rule for name, rule in rules.items() if rule.name not in _AGGREGATES}
    merits = {r: merit(r, table)[rivals.rows] for r in set(choosing.values()) if r.column}
    chosen = {name: order[starts].copy() for name in choosing}
    for group in _groups(choosing, fields):
        allowed, placed = np.ones(len(rivals.rows), bool), np.zeros(len(rivals.rows), bool)
        for name in group:
            rule, meaning = rules[name], meanings.get(name)
            rows = rivals.winners(table.frame[name], meaning, rule, merits.get(rule), allowed)
            chosen[name][shared] = rows
            if meaning is not None and len(group) > 1:
                # The first part found places the address. Later ones may be missing from a row.
                own, won = meaning[rivals.rows], meaning[rows][rivals.entity]
                allowed &= (own == won) | (won < 0) | (placed & (own < 0))
                placed |= won >= 0
    values = {
        name: table.frame[name][chosen[name]]
        if name in chosen
        else _aggregated(table.frame[name], rule, ids, by_id)
        for name, rule in rules.items()
    }
    traced = chosen if provenance else {}
    origins = [table.ids[rows].set(values[name].is_null(), None) for name, rows in traced.items()]
    names = distinct(["cluster_id", "rows", *rules, *(f"{name}_from" for name in traced)])
    columns = (pl.Series(ids[order[starts]]), pl.Series(sizes), *values.values(), *origins)
    taken = {
        new: (old, chosen[old]) for new, old in zip(names[2:], rules, strict=False) if old in chosen
    }
    return pl.DataFrame(dict(zip(names, columns, strict=True))), table.metadata.gathered(taken)


def _aggregated(column: pl.Series, rule: Rule, ids: Ints, by_id: Ints) -> pl.Series:
    """By cluster id: the sum, or each distinct value in its first spelling."""
    value = pl.col("value")
    if rule.name == "sum":
        rows = pl.DataFrame({"id": ids, "value": _summands(column)})[by_id]
        total = value.sum()
    else:
        text = cells(column.to_frame(), [column.name])
        rows = pl.DataFrame({"id": ids, "value": text.str.strip_chars(), "key": fold(text)})[by_id]
        rows = rows.drop_nulls().unique(["id", "key"], keep="first", maintain_order=True)
        total = value.str.join("; ")
    totals = rows.drop_nulls().group_by("id").agg(total)
    return pl.DataFrame({"id": np.unique(ids)}).join(totals, "id", "left", maintain_order="left")[
        "value"
    ]


def _summands(column: pl.Series) -> pl.Series:
    try:
        return figures(column)
    except ValueError as error:
        raise InputError(f"the column {column.name!r} cannot be summed: {error}") from error


def _groups(rules: Mapping[str, Rule], fields: Sequence[Field]) -> list[list[str]]:
    """The columns of each address, and each other column alone.

    A part with a rule of its own leads its address, or else the most particular part does.
    """
    # A phone belongs to a home too, but is personal, and moves with its owner.
    parts = [f for f in fields if f.type.role in ("home", "area") and not f.type.personal]
    parts = [part for part in parts if part.name in rules]
    parts.sort(key=lambda part: (rules[part.name].name == "common", part.type.chance, part.name))
    addresses = defaultdict(list)
    for part in parts:
        addresses[tuple(_ADDRESS_KINDS.findall(part.name.lower()))].append(part.name)
    placed = {part.name for part in parts}
    return [*addresses.values(), *([name] for name in rules if name not in placed)]


@dataclass(frozen=True)
class _Rivals:
    """The rows of the entities that have several, by entity, in the order that breaks ties."""

    rows: Ints
    entity: Ints

    def winners(
        self,
        column: pl.Series,
        meaning: Ints | None,
        rule: Rule,
        merit: Ints | None,
        allowed: Flags,
    ) -> Ints:
        column = column[self.rows]
        text = text_of(column)
        spelling = hashed_dictionary(column if text is None else text)[1]
        folded = spelling if text is None else hashed_dictionary(fold(text))[1]
        meaning = folded if meaning is None else meaning[self.rows]
        tests: list[Ints | Flags] = [meaning >= 0, folded >= 0]
        if rule.name == "longest" and text is not None:
            merit = text.str.strip_chars().str.len_chars().fill_null(0).to_numpy()
        tests += [] if merit is None else [merit]
        tests += [self._votes(meaning, allowed), spelling >= 0, self._votes(spelling, allowed)]
        left = allowed
        starts = np.flatnonzero(run_starts(self.entity))
        for test in tests if len(starts) else ():
            score = np.where(left, test.astype(np.int64), -1)
            left = score == np.maximum.reduceat(score, starts)[self.entity]
        return self.rows[left][run_starts(self.entity[left])]

    def _votes(self, codes: Ints, allowed: Flags) -> Ints:
        """How many allowed rows of its entity share each row's code."""
        keys = self.entity.astype(np.int64) << 32 | np.where(allowed, codes + 1, 0)
        _, key, counts = np.unique(keys, return_inverse=True, return_counts=True)
        return counts[key]


def text_of(column: pl.Series) -> pl.Series | None:
    """An ignored column may hold anything, such as pictures."""
    try:
        return cells(column.to_frame(), [column.name])
    except InputError:
        return None


def parsed_rule(text: str, table: Table, known: Sequence[str] = _RULES) -> Rule:
    name, _, detail = text.partition(":")
    if text in known and text not in _FORMS:
        return Rule(name)
    if text == "source" and table.source_column:
        return Rule(
            name,
            table.source_column,
            tuple(table.frame[table.source_column].unique(maintain_order=True)),
        )
    column, listed, order = detail.partition("=")
    if name in ("newest", "oldest") and detail:
        rule = Rule(name, columns_named(detail, [table])[0])
    elif name == "source" and listed:
        rule = Rule(name, columns_named(column, [table])[0], tuple(order.split(",")))
    else:
        needs = "needs several inputs" if text == "source" else "is no rule"
        forms = ", ".join(_FORMS.get(name, name) for name in known)
        raise SpecError(f"{text!r} {needs}; the rules are {forms}")
    if not merit(rule, table).any():
        wanted = " or ".join(map(repr, rule.order)) or "date"
        raise SpecError(f"the rule {text!r} finds no {wanted} in the column {rule.column!r}")
    return rule


def merit(rule: Rule, table: Table) -> Ints:
    """Higher for the rows that the rule prefers, and 0 where their date or source is unknown."""
    column = table.frame[rule.column]
    if rule.name != "source":
        order = _in_order(column) if rule.name in ("min", "max") else moments(column)
        places = order.rank("dense", descending=rule.name in ("min", "oldest"))
        return places.fill_null(0).cast(pl.Int64).to_numpy()
    sources, ranks = (
        cells(table.frame, [rule.column]).str.strip_chars().str.to_lowercase(),
        np.zeros(len(column), int),
    )
    for rank, source in enumerate(reversed(rule.order), 1):
        ranks[(sources == source.strip().lower()).fill_null(False).to_numpy()] = rank
    return ranks


def _in_order(column: pl.Series) -> pl.Series:
    """As numbers, or else as moments if most are, or else as text."""
    with suppress(ValueError):
        return figures(column)
    text, times = fold(cells(column.to_frame(), [column.name])), moments(column)
    return times if 2 * times.count() > text.count() else text
