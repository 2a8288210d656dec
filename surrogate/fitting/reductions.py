"""Smaller problems with the same answer, for data that are wide or tall."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.linalg.lapack import dpstrf, dtrtrs

from surrogate.fitting.curves import rounded_off
from surrogate.fitting.data import Array, Mask
from surrogate.fitting.newton import newton
from surrogate.fitting.problem import Guess, Problem, Solution, spread


def in_row_space(
    problem: Problem,
    method: Callable[[Problem, Solution | None], Solution],
    start: Solution | None,
    *,
    careful: bool,
) -> Solution:
    """Under L2 alone β lies in the span of the rows, so n coordinates are enough.

    The quick way to find them factors the rows' inner products, which squares the condition number.
    """
    y, rows, l2 = problem.A[:, 0], problem.A[:, 1:], problem.l2
    if careful:
        basis, triangle = np.linalg.qr(rows.T)
        coordinates = triangle.T
    else:
        factor, order, rank, _ = dpstrf((rows @ rows.T).T, lower=1)
        factor, order = np.tril(factor[:, : max(rank, 1)]), order - 1
        coordinates = factor[order.argsort()]
    p = coordinates.shape[1] + 1
    A = np.column_stack((y, coordinates))
    if start is not None and not careful:
        scores = (rows @ start.theta[1:])[order[: p - 1]]
        inside = dtrtrs(factor[: p - 1], scores, lower=1)[0]
        start = start._replace(theta=np.append(start.theta[0], inside))
    reduced = replace(problem, A=A, l1=np.zeros(p), l2=l2[:p])
    theta, rates, settled = method(reduced, None if careful else start)
    if careful:
        beta = basis.dot(theta[1:])
    else:
        mixture = dtrtrs(factor[: p - 1], theta[1:], lower=1, trans=1)[0]
        beta = spread(mixture, order[: p - 1], len(y)) @ rows
    return Solution(np.append(theta[0], beta), rates, settled)


def _subsample(problem: Problem, rows_per_column: int) -> Problem | None:
    """An eighth of the rows, if that is still many."""
    n, p = problem.A.shape
    if n < max(8 * rows_per_column * p, 2000):
        return None
    rows = np.arange(n // 8)
    rows = 8 * rows + (rows * 0.618034 % 1 * 8).astype(np.intp)  # The data may have a period.
    return replace(problem, A=problem.A.take(rows, 0), weight=8 * problem.weight[rows])


def from_subsample(problem: Problem) -> Array | None:
    """A rough θ for a smooth loss."""
    if sample := _subsample(problem, 10):
        return newton(sample, from_subsample(sample), precision=0.1, steps=12).theta
    return None


def band_size(coefficients: int) -> int:
    """How many rows near a break to keep. About one for each coefficient will end on one."""
    return 4 * coefficients + 40


def from_smoothing(problem: Problem) -> Guess:
    """A guess for a piecewise linear loss: round off its kinks, over less and less of a width."""
    width, (n, p) = 1.5 * problem.curve.reach, problem.A.shape
    if sample := _subsample(problem, 10):
        theta, width = from_smoothing(sample)
    else:
        theta = np.zeros(p)
    for _ in range(10):
        smooth = replace(problem, curve=rounded_off(problem.curve, width))
        theta = newton(smooth, theta, precision=0.3 * p / n, steps=8).theta
        if np.count_nonzero(_clearance(problem, problem.A.dot(theta)) < width) < 3.5 * p:
            break
        width /= 3.5
    return Guess(theta, width)


def near_the_breaks(
    problem: Problem, guess: Guess, method: Callable[[Problem, Guess], Solution]
) -> Solution | None:
    """Keep the rows that θ puts near a break or on a curve, and merge the rest.

    Rows on one straight piece cost the same as their weighted mean, so long as they stay on it. Any
    that do not stay are kept next time. This gives up once half of the rows are being kept.
    """
    A, curve = problem.A, problem.curve
    used = int(np.count_nonzero(guess.theta))
    # The guess is out by about √(used/n), and more rows lie within that distance as n grows.
    band = max(band_size(used), int(0.6 * (used * len(A)) ** 0.5))
    margins = A.dot(guess.theta)
    pieces = curve.locate(margins)
    kept = ~curve.straight[pieces]
    lowest, highest, clearance = (
        curve.ends[pieces],
        curve.ends[pieces + 1],
        _clearance(problem, margins),
    )
    kept |= _least(clearance, band)
    while 2 * np.count_nonzero(kept) < len(A):
        rows = kept.nonzero()[0]
        groups = np.where(kept, -1, 2 * pieces + (A[:, 0] > 0))
        labels = np.bincount(groups + 1)[1:].nonzero()[0]
        members = groups == labels[:, None]
        shares = members * problem.weight
        totals = shares.sum(axis=1)
        merged = np.vstack((A[rows], shares.dot(A) / totals[:, None]))
        found = method(
            replace(problem, A=merged, weight=np.append(problem.weight[rows], totals)), guess
        )
        margins = A.dot(found.theta)
        room = np.minimum(margins - lowest, highest - margins)
        room[rows] = np.inf
        strays = np.count_nonzero(room < -1e-13 * curve.reach)
        if not strays:
            if found.rates is None:
                return found
            rates = found.rates[len(rows) :].dot(members)
            rates[rows] = found.rates[: len(rows)]
            return found._replace(rates=rates)
        if strays > len(rows) // 2:  # That answer is wild, so the first guess is still a guide.
            kept |= _least(clearance, 3 * len(rows) // 2)
        kept |= _least(room, min(2 * int(strays) + 10, len(rows) // 2))
    return None


def _clearance(problem: Problem, margins: Array) -> Array:
    """The distance from each margin to the nearest break."""
    return np.asarray(np.abs(margins - problem.curve.breaks[:, None]).min(axis=0))


def _least(values: Array, count: int) -> Mask:
    chosen = np.zeros(len(values), dtype=bool)
    chosen[np.argpartition(values, min(count, len(values) - 1))[:count]] = True
    return chosen
