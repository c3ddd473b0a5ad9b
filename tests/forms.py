"""Invented search forms on five subjects, written out in each format that `sources` reads."""

import json
import random
from html import escape

import polars as pl

SUBJECTS = {
    "books": ["Author", "Title", "ISBN", "Publisher", "Binding", "Edition", "Language", "Series"],
    "cars": ["Make", "Model", "Mileage", "Fuel", "Gearbox", "Doors", "Colour", "Dealer"],
    "flights": [
        "Origin",
        "Destination",
        "Departing",
        "Returning",
        "Passengers",
        "Cabin",
        "Airline",
        "Stops",
    ],
    "jobs": ["Salary", "Employer", "Sector", "Contract", "Seniority", "Skills", "Remote", "Posted"],
    "recipes": [
        "Ingredient",
        "Cuisine",
        "Course",
        "Diet",
        "Calories",
        "Servings",
        "Allergens",
        "Chef",
    ],
}
ANYWHERE = ["Keywords", "Price", "Sort by", "Results per page"]


def invented(subjects=("books", "cars", "flights"), each=12, seed=0):
    """Each form's labels, under an id that starts with its subject."""
    draw = random.Random(seed)
    return {
        f"{subject}-{seed}-{number}": draw.sample(SUBJECTS[subject], draw.randint(4, 6))
        + draw.sample(ANYWHERE, 1)
        for subject in subjects
        for number in range(each)
    }


def as_items(forms):
    return [{"id": name, "attributes": labels} for name, labels in forms.items()]


def as_lines(forms):
    return "".join(json.dumps(item) + "\n" for item in as_items(forms))


def as_html(labels):
    rows = "".join(f"<p><label>{escape(label)} <input></label></p>\n" for label in labels)
    return f"<!doctype html>\n<html><body><form>\n{rows}</form></body></html>\n"


def as_search_box(words):
    """A page whose form says nothing."""
    box = '<form action="/search"><input name="q" placeholder="Search"></form>'
    return f"<!doctype html>\n<html><body>{box}<p>{escape(', '.join(words * 2))}</body></html>\n"


def as_xml(labels):
    rows = "".join(f'<attrgroup><attr name="{escape(label)}"/></attrgroup>\n' for label in labels)
    return f"<source><form>\n{rows}</form></source>\n"


def write_folder(folder, forms, render=as_html, suffix=".html"):
    folder.mkdir(exist_ok=True)
    for name, labels in forms.items():
        (folder / f"{name}{suffix}").write_text(render(labels), encoding="utf-8")
    return folder


def subjects_by_cluster(frame):
    subject = pl.col("id").str.split("-").list.first()
    return dict(frame.group_by("cluster_id").agg(subject.unique().sort().str.join("+")).rows())


def as_record(url, body, header="Content-Type: text/html", status="200 OK", kind="response"):
    """One record of a web archive."""
    block = f"HTTP/1.1 {status}\r\n{header}\r\n\r\n".encode() + body
    head = f"WARC/1.1\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {url}\r\n"
    return f"{head}Content-Length: {len(block)}\r\n\r\n".encode() + block + b"\r\n\r\n"
