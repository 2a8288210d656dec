"""Arithmetic on arrays of doubles that carries a bound on its own rounding error.

The error of an estimate is at most ``UNIT * (units * |value| + slack)``. ``units`` is one number
for the whole array and costs nothing. ``slack`` is an array, and is ``None`` until something can
cancel. Underflow is allowed for only where there is slack, so a caller must either trap it or
start with a slack of zeros.

The bounds are of first order. Where that is too coarse they are NaN, which nothing trusts.
"""

import math
import sys
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]

UNIT = 2.0**-53
TINY = sys.float_info.min  # UNIT * TINY bounds the error of a result that underflows
TOLERANCE = 5e-13 / UNIT  # half of what is promised, which covers the terms of second order
LIBRARY = 4  # units of error allowed to NumPy's exp, log and the like: 2 ulps or more


class Estimate(NamedTuple):
    value: Any
    units: float = 0
    slack: Any = None

    def error(self) -> Any:
        """The whole bound, in multiples of UNIT."""
        relative = np.abs(self.value) * self.units
        return relative if self.slack is None else relative + self.slack

    def trusted(self) -> NDArray[np.bool_] | None:
        """Where the value is within the tolerance, or ``None`` if it is so everywhere."""
        if self.slack is None and self.units <= TOLERANCE:
            return None
        room = (TOLERANCE - self.units) * np.maximum(np.abs(self.value), TINY)
        within: NDArray[np.bool_] = np.isfinite(self.value)
        within &= (0 if self.slack is None else self.slack) < room
        return within


def constant(value: float) -> Estimate:
    """A number that has been rounded once."""
    if not TINY <= abs(value) < math.inf:
        return Estimate(value, 1, TINY if abs(value) < TINY else math.nan)
    return Estimate(value, 1)


def add(terms: list[Estimate]) -> Estimate:
    """A sum, in which anything may cancel."""
    value, slack = terms[0].value, terms[0].error()
    for term in terms[1:-1]:
        value = value + term.value
        slack = slack + term.error() + np.abs(value)
    return Estimate(value + terms[-1].value, 1, slack + terms[-1].error())


def add_alike(terms: list[Estimate]) -> Estimate:
    """A sum of terms that all have the same sign."""
    slacks = [term.slack for term in terms if term.slack is not None]
    return Estimate(
        sum((term.value for term in terms[1:]), terms[0].value),
        max(term.units for term in terms) + len(terms) - 1,
        sum(slacks[1:], slacks[0]) if slacks else None,
    )


def multiply(a: Estimate, b: Estimate) -> Estimate:
    slack = None
    if a.slack is not None and b.slack is not None:
        slack = a.slack * (np.abs(b.value) + UNIT * b.slack) + b.slack * np.abs(a.value) + TINY
    elif a.slack is not None or b.slack is not None:
        loose, tight = (a, b) if b.slack is None else (b, a)
        slack = loose.slack * np.abs(tight.value) + TINY
    return Estimate(a.value * b.value, a.units + b.units + 1, slack)


def _small(error: Any, scale: Any) -> Any:
    """The error where it is small enough against a scale for a first-order bound, else NaN."""
    return np.where((error * (UNIT * 2**20) <= scale) & (scale < np.inf), error, np.nan)


def power(base: Estimate, exponent: float) -> Estimate:
    if exponent == -1:
        value = 1 / base.value
    elif abs(exponent) > 2 and exponent.is_integer():  # pow is slow at a negative base
        value = np.abs(base.value) ** exponent
        value = np.copysign(value, base.value) if exponent % 2 else value
    else:
        value = base.value**exponent
    # Rounding the exponent costs |log(value)| units, which is at most 745.
    units = abs(exponent) * base.units + LIBRARY + (0 if (exponent * 2**20).is_integer() else 745)
    if base.slack is None:
        return Estimate(value, units)
    size = np.abs(base.value)
    if exponent >= 1:  # the slope is greatest at the far end of the error's range
        slack = exponent * (size + UNIT * base.slack) ** (exponent - 1) * base.slack
    else:
        slack = np.abs(value) * (abs(exponent) * _small(base.slack, size) / size)
    return Estimate(value, units, slack + TINY)


def exponential(u: Estimate) -> Estimate:
    value = np.exp(u.value)
    if not u.units and u.slack is None:
        return Estimate(value, LIBRARY)
    return Estimate(value, LIBRARY, value * _small(u.error(), 1 + np.abs(u.value)) + 2 * TINY)


def times_exponential(a: Estimate, u: Estimate) -> Estimate:
    """a·exp(u), in two steps where exp(u) alone would leave the range of doubles."""
    if u.slack is None:
        return multiply(a, exponential(u))
    half = np.where(np.abs(u.value) > 700, u.value / 2, 0)
    first = multiply(a, exponential(Estimate(u.value - half, 0, u.error())))
    return multiply(first, Estimate(np.exp(half), LIBRARY, 2 * TINY))


def log(u: Estimate) -> Estimate:
    """log|u|."""
    size = np.abs(u.value)
    return Estimate(np.log(size), LIBRARY, _small(u.error(), size) / size)


def log1p(u: Estimate) -> Estimate:
    return Estimate(np.log1p(u.value), LIBRARY, _small(u.error(), 1 + u.value) / (1 + u.value))


def log1p_of_positive(u: Estimate) -> Estimate:
    """log(1 + u) for u ≥ 0, where it makes no relative error larger."""
    slack = None if u.slack is None else _small(u.slack, 1 + u.value) / (1 + u.value)
    return Estimate(np.log1p(u.value), u.units + LIBRARY, slack)


def atan(u: Estimate) -> Estimate:
    size = np.maximum(np.abs(u.value), 1) if u.slack is not None else None
    slack = None if size is None else _small(u.slack, size) / size / size
    return Estimate(np.arctan(u.value), u.units + LIBRARY, slack)


def erfcx(u: Estimate) -> Estimate:
    """exp(u²)·erfc(u), for u > −1, where its logarithm has a slope under 4/(1 + max(u, 0))."""
    from scipy import special  # slow to import, and seldom needed

    value = np.where(u.value > -1, special.erfcx(u.value), np.nan)
    scale = 1 + np.maximum(u.value, 0)
    return Estimate(value, 32, value * (4 * _small(u.error(), scale) / scale) + TINY)


def erfc(u: Estimate) -> Estimate:
    size = u._replace(value=np.abs(u.value))
    square = multiply(size, size)
    tail = multiply(erfcx(size), exponential(square._replace(value=-square.value)))
    return Estimate(np.where(u.value < 0, 2 - tail.value, tail.value), 1, tail.error())


def sin(u: Estimate) -> Estimate:
    return Estimate(np.sin(u.value), LIBRARY, u.error())


def cos(u: Estimate) -> Estimate:
    return Estimate(np.cos(u.value), LIBRARY, u.error())
