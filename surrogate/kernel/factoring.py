"""Factoring a term with FLINT, which sees its atoms and exponentials as variables."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from flint import fmpq, fmpq_mpoly_ctx

from surrogate.kernel.budget import tick
from surrogate.kernel.terms import (
    UNIT,
    ZERO,
    Atom,
    Exponent,
    Monomial,
    Term,
    fraction,
    product,
    total,
)

# FLINT cannot be interrupted, so it only gets what it factors in a moment.
MOST_PARTS = 500
HIGHEST_DEGREE = 120


class Factors(NamedTuple):
    """coefficient · exp(exponent) · Π factor^power.

    Each factor is one atom or a sum with no denominator. One with a fractional power is positive.
    """

    coefficient: fmpq
    exponent: Term
    powers: dict[Term, Exponent]


@lru_cache(maxsize=1 << 13)
def factor(term: Term) -> Factors:
    """Put a term over a common denominator and factor it. Zero has the coefficient 0."""
    powers: dict[Term, Exponent] = {}

    def include(base: Term, power: Exponent) -> None:
        powers[base] = powers.get(base, 0) + power

    def pull_out_atoms(term: Term) -> Term:
        while common := _common_powers(term):
            for a, e in common.items():
                include(a.argument if a.kind == "base" else product({a: 1}), e)
            term = total(_without(monomial, common) * c for monomial, c in term.parts.items())
        return term

    coefficient, pieces = _split(pull_out_atoms(term))
    exponent = ZERO
    for piece, multiplicity in pieces:
        piece = pull_out_atoms(piece)
        leader = _leader(piece)
        c = piece.parts[leader]
        coefficient *= c**multiplicity
        exponent += leader.exponent * multiplicity
        if len(piece.parts) > 1:
            include(piece * product({}, -leader.exponent) * (1 / c), multiplicity)
    kept = sorted((item for item in powers.items() if item[1]), key=lambda item: item[0].text)
    return Factors(coefficient, exponent, dict(kept))


def _common_powers(term: Term) -> dict[Atom, Exponent]:
    atoms = {a for monomial in term.parts for a in monomial.powers}
    least = {a: min(monomial.powers.get(a, 0) for monomial in term.parts) for a in atoms}
    return {a: e for a, e in least.items() if e}


def _without(monomial: Monomial, common: dict[Atom, Exponent]) -> Term:
    powers = dict(monomial.powers)
    for a, e in common.items():
        powers[a] = powers.get(a, 0) - e
    return product(powers, monomial.exponent)


def _axes(term: Term) -> list[Monomial]:
    """The monomials that occur in the term's exponents, the fastest varying first."""
    axes = {axis for monomial in term.parts for axis in monomial.exponent.parts}
    return sorted(axes, key=lambda axis: (axis.varies, axis.depth, axis.text), reverse=True)


def _leader(term: Term) -> Monomial:
    """The monomial to divide by, so that terms equal up to c·exp(u) become the same term."""
    axes = _axes(term)

    def rank(monomial: Monomial) -> tuple[object, ...]:
        powers = [(a.varies, e, a.text) for a, e in monomial.powers.items()]
        return [monomial.exponent.parts.get(axis, 0) for axis in axes], sorted(powers)[::-1]

    return max(term.parts, key=rank)


def _split(term: Term) -> tuple[fmpq, list[tuple[Term, int]]]:
    """A constant and factors whose product is the term, which has no negative powers."""
    if not term:
        return fmpq(0), []
    if len(term.parts) == 1 or len(term.parts) > MOST_PARTS or _is_linear(term):
        return fmpq(1), [(term, 1)]
    tick()
    monomials = [monomial for monomial, _ in term.ordered]
    variables: list[tuple[Atom | Monomial, Fraction]] = []
    columns: list[list[int]] = []
    shift = {}
    atoms = sorted({a for monomial in monomials for a in monomial.powers}, key=lambda a: a.text)
    keys: list[Atom | Monomial] = [*atoms, *_axes(term)]
    for key in keys:
        if isinstance(key, Atom):
            values = [Fraction(monomial.powers.get(key, 0)) for monomial in monomials]
        else:
            rates = [monomial.exponent.parts.get(key, fmpq(0)) for monomial in monomials]
            least = min(rates)
            values = [fraction(rate - least) for rate in rates]
            if least:
                shift[key] = least
        for step, column in _digits(values, whole=isinstance(key, Atom)):
            variables.append((key, step))
            columns.append(column)
    context = fmpq_mpoly_ctx.get(("v", len(variables)))
    rows = zip(zip(*columns, strict=True), term.ordered, strict=True)
    constant, factors = context.from_dict({row: c for row, (_, c) in rows}).factor()
    if len(factors) == 1 and factors[0][1] == 1:
        return fmpq(1), [(term, 1)]
    pieces = [
        (total(_rebuild(variables, row) * c for row, c in poly.terms()), int(multiplicity))
        for poly, multiplicity in factors
    ]
    return constant, [*pieces, (product({}, Term(shift)), 1)]


def _is_linear(term: Term) -> bool:
    """Whether the term is a·atom + b, which has no factors to find."""
    if len(term.parts) != 2 or UNIT not in term.parts:
        return False
    (other,) = (monomial for monomial in term.parts if monomial is not UNIT)
    return list(other.powers.values()) == ([] if other.exponent else [1])


def _digits(values: list[Fraction], whole: bool) -> list[tuple[Fraction, list[int]]]:
    """Write each value as Σ stepⱼ·digitⱼ, with small digits ≥ 0: a step to each FLINT variable.

    One step is usual. Values like 1, 2 and 10¹² take two. `whole` prefers a step of at most 1.
    """
    result = []
    while top := max(values):
        step = Fraction(
            math.gcd(*(v.numerator for v in values), whole),
            math.lcm(*(v.denominator for v in values)),
        )
        if top > HIGHEST_DEGREE * step:
            step = min(v for v in values if v * HIGHEST_DEGREE >= top)
        digits = [v // step for v in values]
        values = [v - step * digit for v, digit in zip(values, digits, strict=True)]
        result.append((step, digits))
    return result


def _rebuild(variables: list[tuple[Atom | Monomial, Fraction]], row: Sequence[int]) -> Term:
    powers: dict[Atom, Exponent] = {}
    exponent: dict[Monomial, fmpq] = {}
    for (key, step), degree in zip(variables, row, strict=True):
        if degree and isinstance(key, Atom):
            powers[key] = powers.get(key, 0) + step * int(degree)
        elif degree and isinstance(key, Monomial):
            exponent[key] = exponent.get(key, 0) + fmpq(step.numerator, step.denominator) * degree
    return product(powers, Term(exponent))
