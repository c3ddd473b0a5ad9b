import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import onefold
from onefold.files.read import read_table
from onefold.master_data.id_assignment import IdAssignment
from onefold.master_data.previous import History, Previous
from tests.invented import World, groups, table

RELEASED = Path(__file__).with_name("released")


def ids(frame, key="id"):
    return dict(frame.select(key, pl.col("cluster_id").cast(int)).rows())


@pytest.fixture(scope="module")
def frame():
    return table(World(2).crowd(200, 60)).drop("entity")


@pytest.fixture(params=["learning", "saved model"])
def rerun(request, tmp_path):
    """Runs each table on the CSV result of the one before."""
    runs = []

    def run(frame, **settings):
        model = tmp_path / "model"
        if runs:
            settings |= {"previous": runs[-1], "changes": tmp_path / "changes.csv"}
            settings |= {"model": model} if request.param == "saved model" else {}
        else:
            settings["save_model"] = model
        runs.append(tmp_path / f"{len(runs)}.csv")
        return onefold.dedupe(frame, output=runs[-1], **settings)

    return run


def test_ids_outlast_added_changed_and_removed_rows(frame, rerun):
    before = ids(rerun(frame.head(220)).frame)
    moved = pl.when(pl.col("id") == "r50").then(pl.lit("1 Far Road")).otherwise("street")
    today = frame.slice(10).with_columns(street=moved).reverse()
    result = rerun(today)
    after = ids(result.frame)
    assert all(after[row] == before[row] for row in before.keys() & after.keys())
    assert groups(result.frame, "cluster_id") == groups(onefold.dedupe(today).frame, "cluster_id")
    counts = result.summary["counts"]
    assert [counts[f"rows {what}"] for what in ("added", "changed", "removed")] == [40, 1, 10]


def test_a_retired_id_is_never_reused(frame, rerun):
    first = rerun(frame.head(200)).frame
    highest = first["cluster_id"].max()
    fewer = frame.head(200).filter(first["cluster_id"] != highest)
    assert rerun(fewer).summary["counts"]["ids retired"] == 1
    rerun(fewer)
    last = rerun(pl.concat([fewer, frame.slice(200)])).frame["cluster_id"]
    assert highest not in last
    assert last.max() > highest


def test_rows_without_ids_are_found_by_content(frame, rerun):
    frame = (
        frame.drop("id")
        .with_columns(street="=" + pl.col("street"))
        .unique("email", maintain_order=True)
    )
    before, result = ids(rerun(frame).frame, "email"), rerun(frame.slice(5).reverse())
    assert ids(result.frame, "email").items() <= before.items()
    assert result.summary["counts"]["rows added"] == 0


def crowd(seed, size):
    return table(World(seed).crowd(size, 0)).drop("entity")


def renumbered(frame):
    return frame.with_columns(id=pl.int_range(1, pl.len() + 1))


@pytest.mark.parametrize("kept", [slice(0, 150), slice(None, None, 2), slice(50, None)])
def test_a_stranger_with_an_old_row_number_gets_a_new_id(frame, rerun, kept):
    first = rerun(renumbered(frame[:200])).frame
    today = renumbered(pl.concat([frame[:200][kept], crowd(7, 50)]))
    result = rerun(today)
    assert result.frame["cluster_id"].tail(50).min() > first["cluster_id"].max()
    assert result.frame["cluster_id"].head(-50).equals(first["cluster_id"][kept])
    assert result.summary["counts"]["rows changed"] == 0


@pytest.mark.parametrize("spell", [pl.format("r{}", "id"), pl.col("id") * 7])
def test_an_unrelated_table_is_no_previous_result(frame, spell):
    one, other = (renumbered(rows).with_columns(id=spell) for rows in (frame, crowd(7, 260)))
    with pytest.raises(onefold.InputError, match="has no row of"):
        onefold.dedupe(other, previous=onefold.dedupe(one).frame)


@pytest.mark.parametrize("numbering", [lambda rows: rows.drop("id"), renumbered])
@pytest.mark.parametrize("shuffled", [False, True])
def test_edited_rows_that_have_no_lasting_id_are_found(frame, rerun, numbering, shuffled):
    first = rerun(numbering(frame)).frame["cluster_id"]
    edited = pl.when(pl.row_index() % 3 == 0).then(pl.format("555 01{}", pl.row_index()))
    today = frame.with_columns(first, phone=edited.otherwise("phone")).slice(1)
    today = today.sample(fraction=1, shuffle=shuffled, seed=0)
    result = rerun(numbering(today.drop("cluster_id")))
    assert result.frame["cluster_id"].equals(today["cluster_id"])
    assert result.summary["counts"]["rows added"] == 0


