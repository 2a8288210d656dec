"""Taylor polynomials, for the ordinary margins at which a formula cancels in floating point.

Arb finds the coefficients and bounds the remainder, once for each centre that is needed. The
centres lie on fixed grids, so the value at a margin does not depend on what was asked before.
"""

import math
from functools import lru_cache

import numpy as np
from flint import arb

from surrogate.kernel.balls import taylor
from surrogate.kernel.budget import allowance
from surrogate.kernel.terms import Term
from surrogate.losses.estimates import TINY, UNIT, Estimate, Floats

LENGTH = 20

#: The fineness and the reach of each grid. It has 2**fineness centres from 0 to 1, and as many in
#: each octave above. Beyond its reach, too few margins would share a centre to repay the work.
GRIDS = ((3, 2.0**14), (6, 2.0**12), (9, 2.0**6), (12, 2.0**4))


def expand(term: Term, x: Floats, fineness: int) -> Estimate:
    """The term at each x, from its Taylor polynomial at the nearest centre."""
    radius = np.ldexp(1.0, np.maximum(np.frexp(x)[1] - 1, 0) - fineness - 1)
    centre = np.rint(x / (2 * radius)) * (2 * radius)
    # At a power of two, two grids share the centre. It takes the larger radius.
    radius = np.ldexp(1.0, np.maximum(np.frexp(centre)[1] - 1, 0) - fineness - 1)
    centres, first, which = np.unique(centre, return_index=True, return_inverse=True)
    rows = np.array([_expansion(term, *at) for at in zip(centres, radius[first], strict=True)])
    step = (x - centre) / radius  # exact, and within ±1
    powers = np.vander(step, LENGTH + 1, increasing=True)
    value = (rows[which, 0] * powers)[:, ::-1].cumsum(axis=1)[:, -1]
    slack = np.einsum("ij,ij->i", rows[which, 1], np.abs(powers))
    return Estimate(value, 0, np.where(np.abs(step) > 1e-14, slack + 2 * LENGTH * TINY, np.nan))


@lru_cache(maxsize=1 << 14)
def _expansion(term: Term, centre: float, radius: float) -> Floats:
    """Two rows: the coefficients of the powers of (x − centre)/radius, and their errors."""
    row = np.zeros((2, LENGTH + 1))
    scales = [arb(radius) ** k for k in range(LENGTH + 1)]
    with allowance(math.inf):
        for bits in (160, 1280):
            balls = taylor(term, bits, arb(centre), LENGTH)
            for k, coefficient in enumerate(balls):
                row[0, k] = float(coefficient.mid() * scales[k])
                row[1, k] = float(coefficient.rad() * scales[k]) / UNIT
            if row[1].max() < 1e-20 * np.abs(row[0]).max():
                break
        remainder = taylor(term, 64, arb(centre, radius), LENGTH + 1)[LENGTH] * scales[LENGTH]
    row[1] += np.abs(row[0]) * (2 * np.arange(LENGTH + 1) + 4)  # rounding, in powers and in the sum
    row[1, LENGTH] = float(remainder.abs_upper()) / UNIT if remainder.is_finite() else math.nan
    return row
