"""The values that a setting can have: booleans, numbers, text and lists of them."""

from __future__ import annotations

import numbers
import os
from collections.abc import Mapping
from typing import Any

from ._errors import InputError

# TOML has no None, so this word stands for it.
NONE = "None"
LARGEST_INTEGER = 2**63 - 1


def is_plain(value: Any) -> bool:
    """Whether `value` comes back from a setting as what it was. An enum or a path would not."""
    if type(value) in (list, tuple):
        return all(is_plain(item) and type(item) is not tuple for item in value)
    if type(value).__module__ == "numpy" and value.shape == () and value.dtype.kind in "biufU":
        value = value.item()
    return type(value) in (bool, float, str) or (type(value) is int and abs(value) <= LARGEST_INTEGER)


def plain(value: Any, key: str) -> Any:
    """`value` in the types that TOML has. `key` is for the error."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, bool | str):
        return value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, numbers.Integral):
        if abs(int(value)) > LARGEST_INTEGER:
            raise InputError(f"{key} cannot be {value}: it does not fit in 64 bits")
        return int(value)
    if isinstance(value, numbers.Real):
        return float(value)
    if isinstance(value, Mapping):
        return {str(inner): plain(item, f"{key}.{inner}") for inner, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(item, key) for item in value]
    if value is None:
        return NONE
    raise InputError(f"{key} must be a boolean, a number, text or a list of them, but it is a {type(value).__name__}")
