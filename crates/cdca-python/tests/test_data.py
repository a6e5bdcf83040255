"""Graphs on their way to Rust and back."""

import pickle

import numpy as np
import pytest
import scipy.sparse
import torch
from torch_geometric.data import Data, HeteroData

import cdca
from support import BRIEF, brief_run, metrics


@pytest.fixture
def data():
    return cdca.load("demo").to_pyg()


def fingerprint(dataset):
    return brief_run(dataset, attack="none", settings={"victim.epochs": 1}).data["fingerprint"]


def test_a_round_trip_through_pyg_changes_no_result(data):
    assert data.validate() and data.is_undirected()
    assert fingerprint(data) == fingerprint("demo")
    assert metrics(data) == metrics("demo") == metrics(cdca.load("demo"))


@pytest.mark.parametrize(
    "change",
    [
        lambda data: {"x": data.x.double().requires_grad_()},
        lambda data: {"x": data.x.T.contiguous().T},
        lambda data: {"x": data.x.to_sparse()},
        lambda data: {"x": cdca.load("demo").to_pyg(sparse=True).x},
        lambda data: {"x": scipy.sparse.csr_array(cdca.load("demo").csr(), shape=data.x.shape).tocoo()},
        lambda data: {"edge_index": data.edge_index[:, data.edge_index[0] < data.edge_index[1]].int()},
        lambda data: {"edge_index": torch.cat([data.edge_index, data.edge_index, torch.tensor([[0], [0]])], dim=1)},
        lambda data: {"y": data.y[:, None].float()},
        lambda data: {"edge_attr": torch.ones(data.num_edges, 2, 2), "note": {"a": 1}, "ragged": [[1], [1, 2]]},
    ],
)
def test_types_and_layouts_do_not_change_the_graph(data, change):
    assert fingerprint(data.to_dict() | change(data)) == fingerprint("demo")


def test_large_arrays_arrive_whole():
    random = np.random.default_rng(0)
    x, edges = random.random((3000, 300), dtype=np.float32), random.integers(3000, size=(2, 200_000))
    loaded = cdca.load({"x": x, "edge_index": edges, "y": np.arange(3000) % 3})
    assert np.array_equal(loaded.x, x) and np.array_equal(loaded.rows([7, 2]), x[[7, 2]])
    expected = {pair for a, b in edges.T.tolist() if a != b for pair in [(a, b), (b, a)]}
    assert set(map(tuple, loaded.edge_index.T.tolist())) == expected
    assert any(note.startswith("Self-loops dropped") for note in loaded.notes)


def test_masks_are_the_given_split(data):
    part = torch.arange(data.num_nodes) % 10
    data.train_mask, data.val_mask, data.test_mask = part < 2, part == 2, part > 7
    split = brief_run(data, settings={"split": "given"}).runs[0]["split"]
    assert (split["labelled"], split["validation"], split["targets"] + split["clean_test"]) == (300, 150, 300)
    assert torch.equal(cdca.load(data).to_pyg().test_mask, data.test_mask)


def test_a_label_among_the_features_is_refused_until_it_is_dropped(data):
    data.x = torch.cat([data.x, data.y[:, None].float()], dim=1)
    with pytest.raises(cdca.InputError, match="copy of the label"):
        cdca.load(data)
    assert cdca.load(data, settings={"columns.drop": ["300"]}).num_features == 300


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: Data(edge_index=data.edge_index, y=data.y), "has no node features"),
        (lambda data: data.update({"y": data.y[:-1]}), "there are 1500 nodes"),
        (lambda data: data.update({"edge_index": data.edge_index + 2}), "does not exist"),
        (lambda data: data.update({"x": data.x / 0}), "not a finite number"),
        (lambda data: HeteroData(), "to_homogeneous"),
    ],
)
def test_a_bad_graph_is_refused(data, change, message):
    with pytest.raises(cdca.InputError, match=message):
        cdca.load(change(data))


def test_a_sweep_tells_graphs_in_memory_apart(data):
    other = data.subgraph(torch.arange(1000))
    with pytest.raises(cdca.InputError, match="two data sets are called data"):
        cdca.sweep({"grid": {"dataset": [data, other]}})
    grid = {"dataset": [data, cdca.load(other, name="part"), cdca.load("demo", name="again")]}
    result = cdca.sweep({"attack": "none", **BRIEF, "grid": grid})
    sizes = [(run["data"]["name"], run["data"]["nodes"]) for run in result.runs]
    assert sizes == [("data", 1500), ("part", 1000), ("again", 1500)]


def test_a_data_set_can_go_to_another_process():
    copied = pickle.loads(pickle.dumps(cdca.load("demo")))
    assert (copied.name, fingerprint(copied)) == ("demo", fingerprint("demo"))


def test_a_data_set_cannot_be_changed_in_vain():
    with pytest.raises(ValueError, match="read-only"):
        cdca.load("demo").x[0] = 1
