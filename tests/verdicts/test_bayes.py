"""ψ, Bayes minimisers and the link, against labels, textbook formulas and brute force."""

import json
import math
from fractions import Fraction
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import ConvexHull
from sympy import FiniteSet, Interval, Rational, S, Union, log, oo, sqrt

import surrogate as sg
from surrogate.losses.loss import as_loss

LINES = (Path(__file__).parents[1] / "data" / "losses.jsonl").read_text().splitlines()
LABELLED = {entry["name"]: entry for entry in map(json.loads, LINES)}
BOUNDED = [name for name in sg.CATALOGUE if name != "unhinged"]
theta, eta = sympy.symbols("theta eta", real=True)
quick = settings(max_examples=12, derandomize=True, deadline=None, database=None)

# H⁻ − H is not convex for the first two, so that ψ lies strictly below it.
NON_CONVEX = [
    "Piecewise((3, m < -1), (7/5, Eq(m, -1)), (1 - m, m < 1), (1/2, m < 2), (0, True))",
    "Min((1 - m)**2, 1 + 4*(m + 1)**2 + 1/2)",
    "Min(log(1 + exp(-m)), 1)",
    "Min((1 - m)**2, 3/2)",
    "sqrt(Max(0, 1 - m))",
    "log(1 + (1 - m)**2)",
    "1 - exp(-2*(1 - m)**2)",
    "Min(2 + 1/10, Max(1 - 3*m, 1 - m, 0))",
    "Min((1 - m)**2, (m + 3)**2 + 1/4)",
    "focal",
    "savage",
    "tangent",
]
SCORES = np.unique(np.r_[np.arange(-6000, 6001) / 1000, np.arange(-60, 61), -1e9, 1e9])
SCORES = np.r_[SCORES, np.arange(-3, 4) + 1e-12, np.arange(-3, 4) - 1e-12]


@cache
def on_grid(loss):
    return as_loss(loss)(SCORES), as_loss(loss)(-SCORES)


def risks(loss, p, scores=None):
    right, wrong = on_grid(loss) if scores is None else map(as_loss(loss), (scores, -scores))
    with np.errstate(invalid="ignore"):
        found = p * right + (1 - p) * wrong
    return np.where(np.isnan(found), np.inf, found)


def brute_psi(loss):
    """θ, ψ̃ and its lower convex hull, from a grid of scores."""
    thetas = np.linspace(0, 1, 401)
    rows = (risks(loss, (1 + t) / 2) for t in thetas)
    tilde = np.array([row[SCORES <= 0].min() - row.min() for row in rows])
    points = np.c_[np.r_[thetas, 0, 1], np.r_[tilde, 99, 99]]
    lower = sorted(i for i in ConvexHull(points).vertices if i < thetas.size)
    return thetas, tilde, np.interp(thetas, thetas[lower], tilde[lower])


@pytest.mark.parametrize("name", [n for n, entry in LABELLED.items() if "psi" in entry["values"]])
def test_labelled_values(name):
    loss, values = LABELLED[name]["expr"], LABELLED[name]["values"]
    for key, function in (("psi", sg.psi), ("bayes_minimizer", sg.bayes_minimizer)):
        for point, expected in values.get(key, {}).items():
            for argument in (Rational(point), float(Fraction(point))):
                assert float(function(loss, argument)) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("name", LABELLED)
def test_psi_is_positive_near_zero_exactly_for_calibrated_losses(name):
    loss, calibrated = LABELLED[name]["expr"], LABELLED[name]["properties"].get("calibrated")
    if calibrated is None:
        with pytest.raises(sg.SurrogateError, match="unbounded below"):
            sg.psi(loss, 0.5)
    else:
        assert (sg.psi(loss, 0.1 if calibrated else 1e-10) > 0) == calibrated


