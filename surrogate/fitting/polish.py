"""Solve the optimality conditions outright, given a guess at which side of each kink is right."""

from typing import NamedTuple

import numpy as np

from surrogate.fitting.curves import Spline
from surrogate.fitting.data import Array, Indices
from surrogate.fitting.linear import factorise
from surrogate.fitting.problem import Problem, Solution, equilibrate, largest, spread

SOFTNESS = 1e-11
"""How far the equations are relaxed, so that where they have many solutions the nearest wins."""


class Pattern(NamedTuple):
    places: Indices
    """For each row, 2k if its margin is in piece k, and 2k + 1 if it is held at break k."""
    signs: Array
    """Under L1, the sign of each coefficient. The intercept has none."""


def polish(
    problem: Problem, pattern: Pattern, theta: Array, alpha: Array, rounds: int = 1
) -> Solution:
    """Solve an equilibrated problem on this pattern, correcting it between rounds."""
    A, curve, l1 = problem.A, problem.curve, problem.l1
    places, signs = pattern
    if False in curve.sharp.tolist():  # A margin slides over a smooth join.
        sliding = (places & 1 == 1) & ~curve.sharp.take(places >> 1, mode="clip")
        places = np.where(sliding, 2 * curve.locate(A.dot(theta)), places)
    for _ in range(rounds):
        theta, alpha, solved = _solve_on(problem, places, signs, theta, alpha)
        if not solved:
            break
        margins, limits = A.dot(theta), curve.limits.take(places, axis=1)
        force, sway = np.abs(alpha).sum(), 1e-13 * (curve.reach + np.abs(theta).sum())
        slopes, play = -alpha / problem.weight, 1e-12 * force / problem.weight
        if not isinstance(curve, Spline):
            play += curve.jet(margins)[2] * sway
        up = (margins > limits[1] + sway) | (slopes > limits[3] + play)
        down = (margins < limits[0] - sway) | (slopes < limits[2] - play)
        wrong = np.count_nonzero(up) + np.count_nonzero(down)
        if problem.has_l1:
            pull = alpha.dot(A)
            leaving = signs * theta < -sway
            entering = (np.abs(pull) > l1 * (1 + 1e-10) + 1e-14 * force) & (signs == 0)
            entering[0] = False
            wrong += np.count_nonzero(leaving) + np.count_nonzero(entering)
            signs = np.where(entering, np.sign(pull), signs * ~leaving)
        if not wrong:
            return Solution(theta, -slopes)
        places = places + up - down
    return Solution(theta, alpha / problem.weight, settled=False)


def repolish(problem: Problem, start: Solution, places: Indices | None = None) -> Solution:
    """Solve a problem on the pattern of a neighbouring solution, or with its rows in `places`."""
    curve, margins = problem.curve, problem.A.dot(start.theta)
    places = curve.places(margins, 1e-9) if places is None else places
    signs = np.sign(start.theta) * (problem.l1 > 0)
    rates = -curve.jet(margins)[1] if start.rates is None else start.rates
    problem, scale = equilibrate(problem)
    rounds = 5 if problem.has_l2 else 1
    alpha = rates * problem.weight
    found = polish(problem, Pattern(places, signs), start.theta / scale, alpha, rounds)
    return found._replace(theta=found.theta * scale)


def _solve_on(
    problem: Problem, places: Indices, signs: Array, theta: Array, alpha: Array
) -> tuple[Array, Array, bool]:
    """Newton's method on the rows that are held or curved. The others have known multipliers."""
    curve, A, l2, pull = problem.curve, problem.A, problem.l2, -problem.l1 * signs
    p, pieces, held = len(theta), places >> 1, (places & 1).astype(bool)
    force = largest(np.abs(alpha)) + 1e-200
    if problem.has_l1:
        kept = signs != 0
        kept[0] = True
        columns = kept.nonzero()[0]
        A, l2, pull, theta = A.take(columns, 1), l2[columns], pull[columns], theta[columns]
    live = curve.confining.take(places)
    rows = live.nonzero()[0]
    known = problem.weight * np.where(live, 0.0, -curve.slopes[pieces])
    pull = pull + known.dot(A)
    A, alpha, pieces, held = A.take(rows, 0), alpha[rows], pieces[rows], held[rows]
    targets, weight = curve.breaks.take(pieces, mode="clip"), problem.weight[rows]
    stiffness = l2 + SOFTNESS * force * (l2 == 0) / curve.reach
    curved, spline = np.count_nonzero(held) < len(rows), isinstance(curve, Spline)
    give = np.full(len(rows), SOFTNESS * curve.reach / force)
    solve, solved, previous = None, False, np.inf
    for step in range(12):
        margins = A.dot(theta)
        b, c = targets - margins, pull + alpha.dot(A) - l2 * theta
        if curved:
            slope, curvature = curve.within(pieces, margins, np.zeros(len(rows)))
            give = np.where(held, give, 1 / (weight * curvature + 1e-30 * force))
            b = np.where(held, b, -(alpha + weight * slope) * give)
        if step > 1:
            # The residuals, as multiples of what rounding alone could leave.
            mass, room = np.abs(alpha).sum(), curve.reach + np.abs(theta).sum()
            miss = largest(np.abs(c)) / (mass + np.abs(known).sum() + 1e-16 * force)
            miss = max(miss, largest(np.abs(b) / (room + mass * give if curved else room)))
            solved = miss < 1e-13
            if miss < 4e-16 or not miss < 0.5 * previous:
                break
            previous = miss
        if solve is None or (curved and not spline):
            solve = factorise(A, give, stiffness, careful=True)
        u, v = solve(b, c)
        theta, alpha = theta + u, alpha + v
    known[rows] = alpha
    return (spread(theta, columns, p) if problem.has_l1 else theta), known, solved
