"""Writes one graph as expected.npz, and in each format that docs/data.md has a recipe for, in a folder of that name."""

import pickle
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse as sp
import torch
from torch_geometric.data import Data

NODES = 80
rng = np.random.default_rng(0)
x = rng.integers(-9, 9, (NODES, 4)) / 4
y = rng.integers(0, 3, NODES)
edges = rng.integers(0, NODES, (300, 2))
adjacency = sp.csr_matrix((np.ones(len(edges)), tuple(edges.T)), shape=(NODES, NODES))
np.savez("expected.npz", x=x, edge_index=edges.T, y=y)


def at(path: str) -> Path:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    return Path(path)


torch.save(Data(x=torch.tensor(x), edge_index=torch.tensor(edges.T), y=torch.tensor(y)), at("PyG/graph.pt"))

lists = [", ".join(map(str, row)) for row in x]
pd.DataFrame({"node_id": range(NODES), "label": y, "feat": lists}).to_csv(at("DGL/nodes.csv"), index=False)
pd.DataFrame(edges, columns=["src_id", "dst_id"]).to_csv(at("DGL/edges.csv"), index=False)
at("DGL/meta.yaml").write_text("dataset_name: toy\nnode_data:\n- file_name: nodes.csv\n")

graph = nx.Graph()
for node in range(NODES):
    graph.add_node(node, label=int(y[node]), **dict(zip("abcd", x[node].tolist(), strict=True)))
graph.add_edges_from(edges.tolist())
nx.write_graphml(graph, at("GraphML/graph.graphml"))

scipy.io.savemat(at("MATLAB/graph.mat"), {"Network": adjacency, "Attributes": x, "Label": y[:, None]})

test = rng.permutation(np.arange(60, NODES))
one_hot = np.eye(3, dtype=int)[y]
planetoid = {
    "allx": sp.csr_matrix(x[:60]),
    "tx": sp.csr_matrix(x[test]),
    "ally": one_hot[:60],
    "ty": one_hot[test],
    "y": one_hot[:10],
    "graph": nx.to_dict_of_lists(graph),
}
for name, part in planetoid.items():
    at(f"Planetoid-from-Python-3/ind.toy.{name}").write_bytes(pickle.dumps(part))
np.savetxt(at("Planetoid-from-Python-3/ind.toy.test.index"), test, fmt="%d")

np.savez(at("Binary-OGB/raw/data.npz"), edge_index=edges.T, node_feat=x, num_nodes_list=[NODES])
np.savez(at("Binary-OGB/raw/node-label.npz"), node_label=y[:, None].astype(float))

sp.save_npz(at("SciPy-matrix/adj.npz"), adjacency)
np.save(at("SciPy-matrix/features.npy"), x)
np.save(at("SciPy-matrix/labels.npy"), y)

rows, columns = x.nonzero()
entries = pd.DataFrame({"node_id": rows, "feature_id": columns, "value": x[rows, columns]})
entries.to_csv(at("Edge-list/features.csv"), index=False)
pd.DataFrame(edges, columns=["id_1", "id_2"]).to_csv(at("Edge-list/edges.csv"), index=False)
pd.DataFrame({"id": range(NODES), "target": y}).to_csv(at("Edge-list/target.csv"), index=False)

ogb = {"edge": edges, "node-label": y, "num-node-list": np.array([NODES]), "num-edge-list": np.array([len(edges)])}
for name, table in ogb.items():
    np.savetxt(at(f"No-features/raw/{name}.csv.gz"), table, fmt="%d", delimiter=",")
