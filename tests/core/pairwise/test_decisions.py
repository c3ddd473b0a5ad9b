from itertools import combinations

import networkx
import numpy as np
import polars as pl
import pytest

import onefold
from onefold.files.table import load_table
from onefold.files.write import write_table
from onefold.pairwise.decided_rows import with_cells
from tests.invented import World, table


def decided(*rows):
    return pl.DataFrame(rows, ["left_id", "right_id", "match"], orient="row")


def clusters(result):
    return dict(result.frame.select("id", "cluster_id").rows())


@pytest.fixture(scope="module")
def frame():
    return table(World(1).crowd()).drop("entity")


def contrary(plain, seed):
    """Decisions that go against the plain result, and that agree with each other."""
    random, ids = np.random.default_rng(seed), sorted(plain)
    together = [(a, b) for a, b in combinations(ids, 2) if plain[a] == plain[b]]
    pairs = [together[i] for i in random.choice(len(together), 15)]
    pool = sorted({end for pair in pairs for end in pair})
    pairs += [tuple(map(str, random.choice(pool, 2, replace=False))) for _ in range(30)]
    party = {row: random.integers(3) for row in pool}
    return [(a, b, int(party[a] == party[b])) for a, b in pairs]


@pytest.mark.parametrize("clusterer", ["cluster-aware", "core-edge"])
@pytest.mark.parametrize("seed", range(3))
def test_decisions_hold_in_any_clusterer(frame, clusterer, seed):
    plain = clusters(onefold.dedupe(frame, clusterer=clusterer))
    rows = contrary(plain, seed)
    found = clusters(onefold.dedupe(frame, clusterer=clusterer, decisions=decided(*rows)))
    assert [int(found[a] == found[b]) for a, b, _ in rows] == [match for *_, match in rows]
    shuffled = frame.sample(fraction=1, shuffle=True, seed=seed)
    again = onefold.dedupe(shuffled, clusterer=clusterer, decisions=decided(*rows[::-1]))
    assert clusters(again) == found


def test_identical_rows_can_be_told_apart_and_blank_ones_joined(frame):
    twins = pl.concat([frame.head(1).with_columns(id=pl.lit(name)) for name in "abc"])
    blanks = pl.DataFrame({"id": ["x", "y", "z"]})
    rows = decided(("a", "b", "different"), ("x", "y", "same"))
    whole = pl.concat([frame, twins, blanks], how="diagonal")
    found = clusters(onefold.dedupe(whole, decisions=rows))
    assert found["a"] != found["b"]
    assert found["c"] in (found["a"], found["b"])
    assert found["x"] == found["y"] != found["z"]


def test_a_chain_holds_through_a_row_that_is_gone(frame):
    a, b = frame["id"][0], frame["id"][50]
    result = onefold.dedupe(frame, decisions=decided((a, "gone", 1), ("gone", b, 1)))
    assert clusters(result)[a] == clusters(result)[b]
    assert any("'gone'" in note for note in result.summary["notes"])


def test_a_contradiction_names_its_chain(frame):
    a, b, c, d = frame["id"][:4]
    rows = decided((a, b, 1), (a, d, 1), (b, c, 1), (a, c, 0))
    chain = rf"'{a}' = '{b}' \(row 1\), '{b}' = '{c}' \(row 3\), but row 4 says that they differ"
    with pytest.raises(onefold.InputError, match=chain):
        onefold.dedupe(frame, decisions=rows)


def test_clean_inputs_stay_apart(frame):
    one, other = frame.head(40), frame.slice(40)
    a, b, c = one["id"][0], one["id"][1], other["id"][0]
    with pytest.raises(onefold.InputError, match="input 1 is said to be free of duplicates"):
        onefold.dedupe(one, other, clean=[1], decisions=decided((a, c, 1), (c, b, 1)))
    rows = decided(*zip(one["id"], other["id"][::-1], [1] * 40, strict=False))
    found = clusters(onefold.dedupe(one, other, clean=[1], decisions=rows))
    assert len({found[row] for row in one["id"]}) == 40
    assert all(found[a] == found[b] for a, b, _ in rows.rows())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n", "needs the columns"),
        ("left_id,right_id,match\np,q,maybe\n", "row 1: match is 'maybe'"),
        ("left_id,right_id,match\np,,1\n", "row 1: an id is missing"),
        ("left_id,right_id,match\np,q,1\n", "none of its ids"),
    ],
)
def test_a_bad_file_gets_one_line(frame, tmp_path, text, message):
    (tmp_path / "d.csv").write_text(text)
    with pytest.raises(onefold.InputError, match=message):
        onefold.dedupe(frame, decisions=tmp_path / "d.csv")


