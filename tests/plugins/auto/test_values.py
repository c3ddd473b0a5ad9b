"""What single values mean: the spellings that are one, and those that only look alike."""

import re

import numpy as np
import phonenumbers
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from phonenumbers import PhoneNumberFormat, PhoneNumberType

from onefold.records.encode import encode
from onefold.records.profile import field_types
from onefold.toolkit.strings import Strings
from onefold_auto.similarity import similarity_of_codes
from onefold_auto.types import AGREEMENT, CLOSE
from onefold_auto.types.door_labels import labels_clash


def field_of(type_name, *values):
    return encode("x", field_types()[type_name], [pl.Series(values)])


def alike(type_name, one, other):
    field = field_of(type_name, one, other)
    there, back = similarity_of_codes(field, field.codes, field.codes[::-1])
    np.testing.assert_equal(there, back)
    return there


@pytest.mark.parametrize(
    ("type_name", "spellings", "another"),
    [
        ("phone", ["212-555-0141", "1 (212) 555-0141", "001 212 555 0141"], "312-555-0141"),
        ("phone", ["+44 (0)20 7946 0018", "442079460018", "Tel: 020 7946 0018"], "030 7946 0018"),
        ("phone", ["138 1234 5678", "+86 13812345678", "١٣٨١٢٣٤٥٦٧٨"], "158 1234 5678"),
        ("phone", ["030/1234987", "+49 30 1234987"], "040/1234987"),
        ("phone", ["+55 31 98765-4321", "(31) 98765-4321"], "(32) 98765-4321"),
        ("phone", ["+33 6 12 34 98 76", "0033612349876"], "+31 6 12349876"),
        (
            "email",
            ["a.b.lee@gmail.com", "ablee+x@googlemail.com", "Ann Lee <ab.lee@gmail.com>"],
            "ablee@example.org",
        ),
        ("email", ["a.lee@example.org", "mailto:a.lee@example.org"], "alee@example.org"),
        (
            "doi",
            ["10.5555/Ab.1", "https://doi.org/10.5555/ab.1", "doi: 10.5555%2Fab.1"],
            "10.5555/ab.2",
        ),
        (
            "barcode",
            ["0-306-40615-2", "306406152", "ISBN-13: 978-0-306-40615-7 (pbk.)"],
            "9780306406164",
        ),
        ("barcode", ["080442957X", "9780804429573"], "0804429571"),
        ("barcode", ["036000291452", "0036000291452", "36000291452.0"], "036000291469"),
        ("given-name", ["Ann & Tom", "Tom and Ann", "Ann und Tom"], "Ann"),
        ("person-name", ["Ann Lee and Tom Lee", "Lee, Tom & Ann"], "Ann Lee"),
        ("person-name", ["Acme Roofing Ltd", "ACME ROOFING LIMITED"], "Acme Plumbing Ltd"),
        ("company", ["Nordvik AB", "Nordvik A/S", "Nordvik Sp. z o.o."], "AB Nordvik Data"),
        ("company", ["ООО Ромашка", "Ромашка, ООО"], "ООО Ромашка Плюс"),
        ("company", ["株式会社山田", "山田(株)"], "山田商事"),
        ("address", ["Hauptstraße 5", "Hauptstr. 5", "Haupt-Strasse Nr. 5"], "Hauptstraße 6"),
        ("address", ["Avda. Colón 7", "Avenida Colon, 7"], "Calle Colón 7"),
        ("address", ["улица Мира, дом 5", "ул. Мира, д. 5"], "проспект Мира 5"),
        ("address", ["4/12 Elm St", "Flat 4, 12 Elm St", "12 Elm Street #4"], "12/4 Elm St"),
        ("address", ["9 Fifth Avenue", "9 5th Ave"], "9 Sixth Avenue"),
        ("address", ["本町三丁目二十五番", "本町3丁目25番", "本町三丁目二五番"], "本町三丁目五番"),
        ("date", ["2020-01-15", "二〇二〇年一月十五日", "१५/०१/२०२०"], "2020-01-05"),
        ("title", ["第三中学", "第3中学"], "第十三中学"),
    ],
)
def test_spellings_of_one_value_meet(type_name, spellings, another):
    *same, different = field_of(type_name, *spellings, another).codes.tolist()
    assert len(set(same)) == 1
    assert -1 != same[0] != different


def test_phones_agree_with_libphonenumber():
    """Every country's example, dialled from home and from abroad, is one phone."""
    styles = (PhoneNumberFormat.INTERNATIONAL, PhoneNumberFormat.NATIONAL)
    examples = [
        number
        for region in sorted(phonenumbers.SUPPORTED_REGIONS)
        if (number := phonenumbers.example_number_for_type(region, PhoneNumberType.FIXED_LINE))
    ]
    missed = {
        phonenumbers.region_code_for_number(number)
        for number in examples
        if alike("phone", *(phonenumbers.format_number(number, s) for s in styles)) < 0.95
    }
    assert not missed


