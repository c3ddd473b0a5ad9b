"""Four graph convolutions, Y = ReLU([X ‖ GX] W), with G from a two-layer MLP over node pairs."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.neural import device
from onefold_gcn.graphs import Graphs

LAYERS = 4
_ATTENTION = 16
_RATE, _DECAY = 0.01, 0.01

Weights = Mapping[str, Tensor]


class Examples(NamedTuple):
    """Graphs, some of their first-hop nodes, and whether each is the same entity as its pivot."""

    graphs: Graphs
    nodes: Ints
    same: Ints
    weights: Floats


def initial(vector_width: int, similarities: int, hidden: int, seed: int) -> dict[str, Floats]:
    """A layer's matrix holds, side by side, W's two halves and those of the MLP's first layer.

    An input of width 0 is left out of the network.
    """
    wide = 2 * (hidden + _ATTENTION)
    shapes = {"vectors": (vector_width, wide), "layer 0": (similarities, wide), "out": (hidden, 2)}
    shapes |= {f"layer {i}": (hidden, wide) for i in range(1, LAYERS)}
    shapes |= {f"edge {i}": (similarities, _ATTENTION) for i in range(LAYERS)}
    shapes |= {f"attend {i}": (_ATTENTION, 1) for i in range(LAYERS)}
    draw = np.random.default_rng(seed).standard_normal
    weights = {name: draw(shape) / np.sqrt(max(shape[0], 1)) for name, shape in shapes.items()}
    weights |= {f"bias {i}": np.zeros(wide) for i in range(LAYERS)} | {"bias": np.zeros(2)}
    return {name: array.astype(np.float32) for name, array in weights.items()}


def train(
    start: Mapping[str, Floats],
    vectors: Floats,
    batches: Sequence[Examples],
    steps: int,
    pull: float,
) -> dict[str, Floats]:
    """AdamW on the softmax cross-entropy of first-hop nodes, one batch a step, in turn.

    `pull` is a ridge penalty on the weights of the raw vectors.
    """
    weights = {name: _tensor(array).clone().requires_grad_() for name, array in start.items()}
    optimiser = torch.optim.AdamW(weights.values(), _RATE, weight_decay=_DECAY)
    with _one_thread():
        for step in range(steps):
            examples = batches[step % len(batches)]
            optimiser.param_groups[0]["lr"] = _RATE * (1 - step / steps)
            logits = _logits(weights, vectors, examples.graphs)[_tensor(examples.nodes)]
            losses = functional.cross_entropy(logits, _tensor(examples.same), reduction="none")
            loss = (losses * _tensor(examples.weights)).mean()
            optimiser.zero_grad()
            torch.autograd.backward(loss + pull * weights["vectors"].square().sum())
            optimiser.step()
    return {name: tensor.detach().cpu().numpy() for name, tensor in weights.items()}


def link_probabilities(weights: Mapping[str, Floats], vectors: Floats, graphs: Graphs) -> Floats:
    """For each node, the probability that it is the same entity as its pivot."""
    with torch.no_grad(), _one_thread():
        logits = _logits({name: _tensor(array) for name, array in weights.items()}, vectors, graphs)
        return logits.double().softmax(dim=1)[:, 1].cpu().numpy()


def _logits(weights: Weights, vectors: Floats, graphs: Graphs) -> Tensor:
    used = len(weights["layer 0"])
    nodes, along = _tensor(graphs.to_pivot[:, :used]), _tensor(graphs.along_edges[:, :, :used])
    edges = _tensor(graphs.edges)
    for i in range(LAYERS):
        projected = nodes @ weights[f"layer {i}"] + weights[f"bias {i}"]
        if i == 0 and len(weights["vectors"]):
            projected = projected + _differences(weights["vectors"], vectors, graphs)
        nodes = _convolved(projected, edges, along @ weights[f"edge {i}"], weights[f"attend {i}"])
    return nodes @ weights["out"] + weights["bias"]


def _differences(matrix: Tensor, vectors: Floats, graphs: Graphs) -> Tensor:
    """(node - pivot) W, as node W - pivot W: a record is in many graphs, but is projected once."""
    distinct, place = np.unique(graphs.record, return_inverse=True)
    projected = _tensor(vectors[distinct]) @ matrix
    pivots = _tensor(np.searchsorted(distinct, graphs.pivot))
    return projected.index_select(0, _tensor(place)) - projected.index_select(0, pivots)


def _convolved(projected: Tensor, edges: Tensor, along: Tensor, attend: Tensor) -> Tensor:
    """[X ‖ GX] W is X W1 + G (X W2), so nodes are projected first and gathered after."""
    hidden = projected.shape[1] // 2 - _ATTENTION
    own, asking, offered = projected.split_with_sizes([hidden, _ATTENTION, hidden + _ATTENTION], 1)
    gathered = offered.index_select(0, edges.clamp(min=0).flatten())
    gathered = gathered.view(*edges.shape, hidden + _ATTENTION)
    messages, answering = gathered.split_with_sizes([hidden, _ATTENTION], dim=2)
    scores = torch.relu(asking[:, None] + answering + along) @ attend
    present = (edges >= 0)[:, :, None]
    shares = scores.masked_fill(~present, -1e9).softmax(dim=1) * present
    return torch.relu(own + (shares * messages).sum(dim=1))


def _tensor(array: Floats | Ints) -> Tensor:
    return torch.tensor(array, device=device())


@contextmanager
def _one_thread() -> Iterator[None]:
    """Sums round differently on each number of threads, and a step's parts use the cores."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
