"""Words that forms and pages on any subject have, and so say little about the subject."""

import polars as pl
import Stemmer

from onefold.toolkit.arrays import Flags

_PERSON = """
    name first last middle initial surname firstname lastname fname lname forename salutation mr
    mrs ms miss dr prefix suffix address addr street city town state province county country zip
    zipcode postal postcode code phone telephone tel fax mobile cell daytime evening home email mail
    emailaddress contact birth birthday birthdate dob gender
"""
_ACCOUNT = """
    user username userid id login log logout sign signin signup register registration account
    password passwd pwd pass confirm confirmation verify retype re remember forgot subscribe
    newsletter receive agree accept terms conditions privacy policy cookies copyright
    rights reserved
"""
_WIDGETS = """
    search find query keyword keywords advanced go submit send reset clear continue next back enter
    select choose click here required optional field form input text txt btn button box value yes
    other comment comments message information info help menu skip content main site website page
    results sort www http https com org net html htm php asp aspx jsp index
    date day month year mm dd yy yyyy number
"""
_TERMS = Stemmer.Stemmer("porter").stemWords(f"{_PERSON} {_ACCOUNT} {_WIDGETS}".split())


def is_boilerplate(terms: pl.Series) -> Flags:
    """For Porter stems, as `Documents.terms` holds."""
    return terms.is_in(_TERMS).to_numpy()
