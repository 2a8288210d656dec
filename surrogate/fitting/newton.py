"""Newton's method, for losses with no kink. Under L1, each step keeps to one orthant."""

from typing import NamedTuple

import numpy as np

from surrogate.fitting.curves import Spline
from surrogate.fitting.data import Array, Indices
from surrogate.fitting.linear import back_substitute, cholesky, diagonal, gram
from surrogate.fitting.problem import Problem, Solution, spread


class _Point(NamedTuple):
    theta: Array
    margins: Array
    slope: Array
    curvature: Array
    objective: float


def newton(
    problem: Problem, start: Array | None = None, precision: float = 1e-11, steps: int = 50
) -> Solution:
    """Descend until a step promises less than ``precision`` of the objective, and take that too."""
    A, weight, curve, l1, l2 = problem.A, problem.weight, problem.curve, problem.l1, problem.l2
    has_l1, hessian, total = problem.has_l1, _Hessian(problem), problem.total
    if start is None:
        point = _evaluate(problem, np.zeros(A.shape[1]), np.zeros(len(A)))
    else:
        point = _evaluate(problem, start, A.dot(start))
        if not point.objective <= total * (curve.at_zero + curve.reach * curve.steepness):
            return newton(problem, None, precision, steps)
        point = _rescale(problem, point, 1e-4 * (point.objective - total * curve.floor))
    precision, previous, damping = max(precision, 1e-9 * hessian.keeps), np.inf, 0.0
    for _ in range(steps):
        theta, _, slope, curvature, objective = point
        if damping:
            curvature = curvature + damping * curve.steepness / curve.reach
        gradient = (weight * slope).dot(A) + l2 * theta
        if has_l1:
            free, complete = _working_set(problem, theta, gradient, curvature)
            if len(free) > 2 * len(A) + 200:
                break
            step, promise = _orthant_step(hessian(curvature, free), free, theta, gradient, l1)
        else:
            step = back_substitute(cholesky(hessian(curvature)), -gradient)
            promise, complete = -float(gradient.dot(step)), True
        change = A.dot(step)
        if (
            complete
            and not damping
            and abs(promise) <= precision * (objective - total * curve.floor + problem.tiny)
        ):
            # These multipliers meet the optimality conditions, even if the Hessian is out of date,
            # and near a spline's minimum they are finer than a rounded margin can show.
            fine = hessian.keeps or start is not None or isinstance(curve, Spline)
            return Solution(theta + step, -(slope + hessian.used * change) if fine else None)
        hessian.stale, previous = promise > previous / 8, promise
        moved = _line_search(problem, point, step, change, promise) if promise > 0 else None
        if moved is None:  # Too few margins are on curved pieces for the model to be any guide.
            if damping >= 1:
                break
            damping = max(100 * damping, 0.1)
            continue
        point, damping = moved, damping / 10 if damping > 1e-4 else 0.0
        if objective - moved.objective > 0.55 * promise:  # A parabola would have given a half.
            point = _rescale(problem, moved, 0.02 * promise)
    return Solution(point.theta, None, settled=False)


def _evaluate(problem: Problem, theta: Array, margins: Array) -> _Point:
    value, slope, curvature = problem.curve.jet(margins)
    objective = float(problem.weight.dot(value)) + problem.penalty(theta)
    return _Point(theta, margins, slope, curvature, objective)


def _line_search(
    problem: Problem, point: _Point, step: Array, change: Array, promise: float
) -> _Point | None:
    """Shorten the step until it gives some of the descent that it promises."""
    for _ in range(8):
        moved = _evaluate(problem, point.theta + step, point.margins + change)
        rise = moved.objective - point.objective
        if rise <= 1e-14 * abs(point.objective) - 0.01 * promise:
            return moved
        cut = max(0.1, 0.5 * promise / (promise + rise)) if rise < 1e4 * promise else 0.01
        promise, step, change = promise * cut, step * cut, change * cut
    return None


def _rescale(problem: Problem, point: _Point, worth: float) -> _Point:
    """Stretch θ, if that looks like gaining this much.

    Where the loss flattens out, Newton's steps find the direction of θ long before its length.
    """
    theta, margins, slope, curvature, objective = point
    weighted, ridge = problem.weight * margins, (problem.l2 * theta).dot(theta)
    first = weighted.dot(slope) + problem.penalty(theta) + ridge / 2
    second = weighted.dot(curvature * margins) + ridge
    if not first * first > 2 * worth * second:
        return point
    factor = min(max(1 - (1.4 if first < 0 else 0.9) * first / second, 0.5), 3.0)
    moved = _evaluate(problem, factor * theta, factor * margins)
    return moved if moved.objective < objective else point


class _Hessian:
    """AᵀCA + l2. On tall data it is kept, and only rows whose curvature has moved are redone."""

    used: Array
    """The curvature of each row that went into it."""

    def __init__(self, problem: Problem) -> None:
        self.problem, (n, p) = problem, problem.A.shape
        self.keeps, self.stale = n * p > 100_000 and n > 4 * p and p < 200, True

    def __call__(self, curvature: Array, columns: Indices | None = None) -> Array:
        A, weight, l2 = self.problem.A, self.problem.weight, self.problem.l2
        if columns is not None and len(columns) < len(l2):
            if self.keeps:
                return self(curvature).take(columns, 0).take(columns, 1)
            A, l2 = A.take(columns, 1), l2[columns]
        if self.keeps and not self.stale:
            slack = 0.2 * self.used + 0.1 * self.used.mean()
            moved = (np.abs(curvature - self.used) > slack).nonzero()[0]
            if 3 * len(moved) < np.count_nonzero(curvature):
                for rows in np.array_split(moved, 1 + len(moved) // 4000):
                    block, change = A[rows], weight[rows] * (curvature[rows] - self.used[rows])
                    self.matrix += (block.T * change).dot(block)
                self.used[moved] = curvature[moved]
                return self.matrix
        self.matrix: Array = _fresh(A, weight * curvature, l2)
        self.used = curvature
        return self.matrix


def _fresh(A: Array, curvature: Array, l2: Array) -> Array:
    matrix = gram(A, curvature)
    diagonal(matrix)[:] += l2
    return matrix


def _working_set(
    problem: Problem, theta: Array, gradient: Array, curvature: Array
) -> tuple[Indices, bool]:
    """The nonzero coefficients and the zeros most eager to move, and whether that is all."""
    eagerness = np.abs(gradient) / problem.l1
    eagerness[theta != 0] = eagerness[0] = np.inf
    free = (eagerness > 1 + 1e-13).nonzero()[0]
    if len(free) < 12:
        return free, True
    # With more coefficients than curved rows, only L2 keeps the Hessian from being singular.
    used, rank = np.count_nonzero(theta), np.count_nonzero(curvature)
    room = used + max(used // 2, 20 if len(theta) > len(problem.A) else 60)
    room = room if problem.has_l2 else min(room, max(rank, used + 3))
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
