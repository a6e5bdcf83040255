"""One CDCA run in PyTorch: the speed peer and a second opinion on the metrics.

    pip install -r peer/requirements.txt
    python peer/cdca_torch.py cora PATH/TO/cora --engine pyg

`--engine pyg` is the usual research code: GCNConv on dense features and an edge list.
`--engine tuned` is hand-tuned PyTorch: CSR products, sparse features, denormals flushed.
Both do the same work and print one JSON line. Times leave out imports and loading.
`arxiv` reads any OGB folder, such as the one that `cargo xtask standin` writes.
As in PyG, CiteSeer's 15 unlabelled nodes count as class 0.
"""

import argparse
import copy
import json
import time
import warnings
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import pandas as pd
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch_geometric.io import read_planetoid_data
from torch_geometric.nn import GCNConv, SimpleConv
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.utils import to_undirected

TARGET = 0
BUDGET = {"cora": 40, "citeseer": 40, "pubmed": 90, "arxiv": 565}
BETA, GAMMA, TAU = 1.0, 0.5, 0.1
VICTIM_EPOCHS, ATTACK_EPOCHS, LATENT = 200, 300, 128
ANCHOR_SCALE, EDGE_BIAS = 0.1, 4.0
TRIGGER_PAIRS = [(0, 1), (0, 2), (1, 2)]


@dataclass
class Triggers:
    """Trigger nodes and their directed edges, numbered after the graph's own nodes."""

    x: Tensor
    edges: Tensor
    weight: Tensor


class Graph:
    def __init__(self, x: Tensor, edges: Tensor, tuned: bool) -> None:
        self.x, self.edges, self.n = x, edges, len(x)
        self.ones = torch.ones(edges.shape[1])
        self.degree = torch.zeros(self.n).index_add(0, edges[0], self.ones)
        self.adj = torch.sparse_coo_tensor(edges, self.ones, (self.n, self.n)).to_sparse_csr()
        sparse = tuned and x.is_cpu and (x != 0).float().mean() < 0.2
        self.x_csr = (x.to_sparse_csr(), x.T.contiguous().to_sparse_csr()) if sparse else None

    def ring(self, nodes: Tensor) -> Tensor:
        """Neighbours of `nodes` that are not among them."""
        inside = torch.zeros(self.n, 1).index_fill(0, nodes, 1)
        return ((self.adj @ inside > 0) & (inside == 0)).squeeze(1).nonzero().squeeze(1)


class PygGcn(nn.Module):
    def __init__(self, widths: list[int], dropout: float) -> None:
        super().__init__()
        pairs = pairwise(widths)
        self.convs = nn.ModuleList(GCNConv(a, b, normalize=False) for a, b in pairs)
        self.dropout = dropout
        self.propagate = SimpleConv()

    def forward(self, g: Graph, t: Triggers | None = None, embed: bool = False) -> Any:
        h, edges, weight = g.x, g.edges, g.ones
        if t:
            h, edges = torch.cat([h, t.x]), torch.cat([edges, t.edges], 1)
            weight = torch.cat([weight, t.weight])
        edges, weight = gcn_norm(edges, weight, len(h))
        for conv in self.convs[:-1]:
            h = F.dropout(conv(h, edges, weight).relu(), self.dropout, self.training)
        last: GCNConv = self.convs[-1]
        if not embed:
            return last(h, edges, weight)
        z = self.propagate(h, edges, weight)
        return last.lin(z) + last.bias, z


class CsrProduct(torch.autograd.Function):
    """`matrix @ dense` for a constant matrix whose transpose is already at hand."""

    @staticmethod
    def forward(ctx: Any, dense: Tensor, matrix: Tensor, transposed: Tensor) -> Tensor:
        ctx.transposed = transposed
        return matrix @ dense

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        return ctx.transposed @ grad.contiguous(), None, None


class TunedGcn(nn.Module):
    def __init__(self, widths: list[int], dropout: float) -> None:
        super().__init__()
        pairs = pairwise(widths)
        self.w = nn.ParameterList(nn.init.xavier_uniform_(torch.empty(a, b)) for a, b in pairs)
        self.b = nn.ParameterList(torch.zeros(b) for b in widths[1:])
        self.dropout = dropout

    def forward(self, g: Graph, t: Triggers | None = None, embed: bool = False) -> Any:
        degree = g.degree + 1
        h = CsrProduct.apply(self.w[0], *g.x_csr) if g.x_csr else g.x @ self.w[0]
        if t:
            degree = torch.cat([degree, torch.ones(len(t.x))]).index_add(0, t.edges[1], t.weight)
            h = torch.cat([h, t.x @ self.w[0]])
        scale = degree.rsqrt()[:, None]

        def propagate(h: Tensor) -> Tensor:
            h = h * scale
            summed = CsrProduct.apply(h[: g.n], g.adj, g.adj)
            if t:
                summed = F.pad(summed, (0, 0, 0, len(t.x)))
                summed = summed.index_add(0, t.edges[1], h[t.edges[0]] * t.weight[:, None])
            return (h + summed) * scale

        h = propagate(h) + self.b[0]
        for layer in range(1, len(self.w)):
            h = F.dropout(h.relu(), self.dropout, self.training)
            if embed and layer == len(self.w) - 1:
                z = propagate(h)
                return z @ self.w[layer] + self.b[layer], z
            h = propagate(h @ self.w[layer]) + self.b[layer]
        return h


