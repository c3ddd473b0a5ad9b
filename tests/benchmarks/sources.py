"""Measures the sources job: accuracy over seeds, messy pages, saved models, and scale.

    python -m tests.benchmarks.sources DATA [SUITE]...

DATA holds tel8/, real-pages/, web-forms/ and formasaurus/, each with sources and truth.csv.
"""

import gzip
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl

import onefold
from onefold_sources.forms.html import read_html
from onefold_sources.forms.xml import read_xml
from tests.forms import as_record

METHODS = {
    "auto": {},
    "dirichlet": {"method": "dirichlet"},
    "the paper's setting": {
        "method": "dirichlet",
        "options": {"hdp": {"text": "labels", "chains": 1}, "dp-mixture": {"length": None}},
    },
}
SCALE = 100_000
TRANSLATED = {
    "books": [
        "Author, Book title, ISBN, Publisher, Binding, Edition",
        "Autor, Buchtitel, ISBN, Verlag, Einband, Auflage",
        "Auteur, Titre du livre, ISBN, Éditeur, Reliure, Édition",
        "作者, 书名, 书号, 出版社, 装帧, 版次",
    ],
    "cars": [
        "Car make, Model, Mileage, Fuel, Gearbox, Doors",
        "Automarke, Modell, Kilometerstand, Kraftstoff, Getriebe, Türen",
        "Marque de voiture, Modèle, Kilométrage, Carburant, Boîte de vitesses, Portes",
        "汽车品牌, 车型, 里程, 燃料, 变速箱, 车门",
    ],
    "flights": [
        "Departure airport, Destination, Return flight, Passengers, Cabin class, Airline",
        "Abflughafen, Reiseziel, Rückflug, Passagiere, Reiseklasse, Fluggesellschaft",
        "Aéroport de départ, Destination, Vol retour, Passagers, Cabine, Compagnie aérienne",
        "出发机场, 目的地, 返程航班, 乘客, 舱位, 航空公司",
    ],
}


def accuracy(data, scratch):
    for name, settings in METHODS.items():
        runs = []
        for seed in range(10):
            result = onefold.sources(data / "tel8/sources", seed=seed, **settings)
            scores = onefold.evaluate(result, data / "tel8/truth.csv")
            counts = result.summary["counts"]
            runs.append(scores | {key: counts[key] for key in ("clusters", "main clusters")})
        print(name)
        for column in pl.DataFrame(runs).select("^(f_measure.*|entropy|.*clusters)$"):
            print(f"  {column.name:24}{column.mean():7.3f} ({column.min():.3f}-{column.max():.3f})")


def web(data, scratch):
    """F, and how often a confident row is of its cluster's main subject, over five seeds."""
    for name in ("real-pages/sources", "web-forms/sources.jsonl"):
        truth = (data / name).parent / "truth.csv"
        for method in ("auto", "dirichlet"):
            runs = [onefold.sources(data / name, method=method, seed=seed) for seed in range(5)]
            scores = [onefold.evaluate(run, truth)["f_measure"] for run in runs]
            right = pl.col("entity") == pl.col("entity").mode().min().over("cluster_id")
            rows = pl.concat(
                run.frame.join(pl.read_csv(truth), "id").select("confidence", right) for run in runs
            )
            sure = rows.filter(pl.col("confidence") >= 0.9)
            spread = f"({min(scores):.3f}-{max(scores):.3f})"
            print(f"{name:24}{method:10} F {sum(scores) / 5:.3f} {spread}", end="")
            print(f"  confident {len(sure) / len(rows):.2f}, right {sure['entity'].mean():.3f}")


def languages(data, scratch):
    """Both featurizers on invented forms on three subjects in four languages, and on real sets."""
    draw = random.Random(0)
    forms = [
        {"id": f"{subject}-{language}-{n}", "attributes": draw.sample(labels.split(", "), 4)}
        for subject, translations in TRANSLATED.items()
        for language, labels in enumerate(translations)
        for n in range(5)
    ]
    truth = pl.DataFrame([{"id": f["id"], "entity": f["id"].split("-")[0]} for f in forms])
    sets = {"invented": (forms, truth)}
    sets |= {n: (data / n / "sources", data / n / "truth.csv") for n in ("real-pages", "tel8")}
    for name, (given, answers) in sets.items():
        for featurizer in ("term-weights", "multilingual"):
            scores = onefold.evaluate(onefold.sources(given, featurizer=featurizer), answers)
            print(f"{name:12}{featurizer:14} F {scores['f_measure']:.3f}")


