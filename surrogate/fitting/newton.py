"""Newton's method, for losses with no kink. Under L1, each step keeps to one orthant."""

import numpy as np

from surrogate.fitting.curves import Spline
from surrogate.fitting.data import Array, Indices
from surrogate.fitting.linear import back_substitute, cholesky, diagonal, gram
from surrogate.fitting.problem import Problem, Solution, spread

PRECISION = 1e-11


def newton(
    problem: Problem, start: Array | None = None, precision: float = PRECISION, steps: int = 50
) -> Solution:
    """Descend until a step promises less than ``precision`` of the objective, and take that too."""
    A, weight, curve, l1, l2 = problem.A, problem.weight, problem.curve, problem.l1, problem.l2
    has_l1, hessian, total = problem.has_l1, _Hessian(problem), weight.sum()
    theta = np.zeros(A.shape[1]) if start is None else start
    margins = A.dot(theta)
    value, slope, curvature = curve.jet(margins)
    objective = weight.dot(value) + problem.penalty(theta)
    if start is not None and not objective <= total * curve.at_zero * 1.001:
        return newton(problem, None, precision, steps)
    spline, previous = isinstance(curve, Spline), np.inf
    for _ in range(steps):
        gradient = (weight * slope).dot(A) + l2 * theta
        if has_l1:
            free, complete = _working_set(problem, theta, gradient)
            if len(free) > 2 * len(A) + 200:
                break
            step, promise = _orthant_step(hessian(curvature, free), free, theta, gradient, l1)
        else:
            step = -back_substitute(cholesky(hessian(curvature)), gradient)
            promise, complete = -gradient.dot(step), True
        change, size = A.dot(step), objective - total * curve.floor
        # A lagging Hessian converges only linearly, so the last step has to start nearer.
        lagging = hessian.lags and precision <= PRECISION and promise < previous / 4
        goal = (
            precision * (previous / promise) * (1e-14 if has_l1 else 1e-9) if lagging else precision
        )
        if complete and abs(promise) <= min(goal, precision) * size:
            # Near a spline's minimum the multipliers are finer than a rounded margin can show.
            return Solution(theta + step, -(slope + curvature * change) if spline else None)
        if not promise > 0:
            break
        length, previous = 1.0, promise
        for _ in range(30):
            moved, shifted = theta + step, margins + change
            value, slope, curvature = curve.jet(shifted)
            rise = weight.dot(value) + problem.penalty(moved) - objective
            if rise <= 1e-14 * abs(objective) - 0.01 * promise * length:
                break
            cut = max(0.1, min(0.5, 0.5 / (1 + rise / (promise * length))))
            length, step, change = length * cut, step * cut, change * cut
        else:
            break
        theta, margins, objective = moved, shifted, objective + rise
    return Solution(theta, None, settled=False)


class _Hessian:
    """AᵀCA + l2. On tall data it is kept, and only rows whose curvature has moved are redone."""

    def __init__(self, problem: Problem) -> None:
        self.problem, (n, p) = problem, problem.A.shape
        self.keeps = n * p > 30_000 and n > 4 * p and p < 200
        self.lags = False
        self.matrix, self.used = np.diag(problem.l2) if self.keeps else None, np.zeros(n)

    def __call__(self, curvature: Array, columns: Indices | None = None) -> Array:
        A, l2, wanted = self.problem.A, self.problem.l2, self.problem.weight * curvature
        whole = columns is None or len(columns) == len(l2)
        if self.matrix is None:
            return _fresh(A, wanted, l2) if whole else _fresh(A[:, columns], wanted, l2[columns])
        moved = (np.abs(wanted - self.used) > 0.1 * self.used).nonzero()[0]
        if 2 * len(moved) > np.count_nonzero(wanted):
            self.matrix, self.used, self.lags = _fresh(A, wanted, l2), wanted, False
        else:
            for rows in np.array_split(moved, 1 + len(moved) // 4000):
                block = A[rows]
                self.matrix += (block.T * (wanted[rows] - self.used[rows])).dot(block)
            self.used[moved] = wanted[moved]
            self.lags = not isinstance(self.problem.curve, Spline)
        return self.matrix if whole else self.matrix[columns][:, columns]


def _fresh(A: Array, curvature: Array, l2: Array) -> Array:
    matrix = gram(A, curvature)
    diagonal(matrix)[:] += l2
    return matrix


def _working_set(problem: Problem, theta: Array, gradient: Array) -> tuple[Indices, bool]:
    """The nonzero coefficients and the zeros most eager to move, and whether that is all of them."""
    eagerness = np.abs(gradient) / problem.l1
    eagerness[theta != 0] = eagerness[0] = np.inf
    free = (eagerness > 1 + 1e-13).nonzero()[0]
    room = np.count_nonzero(theta)
    room += max(room // 2, 20 if len(theta) > len(problem.A) else 60)
    if len(free) <= room:
        return free, True
    return np.sort(np.argpartition(-eagerness, room)[:room]), False


def _orthant_step(
    hessian: Array, free: Indices, theta: Array, gradient: Array, l1: Array
) -> tuple[Array, float]:
    """A step in which no coefficient changes sign, and the descent that its slope promises."""
    p = len(theta)
    if len(free) < p:
        theta, gradient, l1 = theta[free], gradient[free], l1[free]
    signs = np.sign(np.where(theta, theta, -gradient))
    signs[0] = 0
    gradient = gradient + l1 * signs
    step = _minimise_in_orthant(hessian, gradient, theta, signs)
    return (spread(step, free, p) if len(free) < p else step), -float(gradient.dot(step))


def _minimise_in_orthant(hessian: Array, gradient: Array, theta: Array, signs: Array) -> Array:
    """Lower the quadratic model, stopping at zero the coefficients that would cross it.

    The rest are then solved for again. It is quickest to stop them all at once. If that goes
    uphill, they are stopped in turn as they arrive, which cannot.
    """
    full = -back_substitute(cholesky(hessian), gradient)
    if not np.count_nonzero(signs * (theta + full) < 0):
        return full
    for all_at_once in (True, False):
        target, reached, stopped = full, np.zeros(len(theta)), np.zeros(len(theta), dtype=bool)
        while np.count_nonzero(crossing := signs * (theta + target) < 0):
            if not all_at_once:
                times = np.where(crossing, (theta + reached) / (reached - target), np.inf)
                crossing &= ~(times > times.min())
                reached = reached + times.min() * (target - reached)
            stopped |= crossing
            rest = (~stopped).nonzero()[0]
            target, rows = -theta * stopped, hessian.take(rest, 0)
            factor = cholesky(rows.take(rest, 1))
            target[rest] = -back_substitute(factor, gradient[rest] + rows.dot(target))
        if gradient.dot(target) + 0.5 * target.dot(hessian.dot(target)) < 0:
            break
    return target
