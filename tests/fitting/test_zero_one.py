"""best_zero_one against a brute force that shares nothing with it."""

from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest
import z3
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

from surrogate import SurrogateError, best_zero_one
from surrogate.fitting import zero_one_search
from surrogate.fitting.zero_one import MOST_POINTS


def margins(X, y, fit):
    return [
        label * (sum(Fraction(str(x)) * b for x, b in zip(row, fit.beta, strict=True)) + fit.beta0)
        for row, label in zip(X, y, strict=True)
    ]


def some_classifier_errs_at_most(count, X, y):
    """Decided by z3, in exact arithmetic."""
    w = z3.Reals(" ".join(f"w{j}" for j in range(len(X[0]) + 1)))
    wrong = [
        int(label)
        * (sum(z3.RealVal(Fraction(str(x))) * b for x, b in zip(row, w, strict=False)) + w[-1])
        < 1
        for row, label in zip(X, y, strict=True)
    ]
    solver = z3.Solver()
    solver.add(z3.AtMost(*wrong, count))
    return solver.check() == z3.sat


def fewest_by_dropping_rows(X, y):
    rows = np.column_stack([X, np.ones(len(y))]) * np.array(y)[:, None]
    for count in range(len(y)):
        for kept in combinations(rows, len(y) - count):
            cost, ones = np.zeros(rows.shape[1]), np.ones(len(kept))
            if linprog(cost, -np.array(kept), -ones, bounds=(None, None)).success:
                return count
    raise AssertionError


def assert_best(X, y):
    fit = best_zero_one(X, y)
    found = margins(X, y, fit)
    assert 0 not in found
    assert fit.mistakes.tolist() == [i for i, m in enumerate(found) if m < 0]
    assert np.count_nonzero(fit.predict(X) != y) == fit.errors
    assert fit.errors == 0 or not some_classifier_errs_at_most(fit.errors - 1, X, y)
    return fit


@st.composite
def degenerate(draw):
    d, n = draw(st.integers(1, 5)), draw(st.integers(2, 14))
    entries = st.sampled_from(draw(st.sampled_from([(0, 1), (-1, 0, 1), (0, 0.1, 0.2, 0.3, 0.7)])))
    X = draw(st.lists(st.lists(entries, min_size=d, max_size=d), min_size=n, max_size=n))
    return X, [-1, 1, *draw(st.lists(st.sampled_from([-1, 1]), min_size=n - 2, max_size=n - 2))]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(degenerate())
def test_no_classifier_does_better_on_degenerate_data(data):
    assert_best(*data)


@pytest.mark.parametrize("seed", range(40))
def test_no_classifier_does_better_on_crowded_grids(seed):
    rng = np.random.default_rng(seed)
    d = 2 + seed % 3
    X = rng.integers(0, 3, (16, d)) * 10.0 ** rng.choice([-6, 0, 6], d)
    assert_best(X.tolist(), [-1, 1, *rng.choice([-1, 1], 14).tolist()])


@pytest.mark.parametrize("seed", range(6))
def test_agrees_with_dropping_rows_until_the_rest_separate(seed):
    X = np.random.default_rng(seed).integers(-1, 2, (7, 2))
    y = [1, -1, 1, -1, 1, -1, 1]
    assert best_zero_one(X, y).errors == fewest_by_dropping_rows(X, y)


@pytest.mark.parametrize("seed", range(8))
def test_screening_in_floats_changes_no_count(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 6, (40, 2 + seed % 2)) * 0.1  # 0.30000000000000004 is nearly collinear.
    y = rng.choice([-1, 1], 40)
    screened = best_zero_one(X, y).errors
    monkeypatch.setattr(zero_one_search, "_ceilings", lambda U, gain, rows: np.abs(gain).sum())
    assert best_zero_one(X, y).errors == screened


@pytest.mark.parametrize(
    ("X", "y", "errors"),
    [
        ([[0], [1], [3]], [1, -1, 1], 1),
        ([[0, 0], [1, 1], [3, 9]], [1, -1, 1], 0),
        ([[0], [1], [2], [3]], [-1, 1, -1, 1], 1),
        ([[0, 0], [1, 1], [0, 1], [1, 0]], [1, 1, -1, -1], 1),
        ([[5, 5]] * 5, [1, 1, -1, -1, -1], 2),
        ([[0], [0]], [1, -1], 1),
        ([[0.1, 0.1], [0.2, 0.3], [0.3, 0.5]], [1, -1, 1], 1),
        ([[0.1, 0.1], [0.2, 0.2], [0.3, 0.1 + 0.2]], [1, -1, 1], 0),
        ([[10**30], [10**30 + 1], [10**30 + 2]], [-1, 1, 1], 0),
        ([[1e-300], [2e-300], [1e99], [-1e99]], [-1, 1, 1, 1], 1),
    ],
)
def test_known_counts(X, y, errors):
    assert assert_best(X, y).errors == errors


def test_parity_of_four_bits():
    X = [list(bits) for bits in product([0, 1], repeat=4)]
    assert assert_best(X, [(-1) ** sum(bits) for bits in X]).errors == 5


def test_the_classifier_attains_the_count_in_floats_too():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 2)) * [1e-6, 1e6] + [1, 0]
    y = rng.choice([-1, 1], 300)
    fit = best_zero_one(X, y)
    assert np.count_nonzero(y * (X @ fit.beta.astype(float) + fit.beta0) <= 0) == fit.errors


def test_labels_may_be_text():
    fit = best_zero_one([0, 1, 2, 3, 4], ["no", "no", "yes", "yes", "yes"])
    assert fit.predict([[-5], [9]]).tolist() == ["no", "yes"]


def test_separable_data_may_be_large():
    X = np.random.default_rng(0).normal(size=(400, 20))
    assert best_zero_one(X, X[:, 0] > X[:, 1]).errors == 0


def test_the_limit_counts_distinct_points_and_the_dimension_that_they_span():
    t = np.arange(3000) % 100
    X = np.outer(t, np.arange(12))
    assert best_zero_one(X, (t > 50) | (t == 3)).errors == 30


@pytest.mark.parametrize("shape", [(MOST_POINTS[3] + 1, 3), (200, 10), (2000, 50), (50_000, 50)])
def test_large_data_are_refused(shape):
    rng = np.random.default_rng(0)
    with pytest.raises(SurrogateError, match=r"best_zero_one.*use fewer rows"):
        best_zero_one(rng.normal(size=shape), rng.choice([-1, 1], shape[0]))