def crawl(data, scratch, count=SCALE, files=20):
    """Time the command on web archives of whole real pages, each with a field added."""
    (folder := scratch / "crawl").mkdir()
    truth, draw = pl.read_csv(data / "real-pages/truth.csv").rows(), random.Random(0)
    pages = [
        ((data / f"real-pages/sources/{name}.html").read_bytes(), kind) for name, kind in truth
    ]
    answers = []
    for number in range(files):
        with (folder / f"{number}.warc.gz").open("wb") as file:
            for _ in range(count // files):
                (page, kind), url = (
                    draw.choice(pages),
                    f"https://{_nonsense(draw)}.example/{len(answers)}",
                )
                page += f"<form><input name={_nonsense(draw)}></form>".encode()
                file.write(gzip.compress(as_record(url, page), 1))
                answers.append((url, kind))
    pl.DataFrame(answers, ["id", "entity"], orient="row").write_csv(scratch / "truth.csv")
    _time(folder, "auto", scratch / "truth.csv", scratch)


def pages(data, scratch):
    """Read every form, then hide each search form among three of other kinds."""
    folder, truth = data / "formasaurus/sources", data / "formasaurus/truth.csv"
    result = onefold.sources(folder)
    print(result.summary["counts"], f"F {onefold.evaluate(result, truth)['f_measure']:.3f}")
    forms = {}
    for name, kind in pl.read_csv(truth).rows():
        forms.setdefault(kind, []).append((folder / f"{name}.html").read_bytes())
    draw, right = random.Random(0), 0
    for search in forms["search"]:
        page = [draw.choice(forms[k]) for k in ("login", "join mailing list", "contact/comment")]
        page.insert(draw.randrange(4), search)
        right += read_html(b"".join(page))[0].controls == read_html(search)[0].controls
    print(f"just the search form is picked on {right} of {len(forms['search'])} pages")


def models(data, scratch):
    """Learn from two thirds of the sources less one domain, and place all the others."""
    truth = pl.read_csv(data / "tel8/truth.csv").with_row_index()

    def run(rows, **settings):
        paths = [data / f"tel8/sources/{name}.xml" for name in rows["id"]]
        return onefold.sources(*paths, **settings).frame.join(rows, "id")

    for method in ("auto", "dirichlet"):
        for unseen in truth["entity"].unique().sort():
            learned = (pl.col("index") % 3 > 0) & (pl.col("entity") != unseen)
            first = run(truth.filter(learned), method=method, save_model=scratch / "model")
            names = first.group_by("cluster_id").agg(name=pl.col("entity").mode().min())
            later = run(truth.filter(~learned), model=scratch / "model")
            later = later.join(names, "cluster_id", "left")
            new, old = later.filter(entity=unseen), later.filter(pl.col("entity") != unseen)
            opened, right = new["name"].is_null().mean(), old["name"].eq_missing(old["entity"])
            print(f"{method:10}{unseen:14} opened {opened:.2f}, rest right {right.mean():.2f}")


def start(data, scratch):
    """Time the command on tel8: first with no compiled kernels, and then twice more."""
    os.environ["NUMBA_CACHE_DIR"] = str(scratch)
    for method in ("auto", "dirichlet") * 3:
        _time(data / "tel8/sources", method, data / "tel8/truth.csv", scratch)


def scale(data, scratch):
    """Time the command on variants of tel8's sources, which lose some fields and gain a word."""
    folder, lines, truth = scratch / "xml", scratch / "sources.jsonl", scratch / "truth.csv"
    _multiply(data / "tel8", folder, lines, truth)
    for source in (folder, lines):
        for method in ("auto", "dirichlet"):
            _time(source, method, truth, scratch)


def html(data, scratch):
    """Time the command on copies of real HTML forms, each with one more field."""
    (folder := scratch / "html").mkdir()
    originals = [path.read_bytes() for path in sorted((data / "formasaurus/sources").iterdir())]
    draw = random.Random(0)
    for number in range(SCALE):
        field = f"<input name={_nonsense(draw)}></form>".encode()
        (folder / f"{number}.html").write_bytes(draw.choice(originals).replace(b"</form>", field))
    _time(folder, "auto", None, scratch)


def _time(source, method, truth, scratch):
    command = shutil.which("onefold", path=Path(sys.executable).parent)
    out, began = scratch / "out.csv", time.perf_counter()
    process = subprocess.Popen([command, "sources", source, "--method", method, "-qo", out])
    _, status, usage = os.wait4(process.pid, 0)
    figures = f"{time.perf_counter() - began:5.1f} s {usage.ru_maxrss >> 10:5} MB"
    assert status == 0
    score = f"F {onefold.evaluate(out, truth)['f_measure']:.3f}" if truth else ""
    print(f"{source.name:14}{method:10}{figures}  {score}", flush=True)


def _nonsense(draw):
    return "".join(draw.choices("bcdfghjklmnpqrtvwxz", k=4))


def _multiply(tel8, folder, lines, truth):
    draw, answers = random.Random(0), []
    originals = [
        (re.split("(?=<attrgroup>)|(?<=</attrgroup>)", path.read_text()), entity)
        for name, entity in pl.read_csv(tel8 / "truth.csv").rows()
        for path in [tel8 / f"sources/{name}.xml"]
    ]
    folder.mkdir()
    with lines.open("w") as file:
        for number in range(SCALE):
            pieces, entity = draw.choice(originals)
            kept = [p for p in pieces if not p.startswith("<attrgroup>") or draw.random() < 0.85]
            word = _nonsense(draw)
            xml = "".join(kept).replace("</form>", f'<attr name="{word}"/></form>', 1).encode()
            (folder / f"{number}.xml").write_bytes(xml)
            source = read_xml(xml, "")[0]
            lists = [{"options": options.split("\n")} for options in source.options]
            print(json.dumps({"id": number, "attributes": source.labels + lists}), file=file)
            answers.append((number, entity))
    pl.DataFrame(answers, ["id", "entity"], orient="row").write_csv(truth)


if __name__ == "__main__":
    parts = {
        part.__name__: part
        for part in (accuracy, web, languages, crawl, pages, models, start, scale, html)
    }
    for chosen in sys.argv[2:] or parts:
        with tempfile.TemporaryDirectory() as temporary:
            parts[chosen](Path(sys.argv[1]), Path(temporary))
