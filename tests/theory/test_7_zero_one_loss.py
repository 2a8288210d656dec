"""Chapter 7. The 0/1 loss is the target. How close does a surrogate get?"""

from collections import Counter
from fractions import Fraction
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog
from sympy import Rational, log, symbols

import surrogate as sg
from proofs import calibration, convexity
from surrogate.plugin import discovered, every_loss, interesting, proved
from surrogate.strategies import datasets, finite_distributions, separable_datasets
from tests.theory.notation import (
    claim,
    discover,
    errors,
    exact_fit,
    margins_of,
    objective,
    points,
    solution,
    written,
)

m = sg.m
zero_one = sg.Loss("zero_one")
ALTERNATING = points([0, 1, 2, 3], "-+-+")
LOOSE = "The hinge fit minimises the training errors."


@claim("zero-one-is-the-target")
def test_the_least_expected_zero_one_loss_is_the_bayes_risk():
    """Its least expectation is E min(η, 1 − η). It is not convex, and it ignores rescaling."""
    proved(calibration.bayes_risk(), convexity.zero_one_is_not_convex())
    assert sg.check(zero_one)["convex"].status == "refuted"


@claim("zero-one-is-the-target", refutes="One could simply minimise 0/1 loss plus a penalty.")
def test_a_penalty_leaves_no_minimiser():
    """On x = (−1, 1), 0/1 loss plus β²/2 comes as near to 0 as one likes, and never reaches it."""
    b, b0 = symbols("β β₀", real=True)
    total = zero_one.expr.subs(m, b - b0) + zero_one.expr.subs(m, b + b0) + b**2 / 2
    d = sg.Derivation("An unattained infimum")
    d.step("Either β is 0 and a point is wrong, or the penalty is positive.", total, ">", 0)
    d.limit("Yet a tiny positive β separates the points.", total.subs(b0, 0), 0, 0, side=+1)
    proved(d)


@claim("zero-one-is-the-target")
def test_shrinking_a_separator_always_pays():
    """There, β = 1, 1/10 and 1/100 make no error, and P falls. At β = 0 both points are wrong."""
    data = points([-1, 1], "-+")
    for beta, wrong, total in (
        (1, 0, "1/2"),
        ("1/10", 0, "1/200"),
        ("1/100", 0, "1/20000"),
        (0, 2, 2),
    ):
        assert errors(margins_of(data, [beta], 0)) == wrong
        assert objective(data, "zero_one", "l2", 1, [beta], 0) == Fraction(total)


@claim("minimum-depends-on-family")
@given(datasets(n=(4, 9), d=(2, 3)))
def test_a_larger_family_never_errs_more(data):
    """Adding features never raises the fewest errors that an affine classifier can make."""
    few, many = sg.best_zero_one(data.X[:, :1], data.y), sg.best_zero_one(*data)
    interesting("the extra features help", many.errors < few.errors)
    assert many.errors <= few.errors


@claim("minimum-depends-on-family")
@given(datasets(n=(6, 10), d=(1, 2)), separable_datasets(d=(1, 3)))
def test_no_errors_iff_the_hulls_are_disjoint(crowded, separable):
    """The affine minimum is 0 iff no point is a convex combination of both classes."""
    for X, y in crowded, separable:
        same_point = np.vstack([(y[:, None] * X).T, y == 1, y == -1])
        overlap = linprog(0 * y, A_eq=same_point, b_eq=[0] * X.shape[1] + [1, 1]).success
        interesting("the hulls meet", overlap, at_least=0.2)
        assert (sg.best_zero_one(X, y).errors == 0) == (not overlap)


@claim("minimum-depends-on-family")
@given(datasets(n=(4, 10), d=1, elements=st.integers(0, 3)))
def test_the_minimum_over_all_functions(data):
    """It is the sum of the smaller label count at each x. On four values of x, cubics attain it."""
    count = Counter(zip(data.X[:, 0], data.y, strict=True))
    unavoidable = sum(min(count[x, 1], count[x, -1]) for x in range(4))
    interesting("some x has both labels", unavoidable > 0, at_least=0.3)
    assert sg.best_zero_one(data.X ** [1, 2, 3], data.y).errors == unavoidable


@claim("minimum-depends-on-family")
def test_a_square_removes_the_last_error():
    """On x = (0, 1, 3) with labels (+, −, +), a threshold makes one error and a parabola none."""
    X, y = points([0, 1, 3], "+-+")
    assert (sg.best_zero_one(X, y).errors, sg.best_zero_one(X ** [1, 2], y).errors) == (1, 0)


@claim("surrogates-are-calibrated")
def test_the_bayes_minimisers_and_psi():
    """Each loss is least at a score with the sign of 2η − 1, and a wrong sign costs ψ(|2η − 1|)."""
    proved(calibration.bayes_minimisers(), calibration.excess_risk_bounds())


