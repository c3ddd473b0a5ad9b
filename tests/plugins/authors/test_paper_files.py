import gzip
import json

import polars as pl
import pytest

import onefold
from onefold_authors.papers.paper import Author
from onefold_authors.papers.read import read_papers

ORCID = "0000-0002-1825-0097"
PAPER = {
    "title": "Tides & 50% of moons",
    "authors": [{"name": "Müller, Jan"}, {"name": "Ann Jones"}],
    "venue": "Orbits",
    "year": 2001,
}
WORK = {
    "id": "k1",
    "display_name": PAPER["title"],
    "publication_year": 2001,
    "primary_location": {"source": {"display_name": "Orbits"}},
    "authorships": [
        {"raw_author_name": "Müller, Jan", "author": {"id": "A1", "display_name": "J. Müller"}},
        {"author": {"display_name": "Ann Jones", "orcid": None}, "institutions": []},
    ],
}
BIBTEX = r"""% A comment
@string{orb = "Orbits"}
@Article{k1, Title = {{T}ides \& 50% of
    moons}, author = {M{\"u}ller, Jan and Ann Jones and others}, journal = orb, year = 2001}
"""
FILES = {
    "lines.jsonl": json.dumps({"id": "k1", **PAPER}),
    "list.json": json.dumps([{"id": "k1", **PAPER}], indent=1),
    "whoiswho.json": json.dumps({"k1": PAPER | {"venue": {"raw": "Orbits"}, "keywords": []}}),
    "work.jsonl": json.dumps(WORK),
    "answer.json": json.dumps({"meta": {"count": 1}, "results": [WORK]}),
    "library.bib": BIBTEX,
    "library.txt": BIBTEX.replace(" and ", "\xa0and\xa0"),
    "library.ris": "TY  - JOUR\nID  - k1\nTI  - Tides & 50% of moons\nAU  - Müller, Jan\n"
    "AU  - Ann Jones\nJO  - Orbits\nPY  - 2001\nER  - \n",
    "export.csv": "ID,Title,Authors,Source title,Year\n"
    'k1,Tides & 50% of moons,"Müller, Jan; Ann Jones",Orbits,2001\n',
}


def read(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return onefold.authors(tmp_path / name)


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_every_layout_gives_the_same_paper(tmp_path, name, encoding):
    path = tmp_path / f"{name}.gz"
    path.write_bytes(gzip.compress(FILES[name].encode(encoding)))
    (paper,) = read_papers(str(path), name)
    assert (paper.id, paper.title, paper.venue) == ("k1", PAPER["title"], "Orbits")
    assert (paper.year, paper.authors) == ("2001", [Author("Müller, Jan"), Author("Ann Jones")])


def test_frames_hold_nested_authors():
    frame = pl.DataFrame([{"id": "k1", **PAPER}])
    expected = read_papers(frame.to_dicts(), "list")
    for source in (frame, frame.to_pandas(), frame.to_arrow()):
        assert read_papers(source, "frame") == expected


def test_openalex_abstracts_orcids_and_institutions():
    author = {"display_name": "Ann Jones", "orcid": f"https://orcid.org/{ORCID}"}
    authorship = {"author": author, "institutions": [{"display_name": "Tide Lab"}]}
    index = {"rise": [1, 3], "Tides": [0], "and": [2]}
    work = WORK | {"authorships": [authorship], "abstract_inverted_index": index}
    (paper,) = read_papers([work], "works")
    assert paper.abstract == "Tides rise and rise"
    assert paper.authors == [Author("Ann Jones", "Tide Lab", ORCID)]


@pytest.mark.parametrize("nest", [lambda papers: papers, lambda papers: {"person 1": papers}])
def test_aminer_keys_mark_the_author(nest):
    result = onefold.authors({"jan_muller": nest([{"id": "k1", **PAPER}])})
    assert result.frame.select("id", "name").rows() == [("k1", "jan muller")]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.jsonl", "", "holds no papers"),
        ("a.jsonl", '{"title": "x"}\n{"title": ', "line 2 is not valid JSON"),
        ("a.jsonl", '{"title": "x"}', "names no authors"),
        ("a.jsonl", '{"authors": ["A B"], "author_index": 1}', "paper 1: author_index is 1"),
        ("a.jsonl", '{"authors": ["A B"], "author_index": -1}', "not a number from 0"),
        ("a.jsonl", '{"authors": [""], "author_index": 0}', "has no name"),
        ("a.jsonl", '{"id": 1, "authors": "A B"}\n' * 2, "papers 1 and 2 have the same id"),
        ("a.jsonl", '{"id": 1, "authors": "A B"}\n{"authors": "C D"}', "paper 2: it has no id"),
        ("a.jsonl", '{"authorships": [3]}', "paper 1"),
        ("a.json", '{"wei_wang": ["k1", "k2"]}', "give the file that holds the publications"),
        ("a.json", "[" * 5000 + "]" * 5000, "nested deeper"),
        ("a.bib", "@book{a, author={A B}}\n@book{b, title={", "line 2: this entry is not valid"),
        ("a.csv", "colour,size\nred,1\n", "names no authors"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, name, text, message):
    with pytest.raises(onefold.InputError, match=message) as caught:
        read(tmp_path, name, text)
    assert "\n" not in str(caught.value)


EXPORTS = {
    "scopus.csv": "Authors,Author full names,Authors with affiliations,Title,Source title,EID\n"
    'Lee A.; Smith J.,"Lee, Ann (1234567); Smith, John (7654321)",'
    '"Lee A.; Smith J., Tide Lab",Tides,Orbits,1\n',
    "pubmed.nbib": "PMID- 1\nTI  - Tides\nFAU - Lee, Ann\nAU  - Lee A\nFAU - Smith, John\n"
    f"AUID- ORCID: {ORCID}\nAD  - Tide\n      Lab\nFIR - Quist, Bo\nAD  - Elsewhere\n",
    "savedrecs.txt": "PT J\nAU Lee, A\n   Smith, J\nAF Lee, Ann\n   Smith, John\nTI Tides\n"
    f"C1 [Smith, John] Tide Lab\nOI SMITH, John/{ORCID}\nER\n",
    "crossref.json": json.dumps(
        {
            "title": ["Tides"],
            "author": [
                {"family": "Lee", "given": "Ann"},
                {"family": "Smith", "given": "John", "ORCID": ORCID}
                | {"affiliation": [{"name": "Tide Lab"}]},
            ],
        }
    ),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_gives_full_names_with_their_own_details(tmp_path, name):
    (tmp_path / name).write_text(EXPORTS[name])
    (paper,) = read_papers(str(tmp_path / name), name)
    orcid = None if name == "scopus.csv" else ORCID
    assert paper.authors == [Author("Lee, Ann"), Author("Smith, John", "Tide Lab", orcid)]


def test_john_and_james_smith_are_two_people():
    names = ["Lee, Ann (1234567); Smith, John (7654321)", "Lee, Ann (1234567); Smith, James"]
    papers = {"Authors": ["Lee A.; Smith J."] * 2, "Author full names": names, "Title": ["Ebb"] * 2}
    people = onefold.authors(pl.DataFrame(papers)).frame
    assert people.filter(pl.col("name").str.starts_with("Smith"))["cluster_id"].n_unique() == 2
