"""Tells when an index's rows have moved far from those that its stages were fitted on."""

import numpy as np

from onefold.index.intake import Incoming
from onefold.index.manifest import Manifest
from onefold.index.snapshot import Snapshot
from onefold.plugin.data import Records

# Changed rows, as a share of those that were fitted on.
_MOST_CHANGED = 0.5
# A batch of at least this many rows may differ by this much in the share that fills a field.
_TELLING_ROWS, _MOST_SHIFT = 100, 0.3
_ADVICE = "refit the index: export it, and dedupe that with --previous DIR --index DIR"


def in_size(manifest: Manifest) -> list[str]:
    if manifest.changed_rows <= _MOST_CHANGED * manifest.fitted_rows:
        return []
    return [
        f"the table has drifted: {manifest.changed_rows:,} rows have changed since it was fitted"
        f" on {manifest.fitted_rows:,}; {_ADVICE}"
    ]


def in_rows(snapshot: Snapshot, incoming: Incoming, records: Records) -> list[str]:
    """Values that are missing or unreadable more often than before, or that were not there."""
    if len(records) < _TELLING_ROWS:
        return []
    then = dict(snapshot.stages.facts.filled)
    now = {field.name: float(np.mean(field.codes >= 0)) for field in records.fields}
    for name in (name for name, kind in snapshot.manifest.columns.items() if kind == "empty"):
        then[name], now[name] = 0, incoming.cells[name].count() / len(records)
    shifts = [
        f"{name} has a usable value in {now[name]:.0%} of these rows, and had in {then[name]:.0%}"
        for name in now
        if abs(now[name] - then[name]) > _MOST_SHIFT
    ]
    return [f"the table has drifted: {'; '.join(shifts[:3])}; {_ADVICE}"] if shifts else []
