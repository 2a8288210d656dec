"""Solving f(a) = y in closed form. These are only proposals: whoever uses one must verify it."""

import math
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

from flint import fmpq

from surrogate.kernel.budget import UndecidedError
from surrogate.kernel.cells import Cell
from surrogate.kernel.charts import chart
from surrogate.kernel.factoring import factor
from surrogate.kernel.functions import exp, log, power, sign, sign_at
from surrogate.kernel.inversion import as_polynomial
from surrogate.kernel.prover import Prover
from surrogate.kernel.terms import ZERO, Atom, Exponent, Term, X, atom, number, product, total

DEEPEST = 6
HIGHEST_DEGREE = 12
_LEVEL = Atom("level", ZERO, "level")  # Holds the place of y while coefficients are collected.


def vanishes(term: Term) -> bool:
    """Whether algebra shows the term to be zero."""
    if term.varies:
        return not factor(term).coefficient
    return sign(term) == 0


def quotient(above: Term, below: Term) -> Term:
    """above/below, with common factors cancelled."""
    return _multiplied(*factor(above * power(below, -1)))


def _multiplied(coefficient: fmpq, exponent: Term, powers: dict[Term, Exponent]) -> Term:
    result: Term = product({}, exponent) * coefficient
    for base, e in powers.items():
        result *= power(base, e) if e.denominator == 1 else _root_of(base, e)
    return result


def _root_of(base: Term, e: Exponent) -> Term:
    """A fractional power of a factor that is known to be positive."""
    return product({atom("base", base): e}) if base.varies else power(base, e)


def solutions(f: Term, y: Term, near: Term, depth: int = DEEPEST) -> Iterator[Term]:
    """Candidates for a with f(a) = y. The level y may vary, and then `near` is in its range."""
    if f == X:
        yield y
    elif depth and f.varies:
        for simpler, level in _simpler(f, y, near):
            yield from solutions(simpler, level, near, depth - 1)


def _simpler(f: Term, y: Term, near: Term) -> Iterator[tuple[Term, Term]]:
    """Equations that are one step closer to a = y."""
    offset = total(summand for summand in f.summands() if not summand.varies)
    attempts = [_by_powers(f, y, near), _by_polynomial(f, y, near)]
    if offset:
        attempts.insert(1, _by_powers(f - offset, y - offset, near))
    for attempt in attempts:
        with suppress(UndecidedError):
            yield from attempt


def _by_powers(f: Term, y: Term, near: Term) -> Iterator[tuple[Term, Term]]:
    """Undo an exponential, a logarithm, or a power that all the factors share."""
    coefficient, exponent, powers = factor(f)
    moving = {base: Fraction(e) for base, e in powers.items() if base.varies}
    y *= 1 / coefficient
    for base in powers.keys() - moving.keys():
        y *= power(base, -powers[base])
    if not moving:
        yield exponent, log(y)
        return
    shared = Fraction(
        math.gcd(*(e.numerator for e in moving.values())),
        math.lcm(*(e.denominator for e in moving.values())),
    )
    if shared != 1:
        root = product({}, exponent * number(1 / shared))
        for base, e in moving.items():
            root *= power(base, int(e / shared))
        size = power(y, 1 / shared, near) if y else ZERO
        yield from ((root, size), (root, -size))
    elif len(f.parts) == len(moving) == 1 and not exponent and set(moving.values()) == {1}:
        ((monomial, _),) = next(iter(moving)).parts.items()
        for a in monomial.powers:
            if a.kind == "log":
                yield from ((a.argument, exp(y, near) * side) for side in (1, -1))


def _by_polynomial(f: Term, y: Term, near: Term) -> Iterator[tuple[Term, Term]]:
    """Clear denominators, and solve for the one function of a that is left."""
    coefficient, exponent, powers = factor(f)
    poles = {base: -e for base, e in powers.items() if e < 0 and e.denominator == 1 and base.varies}
    above = _multiplied(coefficient, exponent, {b: e for b, e in powers.items() if b not in poles})
    found = as_polynomial(above - product({_LEVEL: 1}) * _multiplied(fmpq(1), ZERO, poles))
    if found is None or len(found[2]) > HIGHEST_DEGREE + 1:
        return
    generator, step, marked = found
    if isinstance(generator, Term):
        unknown = product({}, generator * number(step))
    else:
        unknown = product({generator: step if step != 1 else 1})
    split = [c.coefficients(_LEVEL) for c in marked]
    coefficients = [c.get(0, ZERO) + c.get(1, ZERO) * y for c in split]
    if unknown != f:
        yield from ((unknown, root) for root in _roots(coefficients, near))


def _roots(c: list[Term], near: Term) -> Iterator[Term]:
    """Real roots of a polynomial that is linear, quadratic, or one of these in a power."""
    while len(c) > 1 and vanishes(c[-1]):
        c = c[:-1]
    n = len(c) - 1
    if n == 1:
        yield quotient(-c[0], c[1])
    elif n == 2:
        square = c[1] * c[1] - c[0] * c[2] * 4
        if (found := sign_at(square, near)) >= 0:
            root = power(square, Fraction(1, 2), near) if found else ZERO
            yield from (quotient(root * side - c[1], c[2] * 2) for side in (1, -1))
    elif n > 2:
        shift = quotient(c[-2], c[-1] * -n)  # Moving the origin here removes the second term.
        c = [
            total(c[j] * shift ** (j - k) * math.comb(j, k) for j in range(k, n + 1))
            for k in range(n + 1)
        ]
        stride = math.gcd(*(k for k in range(n + 1) if not vanishes(c[k])))
        for raised in _roots(c[::stride], near) if stride > 1 else ():
            size = power(raised, Fraction(1, stride), near) if raised else ZERO
            yield from (shift + size, shift - size)


def is_analytic(prover: Prover, term: Term, where: Cell) -> bool:
    """Whether every denominator, radicand and argument of a logarithm keeps clear of zero."""
    for monomial in term.parts:
        if not is_analytic(prover, monomial.exponent, where):
            return False
        for a, e in monomial.powers.items():
            if a.varies and not (
                is_analytic(prover, a.argument, where)
                and (a.kind not in ("base", "log") or keeps_sign(prover, a.argument, where))
                and (a.kind == "base" or e > 0 or keeps_sign(prover, product({a: 1}), where))
            ):
                return False
    return True


def keeps_sign(prover: Prover, term: Term, where: Cell) -> int:
    """The one strict sign of a term on a cell, or 0 if it has none."""
    if where.is_point:
        return sign_at(term, where.sample)
    zeros, signs = chart(prover, term, where.lo, where.hi)
    return 0 if zeros else signs[0]


def stays_within(prover: Prover, term: Term, where: Cell, bounds: Cell) -> bool:
    """Whether a term is analytic on one cell, and takes its values inside another."""
    ends = [(end, side) for end, side in ((bounds.lo, 1), (bounds.hi, -1)) if isinstance(end, Term)]
    return (
        all(sign_at(term - end, where.sample) == side for end, side in ends)
        and is_analytic(prover, term, where)
        and all(keeps_sign(prover, term - end, where) for end, _ in ends)
    )
