"""From PyG's `Data`, or a dictionary of arrays, to the arrays of an npz file. Rust reads and checks them as one."""

from __future__ import annotations

import io
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError

BLOCK_BYTES = 1 << 20
# The keys of sparse matrices, and their prefixes in an npz file.
SPARSE_KEYS = {"x": "attr", "adj": "adj", "adj_t": "adj"}


def npy_streams(data: Any) -> dict[str, Callable[[], Iterator[bytes]]]:
    """For each array of `data`, a function that gives its `.npy` file in blocks."""
    arrays: dict[str, NDArray[Any]] = {}
    for key, value in _attributes(data).items():
        if _is_sparse(value):
            if key in SPARSE_KEYS:
                arrays.update({f"{SPARSE_KEYS[key]}_{part}": array for part, array in _csr_parts(value).items()})
        elif (array := _plain_array(value)) is not None:
            arrays[str(key)] = array
    return {key: partial(_npy_blocks, array) for key, array in arrays.items()}


def is_tensor(value: Any) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def is_module(value: Any) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].nn.Module)


def as_numpy(value: Any) -> NDArray[Any]:
    """A dense array of a tensor, an array or a list. It shares their memory where it can."""
    if is_tensor(value):
        tensor = value.detach().cpu()
        tensor = tensor.to_dense() if _is_sparse(tensor) else tensor
        # NumPy has no bfloat16.
        is_narrow = tensor.is_floating_point() and tensor.element_size() < 4
        return np.asarray((tensor.float() if is_narrow else tensor).numpy())
    return np.asarray(value.toarray() if _is_sparse(value) else value)


def _attributes(data: Any) -> Mapping[Any, Any]:
    if hasattr(data, "node_types"):
        raise InputError("the graph is heterogeneous, and cdca takes one kind of node: give it data.to_homogeneous()")
    if hasattr(data, "node_stores"):
        return dict(data.to_dict())
    if isinstance(data, Mapping):
        return data
    raise InputError(
        "a data set must be a name, a path, PyG's Data or a dictionary with x, edge_index and y, "
        f"but it is a {type(data).__name__}"
    )


def _is_sparse(value: Any) -> bool:
    return value.layout != sys.modules["torch"].strided if is_tensor(value) else hasattr(value, "tocsr")


def _csr_parts(matrix: Any) -> dict[str, NDArray[Any]]:
    if is_tensor(matrix):
        csr = matrix.detach().cpu().to_sparse_csr()
        parts = {"data": csr.values(), "indices": csr.col_indices(), "indptr": csr.crow_indices()}
    else:
        csr = matrix.tocsr()
        parts = {"data": csr.data, "indices": csr.indices, "indptr": csr.indptr}
    return {"shape": np.array(matrix.shape)} | {name: as_numpy(part) for name, part in parts.items()}


def _plain_array(value: Any) -> NDArray[Any] | None:
    """`None` for what is no array of numbers or text, as a `Data` may hold anything."""
    try:
        array = as_numpy(value)
    except ValueError:
        return None
    if array.dtype.kind == "O" and all(isinstance(item, str) for item in array.flat):
        return array.astype(str)
    if array.dtype == np.float16:
        return array.astype(np.float32)
    return array if array.dtype.kind in "biufSU" else None


def _npy_blocks(array: NDArray[Any]) -> Iterator[bytes]:
    header = io.BytesIO()
    fields = {"descr": array.dtype.str, "fortran_order": False, "shape": array.shape}
    np.lib.format.write_array_header_1_0(header, fields)
    yield header.getvalue()
    yield from _blocks(np.atleast_1d(array))


def _blocks(array: NDArray[Any]) -> Iterator[bytes]:
    """The bytes in row-major order. No block is empty, since that marks the end."""
    if array.size == 0:
        return
    row_bytes = array.nbytes // len(array)
    if array.ndim > 1 and row_bytes > BLOCK_BYTES:
        for row in array:
            yield from _blocks(row)
        return
    rows = max(BLOCK_BYTES // row_bytes, 1)
    for start in range(0, len(array), rows):
        yield array[start : start + rows].tobytes()
