"""Papers, forms, labels and specs come through the same layer, and so take the same forms."""

import zipfile
from contextlib import contextmanager

import pytest

import onefold
from onefold import OnefoldError
from onefold.cli.settings import spec_from
from onefold.files.labels import read_labels
from onefold.files.table import load_table
from onefold.pipeline.model import load_model
from onefold_authors.papers.read import read_papers
from onefold_sources.forms.read import read_input
from tests.core.files.saved import TABLE_FORMS, TEXT_FORMS, damaged, json_lines, save_table, zipped
from tests.core.files.test_same_clusters import ROWS

TABLE = load_table({"id": ["007", "é8", "9"], "a": ["x", "y", "z"]}, "table", None)
PAPERS = [
    ["id", "title", "authors", "year"],
    ["01", "Études, revisited", "Müller, José; Lee, Ann", "2019"],
    ["02", "On rivers", "Müller, José", "2021"],
]
PAIRS = [["left_id", "right_id", "match"], ["007", "é8", "1"], ["007", "9", "0"]]
ENTITIES = [["id", "entity"], ["007", "Ann"], ["é8", "Ann"], ["9", "Bo"]]


def papers(path):
    return [(p.id, p.title, [a.name for a in p.authors], p.year) for p in read_papers(path, "p")]


def forms(path):
    return [vars(source) for _, source in read_input(path, "f")]


def labels(path):
    found = read_labels(path, "labels", [TABLE])
    pairs = found.examples()
    return list(zip(pairs.left, pairs.right, found.of(pairs), strict=True))


def spec(path):
    return spec_from("dedupe", {"spec": path}).model_dump()


# A file name, its reader, and its text around one word.
TEXTS = {
    "papers.jsonl": (
        papers,
        lambda word: json_lines({"id": i, "title": word, "authors": ["Ann Lee"]} for i in "ab"),
    ),
    "papers.bib": (
        papers,
        lambda word: f"@article{{a,\n title = {{{word}}},\n author = {{Lee, Ann}}\n}}\n",
    ),
    "forms.jsonl": (
        forms,
        lambda word: json_lines({"id": i, "attributes": [word, "author"]} for i in "ab"),
    ),
    "form.html": (
        forms,
        lambda word: f"<form>\n<label>{word} <input name=q></label>\n<input name=by></form>\n",
    ),
    "labels.csv": (labels, lambda word: f"id,entity\n007,{word}\né8,{word}\n9,other\n"),
    "job.toml": (spec, lambda word: f'inputs = ["a.csv"]\nignore = ["{word}"]\nseed = 3\n'),
}


def read(name, data, folder):
    (folder / name).write_bytes(data)
    return TEXTS[name][0](str(folder / name))


@contextmanager
def one_line_at_worst():
    try:
        yield
    except OnefoldError as error:
        assert len(str(error).splitlines()) == 1


@pytest.mark.parametrize("name", TEXTS)
def test_every_form_of_text(name, tmp_path):
    text = TEXTS[name][1]("Numéro de téléphone")
    clean = read(name, text.encode(), tmp_path)
    assert name == "labels.csv" or "Numéro de téléphone" in str(clean)
    allowed = [form for form in TEXT_FORMS if (name, form) != ("job.toml", "cr")]
    found = {form: read(name, TEXT_FORMS[form](text), tmp_path) for form in allowed}
    assert found == dict.fromkeys(allowed, clean)


def test_toml_forbids_a_lone_carriage_return(tmp_path):
    with pytest.raises(OnefoldError, match=r"Expected newline.*line 1"):
        read("job.toml", b"seed = 1\rthreads = 1\r", tmp_path)


@pytest.mark.parametrize("name", TEXTS)
def test_gb18030(name, tmp_path):
    text = TEXTS[name][1]("中国的城市和出版社名称")
    assert read(name, text.encode("gb18030"), tmp_path) == read(name, text.encode(), tmp_path)


@pytest.mark.parametrize(
    ("reader", "rows"), [(papers, PAPERS), (labels, PAIRS), (labels, ENTITIES)]
)
def test_every_form_of_table(reader, rows, tmp_path):
    clean = reader(save_table("utf-8", rows, tmp_path))
    assert len(clean) >= 2
    found = {form: reader(save_table(form, rows, tmp_path)) for form in TABLE_FORMS}
    assert found == dict.fromkeys(TABLE_FORMS, clean)
    shouted = [[name.upper().replace("_", " ") for name in rows[0]]]
    shouted += [[f" {cell} " for cell in row] for row in rows[1:]]
    assert reader(save_table("semicolons", shouted, tmp_path)) == clean


@pytest.mark.parametrize("name", TEXTS)
def test_damaged_files(name, tmp_path):
    for data in damaged(TEXTS[name][1]("Numéro").encode(), 100):
        with one_line_at_worst():
            read(name, data, tmp_path)


def test_damaged_models(tmp_path):
    """Damage inside the archive, under a right checksum, reaches further than damage to it."""
    table, path = save_table("utf-8", ROWS, tmp_path), tmp_path / "model.zip"
    onefold.dedupe(table, save_model=path)
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    copies = list(damaged(path.read_bytes(), 40))
    for name, whole in files.items():
        copies += [zipped(files | {name: data}) for data in damaged(whole, 80 // len(files) + 1)]
    for data in copies:
        path.write_bytes(data)
        with one_line_at_worst():
            load_model(str(path), "dedupe")
            assert len(onefold.dedupe(table, model=path).frame) == len(ROWS) - 1