@claim("surrogates-are-calibrated")
@pytest.mark.parametrize(
    ("loss", "minimiser", "psi"),
    [
        ("hinge", 1, Rational(1, 2)),
        ("squared", Rational(1, 2), Rational(1, 4)),
        ("squared_hinge", Rational(1, 2), Rational(1, 4)),
        ("logistic", log(3), 3 * log(3) / 4 - log(2)),
    ],
)
def test_the_four_losses_at_three_quarters(loss, minimiser, psi):
    """The library's Bayes minimiser at η = 3/4, and its ψ(1/2), are those that were derived."""
    assert sg.check(loss)["calibrated"]
    assert float(sg.bayes_minimizer(loss, Rational(3, 4))) == pytest.approx(float(minimiser), 1e-12)
    assert float(sg.psi(loss, Rational(1, 2))) == pytest.approx(float(psi), 1e-12)


def risk(loss, eta, score):
    """The expected loss of a score. A label that never occurs adds nothing, even if infinite."""
    return sum(float(p) * loss(y * score) for y, p in [(1, eta), (-1, 1 - eta)] if p)


@cache
def least_risk(loss, eta):
    """The infimum of a convex risk, by zooming in on a grid. It does not use ψ."""
    grid = np.linspace(-40, 40, 101)
    with np.errstate(over="ignore"):
        for _ in range(10):
            risks = risk(loss, eta, np.sinh(grid))
            best = grid[risks.argmin()]
            grid = best + (grid[1] - grid[0]) * np.linspace(-1, 1, 101)
    return risks.min()


@claim("surrogates-are-calibrated")
@every_loss("convex", "calibrated")
@given(distribution=finite_distributions(), draws=st.data())
def test_excess_risk_bounds_excess_error(loss, distribution, draws):
    """ψ(excess error) ≤ excess surrogate risk, when the score 0 predicts the class −1."""
    excess_error, excess_risk = Fraction(0), 0.0
    for p, eta in zip(*distribution, strict=True):
        score = draws.draw(st.integers(-8, 8)) / 4
        excess_error += p * ((1 - eta if score > 0 else eta) - min(eta, 1 - eta))
        excess_risk += p * (risk(loss, eta, score) - least_risk(loss, eta))
    if interesting("some score has the wrong sign", excess_error > 0, at_least=0.2):
        assert 0 < float(sg.psi(loss, excess_error)) <= excess_risk * (1 + 1e-9) + 1e-9


@claim("surrogates-are-calibrated", refutes="The ψ bound holds when a score of 0 is always wrong.")
@pytest.mark.parametrize("loss", ["hinge", "squared", "squared_hinge", "logistic"])
def test_a_tie_must_predict_some_class(loss):
    """At η = 1/2 the score 0 has no excess surrogate risk, but an excess 0/1 risk of 1/2."""
    half = Rational(1, 2)
    assert sg.bayes_minimizers(loss, half).contains(0)
    assert sg.conditional_risk(zero_one, half, 0) - sg.conditional_risk(zero_one, half, 1) == half


@claim("linear-surrogate-not-optimal", refutes=LOOSE)
def test_every_surrogate_misses_the_best_threshold():
    """On x = (0, 1, 2, 3), one error is possible. All four losses cut at 3/2, and make two."""
    assert sg.best_zero_one(*ALTERNATING).errors == 1
    for penalty, lam in ("l2", 0), ("l2", 1), ("l1", 1):
        assert solution(ALTERNATING, "hinge", penalty, lam) == "2/3; -1"
    for loss in "squared", "squared_hinge":
        assert solution(ALTERNATING, loss, "l2", 0) == "2/5; -3/5"
    fit = sg.fit(*ALTERNATING, "logistic", "l2", 0)
    assert [*fit.beta, fit.beta0] == pytest.approx([0.908184, -1.362276], abs=1e-4)
    assert errors(fit.margins) == errors(exact_fit(ALTERNATING, "hinge", "l2", 0).margins) == 2


@claim("linear-surrogate-not-optimal")
def test_more_data_does_not_help():
    """Five copies of each point give the same fit: it errs on half of them, and the best on 1/4."""
    data = points([0, 1, 2, 3] * 5, "-+-+" * 5)
    assert solution(data, "hinge", "l2", 0) == "2/3; -1"
    assert errors(exact_fit(data, "hinge", "l2", 0).margins) == 10
    assert sg.best_zero_one(*data).errors == 5


@claim("linear-surrogate-not-optimal", refutes=LOOSE)
def test_hypothesis_finds_a_suboptimal_hinge_fit_by_itself():
    """Hypothesis finds data on which even the unpenalised, unique hinge fit errs too often."""

    def errs_too_often(data):
        fit = exact_fit(data, "hinge", "l2", 0)
        return fit.unique and sum(fit.margins < 0) > sg.best_zero_one(*data).errors

    data = discover(datasets(n=(4, 8), d=1), errs_too_often)
    fit, best = exact_fit(data, "hinge", "l2", 0), sg.best_zero_one(*data)
    discovered(written(data))
    assert fit.unique
    assert errors(fit.margins) > sum(best.predict(data.X) != data.y)