@pytest.mark.parametrize(
    ("loss", "transform", "minimizer"),
    [
        ("hinge", abs(theta), sympy.sign(2 * eta - 1)),
        ("squared", theta**2, 2 * eta - 1),
        ("squared_hinge", theta**2, 2 * eta - 1),
        ("modified_huber", theta**2, 2 * eta - 1),
        ("exponential", 1 - sqrt(1 - theta**2), log(eta / (1 - eta)) / 2),
        ("cosh(m) - sinh(m)", 1 - sqrt(1 - theta**2), log(eta / (1 - eta)) / 2),
        ("3*(2 - m)**2", 12 * theta**2, 4 * eta - 2),
        ("savage", theta**2 / 4, log(eta / (1 - eta)) / 2),
        ("tangent", theta**2, sympy.tan(eta - S.Half)),
        ("sqrt(1 + m**2) - m", 1 - sqrt(1 - theta**2), (eta - S.Half) / sqrt(eta - eta**2)),
    ],
)
def test_textbook_closed_forms(loss, transform, minimizer):
    assert sg.psi(loss, theta) == transform
    assert sympy.simplify(sg.bayes_minimizer(loss, eta) - minimizer) == 0


@pytest.mark.parametrize("loss", ["logistic", "probit"])
def test_log_losses_give_the_entropy_with_its_value_at_the_ends(loss):
    formula = sg.psi(loss, theta)
    assert (
        formula.args[0].expr == (1 + theta) * log(1 + theta) / 2 + (1 - theta) * log(1 - theta) / 2
    )
    assert formula.subs(theta, -1) == formula.subs(theta, 1) == log(2)


@pytest.mark.parametrize("name", [n for n in BOUNDED if n != "focal"])
def test_closed_forms_agree_with_values(name):
    formula, sets = sg.psi(name, theta), sg.bayes_minimizers(name, eta)
    for k in range(-6, 7):
        value = float(formula.subs(theta, Rational(k, 6)))
        assert value == pytest.approx(sg.psi(name, k / 6), abs=1e-13)
    for p in (Rational(k, 6) for k in range(7)):
        general, particular = sets.subs(eta, p), sg.bayes_minimizers(name, p)
        if isinstance(particular, FiniteSet):
            assert [*map(float, general)] == pytest.approx([*map(float, particular)], abs=1e-13)
        else:
            assert general == particular


@pytest.mark.parametrize("loss", NON_CONVEX)
def test_psi_of_a_non_convex_loss_is_the_convex_envelope(loss):
    thetas, tilde, envelope = brute_psi(loss)
    assert sg.psi(loss, thetas[::50]) == pytest.approx(envelope[::50], abs=1e-3)
    if loss in NON_CONVEX[:2]:
        assert (tilde - envelope)[::50].max() > 5e-3


@pytest.mark.parametrize("loss", [NON_CONVEX[i] for i in (0, 2, 3, 4, 7)])
def test_conjugating_twice_agrees_with_the_enclosure(loss):
    formula = sg.psi(loss, theta)
    for t in (0.05, 0.3, 0.55, 0.97):
        assert sg.psi(loss, t) == pytest.approx(float(formula.subs(theta, t)), abs=1e-12)


@pytest.mark.parametrize("loss", NON_CONVEX)
@pytest.mark.parametrize("p", [0.1, 0.5, 0.62, 0.9])
def test_minimisers_are_global(loss, p):
    found = sg.bayes_minimizers(loss, p)
    for part in found.args if isinstance(found, Union) else [found] if found else []:
        inside = part.args if isinstance(part, FiniteSet) else [inner_point(part)]
        assert risks(loss, p, np.array(inside, float)).max() <= risks(loss, p).min() + 1e-12
    if not found:
        assert abs(SCORES[risks(loss, p).argmin()]) > 10 or "Piecewise" in loss


def inner_point(interval):
    lo, hi = interval.start, interval.end
    return hi - 1 if lo == -oo else lo + 1 if hi == oo else (lo + hi) / 2


