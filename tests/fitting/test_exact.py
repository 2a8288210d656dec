"""Exact fits, checked by z3 against the optimality conditions written out afresh."""

import json
from fractions import Fraction as F
from pathlib import Path

import numpy as np
import pytest
import sympy
import z3
from hypothesis import given, settings
from hypothesis import strategies as st

import surrogate as sg
from surrogate.fitting import exact

HUBER = "Piecewise((-4*m, m < -1), ((1 - m)**2, m < 1), (0, True))"

# loss -> the ends of its subdifferential at a z3 margin, written by hand.
SLOPES = {
    "hinge": lambda m: (z3.If(m <= 1, -1, 0), z3.If(m < 1, -1, 0)),
    "squared": lambda m: (2 * (m - 1),) * 2,
    "squared_hinge": lambda m: (z3.If(m < 1, 2 * (m - 1), 0),) * 2,
    HUBER: lambda m: (z3.If(m < -1, -4, z3.If(m < 1, 2 * (m - 1), 0)),) * 2,
    "max(0, -m)": lambda m: (z3.If(m <= 0, -1, 0), z3.If(m < 0, -1, 0)),
    "max(1 - m, 0, (m - 2)/2)": lambda m: (
        z3.If(m <= 1, -1, z3.If(m <= 2, 0, z3.Q(1, 2))),
        z3.If(m < 1, -1, z3.If(m < 2, 0, z3.Q(1, 2))),
    ),
    "max(0, 1 - m) + max(0, -m)**2": lambda m: (
        z3.If(m < 0, 2 * m - 1, z3.If(m <= 1, -1, 0)),
        z3.If(m < 0, 2 * m - 1, z3.If(m < 1, -1, 0)),
    ),
}


def fit(X, y, loss, penalty, lam, sample_weight=None):
    return sg.fit(X, y, loss, penalty, lam, sample_weight=sample_weight, exact=True)


def signs(text):
    return [1 if sign == "+" else -1 for sign in text]


def fractions(text):
    return [F(word) for word in text.split()]


def optimality(X, y, loss, l1, l2, weights, alpha):
    """Conditions on (β, β0) that hold at every minimiser and nowhere else, if alpha is right."""
    real = z3.RealVal
    *beta, beta0 = z = [z3.Real(f"z{j}") for j in range(len(X[0]) + 1)]
    solver = z3.Solver()
    for row, label, weight, a in zip(X, y, weights, alpha, strict=True):
        score = sum(real(x) * b for x, b in zip(row, beta, strict=True)) + beta0
        lo, hi = SLOPES[loss](label * score)
        solver.add(real(weight) * lo <= real(-a), real(-a) <= real(weight) * hi)
    for j, b in enumerate(beta):
        pull = real(sum(a * label * row[j] for a, label, row in zip(alpha, y, X, strict=True)))
        rest = pull - real(l2) * b
        solver.add(z3.If(b > 0, 1, -1) * real(l1) <= rest, rest <= z3.If(b < 0, -1, 1) * real(l1))
    assert sum(a * label for a, label in zip(alpha, y, strict=True)) == 0
    return solver, z


@st.composite
def problems(draw):
    n, d = draw(st.integers(2, 7)), draw(st.integers(1, 4))
    entries = st.sampled_from([F(0), F(1), F(-1), F(2), F(1, 3)])
    X = draw(st.lists(st.lists(entries, min_size=d, max_size=d), min_size=n, max_size=n))
    scale = draw(st.sampled_from([1, 1, 10**6, F(1, 10**6)]))
    rest = {"min_size": n - 2, "max_size": n - 2}
    y = [-1, 1, *draw(st.lists(st.sampled_from([-1, 1]), **rest))]
    weights = [1, 1, *draw(st.lists(st.sampled_from([1, 1, 0, F(5, 2)]), **rest))]
    l1, l2 = (draw(st.sampled_from([0, 0, F(1, 2), 1, 2])) for _ in range(2))
    return [[row[0] * scale, *row[1:]] for row in X], y, weights, l1, l2


