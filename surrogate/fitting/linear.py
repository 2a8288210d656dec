"""The one linear system behind every Newton step, and the ways to factor it."""

from collections.abc import Callable

import numpy as np
from scipy.linalg.lapack import dgetrf, dgetrs, dpotrf, dpotrs

from surrogate.fitting.data import Array
from surrogate.fitting.problem import blocks

Solver = Callable[[Array, Array], tuple[Array, Array]]


def gram(A: Array, weight: Array) -> Array:
    """Aᵀ·diag(weight)·A, with no full copy of a tall A."""
    root = np.sqrt(weight)
    if A.size <= 10_000:
        scaled = A.T * root
        return np.asarray(scaled.dot(scaled.T))
    sparse = np.count_nonzero(root) < 0.7 * len(A)
    total: Array | float = 0.0
    for run in blocks(len(A), min(A.shape[1], 40)):
        block, factors = A[run], root[run]
        if sparse:
            rows = factors.nonzero()[0]
            block, factors = block.take(rows, 0), factors.take(rows)
        scaled = block.T * factors
        total = total + scaled.dot(scaled.T)
    return np.asarray(total)


def diagonal(matrix: Array) -> Array:
    """The diagonal of a contiguous square matrix, as a view that can be written to."""
    return matrix.ravel("K")[:: len(matrix) + 1]


def cholesky(matrix: Array) -> Array:
    """The factor of a semidefinite matrix, whose diagonal is raised until it is definite."""
    factor, failed = dpotrf(matrix.T, 1, 0)
    lift = 1e-15
    while failed and lift < 1:
        lift *= 30
        raised = matrix.copy()
        diagonal(raised)[:] += lift * (np.abs(matrix.diagonal()) + 1e-30)
        factor, failed = dpotrf(raised.T, 1, 0)
    return np.asarray(factor)


def back_substitute(factor: Array, right_side: Array) -> Array:
    """The solution of the system that ``cholesky`` factored."""
    solution: Array = dpotrs(factor, right_side, 1)[0]
    return solution


def factorise(A: Array, give: Array, stiffness: Array, careful: bool) -> Solver:
    """Prepare to solve  A·u + give·v = b  and  stiffness·u - Aᵀv = c,  for any b and c.

    ``give`` is positive, and so is ``stiffness`` if A is wide, but for its first entry. The normal
    equations of the shorter side are quickest. They square the condition number, which a
    ``careful`` solver avoids where it can afford to factor the system whole.
    """
    n, p = A.shape
    if not n:
        return lambda b, c: (c / stiffness, b)
    if careful and n + p <= max(400, min(3 * min(n, p), 3000)):
        return _whole(A, give, stiffness)
    if p > 1.2 * n + 20 and stiffness[1:].all():
        return _by_rows(A, give, stiffness)
    return _by_columns(A, give, stiffness)


def _by_columns(A: Array, give: Array, stiffness: Array) -> Solver:
    weight = 1 / give
    matrix = gram(A, weight)
    diagonal(matrix)[:] += stiffness
    factor = cholesky(matrix)

    def solve(b: Array, c: Array) -> tuple[Array, Array]:
        u = back_substitute(factor, (b * weight).dot(A) + c)
        return u, (b - A.dot(u)) * weight

    return solve


def _by_rows(A: Array, give: Array, stiffness: Array) -> Solver:
    """The intercept has no stiffness to divide by, so it borders the system."""
    y, weight = A[:, 0], np.append(0.0, 1 / stiffness[1:])
    matrix = gram(A.T, weight)
    diagonal(matrix)[:] += give
    factor = cholesky(matrix)
    border = back_substitute(factor, y)
    pivot = stiffness[0] + y.dot(border)

    def solve(b: Array, c: Array) -> tuple[Array, Array]:
        v = back_substitute(factor, b - A.dot(c * weight))
        intercept = (c[0] + y.dot(v)) / pivot
        v -= intercept * border
        u = (c + v.dot(A)) * weight
        u[0] = intercept
        return u, v

    return solve


def _whole(A: Array, give: Array, stiffness: Array) -> Solver:
    n, p = A.shape
    matrix = np.zeros((n + p, n + p), order="F")
    matrix[:n, n:], matrix[n:, :n] = A, -A.T
    diagonal(matrix)[:] = np.concatenate((give, stiffness))
    factor, order, singular = dgetrf(matrix)
    if singular:
        return _by_columns(A, give, stiffness)

    def solve(b: Array, c: Array) -> tuple[Array, Array]:
        right_side = np.concatenate((b, c))
        both = dgetrs(factor, order, right_side)[0]
        both += dgetrs(factor, order, right_side - matrix.dot(both))[0]
        return both[n:], both[:n]

    return solve
