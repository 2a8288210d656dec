"""A plane between two classes, or the rows that forbid one.

The shortest w with rowᵢ·w ≥ 1 is a multiple of Σ uᵢ·rowᵢ, for the u ≥ 0 that minimises
‖Σ uᵢ·rowᵢ‖² + (1 - Σ uᵢ)². If that minimum is 0, the u describe a point in both convex hulls.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from surrogate.errors import SurrogateError
from surrogate.fitting.data import Array
from surrogate.fitting.exact_algebra import ONE, ZERO, Vector, shortest


class NotSeparableError(SurrogateError):
    """No plane has the two classes strictly on opposite sides."""


def exact_separator(rows: list[Vector], likely: Array) -> Vector:
    """The shortest w with row·w ≥ 1 for each of the rows yᵢ(xᵢ, 1).

    `likely` is a guess at u. Its heaviest rows are tried first, which affects the speed only.

    >>> exact_separator([[ZERO, -ONE], [ONE, ONE]], np.zeros(2))
    [2, -1]
    """
    order = np.argsort(-likely, kind="stable").tolist()
    offset = [*[ZERO] * len(rows[0]), ONE]
    r, u = shortest(offset, [[*rows[i], -ONE] for i in order], [(ZERO, None)] * len(rows))
    if not r[-1]:
        blamed = sorted(i for i, share in zip(order, u, strict=True) if share)
        raise NotSeparableError(
            f"The classes are not linearly separable: no plane separates even the rows {blamed}, "
            "so there is no hard margin; use fit(X, y, 'hinge') for a soft one."
        )
    return [entry / r[-1] for entry in r[:-1]]


class Guess(NamedTuple):
    plane: Array | None
    """(β, β0) with a least margin of 1, if one was found."""
    u: Array


def float_separator(X: Array, signs: Array) -> Guess:
    """The same search in floats, on standardised columns."""
    center = X.mean(axis=0)
    spread = np.abs(X - center).max(axis=0)
    spread[spread == 0] = 1
    rows = np.column_stack([(X - center) / spread, np.ones(len(X))]) * signs[:, None]
    target = np.append(np.zeros(rows.shape[1]), 1.0)
    try:
        u, _ = nnls(np.vstack([rows.T, np.ones(len(X))]), target)
    except RuntimeError:  # It ran out of iterations.
        return Guess(None, np.zeros(len(X)))
    # Summing u·rows would cancel when the margin is thin. The rows that u rests on have margin 1.
    w = np.linalg.lstsq(rows[u > 0], np.ones(np.count_nonzero(u)))[0]
    least = (rows @ w).min()
    with np.errstate(all="ignore"):
        beta = w[:-1] / least / spread
        plane = np.append(beta, w[-1] / least - beta @ center)
    return Guess(plane if least > 0 and np.isfinite(plane).all() else None, u)
