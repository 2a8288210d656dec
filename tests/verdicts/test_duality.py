"""Conjugates and proximal maps, against formulas, identities and brute force."""

import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special
from sympy import Piecewise, Rational, oo

import surrogate as sg
from surrogate.losses.loss import as_loss

CONVEX = [name for name in sg.CATALOGUE if sg.check(name)["convex"].status == "proved"] + [
    "Max(exp(-m), 2 - m)",
    "Max((1 - m)**2, 2 - m)",
    "Abs(1 - m)**(3/2)",
    "Max(0, 1 - m)**3",
    "(1 - m)**4",
    "exp(1 - m) + m",
    "sqrt(1 + m**2) - m/3",
    "(1 - m)**2/2 + cos(m)",
]
NON_CONVEX = [
    *("zero_one", "ramp", "sigmoid_tanh", "savage", "tangent", "focal"),
    "Min((1 - m)**2, (m + 3)**2 + 1)",
    "(m**2 - 1)**2 - m",
    "sqrt(Abs(1 - m))",
    "m**2 + sign(m - 1/10)",
    "Piecewise((-1, Eq(m, 1)), (m**2, True))",
]
GRID = np.arange(-40000, 40001) / 2000
u, v = sympy.symbols("u v", real=True)
t = sympy.Symbol("t", positive=True)
quick = settings(max_examples=15, derandomize=True, deadline=None, database=None)
points = st.lists(
    st.floats(-8, 8) | st.integers(-16, 16).map(lambda k: k / 2), min_size=1, max_size=8
).map(np.array)
steps = st.sampled_from([1e-3, 0.25, 1.0, 7.0])


@pytest.mark.parametrize("name", CONVEX)
@quick
@given(points)
def test_fenchel_young(name, m):
    """φ(m) + φ*(u) ≥ u·m for every pair, with equality when u is a subgradient at m."""
    loss = as_loss(name)
    slopes = loss.subgradient(m)
    gaps = loss(m)[:, None] + sg.conjugate(loss, slopes) - np.outer(m, slopes)
    slack = 1e-14 * (1 + np.abs(loss(m))[:, None] + np.abs(slopes) * 20)
    assert (gaps >= -slack).all()
    assert (np.diag(gaps) <= np.diag(slack)).all()


@pytest.mark.parametrize("name", CONVEX)
@quick
@given(points, steps)
def test_moreau(name, x, step):
    """The envelopes of φ and of φ* add up to x²/2, each at its own half of x = a + step·u.

    No other a and u could give so small a sum, so this shows that both halves are proximal points.
    """
    loss = as_loss(name)
    a = sg.prox(loss, x, step)
    slope, rounding = (x - a) / step, 1e-14 * (1 + np.abs(x)) / step
    ends = loss.subgradient(np.array([-np.inf, np.inf]))
    inside = np.clip(slope, *ends) if np.isfinite(ends).any() else slope
    assert (np.abs(inside - slope) <= rounding).all()
    primal = step * loss(a) + (a - x) ** 2 / 2
    dual = step * sg.conjugate(loss, inside) + (step * inside - x) ** 2 / 2
    assert primal + dual == pytest.approx(x**2 / 2, abs=1e-11)


@pytest.mark.parametrize("name", ["hinge", "modified_huber", "Max((1 - m)**2, 2 - m)"])
@pytest.mark.parametrize("x", [Rational(k, 3) for k in (-20, -4, 1, 2, 9)])
def test_moreau_exactly(name, x):
    a = sg.prox(name, x, 1)
    primal = sg.conditional_risk(name, 1, a) + (a - x) ** 2 / 2
    assert (primal + sg.conjugate(name, x - a) + a**2 / 2).expand() == x**2 / 2


@pytest.mark.parametrize("name", NON_CONVEX)
@pytest.mark.parametrize("step", [0.3, 4.0])
def test_prox_is_a_global_minimiser(name, step):
    loss, x = as_loss(name), np.arange(-32, 33) / 8
    a = sg.prox(loss, x, step)
    best = (step * loss(GRID) + (GRID - x[:, None]) ** 2 / 2).min(axis=1)
    assert (step * loss(a) + (a - x) ** 2 / 2 <= best + 1e-13).all()


@pytest.mark.parametrize("name", NON_CONVEX)
def test_conjugate_of_a_non_convex_loss(name):
    loss, slopes = as_loss(name), np.arange(-12, 13) / 8
    grid = np.r_[GRID, 0.1 - 1e-13, -1e9, 1e9]
    best = (np.outer(slopes, grid) - loss(grid)).max(axis=1)
    expected = np.where(best > 1e6, np.inf, best)
    assert sg.conjugate(loss, slopes) == pytest.approx(expected, abs=1e-5)
    for slope, value in zip(slopes[::4], expected[::4], strict=True):
        assert float(sg.conjugate(loss, Fraction(slope))) == pytest.approx(value, abs=1e-5)


