"""Choose among equally good solutions: exact zeros, a vertex, and the middle intercept."""

import numpy as np
from scipy.linalg.lapack import dpotrf

from surrogate.fitting.data import Array, Indices, Mask
from surrogate.fitting.polish import repolish
from surrogate.fitting.problem import Problem, Solution, largest

NEAR = 1e-11
"""A margin this close to a break, relative to the loss's reach, is on it."""


def break_ties(problem: Problem, solution: Solution) -> Solution:
    """The solution that a fit reports. No step here raises the objective by more than rounding."""
    theta, rates, settled = solution
    if not settled and np.count_nonzero(theta) > 2 * len(problem.A) + 200:
        return solution  # It is far from a vertex, and unlikely to be certified.
    if settled and problem.has_l2 and not problem.curve.smooth:
        theta, rates, settled = _without_idle_rows(problem, solution)
    theta = _without_noise(problem, theta, rates)
    curve, sparse = problem.curve, problem.has_l1 and not problem.has_l2
    if not curve.has_straight:
        return Solution(_vertex(problem, theta, None) if sparse else theta, rates, settled)
    places = curve.places(problem.A.dot(theta), NEAR)
    if not problem.has_l2 and (vertex := _vertex(problem, theta, places)) is not theta:
        theta, places = vertex, curve.places(problem.A.dot(vertex), NEAR)
    return Solution(_middle_intercept(problem, theta, places), rates, settled)


def _without_idle_rows(problem: Problem, solution: Solution) -> Solution:
    """Solve again without the rows on a kink whose multipliers are all but at an end of its range.

    Holding such a row is needless, and it leaves noise where a multiplier or β should be zero.
    """
    curve, rates = problem.curve, solution.rates
    if rates is None:
        return solution
    near = 1e-7 * largest(np.abs(rates))
    distance = np.abs(rates + np.concatenate((curve.left, curve.right))[:, None])
    if not np.count_nonzero(distance[distance < near]):
        return solution
    places = curve.places(problem.A.dot(solution.theta), NEAR)
    held, (lowest, highest) = places & 1, curve.limits[2:].take(places, axis=1)
    places += held * (-rates > highest - near) - held * (-rates < lowest + near)
    found = repolish(problem, solution, places)
    return found if found.settled else solution


def _without_noise(problem: Problem, theta: Array, rates: Array | None) -> Array:
    """Zero each coefficient that shows neither in the margins nor in the optimality conditions."""
    A, reach = problem.A, problem.curve.reach
    # Two rows are enough to clear nearly every coefficient, without a pass over the data.
    suspects = theta.nonzero()[0]
    suspects = suspects[np.abs(theta * (A[-1] - A[0] / 3))[suspects] < 1e-13 * reach]
    if not len(suspects):
        return theta
    if rates is None:
        rates = problem.curve.jet(A.dot(theta))[1]
    columns, size, theta = np.abs(A[:, suspects]), np.abs(theta), theta.copy()
    unseen = size[suspects] * columns.max(axis=0) < 2e-14 * reach
    force = problem.weight * np.abs(rates)
    if np.isfinite(problem.curve.bottom):  # A multiplier near 0 has the noise of the rest.
        force = force + force.mean()
    unfelt = (problem.l2 * size)[suspects] <= 2e-14 * force.dot(columns)
    theta[suspects[unseen & unfelt]] = 0
    return theta


def _vertex(problem: Problem, theta: Array, places: Indices | None) -> Array:
    """Slide along directions in which the objective is linear, until none is left.

    Each slide ends where a coefficient reaches zero or a margin reaches a break. The columns of the
    nonzero coefficients end up independent, so there are at most rank(centred X) of them.
    """
    curve, kept = problem.curve, (theta != 0) | (not problem.has_l1)
    kept[0] = True
    columns = kept.nonzero()[0]
    fixed = np.ones(len(problem.A), dtype=bool) if places is None else curve.confining.take(places)
    rows = fixed.nonzero()[0]
    if _independent(
        problem.A.take(rows[:: 1 + len(rows) // (4 * len(columns))], 0).take(columns, 1)
    ):
        return theta
    A, point = problem.A if kept.all() else problem.A[:, columns], theta[columns]
    margins = A.dot(point)
    pieces = curve.locate(margins)
    scale = np.maximum(np.abs(A).max(axis=0), 1e-300)
    directions = _null_space(A[rows] / scale)
    signs = np.sign(point) * (problem.l1[columns] > 0)
    gradient = (problem.weight * curve.slopes[pieces] * ~fixed).dot(A) + problem.l1[columns] * signs
    while len(directions):
        step = np.where(np.abs(directions[0]) > 1e-13, directions[0], 0) / scale
        step *= -1 if gradient.dot(step) > 0 else 1
        change = A.dot(step)
        change[fixed | (np.abs(change) < 1e-11)] = 0
        for turn in (1, -1):
            ends = curve.ends[pieces + (turn * change > 0)]
            to_break = np.where(change != 0, (ends - margins) / (turn * change), np.inf)
            to_zero = np.where(turn * signs * step < 0, -point / (turn * step), np.inf)
            length = turn * min(to_break.min(), to_zero.min())
            if np.isfinite(length):
                break
        else:
            directions = directions[1:]
            continue
        point, margins = point + length * step, margins + length * change
        if to_zero.min() <= to_break.min():
            column = to_zero.argmin()
            point[column], signs[column], kept[columns[column]] = 0, 0, False
            directions = _eliminate(directions, directions[:, column])
        else:
            row = to_break.argmin()
            fixed[row] = True
            directions = _eliminate(directions, directions.dot(A[row] / scale))
    theta = theta.copy()
    theta[columns] = point
    return _without_noise(problem, theta * kept, np.zeros(len(A)))


def _independent(A: Array) -> bool:
    """Whether the columns are independent by a wide margin."""
    if len(A) < A.shape[1]:
        return False
    matrix = A.T.dot(A)
    factor, failed = dpotrf(matrix.T, 1, 0)
    return not failed and largest(matrix.diagonal() / factor.diagonal() ** 2) < 1e9


def _null_space(A: Array) -> Array:
    """Orthonormal rows that span the vectors which A sends to zero."""
    if not len(A):
        return np.eye(A.shape[1])
    _, values, vectors = np.linalg.svd(np.linalg.qr(A, "r"))
    return vectors[np.count_nonzero(values > 1e-12 * max(values[0], 1)) :]


def _eliminate(directions: Array, effect: Array) -> Array:
    """One direction fewer, spanning those combinations that have no effect."""
    pivot = np.abs(effect).argmax()
    rest: Mask = np.arange(len(effect)) != pivot
    combined = directions[rest] - np.outer(effect[rest] / effect[pivot], directions[pivot])
    return np.asarray(combined / np.abs(combined).max(axis=1, keepdims=True))


def _middle_intercept(problem: Problem, theta: Array, places: Indices) -> Array:
    """The objective is flat in θ₀ while the margins are on straight pieces whose pulls cancel."""
    curve, y, shift = problem.curve, problem.A[:, 0], 0.0
    for turn, rising in ((1, y > 0), (-1, y < 0)):
        pieces = (places + rising) >> 1
        if np.count_nonzero(curve.straight.take(pieces)) < len(y):
            continue
        pulls = problem.weight * curve.slopes.take(pieces)
        if abs(pulls.dot(y)) <= 1e-14 * np.abs(pulls).dot(y * y):
            shift += turn * np.abs(curve.ends[pieces + rising] - problem.A.dot(theta)).min() / 2
    if not shift or not np.isfinite(shift):
        return theta
    return np.append(theta[0] + shift, theta[1:])
