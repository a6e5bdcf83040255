"""Graphs as Python sees them. They stay in Rust's memory, and each array is copied when it is first asked for."""

from __future__ import annotations

from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray
    from torch_geometric.data import Data

    from ._native import GraphHandle

    _Array = TypeVar("_Array", bound=NDArray[Any])


class Graph:
    """A graph with PyG's attributes, as NumPy arrays. Changing them changes nothing in the run.

    Attributes:
        num_nodes, num_features, num_classes: Its sizes.
        num_edges: The columns of `edge_index`, which has each direction of an edge.
        balanced: Whether every class is to count alike in training, as the setting `balance` decided.
    """

    def __init__(self, handle: GraphHandle) -> None:
        self._handle = handle
        self.num_nodes, self.num_edges, self.num_features, self.num_classes = handle.counts()
        self.balanced = handle.is_balanced()

    @cached_property
    def x(self) -> NDArray[np.float32]:
        """The features, dense, as `[num_nodes, num_features]`. `rows` and `csr` spare the memory of sparse ones."""
        return self._kept(self._handle.x())

    @cached_property
    def edge_index(self) -> NDArray[np.int64]:
        """The sender above the receiver of each message, as `[2, num_edges]`. There are no self-loops."""
        return self._kept(self._handle.edge_index())

    @cached_property
    def y(self) -> NDArray[np.int64]:
        """Each node's class, or -1 where it is not known. At test time none is."""
        return self._kept(self._handle.y())

    @cached_property
    def train_mask(self) -> NDArray[np.bool_]:
        """The nodes whose labels are trained on."""
        return self._mask("train_mask")

    @cached_property
    def val_mask(self) -> NDArray[np.bool_]:
        """The nodes that choose the best epoch."""
        return self._mask("val_mask")

    def rows(self, nodes: Any) -> NDArray[np.float32]:
        """The features of `nodes`, a mask or a list of nodes, without making the others dense."""
        from ._returned import node_list

        return self._handle.rows(node_list(nodes, "nodes", self.num_nodes))

    def csr(self) -> tuple[NDArray[np.float32], NDArray[np.int64], NDArray[np.int64]]:
        """The features as `(data, indices, indptr)`, which `scipy.sparse.csr_array` takes."""
        return self._handle.csr()

    def to_pyg(self, *, sparse: bool = False) -> Data:
        """A new PyG `Data` with `x`, `edge_index`, `y` and the masks that the graph has.

        Args:
            sparse: Whether `x` is a sparse CSR tensor.
        """
        import torch
        from torch_geometric.data import Data

        if sparse:
            values, columns, offsets = map(torch.from_numpy, self.csr())
            size = (self.num_nodes, self.num_features)
            x = torch.sparse_csr_tensor(offsets, columns, values, size, check_invariants=False)
        else:
            x = torch.from_numpy(self._handle.x())
        arrays = {"edge_index": self._handle.edge_index(), "y": self._handle.y(), **self._handle.masks()}
        return Data(x=x, **{key: torch.from_numpy(array) for key, array in arrays.items()}, **self._extras())

    def __repr__(self) -> str:
        sizes = ("num_nodes", "num_edges", "num_features", "num_classes")
        return f"{type(self).__name__}({', '.join(f'{size}={getattr(self, size)}' for size in sizes)})"

    def __deepcopy__(self, memo: dict[int, Any]) -> Graph:
        return type(self)(self._handle)

    def _mask(self, key: str) -> NDArray[np.bool_]:
        masks = self._handle.masks()
        if key not in masks:
            raise AttributeError(f"this graph has no {key}: only a training graph and a data set with a split do")
        return self._kept(masks[key])

    def _kept(self, array: _Array) -> _Array:
        return array

    def _extras(self) -> dict[str, Any]:
        return {"balanced": True} if self.balanced else {}


class Dataset(Graph):
    """A data set as it was read, before any scaling. Its arrays are read-only: to change it, start from `to_pyg()`.

    Attributes:
        name: What results call it.
        class_names: The name of each class in `y`.
        node_names, feature_names: Those of your files, or `None`.
        synthetic: Whether any of it was generated.
        notes: What the reader dropped or assumed, a sentence each.
    """

    def __init__(self, handle: GraphHandle) -> None:
        super().__init__(handle)
        details = handle.details()
        self.name: str = details["name"]
        self.class_names: list[str] = details["class_names"]
        self.node_names: list[str] | None = details["node_names"]
        self.feature_names: list[str] | None = details["feature_names"]
        self.synthetic: bool = details["synthetic"]
        self.notes: list[str] = details["notes"]

    @cached_property
    def test_mask(self) -> NDArray[np.bool_]:
        """The test nodes of its own split."""
        return self._mask("test_mask")

    def __reduce__(self) -> tuple[Any, ...]:
        from ._calls import load

        arrays = dict(zip(("attr_data", "attr_indices", "attr_indptr"), self.csr(), strict=True))
        rest = {"attr_shape": (self.num_nodes, self.num_features), "edge_index": self.edge_index, "y": self.y}
        return partial(load, name=self.name), (arrays | rest | self._handle.masks() | self._extras(),)

    def _kept(self, array: _Array) -> _Array:
        # A change would not reach the runs that this data set is given to.
        array.flags.writeable = False
        return array

    def _extras(self) -> dict[str, Any]:
        are_numbers = self.class_names == [str(number) for number in range(self.num_classes)]
        extras = {
            "class_names": None if are_numbers else self.class_names,
            "node_names": self.node_names,
            "feature_names": self.feature_names,
            "synthetic": self.synthetic,
        }
        return {key: value for key, value in extras.items() if value}
