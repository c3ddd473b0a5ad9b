"""The columns of a table of references, and what each format calls them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from onefold.files.columns import distinct, plain


class Names(NamedTuple):
    """What the written formats call a field or a type, and the names that are only read."""

    ris: str
    bibtex: str
    csl: str
    others: str = ""


# Tags are prefixed by their format, since they clash: IS is an issue in RIS and an ISSN in MEDLINE.
FIELDS = {
    "id": Names("ID", "", "id", "rec-number"),
    "type": Names("TY", "", "", "entrytype ref-type medline_PT wos_DT documenttype contenttype"),
    "title": Names(
        "TI",
        "title",
        "title",
        "ris_T1 ris_CT medline_TI medline_BTI wos_TI itemtitle articletitle display_name",
    ),
    "authors": Names(
        "AU",
        "author",
        "author",
        "ris_A1 medline_FAU medline_AU medline_CN wos_AF wos_AU wos_CA"
        " authorships.raw_author_name authorships.author.display_name",
    ),
    "year": Names("PY", "year", "", "wos_PY publicationyear"),
    "journal": Names(
        "T2",
        "journal",
        "container-title",
        "ris_JF ris_JO ris_JA ris_BT journaltitle booktitle secondary-title full-title medline_JT"
        " wos_SO sourcetitle publicationtitle journal/book primary_location.source.display_name",
    ),
    "volume": Names("VL", "volume", "volume", "medline_VI wos_VL journalvolume biblio.volume"),
    "issue": Names("IS", "number", "issue", "medline_IP wos_IS journalissue biblio.issue"),
    "pages": Names("SP", "pages", "page", "medline_PG wos_BP pagestart startpage"),
    "last_page": Names("EP", "", "", "wos_EP pageend endpage"),
    "doi": Names("DO", "doi", "DOI", "wos_DI itemdoi electronic-resource-num"),
    "pmid": Names("", "pmid", "PMID", "medline_PMID wos_PM pubmedid ids.pmid"),
    "date": Names("DA", "date", "issued", "ris_Y1 medline_DP wos_PD publicationdate"),
    "editors": Names("ED", "editor", "editor", "ris_A2 secondary-authors medline_FED wos_BE"),
    "publisher": Names("PB", "publisher", "publisher", "ris_PU wos_PU"),
    "place": Names("CY", "address", "publisher-place", "pub-location medline_PL wos_PI"),
    "issn": Names("SN", "issn", "ISSN", "medline_IS wos_SN primary_location.source.issn_l"),
    "isbn": Names("SN", "isbn", "ISBN", "medline_ISBN wos_BN"),
    "abstract": Names("AB", "abstract", "abstract", "ris_N2 medline_AB wos_AB"),
    "keywords": Names("KW", "keywords", "keyword", "authorkeywords medline_OT wos_DE"),
    "affiliations": Names("AD", "affiliation", "", "auth-address medline_AD wos_C1"),
    "language": Names("LA", "language", "language", "medline_LA wos_LA"),
    "url": Names("UR", "url", "URL", "related-urls link"),
    "notes": Names("N1", "note", "note"),
    "database": Names("DB", "source", "source", "remote-database-name"),
    "references": Names("", "references", "", "wos_CR citedreferences"),
}
# The rest differ between databases for one work, or are shared by many works.
EVIDENCE = ("title", "authors", "year", "journal", "volume", "issue", "pages", "doi")
SEPARATOR = "; "

TYPES = (
    Names("JOUR", "article", "article-journal", "journalarticle"),
    Names("CPAPER", "inproceedings", "paper-conference", "conf conference conferencepaper"
          " proceedingspaper proceedings-article conferenceproceedings"),
    Names("BOOK", "book", "book", "monograph"),
    Names("CHAP", "incollection", "chapter", "inbook bookchapter booksection"),
    Names("THES", "phdthesis", "thesis", "dissertation"),
    Names("RPRT", "techreport", "report"),
    Names("ELEC", "online", "webpage"),
    Names("GEN", "misc", "document", "generic"),
)  # fmt: skip
TYPE_NAMED = {plain(name): kind for kind in TYPES for name in " ".join(kind).split()}

# Columns that only a database's own export has: Scopus, OpenAlex, Springer, Web of Science, PubMed.
_EXPORTS = (
    {"eid", "sourcetitle"},
    {"authorships.author.displayname"},
    {"authorships.rawauthorname"},
    {"itemtitle", "itemdoi"},
    {"ut(uniquewosid)"},
    {"pmid", "journal/book"},
)
# Springer writes "Ann LeeProf. Tom McKay".
_RUN_TOGETHER = r"(\p{Ll})(\p{Lu})"
_NAME_PREFIX = r"\b(Ma?c|D[aeiu]|L[aeo]|Van|Fitz|El|Al); "


def is_export(columns: Sequence[str]) -> bool:
    return any(export <= set(map(plain, columns)) for export in _EXPORTS)


def details_among(columns: Sequence[str]) -> tuple[str, ...]:
    """The columns that are no evidence: all but the best for each field that is."""
    best = {name for field in EVIDENCE for name in _holding(field, columns)[:1]}
    return tuple(column for column in columns if column not in best)


def standardised(frame: pl.DataFrame) -> pl.DataFrame:
    """Text columns under the names of `FIELDS`, then whatever those do not already say."""
    frame = _tidied(frame)
    holding = {field: _holding(field, frame.columns) for field in FIELDS}
    found = {
        field: frame.select(pl.coalesce(names).alias(field)).to_series()
        for field, names in holding.items()
        if names
    }
    if dates := [found[field] for field in ("year", "date") if field in found]:
        years = (date.str.extract(r"\b(1[5-9]\d\d|20\d\d)") for date in dates)
        found["year"] = pl.select(year=pl.coalesce(*years, found.get("year"))).to_series()
    field_of = {name: field for field in reversed(found) for name in holding[field]}
    rest = [
        column.set(column == found[field_of[column.name]], None)
        if column.name in field_of
        else column
        for column in frame
    ]
    own = {plain(field) for field in FIELDS}
    rest = [c.alias(f"{c.name}_as_given") if plain(c.name) in own else c for c in rest]
    columns = [c for c in (*_combined(found), *rest) if c.count()]
    return pl.DataFrame(dict(zip(distinct(c.name for c in columns), columns, strict=True)))


def _holding(field: str, columns: Sequence[str]) -> list[str]:
    """The columns that may hold a field, best first."""
    ris, bibtex, csl, others = FIELDS[field]
    # Scopus and Web of Science give initials under "Authors", which would merge John and James.
    fuller = ["authorfullnames"] * (field == "authors")
    names = [*fuller, field, bibtex, csl, *[f"ris_{ris}"] * (field != "isbn"), *others.split()]
    spelled = {plain(column): column for column in reversed(columns)}
    return [spelled[name] for name in dict.fromkeys(map(plain, names)) if name in spelled]


def _tidied(frame: pl.DataFrame) -> pl.DataFrame:
    changes = []
    for name in _holding("authors", frame.columns):
        authors = pl.col(name).str.replace_all(r" \(\d{6,}\)", "").str.replace_all(r"\|", SEPARATOR)
        if "itemdoi" in map(plain, frame.columns):
            authors = authors.str.replace_all(_RUN_TOGETHER, "${1}; ${2}")
            authors = authors.str.replace_all(_NAME_PREFIX, "${1}")
            authors = authors.str.replace_all(r"\b(Prof|Dr)\. ", "")
        changes.append(authors)
    links = r"^https?://((dx\.)?doi\.org|pubmed\.ncbi\.nlm\.nih\.gov)/"
    for name in (*_holding("doi", frame.columns), *_holding("pmid", frame.columns)):
        changes.append(pl.col(name).str.replace(links, ""))
    return frame.with_columns(changes)


def _combined(found: dict[str, pl.Series]) -> list[pl.Series]:
    """In the order of `FIELDS`, with a range of pages in one cell and types under CSL's names."""
    frame = pl.DataFrame([found[field] for field in FIELDS if field in found])
    if "pages" in found and "last_page" in found:
        pages = pl.concat_str("pages", "last_page", separator="-", ignore_nulls=True)
        frame = frame.with_columns(pages.replace("", None)).drop("last_page")
    if "type" in found:
        kinds = (
            (name, TYPE_NAMED.get(plain(name))) for name in found["type"].drop_nulls().unique()
        )
        renamed = {name: kind.csl for name, kind in kinds if kind}
        frame = frame.with_columns(pl.col("type").replace(renamed))
    return frame.get_columns()


def type_of(name: str | None) -> Names:
    """By the first of several types that is known, as in "Review; Early Access"."""
    named = (TYPE_NAMED.get(plain(part)) for part in re.split(";", name or "article"))
    return next(filter(None, named), TYPES[0] if re.match("(?i)review", name or "") else TYPES[-1])
