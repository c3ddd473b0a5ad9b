"""Plain-text tables, and the closing summary."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

import click


def aligned(rows: Sequence[Sequence[object]]) -> str:
    """Rows as lines of padded cells. Control characters in users' text cannot reach a terminal."""
    cells = [["".join(c if c.isprintable() else " " for c in str(x)) for x in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    lines = (
        "  ".join(c + " " * (width - _width(c)) for c, width in zip(row, widths, strict=True))
        for row in cells
    )
    return "\n".join(line.rstrip() for line in lines)


def print_summary(summary: Mapping[str, Any]) -> None:
    columns = [("column", "read as"), *summary.get("columns", {}).items()]
    counts = [
        (label, f"{figure:,}" if isinstance(figure, int) else figure)
        for label, figure in summary.get("counts", {}).items()
    ]
    notes = [(note,) for note in summary.get("notes", ())]
    stages = summary.get("stages", {}).items()
    notes += [(f"The {kind} was {made}.",) for kind, made in stages if "(onefold " not in made]
    sections: list[Sequence[Sequence[object]]] = [
        [(summary["verdict"],)] if "verdict" in summary else [],
        columns if len(columns) > 1 else [],
        counts,
        _by_source(summary.get("sources", {})),
        notes,
        [(f"Warning: {warning}",) for warning in summary.get("warnings", ())],
    ]
    click.echo("\n\n".join(aligned(rows) for rows in sections if rows), err=True)


def _by_source(sources: Mapping[str, Mapping[str, int]]) -> list[Sequence[object]]:
    rows = [(name, *(f"{n:,}" for n in counts.values())) for name, counts in sources.items()]
    return [("source", *next(iter(sources.values()))), *rows] if sources else []


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)
