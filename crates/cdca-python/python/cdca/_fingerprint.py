"""A hash of what some Python code would do, so that a sweep reruns a method that changed.

It reads compiled code, not source files, so it works in a notebook, and comments and layout do not count. It follows
the names that the code uses into the user's other functions, classes and values. Installed libraries count by version.
"""

from __future__ import annotations

import dis
import hashlib
import importlib.util
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from ._arrays import as_numpy, is_module, is_tensor
from ._graph import Graph

ATOMS = (type(None), bool, int, float, complex, str, bytes)
# PyG compiles methods whose names end so into a layer's class, when the first such layer is made.
PYG_GENERATED = ("propagate", "collect", "edge_updater")
NEVER_FOLLOWED = {"cdca", "torch", "torch_geometric"}


def fingerprint(*values: Any, own_module: str = "") -> str:
    """`own_module`'s package is followed even if it is installed."""
    hasher = _Hasher(own_module.partition(".")[0])
    hasher.add(values)
    return hasher.state.hexdigest()[:12]


class _Hasher:
    def __init__(self, own_package: str) -> None:
        self.own_package = own_package
        self.state = hashlib.sha256()
        # The objects are kept, so that no id is used twice.
        self.seen: dict[int, tuple[int, Any]] = {}

    def add(self, value: Any) -> None:
        if type(value) in ATOMS:
            self._write(repr(value).encode())
        elif type(value) in (tuple, list) and all(type(item) in ATOMS for item in value):
            self._write(repr(value).encode())
        elif type(value) is tuple:
            self._add_all(value)
        elif isinstance(value, set | frozenset):
            self.add(sorted(fingerprint(item, own_module=self.own_package) for item in value))
        elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
            self.add((value.dtype.str, value.shape))
            self._write(np.ascontiguousarray(value).ravel().view(np.uint8).data)
        elif id(value) in self.seen:
            self.add(("seen", self.seen[id(value)][0]))
        else:
            self.seen[id(value)] = (len(self.seen), value)
            self._add_all(tuple(self._parts(value)))

    def _add_all(self, items: tuple[Any, ...]) -> None:
        self.add(len(items))
        for item in items:
            self.add(item)

    def _write(self, contents: bytes | memoryview) -> None:
        self.state.update(len(contents).to_bytes(8, "little"))
        self.state.update(contents)

    def _parts(self, value: Any) -> Iterator[Any]:
        if isinstance(value, type):
            yield from self._class_parts(value)
        elif isinstance(value, FunctionType):
            yield from self._function_parts(value)
        elif isinstance(value, CodeType):
            yield value.co_code, value.co_consts, value.co_names, value.co_varnames, value.co_argcount
            yield getattr(value, "co_exceptiontable", None)
        elif isinstance(value, ModuleType):
            yield value.__name__, self._library_version(value.__name__)
        elif isinstance(value, MethodType):
            yield value.__func__, value.__self__
        elif isinstance(value, staticmethod | classmethod):
            yield value.__func__
        elif isinstance(value, property):
            yield value.fget, value.fset
        elif type(value) is list:
            yield from value
        elif type(value) is dict:
            yield from value.items()
        elif isinstance(value, Graph):
            yield value.csr(), value._handle.edge_index(), value._handle.y()
        elif is_tensor(value):
            yield from _tensor_parts(value)
        elif is_module(value):
            yield type(value), _layer_attributes(value)
        else:
            yield type(value)
            yield from _pickled_parts(value)

    def _class_parts(self, cls: type) -> Iterator[Any]:
        yield cls.__qualname__
        if (version := self._library_version(cls.__module__)) is not None:
            yield cls.__module__, version
            return
        yield cls.__bases__
        for key, member in sorted(vars(cls).items()):
            is_bookkeeping = key.startswith("__") and not isinstance(member, FunctionType | staticmethod | classmethod)
            is_generated = key.endswith(PYG_GENERATED) and getattr(member, "__module__", None) != cls.__module__
            if not is_bookkeeping and not is_generated:
                yield key, member

    def _function_parts(self, function: FunctionType) -> Iterator[Any]:
        # A decorator of a library may hold the user's function in its closure.
        for cell in function.__closure__ or ():
            with suppress(ValueError):
                yield cell.cell_contents
        module = function.__globals__.get("__name__", "")
        if (version := self._library_version(module)) is not None:
            yield module, function.__qualname__, version
            return
        yield function.__code__, function.__defaults__, function.__kwdefaults__, vars(function)

        names = {name for code in _nested(function.__code__) for name in code.co_names}
        for name, value in self._used_by(function):
            yield name, value
            if isinstance(value, ModuleType):
                yield from self._module_members(value, names, set())

    def _used_by(self, function: FunctionType) -> Iterator[tuple[str, Any]]:
        """The globals that it reads, and the user's modules that it imports."""
        for code in _nested(function.__code__):
            instructions = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
            for at, step in enumerate(instructions):
                if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in function.__globals__:
                    yield step.argval, function.__globals__[step.argval]
                elif step.opname == "IMPORT_NAME":
                    name = "." * instructions[at - 2].argval + step.argval
                    if name.startswith(".") or self._library_version(name) is None:
                        with suppress(ImportError):
                            yield name, importlib.import_module(name, function.__globals__.get("__package__"))

    def _module_members(self, module: ModuleType, names: set[str], visited: set[str]) -> Iterator[Any]:
        """What code that has `names` could read from one of the user's modules."""
        if module.__name__ in visited or self._library_version(module.__name__) is not None:
            return
        visited.add(module.__name__)
        for name in sorted(names & vars(module).keys()):
            member = vars(module)[name]
            yield name, member
            if isinstance(member, ModuleType):
                yield from self._module_members(member, names, visited)

    def _library_version(self, module: str | None) -> str | None:
        """`None` if the module is the user's own."""
        package = (module or "").partition(".")[0]
        is_library = package in NEVER_FOLLOWED or (package != self.own_package and _is_installed(package))
        return str(getattr(sys.modules.get(package), "__version__", "")) if is_library else None