@pytest.mark.parametrize(
    ("loss", "p", "expected"),
    [
        ("hinge", 0, Interval(-oo, -1)),
        ("hinge", 0.5, Interval(-1, 1)),
        ("hinge", Fraction(1, 4), FiniteSet(-1)),
        ("logistic", 1, S.EmptySet),
        ("logistic", "3/4", FiniteSet(log(3))),
        ("zero_one", 0.75, Interval.open(0, oo)),
        ("zero_one", 0.5, Union(Interval.open(-oo, 0), Interval.open(0, oo))),
        ("ramp", 0.5, Union(Interval(-oo, -1), Interval(1, oo))),
        ("sigmoid_tanh", 0.5, S.Reals),
        ("sigmoid_tanh", 0.6, S.EmptySet),
        ("unhinged", 0.6, S.EmptySet),
        ("(m**2 - 1)**2", 0.9, FiniteSet(-1, 1)),
        ("exp(m) - m", 0.3, FiniteSet(0)),
        ("Max(0, 2 - m, -3*m)", 0.75, Interval(1, 2)),
        ("7", 0.2, S.Reals),
    ],
)
def test_sets_of_minimisers(loss, p, expected):
    assert sg.bayes_minimizers(loss, p) == expected


def test_a_tie_between_minimisers_with_no_closed_form():
    low, high = sorted(sg.bayes_minimizers("1 - exp(-2*(1 - m)**2)", 0.5))
    assert low == -high and 0.99 < high < 1  # noqa: PT018


def test_a_score_that_is_stationary_for_every_eta():
    assert sg.bayes_minimizer("exp(m) - m", eta) == 0


def test_a_loss_that_turns_infinitely_often():
    loss = "log(1 + (1 - m)**2) + sin(3*m)/4"
    best = sg.bayes_minimizer(loss, 0.75)
    assert best == pytest.approx(SCORES[risks(loss, 0.75).argmin()], abs=1e-3)
    with pytest.raises(sg.SurrogateError, match="Could not find"):
        sg.bayes_minimizer("1 - sin(m)", 0.75)  # infinitely many


def test_extreme_arguments_keep_their_digits():
    assert sg.bayes_minimizer("logistic", 1e-300) == pytest.approx(math.log(1e-300), rel=1e-15)
    assert sg.bayes_minimizer("dwd", 1e-300) == pytest.approx(-0.5e150, rel=1e-15)
    assert sg.psi("logistic", 1e-20) == pytest.approx(0.5e-40, rel=1e-15, abs=0)
    assert float(sg.psi("exponential", Rational(1, 10**60))) == pytest.approx(0.5e-120, abs=0)
    assert sg.psi("squared", sqrt(2) / 2) == S.Half


@pytest.mark.parametrize("loss", [*BOUNDED, *NON_CONVEX[:5]])
@quick
@given(
    st.lists(
        st.tuples(st.integers(1, 9), st.integers(0, 20), st.integers(-12, 12)),
        min_size=1,
        max_size=3,
    )
)
def test_psi_of_the_excess_error_is_at_most_the_excess_risk(loss, points):
    """On a distribution with a few points, each with its weight, its η and a score."""
    weights, etas, scores = np.array(points, float).T
    weights, etas, scores = weights / weights.sum(), etas / 20, scores / 4
    error = np.where(scores > 0, 1 - etas, etas) - np.minimum(etas, 1 - etas)
    least = [risks(loss, p).min() for p in etas]  # at least H, which only makes this harder
    excess = weights @ (sg.conditional_risk(loss, etas, scores) - least)
    assert sg.psi(loss, min(weights @ error, 1)) <= excess + 2e-6


@pytest.mark.parametrize("loss", ["squared", "logistic", "exponential", "modified_huber"])
def test_the_bound_is_tight_at_the_score_zero(loss):
    excess = sg.conditional_risk(loss, 0.8, 0.0) - risks(loss, 0.8).min()
    assert sg.psi(loss, 0.6) == pytest.approx(excess, abs=1e-6)


