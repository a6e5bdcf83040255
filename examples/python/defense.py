"""A defense: cut off the nodes that are least like their neighbours, and distrust the labels next to them."""

from dataclasses import dataclass

import torch
from torch_geometric.data import Data
from torch_geometric.nn import SimpleConv

import cdca


def oddness(data: Data) -> torch.Tensor:
    neighbours = SimpleConv(aggr="mean")(data.x, data.edge_index)
    return data.x.norm(dim=1) * (1 - torch.cosine_similarity(data.x, neighbours))


@dataclass
class Misfits(cdca.Defense):
    share: float = 0.05  # The setting defense.Misfits.share.

    def defend(self, graph: cdca.Graph) -> cdca.Plan:
        data = graph.to_pyg()
        scores = oddness(data)
        self.limit = scores.quantile(1 - self.share)
        is_odd = scores > self.limit
        sender, receiver = data.edge_index
        return cdca.Plan(isolate=is_odd, drop_labels=receiver[is_odd[sender]], filter=self.mute_misfits)

    def mute_misfits(self, graph: cdca.Graph) -> torch.Tensor:
        data = graph.to_pyg()
        return (oddness(data) <= self.limit)[data.edge_index[0]]


if __name__ == "__main__":
    print(cdca.run("demo", attack="gta", defense=Misfits(share=0.1)))
