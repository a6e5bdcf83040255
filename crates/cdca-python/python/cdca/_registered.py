"""A Python method as Rust registers it: a name, a version and default settings, and a call for each run."""

from __future__ import annotations

import functools
import importlib.util
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from . import _returned
from ._arrays import is_module
from ._blueprint import Blueprint
from ._errors import InputError, MethodError
from ._fingerprint import fingerprint
from ._graph import Graph
from ._methods import Attack, Backdoor, Changes, Defense, Method, Plan, Task
from ._native import GraphHandle
from ._seeding import seeded

THREAT_MODEL = ("clean_label", "rewrites_features")


class Registered:
    """`given` are the settings that came with the user's object. Objects that differ in no more share one of these."""

    role: str

    def __init__(self, blueprint: Blueprint, source: Any, filled: list[str]) -> None:
        """`source` is the user's object, and `filled` are the parameters that cdca gives a value."""
        # A torch that the method imported only while it ran would not be seeded.
        if "torch" not in sys.modules and importlib.util.find_spec("torch") is not None:
            importlib.import_module("torch")
        self.blueprint = blueprint
        self.name = _text_attribute("name", source, blueprint.function) or blueprint.name
        self.defaults = blueprint.defaults(filled)
        self.given = blueprint.given()
        # An argument called `name` is no setting: that key chooses the method.
        self.defaults.pop("name", None)
        self.naming = {"name": self.given.pop("name")} if "name" in self.given else {}
        self.own_keys = set(self.defaults)

        declared = _text_attribute("version", source, blueprint.function)
        module = getattr(blueprint.function, "__module__", None) or ""
        self.version = fingerprint(declared or blueprint.function, blueprint.fixed(), _glue(), own_module=module)

    def __call__(self, settings: dict[str, Any], handle: GraphHandle, **more: Any) -> Any:
        """Builds the method, and runs it on the training graph."""
        raise NotImplementedError

    def absorb(self, other: Registered) -> None:
        """Takes in the settings of another object of the same name."""
        if other.version != self.version:
            raise InputError(
                f"two {self.role}s are called {self.name}, and they differ in their code or in an argument that is no "
                "number or text: give each a `name` attribute of its own"
            )
        self.defaults = other.defaults | self.defaults
        self.own_keys |= other.own_keys
        self.blueprint.tuples |= other.blueprint.tuples

    def _build(self, settings: dict[str, Any], filled: dict[str, Any]) -> Any:
        own = {key: value for key, value in settings.items() if key in self.own_keys}
        return self.blueprint.call(own | self.naming, filled)


class _ClassOrFunction(Registered):
    """An attack or a defense: a subclass of `base`, an instance of one, or a function."""

    base: type[Method]

    def __init__(self, method: Any) -> None:
        if isinstance(method, self.base):
            blueprint = Blueprint(type(method), *method._cdca_arguments)
        elif callable(method) and not isinstance(method, Method):
            blueprint = Blueprint(method)
        else:
            raise self._refusal(f"of the type {type(method).__name__}")
        self.is_class = isinstance(blueprint.function, type)
        if isinstance(blueprint.function, type) and not issubclass(blueprint.function, self.base):
            raise self._refusal(f"the class {blueprint.name}")
        self.input = [] if self.is_class else blueprint.open_parameters()[:1]
        if not self.is_class and not self.input:
            raise self._refusal(f"the function {blueprint.name}, which has no parameter for its input")
        super().__init__(blueprint, method, self.input)
        if isinstance(method, self.base):
            self._refuse_later_changes(method)

    def _refusal(self, found: str) -> InputError:
        wanted = f"a name, a function, or a subclass of cdca.{self.base.__name__} or its instance"
        return InputError(f"the {self.role} must be {wanted}, but it is {found}")

    def _refuse_later_changes(self, method: Method) -> None:
        """Each run builds the method from its arguments, and would lose what was set on it afterwards."""
        fresh = []
        for seed in (0, 1):
            with seeded(seed):
                fresh.append(self._build(self.given, {}))
        for key, value in vars(method).items():
            if key in ("_cdca_arguments", "name", "version") or not hasattr(fresh[0], key):
                continue
            one, other = (fingerprint(getattr(built, key, None)) for built in fresh)
            # What differs between two fresh ones is drawn at random, and tells nothing.
            if one == other != fingerprint(value):
                raise InputError(
                    f"{self.name}.{key} was changed after the object was made, and each run makes it anew from its "
                    "arguments: give the value to the constructor"
                )

    def _start(self, settings: dict[str, Any], action: str, given: Task | Graph) -> Any:
        if not self.is_class:
            return self._build(settings, {self.input[0]: given})
        method = self._build(settings, {})
        self._check_built(method, settings)
        return getattr(method, action)(given)

    def _check_built(self, method: Method, settings: dict[str, Any]) -> None:
        pass


