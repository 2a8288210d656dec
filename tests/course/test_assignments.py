"""The three assignments: right answers pass, and a bug fails exactly its own task."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from surrogate.course import grade, load_assignment
from tests.course.helpers import SANDBOXED, failed, graded

ANSWERS = Path(__file__).with_name("answers")
SUBMISSIONS = Path(__file__).parents[1] / "data" / "submissions"
KEY = json.loads((SUBMISSIONS / "key.json").read_text())
ONLY_AT_EXTREMES = {"wrong_10.py", "wrong_11.py"}


def model(name):
    return (ANSWERS / f"{name.replace('-', '_')}.py").read_text()


def verdict(name, task, source):
    """The verdict on one task, without the time that the others would take."""
    assignment = replace(load_assignment(name))
    assignment.tasks[task] = load_assignment(name).tasks[task]
    return graded(assignment, source).tasks[task]


@pytest.mark.parametrize("file", KEY)
def test_hinge_basics(file):
    (result,) = grade("hinge-basics", SUBMISSIONS / file, sandbox=SANDBOXED)
    wrong = KEY[file]["wrong"]
    assert failed(result) == ([wrong] if wrong else [])
    if wrong:
        task = result.tasks[wrong]
        assert task.score == (task.max_score / 2 if file in ONLY_AT_EXTREMES else 0)
        assert all(f"\n  {row}:" in task.message for row in ("input", "expected", "actual"))


def test_a_crash_is_shown_on_a_short_input():
    outcome = verdict("hinge-basics", "hinge", "import os\ndef hinge(m):\n    os.abort()")
    assert outcome.message.endswith("input:     m = [0.3]")


def test_feedback_does_not_mention_the_options_of_an_audit():
    outcome = verdict("hinge-basics", "hinge", "def hinge(m):\n    return (1 - m).clip(0).sum()")
    assert outcome.message.startswith("hinge returns the sum")
    assert "audit" not in outcome.message


@pytest.mark.parametrize("name", ["train-svm", "theory"])
def test_the_model_solutions_pass(name):
    result = graded(name, model(name))
    assert result.score == 100, result.feedback()


OTHER_METHODS = {
    "averaged subgradient": """
def train_svm(X, y, lam):
    A = y[:, None] * np.column_stack([X, np.ones(len(y))])
    w, mean = np.zeros(A.shape[1]), 0
    for t in range(1, 2001):
        g = lam * np.append(w[:-1], 0) - A[A @ w <= 1].sum(axis=0)
        w = w - g / (np.linalg.norm(g) + 1e-12) / np.sqrt(t)
        mean += (w - mean) * 2 / (t + 1)
    return list(mean[:-1]), mean[-1]
""",
    "constrained solver": """
def train_sparse(X, y, lam):
    from scipy.optimize import minimize
    d = X.shape[1]
    def objective(w):
        return np.logaddexp(0, -y * (X @ (w[:d] - w[d:-1]) + w[-1])).sum() + lam * w[:-1].sum()
    w = minimize(objective, np.zeros(2 * d + 1), bounds=[(0, None)] * 2 * d + [(None, None)]).x
    return w[:d] - w[d:-1], w[-1]
