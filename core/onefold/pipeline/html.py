"""How results show in a notebook. Every cell is escaped."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

import polars as pl

_ROWS, _COLUMNS, _CHARACTERS = 20, 20, 80


def paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [_line("th", header), *(_line("td", row) for row in rows)]
    return f"<table>{''.join(lines)}</table>"


def result_view(frame: pl.DataFrame, summary: Mapping[str, Any]) -> str:
    """The summary, and the first rows that were matched, each cluster's together."""
    total, counts = len(frame), summary.get("counts", {})
    if "cluster_id" in frame:
        shared = frame.filter(pl.col("cluster_id").is_duplicated())
        frame = shared.sort("cluster_id", maintain_order=True) if len(shared) else frame
        frame = frame.select("cluster_id", pl.exclude("cluster_id"))
    shown = frame[:_ROWS, :_COLUMNS]
    lines = [*summary.get("notes", ()), *(f"Warning: {w}" for w in summary.get("warnings", ()))]
    return "".join(
        [
            paragraph(summary.get("verdict", "")),
            table(list(counts), [list(counts.values())]),
            *map(paragraph, lines),
            table(shown.columns, shown.iter_rows()),
            paragraph(f"{len(shown):,} of {total:,} rows"),
        ]
    )


def _line(tag: str, cells: Iterable[object]) -> str:
    texts = ("" if cell is None else str(cell) for cell in cells)
    cut = (text if len(text) <= _CHARACTERS else f"{text[:_CHARACTERS]}…" for text in texts)
    return f"<tr>{''.join(f'<{tag}>{escape(text)}</{tag}>' for text in cut)}</tr>"