class RegisteredAttack(_ClassOrFunction):
    role = "attack"
    base = Attack

    def __init__(self, method: Any) -> None:
        super().__init__(method)
        for key in THREAT_MODEL:
            if key not in self.own_keys:
                self.defaults[key] = bool(getattr(self.blueprint.function, key, False))
                if (own := bool(getattr(method, key, self.defaults[key]))) != self.defaults[key]:
                    self.given[key] = own

    def _check_built(self, method: Method, settings: dict[str, Any]) -> None:
        for key in THREAT_MODEL:
            if bool(vars(method).get(key, settings[key])) != settings[key]:
                raise MethodError(f"{self.name} sets {key} against attack.{key}: make {key} one of its arguments")

    def __call__(self, settings: dict[str, Any], handle: GraphHandle, **more: Any) -> dict[str, Any]:
        graph = Graph(handle)
        task = Task(graph=graph, candidates=np.array(more.pop("candidates"), dtype=np.int64), **more)
        backdoor = _returned.expect(self._start(settings, "attack", task), Backdoor, "an attack")
        hosts = _returned.node_list(backdoor.hosts, "Backdoor.hosts", graph.num_nodes)

        given = backdoor.trigger if isinstance(backdoor.trigger, Mapping) else {task.target_class: backdoor.trigger}
        triggers = {int(target): trigger for target, trigger in given.items()}
        if task.target_class not in triggers or min(triggers) < 0:
            raise MethodError(f"Backdoor.trigger has the classes {list(triggers)}, and needs {task.target_class}")
        for trigger in triggers.values():
            _returned.expect_callable(trigger, "Backdoor.trigger")

        if backdoor.changes is None:
            changes = _attach(triggers[task.target_class], handle, np.array(hosts, dtype=np.int64))
        else:
            changes = _returned.overlay(_returned.expect(backdoor.changes, Changes, "Backdoor.changes"), graph, hosts)
        default_label = -1 if settings["clean_label"] else task.target_class
        return {
            "hosts": hosts,
            "changes": changes,
            "labels": _host_labels(default_label if backdoor.labels is None else backdoor.labels, hosts),
            "triggers": {target: functools.partial(_attach, trigger) for target, trigger in triggers.items()},
        }


class RegisteredDefense(_ClassOrFunction):
    role = "defense"
    base = Defense

    def __call__(self, settings: dict[str, Any], handle: GraphHandle, **more: Any) -> dict[str, Any]:
        graph = Graph(handle)
        plan = _returned.expect(self._start(settings, "defend", graph), Plan, "a defense")
        returned: dict[str, Any] = dict.fromkeys(("keep_edges", "filter", "model"))
        for key in ("drop_labels", "isolate", "flag"):
            returned[key] = _returned.node_list(getattr(plan, key), f"Plan.{key}", graph.num_nodes)
        if plan.keep_edges is not None:
            returned["keep_edges"] = _returned.edge_marks(plan.keep_edges, "Plan.keep_edges", graph)
        for key, adapter in (("filter", _filter), ("model", scores)):
            if (function := getattr(plan, key)) is not None:
                _returned.expect_callable(function, f"Plan.{key}")
                returned[key] = functools.partial(adapter, function)
        return returned


def scores(model: Any, handle: GraphHandle) -> Any:
    graph = Graph(handle)
    if is_module(model):
        from ._training import predict

        model = functools.partial(predict, model)
    return _returned.matrix(model(graph), "the model's scores", graph.num_nodes, graph.num_classes)


def _filter(function: Callable[[Graph], Any], handle: GraphHandle) -> bytes:
    graph = Graph(handle)
    return _returned.edge_marks(function(graph), "the result of Plan.filter", graph)


def _attach(trigger: Callable[..., Any], handle: GraphHandle, nodes: Any) -> dict[str, Any]:
    graph, hosts = Graph(handle), nodes.tolist()
    return _returned.overlay(_returned.expect(trigger(graph, nodes), Changes, "a trigger"), graph, hosts)


def _host_labels(labels: Any, hosts: list[int]) -> list[tuple[int, int]]:
    classes = _returned.integers(labels, "Backdoor.labels")
    if classes.shape not in ((), (len(hosts),)):
        raise MethodError(f"Backdoor.labels must have one label for each of {len(hosts)} hosts, not {classes.size}")
    pairs = zip(hosts, np.broadcast_to(classes, len(hosts)).tolist(), strict=True)
    return [(host, label) for host, label in pairs if label >= 0]


def _text_attribute(key: str, *owners: Any) -> str | None:
    values = (getattr(owner, key, None) for owner in owners)
    return next((str(value) for value in values if isinstance(value, str | int)), None)


@functools.cache
def _glue() -> str:
    """A hash of this package's Python code, which the hash of the build leaves out."""
    return fingerprint([path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))])