@pytest.mark.parametrize("name", CONVEX + NON_CONVEX)
def test_floats_exact_numbers_and_closed_forms_agree(name):
    xs = [Rational(k, 7) for k in (-30, -6, -2, 1, 5, 20)]
    for function in (sg.conjugate, lambda loss, x: sg.prox(loss, x, Rational(3, 4))):
        try:
            formula = function(name, u)
        except sg.SurrogateError as error:
            assert "closed form" in str(error)  # noqa: PT017
            formula = None
        for x, rounded in zip(xs, function(name, np.array(xs, float)), strict=True):
            try:
                exact = float(function(name, x))
            except sg.SurrogateError as error:
                assert "only nears" in str(error)  # noqa: PT017
                continue
            assert rounded == pytest.approx(exact, rel=1e-14, abs=1e-15)
            if formula is not None:
                assert float(formula.subs(u, x)) == pytest.approx(exact, rel=1e-13, abs=1e-15)


def test_textbook_closed_forms():
    assert sg.conjugate("hinge", u) == Piecewise((oo, u < -1), (u, u <= 0), (oo, True))
    assert sg.conjugate("squared", u) == u + u**2 / 4
    assert sg.conjugate("squared_hinge", u) == Piecewise((u + u**2 / 4, u <= 0), (oo, True))
    assert sg.conjugate("exponential", u).args[0].expr == u - u * sympy.log(-u)
    entropy = (1 + u) * sympy.log(1 + u) - u * sympy.log(-u)
    assert entropy in [branch.expr for branch in sg.conjugate("logistic", u).args]
    assert sg.prox("hinge", v, t) == Piecewise((v + t, v < 1 - t), (1, v <= 1), (v, True))
    assert sg.prox("exponential", v, t) == v + sympy.LambertW(t * sympy.exp(-v))
    assert sg.prox("squared", 0, t) == 2 * t / (2 * t + 1)


@pytest.mark.parametrize(
    "name", ["smooth_hinge", "madaboost", "Max(0, 1 - m)**3", "exp(2*m) + m**2 - m", "Abs(m)**3"]
)
def test_a_symbolic_step(name):
    formula = sg.prox(name, v, t)
    for x in (-3, -0.5, 0.25, 2):
        for step in (0.1, 5):
            value = float(formula.subs({v: x, t: step}))
            assert value == pytest.approx(sg.prox(name, float(x), step), rel=1e-12)


def test_prox_is_accurate_over_all_magnitudes():
    x = np.r_[-np.logspace(-8, 300, 23), 0, np.logspace(-8, 300, 23)]
    for step in (1e-12, 1.0, 1e12):
        with mpmath.workprec(1100):
            expected = [float(p + mpmath.lambertw(step * mpmath.exp(-mpmath.mpf(p)))) for p in x]
        assert sg.prox("exponential", x, step) == pytest.approx(expected, rel=1e-14, abs=0)
        a = sg.prox("logistic", x, step)
        assert (np.abs(a - step * special.expit(-a) - x) <= 2e-14 * (abs(x) + abs(a))).all()


def test_conjugate_is_accurate_near_the_ends_of_its_domain():
    p = np.logspace(-300, -1, 40)
    expected = special.xlogy(p, p) + special.xlog1py(1 - p, -p)
    assert sg.conjugate("logistic", -p) == pytest.approx(expected, rel=1e-14, abs=0)
    assert sg.conjugate("dwd", -p) == pytest.approx(-np.sqrt(p), rel=1e-14, abs=0)
    beyond = [math.nextafter(-1, -2), -1, 0, 5e-324]
    assert sg.conjugate("logistic", beyond).tolist() == [math.inf, 0, 0, math.inf]
    assert sg.conjugate("hinge/10", -0.1) == -0.1  # The double −0.1 is just below −1/10.


def test_a_conjugate_whose_maximiser_is_too_far_out_for_doubles():
    gaps = np.array([2.0**-53, 2.0**-40])
    assert sg.conjugate("sqrt(1 + m**2)", 1 - gaps) == pytest.approx(-np.sqrt(gaps * (2 - gaps)))
    fair = "Abs(m) - log(1 + Abs(m))"
    assert sg.conjugate(fair, gaps - 1) == pytest.approx(gaps - 1 - np.log(gaps), rel=1e-14)
    slow = "Piecewise((1 - m, m < 0), (1 - log(1 + m), True))"
    assert sg.conjugate(slow, -1e-320) == pytest.approx(-2 - math.log(1e-320), rel=1e-14)


