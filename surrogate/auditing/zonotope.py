"""Whether a vector is a sum of given vectors, each weighted by a number from -1 to 1.

The subdifferential of an objective is such a set, about its centre: each point on a kink adds one
vector, and its one weight must serve for all coordinates at once.
"""

import numpy as np

from surrogate.auditing.reference import Array


def is_outside(point: Array, generators: Array, tolerance: Array) -> bool:
    """Whether no weights w in [-1, 1] bring w @ generators within `tolerance` of the point.

    True only with a separating direction in hand, so a solver's error cannot blame right code.

    >>> diagonal, tolerance = np.array([[1.0, 1.0]]), np.full(2, 1e-9)
    >>> is_outside(np.array([0.5, 0.5]), diagonal, tolerance)
    False
    >>> is_outside(np.array([1.0, -1.0]), diagonal, tolerance)
    True
    """
    if np.any(np.abs(point) > np.abs(generators).sum(axis=0) + tolerance):
        return True
    if not len(generators):
        return False
    b, A = point / tolerance, generators / tolerance
    # Most code makes the same choice at every kink, which saves solving anything.
    if any(np.all(np.abs(b - w * A.sum(axis=0)) <= 1) for w in (-1, 0, 1)):
        return False
    from scipy.optimize import lsq_linear  # Slow to import, and seldom needed.

    scale = np.abs(A).max()
    weights = lsq_linear(A.T / scale, b / scale, bounds=(-1, 1), method="bvls", tol=1e-15).x
    direction = b - weights @ A
    return bool(direction @ b > np.abs(A @ direction).sum() + np.abs(direction).sum())
