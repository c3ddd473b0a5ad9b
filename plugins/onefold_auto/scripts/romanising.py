"""Gives a column that mixes scripts one spelling for each name."""

import polars as pl

_FOREIGN = r"[\p{L}--\p{Latin}--\p{Common}]"
# Romanising these would confuse different words, or lose what the words' order says.
_KEPT = r"[\p{Han}\p{Thai}]"


def in_one_script(values: pl.Series) -> pl.Series:
    """If some distinct values are Latin and some are not, each of the others becomes the Latin
    value that spells it, or failing that its romanisation."""
    places = (values.str.len_bytes() != values.str.len_chars()).arg_true()
    places = places.filter(values[places].str.contains(_FOREIGN))
    if not len(places):
        return values
    latin = values.clone().scatter(places, None)
    latin = latin.filter(latin.str.contains("[a-z]{2}"))
    # A Greek letter does not make an English title foreign.
    some = values[places]
    places = places.filter(some.str.count_matches(_FOREIGN) > some.str.count_matches("[a-z]"))
    if not len(places) or not len(latin):
        return values
    from onefold_auto.scripts.counterparts import counterparts

    foreign = values[places]
    spelled = romanised(foreign)
    unmatched = foreign.zip_with(foreign.str.contains(_KEPT) | (spelled == ""), spelled)
    return values.clone().scatter(places, counterparts(spelled, latin).fill_null(unmatched))


def romanised(values: pl.Series) -> pl.Series:
    from anyascii import anyascii

    letters = values.str.extract_all(r"[[\p{L}\p{M}]--a-z]").explode().drop_nulls().unique()
    spellings = {
        letter: "".join(filter(str.isalnum, anyascii(letter))).lower() for letter in letters
    }
    return values.str.replace_many(spellings).str.replace_all("  +", " ").str.strip_chars()
