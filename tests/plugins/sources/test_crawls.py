"""What crawlers write, and what a meta-search builder gets from it."""

import gzip
import json

import polars as pl
import pytest

import onefold
from onefold import InputError, JobSpec, SpecError
from tests.forms import as_html, as_items, as_record, invented, subjects_by_cluster

FORMS = invented()
PAGES = [{"url": f"https://{n}.example/", "html": as_html(labels)} for n, labels in FORMS.items()]
RECORDS = [as_record(page["url"], page["html"].encode()) for page in PAGES]


def test_crawls_in_every_format_give_the_same_rows(tmp_path):
    expected = onefold.sources(PAGES).frame
    assert expected["id"].to_list() == expected["url"].to_list() == [p["url"] for p in PAGES]
    assert expected["cluster_id"].n_unique() == 3
    files = {
        "plain.warc": b"".join(RECORDS),
        "by-record.warc.gz": b"".join(map(gzip.compress, RECORDS)),
        "whole.warc.gz": gzip.compress(b"".join(RECORDS)),
        "no-extension": b"".join(RECORDS),
        "pages.jsonl": "\n".join(map(json.dumps, PAGES)).encode(),
        "pages.json": json.dumps(PAGES).encode(),
        "pages.csv": pl.DataFrame(PAGES).write_csv().encode(),
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    pl.DataFrame(PAGES).write_parquet(tmp_path / "pages.parquet")
    for path in tmp_path.iterdir():
        assert onefold.sources(path).frame.equals(expected), path.name


def test_a_web_archive_gives_just_its_pages(tmp_path):
    page, url = as_html(["Départ", "Cabine", "Escales"]), "https://vols.example/"
    records = [
        as_record(url, b"", kind="request"),
        as_record(url + "logo", b"PNG", "Content-Type: image/png"),
        as_record(url + "gone", page.encode(), status="404 Not Found"),
        as_record(url, gzip.compress(page.encode()), "Content-Encoding: gzip"),
        as_record(url, page.encode()),
    ]
    (tmp_path / "a.warc").write_bytes(b"".join(records))
    result = onefold.sources(tmp_path)
    assert result.frame.select("id", "cluster_id").rows() == [(url, 1), (f"{url} (2)", 1)]
    assert result.summary["counts"]["other files passed over"] == 2


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("ending", ["cut", "junk"])
def test_a_damaged_web_archive_keeps_its_pages_and_says_so(tmp_path, pack, ending):
    last = pack(RECORDS[5])[:-60] if ending == "cut" else pack(b"x" * 2_000_000)
    (tmp_path / "a.warc").write_bytes(b"".join(map(pack, RECORDS[:5])) + last)
    notes = onefold.sources(tmp_path / "a.warc").frame["note"].to_list()
    assert notes[:4] == [None] * 4
    assert notes[-1].startswith("the web archive is damaged or cut short after")


def test_each_web_archive_is_a_part_of_its_own(tmp_path):
    for number in range(3):
        (tmp_path / f"{number}.warc").write_bytes(RECORDS[number])
    parts = {}
    spec = JobSpec(job="sources", inputs=[str(tmp_path)])
    onefold.run(spec, progress=lambda step, done, count: parts.update({step: count}))
    assert parts["read"] == 3


def test_a_form_is_listed_as_a_browser_would_submit_it(tmp_path):
    html = """<form method=post action=/login><input name=u><input type=password name=p></form>
    <form action="../find" method=post><input type=hidden name=lang value=en>
    <input id=c name=city><label for=c>Town</label>
    Stars <select name=stars><option value=3>Three<option>Four</select>
    Board <input type=radio name=b value=h> Half
    <label><input type=radio name=b value=f>Full</label>
    <button>Search</button></form>"""
    onefold.sources([{"url": "https://inns.example/en/a", "html": html}], forms=tmp_path / "f.csv")
    (form,) = pl.read_csv(tmp_path / "f.csv").to_dicts()
    assert (form["action"], form["method"]) == ("https://inns.example/find", "POST")
    assert [
        (f["name"], f["type"], f["label"], f["value"], [tuple(o.values()) for o in f["options"]])
        for f in json.loads(form["fields"])
    ] == [
        ("lang", "hidden", "", "en", []),
        ("city", "text", "Town", "", []),
        ("stars", "select", "Stars", "", [("3", "Three"), ("Four", "Four")]),
        ("b", "radio", "Board", "", [("h", "Half"), ("f", "Full")]),
    ]


def test_a_subjects_fields_are_matched_across_sites(tmp_path):
    sites = [
        ["checkindate", "checkoutdate", "numAdults", "hotelCity", "pets"],
        ["arrivalDate", "departureDate", "adults", "hotel_city"],
        ["hotel.chkin", "hotel.chkout", "hotel.adlts", "hotel.city"],
    ]
    inputs = ["".join(f"<input name={name}>" for name in names) for names in sites]
    pages = [{"html": f"<title>Hotel rooms</title><form>{each}</form>"} for each in inputs]
    onefold.sources(pages, fields=tmp_path / "fields.csv")
    found = pl.read_csv(tmp_path / "fields.csv").group_by("field_id").agg("name")["name"]
    assert sorted(map(sorted, found)) == sorted(map(sorted, zip(*sites, strict=False)))


@pytest.mark.parametrize("method", ["auto", "dirichlet"])
def test_labels_name_and_join_subjects_and_a_model_keeps_them(method, tmp_path):
    told = pl.DataFrame({"id": ["cars-0-0", "flights-0-0"], "entity": ["travel"] * 2})
    model = tmp_path / "model"
    frame = onefold.sources(as_items(FORMS), method=method, labels=told, save_model=model).frame
    assert subjects_by_cluster(frame) == {1: "cars+flights", 2: "books"}
    assert dict(frame.select("cluster_id", "subject").rows()) == {1: "travel", 2: None}
    later = onefold.sources(as_items(invented(each=2, seed=1)), model=model).frame
    assert later["subject"].to_list() == [None] * 2 + ["travel"] * 4


def test_labels_split_a_cluster():
    forms = {
        f"{'boats' if n % 2 else 'cars'}-{n}": [*labels, "Hull" if n % 2 else "Tyres"]
        for n, labels in enumerate(invented(["cars"], 30).values())
    }
    options = {"subjects": {"likeness": 0.5}}
    assert onefold.sources(as_items(forms), options=options).frame["cluster_id"].max() == 1
    told = pl.DataFrame([{"id": key, "subject": key.split("-")[0]} for key in list(forms)[:12]])
    frame = onefold.sources(as_items(forms), labels=told, options=options).frame
    assert (frame["subject"] == frame["id"].str.split("-").list.first()).mean() > 0.9


def test_unusable_labels():
    with pytest.raises(InputError, match="'boats-1' is not among the sources"):
        onefold.sources(as_items(FORMS), labels=pl.DataFrame({"id": ["boats-1"], "entity": ["a"]}))
    with pytest.raises(InputError, match="needs the columns id,entity"):
        onefold.sources(as_items(FORMS), labels=pl.DataFrame({"id": ["cars-0-0"]}))


def test_labels_do_not_go_with_a_model(tmp_path):
    onefold.sources(PAGES, save_model=tmp_path / "model")
    with pytest.raises(SpecError, match="not both"):
        onefold.sources(PAGES, model=tmp_path / "model", labels="labels.csv")
