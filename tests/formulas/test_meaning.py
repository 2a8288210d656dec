"""The tree, and the text printed from it, have the value and the domain of what was typed.

The oracle is Python's own arithmetic on the same text, in mpmath.
"""

import contextlib
import functools
import operator
import re

import mpmath
import pytest
import sympy
from hypothesis import example, given, settings
from hypothesis import strategies as st
from mpmath import mpf

from surrogate.errors import SurrogateError
from surrogate.formulas.printing import latex, plain, pretty
from surrogate.formulas.reader import adopt_formula, read_formula
from surrogate.formulas.symbols import m
from tests.losses.oracle import FORMULAS, RELATIONS


def real(function):
    def checked(*args):
        value = function(*args)
        if not isinstance(value, mpf) or not mpmath.isfinite(value):
            raise ZeroDivisionError
        return value

    return checked


CALLS = {
    "exp": mpmath.exp,
    "log": real(mpmath.log),
    "sqrt": real(mpmath.sqrt),
    "Pow": real(operator.pow),
    "Abs": abs,
    "Max": max,
    "Min": min,
    "tanh": mpmath.tanh,
    "cos": mpmath.cos,
    "Add": lambda *args: sum(args),
    "Mul": lambda *args: functools.reduce(operator.mul, args),
}


def typed_value(text, x):
    return eval(
        re.sub(r"\d+", r"mpf(\g<0>)", text), {**CALLS, "pow": CALLS["Pow"], "mpf": mpf, "m": x}
    )


def tree_value(expr, x):
    if not expr.args:
        return x if expr == m else +mpmath.e if expr is sympy.E else mpf(expr.p) / expr.q
    if expr.is_Piecewise:
        for value, test in expr.args:
            if test is sympy.true or RELATIONS[test.rel_op](*(tree_value(s, x) for s in test.args)):
                return tree_value(value, x)
    return CALLS[type(expr).__name__](*(tree_value(arg, x) for arg in expr.args))


def outcome(evaluate, *args):
    with contextlib.suppress(ZeroDivisionError):
        return evaluate(*args)


def compounds(inner):
    exponents = st.sampled_from(["2", "3", "-1", "-2", "0", "1/2", "-1/2", "3/2", "1/4"])
    return st.one_of(
        st.builds("({} {} {})".format, inner, st.sampled_from("+-*/"), inner),
        st.builds("({0} {1} {0})".format, inner, st.sampled_from("+-*/")),
        st.builds("pow({}, {})".format, inner, exponents),
        st.builds("{}({})".format, st.sampled_from(["log", "sqrt", "Abs", "-", "tanh"]), inner),
        st.builds("exp(log({}))".format, inner),
        st.builds("{}({}, {})".format, st.sampled_from(["Max", "Min"]), inner, inner),
        st.builds("({} if m < 1 else {})".format, inner, inner),
    )


LEAVES = st.sampled_from(["m", "m", "(1 - m)", "(2*m)", "0", "1", "4", "exp(-m)", "cos(m)"])


@settings(derandomize=True, max_examples=500, deadline=None, database=None)
@given(st.recursive(LEAVES, compounds, max_leaves=6))
@example("m/m")
@example("exp(log(m))")
@example("pow(sqrt(m), 2)")
@example("sqrt(m)*sqrt(m)")
@example("0*log(m)")
@example("log(m) - log(m)")
@example("1/(1/m)")
@example("pow(1/m, 0)")
@example("exp(1/m)/exp(1/m)")
@example("(1/m - 1/m + 1)*m")
def test_value_and_domain_survive_reading_and_printing(text):
    with mpmath.workprec(200):
        points = [mpf(k) / 2 for k in (-4, -1, 0, 1, 2, 8)]
        expected = [outcome(typed_value, text, x) for x in points]
        try:
            expr = read_formula(text)
        except SurrogateError:
            assert expected == [None] * len(points)
            return
        assert pretty(expr)
        assert latex(expr)
        for tree in (expr, read_formula(plain(expr)), adopt_formula(expr)):
            for x, wanted in zip(points, expected, strict=True):
                actual = outcome(tree_value, tree, x)
                assert (actual is None) == (wanted is None), (plain(tree), x)
                assert wanted is None or mpmath.almosteq(actual, wanted, 1e-20, 1e-20)


@pytest.mark.parametrize("name", FORMULAS)
def test_plain_text_is_the_same_formula_to_the_reader_and_to_sympy(name):
    expr = read_formula(FORMULAS[name])
    assert read_formula(plain(expr)) == expr
    ours, theirs = (sympy.sympify(text, {"m": m}) for text in (plain(expr), FORMULAS[name]))
    for x in (sympy.Rational(-7, 5), sympy.Rational(3, 4)):
        assert float(ours.subs(m, x)) == pytest.approx(float(theirs.subs(m, x)), rel=1e-12)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("exp(m)/(1 + exp(m))**2", "eᵐ/(1 + eᵐ)²"),
        ("-2*(1 - m)*exp(-m**2/2)", "−2(1 − m)·exp(−m²/2)"),
        ("1/(4*m**2)", "1/(4m²)"),
        ("abs(m)**1.5 - 1e-12", "|m|^(3/2) − 1/10¹²"),
        ("1 - m if m <= 0 else sqrt(m)", "{1 − m if m ≤ 0; √m otherwise}"),
        ("(-m)**m", "(−m)ᵐ"),
        ("m/m", "m/m"),
    ],
)
def test_pretty(text, expected):
    assert pretty(read_formula(text)) == expected


def test_results_outside_the_whitelist_print_too():
    assert pretty(-sympy.oo) == "−∞"
    assert plain(2 - sympy.LambertW(-m / 2)) == "2 - LambertW(-m/2)"
    assert plain(-1.5 * m) == "-1.50000000000000*m"
