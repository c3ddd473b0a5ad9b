"""The ways in which people save the same text or table. None of them uses Onefold or polars."""

import bz2
import csv
import gzip
import io
import json
import lzma
import random
import tarfile
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq


def csv_text(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return file.getvalue()


def tarred(name, data):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as archive:
        entry = tarfile.TarInfo(name)
        entry.size = len(data)
        archive.addfile(entry, io.BytesIO(data))
    return file.getvalue()


def records(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


def json_lines(values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)


def parquet(table, **options):
    pq.write_table(table, file := io.BytesIO(), **options)
    return file.getvalue()


# From any text to its bytes.
TEXT_FORMS = {
    "utf-8": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-le"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 2).encode(),
    "no last line end": lambda text: text.rstrip("\n").encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n\n  \n", 2) + "\n\n").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
    "zstandard": lambda text: pa.compress(text.encode(), "zstd", asbytes=True),
}


def _as_csv(change=list, before="", **dialect):
    return "t.csv", lambda rows: (before + csv_text(change(rows), **dialect)).encode()


def _padded(*above):
    return lambda rows: [[*row, *[""] * (len(rows[0]) - len(row))] for row in above] + rows


# A file name, and the way from rows, header first, to its bytes.
TABLE_FORMS = {
    **{
        name: ("t.csv", lambda rows, save=save: save(csv_text(rows)))
        for name, save in TEXT_FORMS.items()
    },
    "semicolons": _as_csv(delimiter=";"),
    "tabs": _as_csv(delimiter="\t"),
    "bars": _as_csv(delimiter="|"),
    "sep line": _as_csv(before="sep=;\r\n", delimiter=";"),
    "all quoted": _as_csv(quoting=csv.QUOTE_ALL),
    "cr cr lf": _as_csv(lineterminator="\r\r\n"),
    "title": _as_csv(before="Export, March 2024\n\n"),
    "title with no gap": _as_csv(before="Export\n", delimiter=";"),
    "padded title": _as_csv(_padded(["Export"], [])),
    "export details": _as_csv(_padded(["Report"], ["Made:", "2024-03-01"], ["By:", "Jo"], [])),
    "rows of separators": _as_csv(lambda rows: rows + [[""] * len(rows[0])] * 3),
    "last separator": _as_csv(lambda rows: [[*row, ""] for row in rows]),
    "last separator below": _as_csv(lambda rows: rows[:1] + [[*row, ""] for row in rows[1:]]),
    "spaced names": _as_csv(lambda rows: [[f"{name} " for name in rows[0]], *rows[1:]]),
    "space after separator": (
        "t.csv",
        lambda rows: csv_text(rows, quoting=csv.QUOTE_ALL).replace('","', '", "').encode(),
    ),
    "unicode text": ("t.txt", lambda rows: csv_text(rows, delimiter="\t").encode("utf-16")),
    "tsv": ("T.TSV.GZ", lambda rows: gzip.compress(csv_text(rows, delimiter="\t").encode())),
    "zip": ("t.zip", lambda rows: zipped({"t.csv": csv_text(rows), "__MACOSX/._t.csv": "x"})),
    "tar": ("t.tar.gz", lambda rows: tarred("t.csv", csv_text(rows).encode())),
    "excel": ("t.xlsx", lambda rows: workbook(Data=rows, Spare=[], Notes=[["Ask Jo."]])),
    "excel, laid out": (
        "t.xlsx",
        lambda rows: workbook(Data=[[], [None, "Export"], [], *([None, *row] for row in rows)]),
    ),
    "excel called csv": ("t.csv", lambda rows: workbook(Data=rows)),
    "parquet": ("t.parquet", lambda rows: parquet(pa.Table.from_pylist(records(rows)))),
    "json": ("t.json", lambda rows: json.dumps(records(rows), indent=1).encode()),
    "json, wrapped": ("t.json", lambda rows: json.dumps({"n": 1, "data": records(rows)}).encode()),
    "json lines": ("t.jsonl", lambda rows: json_lines(records(rows)).encode()),
    "json lines, utf-16": ("t.jsonl", lambda rows: json_lines(records(rows)).encode("utf-16")),
}


def save_table(form, rows, folder):
    name, save = TABLE_FORMS[form]
    (path := folder / name).write_bytes(save(rows))
    return str(path)


def damaged(data, count):
    """Seeded copies that are cut short, or have a few bytes changed, lost or added."""
    draw = random.Random(0)
    for _ in range(count):
        at = draw.randrange(len(data))
        rest = data[at + draw.randint(0, 3) :] if draw.random() < 0.8 else b""
        yield data[:at] + bytes(draw.choices(b'\0\xff\x80"\n,{[<1', k=draw.randint(0, 3))) + rest