def test_one_who_moves_keeps_their_id_and_a_housemate_does_not_inherit_it(rerun):
    world = World(4)
    people = world.crowd(100, 0)
    elsewhere = world.person()
    moved = people[0] | {part: elsewhere[part] for part in ("street", "city", "zip", "phone")}
    first = rerun(pl.DataFrame(people).drop("entity")).frame["cluster_id"]
    today = [world.relative(people[50]), *people[51:], moved, *people[1:50]]
    found = rerun(pl.DataFrame(today).drop("entity")).frame["cluster_id"]
    assert (found[0], found[50]) == (first.max() + 1, first[0])


def test_an_id_that_lasts_outlasts_any_edit(frame):
    frame = frame.with_columns(id=pl.row_index() * 7)
    first = onefold.dedupe(frame).frame
    today = pl.concat([crowd(7, 1).with_columns(id=frame["id"][:1]), frame[1:]])
    assert onefold.dedupe(today, previous=first).summary["counts"]["rows changed"] == 1


def test_decisions_by_ids_that_were_renumbered_are_refused(frame):
    first, same = onefold.dedupe(renumbered(frame)).frame, {"left_id": [5], "right_id": [9]}
    with pytest.raises(onefold.InputError, match="id 5, which was another row's"):
        onefold.dedupe(renumbered(frame[1:]), previous=first, decisions=same | {"match": [1]})


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "sqlite"])
def test_the_results_of_the_first_release_are_previous_results(suffix, tmp_path):
    old = Path(shutil.copy(RELEASED / f"result.{suffix}", tmp_path))
    result = onefold.dedupe(RELEASED / "people.csv", previous=old)
    assert ids(result.frame) == ids(read_table(old, "t"))
    assert [result.summary["counts"][f"rows {what}"] for what in ("added", "changed")] == [0, 0]
    onefold.dedupe(RELEASED / "people.csv", output=old)
    assert read_table(old, "t").width == result.frame.width - 1


def test_merges_and_splits_are_listed(frame, rerun, tmp_path):
    first = rerun(frame).frame.with_columns(size=pl.len().over("cluster_id"))
    before = ids(first)
    a, b = first.filter(size=2).sort("cluster_id")["id"][:2]
    c, d = first.filter(size=1).sort("cluster_id")["id"][:2]
    decisions = pl.DataFrame({"left_id": [a, c], "right_id": [b, d], "match": [0, 1]})
    after = ids(rerun(frame, decisions=decisions).frame)
    assert pl.read_csv(tmp_path / "changes.csv").rows() == [
        ("merge", before[d], before[c], 1),
        ("split", before[a], max(before.values()) + 1, 1),
    ]
    assert {after[a], after[b]} == {before[a], max(before.values()) + 1}


@given(st.lists(st.tuples(st.integers(-1, 6), st.integers(-1, 6)), max_size=25))
def test_id_assignment_against_a_plain_reference(rows):
    """Each row has a previous id and a cluster today; -1 stands for absent."""
    rows = [(0, 0), *(row for row in rows if row != (-1, -1))]
    old = [i for i, (then, _) in enumerate(rows) if then >= 0]
    today = [i for i, (_, now) in enumerate(rows) if now >= 0]
    numbers = np.unique([rows[i][1] for i in today], return_inverse=True)[1] + 1
    history = History(np.array([old.index(i) if i in old else -1 for i in today]), numbers > 0)
    previous = Previous("", pl.DataFrame(), np.array([rows[i][0] for i in old]), np.empty(0), 9)
    found = IdAssignment.of(numbers, history, previous)

    flows = Counter((rows[i][0], n) for i, n in zip(today, numbers, strict=True) if i in old)
    followed, expected = set(), {}
    for then, number in sorted(flows, key=lambda flow: (-flows[flow], flow)):
        if then not in followed:
            followed.add(then)
            expected.setdefault(number, then)
    for serial, number in enumerate(sorted(set(numbers) - expected.keys()), 10):
        expected[number] = serial
    assert found.ids.tolist() == [expected[number] for number in numbers]
    assert found.retired == len(set(previous.cluster) - set(found.ids))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,name\nr1,a\n", "no cluster_id column"),
        ("id,cluster_id\nr1,abc\n", "row 1: 'abc' is no cluster_id"),
        ("id,cluster_id\nq1,1\n", "has no row of"),
    ],
)
def test_a_wrong_previous_result_gets_one_line(frame, tmp_path, text, message):
    (tmp_path / "old.csv").write_text(text)
    with pytest.raises(onefold.InputError, match=message):
        onefold.dedupe(frame, previous=tmp_path / "old.csv")
