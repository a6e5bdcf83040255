"""From settings that hold Python objects to settings that hold only their names.

NumPy is imported only when an object needs it, since that takes a tenth of a small run's time.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ._errors import InputError
from ._graph import Dataset
from ._plain import plain

if TYPE_CHECKING:
    from ._registered import Registered

ROLES = ("attack", "defense", "victim")
UNNAMED_DATA = "data"


class Translator:
    """Collects the data sets and the methods of one call."""

    def __init__(self) -> None:
        self.held: dict[str, Any] = {}
        self._data_by_name: dict[str, Any] = {}
        self._methods: dict[tuple[str, str], Registered] = {}

    def methods(self) -> list[Registered]:
        return list(self._methods.values())

    def settings(self, settings: Mapping[str, Any] | None) -> dict[str, Any]:
        return {key: self._value(key, value) for key, value in _mapping(settings or {}, "settings").items()}

    def sweep(self, sweep: Mapping[str, Any]) -> dict[str, Any]:
        """A sweep, or one of its variants."""
        rest = dict(_mapping(sweep, "a sweep"))
        grid = {key: self._axis(key, values) for key, values in _mapping(rest.pop("grid", {}), "grid").items()}
        translated: dict[str, Any] = {}
        for key, value in rest.items():
            if key == "variant" and isinstance(value, list | tuple):
                translated[key] = [self.sweep(variant) for variant in value]
            elif key == "quick":
                translated[key] = self.sweep(value)
            elif key in ROLES and not isinstance(value, str | Mapping):
                # As an axis of one value, its settings go with it when a variant chooses another method.
                grid.setdefault(key, [self._value(key, value)])
            else:
                translated[key] = self._value(key, value)
        return translated | {"grid": grid} if grid else translated

    def dataset(self, data: Any, name: str | None = None) -> str:
        """The name or path that stands for `data`. `name` is for data in memory."""
        if isinstance(data, str | os.PathLike):
            path = str(os.fspath(data))
            return self._claim(path, path)
        if isinstance(data, Dataset):
            name = self._claim(name or data.name, data)
            self.held[name] = data._handle
            return name

        from ._arrays import npy_streams

        own_name = getattr(data, "name", None)
        name = self._claim(name or (own_name if isinstance(own_name, str) else UNNAMED_DATA), data)
        # PyG's data sets are lists of graphs.
        if hasattr(data, "get_summary"):
            if len(data) != 1:
                raise InputError(f"{name} has {len(data)} graphs, and cdca classifies the nodes of one")
            data = data[0]
        self.held[name] = npy_streams(data)
        return name

    def _claim(self, name: str, data: Any) -> str:
        owner = self._data_by_name.setdefault(name, data)
        if owner is not data and not (isinstance(owner, str) and isinstance(data, str)):
            raise InputError(f"two data sets are called {name}: name each, as in cdca.load(data, name=...)")
        return name

    def _axis(self, key: str, values: Any) -> Any:
        if isinstance(values, list | tuple):
            return [self._value(key, value) for value in values]
        if key == "dataset" or (key in ROLES and not isinstance(values, Mapping)):
            raise InputError(f"in a grid, {key} must be a list of values, but it is a {type(values).__name__}")
        return plain(values, key)

    def _value(self, key: str, value: Any) -> Any:
        if key == "dataset":
            return self.dataset(value)
        if key not in ROLES or isinstance(value, str | Mapping):
            return plain(value, key)
        if key == "defense" and (value is None or isinstance(value, list | tuple)):
            return self._chain(value or ["none"])
        if key == "attack" and value is None:
            return "none"
        if key == "defense":
            return self._chain([value])
        method = self._register(key, value)
        return {"name": method.name, **method.given}

    def _chain(self, links: Any) -> dict[str, Any]:
        names, tables = [], {}
        for link in links:
            if isinstance(link, str):
                names.append(link)
                continue
            method = self._register("defense", link)
            if method.name in tables:
                raise InputError(f"{method.name} is in the chain twice: give each link a `name` attribute of its own")
            names.append(method.name)
            tables[method.name] = method.given
        return {"name": ",".join(names), **tables}

    def _register(self, role: str, value: Any) -> Registered:
        from ._registered import RegisteredAttack, RegisteredDefense
        from ._victim import RegisteredVictim

        kinds = {"attack": RegisteredAttack, "defense": RegisteredDefense, "victim": RegisteredVictim}
        method: Registered = kinds[role](value)
        if method.name in ("", "name") or method.name != method.name.strip() or {".", ","} & set(method.name):
            raise InputError(f"a method cannot be called {method.name!r}: its name becomes a part of keys and chains")
        self._methods.setdefault((role, method.name), method).absorb(method)
        return method


def _mapping(value: Any, what: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping) or not all(isinstance(key, str) for key in value):
        raise InputError(f"{what} must be a dictionary whose keys are text, but it is {value!r:.60}")
    return value
