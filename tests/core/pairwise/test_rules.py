from itertools import combinations

import networkx
import numpy as np
import polars as pl
import pytest

import onefold
from tests.invented import World, table


@pytest.fixture(scope="module")
def people():
    return table(World(1).crowd())


def with_keys(frame, seed):
    """Keys that go against the evidence. Rows that share one never differ in their tenant."""
    random = np.random.default_rng(seed)
    party = random.integers(3, size=len(frame))

    def some(values, share):
        return [str(v) if random.random() < share else None for v in values]

    keys = {k: some(party + 3 * random.integers(n, size=len(frame)), 0.3) for k, n in KEYS.items()}
    columns = keys | {"c": some(party % 2, 0.8), "tenant": some(party, 0.6)}
    return frame.drop("entity").with_columns(pl.Series(k, v) for k, v in columns.items())


KEYS = {"a": 40, "b": 15}
RULES = {"same_if": ["a", "b,c"], "apart_if": "tenant", "ignore": ["a", "b", "c", "tenant"]}


def ruled_same(rows):
    graph = networkx.Graph()
    for one, other in combinations(rows, 2):
        if any(all(one[c] and one[c] == other[c] for c in rule) for rule in ("a", "bc")):
            graph.add_edge(one["id"], other["id"])
    return list(networkx.connected_components(graph))


@pytest.mark.parametrize("stages", [{}, {"clusterer": "core-edge"}, {"clusterer": "density-peaks"}])
@pytest.mark.parametrize("seed", range(2))
def test_rules_hold_for_whole_clusters(people, stages, seed):
    frame = with_keys(people, seed)
    found = onefold.dedupe(frame, **RULES, **stages).frame
    cluster = dict(found.select("id", "cluster_id").rows())
    groups = ruled_same(frame.to_dicts())
    assert groups and all(len({cluster[row] for row in group}) == 1 for group in groups)
    tenants = found.group_by("cluster_id").agg(pl.col("tenant").drop_nulls().n_unique())
    assert tenants["tenant"].max() == 1
    if not stages:
        again = onefold.dedupe(frame.reverse(), **RULES).frame
        assert again.reverse().equals(found)


@pytest.mark.parametrize("seed", range(2))
def test_rules_hold_in_a_link(people, seed):
    frame = with_keys(people, seed)
    left, right = frame[::2], frame[1::2]
    links = onefold.link(left, right, **RULES).frame.select("left_id", "right_id").rows()
    for group in ruled_same(frame.to_dicts()):
        wanted = [(a, b) for a in group & set(left["id"]) for b in group & set(right["id"])]
        assert set(wanted) <= set(links)
    tenant = dict(frame.select("id", "tenant").rows())
    for group in networkx.connected_components(networkx.Graph(links)):
        assert len({tenant[row] for row in group} - {None}) <= 1


def test_tenants_with_the_same_people_are_each_deduped(people):
    copies = [people.with_columns(id=pl.col("id") + f"-{n}", tenant=pl.lit(n)) for n in range(12)]
    found = onefold.dedupe(pl.concat(copies), apart_if="tenant", ignore=["entity", "tenant"])
    alone = onefold.dedupe(people, ignore="entity").summary["counts"]["entities"]
    assert found.summary["counts"]["entities"] == pytest.approx(12 * alone, rel=0.02)


CARDS = pl.DataFrame(
    {
        "id": ["1", "2", "3", "4", "5", "6"],
        "name": ["Ann Lee", "Bo Quist", "Cy Hart", "Di Okafor", "Di Okafor", "Eve Sand"],
        "email": ["ann@x.org", " Ann@X.org", "n/a", "di@y.org", "di@y.org", "n/a"],
        "card": [None, "7", "7.0", "8", "9", None],
        "region": ["EU", "eu", None, "NA", "EU", None],
    }
)


def test_explain_names_the_rule():
    cards = CARDS.with_columns(email=pl.col("email").replace("di@y.org", None))
    result = onefold.dedupe(cards, same_if=["email", "card"], apart_if="region")
    assert result.frame["cluster_id"].to_list() == [1, 1, 1, 2, 3, 4]
    rules = [result.explain(*pair).rule for pair in ("12", "13", "45", "34", "16")]
    assert rules == [
        "same-if email",
        "same-if email and same-if card, through other rows",
        "apart-if region",
        "apart-if region, through other rows",
        None,
    ]
    assert result.explain(4, 5).verdict().startswith("Not matched, by apart-if region.")


def decided(*row):
    return pl.DataFrame([row], ["left_id", "right_id", "match"], orient="row")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"same_if": "email", "apart_if": "region"}, "'4' and '5' .* email, but apart-if region"),
        ({"same_if": "email", "decisions": decided("1", "2", 0)}, "the decisions say that they"),
        ({"apart_if": "region", "decisions": decided("1", "4", 1)}, "same by the decisions, but"),
        ({"same_if": "email", "clean": [1]}, "said to be free of duplicates"),
        ({"same_if": "email,mail"}, "has no column 'mail'"),
    ],
)
def test_a_conflict_is_reported(settings, message):
    with pytest.raises(onefold.InputError, match=message):
        onefold.dedupe(CARDS, **settings)


def test_the_threshold_is_the_clusterers(people):
    frame = people.drop("entity")
    strict = onefold.dedupe(frame, threshold=0.99999).frame
    assert strict.equals(onefold.dedupe(frame, options={"clusterer": {"threshold": 0.99999}}).frame)
    assert strict["cluster_id"].max() > onefold.dedupe(frame).frame["cluster_id"].max()


def test_a_rule_follows_a_column_into_other_inputs_but_not_into_a_wider_field(people):
    left = people.drop("entity", "id")
    address = pl.concat_str("street", "city", separator=", ")
    right = left.with_columns(street=address).drop("city").rename({"email": "contact"})
    result = onefold.dedupe(left, right, apart_if="city", same_if="contact", ignore="zip")
    assert {"street + city", "email + contact"} <= result.summary["columns"].keys()
    first, second = result.frame["cluster_id"].reshape((2, -1))
    assert first.equals(second)
