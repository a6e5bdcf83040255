"""What all Python methods share: settings, seeds, versions and exceptions."""

import os
import random
import signal
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import torch
from torch_geometric.nn import GCN

import cdca
from support import BRIEF, DropEdges, brief_run, leaf_attack, metrics, python

BASE = {"attack": "sba", **BRIEF}


def test_objects_and_grids_both_set_a_methods_arguments():
    objects = cdca.sweep(BASE | {"grid": {"defense": [DropEdges(0.2), DropEdges(rate=0.9), "none"]}})
    values = cdca.sweep(BASE | {"defense": DropEdges(), "grid": {"defense.DropEdges.rate": np.array([0.2, 0.9])}})
    assert (objects.ran, values.ran, values.reused) == (3, 0, 2)
    recall = values.to_pandas().set_index("defense.DropEdges.rate")["edge_recall"]
    assert recall[0.2] < 60 and recall[0.9] > 90
    assert "DropEdges (rate = 0.2)" in str(objects)


def test_arguments_arrive_as_they_were_given():
    @dataclass(frozen=True)
    class Picky(cdca.Defense):
        required: int
        weights: torch.Tensor
        sizes: tuple = (1, 2)
        limit: float | None = 1.0
        name: str = "picky"

        def defend(self, graph):
            assert (self.required, self.weights.tolist(), self.sizes, self.limit) == (3, [1], (4, 5), None)
            return cdca.Plan()

    result = brief_run(
        defense=Picky(3, torch.ones(1), limit=None, name="ours"), settings={"defense.ours.sizes": [4, 5]}
    )
    assert result.config["defense"] == {"name": "ours", "ours": {"required": 3, "sizes": [4, 5], "limit": "None"}}


def test_an_objects_settings_stay_with_it():
    def tuned(task, rounds=3):
        return leaf_attack(task)

    class Tuned(cdca.Attack):
        def __init__(self, rounds):
            self.rounds = rounds

        def attack(self, task):
            return leaf_attack(task)

    result = cdca.sweep({"attack": Tuned(7), **BRIEF, "variant": [{}, {"attack": tuned}]})
    assert [run["config"]["attack"]["rounds"] for run in result.runs] == [7, 3]


def test_what_would_be_lost_or_confused_is_refused():
    changed = DropEdges()
    changed.kept = 0.1
    with pytest.raises(cdca.InputError, match="DropEdges.kept was changed"):
        brief_run(defense=changed)
    with pytest.raises(cdca.InputError, match="two defenses are called lambda"):
        cdca.sweep({"grid": {"defense": [lambda graph: cdca.Plan(), lambda graph: cdca.Plan(flag=[0])]}})
    with pytest.raises(cdca.InputError, match="gcn is a built-in victim"):
        brief_run(victim=cdca.Victim(GCN, name="gcn"))
    with pytest.raises(cdca.InputError, match="did you mean `defense.DropEdges.rate`"):
        brief_run(defense=DropEdges, settings={"defense.DropEdges.rat": 1})


def test_a_seed_repeats_however_the_cells_are_scheduled():
    def noisy(graph):
        draws = torch.rand(graph.num_edges).numpy() + np.random.rand(graph.num_edges) + random.random()
        return cdca.Plan(keep_edges=draws > 1, filter=lambda graph: cdca.rng().random(graph.num_edges) > 0.2)

    methods = {"attack": leaf_attack, "defense": noisy, "victim": cdca.Victim(GCN, hidden_channels=8, dropout=0.5)}
    torch.manual_seed(1)
    expected = torch.rand(1)
    torch.manual_seed(1)
    together = [run["metrics"] for run in cdca.sweep({"seeds": 3, **methods, **BRIEF}, jobs=3).runs]
    assert torch.rand(1) == expected
    assert together == [metrics(seed=seed, **methods) for seed in range(3)]
    assert together[0] != together[1]


NOTEBOOK = """
import cdca
SHARE = 0.2
def helper(graph):
    return graph.edge_index[0] > SHARE * graph.num_nodes
class Mine(cdca.Defense):
    def defend(self, graph):
        return cdca.Plan(keep_edges=helper(graph))
"""


def ran_after(source):
    """Runs `source` as a notebook would, with no file behind it."""
    cell = {"__name__": "__main__"}
    exec(source, cell)
    return cdca.sweep(BASE | {"grid": {"defense": ["none", cell["Mine"]()]}}).ran


def test_only_a_method_whose_code_changed_runs_again():
    assert ran_after(NOTEBOOK) == 2
    assert ran_after("# A comment moves every line.\nedge_index = 5\n" + NOTEBOOK) == 0
    for old, new in [("0.2", "0.3"), (" > ", " < "), ("helper(graph))", "~helper(graph))")]:
        assert ran_after(NOTEBOOK.replace(old, new)) == 1
    assert ran_after(NOTEBOOK) == 0
    assert [ran_after(NOTEBOOK.replace("0.2", share) + "    version = 1") for share in ("0.4", "0.5")] == [1, 0]


SCRIPT = """
import cdca, helpers, torch
from torch_geometric.nn import MessagePassing

class Layer(MessagePassing):
    def __init__(self, in_channels, out_channels):
        super().__init__(aggr="mean")
        self.linear = torch.nn.Linear(in_channels, out_channels)

    def forward(self, x, edge_index):
        return self.propagate(edge_index, x=self.linear(x) * helpers.scale({"b", "a", "c"}))

sweep = {"attack": "none", "victim": Layer, "victim.epochs": 2}
print(cdca.sweep(sweep).ran, cdca.sweep(sweep).ran, cdca.sweep(sweep | {"victim": Layer(300, 5)}).ran)
"""


def test_a_sweep_resumes_in_another_process_until_an_imported_helper_changes():
    Path("script.py").write_text(SCRIPT)
    printed = []
    for scale in ("1", "1", "1 + len(letters)"):
        Path("helpers.py").write_text(f"def scale(letters):\n    return {scale}")
        printed.append(python("-B", "script.py", check=True).stdout)
    assert printed == ["1 0 1\n", "0 0 0\n", "1 0 1\n"]


def fragile(graph, rate=0.5):
    return cdca.Plan(keep_edges=np.arange(graph.num_edges) % int(1 / rate) > 0)


def test_an_exception_fails_its_own_cell_with_its_traceback():
    with pytest.raises(cdca.SweepError, match="1 of 3 cells failed") as raised:
        cdca.sweep(BASE | {"defense": fragile, "grid": {"defense.fragile.rate": [0.5, 0, 0.1]}})
    result = raised.value.result
    assert (result.ran, len(result.runs), len(result.failures)) == (2, 2, 1)
    for text in (str(raised.value), result.failures[0]["reason"], cdca.report().read_text()):
        assert "ZeroDivisionError" in text and "in fragile" in text

    with pytest.raises(ZeroDivisionError) as original:
        brief_run(defense=fragile, settings={"defense.fragile.rate": 0})
    assert original.traceback[-1].name == "fragile"


def test_ctrl_c_inside_a_method_ends_the_sweep_and_is_no_failure():
    def slow(graph):
        os.kill(os.getpid(), signal.SIGINT)
        time.sleep(60)

    with pytest.raises(KeyboardInterrupt):
        cdca.sweep(BASE | {"defense": slow, "seeds": 4})
    assert not Path("results/failures").exists()


def test_a_method_may_call_cdca_itself():
    def audited(graph):
        return cdca.Plan(flag=[suspect["node"] for suspect in cdca.audit(graph.to_pyg()).suspects])

    assert metrics(attack=leaf_attack, defense=audited)["host_recall"] is not None
