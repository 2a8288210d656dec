"""From a term to a NumPy program that estimates it, in the most stable form that is found.

Products do not cancel, so whatever factors is evaluated factored. A linear factor is measured from
its root, which is held to twice the precision.
"""

import math
from collections import defaultdict
from collections.abc import Callable
from functools import reduce
from typing import TypeAlias

import numpy as np
from flint import fmpq

from surrogate.kernel import functions
from surrogate.kernel.factoring import factor
from surrogate.kernel.terms import (
    ONE,
    UNIT,
    VARIABLE,
    ZERO,
    Atom,
    Monomial,
    Term,
    atom,
    number,
    product,
    total,
)
from surrogate.losses import estimates
from surrogate.losses.estimates import LIBRARY, TINY, Estimate, Floats
from surrogate.losses.rounding import exactly, rounded, two_doubles

Program: TypeAlias = Callable[[Estimate], Estimate]

_FUNCTIONS = {
    "log": estimates.log,
    "atan": estimates.atan,
    "erfc": estimates.erfc,
    "erfcx": estimates.erfcx,
    "sin": estimates.sin,
    "cos": estimates.cos,
}


def compile_term(term: Term, near: Term) -> Program:
    """A program for a term, on the piece that holds the point ``near``."""
    if not term.varies:
        value = estimates.constant(rounded(term))
        return lambda x: value
    if line := as_line(term):
        return _line(*line)
    term = _with_erfcx(_with_log1p(term, near), near)
    coefficient, exponent, powers = factor(term)
    scale = product({}, None if exponent.varies else exponent) * coefficient
    factors = []
    for base, power in powers.items():
        if base.varies:
            factors.append(_raised(_irreducible(base, near), float(power)))
        else:
            scale *= functions.power(base, power)
    if scale != ONE or not factors:
        factors.insert(0, compile_term(scale, near))

    def rest(x: Estimate) -> Estimate:
        return reduce(estimates.multiply, [each(x) for each in factors])

    if not exponent.varies:
        return rest
    return _times_exponential(None if scale == ONE and not powers else rest, exponent, near)


def as_line(term: Term) -> tuple[Term, Term] | None:
    """The slope and the root of a polynomial of degree 1."""
    coefficients = term.polynomial
    if coefficients is None or len(coefficients) != 2:
        return None
    return coefficients[1], -coefficients[0] * functions.power(coefficients[1], -1)


def _line(slope: Term, root: Term) -> Program:
    (high, low), scale = two_doubles(root), estimates.constant(rounded(slope))
    out_of_range = bool(root) and not 1e-280 < abs(high) < math.inf

    def run(x: Estimate) -> Estimate:
        distance = x.value - high if high else x.value
        slack = np.full_like(distance, TINY) if out_of_range else x.slack
        result = Estimate(distance - low if low else distance, 3 if low else bool(high), slack)
        return result if is_monic else estimates.multiply(scale, result)

    is_monic = slope == ONE
    return run


def _raised(base: Program, power: float) -> Program:
    return base if power == 1 else lambda x: estimates.power(base(x), power)


def _times_exponential(rest: Program | None, exponent: Term, near: Term) -> Program:
    split_exponent = precise_line(exponent)
    if split_exponent is None:
        inner = compile_term(exponent, near)
        if rest is None:
            return lambda x: estimates.exponential(inner(x))
        return lambda x: estimates.times_exponential(rest(x), inner(x))

    def run(x: Estimate) -> Estimate:
        high, correction = split_exponent(x.value)
        u = Estimate(high, 0, x.slack)
        result = (
            estimates.exponential(u) if rest is None else estimates.times_exponential(rest(x), u)
        )
        if correction is None:
            return result
        return Estimate(result.value * correction, result.units + LIBRARY, result.slack)

    return run


def precise_line(term: Term) -> Callable[[Floats], tuple[Floats, Floats | None]] | None:
    """For a·x + b, a function that gives its rounded value t and the factor exp(a·x + b − t).

    Without that factor, an exponential near 1e300 would be hundreds of ulps out.
    """
    coefficients = term.polynomial
    if coefficients is None or len(coefficients) != 2:
        return None
    (b, b_rest), a = two_doubles(coefficients[0]), rounded(coefficients[1])
    if not (abs(b) < 1e5 and 1e-100 < abs(a) < 1e100):
        return None
    if not coefficients[0] and abs(math.frexp(a)[0]) == 0.5 and coefficients[1] == exactly(a):
        return lambda x: (a * x, None)
    a_head = float(_head(np.array([a]))[0])
    a_rest = rounded(coefficients[1] - exactly(a_head))

    def run(x: Floats) -> tuple[Floats, Floats]:
        head = _head(x)
        exact = a_head * head
        total = exact + b
        b_used = total - exact
        lost = (exact - (total - b_used)) + (b - b_used)  # Knuth's two-sum
        lost += a_head * (x - head) + a_rest * x + b_rest
        t = total + lost
        overflowed = np.isinf(exact)
        correction = np.fmin(np.fmax(lost - (t - total), -1e-10), 1e-10)
        return np.where(overflowed, exact, t), 1 + correction

    return run


