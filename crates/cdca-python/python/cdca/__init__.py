"""Backdoor attacks on graph neural networks, and defenses against them, under one protocol.

    result = cdca.run("cora", attack="ugba", defense="prune", seeds=3)
    result.summary["asr"]["mean"]

`run` and `sweep` take your own `Attack`, `Defense` and `Victim` wherever they take a name.
"""

from . import _native
from ._calls import audit, compare, load, report, run, sweep
from ._errors import Error, InputError, MethodError, SweepError
from ._graph import Dataset, Graph
from ._methods import Attack, Backdoor, Changes, Defense, Plan, Task, Victim, rng, train
from ._results import AuditResult, Comparison, RunResult, SweepResult

__all__ = [
    "Attack",
    "AuditResult",
    "Backdoor",
    "Changes",
    "Comparison",
    "Dataset",
    "Defense",
    "Error",
    "Graph",
    "InputError",
    "MethodError",
    "Plan",
    "RunResult",
    "SweepError",
    "SweepResult",
    "Task",
    "Victim",
    "audit",
    "compare",
    "load",
    "report",
    "rng",
    "run",
    "sweep",
    "train",
]
__version__ = _native.VERSION

_native.set_program(_native.__file__)
