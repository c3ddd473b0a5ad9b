import pytest

from onefold import InputError
from onefold_sources.forms.xml import read_xml

SOURCE = """<source url="http://books.example"><srcname>{}</srcname><form name="Book search">
<attrgroup><attr name="Binding &amp; size" ename="format">
  <operator name="Is"><option>Exact</option></operator>
  <domain format="selection_list"><value>Cloth</value><!-- c --><value>Paper</value></domain>
</attr><additional>Pick one</additional></attrgroup></form></source>"""


def test_only_what_a_visitor_would_see_is_read():
    (source,) = read_xml(SOURCE.format("Shop").encode(), "file")
    assert source.labels == ["Binding & size", "Is"]
    assert source.options == ["Exact", "Cloth\nPaper"]
    assert (source.context, source.name) == (["Book search", "Pick one"], None)


def test_several_sources_in_a_file_are_named():
    data = f"<domain>{SOURCE.format('Shop')}{SOURCE.format('')}</domain>".encode()
    assert [source.name for source in read_xml(data, "file")] == ["Shop", "file-2"]


def test_entities_are_never_expanded(tmp_path):
    (secret := tmp_path / "secret.txt").write_text("hidden")
    doubling = "".join(f'<!ENTITY e{n + 1} "&e{n};&e{n};">' for n in range(40))
    for entities, used in [
        ('<!ENTITY x "hidden">', "x"),
        (f'<!ENTITY x SYSTEM "{secret.as_uri()}">', "x"),
        (f'<!ENTITY e0 "ha">{doubling}', "e40"),
    ]:
        form = f"<source><attr><domain><value>&{used};</value></domain></attr></source>"
        with pytest.raises(InputError, match=r"(?i)entit"):
            read_xml(f"<!DOCTYPE source [{entities}]>{form}".encode(), "file")


def test_an_outside_dtd_is_not_loaded(tmp_path):
    (dtd := tmp_path / "forms.dtd").write_text('<!ATTLIST attr label CDATA "hidden">')
    data = f'<!DOCTYPE source SYSTEM "{dtd.as_uri()}"><source><attr/><attr name="a"/></source>'
    assert read_xml(data.encode(), "file")[0].labels == ["a"]


@pytest.mark.parametrize(
    ("data", "message"),
    [(b"<source>\n<form></source>", "not well-formed XML.*line 2"), (b"<a>" * 300, "limit of 256")],
)
def test_refusals(data, message):
    with pytest.raises(InputError, match=message):
        read_xml(data, "file")