@pytest.mark.parametrize(
    ("type_name", "one", "other"),
    [
        ("email", "ann@example.org, lee@example.com", "lee@example.com"),
        ("email", "Ann <ann@example.org>; a@example.net", "b@example.com ann@example.org"),
        ("phone", "212-555-0141 / 646-555-0199 / 718-555-0123", "(718) 555-0123"),
        ("phone", "212-555-0141 or 646-555-0199", "6465550199; 9175550100"),
        ("barcode", "9780306406157; 9780804429573", "0306406152"),
        ("barcode", "0306406152 9780804429573", "080442957X"),
        ("email", "['a@example.org', 'b@example.org']", "b@example.org"),
        ("doi", "10.5555/a;1, 10.5555/b", "10.5555/a;1"),
        ("code", "A10023; B20045", "b20045"),
        ("address", "12 Elm Street; 40 Oak Road", "40 Oak Rd"),
    ],
)
def test_lists_agree_in_any_item(type_name, one, other):
    assert alike(type_name, one, other) == 1


@pytest.mark.parametrize(
    ("type_name", "one", "other"),
    [
        ("given-name", "Anna Maria", "Maria"),
        ("given-name", "Karl-Dieter", "Dieter"),
        ("code", "DE 123 456 789", "123456789"),
        ("address", "12 Elm Street", "12 Elm Street, Apt B"),
    ],
)
def test_shorter_forms_agree(type_name, one, other):
    assert AGREEMENT <= alike(type_name, one, other) < 1


@pytest.mark.parametrize(
    ("type_name", "one", "other"),
    [
        ("given-name", "Ann and Tom", "Ann"),
        ("given-name", "Mr & Mrs Tom", "Tom"),
        ("given-name", "Baby Boy A", "Baby Boy B"),
        ("given-name", "Baby Boy", "Baby Girl"),
        ("given-name", "Rosemarie", "Marie"),
        ("barcode", "9780306406157", "9780306406164"),
        ("code", "KD-310, black", "XJ-9, black"),
        ("address", "12 Elm Street, Apt A", "12 Elm Street, Apt B"),
        ("address", "12 Elm Street, Apt 4", "4 Elm Street, Apt 12"),
        ("address", "12A Elm Street", "12B Elm Street"),
        ("address", "Hauptstraße 12a", "Hauptstraße 12b"),
        ("address", "12 North Elm Street", "12 South Elm Street"),
        ("address", "12 Elm Street; Ashford 4471", "90 Oak Road; Ashford 4471"),
    ],
)
def test_lookalikes_differ(type_name, one, other):
    assert alike(type_name, one, other) < CLOSE


addresses = st.lists(
    st.sampled_from(["12", "4", "12a", "a", "n", "elm", "st"]), min_size=1, max_size=4
)


@settings(deadline=None)
@given(addresses, addresses)
def test_door_labels_against_a_plain_reference(one, other):
    ours, theirs = ([w if re.search(r"\d|^.$", w) else None for w in ws] for ws in (one, other))
    expected = [bool(w) for w in ours] == [bool(w) for w in theirs] and ours != theirs
    text = Strings.of(pl.Series([" ".join(one), " ".join(other)]))
    assert labels_clash(text, np.array([0]), np.array([1]))[0] == expected


@pytest.mark.parametrize("name", ["john y smith", "li en hui", "pao chen", "ann co"])
def test_one_person_is_no_couple_or_firm(name):
    assert field_of("person-name", name).values.to_list() == [name]


@pytest.mark.parametrize("type_name", ["barcode", "phone"])
def test_a_number_that_a_spreadsheet_rounded_is_missing(type_name):
    assert field_of(type_name, "9.78031E+12").codes.tolist() == [-1]


def test_a_stand_in_says_nothing_about_a_name():
    assert np.isnan(alike("given-name", "Baby Girl", "Emma"))


@pytest.mark.parametrize(
    ("type_name", "foreign", "latin"),
    [
        ("surname", "Горшков", "Gorshkov"),
        ("given-name", "Νίκος", "Nikos"),
        ("given-name", "さくら", "Sakura"),
        ("person-name", "张伟", "Wei Zhang"),
        ("person-name", "한지민", "Ji-min Han"),
        ("place", "北京", "Beijing"),
    ],
)
def test_scripts_meet(type_name, foreign, latin):
    assert alike(type_name, foreign, latin) == 1


def test_one_script_is_left_alone_and_homophones_stay_apart():
    assert set(field_of("surname", "Орлов", "Котов").values) == {"орлов", "котов"}
    assert len(field_of("person-name", "张伟", "章伟", "Ann Lee").values) == 3


@pytest.mark.parametrize(("domain", "mailboxes"), [("example.org", 6), ("gmail.com", 1)])
def test_many_tags_of_an_organisations_mailbox_are_many_parties(domain, mailboxes):
    tags = ["python", "vim", "ruby", "maps", "sound", "fonts"]
    assert len(field_of("email", *(f"team+{tag}@{domain}" for tag in tags)).values) == mailboxes
