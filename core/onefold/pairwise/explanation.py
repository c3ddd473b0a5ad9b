"""Works out why two rows did or did not match."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from onefold.files.table import Table
from onefold.pairwise.rules import Ruled
from onefold.pairwise.work import Work
from onefold.pipeline.explanation import Explanation, FieldEvidence
from onefold.plugin.data import Feature, Pairs
from onefold.records.profile import cells
from onefold.toolkit.arrays import Floats, Ints


def explain_rows(
    work: Work, one_row: int, other_row: int, matched: bool, ids: Ints | None = None
) -> Explanation:
    """`one_row` is in the first table and `other_row` in the last. `ids` are the clusters."""
    inputs = work.inputs
    records, scorer, numbers = work.records, work.scorer, work.assembled.record_of_row
    start = len(numbers) - len(inputs.tables[-1].frame)
    pair = Pairs.of([numbers[one_row]], [numbers[start + other_row]])
    features = scorer.features(records, pair)
    weights = scorer.matcher.weigh(features)
    shown = {
        reading.name: (
            _cell(inputs.tables[0], reading.columns[0], one_row),
            _cell(inputs.tables[-1], reading.columns[-1], other_row),
        )
        for reading in inputs.readings
    }
    fields = by_field(
        features.columns, features.values[0], None if weights is None else weights[0], shown
    )
    compared = any(_holds(found, pair) for found in work.searches)
    probability = float(scorer.matcher.predict(features)[0])
    rule = deciding_rule(inputs.ruled, (one_row, start + other_row), ids) if inputs.ruled else None
    return Explanation(
        matched, probability, compared or pair.left[0] == pair.right[0], fields, rule
    )


def deciding_rule(ruled: Ruled, rows: tuple[int, int], ids: Ints | None) -> str | None:
    direct = ruled.joining(*rows) or ruled.parting(*(np.array([row]) for row in rows))
    if direct or ids is None:
        return direct
    rule = ruled.parting(*(np.flatnonzero(ids == ids[row]) for row in rows))
    return rule and f"{rule}, through other rows"


def by_field(
    columns: Sequence[Feature],
    values: Floats,
    weights: Floats | None,
    shown: Mapping[str, tuple[str | None, str | None]],
) -> tuple[FieldEvidence, ...]:
    """One pair's features, gathered by field: the first one's similarity, and all their weight."""
    topics: dict[str, list[int]] = {}
    for place, column in enumerate(columns):
        topics.setdefault(column.field or column.name, []).append(place)
    alike, parts = values.tolist(), None if weights is None else weights.tolist()
    return tuple(
        FieldEvidence(
            topic,
            *shown.get(topic, (None, None)),
            None if math.isnan(alike[places[0]]) else alike[places[0]],
            parts and sum(map(parts.__getitem__, places)),
        )
        for topic, places in topics.items()
    )


def _holds(ordered: Pairs, pair: Pairs) -> bool:
    start, stop = (np.searchsorted(ordered.left, pair.left[0], side) for side in ("left", "right"))
    return pair.right[0] in ordered.right[start:stop]


def _cell(table: Table, columns: Sequence[str], row: int) -> str | None:
    value: str | None = cells(table.frame.slice(row, 1), columns).item()
    return value
