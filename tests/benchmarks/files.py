"""Times reading and writing beside bare polars, and the refusal of input past each limit.

    python -m tests.benchmarks.files FOLDER [speed|limits]

FOLDER holds a clean records.csv. Each figure comes from a process of its own.
"""

import bz2
import gzip
import lzma
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import openpyxl
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from onefold.files.write import write_table

MEGABYTE = 2**20
PEAK = """
def peak():
    return next(int(line.split()[1]) >> 10 for line in open("/proc/self/status") if "HWM" in line)
"""
TIMED = """
import sys, time, polars as pl
from onefold.files.read import read_table
from onefold.files.write import write_table
source, target = sys.argv[1:]
start = time.perf_counter()
frame = {read}
read = time.perf_counter()
{write}
print(read - start, time.perf_counter() - read, peak())
"""
BARE = TIMED.format(read="pl.read_csv(source, infer_schema=False)", write="frame.write_csv(target)")
OURS = TIMED.format(read="read_table(source, source)", write="write_table(frame, target)")
REFUSED = """
import resource, sys, time
resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9))
start = time.perf_counter()
from onefold import InputError
from onefold.files import limits, read
try:
    with limits.limited(rows=1_000_000):
        read.read_table(sys.argv[1], "it")
except InputError as error:
    print(f"{time.perf_counter() - start:5.2f} s {peak():4} MB  {error}")
else:
    sys.exit("it was not refused")
"""


def run(code, *arguments):
    return subprocess.check_output([sys.executable, "-c", PEAK + code, *arguments], text=True)


def timed(label, code, source, target, repeats=1):
    runs = [map(float, run(code, source, target).split()) for _ in range(repeats)]
    read, write, peak = map(min, zip(*runs, strict=True))
    print(f"{label:28} read {read:5.2f} s  write {write:5.2f} s  {peak:5.0f} MB", flush=True)


def speed(records, folder):
    frame, out = pl.read_csv(records, infer_schema=False), folder / "out.csv"
    frame.write_csv(quoted := folder / "quoted.csv", quote_style="always", line_terminator="\r\n")
    for source in (records, quoted):
        timed(f"{source.name}, bare polars", BARE, source, out, 5)
        timed(source.name, OURS, source, out, 5)
    (folder / "utf-16.csv").write_bytes(frame.write_csv().encode("utf-16"))
    (folder / "titled.csv").write_text("Export\n\n" + frame.write_csv())
    for name in ("t.csv.gz", "t.parquet", "t.jsonl", "t.sqlite"):
        write_table(frame, str(folder / name))
    write_table(frame[:100_000], str(folder / "100k.xlsx"))
    for name in ("utf-16.csv", "titled.csv", "t.csv.gz", "t.parquet", "t.jsonl", "t.sqlite"):
        timed(name, OURS, folder / name, folder / f"out-{name}")
    timed("100k.xlsx", OURS, folder / "100k.xlsx", folder / "out.xlsx")


def past_limits(folder):
    cell, block = b"x" * 100 * MEGABYTE, b"a,b\n" * 4 * MEGABYTE
    files = {
        "cell.csv": b"id,a\n1," + cell[: 20 * MEGABYTE],
        "cell, of lines.csv": b'id,a\n1,"' + block * 6 + b'"',
        "cell, open quote.csv": b'id,a\n1,"' + block * 6,
        "line.csv": b"id,a\n1," + cell * 3,
        "cell.json": b'[{"a": "' + cell + b'"}]',
        "columns.csv": b"c," * 10_000_000 + b"\n1\n",
        "columns.jsonl": b"".join(b'{"k%d": 1}\n' % i for i in range(1_000_000)),
        "columns.json": b"{" + b",".join(b'"k%d": 1' % i for i in range(500_000)) + b"}",
        "nesting.json": b"[" * 10_000_000,
        "rows.csv": b"a,b\n" + b"1,2\n" * 20_000_000,
        "rows, titled.csv": b"Export\n\na,b\n" + b"1,2\n" * 20_000_000,
        "rows.jsonl": b'{"a": 1}\n' * 5_000_000,
        "10 GB.csv.gz": gzip.compress(block) * 640,
        "10 GB.csv.bz2": bz2.compress(b"a" * len(block)) * 640,
        "10 GB.csv.xz": lzma.compress(block, preset=1) * 640,
        "10 GB.csv.zst": pa.compress(block, "zstd", asbytes=True) * 640,
    }
    for name, data in files.items():
        (folder / name).write_bytes(data)
    with (
        zipfile.ZipFile(folder / "500 MB.xlsx", "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("xl/workbook.xml", "w") as member,
    ):
        member.writelines([block] * 32)
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(folder / "corner.xlsx")
    pq.write_table(pa.table({"a": [cell * 3]}), folder / "300 MB.parquet", compression="zstd")
    pq.write_table(pa.table({"a": pa.nulls(50_000_000, pa.int8())}), folder / "rows.parquet")


def refusals(folder):
    past_limits(folder)
    for path in sorted(folder.iterdir()):
        print(f"{path.name:22}", run(REFUSED, path), end="", flush=True)


def main(data, *parts):
    for part in parts or ("speed", "limits"):
        with tempfile.TemporaryDirectory() as folder:
            if part == "speed":
                speed(Path(data, "records.csv"), Path(folder))
            else:
                refusals(Path(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
