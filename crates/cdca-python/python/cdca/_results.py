"""What the calls return. Each prints as the command's own text, and has the keys of its JSON as attributes."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from ._graph import Dataset

if TYPE_CHECKING:
    from pandas import DataFrame

Json = dict[str, Any]


class _Result:
    def __init__(self, text: str) -> None:
        self._json: Json = json.loads(text)
        self._text: str = self._json.pop("text")
        vars(self).update(self._json)

    def to_dict(self) -> Json:
        """The same as plain dictionaries and lists."""
        return self._json

    def __repr__(self) -> str:
        return self._text


class RunResult(_Result):
    """The seeds of one config, as `cdca run --json` prints them. Rates are in percent, and `None` over no nodes.

    Attributes:
        runs: For each seed, its `seed`, `metrics` and `seconds`, and what they were measured on.
        summary: For each metric, its `mean`, `std`, `ci95` and `n` over the seeds.
        config: Every setting with the value that was used.
        caveat: Why the result shows nothing, if it does not.
    """

    runs: list[Json]
    summary: dict[str, Json]
    config: Json
    caveat: str | None
    title: str
    description: Json
    data: Json
    synthetic: bool
    build: str

    def to_pandas(self) -> DataFrame:
        """A row for each seed: its data, methods, changed settings and metrics."""
        return _frame([self._json | run for run in self.runs])


class SweepResult(_Result):
    """The cells of a sweep. A cell is one seed of one config.

    Attributes:
        out: The folder of results, for `report` and `compare`.
        runs: Each cell that has a result: its `sweep`, `label`, `axes`, `seed`, `config`, `metrics` and `caveat`.
        ran, reused: How many distinct cells this call ran, and how many it found in `out`.
        failures: For each cell that failed, the `cell` in words and the `reason`, with any traceback.
    """

    out: Path
    runs: list[Json]
    ran: int
    reused: int
    failures: list[dict[str, str]]
    shortfall: str | None

    def __fspath__(self) -> str:
        return str(self.out)

    def to_pandas(self) -> DataFrame:
        """A row for each cell that has a result: its data, methods, changed settings and metrics."""
        return _frame(self.runs)


class Comparison(_Result):
    """Differences paired by seed, as `cdca compare --json` prints them.

    Attributes:
        differences: For each pair of configs and each metric, `mean_a`, `mean_b`, `difference` and `significant`.
        notes: What was left out, shows nothing or comes from different builds.
    """

    between: list[str]
    differences: list[Json]
    notes: list[str]

    def to_pandas(self) -> DataFrame:
        """A row for each of `differences`."""
        import pandas

        return pandas.json_normalize(self.differences)


class AuditResult(_Result):
    """The findings of an audit, as `cdca audit --json` prints them.

    Attributes:
        verdict: Whether the graph looks poisoned.
        target_class: The class that the backdoor leads to, in a suspicious graph.
        suspects: For each, its `node`, `label`, `score`, `trigger` and `reasons`, and whether it is `flagged`.
        cleaned: The data set without the flagged labels and their triggers' edges.
    """

    verdict: Literal["clean", "inconclusive", "suspicious"]
    target_class: int | str | None
    suspects: list[Json]
    backdoors: list[Json]
    doubts: list[Json]
    evidence: float
    evidence_needed: float
    cleaned: Dataset

    def to_pandas(self) -> DataFrame:
        """A row for each suspect."""
        import pandas

        return pandas.DataFrame(self.suspects)


def _frame(runs: list[Json]) -> DataFrame:
    import pandas

    changed = sorted({key for run in runs for key in (*run["description"]["departures"], *run.get("axes", ()))})
    rows = []
    for run in runs:
        row: Json = {key: run[key] for key in ("sweep", "label") if key in run}
        row |= {"dataset": run["data"]["name"], "synthetic": run["data"]["synthetic"]}
        row |= {role: run["config"][role]["name"] for role in ("attack", "defense", "victim")}
        row |= {key: _setting(run["config"], key) for key in changed if key not in row}
        metrics = {key: float("nan") if value is None else value for key, value in run["metrics"].items()}
        rows.append(row | {"seed": run["seed"], **metrics, "caveat": run["caveat"]})
    return pandas.DataFrame(rows)


def _setting(config: Any, key: str) -> Any:
    for part in key.split("."):
        config = config.get(part) if isinstance(config, dict) else None
    return config
