"""Recognises a reference file, and reads it as a table with the columns of `fields`."""

import re
from collections.abc import Iterable, Iterator

import polars as pl

from onefold.files.columns import distinct
from onefold.files.content import Content
from onefold.files.metadata import Metadata
from onefold.files.objects import frame_of
from onefold.files.references import tagged
from onefold.files.references.fields import details_among, standardised

_FIRST_LINES = {
    "ris": rb"TY  ?- ",
    "medline": rb"PMID- ",
    "wos": rb"FN .*\s+VR \d|PT [A-Z]\s*[\r\n]+[A-Z]{2} ",
    "bibtex": rb"(?i:@(string|comment|preamble)\s*\{)|@\w+\s*[{(][^,\n]*,\s*[\w-]+\s*=",
    "endnote": rb"(<\?xml[^>]*>\s*)?<xml>\s*<records",
}
_SUFFIXES = {".ris": "ris", ".nbib": "medline", ".bib": "bibtex", ".bibtex": "bibtex"}
_DIALECTS = {dialect.name: dialect for dialect in (tagged.RIS, tagged.MEDLINE, tagged.WOS)}


def reference_format(content: Content) -> str | None:
    """Some databases put a few lines above the records. In a table, those would be a cell's."""
    # Without its mark and its zeros, UTF-16 starts as ASCII does.
    head = content.data[:8000].translate(None, b"\0").lstrip(b"\xef\xbb\xbf\xfe\xff")
    above = rb"" if content.suffix in (".csv", ".tsv", ".tab") else rb"|[\r\n]"
    found = {
        match.start(): name
        for name, line in _FIRST_LINES.items()
        if (match := re.search(rb"(?:\A\s*%b)[ \t]*(?:%b)" % (above, line), head))
    }
    return found[min(found)] if found else _SUFFIXES.get(content.suffix)


def read_references(content: Content, kind: str, notes: list[str]) -> tuple[pl.DataFrame, Metadata]:
    if kind in _DIALECTS:
        return _table(*tagged.read_tagged(_DIALECTS[kind], content, notes), content.name, notes)
    if kind == "bibtex":
        from onefold.files.references.bibtex import read_bibtex

        return from_records(read_bibtex(content), content, notes)
    from onefold.files.references.endnote import read_endnote

    return from_records(read_endnote(content), content, notes)


def from_records(
    records: Iterable[tuple[dict[str, str], str | None]], content: Content, notes: list[str]
) -> tuple[pl.DataFrame, Metadata]:
    """Each record is its text by field, and its original if that format is ever written."""
    originals: list[str | None] = []

    def fields() -> Iterator[dict[str, str]]:
        for texts, original in records:
            originals.append(original)
            yield {name: text for name, text in texts.items() if text}

    frame = frame_of(fields(), len(content.data), content.name, notes)
    return _table(frame, pl.Series(originals, dtype=pl.String), content.name, notes)


def _table(
    frame: pl.DataFrame, originals: pl.Series | None, name: str, notes: list[str]
) -> tuple[pl.DataFrame, Metadata]:
    frame = standardised(frame)
    if "id" in frame and frame["id"].has_nulls():
        frame = frame.rename({"id": distinct([*frame.columns, "key"])[-1]})
    elif "id" in frame and (repeats := len(frame) - frame["id"].n_unique()):
        frame = frame.with_columns(id=pl.Series(distinct(frame["id"])))
        notes.append(f"{name}: {repeats:,} repeated keys now end in _2, _3 and so on")
    originals = pl.Series(dtype=pl.String).clear(len(frame)) if originals is None else originals
    details = details_among(frame.columns)
    return frame, Metadata(details=details, originals=originals, in_originals=tuple(frame.columns))
