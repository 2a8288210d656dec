"""One analytic piece of a loss in floating point, with each value checked or recomputed."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from surrogate.kernel import functions
from surrogate.kernel.budget import UndecidedError, allowance
from surrogate.kernel.points import Point, between
from surrogate.kernel.terms import Term, X
from surrogate.losses import expansions
from surrogate.losses.estimates import UNIT, Estimate, Floats
from surrogate.losses.programs import Program, as_line, compile_term
from surrogate.losses.rounding import rounded

SECONDS = 5.0  # for the algebra that prepares one piece or one point


def turning_point(term: Term) -> float:
    """Where the term's exponentials and error functions change tail, or −∞ if it has none."""
    atoms = [a for a in term.atoms() if a.varies]
    inner = [a.argument for a in atoms if a.kind == "erfc"]
    inner += [monomial.exponent for a in atoms for monomial in a.argument.parts]
    roots = sorted(rounded(line[1]) for u in inner if (line := as_line(u)))
    if roots and math.isfinite(middle := roots[len(roots) // 2]):
        return middle
    has_tails = any(u.varies for u in inner) or any(m.exponent.varies for m in term.parts)
    return 0.0 if has_tails else -math.inf


class PieceForm(NamedTuple):
    """One analytic term on an array of finite margins.

    The kernel writes a term for its right-hand tail, as in x + log(1 + exp(−x)). So in the
    left-hand tail the mirror image, a term in −x, is the stable one.
    """

    term: Term
    lo: Point
    hi: Point
    mirrored: bool

    def __call__(self, x: Floats) -> Floats:
        term, near = _oriented(*self)
        x = -x if self.mirrored else x
        estimate = _estimate(_program(term, near), x)
        values: Floats = estimate.value
        trusted = estimate.trusted()
        if trusted is None or trusted.all():
            return values
        values = values.copy()
        if (infinite := np.isinf(values)).any():
            size = _estimate(_program(term, near, logarithm=True), x[infinite])
            trusted[infinite] = size.value - UNIT * size.error() > 710  # it truly overflows
        for fineness, reach in expansions.GRIDS:
            doubtful = (~trusted & (np.abs(x) < reach)).nonzero()[0]
            if doubtful.size:
                estimate = expansions.expand(term, x[doubtful], fineness)
                values[doubtful], trusted[doubtful] = estimate.value, estimate.trusted()
        if not trusted.all():
            points, which = np.unique(x[~trusted], return_inverse=True)
            with allowance(math.inf):
                values[~trusted] = np.array([rounded(term, p) for p in points.tolist()])[which]
        return values


@lru_cache(maxsize=4096)
def _oriented(term: Term, lo: Point, hi: Point, mirrored: bool) -> tuple[Term, Term]:
    """The term or its mirror image, and a point of its piece."""
    with allowance(SECONDS):
        near = between(lo, hi)
        return (functions.substitute(term, -X, -near), -near) if mirrored else (term, near)


@lru_cache(maxsize=4096)
def _program(term: Term, near: Term, logarithm: bool = False) -> Program:
    try:
        with allowance(SECONDS):
            return compile_term(functions.log(term) if logarithm else term, near)
    except UndecidedError:  # too large to factor, which leaves every margin to Arb
        return lambda x: Estimate(x.value * math.nan, 0, math.nan)


def _estimate(program: Program, x: Floats) -> Estimate:
    try:
        with np.errstate(all="raise"):
            return program(Estimate(x))
    except FloatingPointError:  # something left the range of doubles: bound every step
        return program(Estimate(x, 0, np.zeros_like(x)))
