"""Trains a PyG model on what `cdca export` wrote, and saves its predictions for `cdca score`.

cdca export --dataset cora --out poisoned
python pyg_round_trip.py poisoned
cdca score poisoned --clean poisoned/clean.npy --triggered poisoned/triggered.npy
"""

import sys
from pathlib import Path

import numpy as np
import torch
from torch_geometric.data import Data
from torch_geometric.nn import GCN


def load(path: Path) -> Data:
    arrays = np.load(path)
    keys = ("x", "edge_index", "y", "train_mask")
    return Data(**{key: torch.from_numpy(arrays[key]) for key in keys})


def main(folder: Path) -> None:
    torch.manual_seed(0)
    train = load(folder / "train.npz")
    classes = len(np.load(folder / "train.npz")["class_names"])
    model = GCN(train.num_features, 32, num_layers=2, out_channels=classes, dropout=0.5)
    optimiser = torch.optim.Adam(model.parameters(), lr=0.01, weight_decay=5e-4)
    for _ in range(200):
        optimiser.zero_grad()
        logits = model(train.x, train.edge_index)[train.train_mask]
        loss = torch.nn.functional.cross_entropy(logits, train.y[train.train_mask])
        torch.autograd.backward(loss)
        optimiser.step()

    model.eval()
    for name in ("clean", "triggered"):
        test = load(folder / f"test_{name}.npz")
        predicted = model(test.x, test.edge_index).argmax(dim=1)
        np.save(folder / f"{name}.npy", predicted.numpy())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
