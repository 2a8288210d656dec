"""Bounds on the objective and on the optimum that allow for rounding. Nothing else is trusted.

Take lines below the loss, φ(m) ≥ hᵢ - aᵢ(m - tᵢ), and put α = weight·a and v = Aᵀα. Summing them
shows that, if v₀ = 0, no classifier has an objective below

    Σ weightᵢ(hᵢ + aᵢtᵢ) - Σⱼ max(0, |vⱼ| - l1ⱼ)²/(2·l2ⱼ),

where l2 = 0 demands |vⱼ| ≤ l1ⱼ instead. Mixing a line with the flat line at the loss's infimum
shrinks its rate, which is how these conditions are met exactly. A sum of k products is within
k·ROUNDOFF·Σ|products| of its true value, in whatever order it is added up.
"""

import math
from typing import NamedTuple

import numpy as np

from surrogate.fitting.curves import ROUNDOFF
from surrogate.fitting.data import Array
from surrogate.fitting.problem import Problem, Solution, blocks, largest

EVALUATION = 32 * ROUNDOFF
"""The relative error allowed for in each value and slope of the loss."""


class Certificate(NamedTuple):
    """lower ≤ the optimum, and both ``objective`` and its unrounded value are ≤ upper."""

    theta: Array
    margins: Array
    rates: Array
    objective: float
    upper: float
    lower: float
    rounding: float
    """How much of the distance between the bounds is the allowance for rounding the loss."""
    margin_error: Array
    """The most by which rounding can have moved each margin."""
    doubt: Array
    """The most by which rounding can have moved each vⱼ."""


def certify(problem: Problem, solution: Solution, centre: Array) -> Certificate:
    """Bound a candidate's objective from above and the optimum from below."""
    A, weight, curve, theta = problem.A, problem.weight, problem.curve, solution.theta
    n, p = A.shape
    margins = A.dot(theta)
    rates, at, height = curve.support(solution.rates, margins)
    alpha, size = weight * rates, np.abs(theta)
    force, reach, mass = np.abs(alpha), np.empty(n), np.zeros(p)
    for rows in blocks(n, p):
        block = np.abs(A[rows])
        mass += force[rows].dot(block)
        reach[rows] = block.dot(size)
    relative = (n + p) * ROUNDOFF + EVALUATION

    # Centring rounds each entry once, and undoing it rounds the intercept.
    terms = np.count_nonzero(theta) + 4
    error = (reach + np.abs(centre).dot(size[1:])) * (terms * ROUNDOFF)
    values = curve.value(np.concatenate((margins, margins - error, margins + error)))
    penalty, highest = problem.penalty(theta), np.maximum(values[n:-n], values[-n:])
    objective, upper = float(weight.dot(values[:n])) + penalty, float(weight.dot(highest)) + penalty
    rounding = abs(upper - objective)
    upper += relative * (float(weight.dot(np.abs(highest))) + penalty)

    floor = float(weight.sum()) * curve.floor
    floor -= relative * abs(floor)
    lines = float(weight.dot(height) + alpha.dot(at))
    bulk = float(weight.dot(np.abs(height)) + force.dot(np.abs(at)))
    lines -= relative * bulk
    v, depth = _pull(A, alpha)
    noise = depth * ROUNDOFF + EVALUATION
    doubt, lower, total = noise * mass, floor, mass.item(0)
    if total > 0:
        # Shrinking the rows on the heavier side, by at most this share, makes v₀ exactly zero.
        share = min(2 * (abs(v.item(0)) / total + noise), 1.0)
        lines -= share * (bulk + abs(floor))
        doubt += share * mass
        if problem.has_l1 or problem.has_l2:
            bound = _penalised(problem, np.abs(v[1:]) + doubt[1:], lines, floor)
        else:
            allowed = (
                8 * noise * total * (np.maximum(A.max(axis=0), -A.min(axis=0))[1:] + np.abs(centre))
            )
            feasible = share <= 8 * noise and (np.abs(v[1:]) <= allowed).all()
            bound = lines - float((np.abs(v) + doubt).dot(size)) if feasible else floor
        lower = bound if bound > floor else floor
    if not upper < math.inf:
        objective = upper = math.inf
    rounding += 2 * relative * abs(floor)
    return Certificate(theta, margins, rates, objective, upper, lower, rounding, error, doubt)


def _pull(A: Array, alpha: Array) -> tuple[Array, int]:
    """Aᵀα, and the most roundings that any term meets. Many rows are added up as a tree."""
    (n, p), run = A.shape, 32
    if n <= 4 * run:
        return alpha.dot(A), n
    whole = n - n % run
    sums = (alpha[:whole].reshape(-1, 1, run) @ A[:whole].reshape(-1, run, p))[:, 0]
    sums, depth = np.concatenate((sums, [alpha[whole:].dot(A[whole:])])), run
    while len(sums) > run:
        half = len(sums) // 2
        sums[:half] += sums[-half:]
        sums, depth = sums[:-half], depth + 1
    return sums.sum(axis=0), depth + len(sums)


def _penalised(problem: Problem, pull: Array, lines: float, floor: float) -> float:
    """The better of two bounds: pay L2's price for each pull beyond l1, or shrink until none is."""
    l1, bound = problem.l1[1:], floor
    if problem.has_l2:
        excess = np.maximum(pull - l1, 0)
        price = 0.5 * float(excess.dot(excess / problem.l2[1:]))
        bound = lines - price * (1 + (len(pull) + 8) * ROUNDOFF)
    if problem.has_l1:
        scale = 1 / max(largest(pull / l1) * (1 + 4 * ROUNDOFF), 1.0)
        bound = max(scale * lines + (1 - scale) * floor, bound)
    return bound
