"""Reads an acronym as the full name that another record gives with the same contact."""

from dataclasses import replace

import numpy as np
import polars as pl

from onefold.plugin.data import Records
from onefold.plugin.fields import Field
from onefold.toolkit.arrays import Flags
from onefold_auto.similarity import holders
from onefold_auto.types.codes import Code
from onefold_auto.types.contacts import Email, Phone
from onefold_auto.types.places import Address
from onefold_auto.types.texts import is_text

_ACRONYM = r"^\p{L}{3,8}$|^(?:\p{L} ){2,7}\p{L}$"
_SMALL_WORDS = (
    *("of", "for", "the", "and", "in", "on", "at", "to", "de", "des", "du", "la", "le", "les"),
    *("et", "pour", "d", "del", "y", "para", "da", "do", "di", "e", "fur", "und", "der", "voor"),
)
# The initials of Corporation, Limited and Incorporated, which a normalised name has lost.
_LEGAL_INITIAL = "[cli]$"
# A contact that more records share is a building's or a group's, and confirms nothing.
_MOST_HOLDERS = 20


def with_acronyms_spelled_out(name: Field, records: Records) -> Field:
    """Initials alone fit too many names, so the two records must share a phone, an address, an
    email or a code such as a web address, and only one full name there may fit."""
    contacts = [f for f in records.fields if isinstance(f.type, Code | Phone | Email | Address)]
    if not contacts or not is_text(name.type):
        return name
    is_short = np.append(name.values.str.contains(_ACRONYM).to_numpy(), False)[name.codes]
    if not is_short.any():
        return name
    fits = pl.concat([_fits(name, contact, is_short) for contact in contacts])
    fits = fits.unique().filter(pl.col("record").is_unique())
    codes = name.codes.copy()
    codes[fits["record"].to_numpy()] = fits["full"].to_numpy()
    return replace(name, codes=codes)


def _fits(name: Field, contact: Field, is_short: Flags) -> pl.DataFrame:
    """Each record that has an acronym, with the code of each full name that fits it."""
    usable = np.append(holders(contact) <= _MOST_HOLDERS, False)[contact.codes] & (name.codes >= 0)
    shorts = np.flatnonzero(usable & is_short)
    fulls = np.flatnonzero(usable & ~is_short & np.isin(contact.codes, contact.codes[shorts]))
    letters = name.values.gather(name.codes[shorts]).str.replace_all(" ", "", literal=True)
    short = pl.DataFrame({"record": shorts, "contact": contact.codes[shorts], "letters": letters})
    cut = short.with_columns(pl.col("letters").str.replace(_LEGAL_INITIAL, ""))
    texts = name.values.gather(name.codes[fulls])
    telling = texts.str.replace_all(rf"\b(?:{'|'.join(_SMALL_WORDS)})\b", "")
    full = pl.DataFrame({"full": name.codes[fulls], "contact": contact.codes[fulls]})
    initials = (
        full.with_columns(letters=text.str.replace_all(r"(\S)\S*| ", "$1"))
        for text in (texts, telling)
    )
    joined = pl.concat([short, cut]).join(pl.concat(initials), ["contact", "letters"])
    return joined.select("record", "full")
