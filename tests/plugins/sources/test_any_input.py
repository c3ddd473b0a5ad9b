"""Whatever a file holds, `sources` gives a row for it or one clear line."""

import gzip
import io
import json
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onefold import InputError
from onefold_sources.forms.batch import Batch
from onefold_sources.forms.read import read_input
from tests.forms import as_html, as_lines, as_xml

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
LABELS = ["Départ", "出发城市", "returnDate"]
MARKUP = st.lists(
    st.sampled_from(
        [
            *(f"<{end}{tag}>" for tag in ("form", "select", "option", "a") for end in ("", "/")),
            *(
                "<label>",
                "<title>",
                "<script>",
                "<svg>",
                "</html>",
                "<td>",
                "<!--",
                "<?",
                "<",
                "\0",
            ),
            *("<input>", "<input type name=>", "<input type=radio>", "<meta charset=utf-16>"),
            *("<source>", "</source>", '<attr name="a">', "</attr>", "<domain/>", "&x;", "&#0;"),
            *("<![CDATA[", "<!DOCTYPE a [", "word", "词", " "),
        ]
    ),
    max_size=20,
).map("".join)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text("ab é词\ud800\0", max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["id", "attributes", "name", "options", "title"]), inner)
    ),
    max_leaves=8,
)


def zipped(data):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("page.html"), data)
    return buffer.getvalue()


WHOLE = {
    "a.html": as_html(LABELS).encode(),
    "a.xml": as_xml(LABELS).encode(),
    "a.jsonl": as_lines({"a": LABELS, "b": LABELS}).encode(),
    "a.zip": zipped(as_html(LABELS)),
    "a.html.gz": gzip.compress(as_html(LABELS).encode(), mtime=0),
}


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    folder = tmp_path_factory.mktemp("any")

    def check(name, data):
        (folder / name).write_bytes(data)
        try:
            sources = [source for _, source in read_input(str(folder / name), name) if source]
        except InputError as error:
            assert str(error).isprintable()
            return
        assert len(Batch.of(sources).documents) == len(sources)
        assert all(source.note.isprintable() for source in sources if source.unread)

    return check


@seeded
@given(st.sampled_from(["a.html", "a.xml", "a"]), MARKUP)
def test_any_markup(check, name, text):
    check(name, text.encode())


@seeded
@given(st.sampled_from(["a.json", "a.jsonl"]), st.lists(JSON, max_size=3))
def test_any_json(check, name, values):
    check(name, "\n".join(map(json.dumps, values)).encode())


@seeded
@given(st.sampled_from(list(WHOLE)), st.integers(0, 999), st.integers(0, 30), st.binary(max_size=9))
def test_any_damage(check, name, place, lost, added):
    data = WHOLE[name]
    place %= len(data)
    check(name, data[:place] + added + data[place + lost :])
