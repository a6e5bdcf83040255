"""What your own attack, defense or victim is made of. Wherever an array is asked for, a tensor or a list will do."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from ._graph import Graph

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray
    from torch.nn import Module
    from torch_geometric.data import Data

    Trigger = Callable[[Graph, NDArray[np.int64]], "Changes"]
    _Model = TypeVar("_Model", bound=Module)

_Self = TypeVar("_Self", bound="Method")


class Method:
    """The base of `Attack` and `Defense`. The arguments of the constructor are the method's settings.

    Each run builds the method anew from them, so it may keep what it learns on `self`. Two attributes are optional:
    `name` replaces the class's name, and `version` replaces the hash of its code in the keys of stored results.
    """

    _cdca_arguments: tuple[tuple[Any, ...], dict[str, Any]]

    def __new__(cls: type[_Self], *args: Any, **kwargs: Any) -> _Self:
        method = super().__new__(cls)
        # Past `__setattr__`, which a frozen dataclass forbids.
        object.__setattr__(method, "_cdca_arguments", (args, kwargs))
        return method

    def __init__(self) -> None:
        super().__init__()


@dataclass(frozen=True)
class Task:
    """All that an attack is given. The referee holds it to these limits.

    Attributes:
        graph: The clean training graph. It has no test node.
        target_class: The class that triggers should lead to, as in `graph.y`.
        candidates: The nodes that the built-in attacks choose their hosts from: those without a known label.
        budget: The most hosts, which are the training nodes that get a trigger.
        size: The most new nodes in one trigger.
        anchors: The most original nodes that one trigger is tied to, its host among them.
        features: `"valid"` if trigger rows must look like real ones.
        norm_cap: The largest norm of a trigger row, in mean norms of real rows. 0 leaves it free.
    """

    graph: Graph
    target_class: int
    candidates: NDArray[np.int64]
    budget: int
    size: int
    anchors: int
    features: Literal["free", "valid"]
    norm_cap: float


@dataclass(frozen=True, kw_only=True)
class Changes:
    """What a trigger does to a graph.

    Attributes:
        new_x: The features of the new nodes, which are numbered from `graph.num_nodes`.
        new_edges: The new edges as `[2, edges]`. One direction is enough.
        host_x: New features for the nodes that get the trigger, in their order. It needs `rewrites_features`.
    """

    new_x: Any = None
    new_edges: Any = None
    host_x: Any = None


@dataclass(frozen=True)
class Backdoor:
    """What an attack returns.

    Attributes:
        hosts: The training nodes to poison.
        trigger: `trigger(graph, nodes)` returns the `Changes` that put a trigger on each of `nodes`. It is called for
            the hosts, and later for the targets in the whole graph. With several target classes, give one for each.
        labels: The label of each host, or -1 to leave it. By default the target class, and with `clean_label` none.
        changes: The changes to the training graph, if they are not those of the target class's trigger on `hosts`.
    """

    hosts: Any
    trigger: Trigger | Mapping[int, Trigger]
    labels: Any = None
    changes: Changes | None = None


class Attack(Method):
    """The base of your own attack. A function `attack(task, setting=default, ...)` will do as well.

    Attributes:
        clean_label: Declares that it adds and changes no label.
        rewrites_features: Declares that its trigger is in the host's own features, and adds no node.
    """

    clean_label: bool = False
    rewrites_features: bool = False

    def attack(self, task: Task) -> Backdoor:
        """Chooses hosts, and finds a trigger that should lead to `task.target_class`."""
        raise NotImplementedError(f"{type(self).__name__} must define attack(self, task)")


@dataclass(frozen=True, kw_only=True)
class Plan:
    """What a defense returns. Nodes are a boolean mask or a list of node numbers.

    Attributes:
        keep_edges: The edges to train on: a boolean mask over the columns of `edge_index`, or a part of `edge_index`.
        drop_labels: Nodes to take out of the training loss. Those that were in it count as flagged.
        isolate: Nodes whose edges are all cut in training. They count as flagged.
        flag: Further nodes that count as flagged, for precision and recall. Training does not change.
        filter: `filter(graph)` returns the edges to keep, as `keep_edges` does, in each graph before a prediction.
        model: A model that you trained, in the victim's place: a torch module that takes `x` and `edge_index`, or a
            function from a `Graph` to scores of `[num_nodes, num_classes]`.
    """

    keep_edges: Any = None
    drop_labels: Any = None
    isolate: Any = None
    flag: Any = None
    filter: Callable[[Graph], Any] | None = None
    model: Callable[..., Any] | None = None


class Defense(Method):
    """The base of your own defense. A function `defend(graph, setting=default, ...)` will do as well."""

    def defend(self, graph: Graph) -> Plan:
        """Studies the poisoned training graph, whose nodes are shuffled, and says what to do about it."""
        raise NotImplementedError(f"{type(self).__name__} must define defend(self, graph)")


class Victim:
    """A torch model with a name or settings. Without either, give the model itself as `victim`.

    Args:
        model: A `torch.nn.Module` that takes `x` and `edge_index`: its class, a function that makes one, or an
            instance, which is copied and reset. cdca fills in the numbers of features and classes.
        name: What results call it.
        settings: `layers`, `epochs`, `learning_rate`, `weight_decay`, and the other arguments of the constructor.
    """

    def __init__(self, model: Callable[..., Any], /, *, name: str | None = None, **settings: Any) -> None:
        self.model, self.name, self.settings = model, name, settings


def train(
    model: _Model, graph: Graph | Data, *, epochs: int = 200, learning_rate: float = 0.01, weight_decay: float = 5e-4
) -> _Model:
    """Trains `model` as a victim is trained, for an attack's surrogate or a defense's own model, and returns it.

    That is Adam on the cross-entropy of `train_mask`. The weights of the first epoch that is best on `val_mask` stay.
    """
    from ._training import Training

    training = Training(model, graph, learning_rate, weight_decay)
    for _ in range(epochs):
        training.step_on_labels()
    training.finish()
    return model


def rng() -> np.random.Generator:
    """A NumPy generator that repeats with the run's seed, which `np.random.default_rng()` does not."""
    import numpy as np

    return np.random.default_rng(np.random.randint(2**32, size=4, dtype=np.uint32))
