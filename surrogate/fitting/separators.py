"""A plane between two classes, or the rows that forbid one.

The shortest w with rowᵢ·w ≥ 1 is a multiple of Σ uᵢ·rowᵢ, for the u ≥ 0 that minimises
‖Σ uᵢ·rowᵢ‖² + (1 - Σ uᵢ)². If that minimum is 0, the u describe a point in both convex hulls.
"""

import numpy as np
from scipy.optimize import nnls

from surrogate.errors import SurrogateError
from surrogate.fitting.data import Array
from surrogate.fitting.exact_algebra import ONE, ZERO, Vector, shortest


class NotSeparableError(SurrogateError):
    """No plane has the two classes strictly on opposite sides."""


def exact_separator(rows: list[Vector]) -> Vector:
    """The shortest w with row·w ≥ 1 for each of the rows yᵢ(xᵢ, 1).

    >>> exact_separator([[ZERO, -ONE], [ONE, ONE]])
    [2, -1]
    """
    offset = [*[ZERO] * len(rows[0]), ONE]
    r, u = shortest(offset, [[*row, -ONE] for row in rows], [(ZERO, None)] * len(rows))
    if not r[-1]:
        blamed = [i for i, share in enumerate(u) if share]
        raise NotSeparableError(
            f"The classes are not linearly separable: no plane separates even the rows {blamed}, "
            "so there is no hard margin; use fit(X, y, 'hinge') for a soft one."
        )
    return [entry / r[-1] for entry in r[:-1]]


def float_separator(X: Array, signs: Array) -> Array | None:
    """A guess at (β, β0) whose least margin is 1, wide on standardised columns, or None."""
    center = X.mean(axis=0)
    spread = np.abs(X - center).max(axis=0)
    spread[spread == 0] = 1
    rows = np.column_stack([(X - center) / spread, np.ones(len(X))]) * signs[:, None]
    target = np.append(np.zeros(rows.shape[1]), 1.0)
    try:
        w = nnls(np.vstack([rows.T, np.ones(len(X))]), target)[0] @ rows
    except RuntimeError:  # It ran out of iterations.
        return None
    least = (rows @ w).min()
    with np.errstate(all="ignore"):
        beta = w[:-1] / least / spread
        guess = np.append(beta, w[-1] / least - beta @ center)
    return guess if least > 0 and np.isfinite(guess).all() else None
