"""How to build a method anew: its class or function, and its arguments as settings."""

from __future__ import annotations

import copy
import functools
import inspect
from collections.abc import Callable, Collection
from typing import Any

from ._errors import InputError, MethodError
from ._plain import NONE, is_plain, plain

# The default of a setting that has none. No argument is passed for it.
UNSET = "unset"

_NAMED = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


class Blueprint:
    """A class or a function, and the arguments that the user gave it."""

    def __init__(self, function: Any, args: tuple[Any, ...] = (), kwargs: dict[str, Any] | None = None) -> None:
        kwargs = kwargs or {}
        while isinstance(function, functools.partial):
            function, args, kwargs = function.func, function.args + args, function.keywords | kwargs
        self.function: Callable[..., Any] = function
        self.name: str = getattr(function, "__name__", type(function).__name__).strip("<>")
        self.parameters = _parameters(function)
        if len(args) > len(self.parameters):
            raise InputError(f"the arguments of {self.name} need names to be settings, so it cannot take *args")
        self.arguments = dict(zip(self.parameters, args, strict=False)) | kwargs
        # The arguments that were given as tuples, as a setting comes back as a list.
        self.tuples = {key for key, value in self._values().items() if isinstance(value, tuple)}

    def open_parameters(self) -> list[str]:
        """Those that the user has given no argument."""
        return [key for key in self.parameters if key not in self.arguments]

    def is_required(self, key: str) -> bool:
        return self.parameters[key] is inspect.Parameter.empty

    def defaults(self, filled: Collection[str] = ()) -> dict[str, Any]:
        """Each setting with its default. `filled` are the parameters that cdca gives a value."""
        keys = [key for key, value in self._values().items() if key not in filled and _can_be_setting(value)]
        defaults = {key: self.parameters.get(key, inspect.Parameter.empty) for key in keys}
        return {key: _encoded(default) if _can_be_setting(default) else UNSET for key, default in defaults.items()}

    def given(self) -> dict[str, Any]:
        """The settings that the user has given a value."""
        return {key: _encoded(value) for key, value in self.arguments.items() if _can_be_setting(value)}

    def fixed(self) -> dict[str, Any]:
        """The arguments that cannot be settings, such as tensors and functions."""
        return {key: value for key, value in sorted(self.arguments.items()) if not _can_be_setting(value)}

    def call(self, settings: dict[str, Any], filled: dict[str, Any]) -> Any:
        """The result of the class or function under `settings`."""
        arguments = {key: self._decoded(key, value) for key, value in settings.items() if value != UNSET}
        arguments |= copy.deepcopy(self.fixed()) | filled
        missing = [key for key in self.parameters if self.is_required(key) and key not in arguments]
        if missing:
            raise MethodError(
                f"{self.name} needs a value for {', '.join(missing)}: give it as an argument or a setting"
            )
        return self.function(**arguments)

    def _values(self) -> dict[str, Any]:
        return self.parameters | self.arguments

    def _decoded(self, key: str, value: Any) -> Any:
        # A word given for a list becomes a list of one word.
        if value in (NONE, [NONE]):
            return None
        return tuple(value) if key in self.tuples and isinstance(value, list) else value


def _parameters(function: Any) -> dict[str, Any]:
    """The default of each parameter that has a name."""
    if isinstance(function, type):
        # The class's own signature would be that of `Method.__new__`.
        parameters = list(inspect.signature(inspect.getattr_static(function, "__init__")).parameters.values())[1:]
    else:
        parameters = list(inspect.signature(function).parameters.values())
    return {parameter.name: parameter.default for parameter in parameters if parameter.kind in _NAMED}


def _can_be_setting(value: Any) -> bool:
    return value is None or value is inspect.Parameter.empty or is_plain(value)


def _encoded(value: Any) -> Any:
    return UNSET if value is inspect.Parameter.empty else plain(value, "an argument")
