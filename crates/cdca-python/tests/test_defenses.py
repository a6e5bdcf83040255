"""Python defenses beside the built-in ones."""

import numpy as np
import pytest
from torch_geometric.nn import GCN
from torch_geometric.utils import add_self_loops

import cdca
from support import leaf_attack, metrics


def cosines(graph):
    """Added up in float32 from left to right, as Prune does, so that ties at the threshold fall alike."""
    one, other = graph.x[graph.edge_index]
    dots, *squares = (np.cumsum(a * b, axis=1)[:, -1] for a, b in [(one, other), (one, one), (other, other)])
    lengths = np.sqrt(squares[0]) * np.sqrt(squares[1])
    return np.divide(dots, lengths, out=np.zeros_like(dots), where=lengths > 0)


def own_prune(graph, share=0.1):
    once = np.sort(cosines(graph)[graph.edge_index[0] < graph.edge_index[1]])
    threshold = once[int(share * len(once) + 0.5) - 1]
    return cdca.Plan(keep_edges=cosines(graph) > threshold, filter=lambda graph: cosines(graph) > threshold)


@pytest.mark.parametrize("share", [0.1, 0.6])
def test_a_python_prune_gives_prunes_metrics(share):
    own = metrics(defense=own_prune, settings={"defense.own_prune.share": share})
    assert own == metrics(defense="prune", settings={"defense.prune.share": share})
    assert own["edge_recall"] > 0 and own != metrics()


def test_edges_may_come_back_as_an_edge_index():
    def by_mask(graph):
        return cdca.Plan(keep_edges=graph.edge_index[0] % 3 > 0)

    def by_index(graph):
        edge_index = graph.to_pyg().edge_index.flip(1)
        return cdca.Plan(keep_edges=add_self_loops(edge_index[:, edge_index[0] % 3 > 0])[0])

    assert metrics(defense=by_index) == metrics(defense=by_mask) != metrics()


def test_flagged_nodes_give_precision_and_recall():
    def oracle(graph, extra=0):
        is_trigger = graph.x[:, 0] > 4
        hosts = graph.edge_index[1, is_trigger[graph.edge_index[0]]]
        innocent = np.flatnonzero(graph.val_mask)[:extra]
        assert not is_trigger[-30:].all(), "the order of the nodes gives the triggers away"
        return cdca.Plan(isolate=is_trigger, drop_labels=hosts, flag=innocent)

    found = metrics(attack=leaf_attack, defense=oracle, settings={"defense.oracle.extra": 10})
    keys = [f"{what}_{rate}" for what in ("edge", "node", "host") for rate in ("precision", "recall")]
    assert [found[key] for key in keys] == pytest.approx([100, 100, 100 * 60 / 70, 100, 75, 100])


def own_gcn(graph):
    model = GCN(graph.num_features, 16, 2, graph.num_classes)
    return cdca.Plan(model=cdca.train(model, graph, epochs=150))


def test_a_defense_may_train_its_own_model():
    assert metrics(defense=["none", own_gcn])["ca"] > 70

    def always_first(graph):
        return cdca.Plan(model=lambda graph: np.eye(graph.num_classes)[np.zeros(graph.num_nodes, int)])

    found = metrics(defense=always_first, settings={"victim.epochs": 100})
    assert found["flip_rate_untriggered"] == 100 and found["clean_model_ca"] > 70


@pytest.mark.parametrize("chain", [[own_gcn, "prune"], ["rigbd", own_gcn]])
def test_no_link_of_a_chain_is_silently_ignored(chain):
    with pytest.raises(cdca.InputError, match="own_gcn trains a model of its own"):
        metrics(defense=chain)


@pytest.mark.parametrize(
    ("defense", "message"),
    [
        (lambda graph: None, "must return a cdca.Plan, but it returned a NoneType"),
        (lambda graph: cdca.Plan(keep_edges=np.ones(3, bool)), "as a mask over edge_index, Plan.keep_edges must have"),
        (lambda graph: cdca.Plan(keep_edges=np.ones(graph.num_edges)), "must be a boolean mask"),
        (lambda graph: cdca.Plan(keep_edges=[[0] * 50, range(50)]), "which the graph lacks"),
        (lambda graph: cdca.Plan(flag=[graph.num_nodes]), "Plan.flag names node"),
        (lambda graph: cdca.Plan(flag=graph.train_mask.astype(int)), "give a mask the type bool"),
        (lambda graph: cdca.Plan(filter=lambda graph: graph), "but it is a Graph"),
        (lambda graph: cdca.Plan(model=lambda graph: graph.y), r"scores must have shape \[1500, 5\]"),
    ],
)
def test_a_wrong_result_is_named(defense, message):
    with pytest.raises(cdca.MethodError, match=message):
        metrics(defense=defense)
