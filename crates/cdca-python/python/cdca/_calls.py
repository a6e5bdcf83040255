"""The functions of the package. Each translates its arguments, and calls the library that the command calls."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from . import _native
from ._errors import InputError, SweepError
from ._graph import Dataset
from ._methods import Attack, Defense, Victim
from ._progress import Watcher
from ._results import AuditResult, Comparison, RunResult, SweepResult
from ._translator import Translator

if TYPE_CHECKING:
    from torch_geometric.data import Data

    PathLike = str | os.PathLike[str]
    DataLike: TypeAlias = PathLike | Dataset | Data | Mapping[str, Any]
    DefenseLike = str | Defense | Callable[..., Any]
    SweepLike = Mapping[str, Any] | PathLike


def run(
    dataset: DataLike | None = None,
    *,
    attack: str | Attack | Callable[..., Any] | None = None,
    defense: DefenseLike | Sequence[DefenseLike] | None = None,
    victim: str | Victim | Callable[..., Any] | None = None,
    seed: int | None = None,
    seeds: int | None = None,
    settings: Mapping[str, Any] | None = None,
    out: PathLike | None = None,
    progress: bool | None = None,
) -> RunResult:
    """Attacks a graph, trains a victim on it, and measures attack success and collateral damage.

    Args:
        dataset: A name, a path, or anything else that `load` takes. By default `"demo"`, a synthetic graph.
        attack: A name from `cdca list`, or your own. By default `"cdca"`; `"none"` poisons nothing.
        defense: A name, your own, or a list of them to apply in turn. By default `"none"`.
        victim: A name, or your own torch model. By default `"gcn"`.
        seed: The first seed. By default 0.
        seeds: How many seeds to run. By default 1.
        settings: Any other settings, such as `{"attack.budget": 20}`. They have the last word.
        out: A folder in which to store the results, for `report` and `compare`.
        progress: Whether to show progress on stderr. By default it shows in a terminal and in a notebook.

    Raises:
        InputError: The settings or the data are at fault.
        Error: Anything else failed. An exception in your own method is raised as it is.
    """
    translator = Translator()
    named = {"dataset": dataset, "attack": attack, "defense": defense, "victim": victim, "seed": seed, "seeds": seeds}
    given = {key: value for key, value in named.items() if value is not None}
    layers = [translator.settings(given), translator.settings(settings)]
    with Watcher(progress) as watcher:
        return RunResult(_native.run(watcher, translator.held, translator.methods(), layers, out))


def sweep(
    sweeps: SweepLike | Sequence[SweepLike],
    out: PathLike | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    memory: int | None = None,
    shard: str | None = None,
    quick: bool = False,
    progress: bool | None = None,
) -> SweepResult:
    """Runs a grid of settings, stores each result as it ends, and resumes where it stopped.

    Args:
        sweeps: A dictionary with the keys of a sweep's file, the path of such a file, or a list of them. In a
            dictionary, your own data and methods can stand wherever a name can.
        out: The folder of results. By default `results`, and with `quick` `results/quick`.
        settings: Settings for every cell, whatever the sweep says.
        jobs: The most runs at a time. By default one for each core. Python code runs one piece at a time.
        memory: The megabytes that those runs may take together. By default what is available.
        shard: `"I/N"` runs only the I-th of N parts.
        quick: Whether to use the sweep's `quick` table, on the synthetic demo graph.
        progress: As in `run`.

    Raises:
        InputError: The sweep is at fault, and nothing has run.
        SweepError: Some cells failed, after all others ran and were stored. Its `result` has both.
    """
    translator = Translator()
    listed: Sequence[Any] = sweeps if isinstance(sweeps, list | tuple) else [sweeps]
    written = [str(os.fspath(one)) if isinstance(one, str | os.PathLike) else translator.sweep(one) for one in listed]
    overrides = translator.settings(settings)
    if not written:
        raise InputError("the list of sweeps is empty")
    for key, limit in {"jobs": jobs, "memory": memory}.items():
        if limit is not None and limit < 1:
            raise InputError(f"{key} must be at least 1, but it is {limit}")
    folder = Path(("results/quick" if quick else "results") if out is None else out)
    bytes_in_all = None if memory is None else int(memory * 1_000_000)
    options = {"out": folder, "jobs": jobs, "memory": bytes_in_all, "shard": shard, "quick": quick}

    with Watcher(progress) as watcher:
        result = SweepResult(_native.sweep(watcher, translator.held, translator.methods(), written, overrides, options))
    result.out = folder
    if result.shortfall is not None:
        error = SweepError(result.shortfall)
        error.result = result
        raise error
    return result


def report(
    results: PathLike | Sequence[PathLike] = "results",
    out: PathLike | None = None,
    *,
    title: str | None = None,
    names: Mapping[str, str] | None = None,
    metrics: str | Sequence[str] = (),
    spread: Literal["interval", "std"] = "interval",
    view: Literal["attacker", "defender"] | None = None,
    pool_builds: bool = False,
) -> Path:
    """Turns stored results into a page, LaTeX and CSV tables, and PDF figures. Returns the page's path.

    Args:
        results: A folder that `sweep` or `run` wrote, the result of `sweep`, or a list of them.
        out: Where the files go. By default `report` in the first folder.
        title: The page's title. In a report of one sweep, it also starts each caption.
        names: What to call a method, a label, a data set, a metric or a setting, by its usual name.
        metrics: The keys of the metrics in the main tables and figures, in order.
        spread: What follows each mean: half its 95% interval, or the standard deviation.
        view: Whose best figures are bold. By default the defender's where defenses are compared.
        pool_builds: Whether seeds of different builds may share a mean.
    """
    folders = _folders(results)
    options = {"title": title, "names": dict(names or {}), "metrics": _keys(metrics), "spread": spread, "view": view}
    folder = Path(folders[0], "report") if out is None else out
    with Watcher(False) as watcher:
        return _native.report(watcher, folders, folder, json.dumps(options | {"pool_builds": pool_builds}))


def compare(
    results: PathLike | Sequence[PathLike],
    between: Sequence[str],
    *,
    metrics: str | Sequence[str] = (),
    pool_builds: bool = False,
) -> Comparison:
    """Says whether two methods differ, from stored results paired by seed.

    Args:
        results: As in `report`.
        between: The two sides. Each is the name of a method, a variant's label, or `"KEY=VALUE"`.
        metrics: The keys of the metrics. By default the main ones for attacks or for defenses.
        pool_builds: Whether seeds of different builds may share a mean.
    """
    if isinstance(between, str) or len(between) != 2 or not all(isinstance(side, str) for side in between):
        raise InputError(f"between must be two names, such as ('guard', 'prune'), but it is {between!r}")
    options = {"between": list(between), "metrics": _keys(metrics), "pool_builds": pool_builds}
    with Watcher(False) as watcher:
        return Comparison(_native.compare(watcher, _folders(results), json.dumps(options)))


def audit(
    dataset: DataLike,
    *,
    settings: Mapping[str, Any] | None = None,
    out: PathLike | None = None,
    progress: bool | None = None,
) -> AuditResult:
    """Says whether a graph looks poisoned, towards which class, and where. It reads every label.

    Args:
        dataset, settings, progress: As in `load`.
        out: A folder for `audit.html`, with a picture of each top suspect, and `audit.json`.
    """
    translator = Translator()
    source, columns = translator.dataset(dataset), translator.settings(settings)
    with Watcher(progress) as watcher:
        findings, cleaned = _native.audit(watcher, translator.held, source, columns, out)
    result = AuditResult(findings)
    result.cleaned = Dataset(cleaned)
    return result


def load(
    dataset: DataLike,
    *,
    name: str | None = None,
    settings: Mapping[str, Any] | None = None,
    progress: bool | None = None,
) -> Dataset:
    """Reads and checks a data set. Its edges become undirected, without repeats and self-loops.

    Args:
        dataset: A name from `cdca list`, which is downloaded if need be; a path; PyG's `Data`, or a PyG data set of
            one graph; or a dictionary with `x`, `edge_index` and `y`. Features may be sparse. Masks become the split
            that the setting `split="given"` uses.
        name: What results call it. Data in memory is `"data"` by default.
        settings: `columns.label` chooses the labels, and `columns.drop` leaves features out.
        progress: As in `run`.
    """
    translator = Translator()
    source, columns = translator.dataset(dataset, name), translator.settings(settings)
    with Watcher(progress) as watcher:
        loaded = Dataset(_native.load(watcher, translator.held, source, columns))
    return loaded if name in (None, loaded.name) else load(loaded, name=name)


def _folders(results: PathLike | Sequence[PathLike]) -> list[PathLike]:
    folders = [results] if isinstance(results, str | os.PathLike) else list(results)
    if not folders:
        raise InputError("the list of folders is empty")
    return folders


def _keys(metrics: str | Sequence[str]) -> list[str]:
    return metrics.split(",") if isinstance(metrics, str) else list(metrics)
