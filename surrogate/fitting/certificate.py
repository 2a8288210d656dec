"""Bounds on the objective and on the optimum that allow for rounding. Nothing else is trusted.

Take lines below the loss, φ(m) ≥ hᵢ - aᵢ(m - tᵢ), and put α = weight·a and v = Aᵀα. Summing them
shows that, if v₀ = 0, no classifier has an objective below

    Σ weightᵢ(hᵢ + aᵢtᵢ) - Σⱼ max(0, |vⱼ| - l1ⱼ)²/(2·l2ⱼ),

where l2 = 0 demands |vⱼ| ≤ l1ⱼ instead. Mixing a line with the flat line at the loss's infimum
shrinks its rate, which is how these conditions are met exactly, and how an error in a slope is paid
for. A sum of k products is within k·ROUNDOFF·Σ|products| of its true value, in any order.

With no penalty, v must vanish. That bound alone makes an assumption: columns that are dependent on
the support vectors to within the rounding of their entries are taken to be dependent exactly.
"""

import math
from typing import NamedTuple

import numpy as np

from surrogate.fitting.curves import ROUNDOFF
from surrogate.fitting.data import Array
from surrogate.fitting.problem import Problem, Solution, blocks, largest
from surrogate.fitting.unpenalised import spanning_columns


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


def certify(problem: Problem, solution: Solution, centre: Array, bare: bool = False) -> Certificate:
    """Bound a candidate's objective from above and the optimum from below.

    A ``bare`` lower bound leaves the penalty out.
    """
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
    relative = (n + p) * ROUNDOFF + 3 * curve.accuracy
    floor = problem.total * curve.floor

    # Centring rounds each entry once, and undoing it rounds the intercept.
    terms = int(np.count_nonzero(theta)) + 4
    error = (reach + np.abs(centre).dot(size[1:])) * (terms * ROUNDOFF)
    values = curve.value(np.concatenate((margins, margins - error, margins + error)))
    penalty, highest = problem.penalty(theta), np.maximum(values[n:-n], values[-n:])
    objective, upper = float(weight.dot(values[:n])) + penalty, float(weight.dot(highest)) + penalty
    upper += relative * (upper - floor + 2 * abs(floor))
    if not upper < math.inf:
        objective = upper = math.inf

    # What the lines add to the floor, and the most that shrinking them all to nothing could cost.
    gains = weight * (height - curve.floor) + alpha * at
    bulk = float(weight.dot(np.abs(height)) + force.dot(np.abs(at))) + abs(floor)
    if problem.penalised and not bare:
        v, depth = _pull(A, alpha)
        # Shrinking the rows on the heavier side, by at most this share, makes v₀ exactly zero.
        share = 2 * (abs(v.item(0)) / (mass.item(0) or 1.0) + depth * ROUNDOFF)
        doubt = (depth * ROUNDOFF + share) * mass
        gain = float(gains.sum()) - (relative + share) * bulk
        gain = _penalised(problem, (np.abs(v) + doubt)[1:], gain)
    else:
        doubt, gain = np.zeros(p), _unpenalised(problem, alpha, gains, centre) - relative * bulk
    lower = floor - relative * abs(floor) + (gain if gain > 0 else 0.0)
    rounding = abs(upper - objective) + relative * (min(bulk, upper + problem.null) + abs(floor))
    return Certificate(theta, margins, rates, objective, upper, lower, rounding, error, doubt)


def _pull(A: Array, alpha: Array) -> tuple[Array, int]:
    """Aᵀα, and the most roundings that any term meets. Many rows are added up as a tree."""
    (n, p), run = A.shape, 32
    if n <= 4 * run:
        return alpha.dot(A), n + 3
    whole = n - n % run
    sums = (alpha[:whole].reshape(-1, 1, run) @ A[:whole].reshape(-1, run, p))[:, 0]
    sums, depth = np.concatenate((sums, [alpha[whole:].dot(A[whole:])])), run
    while len(sums) > run:
        half = len(sums) // 2
        sums[:half] += sums[-half:]
        sums, depth = sums[:-half], depth + 1
    return sums.sum(axis=0), depth + len(sums) + 3


def _penalised(problem: Problem, pull: Array, gain: float) -> float:
    """The better of two bounds: pay L2's price for each pull beyond l1, or shrink until none is."""
    l1, best = problem.l1[1:], 0.0
    if problem.has_l2:
        excess = np.maximum(pull - l1, 0) if problem.has_l1 else pull
        price = 0.5 * float(excess.dot(excess / problem.l2[1:]))
        best = gain - price * (1 + (len(pull) + 8) * ROUNDOFF)
    if problem.has_l1:
        best = max(gain / max(largest(pull / l1) * (1 + 4 * ROUNDOFF), 1.0), best)
    return best


def _unpenalised(problem: Problem, alpha: Array, gains: Array, centre: Array) -> float:
    """The gain that is left once each multiplier has been rescaled so that v = 0.

    With diag(α)·A = QR, taking the shares Q·R⁻ᵀv off the multipliers does that. Some shares are
    negative, so all the lines are then shrunk by the largest. A row whose share is large has a
    multiplier that is mostly noise, and the bound may be better without it.
    """
    A, runs, best = problem.A, blocks(*problem.A.shape), 0.0
    for _ in range(6):
        if not alpha.any():
            break
        columns, inverse = spanning_columns(A, alpha, centre)
        v, depth = _pull(A, alpha)
        mass = sum(np.abs(alpha[rows]).dot(np.abs(A[rows])) for rows in runs)
        if problem.penalised and len(columns) < np.count_nonzero(mass):
            break  # Only λ = 0 may take columns to be dependent.
        push = (np.abs(v) + depth * ROUNDOFF * mass)[columns].dot(np.abs(inverse))
        parts = [np.abs(A[rows, columns].dot(inverse)).dot(push) for rows in runs]
        shares = 2 * np.abs(alpha) * np.concatenate(parts)  # Twice, as R itself is rounded.
        kept, worst = gains[alpha != 0], largest(shares)
        if worst < 1:
            best = max(best, float(kept.sum() - 2 * worst * np.abs(kept).sum()))
        if not worst > 1e-11:
            break
        alpha = alpha * (shares < min(worst / 30, 0.5))
    return best
