"""Floating-point values against mpmath, at every magnitude."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest
import sympy
from numpy.testing import assert_array_equal

from surrogate.errors import SurrogateError
from surrogate.losses import pieces
from surrogate.losses.catalogue import CATALOGUE
from surrogate.losses.loss import Loss
from tests.losses import oracle

pytestmark = pytest.mark.filterwarnings("error")

AWKWARD = [
    "(1 + m^2)^(-1/2)",
    "m/(1 + m^2)",
    "1e100*(1 + m^2)*exp(-m)",
    "1e-400*m^4",
    "sqrt(1 + m^2) - m",
    "log(cosh(1 - m))",
    "log(1 + m^2/3)",
    "1/2 - atan(m)/pi",
    "softplus(1000 - m)",
    "max(0, 1 - m)^20 + exp(-m)",
    "exp(m - 1/3) - m - 2/3",
    "abs(m - pi)^0.3",
    "erf(m/1000)",
    "1 if m <= 0.1 else 0",
    "1 if m^2 < 2 else 0",
    "m if m < 1e-400 else 2 if m < 1e400 else 3",
]


@pytest.mark.parametrize(
    "formula", sorted({*oracle.FORMULAS.values(), *CATALOGUE.values(), *AWKWARD})
)
def test_value_slope_and_curvature_are_within_1e_12(formula):
    loss = Loss(formula)
    for error, where in oracle.worst_errors(loss, oracle.margins(loss, 6)):
        assert error <= 1e-12, where


def composed(rng, depth):
    if not depth:
        return rng.choice(["m", "(1-m)", "(m/3-0.7)", "(30-5*m)", "(1e-9*m)", "(m^2)", "log(2)"])
    a, b = composed(rng, depth - 1), composed(rng, rng.randrange(depth))
    forms = "({0}+{1}) ({0}-{1}) ({0}*{1}) max({0},{1}) ({0}/(2+{1}^2)) exp(-{0}^2) softplus({0})"
    forms += " tanh({0}) sqrt(1+{0}^2) log(3+{0}^2) atan({0}) erfc({0}) (abs({0})^1.3)"
    return rng.choice(forms.split()).format(a, b)


@pytest.mark.parametrize("seed", range(30))
def test_random_compositions_are_within_1e_12(seed):
    loss = Loss(composed(random.Random(seed), 2))
    for error, where in oracle.worst_errors(loss, oracle.margins(loss, 3, seed)):
        assert error <= 1e-12, (loss, where)


def test_the_oracle_rejects_a_naive_evaluation():
    (expected, _, _) = oracle.truth(Loss("logistic").expr, 30.0)
    assert oracle.relative_error(math.log(1 + math.exp(-30)), expected) > 1e-6


@pytest.mark.parametrize(
    "formula",
    [
        "hinge",
        "squared",
        "squared_hinge",
        "logistic",
        "logistic_base2",
        "exponential",
        "0.3*max(0, 0.7 - m)",
        "(1 - m)^2/2",
        "1 - 2*m + m^2",
        "max(0, 1 - 3*m)^2/7",
        "exp(1 - 0.3*m)",
        "2^-m/1000",
        "log(1 + exp(-2*m))",
        "log(1 + exp(-m - 2))",
        "softplus(5*(1 - m))/5",
        "1000*softplus(-m/3)",
        "-log(sigmoid(m))",
    ],
)
def test_the_four_families_are_within_4_ulps(formula):
    loss = Loss(formula)
    points = np.concatenate([oracle.margins(loss, 25), np.linspace(-760, 760, 39) + 0.1])
    for x, value, slope in zip(points, loss(points), loss.subgradient(points), strict=True):
        try:
            truth = oracle.truth(loss.expr, x)
        except oracle.OutOfReach:
            continue
        for actual, expected in zip((value, slope), truth, strict=False):
            if math.isfinite(expected):
                assert abs(actual - expected) <= 4 * math.ulp(expected), x


def test_extreme_margins_beyond_the_oracle():
    assert_array_equal(Loss("log(1+exp(-m))")([-1e308, -800, 1e308]), [1e308, 800, 0])
    assert_array_equal(Loss("softplus(5*(1-m))/5")([-1e308, 1e308]), [1e308, 0])
    assert_array_equal(Loss("exp(exp(-m)) - 1")([-1e308, -800, -7, 1e308]), [np.inf] * 3 + [0])
    assert_array_equal(Loss("savage")([-1e308, 1e308]), [1, 0])
    assert Loss("probit")(-1e100) == pytest.approx(5e199, rel=1e-12)
    assert Loss("probit").subgradient(-1e100) == pytest.approx(-1e100, rel=1e-12)
    assert Loss("probit").curvature(-1e100) == pytest.approx(1, rel=1e-12)


@pytest.mark.parametrize(
    ("formula", "limits"),
    [
        ("hinge", [np.inf, 0]),
        ("logistic", [np.inf, 0]),
        ("exp(1 - m/3)", [np.inf, 0]),
        ("zero_one", [1, 0]),
        ("focal", [np.inf, 0]),
        ("sigmoid_tanh", [2, 0]),
        ("m^2*exp(-m)", [np.inf, 0]),
        ("cos(m)", [np.nan, np.nan]),
        ("7", [7, 7]),
    ],
)
def test_infinities_give_limits_and_nan_gives_nan(formula, limits):
    loss = Loss(formula)
    with np.errstate(all="raise"):
        assert_array_equal(loss([-np.inf, np.inf, np.nan]), [*limits, np.nan])
        assert math.isnan(loss.subgradient(np.nan))
        assert math.isnan(loss.curvature(np.nan))


@pytest.mark.parametrize(
    ("formula", "point", "slope"),
    [
        ("hinge", 1, 0),
        ("double_hinge", -1, -0.5),
        ("absolute", 1, 0),
        ("zero_one", 0, 0),
        ("min(2 - 2*m, 3 - m)", -1, -1),
        ("sqrt(hinge)", 1, 0),
        ("1 if m == 0 else (1 - m)^2 + m^2*sin(1/m)", 0, -2),
    ],
)
def test_slope_where_pieces_meet(formula, point, slope):
    assert Loss(formula).subgradient(point) == slope


def test_a_lone_point_keeps_its_value():
    assert_array_equal(Loss("1 - m if m < 1 else 5 if m == 1 else 0")([0, 1, 2]), [1, 5, 0])
    assert_array_equal(Loss("Heaviside(-m)")([-5e-324, -0.0, 0, 5e-324]), [1, 0.5, 0.5, 0])


def test_a_loss_with_endlessly_many_pieces():
    loss, x = Loss("abs(sin(m))"), np.array([-7.5, -1, 0.5, 4, 100])
    assert loss(x) == pytest.approx(np.abs(np.sin(x)), rel=1e-14)
    assert loss.subgradient(x) == pytest.approx(np.sign(np.sin(x)) * np.cos(x), rel=1e-14)


@pytest.mark.parametrize("name", ["hinge", "logistic", "exponential", "probit", "modified_huber"])
def test_shapes_and_types(name):
    loss = Loss(name)
    x = np.linspace(-30, 30, 40_002).reshape(2, -1)
    x.flags.writeable = False
    values = loss(x)
    assert_array_equal(loss(x.T), values.T)
    assert_array_equal(loss(x[0, ::2]), values[0, ::2])
    assert [loss(each) for each in x[1, ::999]] == values[1, ::999].tolist()
    assert loss([]).shape == (0,)
    assert loss(np.array([2], np.uint8)) == loss(np.float32(2)) == loss(2)
    for half in (0.5, Fraction(1, 2), sympy.S.Half, np.array(0.5)):
        assert type(loss(half)) is float


@pytest.mark.parametrize("margin", ["1", None, 1j, [1, [2]], sympy.Symbol("x")])
def test_margins_must_be_real_numbers(margin):
    with pytest.raises(SurrogateError, match="real number"):
        Loss("hinge")(margin)


@pytest.mark.parametrize("name", [*CATALOGUE, "exp(1-m) - (1-m) - 1", "1 - sigmoid(m)^0.7"])
def test_ordinary_margins_do_not_go_one_by_one_to_arb(name, monkeypatch):
    loss, sent, rounded = Loss(name), [], pieces.rounded
    evaluators = [loss._evaluator(order) for order in range(3)]
    monkeypatch.setattr(pieces, "rounded", lambda term, x: sent.append(x) or rounded(term, x))
    for evaluate in evaluators:
        evaluate(3 * np.random.default_rng(0).standard_normal(5000))
    assert len(sent) <= 5