def test_an_id_that_a_csv_result_escapes_names_its_row(frame, tmp_path):
    twins = pl.concat([frame.head(1).with_columns(id=pl.lit(name)) for name in ("-Nk1x", "b")])
    onefold.dedupe(rows := pl.concat([twins, frame[1:]]), output=tmp_path / "out.csv")
    apart = decided((pl.read_csv(tmp_path / "out.csv")["id"][0], "b", 0))
    apart.write_csv(tmp_path / "d.csv")
    for decisions in (apart, tmp_path / "d.csv"):
        found = clusters(onefold.dedupe(rows, decisions=decisions))
        assert found["-Nk1x"] != found["b"]


def test_bare_row_numbers_are_refused(frame):
    with pytest.raises(onefold.InputError, match="has no ids, and the row numbers"):
        onefold.dedupe(frame.drop("id"), decisions=decided((1, 2, 1)))


def test_decisions_follow_their_cells_as_rows_come_change_and_go(tmp_path):
    frame = table(World(1).crowd(100, 0)).drop("entity")
    rows = pl.concat([frame[:60], frame[59:60]]).drop("id")
    answers = decided(("11", "21", 1), ("31", "41", 1), ("51", "52", 1), ("60", "61", 0))
    write_table(with_cells(answers, [load_table(rows, "t", None)]), path := str(tmp_path / "d.csv"))
    edited = rows[30].with_columns(phone=pl.lit("555 0100"))
    today = pl.concat([frame[99].drop("id"), rows[:30], edited, rows[31:50], rows[51:]])
    result = onefold.dedupe(today, decisions=path)
    joined = result.frame.with_row_index("row", 1).filter(pl.col("cluster_id").is_duplicated())
    assert joined["row"].to_list() == [12, 22, 32, 42]
    assert any("'51 (gone)'" in note for note in result.summary["notes"])


def test_the_rows_of_a_link_are_decisions_with_cells(frame):
    left = frame.head(60).drop("id")
    wrong = onefold.link(left, left).frame[5].with_columns(match=0)
    links = onefold.link(left[1:], left, decisions=wrong).frame
    assert set(range(1, 60)) - set(links["left_id"]) == {wrong["left_id"].item() - 1}


def test_too_few_cells_to_find_a_row_again_are_refused():
    rows = {
        "name": ["Cy Day", "Ann Lee", "Bo Wu", "Ann Lee"],
        "town": ["Ely", "Rye", "Ely", "York"],
    }
    answer = decided((1, 2, 1)).with_columns(
        left_name=pl.lit("Ann Lee"), right_name=pl.lit("Bo Wu")
    )
    with pytest.raises(onefold.InputError, match="give all their cells"):
        onefold.dedupe(rows, decisions=answer)


def test_no_decisions_yet_change_nothing(frame, tmp_path):
    (tmp_path / "d.csv").write_text("left_id,right_id,match\n")
    assert onefold.dedupe(frame, decisions=tmp_path / "d.csv").frame.equals(
        onefold.dedupe(frame).frame
    )


@pytest.mark.parametrize("cardinality", ["auto", "one-to-one"])
def test_links_obey(frame, cardinality):
    left = frame.head(60)
    plain = onefold.link(left, left, cardinality=cardinality).frame
    (a, x), (b, y), (c, z) = plain.filter(left_id=pl.col("right_id"))[:3, :2].rows()
    rows = decided((a, y, 1), (c, z, 0))
    links = onefold.link(left, left, cardinality=cardinality, decisions=rows).frame[:, :2].rows()
    assert (a, y) in links
    assert (c, z) not in links
    assert cardinality == "auto" or not {(a, x), (b, y)} & set(links)
    asked = decided((a, y, None), (c, z, None))
    judged = onefold.link(left, left, cardinality=cardinality, decisions=rows, pairs=asked)
    assert judged.frame["match"].to_list() == [1, 0]


def test_links_are_transitive_and_respect_the_cardinality(frame):
    left = frame.head(60)
    a, b, x, y = left["id"][:4]
    rows = decided((a, x, 1), (b, x, 1), (b, y, 1))
    links = networkx.DiGraph(onefold.link(left, left, decisions=rows).frame[:, :2].rows())
    assert links.has_edge(a, y)
    with pytest.raises(onefold.InputError, match="but the links are one-to-one"):
        onefold.link(left, left, decisions=rows, cardinality="one-to-one")
