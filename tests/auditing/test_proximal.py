"""Proximal maps other than the soft threshold, which test_answers.py covers."""

import numpy as np
import pytest
from scipy import optimize, special

import surrogate as sg
from tests.auditing.zoo import soft


def of_hinge(v, t):
    return np.minimum(v + t, np.maximum(v, 1))


def of_logistic(v, t):
    def root(x):
        return optimize.brentq(
            lambda a: a - x - t * special.expit(-a), x - 1, x + t + 1, maxiter=999
        )

    points, positions = np.unique(v, return_inverse=True)
    return np.array([root(x) for x in points])[positions]


def of_ramp(order):
    def best_candidate(v, t):
        a = np.array([np.minimum(v, 0), np.clip(v + t, 0, 1), np.maximum(v, 1)])[::order]
        return np.choose(np.argmin(t * np.clip(1 - a, 0, 1) + (a - v) ** 2 / 2, axis=0), a)

    return best_candidate


@pytest.mark.parametrize(
    ("function", "of", "dtype"),
    [
        (soft, sg.L1, "float32"),
        (soft, "abs(m)", "float64"),
        (lambda v, t: v / (1 + t), "l2", "float64"),
        (of_hinge, "hinge", "float64"),
        (of_hinge, "hinge", "float32"),
        (of_logistic, "logistic", "float64"),
        (of_ramp(1), "ramp", "float64"),
        (of_ramp(-1), "ramp", "float64"),
    ],
)
def test_a_right_map_passes_however_it_breaks_ties(function, of, dtype):
    assert sg.audit_prox(function, of, dtype=dtype).findings == []


@pytest.mark.parametrize(
    ("function", "of", "kind"),
    [
        (lambda v, t: v / (1 + 2 * t), "l2", "missing-half"),
        (lambda v, t: np.where(v < 1, v + t, v), "hinge", "wrong-value"),
        (lambda v, t: of_hinge(v, t) + 1e-7, "hinge", "wrong-value"),
        (lambda v, t: v + t * special.expit(-v), "logistic", "wrong-value"),
        (of_hinge, "ramp", "wrong-value"),
    ],
)
def test_a_wrong_map_is_found(function, of, kind):
    assert sg.audit_prox(function, of).findings[0].kind == kind
