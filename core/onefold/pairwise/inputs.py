"""What a dedupe or link job reads: its tables, how each column counts, and what is known."""

from collections.abc import Sequence
from dataclasses import dataclass

from onefold.files.labels import Labels
from onefold.files.table import Table
from onefold.pairwise.decisions import Decisions
from onefold.pairwise.rules import Ruled
from onefold.pairwise.saved import PairModel
from onefold.plugin.state import Stored
from onefold.records.profile import Reading, columns_named
from onefold.spec import JobSpec


@dataclass(frozen=True)
class Inputs(Stored):
    """`readings` are the fields that count as evidence, and `columns` tells the user of all."""

    tables: list[Table]
    readings: list[Reading]
    columns: dict[str, str]
    labels: Labels | None = None
    model: PairModel | None = None
    decisions: Decisions | None = None
    ruled: Ruled | None = None

    @property
    def binding(self) -> Decisions | None:
        """The decisions, and the groups that rules make."""
        return self.ruled.decisions if self.ruled else self.decisions

    def notes(self) -> list[str]:
        decided = self.decisions.notes if self.decisions else ()
        return [*(note for table in self.tables for note in table.notes), *decided]


def described(
    tables: Sequence[Table], readings: Sequence[Reading], spec: JobSpec
) -> dict[str, str]:
    described = {reading.name: reading.type for reading in readings}
    ignored = [name for wanted in spec.ignore for name in columns_named(wanted, tables)]
    for side, table in enumerate(tables):
        read = {name for reading in readings for name in reading.columns[side]}
        spare = "empty" if len(tables) == 1 else "empty, or on one side only"
        spare = "not in the model" if spec.model else "not used" if spec.use else spare
        # A reference has dozens of details.
        read |= set(table.metadata.details) - {table.id_column}
        for name in (name for name in table.frame.columns if name not in read):
            unused = "ignored" if name in (*ignored, *table.labelling) else spare
            described[name] = "id" if name == table.id_column else unused
    return described
