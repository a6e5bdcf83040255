"""Writes the PyG fixtures that the Rust networks are tested against.

python peer/make_fixtures.py > crates/cdca-models/tests/models/pyg.json
"""

import json
from itertools import pairwise
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch_geometric.nn import GATConv, GCNConv, SAGEConv
from torch_geometric.utils import to_undirected

# A hub, a triangle, a path, and node 8 with no edge.
EDGES = [(0, 1), (0, 2), (0, 3), (0, 4), (1, 2), (4, 5), (5, 6), (6, 7)]
NODES, FEATURES, HIDDEN, HEADS, CLASSES = 9, 5, 4, 2, 3
OUTPUTS, LABELS = [6, 0, 8, 2], [1, 0, 2, 1]


def layer(kind: str, inputs: int, outputs: int, is_last: bool) -> nn.Module:
    heads = 1 if is_last else HEADS
    layers: dict[str, nn.Module] = {
        "gcn": GCNConv(inputs, outputs),
        "gat": GATConv(inputs, outputs // heads, heads),
        "sage": SAGEConv(inputs, outputs),
    }
    return layers[kind]


def renamed(name: str, values: Tensor) -> tuple[str, Tensor]:
    """A PyG parameter under its name in cdca, laid out as it is there."""
    if name.endswith("bias"):
        return "bias", values[None]
    if name.startswith("att"):
        return {"att_src": "sender", "att_dst": "receiver"}[name], values[0]
    return {"lin.weight": "weight", "lin_l.weight": "neighbours", "lin_r.weight": "own"}[name], values.T


def rounded(values: Tensor) -> list[list[float]]:
    return [[round(value, 7) for value in row] for row in values.tolist()]


def case(kind: str, depth: int, x: Tensor) -> dict[str, Any]:
    widths = [FEATURES] + [HIDDEN] * (depth - 1) + [CLASSES]
    convs = [layer(kind, a, b, index == depth - 1) for index, (a, b) in enumerate(pairwise(widths))]
    h = x
    for index, conv in enumerate(convs):
        for parameter in conv.parameters():
            parameter.data = torch.randn_like(parameter).round(decimals=2)
        h = conv(h, to_undirected(torch.tensor(EDGES).T))
        if index < depth - 1:
            h = F.elu(h) if kind == "gat" else h.relu()
    loss = F.cross_entropy(h[OUTPUTS], torch.tensor(LABELS))
    weights, gradients = {}, {}
    for index, conv in enumerate(convs):
        for name, parameter in conv.named_parameters():
            ours, values = renamed(name, parameter)
            (gradient,) = torch.autograd.grad(loss, parameter, retain_graph=True)
            weights[f"layers.{index}.{ours}"] = rounded(values)
            gradients[f"layers.{index}.{ours}"] = rounded(renamed(name, gradient)[1])
    return {"kind": kind, "widths": widths, "weights": weights, "logits": rounded(h), "gradients": gradients}


def main() -> None:
    torch.manual_seed(0)
    torch.set_default_dtype(torch.float64)
    x = torch.randn(NODES, FEATURES).round(decimals=2)
    cases = [case(kind, depth, x) for kind in ["gcn", "gat", "sage"] for depth in [1, 2, 3]]
    graph = {"edges": EDGES, "features": rounded(x), "heads": HEADS, "outputs": OUTPUTS, "labels": LABELS}
    print(json.dumps({**graph, "cases": cases}, separators=(",", ":")))


if __name__ == "__main__":
    main()
