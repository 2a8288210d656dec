from fractions import Fraction as F

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

import surrogate as sg
from surrogate.fitting.hard_margin import NotSeparableError


def assert_optimal(X, y, fit):
    """The Karush-Kuhn-Tucker conditions, exactly."""
    X, y = np.array(X, dtype=object), np.array(y, dtype=object)
    margins = y * (X @ fit.beta + fit.beta0)
    assert min(margins) == 1
    assert min(fit.alpha) >= 0
    assert not any(fit.alpha * (margins - 1))
    assert fit.alpha @ y == 0
    assert ((fit.alpha * y) @ X).tolist() == fit.beta.tolist()
    assert fit.objective == fit.beta @ fit.beta / 2


def test_the_example_of_the_claims():
    fit = sg.hard_margin([0, 1, 1], [-1, 1, 1], exact=True)
    assert (*fit.beta, fit.beta0, fit.width, fit.unique) == (2, -1, 1, True)


def test_decimals_are_exact():
    fit = sg.hard_margin([0.1, 0.4], ["a", "b"], exact=True)
    assert (*fit.beta, fit.beta0) == (F(20, 3), F(-5, 3))
    assert fit.predict([[0.26], [0.24]]).tolist() == ["b", "a"]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.integers(0, 10**6), st.integers(2, 14), st.integers(1, 6))
def test_optimal_or_not_separable(seed, n, d):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(-2, 3, (n, d)).tolist(), [-1, 1, *rng.choice([-1, 1], n - 2).tolist()]
    rows = np.column_stack([X, np.ones(n)]) * np.array(y)[:, None]
    if linprog(np.zeros(d + 1), -rows, -np.ones(n), bounds=(None, None)).success:
        exact = sg.hard_margin(X, y, exact=True)
        assert_optimal(X, y, exact)
        assert sg.hard_margin(X, y).beta == pytest.approx(exact.beta.astype(float), abs=1e-6)
    else:
        for exact in (True, False):
            with pytest.raises(NotSeparableError, match="not linearly separable"):
                sg.hard_margin(X, y, exact=exact)


@pytest.mark.parametrize("scale", [[1, 1, 1], [1e-6] * 3, [1e6] * 3, [1e-6, 1, 1e6]])
def test_the_gap_holds_at_any_scale(scale):
    X = np.random.default_rng(0).integers(-50, 50, (60, 3))
    X, y = X * scale, np.where(X.sum(axis=1) > 0, 1, -1)
    fit, optimum = sg.hard_margin(X, y), sg.hard_margin(X, y, exact=True).objective
    assert fit.gap <= 1e-8 * fit.objective
    assert -1e-12 * optimum <= fit.objective - optimum <= fit.gap + 1e-12 * optimum
    assert (y * fit.decision_function(X)).min() == pytest.approx(1, abs=1e-9)


@pytest.mark.parametrize("shape", [(3000, 10), (50, 500)])
def test_data_past_the_exact_limit(shape):
    X = np.random.default_rng(0).normal(size=shape)
    y = np.sign(X[:, 0])
    fit = sg.hard_margin(X, y)
    assert fit.margins.min() == pytest.approx(1)
    assert fit.alpha.sum() == pytest.approx(2 * fit.objective)
    assert (fit.alpha * y) @ X == pytest.approx(fit.beta, abs=1e-6 * fit.alpha.sum())
    with pytest.raises(NotSeparableError):
        sg.hard_margin(np.vstack([X, X[0]]), np.append(y, -y[0]))
    with pytest.raises(sg.SurrogateError, match="limit for exact=True"):
        sg.hard_margin(X, y, exact=True)


def test_the_refusal_names_rows_that_cannot_be_separated():
    with pytest.raises(NotSeparableError, match=r"rows \[0, 1, 2\]"):
        sg.hard_margin([[0, 0], [1, 0], [3, 0], [0, 5]], [1, -1, 1, 1])
