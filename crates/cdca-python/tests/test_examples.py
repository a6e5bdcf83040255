"""The scripts in examples/python."""

import subprocess
from pathlib import Path

import pytest

from support import python

EXAMPLES = Path(__file__).parents[3] / "examples" / "python"


@pytest.mark.parametrize(("script", "name"), [("attack", "LearnedLeaf"), ("defense", "Misfits"), ("victim", "MyGnn")])
def test_each_kind_of_method_runs(script, name):
    finished = python(EXAMPLES / f"{script}.py")
    assert finished.returncode == 0, finished.stderr
    assert name in finished.stdout and "flip_rate" in finished.stdout


def test_a_short_script_gives_a_table_that_latex_compiles():
    assert len((EXAMPLES / "table.py").read_text().splitlines()) <= 15
    finished = python(EXAMPLES / "table.py", "demo", 1)
    assert finished.returncode == 0, finished.stderr

    preamble = r"\documentclass{article}\usepackage{booktabs,longtable,graphicx}"
    Path("paper.tex").write_text(preamble + r"\begin{document}\input{results/report/tables/ours}\end{document}")
    subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], check=True, capture_output=True)
    text = subprocess.check_output(["pdftotext", "paper.pdf", "-"], text=True)
    assert text.count("Ours") == text.count("RIGBD") == 3 and "precision" in text and "recall" in text
