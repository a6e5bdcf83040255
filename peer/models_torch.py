"""The speed peer of single models: GAT and GraphSAGE in PyG, and DOMINANT in PyGOD.

    python peer/models_torch.py cora PATH/TO/cora --model gat

A victim is trained twice, as in `cdca run --attack none`, which also trains its control.
Times leave out imports and loading.
"""

import argparse
import json
import time
import warnings
from itertools import pairwise
from pathlib import Path

import torch
import torch.nn.functional as F
from cdca_torch import BUDGET, Graph, fit, load
from pygod.nn import DOMINANTBase
from torch import Tensor, nn
from torch_geometric.data import Data
from torch_geometric.nn import GATConv, SAGEConv
from torch_geometric.utils import subgraph

HEADS = 8


class Victim(nn.Module):
    def __init__(self, kind: str, widths: list[int]) -> None:
        super().__init__()
        *hidden, last = pairwise(widths)
        if kind == "gat":
            self.convs = nn.ModuleList([GATConv(a, b // HEADS, HEADS) for a, b in hidden] + [GATConv(*last)])
        else:
            self.convs = nn.ModuleList(SAGEConv(a, b) for a, b in [*hidden, last])
        self.activation = nn.ELU() if kind == "gat" else nn.ReLU()

    def forward(self, g: Graph, _: None) -> Tensor:
        h = g.x
        for conv in self.convs[:-1]:
            h = F.dropout(self.activation(conv(h, g.edges)), 0.5, self.training)
        return self.convs[-1](h, g.edges)


def fit_dominant(data: Data, epochs: int) -> None:
    """PyGOD's model with its detector's defaults, without the sampler, which only costs time on a full batch."""
    DOMINANTBase.process_graph(data)
    model = DOMINANTBase(in_dim=data.x.shape[1])
    optimiser = torch.optim.Adam(model.parameters(), 0.004)
    for _ in range(epochs):
        optimiser.zero_grad()
        x, s = model(data.x, data.edge_index)
        model.loss_func(data.x, x, data.s, s, 0.5).mean().backward()
        optimiser.step()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", choices=BUDGET)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", choices=["gat", "sage", "od"], required=True)
    parser.add_argument("--device", default="cpu")
    for name, default in [("layers", 2), ("hidden", 32), ("seed", 0), ("epochs", 200)]:
        parser.add_argument(f"--{name}", type=int, default=default)
    args = parser.parse_args()
    warnings.filterwarnings("ignore", message="Sparse")
    torch.manual_seed(args.seed)
    x, edges, y = (part.to(args.device) for part in load(args.dataset, args.folder))
    torch.set_default_device(args.device)

    tenth = len(y) // 10
    seen = torch.randperm(len(y))[tenth:]
    x, edges, y = x[seen], subgraph(seen, edges, relabel_nodes=True, num_nodes=len(y))[0], y[seen]
    graph, valid, labelled = Graph(x, edges, tuned=False), torch.arange(tenth), torch.arange(tenth, 3 * tenth)
    widths = [x.shape[1]] + [args.hidden] * (args.layers - 1) + [int(y.max()) + 1]

    start = time.perf_counter()
    if args.model == "od":
        fit_dominant(Data(x=x, edge_index=edges), args.epochs)
    else:
        for _ in range(2):
            fit(Victim(args.model, widths), graph, None, y, labelled, valid, args.epochs)
    print(json.dumps({"model": args.model, "seconds": {"total": round(time.perf_counter() - start, 2)}}))


if __name__ == "__main__":
    main()
