"""The built-in methods from Python, against the command."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

import cdca
from support import BRIEF, brief_run, command_json, python

LONG_RUN = {"attack": "gta", "attack.rounds": 100_000}


def without_times(result):
    return {**result, "build": None, "runs": [run | {"seconds": None} for run in result["runs"]]}


def test_a_run_is_the_commands_run():
    result = brief_run(attack="ugba", defense="prune", victim="sage", seed=3, seeds=2, settings={"attack.rounds": 10})
    flags = "--attack ugba --defense prune --victim sage --seed 3 --seeds 2"
    printed = command_json(f"run {flags} --set attack.rounds=10 --set victim.epochs=20")
    assert without_times(result.to_dict()) == without_times(printed)
    assert (result.runs[1]["seed"], result.summary, result.config) == (4, printed["summary"], printed["config"])
    assert "seeds 3 to 4" in str(result)

    frame = result.to_pandas()
    assert list(frame["ca"]) == [run["metrics"]["ca"] for run in printed["runs"]]
    assert list(frame.loc[0, ["attack", "attack.rounds", "seed"]]) == ["ugba", 10, 3]


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({"attack": "ugbaa"}, ["--attack", "ugbaa"]),
        ({"dataset": "no/such/folder"}, ["--dataset", "no/such/folder"]),
        ({"settings": {"attack.budget": 0}}, ["--set", "attack.budget=0"]),
        ({"settings": {"attack.bugdet": 1}}, ["--set", "attack.bugdet=1"]),
    ],
)
def test_bad_input_has_the_commands_message(options, flags):
    with pytest.raises(cdca.InputError) as raised:
        cdca.run(**options)
    printed = python("-m", "cdca", "run", *flags)
    assert (printed.returncode, printed.stderr) == (2, f"error: {raised.value}\n")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cdca.run(settings={"attack.beta": object()}), "attack.beta must be a boolean, a number"),
        (lambda: cdca.run(seed=-1), "seed cannot be -1"),
        (lambda: cdca.run(3), "must be a name, a path"),
        (lambda: cdca.run(defense=3), "subclass of cdca.Defense"),
        (lambda: cdca.sweep({"grid": {"defense": "prune"}}), "must be a list"),
        (lambda: cdca.sweep({"seeds": 1}, shard="3/2"), "I/N"),
        (lambda: cdca.sweep({"seeds": 1}, jobs=0), "at least 1"),
        (lambda: cdca.report("nowhere"), "nowhere"),
        (lambda: cdca.report("nowhere", spread="sd"), "`interval` or `std`"),
        (lambda: cdca.compare("nowhere", "guard"), "two names"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(cdca.InputError, match=message):
        call()


def test_a_sweep_resumes_and_is_reported_and_compared():
    Path("grid.toml").write_text("attack = 'sba'\nseeds = 2\nvictim.epochs = 20\ngrid.defense = ['none', 'prune']")
    assert python("-m", "cdca", "sweep", "grid.toml").returncode == 0
    result = cdca.sweep({"attack": "sba", "seeds": 3, **BRIEF, "grid": {"defense": ("none", "prune")}})
    assert (result.ran, result.reused, len(result.to_pandas())) == (2, 4, 6)
    assert (cdca.sweep("grid.toml").ran, len(cdca.sweep("grid.toml").runs)) == (0, 4)

    compared = cdca.compare(result, between=("prune", "none"), metrics="ca")
    assert compared.to_dict() == command_json("compare results --between prune none --metric ca")
    page = cdca.report(result, title="Mine", names={"prune": "Pruned"}, spread="std")
    assert page == Path("results/report/report.html") and "Pruned" in page.read_text()


def test_an_audit_is_the_commands_audit():
    assert (
        python("-m", "cdca", "export", "--attack", "gta", "--set", "attack.rounds=40", "--out", "out").returncode == 0
    )
    found = cdca.audit(Path("out/train.npz"), out="audit")
    assert found.to_dict() == command_json("audit out/train.npz") == json.loads(Path("audit/audit.json").read_text())
    assert found.verdict == "suspicious"
    poisoned = cdca.load("out/train.npz")
    assert cdca.audit(poisoned.to_pyg()).suspects == found.suspects
    assert (found.cleaned.y != poisoned.y).sum() == found.to_pandas()["flagged"].sum() > 0


@pytest.mark.parametrize("call", [lambda: cdca.run(settings=LONG_RUN), lambda: cdca.sweep(LONG_RUN)])
def test_other_threads_run_and_ctrl_c_stops_the_work(call):
    sent = []

    def interrupt():
        time.sleep(1)
        sent.append(time.monotonic())
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        call()
    assert time.monotonic() - sent[0] < 1

    time.sleep(0.5)
    busy = time.process_time()
    time.sleep(0.5)
    assert time.process_time() - busy < 0.1
    assert not list(Path().glob("results/failures/*"))


def test_ctrl_c_ends_the_command():
    arguments = [sys.executable, "-m", "cdca", "sweep", "long.toml"]
    Path("long.toml").write_text("attack = { name = 'gta', rounds = 100000 }")
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as command:
        assert "cells to run" in command.stderr.readline()
        command.send_signal(signal.SIGINT)
        assert command.wait(5) == -signal.SIGINT


def test_progress_shows_in_a_notebook_and_not_in_a_pipe(capsys, monkeypatch):
    options = {"attack": "gta", "settings": {"attack.rounds": 400}}
    cdca.run(**options)
    assert capsys.readouterr().err == ""
    monkeypatch.setitem(sys.modules, "ipykernel", sys)
    cdca.run(**options)
    shown = capsys.readouterr().err
    assert "\rseed 0: " in shown and "/400" in shown and shown.endswith(" \r")


def test_built_in_methods_import_no_library():
    code = "import cdca, sys; cdca.run(attack='none'); print({'numpy', 'torch', 'pandas'} & set(sys.modules))"
    assert python("-c", code).stdout == "set()\n"
