"""torch models as victims."""

import functools
import itertools

import pytest
import torch
from torch_geometric.nn import GCN, GCNConv, SAGEConv, Sequential

import cdca
from support import brief_run, leaf_attack, metrics


class Net(torch.nn.Module):
    def __init__(self, a, b, width=16, cached=False):
        super().__init__()
        self.first, self.second = GCNConv(a, width, cached=cached), GCNConv(width, b, cached=cached)

    def forward(self, x, edge_index):
        return self.second(torch.dropout(self.first(x, edge_index).relu(), 0.5, self.training), edge_index)


def test_a_pyg_gcn_behaves_as_the_built_in_one():
    options = {"attack": leaf_attack, "settings": {"victim.epochs": 100}}
    own, built_in = metrics(victim=cdca.Victim(Net, width=32), **options), metrics(**options)
    assert own["flip_rate"] > 90
    assert own["ca"] == pytest.approx(built_in["ca"], abs=6)


def test_a_class_a_factory_and_a_cached_layer_give_one_result():
    expected = metrics(victim=Net)
    for victim in [lambda features, classes: Net(features, classes), cdca.Victim(Net, cached=True)]:
        assert metrics(victim=victim) == expected
    assert (
        metrics(victim=functools.partial(Net, width=8)) == metrics(victim=Net, settings={"victim.width": 8}) != expected
    )


def test_an_instance_is_reset_and_left_alone():
    trained = cdca.train(Net(300, 5), cdca.load("demo").to_pyg().update(everything_labelled()), epochs=5)
    before = trained.first.lin.weight.clone()
    one, other = brief_run(victim=trained), brief_run(victim=Net(300, 5))
    assert (one.summary, one.description) == (other.summary, other.description)
    assert torch.equal(trained.first.lin.weight, before)


def everything_labelled():
    return dict.fromkeys(("train_mask", "val_mask"), torch.ones(1500, dtype=torch.bool))


def test_two_sequential_models_of_one_seed_keep_their_own_layers():
    def stack(in_channels, out_channels, num_layers=1):
        widths = [in_channels, *[8] * (num_layers - 1), out_channels]
        return Sequential("x, edges", [(GCNConv(*pair), "x, edges -> x") for pair in itertools.pairwise(widths)])

    assert (
        cdca.sweep({"attack": "none", "victim": stack, "victim.epochs": 2, "grid": {"victim.layers": [1, 2]}}).ran == 2
    )


def test_the_depth_is_a_setting_or_is_counted():
    deep = brief_run(victim=cdca.Victim(GCN, name="deep", hidden_channels=8, num_layers=3))
    assert "3-layer deep" in deep.title and "pac_4" in deep.summary
    assert "1-layer" in brief_run(victim=SAGEConv(-1, 5)).title
    with pytest.raises(cdca.MethodError, match="no argument for its depth"):
        brief_run(victim=Net, settings={"victim.layers": 3})


@pytest.mark.parametrize("defense", ["rigbd", "guard"])
def test_a_built_in_defense_adds_its_loss_to_a_python_victim(defense):
    options = {"attack": "gta", "victim": cdca.Victim(Net, width=32), "settings": {"victim.epochs": 100}}
    defended = metrics(defense=defense, **options)
    assert defended["flip_rate"] < 30 and defended["ca"] > 65


@pytest.mark.parametrize(
    ("victim", "message"),
    [
        (GCN, "GCN needs a value for hidden_channels"),
        (lambda: Net(300, 3), r"shape \[\d+, 5\], but it returns one of shape \[\d+, 3\]"),
        (functools.cache(lambda: Net(300, 5)), "must make a new model each time"),
        (lambda: "gcn", "must make a torch.nn.Module"),
    ],
)
def test_a_wrong_model_is_named(victim, message):
    with pytest.raises(cdca.MethodError, match=message):
        brief_run(victim=victim)
