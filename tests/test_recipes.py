import re
import shlex
import shutil
from pathlib import Path

import polars as pl
import pytest
import rispy
from click.testing import CliRunner

import onefold
from onefold.cli.main import main

ROOT = Path(__file__).parents[1]
RECIPES = dict(
    re.findall(r"^## (.+)\n\n```sh\n([^`]+)```", (ROOT / "docs/recipes.md").read_text(), re.M)
)


@pytest.fixture
def cook(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "examples", tmp_path / "examples"))

    def cook(title):
        for line in RECIPES[title].replace("\\\n", "").splitlines():
            done = CliRunner().invoke(main, shlex.split(line)[1:])
            assert done.exit_code == 0, done.output
        return done.output

    return cook


def read(name):
    return pl.read_csv(name, infer_schema=False)


def test_clean_a_customer_list(cook):
    cook("Clean a customer list")
    assert onefold.evaluate("clusters.csv", "customers-truth.csv")["f1"] == 1
    clean = read("clean.csv")
    assert len(clean) == read("customers-truth.csv")["entity"].n_unique()
    assert clean.equals(read("customers.csv").filter(pl.col("id").is_in(clean["id"].to_list())))


def test_join_a_messy_list_to_a_register(cook):
    cook("Join a messy list to a register")
    numbers = ["0104411", "0230917", "0391208", "0402775", "0517730", None]
    assert read("joined.csv")["right_id"].to_list() == numbers
    assert read("candidates.csv").filter(rank="1")["right_id"].to_list()[:5] == numbers[:5]


def test_dedupe_a_literature_search(cook):
    summary = cook("Dedupe a literature search")
    years = [record["year"] for record in rispy.loads(Path("library.ris").read_text())]
    assert sorted(years) == ["2015", "2019", "2020", "2021", "2023"]
    assert re.search(r"scopus.bib +2 +1 +1 +1\n", summary)


def test_a_weekly_load_with_stable_ids(cook):
    cook("A weekly load with stable ids")
    ids = read("master.csv")["cluster_id"].cast(int).to_list()
    before = onefold.dedupe("customers.csv").frame["cluster_id"].to_list()
    assert ids == [*before, before[5], max(before) + 1]
    assert read("changes.csv")["change"].to_list() == ["new"]


def test_group_shops_products(cook):
    cook("Group shops' products")
    prices = ["37.49", "34.90", "89.00", "27.50", "64.00", "129.00", "18.00"]
    assert read("products.csv")["price"].to_list() == prices
