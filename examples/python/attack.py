"""An attack: hang one node off each host, whose features are learned against a surrogate GCN."""

from dataclasses import dataclass
from typing import Any

import torch
from torch_geometric.nn import GCN

import cdca


def leaf_edges(graph: cdca.Graph, nodes: Any) -> torch.Tensor:
    """An edge from a new node to each of `nodes`. New nodes are numbered after the graph's own."""
    return torch.stack([graph.num_nodes + torch.arange(len(nodes)), torch.as_tensor(nodes)])


@dataclass
class LearnedLeaf(cdca.Attack):
    steps: int = 50  # The setting attack.steps.

    def attack(self, task: cdca.Task) -> cdca.Backdoor:
        graph, data = task.graph, task.graph.to_pyg()
        hosts = cdca.rng().choice(task.candidates, task.budget, replace=False)
        surrogate = cdca.train(GCN(graph.num_features, 32, 2, graph.num_classes), graph, epochs=50)

        row = torch.zeros(1, graph.num_features, requires_grad=True)
        edge_index = torch.cat([data.edge_index, leaf_edges(graph, hosts)], dim=1)
        optimiser = torch.optim.Adam([row], lr=0.01)
        for _ in range(self.steps):
            logits = surrogate(torch.cat([data.x, row.expand(len(hosts), -1)]), edge_index)
            optimiser.zero_grad()
            (-logits[hosts].log_softmax(dim=1)[:, task.target_class].mean()).backward()
            optimiser.step()

        def trigger(graph: cdca.Graph, nodes: Any) -> cdca.Changes:
            return cdca.Changes(new_x=row.expand(len(nodes), -1), new_edges=leaf_edges(graph, nodes))

        return cdca.Backdoor(hosts, trigger)


if __name__ == "__main__":
    print(cdca.run("demo", attack=LearnedLeaf(steps=30), defense="prune"))
