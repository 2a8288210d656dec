"""Chapter 2. The shape of the hinge loss, and the sense in which it is the best convex bound."""

from hypothesis import example, given
from hypothesis import strategies as st
from sympy import Eq, Interval, Max, Rational

import surrogate as sg
from proofs import convexity, subgradients, zero_one_bounds
from surrogate.plugin import every_loss, interesting, proved
from surrogate.strategies import convex_losses, lambdas, margins
from surrogate.theory.signs import prove_sign
from tests.theory.notation import ROUNDING, claim, errors, exact_fit, noisy_data, penalties

m = sg.m
hinge, zero_one = sg.Loss("hinge"), sg.Loss("zero_one")


@claim("hinge-shape")
def test_the_hinge_is_convex_falling_and_lipschitz():
    """The hinge loss is convex, non-increasing and 1-Lipschitz."""
    report = sg.check(hinge)
    proved(convexity.the_losses_are_convex(), report["nonincreasing"], report["lipschitz"])
    assert report.lipschitz_constant == 1


@claim("hinge-shape")
def test_two_straight_pieces():
    """It is 1 − m up to m = 1 and zero from there on, so a narrowly correct point still pays."""
    d = sg.Derivation("The two pieces of the hinge loss")
    d.step("The left piece.", hinge.expr, "=", 1 - m, where=m <= 1)
    d.iff("The right piece.", Eq(hinge.expr, 0), m >= 1)
    d.step("Correct, but inside the margin.", hinge.expr, ">", 0, where=[m > 0, m < 1])
    proved(d)


@claim("hinge-shape")
def test_the_subdifferential_at_the_kink():
    """The subgradients at m = 1 are exactly [−1, 0]."""
    proved(subgradients.hinge_subgradients())
    assert hinge.subdifferential(1) == Interval(-1, 0)


@claim("hinge-bounds-zero-one")
def test_hinge_bounds_zero_one():
    """The hinge loss is at least the 0/1 loss, with equality iff m = 0 or m ≥ 1."""
    proved(zero_one_bounds.hinge_is_above_zero_one(), sg.check(hinge)["upper_bounds_zero_one"])


@claim("hinge-bounds-zero-one")
@given(margins())
@example(0.0)
def test_hinge_bounds_zero_one_in_floats(margin):
    """The bound survives floating point, at the kink and in both tails."""
    interesting("the point is a mistake", margin <= 0)
    assert hinge(margin) >= zero_one(margin) == (margin <= 0)


@claim("hinge-bounds-zero-one")
@given(noisy_data, penalties, lambdas())
def test_total_hinge_loss_bounds_the_errors(data, penalty, lam):
    """So the total hinge loss of a fit is at least its number of training errors."""
    fit = exact_fit(data, "hinge", penalty, lam)
    interesting("the fit makes an error", errors(fit.margins) > 0, at_least=0.2)
    assert sum(hinge.expr.subs(m, margin) for margin in fit.margins) >= errors(fit.margins)


@claim("hinge-bounds-zero-one")
def test_no_convex_bound_is_below_the_hinge():
    """The only convex function between the 0/1 loss and the hinge loss is the hinge loss."""
    proved(zero_one_bounds.hinge_is_a_minimal_bound())


@claim("hinge-bounds-zero-one")
@every_loss("convex", "upper_bounds_zero_one")
@given(draws=st.data())
def test_every_convex_bound_is_above_a_rescaled_hinge(loss, draws):
    """A convex bound on 0/1 dominates max(0, 1 − cm), where −c ≤ 0 is its slope at 0."""
    margin = draws.draw(margins(loss, bound=1e100))
    floor = max(0, 1 - max(0, -loss.subgradient(0)) * margin)
    interesting("the rescaled hinge is positive", floor > 0)
    assert loss(margin) >= floor - ROUNDING * (1 + floor)


@claim("hinge-bounds-zero-one")
@given(convex_losses(curved=False, above_zero_one=True))
def test_the_same_for_maxima_of_lines(loss):
    """Each such maximum is above a rescaled hinge, and is the hinge or somewhere exceeds it."""
    c = max(0, -loss.subdifferential(0).inf)
    assert prove_sign(loss.expr - Max(0, 1 - c * m), ">=")
    if interesting(
        "it is not the hinge", not prove_sign(loss.expr - hinge.expr, "=="), at_least=0.3
    ):
        assert not prove_sign(loss.expr - hinge.expr, "<=")


@claim("hinge-bounds-zero-one", refutes="The hinge is the tightest convex bound on the 0/1 loss.")
def test_no_bound_is_lowest_everywhere():
    """The squared hinge is a convex bound too, and at m = 1/2 it is 1/4 to the hinge's 1/2."""
    rival, half = sg.Loss("squared_hinge"), Rational(1, 2)
    assert sg.check(rival)["convex"]
    assert sg.check(rival)["upper_bounds_zero_one"]
    assert (rival.expr.subs(m, half), hinge.expr.subs(m, half)) == (Rational(1, 4), half)
