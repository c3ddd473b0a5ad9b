"""Text comes back as it was saved, or the file is refused with its line."""

import pytest
from click.testing import CliRunner

import onefold
from onefold import InputError, SpecError
from onefold.cli.main import main
from onefold.files.content import Content
from onefold.files.read import read_table
from tests.core.files.saved import csv_text
from tests.core.files.test_same_clusters import ROWS

NAMES = {
    "cp1250": ["Łukasz Wójcik", "Michał Dąbrowski", "Małgorzata Śliwa"],
    "cp1251": ["Иван Петров", "Мария Сидорова", "Олег Кузнецов"],
    "cp1252": ["£25 voucher", "Zoë O’Brien", "Søren Peña"],
    "cp1253": ["Γιώργος Παπαδόπουλος", "Μαρία Νικολάου"],
    "cp932": ["山田太郎", "佐藤花子", "すずき いちろう"],
}


def names(data):
    return read_table(Content("t", data, ".csv"), "t")["name"].to_list()


@pytest.mark.parametrize("plain_rows", [0, 5000])
@pytest.mark.parametrize("encoding", NAMES)
def test_code_pages(encoding, plain_rows):
    given = ["Ann Lee"] * plain_rows + NAMES[encoding]
    assert names(csv_text([("id", "name"), *enumerate(given)]).encode(encoding)) == given


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"])
@pytest.mark.parametrize("rows", [1, 3000])
def test_a_stray_byte_is_refused_with_its_line(rows, start):
    with pytest.raises(InputError, match=f"line {rows + 2} is not UTF-8"):
        names(start + ("id,name\n" + "1,José\n" * rows).encode() + b"2,Ren\xe9e\n")


def test_a_doubtful_file_is_read_once_its_encoding_is_named(tmp_path, monkeypatch):
    """The name applies to no file that is UTF-8, such as an earlier result."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_bytes("id,name\n1,Ann Lee\n2,Şule Kaya\n".encode("cp1254"))
    refused = CliRunner().invoke(main, ["dedupe", "in.csv"])
    assert "line 3 could say" in refused.output
    done = CliRunner().invoke(main, ["dedupe", "in.csv", "--encoding", "cp1254", "-o", "out.csv"])
    assert done.exit_code == 0
    again = onefold.dedupe("in.csv", previous="out.csv", encoding="cp1254")
    assert (again.frame["name"][1], again.summary["counts"]["rows changed"]) == ("Şule Kaya", 0)
    with pytest.raises(InputError, match="line 3 is not text in ascii"):
        onefold.dedupe("in.csv", encoding="ascii")
    for name in ("klingon", "zip"):
        with pytest.raises(SpecError, match="is no encoding"):
            onefold.dedupe("in.csv", encoding=name)


@pytest.mark.parametrize(
    ("encoding", "rows", "marked"),
    [
        ("utf-8-sig", ROWS, True),
        ("cp1252", ROWS, True),
        ("utf-8", ROWS, False),
        ("utf-8-sig", [row[:1] + row[3:] for row in ROWS], False),
    ],
)
def test_accented_csv_from_excel_opens_there_again(encoding, rows, marked, tmp_path):
    (path := tmp_path / "in.csv").write_bytes(csv_text(rows).encode(encoding))
    outputs = {name: tmp_path / f"{name}.csv" for name in ("output", "golden")}
    onefold.dedupe(path, **outputs)
    assert {file.read_bytes().startswith(b"\xef\xbb\xbf") for file in outputs.values()} == {marked}
