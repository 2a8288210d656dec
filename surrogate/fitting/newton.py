"""Newton's method, for losses with no kink. Under L1, each step keeps to one orthant."""

import numpy as np

from surrogate.fitting.curves import Spline
from surrogate.fitting.data import Array
from surrogate.fitting.linear import back_substitute, cholesky, diagonal, gram
from surrogate.fitting.problem import Problem, Solution, spread


def newton(
    problem: Problem, start: Array | None = None, *, precision: float = 1e-11, steps: int = 50
) -> Solution:
    """Descend until a step promises less than ``precision`` of the objective, and take that too."""
    A, weight, curve, l1, l2 = problem.A, problem.weight, problem.curve, problem.l1, problem.l2
    n, p = A.shape
    has_l1, floor = problem.has_l1, curve.floor * weight.sum()
    theta = np.zeros(p) if start is None else start
    margins = A.dot(theta)
    value, slope, curvature = curve.jet(margins)
    objective = weight.dot(value) + problem.penalty(theta)
    for _ in range(steps):
        gradient = (weight * slope).dot(A) + l2 * theta
        if has_l1:
            step, complete = _orthant_step(problem, theta, gradient, weight * curvature)
            promise = -(gradient.dot(step) + l1.dot(np.abs(theta + step) - np.abs(theta)))
        else:
            step = -back_substitute(cholesky(_hessian(A, weight * curvature, l2)), gradient)
            promise, complete = -gradient.dot(step), True
        change = A.dot(step)
        if abs(promise) <= precision * (objective - floor) and complete:
            # Near a spline's minimum the multipliers are finer than a rounded margin can show.
            rates = -(slope + curvature * change) if isinstance(curve, Spline) else None
            return Solution(theta + step, rates)
        if not promise > 0:
            break
        length = 1.0
        for _ in range(30):
            moved, shifted = theta + step, margins + change
            value, slope, curvature = curve.jet(shifted)
            rise = weight.dot(value) + problem.penalty(moved) - objective
            if rise <= -0.01 * promise * length:
                break
            cut = max(0.1, min(0.5, 0.5 / (1 + rise / (promise * length))))
            length, step, change = length * cut, step * cut, change * cut
        else:
            break
        theta, margins, objective = moved, shifted, objective + rise
    return Solution(theta, None, settled=False)


def _hessian(A: Array, curvature: Array, l2: Array) -> Array:
    if A.size > 5000 and np.count_nonzero(curvature) < 0.5 * len(A):
        rows = curvature.nonzero()[0]
        A, curvature = A[rows], curvature[rows]
    matrix = gram(A, curvature)
    diagonal(matrix)[:] += l2
    return matrix


def _orthant_step(
    problem: Problem, theta: Array, gradient: Array, curvature: Array
) -> tuple[Array, bool]:
    """A step on the nonzero coefficients and the zeros most eager to move; and were they all?"""
    p, l1 = len(theta), problem.l1
    zero = theta == 0
    zero[0] = False
    excess = np.abs(gradient) - l1
    excess[~zero] = np.inf
    free = (excess > 1e-13 * l1).nonzero()[0]
    room = p - np.count_nonzero(zero)
    room += max(room // 2, 20 if p > len(curvature) else 60)
    complete = len(free) <= room
    if not complete:
        free = np.sort(np.argpartition(-excess, room)[:room])
    A = problem.A if len(free) == p else problem.A[:, free]
    hessian = _hessian(A, curvature, problem.l2[free])
    signs = np.sign(np.where(zero, -gradient, theta))[free]
    signs[0] = 0
    step = _minimise_in_orthant(hessian, gradient[free] + l1[free] * signs, theta[free], signs)
    return spread(step, free, p), complete


def _minimise_in_orthant(hessian: Array, gradient: Array, theta: Array, signs: Array) -> Array:
    """A step that lowers the quadratic model and changes no coefficient's sign.

    Coefficients that would cross zero are stopped there, and the rest are solved for again. It is
    quickest to stop them all at once; if that goes uphill, they are stopped in turn as they arrive.
    """
    full = -back_substitute(cholesky(hessian), gradient)
    for all_at_once in (True, False):
        target, reached, stopped = full, np.zeros(len(theta)), np.zeros(len(theta), dtype=bool)
        while np.count_nonzero(crossing := signs * (theta + target) < 0):
            if not all_at_once:
                times = np.where(crossing, (theta + reached) / (reached - target), np.inf)
                crossing = times <= times.min()
                reached = reached + times.min() * (target - reached)
            stopped |= crossing
            if not np.count_nonzero(crossing):
                break
            rest = (~stopped).nonzero()[0]
            target, rows = -theta * stopped, hessian.take(rest, 0)
            factor = cholesky(rows.take(rest, 1))
            target[rest] = -back_substitute(factor, gradient[rest] + rows.dot(target))
        if target is full or gradient.dot(target) + 0.5 * target.dot(hessian.dot(target)) < 0:
            break
    return target
