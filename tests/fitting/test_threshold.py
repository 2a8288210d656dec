from fractions import Fraction as F

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import surrogate as sg

QUADRATIC = ["hinge", "squared", "squared_hinge", "abs(1 - m)", "max(0, 1 - m, 1 - 3*m)"]


def data(seed, scales=(1,)):
    rng = np.random.default_rng(seed)
    n, d = rng.integers(2, 10), rng.integers(1, 4)
    X = rng.integers(-3, 4, (n, d)) * rng.choice(scales, d)
    return X, np.array([-1, 1, *rng.choice([-1, 1], n - 2)]), rng.choice([1, 1, 1, 2], n)


@pytest.mark.parametrize("loss", QUADRATIC)
@settings(derandomize=True, max_examples=40, deadline=None)
@given(seed=st.integers(0, 10**6))
def test_zero_is_optimal_from_exactly_there(loss, seed):
    X, y, w = data(seed)
    lam = sg.lambda_max(X, y, loss, sample_weight=w, exact=True)
    at, above, below = (
        sg.fit(X, y, loss, "l1", value, sample_weight=w, exact=True)
        for value in (lam, lam + F(1, 10**30), lam * (1 - F(1, 10**30)))
    )
    assert above.unique_beta
    assert not any(above.beta)
    assert at.objective == above.objective
    assert lam == 0 or below.objective < above.objective


@pytest.mark.parametrize("loss", QUADRATIC)
@settings(derandomize=True, max_examples=40, deadline=None)
@given(seed=st.integers(0, 10**6))
def test_floats_agree_with_rationals_at_any_scale(loss, seed):
    X, y, w = data(seed, scales=(2.0**-20, 1, 2.0**20))
    exact = sg.lambda_max(np.vectorize(F)(X), y, loss, sample_weight=w, exact=True)
    found = sg.lambda_max(X, y, loss, sample_weight=w)
    assert found == pytest.approx(float(exact), rel=1e-9, abs=1e-14 * np.abs(X).max())


@pytest.mark.parametrize(
    ("loss", "factor"), [("squared", 4), ("squared_hinge", 4), ("logistic", 1)]
)
@pytest.mark.parametrize("seed", range(5))
def test_closed_forms(loss, factor, seed):
    X, y, _ = data(seed)
    difference = np.abs(X[y > 0].mean(axis=0) - X[y < 0].mean(axis=0)).max()
    expected = factor * np.sum(y > 0) * np.sum(y < 0) / len(y) * difference
    assert sg.lambda_max(X, y, loss) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("loss", ["exp(-m)", "max(0, 1 - m) + exp(-m)/50", "max(0, sqrt(2) - m)"])
def test_other_losses_on_both_sides_of_the_threshold(loss):
    rng = np.random.default_rng(1)
    y = np.repeat([-1, 1], [8, 22])
    X = rng.normal(size=(30, 3)) + y[:, None]
    lam = sg.lambda_max(X, y, loss)
    assert not sg.fit(X, y, loss, "l1", lam * 1.001).beta.any()
    assert sg.fit(X, y, loss, "l1", lam * 0.99).beta.any()


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize(
    ("X", "y", "loss", "expected"),
    [
        ([0, 1, 3], [1, -1, 1], "hinge", 0),
        ([-1, 1], [-1, 1], "hinge", 2),
        ([4, 4, 4], [1, -1, 1], "hinge", 0),
        ([0, 1, 3], [1, -1, 1], "5", 0),
    ],
)
def test_known_values(X, y, loss, expected, exact):
    assert sg.lambda_max(X, y, loss, exact=exact) == expected


def test_refusals():
    with pytest.raises(sg.SurrogateError, match="convex"):
        sg.lambda_max([0, 1], [0, 1], "zero_one")
    with pytest.raises(sg.SurrogateError, match="quadratic pieces"):
        sg.lambda_max([0, 1], [0, 1], "logistic", exact=True)
