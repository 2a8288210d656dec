"""Forms that are accurate at every margin as they stand, and so need no error bound.

A form is recognised from the pieces of a loss, so it does not matter how the loss was written.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from surrogate.kernel import functions
from surrogate.kernel.cells import Cell
from surrogate.kernel.factoring import factor
from surrogate.kernel.terms import ONE, Term, X
from surrogate.losses.estimates import Floats
from surrogate.losses.programs import as_line, precise_line
from surrogate.losses.rounding import rounded, two_doubles

BLOCK = 1 << 15  # margins at a time, so that the work stays in the processor's cache
_ZEROS = np.zeros(BLOCK)  # NumPy compares with an array faster than with a scalar

#: Writes the values at its first argument, a block of margins, into its second.
Form: TypeAlias = Callable[[Floats, Floats], object]


def stable_form(cells: Sequence[Cell], order: int) -> Form | None:
    """A form for the derivative of this order of a loss, if one is known."""
    terms = [cell.term for cell in cells[::2]]
    for _ in range(order):
        terms = [functions.derivative(term) for term in terms]
    if len(cells) == 3 and not all(terms) and (order or not cells[1].value):
        side = 1 if terms[1] else -1
        return _power(terms[0] + terms[1], side, cells[1].sample)
    if any(cell.seam for cell in cells[1::2]) or len({cell.term for cell in cells[::2]}) > 1:
        return None
    return _power(terms[0]) or _exponential(terms[0]) or _softplus(cells[0].term, order)


def _power(term: Term, side: int = 0, corner: Term | None = None) -> Form | None:
    """c·(x − r)ᵏ, or with a side, that on one side of the corner r and 0 on the other."""
    if not term.varies or (coefficients := term.polynomial) is None:
        return None
    degree, leading = len(coefficients) - 1, coefficients[-1]
    line = as_line(coefficients[-2] + X * leading * degree)
    if line is None or degree > 4 or leading * (X - line[1]) ** degree != term:
        return None
    direction = side or 1
    (high, low), scale = two_doubles(line[1]), rounded(leading) * direction**degree
    in_range = 1e-100 < abs(scale) < 1e100 and (not line[1] or 1e-100 < abs(high) < 1e100)
    if not in_range or (side and line[1] != corner):
        return None

    def form(x: Floats, out: Floats) -> None:
        np.subtract(x if direction > 0 else high, high if direction > 0 else x, out=out)
        if low:
            out -= direction * low
        if side:
            np.maximum(out, _ZEROS[: out.size], out=out)
        if degree == 2 and scale == 1:
            out *= out
        elif degree > 1 or scale != 1:
            distance = out.copy()
            out *= scale  # first, so that nothing overflows before the result does
            for _ in range(degree - 1):
                out *= distance
            out += 0.0  # turns −0 into 0

    return form


def _exponential(term: Term) -> Form | None:
    """c·exp(a·x + b), with c moved into the exponent."""
    _, exponent, powers = factor(term)
    if not exponent.varies or any(base.varies for base in powers):
        return None
    scale = term * functions.exp(-exponent)
    sign, line = functions.sign(scale), precise_line(exponent + functions.log(scale))
    if line is None:
        return None

    def form(x: Floats, out: Floats) -> None:
        high, correction = line(x)
        np.exp(high, out=out)
        if correction is not None:
            out *= correction
        if sign < 0:
            np.subtract(0.0, out, out=out)

    return form


def _softplus(term: Term, order: int) -> Form | None:
    """c·log(1 + exp(−x)), or one of its first two derivatives."""
    softplus = functions.log(ONE + functions.exp(-X))
    (logarithm,) = (a for monomial in softplus.parts for a in monomial.powers if a.kind == "log")
    multiple = term.coefficients(logarithm).get(1)
    if multiple is None or multiple.varies or softplus * multiple != term:
        return None
    scale = rounded(multiple)
    if not 2.0**-1 <= scale <= 2:  # any further, and underflow would cost ulps
        return None

    def form(x: Floats, out: Floats) -> None:
        np.exp(np.negative(np.abs(x, out=out), out=out), out=out)
        if order == 0:
            np.log1p(out, out=out)
            out -= np.minimum(x, _ZEROS[: x.size])
        elif order == 1:
            np.divide(np.maximum(out, x < 0), -1 - out, out=out)
        else:
            out /= np.square(1 + out)
        if scale != 1:
            out *= scale

    return form
