"""The kernel accepts no step that would give a wrong chart, whoever proposes it."""

from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from surrogate.formulas.reader import read_formula
from surrogate.formulas.symbols import m
from surrogate.kernel.balls import ball
from surrogate.kernel.budget import UndecidedError, allowance
from surrogate.kernel.charts import chart
from surrogate.kernel.points import INF, between, to_float
from surrogate.kernel.prover import Prover
from surrogate.kernel.splitting import split
from surrogate.kernel.terms import number
from surrogate.kernel.upright import upright
from surrogate.search.guide import search

# Zeros from mpmath's findroot.
KNOWN = {
    "exp(m) - 2 - m": ([-1.8414056604369606, 1.1461932206205825], (1, -1, 1)),
    "exp(m) - 1 - m": ([0], (1, 1)),
    "m^5 - m - 1": ([1.1673039782614187], (-1, 1)),
    "cos(m) - m": ([0.7390851332151607], (1, -1)),
    "atan(m) - m/2": ([-2.3311223704144226, 0, 2.3311223704144226], (1, -1, 1, -1)),
    "1 + m + m^2 + exp(m)": ([], (1,)),
    "sqrt(1 + m^2) - 1 - m": ([0], (1, -1)),
    "1 + sin(3*pi/2 + tanh(m))": ([0], (1, 1)),
    "(m^2 - 2)^2 * exp(m)": ([-(2**0.5), 2**0.5], (1, 1, 1)),
}
STEPS = st.one_of(
    st.sampled_from(["line", "factors", "terms", "inversion", "period"]).map(lambda r: (r,)),
    st.tuples(
        st.just("descent"), st.lists(st.integers(0, 1), max_size=2), st.sampled_from([[], ["x"]])
    ),
    st.tuples(st.just("split"), st.fractions(-3, 3, max_denominator=2).map(str)),
    st.tuples(st.just("parts"), st.sampled_from([1, -1]), st.just([0]), st.just([1])),
    st.tuples(st.just("enclosure"), st.integers(0, 1)),
    st.tuples(st.just("dominance"), st.integers(0, 1), st.booleans()),
)


def term(formula):
    (cell,) = split(Prover(search), read_formula(formula))
    return cell.term


def assert_known(formula, found):
    zeros, signs = KNOWN[formula]
    assert [to_float(zero) for zero in found.zeros] == pytest.approx(zeros, abs=1e-14)
    assert found.signs == signs


@pytest.mark.parametrize("formula", KNOWN)
def test_the_search_finds_the_chart(formula):
    assert_known(formula, chart(Prover(search), term(formula), -INF, INF))


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.sampled_from(sorted(KNOWN)), st.lists(STEPS, min_size=1, max_size=6))
def test_reckless_steps_are_rejected_or_give_the_right_chart(formula, reckless):
    def guide(prover, goal):
        if reckless and len(goal.term.parts) > 1:
            yield reckless.pop()
        yield from search(prover, goal)

    try:
        with allowance(1):
            found = chart(Prover(guide), term(formula), -INF, INF)
    except UndecidedError:
        return
    assert_known(formula, found)


@pytest.mark.parametrize(
    "step",
    [("line",), ("terms",), ("inversion",), ("period",), ("enclosure", 0), ("split", "9"),
     ("dominance", 0, False), ("dominance", 2, False), ("factors",),
     ("parts", 1, [0]), ("parts", 1, [0], [1, 2]), ("parts", -1, [0], [1], [2])],
)  # fmt: skip
def test_a_step_that_does_not_apply_is_rejected(step):
    def guide(prover, goal):
        return [step] if goal.term == subject else search(prover, goal)

    subject = term("1 - 2*exp(-m) - m*exp(-m)")
    with pytest.raises(UndecidedError):
        chart(Prover(guide), subject, number(0), number(2))


@pytest.mark.parametrize("x", [-3, 2])
@pytest.mark.parametrize(
    "formula",
    [
        "exp(-m)/(1 + exp(-m))^2 + sqrt(1 + exp(1 - 3*m))",
        "log(1 + log(1 + exp(-m)))^2 + 1/log(1 + exp(-2*m))",
        "log(erfc(-m)) + 1/sqrt(erfc(-m)) + 1/(erfc(-m) + exp(-m)*erfc(-m)^2)",
    ],
)
def test_a_term_set_upright_keeps_its_value(formula, x):
    at = number(x).rational
    rewritten = upright(term(formula), lambda u: ball(u, 64, at) < 0)
    assert (rewritten != term(formula)) == (x < 0)
    expected = read_formula(formula).subs(m, x).evalf(30)
    assert float(ball(rewritten, 128, at)) == pytest.approx(float(expected), rel=1e-14)


def test_parts_that_may_reach_zero_together_are_rejected():
    def guide(prover, goal):
        return [("parts", 1, [0], [1])] if goal.term == subject else search(prover, goal)

    subject = term("m^2 + m^4")
    assert chart(Prover(guide), subject, number(0), INF).signs == (1,)
    with pytest.raises(UndecidedError, match="cancel"):
        chart(Prover(guide), subject, -INF, INF)


@settings(derandomize=True, database=None)
@given(
    st.fractions(-5, 5, max_denominator=40), st.fractions(Fraction(1, 40), 3, max_denominator=40)
)
def test_between_is_the_simplest_rational(lo, width):
    inside = (
        Fraction(p, q) for q in range(1, 82) for p in sorted(range(-8 * q, 8 * q + 1), key=abs)
    )
    expected = next(x for x in inside if lo < x < lo + width)
    assert between(number(lo), number(lo + width)) == number(expected)