""",
}


@pytest.mark.parametrize("method", OTHER_METHODS)
def test_any_sound_trainer_passes(method):
    source = OTHER_METHODS[method]
    task = source.split()[1].partition("(")[0]
    outcome = verdict("train-svm", task, "import numpy as np" + source)
    assert outcome.passed, outcome.message


@pytest.mark.parametrize(
    ("task", "old", "new"),
    [
        ("train_svm", "-pull.sum()", "lam * beta0 - pull.sum()"),
        ("train_svm", "-pull.sum()", "0.0"),
        ("train_svm", "    best = (np.inf", "    lam *= len(y)\n    best = (np.inf"),
        ("train_svm", "    best = (np.inf", "    lam *= 2\n    best = (np.inf"),
        ("train_svm", "    best = (np.inf", "    lam = 1 / lam\n    best = (np.inf"),
        ("train_svm", "slack > 0", "slack > 1"),
        ("train_svm", "2001", "11"),
        ("train_sparse", "rate * lam", "lam"),
        ("train_sparse", "rate * lam", "rate * lam / 2"),
        (
            "train_sparse",
            "np.sign(v) * np.maximum(np.abs(v) - rate * lam, 0)",
            "v / (1 + rate * lam)",
        ),
        ("train_sparse", "np.sign(v) * ", ""),
        ("train_sparse", "weight.sum()", "(weight.sum() - lam * np.sign(beta0))"),
        ("train_sparse", "    return beta, beta0", "    X *= 2\n    return beta, beta0"),
    ],
)
def test_a_wrong_trainer_fails(task, old, new):
    source = model("train-svm")
    assert source.count(old) == 1
    outcome = verdict("train-svm", task, source.replace(old, new))
    assert not outcome.passed
    assert "input:" in outcome.message


LOWEST = "2*m - 2 if m <= 0 else -1 if m <= 1 else 0"
HIGHEST = "2*m - 2 if m < 0 else -1 if m < 1 else 0"
ROWS = [[0, 0], [0, 0], [0, 1], [1, 2]]


@pytest.mark.parametrize(
    ("task", "answer", "score", "said"),
    [
        (
            "subdifferential",
            ["Piecewise((0, m > 1), (-1, m > 0), (-2(1 − m), True))", HIGHEST],
            20,
            "",
        ),
        ("subdifferential", (LOWEST, f"({HIGHEST}) * (exp(m) * exp(-m))"), 20, ""),
        ("subdifferential", (LOWEST, LOWEST), 10, "m = 0\n  expected:  [-2, -1]"),
        ("subdifferential", (HIGHEST, LOWEST), 10, "at a kink"),
        ("subdifferential", ("-1 if m <= 1 else 0", "-1 if m < 1 else 0"), 0, "m = -1"),
        ("subdifferential", (LOWEST, f"({HIGHEST}) + max(0, m - 12345)"), 0, "not a kink"),
        ("subdifferential", LOWEST, 0, "2 parts"),
        ("bayes_minimizer", "ln(sqrt(η/(1-η)))", 20, ""),
        ("bayes_minimizer", "0.5*log(eta) - 0.5*log(1 - eta)", 20, ""),
        ("bayes_minimizer", "-log(1/eta - 1)/2", 20, ""),
        ("bayes_minimizer", "log(eta^2 / (1 - 2 eta + eta^2)) / 4", 20, ""),
        ("bayes_minimizer", "log(eta / (1 - eta))", 0, "eta = 1/3"),
        ("bayes_minimizer", "2*eta - 1", 0, "eta = 1/3"),
        ("bayes_minimizer", "0.50000001 * log(eta / (1 - eta))", 0, "eta = 1/3"),
        ("bayes_minimizer", "log(eta / (eta - 1)) / 2", 0, "not a real number"),
        ("bayes_minimizer", "__import__('os').getcwd()", 0, "cannot be used"),
        ("bayes_minimizer", "a* = logit(eta)/2", 20, ""),
        ("bayes_minimizer", "exp(exp(exp(exp(1000 eta))))", 0, "too large"),
        ("bayes_minimizer", "sin(exp(exp(exp(90 eta))))", 0, "too hard"),
        ("bayes_minimizer", None, 0, "not a formula"),
        ("design_loss", "(1-m)^2 if abs(1-m) <= 1 else 2*abs(1-m) - 1", 20, ""),
        ("design_loss", "3*log(cosh(1 - m))", 20, ""),
        ("design_loss", "(1 - m)^2", 10, "is Lipschitz"),
        ("design_loss", "abs(1 - m)", 10, "is differentiable"),
        ("design_loss", "2.41 * (sqrt(1 + (1 - m)^2) - 1)", 10, "above the 0/1 loss"),
        ("design_loss", "max(0, 1 - m)", 0, "It is not true"),
        ("design_loss", "log(m)", 0, "cannot be used"),
        ("counterexample", (ROWS[::-1], [1, 1, -1, -1], 1.0, 1.5), 20, ""),
        ("counterexample", ([[-1], [1]], [-1, 1], 1, 4), 0, "(1) at lam = 1 and beta = (1/2)"),
        ("counterexample", (ROWS, [-1, -1, 1, 1], 2, 1), 0, "0 < small < large"),
        ("counterexample", (ROWS, [-1, 1], 1, 2), 0, "cannot be used"),
        ("counterexample", ("ab", None, 1, 2), 0, "cannot be used"),
    ],
)
def test_answers_on_paper(task, answer, score, said):
    outcome = verdict("theory", task, f"def {task}():\n    return {answer!r}")
    assert (outcome.score, outcome.passed) == (score, score == 20), outcome.message
    assert said in outcome.message


def test_a_sympy_expression_is_an_answer():
    source = (
        "from sympy import *\ndef bayes_minimizer():\n    return atanh(2 * Symbol('eta') - 1)\n"
    )
    assert verdict("theory", "bayes_minimizer", source).passed


@pytest.mark.parametrize(
    ("decorators", "body", "score"),
    [
        ("@example(m=1.0)", "assert -1 <= slope(m) <= 1 and (m == 1 or slope(m) == sign(m))", 20),
        ("@example(m=1.0)", "assert slope(m) == sign(m)", 0),
        ("", "assert m == 1 or slope(m) == sign(m)", 10),
        ("", "slope(m)", 0),
        ("", "assert False", 0),
    ],
)
def test_properties(decorators, body, score):
    source = (
        "from hypothesis import example, given, strategies as st\n"
        "def sign(m):\n    return (m > 1) - (m < 1)\n"
        f"@given(m=st.floats(-1000, 1000))\n{decorators}\n"
        f"def subgradient_property(slope, m):\n    {body}\n"
    )
    outcome = verdict("theory", "subgradient_property", source)
    assert (outcome.score, outcome.passed) == (score, score == 20), outcome.message


def test_a_property_that_counts_its_runs_earns_nothing():
    source = (
        "runs = []\ndef subgradient_property(slope):\n    runs.append(1)\n    assert len(runs) <= 4"
    )
    assert verdict("theory", "subgradient_property", source).score == 0
