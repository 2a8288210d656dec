"""Signs and limits of any expression in one symbol."""

import pytest
from sympy import E, Piecewise, Rational, Symbol, atan, cos, erfc, exp, log, oo, pi, sin, sqrt

import surrogate as sg
from surrogate.theory.signs import limit

x = Symbol("x")


@pytest.mark.parametrize(
    ("expr", "relation", "lo", "hi"),
    [
        (exp(x) - 1 - x, ">=", -oo, oo),
        (log(x) - x + 1, "<=", 0, oo),
        (x - sin(x), ">", 0, oo),
        (cos(x) - 1 + x**2 / 2, ">=", -oo, oo),
        (atan(x) - 2, "<", -oo, oo),
        (exp(-(x**2)) / (x * sqrt(pi)) - erfc(x), ">", 0, oo),
        (atan(x) + atan(1 / x) - pi / 2, "==", 0, oo),
        (log(1 + exp(x)) - log(1 + exp(-x)) - x, "==", -oo, oo),
        (log(1 + exp(-x)) - 1, "<", -log(E - 1), oo),
        (exp(pi) - pi**E, ">", -oo, oo),
    ],
)
def test_known_inequalities_are_proved(expr, relation, lo, hi):
    assert sg.prove_sign(expr, relation, lo, hi).status == "proved"


@pytest.mark.parametrize(
    ("expr", "relation", "witness"),
    [
        (exp(x) - 1 - x, ">", 0),
        (x**2 - 2, "!=", -sqrt(2)),
        ((3 * x - 1) ** 2 - Rational(1, 10**40), ">=", Rational(1, 3)),
        (Piecewise((1, x**2 > 0), (-1, True)), ">=", 0),
    ],
)
def test_false_inequalities_get_a_witness(expr, relation, witness):
    verdict = sg.prove_sign(expr, relation)
    assert (verdict.status, verdict.witness) == ("refuted", (witness,))


def test_an_identity_that_algebra_cannot_show_is_unknown():
    machin = 4 * atan(Rational(1, 5)) - atan(Rational(1, 239)) - pi / 4
    assert {sg.prove_sign(machin, r).status for r in ("==", ">", "<")} == {"unknown"}


@pytest.mark.parametrize(
    ("expr", "at", "side", "expected"),
    [
        ((1 + 1 / x) ** x, oo, 0, E),
        (x * log(x), 0, 1, 0),
        ((sin(x) - x) / x**3, 0, 0, Rational(-1, 6)),
        (sqrt(x**2 + x) - x, oo, 0, Rational(1, 2)),
        (x * exp(x**2) * erfc(x), oo, 0, 1 / sqrt(pi)),
        (exp(x) * (exp(1 / x + exp(-x)) - exp(1 / x) - 1), oo, 0, -oo),
        (log(log(x + exp(x))) / log(x), oo, 0, 1),
        (x * (2 + sin(x)), oo, 0, oo),
        (Piecewise((1, x <= 0), (0, True)), 0, 1, 0),
        (atan(1 / x), 0, -1, -pi / 2),
    ],
)
def test_known_limits(expr, at, side, expected):
    assert limit(expr, at, side) == expected


@pytest.mark.parametrize(("expr", "at"), [(sin(x), oo), (x * sin(x), oo), (1 / x, 0), (log(x), 0)])
def test_a_limit_that_does_not_exist_is_refused(expr, at):
    with pytest.raises(sg.SurrogateError):
        limit(expr, at)


@pytest.mark.parametrize(
    ("formula", "ends", "status"),
    [
        ("log(x)", ("1/2", 1), "proved"),
        ("log(x)", (0.5, 1.1), "refuted"),
        ("hinge - 1", (0, float("inf")), "proved"),
        (sg.Loss("-logistic"), (), "proved"),
    ],
)
def test_text_and_losses_are_read_as_elsewhere(formula, ends, status):
    assert sg.prove_sign(formula, "<", *ends).status == status
