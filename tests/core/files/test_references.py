import json

import bibtexparser
import polars as pl
import pytest
import rispy

import onefold
from onefold.files.table import load_table, load_together
from onefold.files.write import write_table

TITLE = "Tides & 50% of moons"
EXPECTED = {
    "title": TITLE,
    "authors": "Müller, Jan; Jones, Ann",
    "year": "2001",
    "journal": "Orbits",
    "volume": "7",
    "pages": "10-19",
    "doi": "10.1000/a_1",
}
RIS = f"""TY  - JOUR
AU  - Müller, Jan
AU  - Jones, Ann
T1  - {TITLE}
JF  - Orbits
Y1  - 2001/03//
VL  - 7
SP  - 10
EP  - 19
DO  - 10.1000/a_1
SN  - 1234-5678
SN  - 8765-4321
KW  - tides; ebb
N1  - Times cited: 3
Cited references: 12
ZZ  - a tag of no standard
ER  -
"""
CSL = {
    "id": "k1",
    "type": "article-journal",
    "title": TITLE,
    "author": [{"family": "Müller", "given": "Jan"}, {"family": "Jones", "given": "Ann"}],
    "issued": {"date-parts": [[2001, 3]]},
    "container-title": "Orbits",
    "volume": 7,
    "page": "10-19",
    "DOI": "10.1000/a_1",
    "accessed": {"date-parts": [[2020, 1, 2]]},
}
CROSSREF = CSL | {"type": "journal-article", "title": [TITLE], "container-title": ["Orbits"]}
FILES = {
    "a.ris": RIS,
    "ovid.txt": f"Provider: A library\n\n1.\n{RIS}Link to the full text\n",
    "a.bib": r"""Scopus
@string{orb = "Orb"}
@Article{k1, Title = {{T}ides \& 50% of
    moons}, author = {M{\"u}ller, Jan and Jones, Ann and others}, journal = orb # "its",
  year = 2001, volume = {7}, pages = {10--19}, doi = {10.1000/a\_1},
  % note = {left out},
  funding = {One}, funding = {Two # 3}, funding_text 1={Thanks}}
""",
    "a.nbib": """PMID- 123
VI  - 7
DP  - 2001 Mar
TI  - Tides & 50% of
      moons
PG  - 10-19
LID - e1 [pii]
LID - 10.1000/a_1 [doi]
FAU - Müller, Jan
AU  - Müller J
FAU - Jones, Ann
AU  - Jones A
JT  - Orbits
""",
    "savedrecs.txt": """FN Clarivate Analytics Web of Science
VR 1.0
PT J
AU Muller, J
   Jones, A
AF Müller, Jan
   Jones, Ann
TI Tides & 50% of
   moons
SO Orbits
PY 2001
VL 7
BP 10
EP 19
DI 10.1000/a_1
ER

EF""",
    "a.xml": """<?xml version="1.0" encoding="UTF-8"?>
<xml><records><record><ref-type name="Journal Article">17</ref-type>
<contributors><authors><author><style>Müller, Jan</style></author><author>Jones, Ann</author>
</authors></contributors><titles><title><style>Tides &amp; </style><style>50% of moons</style>
</title><secondary-title>Orbits</secondary-title></titles><pages>10-19</pages><volume>7</volume>
<dates><year>2001</year></dates><electronic-resource-num>10.1000/a_1</electronic-resource-num>
</record></records></xml>""",
    "csl.json": json.dumps([CSL], indent=1),
    "crossref.json": json.dumps({"message-type": "work-list", "message": {"items": [CROSSREF]}}),
}
EXPORTS = {
    "scopus.csv": "Authors,Author full names,Title,Year,Source title,Volume,Page start,Page end,"
    'DOI,EID\nMüller J.; Jones A.,"Müller, Jan (1234567); Jones, Ann (7654321)",'
    f"{TITLE},2001,Orbits,7,10,19,10.1000/a_1,2-s2.0-1\n",
    "openalex.csv": "id,authorships.author.display_name,display_name,doi,publication_year\n"
    f"W1,Jan Müller|Ann McJones,{TITLE},https://doi.org/10.1000/a_1,2001\n",
    "springer.csv": "Item Title,Item DOI,Authors,Publication Year\n"
    f"{TITLE},10.1000/a_1,Prof. Jan MüllerDr. Ann McJones,2001\n",
}
RESAVED = {
    "as it is": str.encode,
    "Windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "old Mac": lambda text: text.replace("\n", "\r").encode(),
    "blank lines": lambda text: f"\n{text}\n".replace("\n", "\n\n").encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
}