@pytest.mark.parametrize("loss", SLOPES)
@settings(derandomize=True, max_examples=60, deadline=None)
@given(problem=problems())
def test_optimal_and_unique_exactly_when_it_says(loss, problem):
    X, y, weights, l1, l2 = problem
    found = fit(X, y, loss, "l1+l2", (l1, l2), weights)
    solver, z = optimality(X, y, loss, l1, l2, weights, found.alpha)
    same = [v == z3.RealVal(w) for v, w in zip(z, [*found.beta, found.beta0], strict=True)]
    assert solver.check(*same) == z3.sat
    assert found.unique == (solver.check(z3.Not(z3.And(same))) == z3.unsat)
    assert found.unique_beta == (solver.check(z3.Not(z3.And(same[:-1]))) == z3.unsat)
    if not l2:
        kept = sympy.Matrix([[*row, 1] for row, w in zip(X, weights, strict=True) if w])
        assert np.count_nonzero(found.beta) <= kept.rank() - 1


@pytest.mark.parametrize(
    ("X", "y", "loss", "penalty", "lam", "expected"),
    [
        ([0, 2, 3], "-++", "hinge", "l2", 1, "1 -1"),
        ([0, 1, 1], "-++", "hinge", "l2", 2, "1/2 1/2"),
        ([[0, 0], [0, 0], [0, 1], [1, 2]], "--++", "hinge", "l2", 1, "0 1 -1"),
        ([[0, 0], [0, 0], [0, 1], [1, 2]], "--++", "hinge", "l2", 2, "1/5 9/10 -1"),
        ([0, 0, 2], "--+", "hinge", "l2", 1, "1 -1"),
        ([0, 0, 2], "--+", "squared", "l2", 1, "16/19 -17/19"),
        ([0, 0, 2, 7], "--++", "hinge", "l2", 1, "1 -1"),
        ([0, 0, 2, 7], "--++", "squared", "l2", 1, "36/133 -81/133"),
        ([0, 1, 3], "+-+", "hinge", "l2", 1, "0 1"),
        ([[0, 0], [3, 1], [1, 0], [1, 0]], "--++", "hinge", "l1", 0.25, "2 -6 -1"),
        ([[0, 0], [3, 1], [1, 0], [1, 0]], "--++", "hinge", "l2", 0.25, "0 -2 1"),
        ([[0, 1], [1, 0], [2, 6]], "-++", "squared", "l1", 3.5, "1/28 1/28 3/14"),
        ([[0, 1], [1, 0], [2, 6]], "-++", "squared", "l2", 3.5, "8/15 0 -1/5"),
        ([[0, 1], [1, 0], [2, 0], [2, 5]], "--++", "hinge", "l1", 0.5, "2 0 -3"),
        ([[0, 1], [1, 0], [2, 0], [2, 5]], "--++", "hinge", "l1", 2.5, "1/3 1/3 -4/3"),
        ([[0, 0], [1, 1], [2, 3]], "-++", "squared", "l1", 1, "3/4 0 -5/12"),
        ([[0, 0], [1, 1], [2, 3]], "-++", "squared", "l1", 1.5, "1/4 1/4 -1/4"),
        ([[0, 0], [1, 2], [4, 1]], "-++", "hinge", "l1", 1, "2/7 6/7 -1"),
        ([[0, 0], [1, 2], [4, 1]], "-++", "hinge", "l2", 1, "2/5 4/5 -1"),
        ([[1, 3], [0, 1], [3, 0]], "-++", "hinge", "l1", 1, "0 -1 2"),
        ([[1, 3], [0, 1], [3, 0]], "-++", "hinge", "l2", 1, "-2/7 -6/7 13/7"),
        ([0, 1, 2, 3], "-+-+", "hinge", "l2", 0, "2/3 -1"),
        ([0, 1, 2, 3], "-+-+", "hinge", "l2", 1, "2/3 -1"),
        ([0, 1, 2, 3], "-+-+", "hinge", "l1", 1, "2/3 -1"),
        ([0, 1, 2, 3], "-+-+", "squared", "l2", 0, "2/5 -3/5"),
        ([0, 1, 2, 3], "-+-+", "squared_hinge", "l2", 0, "2/5 -3/5"),
    ],
)
def test_the_examples_of_the_claims(X, y, loss, penalty, lam, expected):
    found = fit(X, signs(y), loss, penalty, lam)
    assert [*found.beta, found.beta0] == fractions(expected)
    assert found.unique
    assert found.gap == 0


def test_multipliers_margins_and_objective():
    found = fit([0, 2, 3], signs("-++"), "hinge", "l2", 1)
    assert found.alpha.tolist() == fractions("1/2 1/2 0")
    assert found.margins.tolist() == [1, 1, 2]
    assert found.support.tolist() == [0, 1]
    assert found.objective == sympy.Rational(1, 2) == found.objective


