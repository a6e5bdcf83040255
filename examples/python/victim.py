"""A victim: any module that takes `x` and `edge_index`. cdca fills in its sizes, and trains it."""

import torch
from torch_geometric.nn import GraphConv

import cdca


class MyGnn(torch.nn.Module):
    def __init__(self, in_channels: int, out_channels: int, hidden: int = 32) -> None:  # The setting victim.hidden.
        super().__init__()
        self.first = GraphConv(in_channels, hidden, aggr="mean")
        self.second = GraphConv(hidden, out_channels, aggr="mean")

    def forward(self, x: torch.Tensor, edge_index: torch.Tensor) -> torch.Tensor:
        hidden = torch.nn.functional.dropout(self.first(x, edge_index).relu(), 0.5, self.training)
        return self.second(hidden, edge_index)


if __name__ == "__main__":
    print(cdca.run("demo", attack="gta", victim=MyGnn, settings={"victim.epochs": 100}))
