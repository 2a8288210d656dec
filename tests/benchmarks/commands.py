"""Each command against `import sympy`, and how a report's cost grows with a formula's pieces.

Run with `python -m tests.benchmarks.commands`.
"""

import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import surrogate as sg
from tests.benchmarks.reports import cold

SURROGATE = Path(sys.executable).with_name("surrogate")
COMMANDS = [
    "--help",
    "check logistic",
    "check hinje",
    "check logistic --certificate proof.json",
    "verify proof.json",
    "check a*hinge --assume a>0",
    "check logistic --plot loss.png",
    "check logistic --html loss.html",
    "derive logistic",
    "audit mine.py:hinge --loss hinge",
    "assignment list",
]
MINE = "import numpy as np\ndef hinge(m): return np.maximum(0, 1 - m)\n"


def seconds(command, folder):
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, capture_output=True)
    return time.perf_counter() - start


def time_commands(folder):
    Path(folder, "mine.py").write_text(MINE)
    for command in COMMANDS:
        runs = [[SURROGATE, *command.split()], [sys.executable, "-c", "import sympy"]]
        pairs = [[seconds(run, folder) for run in runs] for _ in range(7)]
        ours, theirs = map(statistics.median, zip(*pairs, strict=True))
        print(f"{command:42}{ours:5.2f} s {ours / theirs:5.2f}× import sympy ({theirs:.2f} s)")


def time_pieces():
    def report(formula):
        return [verdict.status for verdict in sg.check(formula).values()]

    for pieces in (5, 50, 500):
        formula = " + ".join(f"max(0, {k}/7 - m)^2/{k}" for k in range(1, pieces))
        taken, statuses = cold(report, formula)
        tracemalloc.start()
        cold(report, formula)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"{pieces:3} pieces: {taken:.3f} s, {peak / 1e6:.1f} MB, ", end="")
        print(f"{statuses.count('unknown')} unknown")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        time_commands(folder)
    sg.check("exp(-3*m) + max(0, 2 - m)").to_dict()  # Imports are paid for once.
    time_pieces()
