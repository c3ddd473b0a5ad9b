import polars as pl
import pytest

from onefold.toolkit.names import given_name_first, split, without_honorifics
from onefold.toolkit.text import fold, words
from onefold_authors.papers.names import parse_names
from onefold_auto.types.names import PersonName

NAMES = {
    "John Smith": ("john", None, "smith", None),
    "Smith, Jr., John A.": ("john", "a", "smith", "jr"),
    "Smith, Mr. John": ("john", None, "smith", None),
    "Prof. Jan van der Berg": ("jan", "van der", "berg", None),
    "Andrew Senior": ("andrew", None, "senior", None),
    "Senior, Andrew W.": ("andrew", "w", "senior", None),
    "John Smith Senior": ("john", None, "smith", "senior"),
    "Smith": (None, None, "smith", None),
    "王小明": ("小明", None, "王", None),
    "王, 伟": ("伟", None, "王", None),
    "王伟*": ("伟", None, "王", None),
    "小明 王": ("小明", None, "王", None),
    "欧阳娜娜": ("娜娜", None, "欧阳", None),
    "김민수": ("민수", None, "김", None),
}


@pytest.mark.parametrize("text", NAMES)
def test_the_parts_of_a_name(text):
    names = without_honorifics(words(given_name_first(fold(pl.Series([text])))))
    assert tuple(part.item() for part in split(names)) == NAMES[text]


@pytest.mark.parametrize("text", [text for text in NAMES if text.isascii()])
def test_dedupe_and_authors_find_the_same_surname(text):
    parts = PersonName().parts(PersonName().normalise(fold(pl.Series([text]))))
    assert parts["family"].item() == parse_names([text])[text].surname == NAMES[text][2]