@pytest.mark.parametrize("loss", ["squared_hinge", "logistic", "smooth_hinge", "probit", "focal"])
def test_the_link_undoes_the_minimiser(loss):
    etas = np.array([1e-6, 0.1, 0.5, 0.7, 0.999])
    assert sg.probability(loss, sg.bayes_minimizer(loss, etas)) == pytest.approx(etas, rel=1e-9)
    assert sg.probability(loss, [-1e4, 1e4]).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("loss", "expected"),
    [
        ("Min((1 - m)**2, 4)", [0, 0, 0.75, 1, 1]),
        ("(1 + m)**2", [1, 1, 0.25, 0, 0]),
        ("Heaviside(-m) + exp(-m)", 1 / (1 + np.exp([10, 4, -1, -4, -10]))),
    ],
)
def test_the_link_of_an_unusual_loss(loss, expected):
    assert sg.probability(loss, [-5, -2, 0.5, 2, 5]) == pytest.approx(expected)


def test_a_minimiser_that_its_formula_would_disguise():
    assert sg.bayes_minimizer("cosh(1 - m)", "1/2") == 0


def test_a_wavy_loss_whose_best_wrong_score_is_zero():
    loss = "exp(-m)*(2 + cos(m))"
    assert sg.psi(loss, 0.5) == pytest.approx(3 - risks(loss, 0.75).min(), abs=1e-6)


def test_eta_may_share_its_name_with_the_score():
    a = sympy.Symbol("a", real=True)
    assert sg.bayes_minimizers("focal", a).args[1].expr.free_symbols == {a}


def test_conditional_risk_answers_in_kind():
    assert sg.conditional_risk("hinge", Rational(3, 4), 1) == S.Half
    assert sg.conditional_risk("exponential", 1.0, 800.0) == 0
    assert sg.conditional_risk("squared", [[0.0], [1.0]], [0, 1]).tolist() == [[1, 4], [1, 0]]
    assert sg.conditional_risk("hinge", eta, 2) == 3 * (1 - eta)
    scaled = sg.Loss("c*exp(-m)", assume="c > 0")
    assert sg.conditional_risk(scaled, 0.25, 0) == scaled.parameters[0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sg.bayes_minimizer("hinge", 0.5), r"not unique: every score in Interval\(-1, 1\)"),
        (lambda: sg.bayes_minimizer("logistic", 1), "not attained"),
        (lambda: sg.bayes_minimizer("ramp", eta), "not unique, or not attained"),
        (lambda: sg.bayes_minimizer("focal", eta), "closed form.*pass a number"),
        (lambda: sg.psi("focal", theta), "closed form.*pass a number"),
        (lambda: sg.bayes_minimizer("hinge", 1.5), r"eta is 1.5, but it must lie in \[0, 1\]"),
        (lambda: sg.conditional_risk("hinge", [0.5, -0.1], 0), "eta is -0.1"),
        (lambda: sg.conditional_risk("hinge", [0.5, 0.1], [0, 1, 2]), "broadcast"),
        (lambda: sg.psi("hinge", -2), r"theta is -2, but it must lie in \[-1, 1\]"),
        (lambda: sg.psi("hinge", math.nan), "finite"),
        (lambda: sg.psi("hinge", None), "real number"),
        (lambda: sg.psi("hinge", 1j), "real number"),
        (lambda: sg.psi("hinge", True), "real number"),
        (lambda: sg.psi("hinge", sympy.Symbol("z", imaginary=True)), "must be real"),
        (lambda: sg.bayes_minimizer("hinge", sympy.Symbol("n", negative=True)), "at least 0"),
        (lambda: sg.probability("exp(-m) + Heaviside(-m - 1)/10**6", 1), "do not give prob"),
        (lambda: sg.bayes_minimizers("hinge", [0.1, 0.2]), "one number"),
        (lambda: sg.psi(sg.Loss("c*exp(-m)", assume="c > 0"), 0.5), "free parameters"),
        (lambda: sg.probability("hinge", 1), "do not give probabilities"),
    ],
)
def test_refusals_name_the_cause(call, message):
    with pytest.raises(sg.SurrogateError, match=message):
        call()
