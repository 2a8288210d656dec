"""Chapter 4. The logistic loss: a likelihood, never zero, and a bound on 0/1 only in base 2."""

import math

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.optimize import linprog
from sympy import log, oo, symbols

import surrogate as sg
from proofs import logistic_loss, zero_one_bounds
from surrogate.fitting.result import NoMinimizerError
from surrogate.plugin import every_loss, interesting, proved
from surrogate.strategies import datasets, margins, separable_datasets
from tests.theory.notation import LP_TOLERANCE, ROUNDING, claim, points

m = sg.m
logistic = sg.Loss("logistic")


@claim("logistic-is-likelihood")
def test_the_loss_is_the_negative_log_likelihood():
    """If Pr(y = +1 | x) = 1/(1 + exp(−f)), the negative log-likelihood is Σln(1 + exp(−mᵢ))."""
    proved(logistic_loss.from_the_likelihood())


@claim("logistic-is-likelihood", refutes="Any logistic fit is the maximum-likelihood fit.")
def test_only_the_unpenalised_fit_is_maximum_likelihood():
    """At λ = 0 the fit matches the frequencies, 1/3 and 2/3. At λ = 1 it is less likely."""
    data = points([0, 0, 0, 1, 1, 1], "--+-++")
    free, penalised = (sg.fit(*data, logistic, "l2", lam) for lam in (0, 1))
    assert free.objective == pytest.approx(-math.log((1 / 3) ** 2 * (2 / 3) ** 4), rel=1e-8)
    assert logistic(penalised.margins).sum() > free.objective + 0.1


@claim("logistic-never-zero")
def test_the_loss_never_reaches_zero():
    """It is positive, strictly decreasing and strictly convex, and it tends to 0."""
    proved(logistic_loss.never_zero(), sg.check(logistic)["strictly_convex"])
    assert sg.check(logistic)["reaches_zero"].status == "refuted"


@claim("logistic-never-zero")
@given(margins(bound=700))
@example(700.0)
def test_it_is_positive_in_floats_too(margin):
    """Evaluated stably, it is positive and falling for |m| ≤ 700."""
    interesting("the margin is positive", margin > 0)
    assert logistic(margin - 1) > logistic(margin) > 0 > logistic.subgradient(margin)


@claim("logistic-never-zero")
def test_where_floats_give_out():
    """The direct formula is 0 from m = 37 and overflows at −710. A stable one lasts until 746."""
    with np.errstate(over="ignore"):
        direct = np.log(1 + np.exp(-np.array([36.0, 37.0, -709.0, -710.0])))
    assert list(direct > 0) == [True, False, True, True]
    assert list(direct[2:]) == [709, np.inf]
    assert logistic(37) > 0
    assert logistic(-710) == 710
    assert logistic(745) > 0
    assert logistic(746) == 0


def weakly_separable(data):
    """Whether some classifier has all mᵢ ≥ 0 and some mᵢ > 0, by linear programming."""
    rows = data.y[:, None] * np.column_stack([data.X, np.ones(len(data.y))])
    limits = np.repeat([0, 1], len(rows))  # Maximise Σmᵢ subject to 0 ≤ mᵢ ≤ 1.
    best = linprog(-rows.sum(axis=0), np.vstack([-rows, rows]), limits, bounds=(None, None))
    return -best.fun > LP_TOLERANCE


@claim("logistic-never-zero")
@given(datasets(n=(8, 12), d=(1, 2)), separable_datasets())
def test_when_an_unpenalised_minimiser_exists(crowded, separable):
    """At λ = 0 a minimiser exists iff no classifier has all mᵢ ≥ 0 with some mᵢ > 0."""
    for data in crowded, separable:
        if interesting("there is a minimiser", not weakly_separable(data), at_least=0.2):
            assert sg.fit(*data, logistic, "l2", 0).objective > 0
        else:
            with pytest.raises(NoMinimizerError):
                sg.fit(*data, logistic, "l2", 0)


@claim("logistic-never-zero", refutes="The logistic loss has a minimiser unless the data separate.")
def test_two_infima_that_are_not_attained():
    """The infimum is 0 on x = (−1, 1). On the inseparable x = (0, 0, 1) it is 2 ln 2."""
    b, b0 = symbols("β β₀", real=True)

    def total(*scores):
        return sum(logistic.expr.subs(m, score) for score in scores)

    d = sg.Derivation("Two unattained infima")
    positive = d.step("Every point pays.", logistic.expr, ">", 0)
    right, left = positive.at({m: b + b0}), positive.at({m: b - b0})
    d.step("So the separable pair pays.", total(b - b0, b + b0), ">", 0, using=[left, right])
    d.limit("But as little as one likes.", total(b, b), oo, 0)
    tie = d.step("Two opposite labels at x = 0 pay 2 ln 2.", total(-b0, b0), ">=", 2 * log(2))
    d.step("With x = 1 it is more.", total(-b0, b0, b + b0), ">", 2 * log(2), using=[tie, right])
    d.limit("But by as little as one likes.", total(0, 0, b), oo, 2 * log(2))
    proved(d)
    for data in points([-1, 1], "-+"), points([0, 0, 1], "-++"):
        with pytest.raises(NoMinimizerError):
            sg.fit(*data, logistic, "l2", 0)


@claim("logistic-bounds-zero-one")
def test_base_two_is_the_least_multiple_that_bounds_zero_one():
    """c·ln(1 + exp(−m)) bounds the 0/1 loss iff c ≥ 1/ln 2."""
    proved(zero_one_bounds.logistic_needs_base_two())
    proved(sg.check("logistic_base2")["upper_bounds_zero_one"])


@claim("logistic-bounds-zero-one")
@every_loss("upper_bounds_zero_one")
@given(draws=st.data())
def test_every_proved_bound_holds_in_floats(loss, draws):
    """Each loss that is proved to bound 0/1, base 2 among them, does so at every margin tried."""
    margin = draws.draw(margins(loss))
    mistake = interesting("the point is a mistake", margin <= 0)
    assert loss(margin) >= mistake * (1 - ROUNDING)


@claim("logistic-bounds-zero-one", refutes="The logistic loss lies above the 0/1 loss.")
def test_the_natural_logarithm_is_too_low():
    """At m = 0 it is ln 2 < 1. It is too low exactly on −ln(e − 1) < m ≤ 0, so from about −0.54."""
    assert logistic.expr.subs(m, 0) == log(2)
    assert logistic(-0.54) < 1 < logistic(-0.55)
    assert sg.check(logistic)["upper_bounds_zero_one"].status == "refuted"
