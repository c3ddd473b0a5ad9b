import random
import string
import sys

import networkx
import numpy as np
import polars as pl
import pytest

import onefold
from onefold.plugin.data import Evidence, Pairs, Records, ScoredPairs
from onefold_gcn.embedding import Space
from onefold_gcn.graphs import local_graphs
from onefold_gcn.propagation import Propagation
from onefold_gcn.search import neighbours_of
from tests.bibliography import f1, invent

PAPERS, TRUTH = invent()
LABELS = pl.DataFrame({"id": list(TRUTH), "entity": list(TRUTH.values())})[:96]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """A real BERT that needs no download: tiny, untrained, and reading letter by letter."""
    pytest.importorskip("sentence_transformers")
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("model")
    letters = string.ascii_lowercase + string.digits
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *("##" + c for c in letters)]
    BertTokenizer({token: i for i, token in enumerate(tokens)}).save_pretrained(folder)
    sizes = {"num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 16}
    torch.manual_seed(0)
    BertModel(BertConfig(vocab_size=len(tokens), hidden_size=16, **sizes)).save_pretrained(folder)
    return str(folder)


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def gcn(model):
    return {"method": "gcn", "options": {"featurizer": {"model": model}, "matcher": {"steps": 60}}}


def space_of(size, blocks=None):
    vectors = np.random.default_rng(0).standard_normal((size, 8)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    blocks = np.zeros(size, int) if blocks is None else blocks
    return Space(vectors, {}, None, neighbours_of(vectors, [], blocks, 6, 0), 5)


def test_neighbours_are_the_nearest_of_the_same_block():
    blocks = np.repeat([0, 1, 2], [1, 3, 40])
    space = space_of(44, blocks)
    for record, found in enumerate(space.neighbours):
        order = np.argsort(-space.vectors @ space.vectors[record])[1:]
        assert found[found >= 0].tolist() == order[blocks[order] == blocks[record]][:6].tolist()


def test_local_graphs_follow_the_definition():
    space, pivots = space_of(60), np.array([3, 17, 40])
    near, graphs = space.neighbours, local_graphs(space, pivots, k2=2, u=3)
    for pivot, first_hop in zip(pivots, graphs.first_hop, strict=True):
        members = {pivot, *near[pivot, :5], *near[near[pivot, :5], :2].ravel()}
        nodes = np.flatnonzero(graphs.pivot == pivot)
        assert graphs.record[nodes].tolist() == sorted(members)
        assert graphs.record[first_hop].tolist() == near[pivot, :5].tolist()
        for record, edges in zip(graphs.record[nodes], graphs.edges[nodes], strict=True):
            assert [*graphs.record[edges[edges >= 0]]] == [
                r for r in near[record, :3] if r in members
            ]


def test_the_network_is_the_papers_formula():
    pytest.importorskip("torch")
    from onefold_gcn import network

    space, hidden = space_of(30), 6
    graphs, weights = local_graphs(space, np.array([4]), 2, 3), network.initial(8, 0, hidden, 0)
    x = space.vectors[graphs.record] - space.vectors[4]
    for i in range(4):
        matrix = weights[f"layer {i}" if i else "vectors"]
        w1, m1, w2, m2 = np.split(matrix, np.cumsum([hidden, 16, hidden]), axis=1)
        g = np.zeros((len(x), len(x)))
        for node, edges in enumerate(graphs.edges):
            for other in edges[edges >= 0]:
                inner = np.maximum(np.append(x[node], x[other]) @ np.vstack([m1, m2]), 0)
                g[node, other] = np.exp(inner @ weights[f"attend {i}"]).item()
        g /= np.maximum(g.sum(axis=1, keepdims=True), 1e-30)
        x = np.maximum(np.hstack([x, g @ x]) @ np.vstack([w1, w2]), 0)
    odds = np.exp(x @ weights["out"])
    found = network.link_probabilities(weights, space.vectors, graphs)
    np.testing.assert_allclose(found, odds[:, 1] / odds.sum(axis=1), atol=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_propagation_is_the_papers_queue(seed):
    draw = np.random.default_rng(seed)
    pairs = Pairs.of(*draw.integers(80, size=(2, 200))).distinct()
    scored, graph = ScoredPairs(pairs, draw.random(len(pairs)) * 0.98), networkx.empty_graph(80)
    graph.add_weighted_edges_from(zip(pairs.left, pairs.right, scored.probability, strict=True))
    expected, queue = set(), [(graph, 0.3)]
    while queue:
        part, bar = queue.pop()
        part.remove_edges_from([(a, b) for a, b, p in part.edges(data="weight") if p < bar])
        for nodes in networkx.connected_components(part):
            if len(nodes) > 6:
                queue.append((part.subgraph(nodes).copy(), bar + (1 - bar) * 0.2))
            else:
                expected.add(frozenset(nodes))
    clusterer = Propagation(threshold=0.3, step=0.2, largest=6)
    labels = clusterer.cluster(Evidence(Records(80), scored)).labels
    assert {frozenset(np.flatnonzero(labels == label)) for label in labels} == expected


def test_it_learns_without_labels_whatever_the_order_or_threads(gcn):
    frame = onefold.authors(PAPERS, threads=1, **gcn).frame
    assert f1(frame, TRUTH) > 0.9
    gcn["options"]["featurizer"]["cache"] = False
    shuffled = random.Random(0).sample(PAPERS, len(PAPERS))
    assert onefold.authors(shuffled, threads=3, **gcn).frame.sort("id").equals(frame.sort("id"))


def test_a_network_trained_on_labels_resolves_other_papers(gcn, tmp_path):
    onefold.authors(PAPERS, labels=LABELS, save_model=tmp_path / "gcn.zip", **gcn)
    papers, truth = invent(seed=1)
    assert f1(onefold.authors(papers, model=tmp_path / "gcn.zip").frame, truth) > 0.9


@pytest.mark.parametrize("count", [1, 2])
def test_too_few_papers_to_train_on(gcn, count):
    result = onefold.authors(PAPERS[::2][:count], **gcn)
    assert result.frame["cluster_id"].to_list() == [1] * count
    assert "Too few examples" in result.summary["notes"][0]


def test_it_dedupes_a_table(gcn):
    papers, _ = invent(["A"], people=60, each=1)
    rows = [{"title": p["title"], "author": p["authors"][1]["name"]} for p in papers]
    rows += [row | {"title": row["title"][:-1]} for row in rows[:30]]
    found = onefold.dedupe(pl.DataFrame(rows), **gcn).frame["cluster_id"].to_list()
    assert found == [*range(1, 61), *range(1, 31)]


def test_cached_texts_need_no_model(model, monkeypatch, tmp_path):
    from onefold.toolkit.sentences import embed

    first = embed(["tides", "mice"], model, cached=True)
    assert (tmp_path / "cache/onefold/embeddings").stat().st_mode & 0o077 == 0
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    assert (embed(["mice", "tides", "mice"], model, cached=True) == first[[1, 0, 1]]).all()


def test_a_damaged_cache_is_passed_over(model, tmp_path):
    from onefold.toolkit.sentences import embed

    first = embed(["tides"], model, cached=True)
    (tmp_path / "cache/onefold/embeddings/vectors.sqlite").write_text("not a database" * 100)
    assert (embed(["tides"], model, cached=True) == first).all()


def test_a_folder_that_is_no_model(gcn, tmp_path):
    gcn["options"]["featurizer"]["model"] = str(tmp_path)
    with pytest.raises(onefold.SpecError, match="cannot load the pretrained model"):
        onefold.authors(PAPERS, **gcn)


def test_without_the_extra_it_names_the_install_command(monkeypatch):
    for module in ("torch", "sentence_transformers"):
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(onefold.SpecError, match=r"pip install 'onefold\[neural\]'"):
        onefold.authors(PAPERS, method="gcn")
    assert f1(onefold.authors(PAPERS).frame, TRUTH) > 0.95
