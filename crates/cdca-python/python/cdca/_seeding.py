"""Seeds the global generators of random, NumPy and torch for one call of a method, and puts them back after it."""

from __future__ import annotations

import random
import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

# The generators are global, so calls from two of the user's threads take turns.
_turn = threading.RLock()


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    with _turn, ExitStack() as restore:
        restore.callback(random.setstate, random.getstate())
        random.seed(seed)
        restore.callback(_forget_generated_modules, len(sys.modules))
        restore.callback(np.random.set_state, np.random.get_state())
        np.random.seed(seed % 2**32)
        if (torch := sys.modules.get("torch")) is not None:
            restore.callback(torch.set_rng_state, torch.get_rng_state())
            torch.default_generator.manual_seed(seed)
            if torch.cuda.is_initialized():
                restore.callback(torch.cuda.set_rng_state_all, torch.cuda.get_rng_state_all())
            if torch.cuda.is_available():
                torch.cuda.manual_seed_all(seed)
        yield


def _forget_generated_modules(known: int) -> None:
    """PyG's `Sequential` keeps its compiled `forward` in a module that it names with `random`. Under the same seed,
    the next `Sequential` would draw that name, and silently run the layers of this one."""
    if len(sys.modules) > known:
        for name in list(sys.modules)[known:]:
            if re.search(r"_[0-9a-f]{6}$", name) and hasattr(sys.modules[name], "forward"):
                del sys.modules[name]


def seeded_function(function: Callable[..., Any], seed: int) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        with seeded(seed):
            return function(*args, **kwargs)

    return call