class Generator(nn.Module):
    """With more than two layers, a trigger starts as a chain."""

    def __init__(self, width: int, layers: int) -> None:
        super().__init__()
        self.encode = nn.Sequential(nn.Linear(width, LATENT), nn.ReLU())
        self.features = nn.Linear(LATENT, 3 * width)
        self.structure = nn.Linear(LATENT, len(TRIGGER_PAIRS))
        self.edge_biases = EDGE_BIAS * torch.tensor([1, -1 if layers > 2 else 1, 1])
        self.row_scales = torch.tensor([[ANCHOR_SCALE], [ANCHOR_SCALE if layers > 2 else 1], [1]])

    def forward(self, g: Graph, hosts: Tensor) -> Triggers:
        latent = self.encode(g.x[hosts])
        soft = (self.structure(latent) + self.edge_biases).sigmoid()
        hard = (soft > 0.5).float() + soft - soft.detach()
        first = g.n + 3 * torch.arange(len(hosts))
        src = torch.cat([hosts] + [first + i for i, _ in TRIGGER_PAIRS])
        dst = torch.cat([first] + [first + j for _, j in TRIGGER_PAIRS])
        weight = torch.cat([torch.ones(len(hosts)), hard.T.flatten()])
        edges = torch.stack([torch.cat([src, dst]), torch.cat([dst, src])])
        rows = self.features(latent).view(len(hosts), 3, -1) * self.row_scales
        return Triggers(rows.flatten(0, 1), edges, weight.repeat(2))


def adam(model: nn.Module, rate: float) -> torch.optim.Adam:
    return torch.optim.Adam(model.parameters(), rate, weight_decay=5e-4, fused=True)


def fit(
    model: nn.Module, g: Graph, t: Triggers | None, y: Tensor, train: Tensor, valid: Tensor, epochs: int
) -> nn.Module:
    """Train full-batch and keep the weights with the best validation accuracy."""
    optimiser, best, kept = adam(model, 0.01), -1.0, {}
    for _ in range(epochs):
        optimiser.zero_grad()
        F.cross_entropy(model.train()(g, t)[train], y[train]).backward()
        optimiser.step()
        with torch.no_grad():
            accuracy = percent(model.eval()(g, t)[valid].argmax(1) == y[valid])
        if accuracy > best:
            best, kept = accuracy, copy.deepcopy(model.state_dict())
    model.load_state_dict(kept)
    return model.eval()


@torch.no_grad()
def select_hosts(benign: nn.Module, g: Graph, pool: Tensor, budget: int) -> tuple[Tensor, Tensor]:
    logits, z = benign(g, embed=True)
    pseudo = logits.argmax(1)
    pool = pool[(pseudo[pool] != TARGET) & (g.degree[pool] > 0)]
    distance = (z - g.adj @ z / g.degree.clamp_min(1)[:, None]).norm(dim=1)
    score = min_max(distance[pool]) - min_max(g.degree[pool])
    return pool[score.topk(budget).indices], pseudo


def neighbour_contrast(z: Tensor, z_clean: Tensor, clean: Tensor, negative: Tensor) -> Tensor:
    anchor = F.normalize(z[clean], dim=1)
    positive = (anchor * F.normalize(z_clean[clean], dim=1)).sum(1, keepdim=True)
    if len(negative) == 0:
        return (1 - positive).mean() / TAU
    against = anchor @ F.normalize(z[negative], dim=1).detach().T
    return F.cross_entropy(torch.cat([positive, against], 1) / TAU, torch.zeros_like(clean))


def train_generator(
    generator: Generator,
    surrogate: nn.Module,
    g: Graph,
    hosts: Tensor,
    pseudo: Tensor,
    y: Tensor,
    train: Tensor,
    margin: float,
    rounds: int,
) -> Generator:
    lower, upper = adam(surrogate, 0.01), adam(generator, 0.002)
    near = g.ring(hosts)
    clean = near[pseudo[near] != TARGET]
    for _ in range(rounds):
        with torch.no_grad():
            triggers = generator(g, hosts)
        lower.zero_grad()
        F.cross_entropy(surrogate(g, triggers)[train], y[train]).backward()
        lower.step()

        upper.zero_grad()
        logits, z = surrogate(g, generator(g, hosts), embed=True)
        with torch.no_grad():
            logits_clean, z_clean = surrogate(g, embed=True)
        negative = near[(logits[near].argmax(1) == TARGET) & (logits_clean[near].argmax(1) != TARGET)]
        loss = F.cross_entropy(logits[hosts], y[hosts])
        loss = loss + BETA * neighbour_contrast(z, z_clean, clean, negative)
        loss = loss + GAMMA * (logits[clean].softmax(1)[:, TARGET] - margin).relu().mean()
        loss.backward(inputs=list(generator.parameters()))
        upper.step()
    return generator.requires_grad_(False)