def test_kinks_with_no_closed_form_tie_along_a_straight_piece():
    assert sg.conjugate("Max(exp(-m), 2 - m)", -1) == -2


def test_two_proximal_points_that_tie():
    """The objective is a⁴/2 − a²/2 and a constant."""
    assert sg.prox("(m**2 - 1)**2 - m/2", "-1/4", "1/2") ** 2 == Rational(1, 2)


def test_each_point_may_have_its_own_step():
    x, sizes = np.linspace(-300, 300, 61), np.logspace(-3, 3, 61)[::-1]
    expected = x + special.wrightomega(np.log(sizes) - x)
    assert sg.prox("exponential", x, sizes) == pytest.approx(expected, rel=1e-12)


def test_a_huge_step_does_not_swallow_the_kink():
    assert sg.prox("hinge", -1e17, 1e17) == 0


@pytest.mark.parametrize(
    ("loss", "expected"),
    [
        ("(sqrt(4 + m**2) - m)/2", lambda x: -2 * math.sqrt(-x * (1 + x))),
        ("log(cosh(1 - m))", lambda x: x + x * math.atanh(x) + math.log(1 - x * x) / 2),
        ("(1 - m)**4 - m/3", lambda x: x + 1 / 3 + 3 * abs((x + 1 / 3) / 4) ** (4 / 3)),
    ],
)
def test_conjugates_that_take_some_solving(loss, expected):
    for x in (-0.9, -0.5, -0.1):
        assert float(sg.conjugate(loss, u).subs(u, x)) == pytest.approx(expected(x), rel=1e-12)


def test_arrays_keep_their_shape_and_are_not_changed():
    x = np.array([[-1.0, 0.75], [np.nan, np.inf]])
    np.testing.assert_equal(sg.prox("hinge", x, [0.5, 0]), [[-0.5, 0.75], [np.nan, np.inf]])
    np.testing.assert_equal(sg.conjugate("hinge", x), [[-1, np.inf], [np.nan, np.inf]])
    assert x[0].tolist() == [-1, 0.75]
    assert sg.prox("ramp", -1.0, [1, 3]).tolist() == [-1, 1]
    assert sg.prox("hinge", [], 1).shape == sg.conjugate("logistic", []).shape == (0,)
    assert type(sg.prox("logistic", np.float32(1), 1)) is type(sg.conjugate("hinge", 0.0)) is float


def test_an_infimum_that_only_a_double_attains():
    assert sg.prox("zero_one", -0.5, 1) == 5e-324
    with pytest.raises(sg.SurrogateError, match="only nears its infimum as a → 0"):
        sg.prox("zero_one", "-1/2", 1)


def test_a_loss_that_bends_infinitely_often():
    loss, x = sg.Loss("sin(3*m)"), np.array([0.0, 1.0])
    best = (loss(GRID) + (GRID - x[:, None]) ** 2 / 2).argmin(axis=1)
    assert sg.prox(loss, x, 1) == pytest.approx(GRID[best], abs=1e-3)
    assert sg.conjugate(loss, x).tolist() == [1, math.inf]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sg.prox("hinge", 0.0, -1), "step is -1.0, but it must be at least 0"),
        (lambda: sg.prox("hinge", 0, -1), "step is -1, but it must be at least 0"),
        (lambda: sg.prox("hinge", v, -1), "at least 0"),
        (lambda: sg.prox("hinge", v, -t), "at least 0"),
        (lambda: sg.prox("hinge", 0.0, math.inf), "finite"),
        (lambda: sg.prox("hinge", [1, 2, 3], [1, 2]), "broadcast"),
        (lambda: sg.prox("-m**2", 1.0, 1), "falls without bound"),
        (lambda: sg.prox("m**3", 0.0, 1), "falls without bound"),
        (lambda: sg.prox("logistic", v, 1), "closed form.*pass numbers"),
        (lambda: sg.prox("ramp", v, t), "closed form.*pass numbers"),
        (lambda: sg.conjugate("probit", u), "closed form.*pass numbers"),
        (lambda: sg.conjugate("hinge", ["a"]), "real number"),
        (lambda: sg.conjugate(sg.Loss("c*exp(-m)", assume="c > 0"), 0.5), "free parameters"),
    ],
)
def test_refusals_name_the_cause(call, message):
    with pytest.raises(sg.SurrogateError, match=message):
        call()
