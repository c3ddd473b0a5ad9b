"""Why two rows did or did not match."""

from dataclasses import dataclass

from onefold.pipeline import html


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
    other rows. `compared` is whether the search proposed the pair. `rule` names the user's rule
    that decided it, if one did."""

    matched: bool
    probability: float
    compared: bool
    fields: tuple[FieldEvidence, ...]
    rule: str | None = None

    def verdict(self) -> str:
        """The result and its cause, in a line."""
        result = "Matched" if self.matched else "Not matched"
        alone = f"On its own, this pair has probability {self.probability:.3f}."
        likely = self.probability >= 0.5
        if self.rule:
            return f"{result}, by {self.rule}. {alone}"
        if self.matched == likely:
            return f"{result}. {alone}"
        against = (
            "Other rows speak against it" if self.compared else "The search did not propose it"
        )
        return f"{result}. {alone} {'Other rows tie them together' if self.matched else against}."

    def _repr_html_(self) -> str:
        rows = (
            (f.field, f.one, f.other, *(x and round(x, 2) for x in (f.similarity, f.weight)))
            for f in self.fields
        )
        header = ("field", "one", "other", "similarity", "weight")
        return html.paragraph(self.verdict()) + html.table(header, rows)
