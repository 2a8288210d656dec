"""What λ = 0 needs first: columns that are independent, and a minimiser to look for."""

import numpy as np
from scipy.linalg import qr
from scipy.linalg.lapack import dtrtri

from surrogate.fitting.curves import ROUNDOFF
from surrogate.fitting.data import Array, Indices
from surrogate.fitting.problem import Problem, blocks
from surrogate.fitting.simplex import programme


def spanning_columns(A: Array, factors: Array, centre: Array) -> tuple[Indices, Array]:
    """Columns of diag(factors)·A that span the rest to within the rounding of their entries.

    The intercept comes first. The matrix that is also returned makes those columns orthonormal.
    """
    n, p = A.shape
    triangle = np.zeros((0, p))
    for rows in blocks(n, max(1, min(p, 10_000 // p))):
        block = (A[rows] * factors[rows, None])[factors[rows] != 0]
        triangle = qr(np.vstack((triangle, block)), mode="r", check_finite=False)[0][:p]
    size = np.linalg.norm(triangle[:, 1:], axis=0) + np.abs(centre * triangle[0, 0])
    scaled = triangle[1:, 1:] / np.maximum(size, 1e-300)
    factor, order = qr(scaled, mode="r", pivoting=True, check_finite=False)
    order = order[: np.count_nonzero(np.abs(factor.diagonal()) > 64 * ROUNDOFF)]
    rank, columns = len(order), np.insert(order.astype(np.intp) + 1, 0, 0)
    square = np.zeros((rank + 1, rank + 1))
    square[0], square[1:, 1:] = triangle[0, columns], factor[:rank, :rank] * size[order]
    return columns, dtrtri(square)[0]


def escape_direction(problem: Problem) -> Array | None:
    """A direction that moves some margins the way that the loss falls for ever, and none against.

    A linear programme maximises the total movement. It starts with a few rows as constraints, and
    takes in the rows that its answer moves the wrong way.
    """
    A, (n, p) = problem.A, problem.A.shape
    scale = np.sign(problem.curve.bottom) / np.maximum(A.max(axis=0), -A.min(axis=0))
    highs = programme(primal_feasibility_tolerance=1e-10, small_matrix_value=1e-12)
    highs.addVars(p, -np.ones(p), np.ones(p))
    sizes = np.concatenate([np.abs(A[rows] * scale).sum(axis=1) for rows in blocks(n, p)])
    highs.changeColsCost(p, np.arange(p), -(1 / sizes).dot(A) * scale)
    used, rows = np.zeros(n, dtype=bool), np.arange(0, n, 1 + n // (4 * p))
    while k := len(rows):
        used[rows] = True
        entries = (A[rows] * scale / sizes[rows, None]).ravel()
        layout = np.arange(k) * p, np.tile(np.arange(p), k)
        highs.addRows(k, np.zeros(k), np.full(k, np.inf), k * p, *layout, entries)
        highs.run()
        direction = np.array(highs.getSolution().col_value) * scale
        moves = A.dot(direction) / sizes
        wrong = ((moves < -1e-14) & ~used).nonzero()[0]
        rows = wrong[np.argsort(moves[wrong])[: 2 * p]]
    if moves.min() >= -1e-14 and moves.max() > 1e-12:
        return np.asarray(direction * np.sign(problem.curve.bottom))
    return None
