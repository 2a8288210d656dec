import copy
import pickle
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
import sympy
from sympy import EmptySet, FiniteSet, Interval, Max, Rational, exp, oo

from surrogate.errors import SurrogateError
from surrogate.formulas.symbols import m
from surrogate.losses.catalogue import CATALOGUE
from surrogate.losses.loss import Loss, as_loss


@pytest.mark.parametrize(
    "given",
    [
        "squared_hinge",
        " Squared Hinge ",
        "SQUARED-HINGE",
        "squared hinge loss",
        "hinge(z)^2",
        Max(0, 1 - sympy.Symbol("x")) ** 2,
        sympy.Lambda(m, Max(0, 1.0 - m) ** 2),
        Loss("squared_hinge"),
    ],
    ids=str,
)
def test_every_way_to_give_a_loss(given):
    assert as_loss(given).expr == Max(0, 1 - m) ** 2
    assert {as_loss(given)} == {Loss("[1-m]_+^2")}


def test_names():
    assert [Loss(name).name for name in CATALOGUE] == list(CATALOGUE)
    assert repr(Loss("relu(1 - z)")) == "Loss('Max(0, 1 - m)')"
    assert Loss("exponential")._repr_latex_() == r"$\varphi(m) = e^{- m}$"


@pytest.mark.parametrize(
    ("formula", "assume", "message"),
    [
        ("log(m)", None, "undefined at m = 0"),
        ("1/(m - 3)", None, "undefined at m = 3"),
        ("m/m", None, "undefined at m = 0"),
        ("0*sqrt(m)", None, "undefined"),
        ("Piecewise((1, m < 2), (0, m > 2))", None, "undefined at m = 2"),
        ("hinje", None, "did you mean 'hinge'"),
        ("huber", None, "did you mean 'modified_huber'"),
        ("0/1", None, "zero_one"),
        (np.exp, None, "audit"),
        (None, None, "must be a formula"),
        (["hinge"], None, "must be a formula"),
        ("log(m)", "m > 0", "restricts the margin"),
        ("max(0, e - m)", "e > 0", "constants"),
        ("a*m", "a > 0, 1 < 0", "never holds"),
        ("a*m", 3, "must be a condition"),
        ("a*b*m", "a > 0", "undeclared"),
    ],
)
def test_bad_input(formula, assume, message):
    with pytest.raises(SurrogateError, match=message):
        Loss(formula, assume=assume)


def test_parameters_are_fixed_one_at_a_time():
    loss = Loss("a*max(0, t - m)", assume="0 < a < t, t < 2, unused > 0")
    assert [str(parameter) for parameter in loss.parameters] == ["a", "t"]
    assert loss.at(a=0.1).at(t="sqrt(2)").expr == Max(0, sympy.sqrt(2) - m) / 10
    assert loss.at(a=Fraction(1, 2), t=np.float64(1)) == Loss("hinge/2")
    for use in (lambda: loss(0), lambda: loss.shape, lambda: loss.subdifferential(1)):
        with pytest.raises(SurrogateError, match="--set a="):
            use()


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"a": -1}, "breaks the assumption"),
        ({"a": "-log(1 + exp(-100))"}, "breaks the assumption"),
        ({"b": 1}, "not a parameter"),
        ({"a": np.nan}, "finite"),
        ({"a": [1]}, "one real number"),
        ({"a": 0}, "undefined"),
    ],
)
def test_bad_parameter_values(values, message):
    with pytest.raises(SurrogateError, match=message):
        Loss("m/a", assume="a >= 0").at(**values)


def test_a_branch_that_a_value_switches_off_may_be_undefined():
    huber = "1 - m - d/2 if m <= 1 - d else (1 - m)^2/(2*d) if m < 1 else 0"
    assert Loss(huber, assume="d >= 0").at(d=0)([0, 1, 2]).tolist() == [1, 0, 0]


def test_a_parameter_stays_declared_when_its_condition_is_met():
    loss = Loss("a*m + b", assume="a > 0 or b > 0").at(a=1)
    assert loss.at(b=-1).expr == m - 1


@pytest.mark.parametrize(
    ("formula", "point", "expected"),
    [
        ("hinge", 1, Interval(-1, 0)),
        ("hinge", 0.999, FiniteSet(-1)),
        ("squared_hinge", 1, FiniteSet(0)),
        ("logistic", 0, FiniteSet(Rational(-1, 2))),
        ("epsilon_insensitive", 0.9, Interval(-1, 0)),
        ("max(1, exp(-m), 2*exp(-m) - 3)", "-log(3)", Interval(-6, -3)),
        ("max(exp(-m), 1/e)", 1, Interval(-exp(-1), 0)),
        ("ramp", 0, EmptySet),
        ("zero_one", 0, EmptySet),
        ("sqrt(hinge)", 1, Interval(-oo, 0)),
        ("-sqrt(hinge)", 1, EmptySet),
    ],
)
def test_subdifferential(formula, point, expected):
    assert Loss(formula).subdifferential(point) == expected


@pytest.mark.parametrize(
    "loss",
    [
        Loss("hinge"),
        Loss("Max(log(1 + exp(-40)), exp(-40)/2, m)"),
        Loss("1 if 0 < (m if m < 1 else 2) < 1 or m == 5 else Heaviside(m)"),
        Loss("a/a*m + 0*log(a)", assume="a > 0"),
    ],
    ids=str,
)
def test_copies_are_the_same_tree(loss):
    for twin in (pickle.loads(pickle.dumps(loss)), copy.deepcopy(loss)):
        assert (twin, twin.name) == (loss, loss.name)


def test_a_loss_is_immutable():
    with pytest.raises(AttributeError, match="immutable"):
        as_loss("hinge").expr = m


def test_defining_a_loss_does_not_load_numpy():
    code = "import sys, surrogate; surrogate.Loss('hinge'); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
