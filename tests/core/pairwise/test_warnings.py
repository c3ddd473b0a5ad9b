import polars as pl
from click.testing import CliRunner

import onefold
from onefold.cli.main import main
from tests.benchmarks.domains import Domains, invented
from tests.invented import GIVEN, SURNAMES, World, table


def only_warning(result):
    (warning,) = result.summary["warnings"]
    return warning


def test_a_sound_result_has_none():
    assert onefold.dedupe(table(World(0).crowd(400, 80)).drop("entity")).summary["warnings"] == []
    assert onefold.dedupe(invented("companies", 600).drop("entity")).summary["warnings"] == []


def test_a_cluster_of_many_names():
    frame = table(World(0).crowd(100, 0)).drop("entity")
    ids = frame["id"].head(12)
    chain = pl.DataFrame({"left_id": ids[:-1], "right_id": ids[1:], "match": [1] * 11})
    assert "many different names" in only_warning(onefold.dedupe(frame, decisions=chain))


def test_nothing_compared():
    left, right = (
        pl.DataFrame({"email": [f"{side}{n}@example.org" for n in range(40)]}) for side in "ab"
    )
    assert "Nothing was compared" in only_warning(onefold.link(left, right))


def test_identical_rows_need_no_comparing():
    summary = onefold.dedupe(
        pl.DataFrame({"email": [f"a{n}@example.org" for n in range(60)] * 2})
    ).summary
    assert (summary["counts"]["pairs compared"], summary["warnings"]) == (0, [])


def test_equal_names_and_no_links():
    world = World(0)
    names = [{"first_name": given, "last_name": "Ashby"} for given in GIVEN[:25]]
    left, right = (table([world.person(**name) for name in names * 3]) for _ in range(2))
    result = onefold.link(left.drop("entity", "email"), right.drop("entity", "email"))
    assert "25 names are on both sides" in only_warning(result)


def test_sides_in_different_scripts():
    world, thai = Domains(0), "กขคงจฉชซญดตถทนบปผพฟมยรลวสห"
    names = [f"{world.word()} {world.word()}".lower() for _ in range(30)]
    rewritten = [
        name.translate(str.maketrans("abcdefghijklmnopqrstuvwxyz", thai)) for name in names
    ]
    result = onefold.link(pl.DataFrame({"title": names}), pl.DataFrame({"title": rewritten}))
    assert any("different scripts, Latin and Thai" in w for w in result.summary["warnings"])


def test_a_result_that_chance_would_give(tmp_path):
    world, path = World(0), tmp_path / "names.csv"
    titles = [" ".join(world.sample(SURNAMES[:16], 4)) for _ in range(900)]
    pl.DataFrame({"title": titles}).write_csv(path)
    printed = CliRunner().invoke(main, ["dedupe", str(path)]).stderr
    assert printed.startswith("Each row was taken as a thing")
    assert "Warning: A scrambled copy" in printed
