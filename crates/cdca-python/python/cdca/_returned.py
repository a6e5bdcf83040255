"""Checks the types and shapes of what a method returns. Whether it keeps to the rules is for the referee to say."""

from __future__ import annotations

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ._arrays import as_numpy
from ._errors import MethodError
from ._graph import Graph
from ._methods import Changes

_Kind = TypeVar("_Kind")


def expect(value: Any, kind: type[_Kind], source: str) -> _Kind:
    if not isinstance(value, kind):
        raise MethodError(f"{source} must return a cdca.{kind.__name__}, but it returned a {type(value).__name__}")
    return value


def expect_callable(value: Any, what: str) -> None:
    if not callable(value):
        raise MethodError(f"{what} must be a function, but it is a {type(value).__name__}")


def node_list(value: Any, what: str, nodes: int) -> list[int]:
    """The node numbers in a mask or a list of them."""
    if value is None:
        return []
    array = as_numpy(sorted(value) if isinstance(value, set | frozenset) else value)
    if array.dtype == bool:
        _expect_shape(array, (nodes,), f"as a mask, {what}")
        return list(np.flatnonzero(array).tolist())
    numbers = integers(array, what)
    # `nonzero` gives a column in torch, and a tuple of one array in NumPy.
    if sum(side > 1 for side in numbers.shape) > 1:
        raise MethodError(f"{what} must be a list of nodes, but it has shape {list(numbers.shape)}")
    if numbers.size == nodes > 2 and numbers.min() >= 0 and numbers.max() <= 1:
        raise MethodError(f"{what} holds a 0 or a 1 for each node: give a mask the type bool")
    _expect_nodes(numbers, what, nodes)
    return list(numbers.ravel().tolist())


def integers(value: Any, what: str) -> NDArray[np.int64]:
    array = as_numpy(value)
    if array.size > 0 and array.dtype.kind not in "iu":
        raise MethodError(f"{what} must hold integers, but it has the type {array.dtype}")
    return array.astype(np.int64, copy=False)


def edge_marks(value: Any, what: str, graph: Graph) -> bytes:
    """A byte for each column of the graph's `edge_index`, from a mask over them or from the edges that stay."""
    array = as_numpy(value)
    if array.dtype == bool:
        _expect_shape(array, (graph.num_edges,), f"as a mask over edge_index, {what}")
        return array.tobytes()
    if array.ndim != 2 or len(array) != 2:
        found = f"a {type(value).__name__}" if array.ndim == 0 else f"{array.dtype} of shape {list(array.shape)}"
        raise MethodError(
            f"{what} must be a boolean mask of shape [{graph.num_edges}] or an edge_index of shape [2, edges], "
            f"but it is {found}"
        )
    kept = integers(array, what)
    _expect_nodes(kept, what, graph.num_nodes)
    # Every layer adds the self-loops that it needs.
    kept = kept[:, kept[0] != kept[1]]

    # A fresh copy, as the method may have changed its own. Its columns are sorted by receiver, then by sender.
    given = graph._handle.edge_index()
    given_keys, kept_keys = (edges[1] * graph.num_nodes + edges[0] for edges in (given, kept))
    places = np.searchsorted(given_keys, kept_keys)
    is_new = np.append(given_keys, -1)[places] != kept_keys
    if is_new.any():
        sender, receiver = kept[:, is_new.argmax()]
        raise MethodError(
            f"{what} has the edge {sender} → {receiver}, which the graph lacks: to add edges, train a model of your own"
        )
    marks = np.zeros(graph.num_edges, dtype=bool)
    marks[places] = True
    return marks.tobytes()


def overlay(changes: Changes, graph: Graph, hosts: list[int]) -> dict[str, Any]:
    """`changes` as Rust reads them."""
    no_rows = np.zeros((0, graph.num_features), dtype=np.float32)
    new_rows = no_rows if changes.new_x is None else matrix(changes.new_x, "Changes.new_x", None, graph.num_features)
    edges = integers([[], []] if changes.new_edges is None else changes.new_edges, "Changes.new_edges")
    _expect_shape(edges, (2, None), "Changes.new_edges")
    _expect_nodes(edges, "Changes.new_edges", graph.num_nodes + len(new_rows))
    rewrites = changes.host_x is not None
    return {
        "new_rows": new_rows,
        "edges": list(zip(*edges.tolist(), strict=True)),
        "changed_nodes": hosts if rewrites else [],
        "changed_rows": matrix(changes.host_x, "Changes.host_x", len(hosts), graph.num_features)
        if rewrites
        else no_rows,
    }


def matrix(value: Any, what: str, rows: int | None, width: int) -> NDArray[np.float32]:
    if isinstance(value, tuple) or (array := as_numpy(value)).dtype.kind not in "biuf":
        raise MethodError(f"{what} must be an array of numbers, but it is a {type(value).__name__}")
    _expect_shape(array, (rows, width), what)
    return array.astype(np.float32, copy=False)


def _expect_shape(array: NDArray[Any], shape: tuple[int | None, ...], what: str) -> None:
    if array.ndim != len(shape) or any(side not in (None, own) for side, own in zip(shape, array.shape, strict=True)):
        wanted = ", ".join("any" if side is None else str(side) for side in shape)
        raise MethodError(f"{what} must have shape [{wanted}], but it has {list(array.shape)}")


def _expect_nodes(numbers: NDArray[np.int64], what: str, nodes: int) -> None:
    outside = numbers[(numbers < 0) | (numbers >= nodes)]
    if outside.size > 0:
        raise MethodError(f"{what} names node {outside[0]}, but the nodes go from 0 to {nodes - 1}")