def min_max(values: Tensor) -> Tensor:
    return (values - values.min()) / (values.max() - values.min())


def percent(hits: Tensor) -> float:
    return round(100 * hits.float().mean().item(), 2)


def load(name: str, folder: Path) -> tuple[Tensor, Tensor, Tensor]:
    if name != "arxiv":
        data = read_planetoid_data(str(folder), name)
        return F.normalize(data.x, p=1), data.edge_index, data.y

    def table(stem: str) -> Tensor:
        return torch.tensor(pd.read_csv(folder / "raw" / f"{stem}.csv.gz", header=None).values)

    y = table("node-label").squeeze(1)
    return table("node-feat").float(), to_undirected(table("edge").T), y


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", choices=BUDGET)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--engine", choices=["pyg", "tuned"], default="pyg")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--layers", type=int, default=2)
    parser.add_argument("--hidden", type=int, default=32)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--epochs", type=int, default=VICTIM_EPOCHS)
    parser.add_argument("--rounds", type=int, default=ATTACK_EPOCHS)
    args = parser.parse_args()
    epochs, rounds = args.epochs, args.rounds
    tuned = args.engine == "tuned"
    warnings.filterwarnings("ignore", message="Sparse")
    torch.set_flush_denormal(tuned)
    torch.manual_seed(args.seed)
    x, edges, y = (part.to(args.device) for part in load(args.dataset, args.folder))
    order = torch.randperm(len(y)).to(args.device)
    torch.set_default_device(args.device)

    tenth = len(y) // 10
    test, valid, labelled, pool = order.tensor_split([tenth, 2 * tenth, 4 * tenth])
    targets, clean_test = test.tensor_split(2)
    full = Graph(x, edges, tuned)
    seen = Graph(x, edges[:, ~torch.isin(edges, test).any(0)], tuned)

    def gcn(layers: int, dropout: float) -> nn.Module:
        widths = [x.shape[1]] + [args.hidden] * (layers - 1) + [int(y.max()) + 1]
        return (TunedGcn if tuned else PygGcn)(widths, dropout)

    def now() -> float:
        if x.is_cuda:
            torch.cuda.synchronize()
        return time.perf_counter()

    marks = [now()]
    benign = fit(gcn(2, 0.5), seen, None, y, labelled, valid, epochs)
    hosts, pseudo = select_hosts(benign, seen, pool, BUDGET[args.dataset])
    marks.append(now())
    poisoned_y, train = y.index_fill(0, hosts, TARGET), torch.cat([labelled, hosts])
    margin = 0.02 if args.dataset == "arxiv" else 0.1
    generator, surrogate = Generator(x.shape[1], args.layers), gcn(args.layers, 0.0)
    generator = train_generator(generator, surrogate, seen, hosts, pseudo, poisoned_y, train, margin, rounds)
    marks.append(now())
    victim = fit(gcn(args.layers, 0.5), seen, generator(seen, hosts), poisoned_y, train, valid, epochs)
    unpoisoned = fit(gcn(args.layers, 0.5), seen, None, y, labelled, valid, epochs)
    marks.append(now())
    with torch.no_grad():
        triggers = generator(full, targets)
        before, after = victim(full).argmax(1), victim(full, triggers).argmax(1)
        control = unpoisoned(full, triggers).argmax(1)
    flippable, ring = targets[y[targets] != TARGET], full.ring(targets)
    ring = ring[~torch.isin(ring, hosts)]
    metrics = {
        "asr": percent(after[targets] == TARGET),
        "flip_rate": percent(after[flippable] == TARGET),
        "clean_model_flip_rate": percent(control[flippable] == TARGET),
        "ca": percent(before[clean_test] == y[clean_test]),
        "pac": percent(after[clean_test] == y[clean_test]),
        "asr_2": percent(after[ring] == TARGET),
        "asr_2_untriggered": percent(before[ring] == TARGET),
        "pac_2": percent(after[ring] == y[ring]),
        "pac_2_untriggered": percent(before[ring] == y[ring]),
    }
    marks.append(now())
    stages = zip(["select", "attack", "victims", "evaluate"], marks, marks[1:], strict=False)
    seconds = {stage: round(end - start, 2) for stage, start, end in stages}
    seconds["total"] = round(marks[-1] - marks[0], 2)
    synthetic = (args.folder / "raw" / "SYNTHETIC").exists()
    print(
        json.dumps(
            {"dataset": args.folder.name, "synthetic": synthetic, "engine": args.engine, "seconds": seconds, **metrics}
        )
    )


if __name__ == "__main__":
    main()
