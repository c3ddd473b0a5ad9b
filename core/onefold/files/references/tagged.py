"""The formats that have a tag on each line: RIS, MEDLINE and Web of Science's plain text.

They are parsed as columns of lines. rispy is several times slower, and silently drops a repeated
tag, and a last record that has no end.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

import polars as pl

from onefold.files import limits
from onefold.files.content import Content
from onefold.files.references.fields import SEPARATOR


class Dialect(NamedTuple):
    """`tag` matches the first `width` characters of a line. An untagged line is a new value under
    the `listed` tags, and otherwise carries on the value above."""

    name: str
    tag: str
    width: int
    first: str
    listed: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ("ER",)


RIS = Dialect("ris", r"^[A-Z][A-Z0-9]\s\s[-–]", 5, "TY", ("AU", "A1", "A2", "KW", "UR"))
MEDLINE = Dialect("medline", r"^[A-Z]{2}[A-Z\s]{2}[-–]", 5, "PMID")
WOS = Dialect(
    "wos",
    r"^[A-Z][A-Z0-9](?:\s|$)",
    3,
    "PT",
    ("AU", "AF", "BA", "BE", "BF", "CA", "C1", "CR"),
    ("ER", "FN", "VR", "EF"),
)


def read_tagged(
    dialect: Dialect, content: Content, notes: list[str]
) -> tuple[pl.DataFrame, pl.Series | None]:
    """A column for each tag and, for RIS, each record's own text."""
    lines = _lines(content.text(), dialect)
    if dialect != MEDLINE and len(lines) and lines["tag"][-1] not in dialect.skipped:
        notes.append(f"{content.name}: its last record has no end; was the file cut short?")
    lines = _in_records(lines, dialect)
    size = lines["record"][-1] + 1 if len(lines) else 0
    limits.check_rows(size, content.name)
    limits.check_cells(size, lines["tag"].n_unique(), len(content.data), content.name)
    filled = lines.filter(pl.col("value") != "").drop("line")
    frame = pl.DataFrame(
        _column(part, size, dialect).alias(f"{dialect.name}_{part['tag'][0]}")
        for part in filled.partition_by("tag")
    )
    if dialect == MEDLINE:
        frame = _with_doi(frame).with_columns(author_details=_author_details(filled, size))
    if dialect != RIS:
        return frame, None
    # An empty field keeps the space that the format puts after the dash.
    line = pl.when(pl.col("value") == "").then(pl.col("line") + " ").otherwise("line")
    originals = lines.with_columns(line).group_by("record", maintain_order=True)
    return frame, originals.agg(pl.col("line").str.join("\n"))["line"]


def ris_record(fields: Iterable[tuple[str, str]]) -> str:
    """Without its end. A line break in a value could pass for a tag."""
    return "\n".join(f"{tag}  - {' '.join(value.split())}" for tag, value in fields)


def _lines(text: str, dialect: Dialect) -> pl.DataFrame:
    # Files that were joined keep their byte-order marks.
    text = text.replace("\ufeff", "").replace("\r", "\n")
    if dialect == RIS and re.search("^TY - ", text[:5000], re.MULTILINE):
        text = re.sub(r"(?m)^([A-Z][A-Z0-9]) -(?= |$)", r"\1  -", text)
    lines = pl.Series("line", [text]).str.split("\n").explode()
    lines = lines.str.strip_chars() if dialect == RIS else lines.str.strip_chars_end()
    lines = lines.filter(lines != "")
    heads = lines.str.head(dialect.width)
    tagged = heads.str.contains(dialect.tag)
    tags = heads.str.strip_chars_end(" \xa0\t-–").set(~tagged, None).forward_fill()
    values = lines.str.slice(tagged.cast(pl.Int64) * dialect.width).str.strip_chars_start()
    return pl.DataFrame(
        {"line": lines, "tagged": tagged, "tag": tags, "value": values}
    ).drop_nulls()


def _in_records(lines: pl.DataFrame, dialect: Dialect) -> pl.DataFrame:
    """A record starts after an end, or at a first tag if the record before has had its own."""
    tag = pl.col("tag")
    outside, first = tag.is_in(dialect.skipped), (tag == dialect.first) & pl.col("tagged")
    unended = pl.when(outside | first).then(first).forward_fill().shift().fill_null(False)
    starts = ~outside & outside.shift(fill_value=True) | first & unended
    return lines.with_columns(record=starts.cum_sum().cast(pl.Int64) - 1).filter(~outside)


def _column(lines: pl.DataFrame, size: int, dialect: Dialect) -> pl.Series:
    """The values of one tag, by record."""
    if lines["record"].n_unique() < len(lines):
        new = pl.col("tagged") | (lines["tag"][0] in dialect.listed)
        gap = pl.when(new).then(pl.lit(SEPARATOR)).otherwise(pl.lit(" "))
        gap = pl.when(pl.col("record").diff() == 0).then(gap).otherwise(pl.lit(""))
        lines = lines.with_columns(value=gap + pl.col("value"))
        lines = lines.group_by("record", maintain_order=True).agg(pl.col("value").str.join())
    return _by_record(lines, size)


def _by_record(values: pl.DataFrame, size: int) -> pl.Series:
    places = pl.Series(dtype=pl.UInt32).clear(size).scatter(values["record"], range(len(values)))
    return values["value"].gather(places)


def _author_details(lines: pl.DataFrame, size: int) -> pl.Series:
    """A JSON list for each MEDLINE record, whose AD and AUID are those of the FAU above them."""
    tag, value = pl.col("tag"), pl.col("value")
    # The details of investigators and corporate authors follow their names in the same way.
    starts = tag.is_in(["PMID", "FAU", "FIR", "FED", "CN"]) & pl.col("tagged")
    fields = {"name": "FAU", "org": "AD", "orcid": "AUID"}
    authors = lines.group_by("record", starts.cum_sum().alias("person"), maintain_order=True).agg(
        value.filter(tag == own).str.join(" ").alias(key) for key, own in fields.items()
    )
    listed = pl.struct(*fields).struct.json_encode().str.join(", ")
    records = authors.filter(pl.col("name") != "").group_by("record", maintain_order=True)
    return _by_record(records.agg(value="[" + listed + "]"), size)


def _with_doi(frame: pl.DataFrame) -> pl.DataFrame:
    """MEDLINE lists a DOI among an article's other ids."""
    ids = [pl.col(name) for name in ("medline_LID", "medline_AID") if name in frame]
    dois = [listed.str.extract(r"(\S+) \[doi\]") for listed in ids]
    return frame.with_columns(doi=pl.coalesce(dois)) if dois else frame
