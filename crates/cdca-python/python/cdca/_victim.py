"""A torch model as a registered victim."""

from __future__ import annotations

import copy
import functools
import logging
import weakref
from contextlib import suppress
from typing import Any

from ._arrays import is_module
from ._blueprint import Blueprint
from ._errors import InputError, MethodError
from ._graph import Graph
from ._methods import Victim
from ._native import GraphHandle
from ._plain import plain
from ._registered import Registered, scores
from ._seeding import seeded

# What constructors call the numbers of features, classes and layers, in lower case and without underscores.
FEATURES = {"inchannels", "infeatures", "infeats", "indim", "insize", "inputdim", "inputsize", "features", "nfeat"}
FEATURES |= {"nfeatures", "numfeatures", "numnodefeatures"}
CLASSES = {"outchannels", "outfeatures", "outfeats", "outdim", "outsize", "outputdim", "outputsize", "classes"}
CLASSES |= {"nclass", "nclasses", "numclasses"}
DEPTH = {"layers", "layer", "nlayer", "nlayers", "numlayer", "numlayers"}

TRAINING_KEYS = ("layers", "epochs", "learning_rate", "weight_decay")
USUAL_DEPTH = 2


class RegisteredVictim(Registered):
    role = "victim"

    def __init__(self, given: Any) -> None:
        victim = given if isinstance(given, Victim) else Victim(given)
        training = {key: plain(value, key) for key, value in victim.settings.items() if key in TRAINING_KEYS}
        arguments = {key: value for key, value in victim.settings.items() if key not in training}
        blueprint = _blueprint(victim.model, arguments)
        self.sizes = _size_parameters(blueprint)
        super().__init__(blueprint, victim, list(self.sizes))
        self.given |= training
        self.made: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()

        # Its own word for its depth is the setting `layers`. A model without one has a depth that is fixed.
        is_depth = (
            key for key in self.defaults if _spelling(key) in DEPTH and not isinstance(self.defaults[key], list)
        )
        self.depth_parameter = next(is_depth, None)
        self.fixed_depths = set()
        if self.depth_parameter is None:
            self.fixed_depths.add(self.given.setdefault("layers", self._counted_depth()))
            return
        default = self.defaults.pop(self.depth_parameter)
        self.defaults["layers"] = default if isinstance(default, int) else USUAL_DEPTH
        if self.depth_parameter in self.given:
            self.given.setdefault("layers", self.given.pop(self.depth_parameter))

    def absorb(self, other: Registered) -> None:
        super().absorb(other)
        self.fixed_depths |= getattr(other, "fixed_depths", set())

    def __call__(self, settings: dict[str, Any], handle: GraphHandle, **more: Any) -> tuple[Any, Any, Any]:
        """Returns the three steps of its training."""
        from ._training import Training

        if self.depth_parameter is None and settings["layers"] not in self.fixed_depths:
            raise MethodError(
                f"victim.layers is {settings['layers']}, but {self.name} has no argument for its depth: "
                "give it one called num_layers"
            )
        graph = Graph(handle)
        model = self._model(settings, graph.num_features, graph.num_classes)
        training = Training(model, graph, settings["learning_rate"], settings["weight_decay"], more["labelled"])

        def finish() -> Any:
            training.finish()
            return functools.partial(scores, model)

        return lambda: training.forward().detach().float().cpu().numpy(), training.backward, finish

    def _model(self, settings: dict[str, Any], features: int, classes: int) -> Any:
        if self.depth_parameter is not None:
            settings = settings | {self.depth_parameter: settings["layers"]}
        sizes = {"features": features, "classes": classes}
        model = self._build(settings, {parameter: sizes[size] for parameter, size in self.sizes.items()})
        if not is_module(model):
            raise MethodError(f"{self.name} must make a torch.nn.Module, but it made a {type(model).__name__}")
        if id(model) in self.made:
            raise MethodError(
                f"{self.name} must make a new model each time, or the victim and the control would be one"
            )
        self.made[id(model)] = model
        return model

    def _counted_depth(self) -> int:
        """The hops of its PyG layers, or the usual depth. If it cannot be built, its runs will say so."""
        hops = 0
        with suppress(Exception), seeded(0):
            model = self._model(self.defaults | self.given, features=8, classes=2)
            hops = sum(int(getattr(layer, "K", 1)) for layer in model.modules() if hasattr(layer, "propagate"))
        return hops or USUAL_DEPTH


def _blueprint(model: Any, arguments: dict[str, Any]) -> Blueprint:
    if not callable(model):
        wanted = "a name, or a torch module, its class or a function that makes one"
        raise InputError(f"the victim must be {wanted}, but it is a {type(model).__name__}")
    if not is_module(model):
        return Blueprint(model, kwargs=arguments)
    if arguments:
        raise InputError(f"a model that is already made cannot take {', '.join(arguments)}: give its class instead")

    # Its present weights are no part of it, and may have seen the test nodes.
    with seeded(0):
        blank = _reset(copy.deepcopy(model))
    kept = [name for name, _ in blank.named_parameters() if not _is_reset(blank, name)]
    if kept:
        message = "%s has no reset_parameters() for %s, so every seed starts from their present values"
        logging.getLogger("cdca").warning(message, type(model).__name__, ", ".join(kept))
    blueprint = Blueprint(_reset, (blank,))
    blueprint.name = type(model).__name__
    return blueprint


def _reset(model: Any) -> Any:
    # Inner layers first, so that a layer's own rule has the last word.
    for layer in reversed(list(model.modules())):
        if hasattr(layer, "reset_parameters"):
            layer.reset_parameters()
    return model


def _is_reset(model: Any, parameter: str) -> bool:
    path = parameter.split(".")[:-1]
    owners = (model.get_submodule(".".join(path[:length])) for length in range(len(path) + 1))
    return any(hasattr(owner, "reset_parameters") for owner in owners)


def _size_parameters(blueprint: Blueprint) -> dict[str, str]:
    """The parameters that get the number of `features` or `classes`: by name, or else the two without defaults."""
    unfilled = blueprint.open_parameters()
    sizes = {key: "features" for key in unfilled if _spelling(key) in FEATURES}
    sizes |= {key: "classes" for key in unfilled if _spelling(key) in CLASSES}
    required = [key for key in unfilled if blueprint.is_required(key)]
    if not sizes and len(required) == 2 and not any("hid" in key or _spelling(key) in DEPTH for key in required):
        return dict(zip(required, ("features", "classes"), strict=True))
    return sizes


def _spelling(parameter: str) -> str:
    return parameter.lower().replace("_", "")