def _is_installed(package: str) -> bool:
    if package in ("", "__main__"):
        return False
    try:
        spec = importlib.util.find_spec(package)
    except ValueError:
        return False
    if spec is None:
        return False
    if spec.origin in ("built-in", "frozen"):
        return True
    path = Path(spec.origin or next(iter(spec.submodule_search_locations or []), ""))
    return bool({"site-packages", "dist-packages"} & set(path.parts)) or path.is_relative_to(
        sysconfig.get_path("stdlib")
    )


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _tensor_parts(tensor: Any) -> Iterator[Any]:
    torch = sys.modules["torch"]
    if torch.nn.parameter.is_lazy(tensor):
        yield "lazy"
    elif tensor.layout == torch.strided:
        yield as_numpy(tensor)
    else:
        entries = tensor.detach().to_sparse_coo().coalesce()
        yield tuple(tensor.shape), as_numpy(entries.indices()), as_numpy(entries.values())


def _layer_attributes(layer: Any) -> dict[str, Any]:
    """Without hooks, which are numbered anew in each process, and without PyG's notes on its own signatures."""
    ignored = ("training", "inspector")
    return {
        key: value for key, value in vars(layer).items() if key not in ignored and not key.endswith(("hook", "hooks"))
    }


def _pickled_parts(value: Any) -> Iterator[Any]:
    """What pickle would save. An object that it cannot save, such as a lock or a file, counts by its type alone."""
    attributes = getattr(value, "__dict__", None)
    if isinstance(attributes, dict) and "__wrapped__" in attributes:
        yield attributes["__wrapped__"]
        return
    try:
        reduced = value.__reduce_ex__(4)
    except Exception:
        return
    for part in [reduced] if isinstance(reduced, str) else reduced:
        yield tuple(part) if isinstance(part, Iterator) and part is not value else part
