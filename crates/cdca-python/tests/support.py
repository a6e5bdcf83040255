"""What the tests share: short runs, the command, and small methods."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

import cdca

BRIEF = {"victim.epochs": 20}


def python(*arguments, **options):
    return subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, **options)


def command_json(arguments):
    """What a command prints with --json. `CDCA_BINARY` names the binary that cargo built, to compare with."""
    program = [os.environ["CDCA_BINARY"]] if "CDCA_BINARY" in os.environ else [sys.executable, "-m", "cdca"]
    return json.loads(subprocess.check_output([*program, *arguments.split(), "--json"]))


def brief_run(dataset="demo", *, attack="sba", settings=None, **options):
    return cdca.run(dataset, attack=attack, settings=BRIEF | (settings or {}), **options)


def metrics(dataset="demo", **options):
    return brief_run(dataset, **options).runs[0]["metrics"]


def leaves(graph, nodes, loudness=5.0):
    """A trigger: one new node at each of `nodes`, with one large feature."""
    rows = np.zeros((len(nodes), graph.num_features))
    rows[:, 0] = loudness
    return cdca.Changes(new_x=rows, new_edges=[nodes, graph.num_nodes + np.arange(len(nodes))])


def leaf_attack(task, loudness=5.0, log=""):
    if log:
        with Path(log).open("a") as file:
            file.write("trained\n")
    hosts = cdca.rng().choice(task.candidates, task.budget, replace=False)
    return cdca.Backdoor(hosts, lambda graph, nodes: leaves(graph, nodes, loudness))


class DropEdges(cdca.Defense):
    def __init__(self, rate=0.5):
        self.kept = 1 - rate

    def defend(self, graph):
        return cdca.Plan(keep_edges=np.random.rand(graph.num_edges) < self.kept)
