"""Your defense beside three others against three attacks, as results/report/tables/ours.tex."""

import sys

from defense import Misfits

import cdca

dataset, seeds = (sys.argv[1], int(sys.argv[2])) if sys.argv[1:] else ("cora", 5)
grid = {"attack": ["gta", "ugba", "cdca"], "defense": ["prune", "rigbd", "guard", Misfits()]}
results = cdca.sweep({"name": "ours", "dataset": dataset, "seeds": seeds, "grid": grid})
metrics = ["target_accuracy", "ca", "edge_precision", "edge_recall", "host_precision", "host_recall"]
names = {"Misfits": "Ours", "prune": "Prune", "guard": "Guard"}
names |= {name: name.upper() for name in ["gta", "ugba", "cdca", "rigbd"]}
print(cdca.report(results, title="Defenses against three attacks", metrics=metrics, names=names, spread="std"))
