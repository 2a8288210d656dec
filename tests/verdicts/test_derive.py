"""The sheet that `derive` writes, as text, Markdown and LaTeX."""

import math
import os
import re
import shutil
import subprocess
import sys

import pytest

import surrogate as sg
from surrogate.theory.derivation import derive

AWKWARD = [
    "sqrt(Max(0, 1 - m))",
    "Max(exp(-m), 2 - m)",
    "Piecewise((1, Eq(m, 0)), (1 - m + sign(m - 2), m < 3), (0, True))",
    "Max(1 - 3*m, 1 - m, 0)",
    "log(1 + exp(-m)) + Max(0, 1 - m)",
    "log(1 + exp(-m)) + 1/(1 + exp(m))",
    "-m**2",
    "5",
]


def said(loss, section):
    return " ".join(str(derive(loss)[section]).split())


def run(*arguments, **environment):
    return subprocess.run(
        [sys.executable, "-m", "surrogate", "derive", *arguments],
        capture_output=True,
        encoding="utf-8",
        env=os.environ | {"PYTHONIOENCODING": "utf-8"} | environment,
        check=False,
    )


@pytest.mark.parametrize("name", sg.CATALOGUE)
def test_nothing_is_unknown_in_the_catalogue(name):
    assert "unknown" not in str(derive(name)).lower()


@pytest.mark.parametrize(
    ("loss", "section", "expected"),
    [
        ("hinge", "subdifferential", "{−1} for m < 1 [−1, 0] for m = 1 {0} for m > 1"),
        ("squared_hinge", "subdifferential", "{2m − 2} for m ≤ 1 {0} for m > 1"),
        ("ramp", "subdifferential", "empty for m = 0"),
        ("sqrt(Max(0, 1 - m))", "subdifferential", "(−∞, 0] for m = 1"),
        ("ramp", "convexity", "φ′(m+) − φ′(m−) 0 −1 1 1 Not convex"),
        ("zero_one", "convexity", "0 φ itself jumps"),
        ("hinge", "conjugate", "u for −1 ≤ u ≤ 0 ∞ otherwise"),
        ("probit", "conjugate", "where φ′(m) = u for u < 0"),
        ("hinge", "prox", "1 for 1 − t ≤ v ≤ 1"),
        ("logistic", "prox", "0 0.4010581375"),  # a = 1/(1 + eᵃ)
        ("dwd", "prox", "the a in (1/2, ∞) with a − t/(4a²) = v"),
        ("focal", "risk", "C(η, a*(η)) for 0 < η < 1"),
        ("smooth_hinge", "minimizer", "(2η − 1)/(1 − η) for 0 < η ≤ 1/2"),
        ("Min((1 - m)**2, 4)", "link", "Scores give probabilities"),
        ("Max(exp(-m), 2 - m)", "psi", "1.146193221·θ"),  # minus the root of e⁻ᵐ = 2 − m
        ("savage", "bound", "R(f) − R* ≤ 2√ε"),
        ("focal", "bound", "R(f) − R* ≤ ψ⁻¹(ε)"),
        ("squared", "risk", "H(η) = 4η"),
        ("hinge", "minimizer", "[−1, 1] for η = 1/2"),
        ("probit", "minimizer", "√2·erfinv(2η − 1)"),
        ("logistic", "link", "η(a) = 1/(1 + e⁻ᵃ)"),
        ("hinge", "link", "Scores do not give probabilities"),
        ("exponential", "psi", "ψ(θ) = 1 − √(1 − θ²) for 0 ≤ θ ≤ 1"),
        ("exp(exp(-m)) - 1", "psi", "1/2 0.1826569689"),  # as labelled in losses.jsonl
        ("unhinged", "psi", "There is none"),
        ("hinge", "bound", "R(f) − R* ≤ ε"),
        ("squared", "bound", "R(f) − R* ≤ √ε"),
        ("logistic", "bound", "R(f) − R* ≤ √(2ε)"),
        ("exponential", "bound", "R(f) − R* ≤ √(2ε − ε²) for ε ≤ 1"),
        ("perceptron", "bound", "Not classification-calibrated"),
    ],
)
def test_what_a_section_says(loss, section, expected):
    assert expected in said(loss, section)


def test_a_parabola_is_lowered_until_it_lies_under_psi():
    """Here ψ = θ − (1 − θ)·atanh(θ). It starts as θ², and then falls below that."""
    psi = [x - (1 - x) * math.atanh(x) - c * x * x for c in (1, 3 / 4) for x in (0.3, 0.5, 0.7)]
    assert max(psi[:3]) < 0 < min(psi[3:])
    assert "ψ(θ) ≥ 3θ²/4 " in said("madaboost", "bound")


def test_sections_render_in_jupyter():
    sheet = derive("hinge")
    assert r"$${\psi}({\theta}) = {\theta}" in sheet["psi"]._repr_latex_()
    markdown = sheet._repr_markdown_()
    assert markdown.count("#### ") == len(sheet) == 10
    prose = "".join(markdown.split("$$")[::2])
    assert not set(prose) & set("*<>$_")
    with pytest.raises(KeyError, match="choose one of"):
        sheet["transform"]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(tmp_path):
    documents = [derive(loss).latex() for loss in [*sg.CATALOGUE, *AWKWARD]]
    assert all(document.isascii() for document in documents)
    preamble = documents[0].partition(r"\begin{document}")[0]
    bodies = (
        d.partition(r"\begin{document}")[2].removesuffix(r"\end{document}") for d in documents
    )
    text = preamble + "\n".join([r"\begin{document}", *bodies, r"\end{document}"])
    (tmp_path / "all.tex").write_text(text)
    command = ["pdflatex", "-halt-on-error", "-draftmode", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout[-1500:]
    overhangs = re.findall(rb"Overfull .hbox \((\d+)", done.stdout)
    assert max(map(int, overhangs), default=0) < 72  # an inch, which the margin has room for


def test_the_command_fits_a_narrow_ascii_terminal():
    done = run("-m + sqrt(1 + m^2)", PYTHONIOENCODING="ascii", COLUMNS="50")
    assert (done.returncode, done.stderr) == (0, "")
    assert "psi(theta) = 1 - sqrt(1 - theta^2)" in done.stdout
    assert "?" not in done.stdout
    assert max(map(len, done.stdout.splitlines())) <= 50


def test_the_command_takes_parameters_only_with_values():
    done = run("c*hinge", "--assume", "c > 0", "--set", "c=3", "--latex")
    assert done.returncode == 0
    assert done.stdout.startswith(r"\documentclass")
    assert r"= 3 {\theta}" in done.stdout
    done = run("c*hinge", "--assume", "c > 0")
    assert (done.returncode, done.stdout) == (2, "")
    assert "--set c=VALUE" in done.stderr
