"""Python attacks under the referee."""

import numpy as np
import pytest

import cdca
from support import BRIEF, brief_run, leaf_attack, leaves, metrics


def test_an_attack_plants_a_backdoor_and_is_counted():
    run = brief_run(attack=leaf_attack, settings={"victim.epochs": 100, "attack.budget": 25}).runs[0]
    assert run["metrics"]["flip_rate"] > 90 > 30 > run["metrics"]["flip_rate_untriggered"]
    used = run["used_in_training"]
    assert [used[key] for key in ("hosts", "labels", "new_nodes", "new_edges")] == [25] * 4


def test_an_attack_sees_no_test_node_and_no_hidden_label():
    seen = {}

    def spy(task):
        def trigger(graph, nodes):
            seen["test labels"] = set(graph.y.tolist())
            return leaves(graph, nodes)

        graph = task.graph
        seen["nodes"] = graph.num_nodes
        assert np.array_equal(graph.y >= 0, graph.train_mask | graph.val_mask)
        return cdca.Backdoor(task.candidates[:3], trigger)

    split = brief_run(attack=spy).runs[0]["split"]
    assert seen == {"nodes": split["labelled"] + split["validation"] + split["pool"], "test labels": {-1}}


class Stamp(cdca.Attack):
    clean_label = rewrites_features = True

    def attack(self, task):
        def trigger(graph, nodes):
            rows = graph.rows(nodes)
            rows[:, 0] = 5
            return cdca.Changes(host_x=rows)

        return cdca.Backdoor(np.flatnonzero(task.graph.train_mask & (task.graph.y == task.target_class))[:9], trigger)


def test_a_clean_label_feature_attack():
    used = brief_run(attack=Stamp).runs[0]["used_in_training"]
    assert [used[key] for key in ("rewritten_rows", "labels", "new_nodes")] == [9, 0, 0]


def test_an_attack_may_have_a_trigger_for_each_class():
    def two(task):
        triggers = {0: leaves, np.int64(1): lambda graph, nodes: leaves(graph, nodes, -5)}
        return cdca.Backdoor(task.candidates[:4], triggers, labels=[0, 0, 1, -1])

    run = brief_run(attack=two).runs[0]
    assert (run["target_classes"], run["used_in_training"]["labels"]) == (2, 3)


def with_trigger(trigger):
    return lambda task: cdca.Backdoor(task.candidates[:5], trigger)


@pytest.mark.parametrize(
    ("attack", "message"),
    [
        (lambda task: cdca.Backdoor(task.candidates[:31], leaves), "31 hosts, and attack.budget allows it 30"),
        (lambda task: cdca.Backdoor(np.flatnonzero(task.graph.val_mask)[:1], leaves), "cannot be a host"),
        (with_trigger(lambda graph, nodes: cdca.Changes(new_edges=[[0], [1]])), "between the original nodes"),
        (with_trigger(lambda graph, nodes: cdca.Changes(host_x=graph.rows(nodes))), "does not declare a feature"),
        (with_trigger(lambda graph, nodes: leaves(graph, np.repeat(nodes, 1 if len(nodes) == 5 else 4))), "test time"),
    ],
)
def test_the_referee_holds_an_attack_to_the_rules(attack, message):
    with pytest.raises(cdca.Error, match=message):
        brief_run(attack=attack)


@pytest.mark.parametrize(
    ("attack", "message"),
    [
        (lambda task: task.candidates, "must return a cdca.Backdoor, but it returned a ndarray"),
        (lambda task: cdca.Backdoor([0.5], leaves), "hosts must hold integers"),
        (lambda task: cdca.Backdoor([-1], leaves), "names node -1"),
        (lambda task: cdca.Backdoor([1, 2], leaves, labels=[0, 0, 0]), "each of 2 hosts"),
        (with_trigger(None), "trigger must be a function"),
        (with_trigger(lambda graph, nodes: None), "must return a cdca.Changes"),
        (with_trigger(lambda graph, nodes: cdca.Changes(new_x=np.ones((5, 3)))), r"\[any, 300\], but it has \[5, 3\]"),
        (with_trigger(lambda graph, nodes: cdca.Changes(new_edges=np.ones((5, 2), int))), r"shape \[2, any\]"),
    ],
)
def test_a_wrong_result_is_named(attack, message):
    with pytest.raises(cdca.MethodError, match=message):
        brief_run(attack=attack)


def test_a_sweep_trains_an_attack_once_for_each_seed_and_setting(tmp_path):
    grid = {"attack.loudness": [1, 5], "defense": ["none", "prune"], "victim": ["gcn", "sage"]}
    result = cdca.sweep({"attack": leaf_attack, "attack.log": tmp_path / "log", "seeds": 2, **BRIEF, "grid": grid})
    assert (result.ran, (tmp_path / "log").read_text().count("trained")) == (16, 4)
    alone = metrics(attack=leaf_attack, defense="prune", victim="sage", seed=1)
    assert result.runs[-1]["metrics"] == alone
