"""Why two rows did or did not match."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FieldEvidence:
    """`weight` is what the field adds to the log odds, if the matcher can tell."""

    field: str
    one: str | None
    other: str | None
    similarity: float | None
    weight: float | None


@dataclass(frozen=True)
class Explanation:
    """`probability` is the pair's on its own. `matched` is the result, which also weighs the
    other rows. `compared` is whether the search proposed the pair."""

    matched: bool
    probability: float
    compared: bool
    fields: tuple[FieldEvidence, ...]
