"""The method of multipliers, for two lines that meet at a kink, under L2 alone.

The rate of each row is its last rate plus stiffness·(kink - margin), clipped to the slopes of the
two lines. That makes the objective smooth, so Newton's method applies. The rates are then kept and
the stiffness doubled, until the rows that are not clipped are those that belong on the kink.
"""

import numpy as np

from surrogate.fitting.data import Array
from surrogate.fitting.linear import back_substitute, cholesky, factorise
from surrogate.fitting.problem import Guess, Problem, Solution, largest

STEPS = 45
"""Past this many, the interior point method is the better bet."""

LENGTHS = np.array([0, 1 / 256, 1 / 64, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1, 2])
"""The lengths of step at which a line search looks, all at once."""


def lagrangian(problem: Problem, guess: Guess | None = None) -> Solution | None:
    """The solution, or None if it is not found soon."""
    curve, l2, p = problem.curve, problem.l2, len(problem.l2)
    root = np.sqrt(problem.weight)  # Scaled by this, every row has the same stiffness.
    A, kink = problem.A * root[:, None], curve.breaks[0] * root
    least, most = -curve.right[0] * root, -curve.left[0] * root

    def clip(wanted: Array) -> Array:
        clipped: Array = np.minimum(np.maximum(wanted, least), most)  # Quicker than np.clip.
        return clipped

    theta, doubt = guess or (np.zeros(p), 0.7 * curve.reach)
    stiffness, noise = curve.steepness / (2 * doubt), 1e-14 * problem.null
    wanted = stiffness * (kink - A.dot(theta)) + (0 if guess is None else (least + most) / 2)
    ridge = np.diag(l2)
    ridge[0, 0] = 1e-6 * stiffness * problem.weight[0]
    for _ in range(STEPS):
        rates = clip(wanted)
        held, shrinkage = (rates == wanted).nonzero()[0], l2 * theta
        rows, descent = A.take(held, 0), rates.dot(A) - shrinkage
        step = back_substitute(cholesky(stiffness * rows.T.dot(rows) + ridge), descent)
        change, promise = A.dot(step), descent.dot(step)
        shift, rise, bend = stiffness * change, shrinkage.dot(step), (l2 * step).dot(step)
        rates = clip(wanted - shift)
        slope = abs(rise + bend - rates.dot(change))  # Of the objective, at the end of the step.
        if slope > 0.1 * promise + noise:
            for scale in (1, 2**-8, 2**-16, 2**-24):
                lengths = scale * LENGTHS
                slopes = rise + bend * lengths - clip(wanted - lengths[:, None] * shift).dot(change)
                if slopes[1] < 0:
                    break
            length = np.interp(0, slopes, lengths)
            theta, wanted = theta + length * step, wanted - length * shift
            continue
        theta = theta + step
        if slope <= 1e-9 * promise + noise and len(held) <= 2 * p:
            # No row changed sides. With these on the kink, do the optimality conditions hold?
            give, firm = np.full(len(held), 1e-13 / stiffness), l2.copy()
            firm[0] = 1e-8 * ridge[0, 0]
            solve = factorise(rows, give, firm, careful=True)
            point, found = theta, rates.copy()
            for _ in range(2):  # The second pass removes the error that the give leaves.
                u, v = solve(kink[held] - rows.dot(point), found.dot(A) - l2 * point)
                point = point + u
                found[held] += v
            size = largest(np.abs(found))
            miss = clip(found + size / curve.reach * (kink - A.dot(point))) - found
            if largest(np.abs(miss)) <= 3e-14 * size:
                return Solution(point, found / root)
        stiffness *= 2
        wanted = rates + stiffness * (kink - A.dot(theta))
    return None