def _head(x: Floats) -> Floats:
    """The leading 26 bits, so that a product of two heads is exact."""
    return (x.view(np.int64) & np.int64(-(1 << 27))).view(np.float64)


def _irreducible(base: Term, near: Term) -> Program:
    """A program for one factor: a single atom, or a sum."""
    if line := as_line(base):
        return _line(*line)
    if len(base.parts) > 1:
        return _sum(base, near)
    ((monomial, c),) = base.parts.items()
    if c == 1 and not monomial.exponent and list(monomial.powers.values()) == [1]:
        return _function(next(iter(monomial.powers)), near)
    return compile_term(base, near)


def _sum(term: Term, near: Term) -> Program:
    """Each polynomial coefficient is kept whole, as it may factor: (1 − x)²⁰ + exp(−x)."""
    groups: dict[Monomial, dict[Monomial, fmpq]] = defaultdict(dict)
    for monomial, c in term.parts.items():
        atoms = {a: e for a, e in monomial.powers.items() if a.varies and a is not VARIABLE}
        (key,) = product(atoms, monomial.exponent if monomial.exponent.varies else None).parts
        groups[key][monomial] = c
    summands = [Term(parts) for parts in groups.values()] if len(groups) > 1 else term.summands()
    programs = [compile_term(summand, near) for summand in summands]
    add = estimates.add_alike if _is_positive(term) else estimates.add
    return lambda x: add([program(x) for program in programs])


def _is_positive(term: Term) -> bool:
    """Whether each monomial is, by its form, at least 0."""
    return all(
        c > 0
        and all(
            a.kind in ("erfc", "erfcx", "pi") or e.denominator > 1 or e % 2 == 0
            for a, e in monomial.powers.items()
        )
        for monomial, c in term.parts.items()
    )


def _function(a: Atom, near: Term) -> Program:
    argument, function = a.argument, _FUNCTIONS[a.kind]
    if a.kind == "log" and argument.parts.get(UNIT) == 1 and functions.sign_at(argument, near) > 0:
        argument -= ONE
        function = estimates.log1p_of_positive if _is_positive(argument) else estimates.log1p
    inner = compile_term(argument, near)
    return lambda x: function(inner(x))


def _with_log1p(term: Term, near: Term) -> Term:
    """Write log(c + u) as log(c) + log(1 + u/c), so that a log(c) beside it cancels exactly."""
    for a in {a: None for monomial, _ in term.ordered for a in monomial.powers if a.kind == "log"}:
        c = a.argument.parts.get(UNIT, 1)
        by_power = term.coefficients(a)
        if not a.varies or c == 1 or by_power.keys() != {0, 1}:
            continue
        scaled = a.argument * (1 / c)
        logarithm = functions.log(ONE * c) + product({atom("log", scaled): 1})
        rewritten = by_power[0] + by_power[1] * logarithm
        if len(rewritten.parts) <= len(term.parts) and functions.sign_at(scaled, near) > 0:
            term = rewritten
    return term


def _with_erfcx(term: Term, near: Term) -> Term:
    """Write a vanishing erfc(u) as exp(−u²)·erfcx(u), so that a ratio or log of it is in range."""
    for a in dict.fromkeys(a for a in term.atoms() if a.kind == "erfc" and a.varies):
        u, line = a.argument, as_line(a.argument)
        if line is None or functions.sign(line[0]) < 0 or functions.sign_at(u, near) <= 0:
            continue
        scaled, exponent = atom("erfcx", u), -(u * u)
        term = total(
            rest * product({scaled: power}, exponent * number(power))
            for power, rest in term.coefficients(a).items()
        )
        by_power = term.coefficients(atom("log", product({a: 1})))
        if 1 in by_power and by_power.keys() <= {0, 1}:
            logarithm = exponent + product({atom("log", product({scaled: 1})): 1})
            term = by_power.get(0, ZERO) + by_power[1] * logarithm
    return term