def loaded(tmp_path, name, data):
    (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return load_table(tmp_path / name, name, None)


def written(tmp_path, table, name):
    write_table(table.frame, str(tmp_path / name), table.metadata)
    return (tmp_path / name).read_text()


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("saved", RESAVED)
def test_every_format_gives_the_same_columns(tmp_path, name, saved):
    frame = loaded(tmp_path, name, RESAVED[saved](FILES[name])).frame
    assert frame.select(list(EXPECTED)).to_dicts() == [EXPECTED]


@pytest.mark.parametrize("name", EXPORTS)
def test_a_databases_csv_keeps_its_columns_until_it_meets_another_format(tmp_path, name):
    alone = loaded(tmp_path, name, EXPORTS[name])
    assert alone.frame.columns == EXPORTS[name].partition("\n")[0].split(",")
    loaded(tmp_path, "a.ris", RIS)
    both = load_together([tmp_path / name, tmp_path / "a.ris"], [name, "a.ris"], None).frame
    assert both.select("title", "year", "doi").n_unique() == 1
    assert both["authors"][0] in (EXPECTED["authors"], "Jan Müller; Ann McJones")


def test_ris_in_and_out_loses_nothing(tmp_path):
    out = written(tmp_path, loaded(tmp_path, "a.ris", RIS * 2), "out.ris")
    assert [line.strip() for line in out.splitlines() if line] == (RIS * 2).splitlines()


def test_csl_in_and_out_loses_nothing(tmp_path):
    table = loaded(tmp_path, "csl.json", FILES["csl.json"])
    assert json.loads(written(tmp_path, table, "out.json")) == [CSL]


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("out", ["out.ris", "out.bib", "out.csl.json"])
def test_another_format_holds_every_value(tmp_path, name, out):
    table = loaded(tmp_path, name, FILES[name])
    written(tmp_path, table, out)
    again = load_table(tmp_path / out, out, None).frame
    assert again.select(list(EXPECTED)).to_dicts() == [EXPECTED]
    cells = " ".join(again.row(0))
    assert [cell for cell in table.frame.row(0) if cell not in cells] == []


def test_other_parsers_read_what_is_written(tmp_path):
    table = loaded(tmp_path, "a.bib", FILES["a.bib"] * 2)
    assert table.ids.to_list() == ["k1", "k1_2"]
    first, _ = rispy.loads(written(tmp_path, table, "out.ris"))
    assert (first["title"], first["end_page"], len(first["authors"])) == (TITLE, "19", 2)
    library = bibtexparser.parse_string(written(tmp_path, table, "out.bib"))
    assert not library.failed_blocks
    assert [entry["funding"] for entry in library.entries] == ["One; Two # 3"] * 2


@pytest.mark.parametrize("out", ["out.ris", "out.bib"])
def test_text_stays_text(tmp_path, out):
    title = "a } b \\input{c} ~ $5\nER  - \nTY  - BOOK"
    write_table(pl.DataFrame({"Title": [title]}), str(tmp_path / out))
    titles = load_table(tmp_path / out, out, None).frame["title"]
    assert titles.to_list() == [" ".join(title.split())]


def test_an_entry_inherits_from_its_crossref(tmp_path):
    text = "@inproceedings{a, title={Tides}, crossref={P}}\n@book{p, title={Orbits}, year=2001}"
    frame = loaded(tmp_path, "a.bib", text).frame.select("title", "journal", "year")
    assert frame.rows() == [("Tides", "Orbits", "2001"), ("Orbits", None, "2001")]


def test_a_record_with_no_end_is_kept(tmp_path):
    table = loaded(tmp_path, "a.ris", RIS.removesuffix("ER  -\n") * 2)
    assert len(table.frame) == 2
    assert "cut short" in table.notes[0]


def test_a_table_with_a_citation_in_a_cell_is_a_table(tmp_path):
    text = f'name,citation\nAnn,"see\n{RIS}"\n@bob (Bob),\n'
    assert loaded(tmp_path, "a.csv", text).frame.shape == (2, 2)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.ris", "nothing\n", "has no rows"),
        ("a.bib", "@book{a, author={A B}}\n@book{b, title={", "line 2: this entry is not valid"),
        ("a.bib", "@string{a = {aa}}" + "@string{a = a # a}\n" * 40, "expands past the limit"),
        ("a.xml", FILES["a.xml"][:-30], "cannot read a.xml"),
        ("a.json", json.dumps([CSL, 3]), "record 2 is not an object"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, name, text, message):
    with pytest.raises(onefold.InputError, match=message):
        loaded(tmp_path, name, text)


def test_only_references_are_written_as_references(tmp_path):
    with pytest.raises(onefold.OutputError, match="with a title"):
        write_table(pl.DataFrame({"name": ["Ann"]}), str(tmp_path / "out.ris"))
