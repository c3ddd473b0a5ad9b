"""The words that say what kind of company a name belongs to."""

import polars as pl

from onefold.toolkit.text import words
from onefold_auto.types.spelling import spelled_out

# These are dropped wherever they stand.
LEGAL_FORMS = (
    *("inc", "incorporated", "corp", "corporation", "co", "company", "ltd", "limited", "llc"),
    *("llp", "lp", "plc", "gmbh", "ag", "kg", "sa", "sarl", "srl", "spa", "bv", "nv", "pty", "oy"),
)
# Elsewhere in a name, these may be words or initials.
_CLOSING = (
    *("ab", "as", "a/s", "asa", "aps", "oyj", "se", "ug", "ohg", "gbr", "ev", "kgaa", "mbh", "sas"),
    *("eurl", "snc", "sl", "slu", "ltda", "lda", "eireli", "vof", "bvba", "sprl", "sro", "kft"),
    *("zrt", "doo", r"sp\.? ?z ?oo", r"sa ?de ?cv", "pte", "pvt", "sdn bhd", "bhd", "kk", "pllc"),
    *("aktiengesellschaft", "societe anonyme", "sociedad (?:anonima|limitada)", "aktiebolag"),
    "gesellschaft mit beschrankter haftung",
)
_EITHER_END = ("ооо", "оао", "зао", "пао", "ао", "тов", "ooo", "oao", "ojsc", "pjsc")
_UNSPACED = r"株式会社|有限会社|合同会社|\(株\)|주식회사|\(주\)|(?:股份)?(?:有限)?(?:责任)?公司$"
_OUTER = "|".join(
    [
        rf"(?:[ ,]+(?:{'|'.join((*_CLOSING, *_EITHER_END))}))+$",
        rf"^(?:{'|'.join(_EITHER_END)}|sarl|pt) ",
        _UNSPACED,
    ]
)
# Finds a firm among folded names. A form of two letters may be a surname, such as Co or Sa.
FIRM = "|".join(
    [
        rf"\b(?:{'|'.join(form for form in LEGAL_FORMS if len(form) > 2)})\.?$",
        r"\S \S+ (?:co|lp|ag|kg|bv|nv|oy)\.?$|\b(?:s\.a|b\.v|n\.v)\.?$",
        rf"\b(?:ltda|a/s|aps|s\.r\.o\.|s\.l\.|z o\.o\.|{'|'.join(_EITHER_END)})(?: |$)",
        _UNSPACED,
    ]
)


def without_outer_form(names: pl.Series) -> pl.Series:
    """Folded names without the dots of abbreviations, or a form that only opens or closes one."""
    names = names.str.replace_all(r"\b(\p{L})\.", "$1")
    bare = names.str.strip_chars_end(". ").str.replace_all(_OUTER, " ")
    return bare.zip_with(bare.str.contains(r"\w"), names)


def without_legal_form(names: pl.Series) -> pl.Series:
    names = words(without_outer_form(names))
    bare = spelled_out(names, dict.fromkeys([*LEGAL_FORMS, "the", "and"], ""))
    return bare.zip_with(bare != "", names)
