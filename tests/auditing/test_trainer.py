"""Trainers, written here with SciPy's general optimisers and with plain subgradient steps."""

import numpy as np
import pytest
from scipy import optimize

import surrogate as sg
from tests.auditing.zoo_objectives import slope, value


def logistic_trainer(weight=lambda lam, n: lam, intercept=1, on_intercept=0):
    def train(X, y, lam):
        def objective(w):
            losses = np.logaddexp(0, -y * (X @ w[:-1] + intercept * w[-1]))
            return losses.sum() + weight(lam, len(y)) / 2 * (
                w[:-1] @ w[:-1] + on_intercept * w[-1] ** 2
            )

        w = optimize.minimize(objective, np.zeros(X.shape[1] + 1)).x
        return w[:-1], w[-1]

    return train


def descent(steps):
    def train(X, y, lam):
        best = w = np.zeros(X.shape[1] + 1)
        for k in range(1, steps + 1):
            g = np.append(*slope(X, y, w[:-1], w[-1], lam))
            w = w - g / (np.linalg.norm(g) + 1e-12) / k**0.6
            best = min(best, w, key=lambda x: value(X, y, x[:-1], x[-1], lam))
        return best[:-1], best[-1]

    return train


def test_any_sound_method_passes():
    assert sg.audit_trainer(logistic_trainer(), "logistic", rtol=1e-6).findings == []
    assert sg.audit_trainer(descent(2000), "hinge").findings == []


@pytest.mark.parametrize(
    ("train", "kind"),
    [
        (logistic_trainer(weight=lambda lam, n: 1 / lam), "c-for-lambda"),
        (logistic_trainer(weight=lambda lam, n: n * lam), "reduction"),
        (logistic_trainer(weight=lambda lam, n: 2 * lam), "missing-half"),
        (logistic_trainer(on_intercept=1), "penalised-intercept"),
        (logistic_trainer(intercept=0), "missing-intercept"),
        (descent(1), "not-optimal"),
        (lambda X, y, lam: (np.full(X.shape[1], np.nan), 0), "nan"),
        (lambda X, y, lam: (np.full(X.shape[1], 1e200), 0), "not-optimal"),
        (lambda X, y, lam: np.zeros(X.shape[1]), "wrong-type"),
    ],
)
def test_a_trainer_of_another_objective_is_named(train, kind):
    assert sg.audit_trainer(train, "logistic", max_findings=1).findings[0].kind == kind


@pytest.mark.parametrize(("beta", "ok"), [(1.0, True), (1.004, True), (1.006, False)])
def test_the_tolerance_is_on_the_objective(beta, ok):
    # The least objective is 1/2, at beta = 1, and beyond that it is beta²/2.
    problem = ([[1], [-1]], [1, -1], 1)
    assert sg.audit_trainer(lambda X, y, lam: ([beta], 0), problems=[problem]).ok == ok


def test_any_of_several_minimisers_passes():
    twins = ([[1, 1], [-1, -1]], [1, -1], 1)
    assert sg.audit_trainer(lambda *_: ([0.2, 0.8], 0), penalty="l1", problems=[twins]).ok


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"loss": "ramp"}, "convex"),
        ({"problems": []}, "empty"),
        ({"problems": [([[1], [2]], [0, 1], 1)]}, r"problems\[0\]"),
        ({"problems": [([[1], [2]], [-1, 1])]}, r"problems\[0\]"),
    ],
)
def test_bad_input_is_refused(options, words):
    with pytest.raises(sg.SurrogateError, match=words):
        sg.audit_trainer(descent(1), **options)
