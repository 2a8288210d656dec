"""The value of a term as a double, by ball arithmetic: slow, but right whatever cancels."""

import math
from fractions import Fraction
from functools import lru_cache

from flint import arb, ctx

from surrogate.kernel.balls import ball, ball_sign
from surrogate.kernel.factoring import factor
from surrogate.kernel.points import Point
from surrogate.kernel.terms import Term, number

_PRECISIONS = (96, 320, 1280, 5120, 20480)
_OVERFLOW = arb(2) ** 1024
_UNDERFLOW = arb(2) ** -1080


def rounded(term: Term, x: float | None = None) -> float:
    """The term's value at x, to within an ulp. It is NaN if even its size is out of Arb's reach."""
    point = None if x is None else arb(x)
    for bits in _PRECISIONS:
        value = ball(term, bits, point)
        if not value.is_finite():
            value = _saturated(term, bits, point)
        if abs(value) < _UNDERFLOW:
            return 0.0
        if abs(value) > _OVERFLOW:
            return math.inf * ball_sign(value)
        if value.is_finite() and value.rel_accuracy_bits() >= 60:
            return float(value.mid())
    return math.nan


def _saturated(term: Term, bits: int, x: arb | None) -> arb:
    """The term with its exponential capped, for one as large as exp(exp(1e300))."""
    coefficient, exponent, powers = factor(term)
    with ctx.workprec(bits):
        size, sign = ball(exponent, bits, x) + abs(arb(coefficient)).log(), arb(coefficient).sgn()
        for base, power in powers.items():
            value = ball(base, bits, x)
            size += abs(value).log() * power.numerator / power.denominator
            sign *= value.sgn() if power.numerator % 2 else 1
        return sign * arb(1000).exp() if size > 1000 else arb("nan")


def nearest(point: Point) -> float:
    """A point of the extended line, as a double."""
    return point if isinstance(point, float) else rounded(point)


@lru_cache(maxsize=1024)
def two_doubles(constant: Term) -> tuple[float, float]:
    """The double nearest a constant, and the double nearest what that leaves over."""
    high = rounded(constant)
    return high, rounded(constant - exactly(high)) if math.isfinite(high) else math.nan


def exactly(x: float) -> Term:
    return number(Fraction(x))
