import pytest

from onefold import InputError
from onefold_sources.forms import limits
from onefold_sources.forms.attributes import read_json


def read(text, lines=True):
    return list(read_json(text, "file", lines))


@pytest.mark.parametrize(
    "line",
    [
        '["Make", "Fuel"]',
        '{"attributes": ["Make", null, {"name": "Fuel"}]}',
        '{" Fields": [{"Label": "Make"}, {"label": "Fuel", "name": "f"}]}',
        '{"attributes": {"Make": null, "Fuel": ["Diesel"]}}',
    ],
)
def test_shapes_of_a_line(line):
    (source,) = read(line)
    assert (source.name, list(filter(None, source.labels))) == ("file-1", ["Make", "Fuel"])


def test_an_attribute_may_have_every_part():
    attribute = '{"label": "Fuel", "name": "fuelType", "placeholder": "Any", "values": ["a", "b"]}'
    (source,) = read(f'{{"id": 7, "title": "Cars", "attributes": [{attribute}]}}')
    assert (source.name, source.labels, source.controls) == ("7", ["Fuel", "Any"], ["fuelType"])
    assert (source.options, source.context) == (["a\nb"], ["Cars"])


@pytest.mark.parametrize("lines", [True, False])
def test_lines_and_arrays_are_read_under_either_extension(lines):
    assert read('["a"]\r\n["b"]\r\n', lines) == read('[\n["a"],\n["b"]\n]', lines)


def test_remarks_and_commas_between_lines_are_passed_over():
    sources = read('```json\n# mine\n["a"],\n// more\n["b"]\n```')
    assert [source.labels for source in sources] == [["a"], ["b"]]


def test_a_line_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "SOURCE_BYTES", 20)
    line = '["a rather long attribute"]'
    assert "larger than the limit" in read(f"{line}\n[]")[0].note
    with pytest.raises(InputError, match="larger than the limit"):
        read(line)


def test_a_broken_line_gets_a_note_and_stops_nothing():
    lines = ['["a"]', "", '{"id": ', '{"id": "x"}', "[" * 300 + "]" * 300, "[" * 99_999, '["b"]']
    assert [(source.name, source.note) for source in read("\n".join(lines))] == [
        ("file-1", None),
        ("file-3", "line 3 is not JSON: Expecting value (column 7)"),
        ("x", "no list of attributes"),
        ("file-5", "line 5 is nested deeper than the limit of 256 levels"),
        ("file-6", "line 6 is nested deeper than the limit of 256 levels"),
        ("file-7", None),
    ]
