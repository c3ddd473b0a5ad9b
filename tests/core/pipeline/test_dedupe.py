import pandas as pd
import polars as pl
import pytest

import onefold
from onefold.pairwise import job as pair_job
from onefold.pairwise import shards
from onefold.pipeline.job import job_for
from tests.invented import World, groups, table
from tests.steps import through_the_store


@pytest.fixture(params=["people", "products"])
def frame(request):
    world = World(1)
    products = world.catalogue()
    rows = {"people": world.crowd(), "products": [*products, *map(world.relisted, products[:20])]}
    return table(rows[request.param]).drop("entity")


def test_rows_come_back_in_order_and_exactly_as_given(tmp_path):
    lines = ["id,name,zip", "007, Ann  Lee ,01234", "7,ANN LEE,1234", "7.0,Bo Wu,"]
    (tmp_path / "in.csv").write_text("\n".join(lines) + "\n")
    onefold.dedupe(tmp_path / "in.csv", output=tmp_path / "out.csv")
    header, *rows = (tmp_path / "out.csv").read_text().splitlines()
    assert header == "id,name,zip,cluster_id,confidence"
    assert [row.rsplit(",", 2)[0] for row in rows] == lines[1:]


def test_row_order_and_threads_change_nothing(frame):
    shuffled = frame.sample(fraction=1, shuffle=True, seed=5)
    one, other = onefold.dedupe(frame, threads=1), onefold.dedupe(shuffled, threads=4)
    assert one.frame.sort("id").equals(other.frame.sort("id"))


def test_the_size_of_shards_changes_nothing(frame, monkeypatch):
    whole = onefold.dedupe(frame).frame
    monkeypatch.setattr(pair_job, "SHARD_PAIRS", 200)
    monkeypatch.setattr(shards, "_CLUSTERED_AT_ONCE", 5)
    assert onefold.dedupe(frame).frame.equals(whole)


def test_every_step_survives_being_stored(frame):
    job = job_for(onefold.JobSpec(job="dedupe", inputs=["x"]), {"x": frame})
    assert through_the_store(job.result())[0].frame.equals(onefold.dedupe(frame).frame)


def test_pandas_and_arrow_give_what_polars_gives(frame):
    expected = onefold.dedupe(frame).frame["cluster_id"]
    for other in (pd.DataFrame(frame.to_dict(as_series=False)), frame.to_arrow()):
        assert onefold.dedupe(other).frame["cluster_id"].equals(expected)


def test_typed_columns_keep_their_types():
    frame = table(World(2).crowd())
    typed = frame.drop("entity").with_columns(
        pl.col("zip").cast(int), pl.col("birth_date").str.to_date()
    )
    result = onefold.dedupe(typed).frame
    assert result.select(typed.columns).equals(typed)
    assert groups(result, "cluster_id") == groups(frame, "entity")


def test_ids_and_ignored_columns_are_never_evidence(frame):
    noisy = frame.rename({"id": "key"}).with_columns(batch=pl.lit("same for all"))
    result = onefold.dedupe(noisy, id="key", ignore=["Batch"])
    assert result.frame["cluster_id"].equals(onefold.dedupe(frame).frame["cluster_id"])
    assert result.summary["columns"]["batch"] == "ignored"


def test_no_cluster_holds_two_rows_of_a_clean_input():
    world = World(3)
    people = world.crowd(100, repeated=0)
    register = table([*people, people[0], world.again(people[1])], "a").drop("entity")
    orders = table([world.again(person) for person in people[:20] * 2], "b").drop("entity")
    result = onefold.dedupe(register, orders, clean=[1]).frame
    assert result["cluster_id"].head(102).n_unique() == result["cluster_id"].n_unique() == 102


def test_an_explanation_weighs_each_field():
    world = World(4)
    twin = world.person()
    rows = [twin, world.relative(twin, "birth_date"), world.again(twin), *world.crowd()]
    result = onefold.dedupe(pl.DataFrame(rows).drop("entity"))
    apart, together = result.explain(1, 2), result.explain(1, 3)
    assert (apart.matched, together.matched) == (False, True)
    assert apart.probability < 0.5 < together.probability
    assert min(apart.fields, key=lambda field: field.weight).field == "first_name"
    assert apart.fields[0].one == twin["first_name"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "magic"}, "no dedupe method is named 'magic'"),
        ({"matcher": "magic"}, "no matcher is named 'magic'"),
        ({"options": {"clusterer": {"threshold": 2}}}, "option threshold: Input should be less"),
        ({"options": {"blocker": {"colour": 2}}}, "colour: no such setting"),
        ({"options": {"selector": {"a": 2}}}, "options are set for 'selector'"),
        ({"featurizer": "hdp"}, "the featurizer 'hdp' needs terms"),
        ({"cardinality": "one-to-one"}, "dedupe does not take the setting 'cardinality'"),
        ({"clean": [2]}, "clean names input 2"),
        ({"colour": "red"}, "colour: no such setting"),
    ],
)
def test_a_bad_spec_is_refused_before_anything_is_read(settings, message):
    with pytest.raises(onefold.SpecError, match=message):
        onefold.dedupe("no such file.csv", **settings)