def test_a_free_intercept_is_the_midpoint_of_its_interval():
    found = fit([2, 4], signs("-+"), "hinge", "l2", 4)  # β0 may be anything from -2 to -1.
    assert (*found.beta, found.beta0) == (F(1, 2), F(-3, 2))
    assert (found.unique_beta, found.unique) == (True, False)


def test_a_tie_between_features_gives_a_corner():
    found = fit([[-1, -1], [1, 1]], signs("-+"), "hinge", "l1", 1)
    assert sorted(found.beta) == [0, 1]
    assert not found.unique_beta


def test_a_constant_is_a_loss():
    found = fit([1, 2], signs("-+"), "3", "l2", 1)
    assert (*found.beta, found.beta0, found.objective) == (0, 0, 6)
    assert (found.unique_beta, found.unique) == (True, False)


@pytest.mark.parametrize(
    "X",
    [
        [0.1, 0.4],
        np.array([0.1, 0.4], dtype=np.float32),
        [F(1, 10), sympy.Rational(2, 5)],
        sympy.Matrix([sympy.Rational(1, 10), sympy.Float("0.4")]),
    ],
    ids=["floats", "float32", "fractions", "matrix"],
)
def test_numbers_are_read_as_they_print(X):
    found = fit(X, signs("-+"), "hinge", "l1", 0.1)
    assert (*found.beta, found.beta0, found.objective) == (F(20, 3), F(-5, 3), F(2, 3))


def test_long_integers_keep_every_digit():
    found = fit([[10**18, 0.5], [10**18 + 2, 0.5]], signs("-+"), "hinge", "l2", 1)
    assert (*found.beta, found.beta0) == (1, 0, -(10**18) - 1)


def test_the_recorded_problems():
    lines = (Path(__file__).parents[1] / "data" / "fits.jsonl").read_text().splitlines()
    cases = [json.loads(line) for line in lines]
    cases = [case for case in cases if case["loss"] in SLOPES]
    assert len(cases) > 10
    for case in cases:
        found = fit(*(case[key] for key in ("X", "y", "loss", "penalty", "lam")))
        assert float(found.objective) == pytest.approx(case["objective"], rel=1e-9)
        if case.get("beta"):
            assert found.beta.astype(float) == pytest.approx(case["beta"], rel=1e-6, abs=1e-9)


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge", HUBER])
@pytest.mark.parametrize("penalty", ["l1", "l2"])
def test_the_float_guess_changes_only_the_speed(loss, penalty, monkeypatch):
    rng = np.random.default_rng(0)
    X, y = rng.integers(-2, 3, (30, 4)), rng.choice([-1, 1], 30)
    optimum = fit(X, y, loss, penalty, 1).objective
    for guess in (None, [exact.fmpq(k, 7) for k in (900, -3, 0, 1, 7)]):
        monkeypatch.setattr(exact, "float_guess", lambda *_, guess=guess: guess)
        assert fit(X, y, loss, penalty, 1).objective == optimum


def test_a_point_that_is_not_optimal_is_never_returned(monkeypatch):
    search = exact.minimize

    def slightly_off(objective, guess):
        (beta, beta0), slopes = search(objective, guess)
        return [beta + exact.fmpq(1, 10**40), beta0], slopes

    monkeypatch.setattr(exact, "minimize", slightly_off)
    with pytest.raises(AssertionError, match="optimality"):
        fit([0, 2, 3], signs("-++"), "hinge", "l2", 1)


@pytest.mark.parametrize(
    ("X", "loss", "lam", "cause"),
    [
        ([0, 1], "logistic", 1, "linear or quadratic pieces"),
        ([0, 1], "max(0, 1 - m)**3", 1, "linear or quadratic pieces"),
        ([0, 1], "max(0, pi - m)", 1, "rational coefficients"),
        ([0, 1], "max(m**2, 2)", 1, r"changes formula at m = -sqrt\(2\)"),
        ([0, 1], "zero_one", 1, "convex"),
        ([0, 1], "-m", 1, "below"),
        ([0, sympy.sqrt(2)], "hinge", 1, r"X holds sqrt\(2\)"),
        ([0, 1], "hinge", sympy.pi, "lam holds pi"),
        ([0, 1], "hinge", -1, "negative"),
        ([0, np.nan], "hinge", 1, "NaN"),
        (np.eye(2, 101), "hinge", 1, "limit for exact=True"),
    ],
)
def test_refusals_name_the_cause(X, loss, lam, cause):
    with pytest.raises(sg.SurrogateError, match=cause):
        fit(X, signs("-+"), loss, "l2", lam)
