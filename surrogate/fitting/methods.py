"""Which solvers to try on a problem, quickest first. Only the loss's structure and sizes matter."""

from collections.abc import Iterator

from surrogate.fitting.interior import interior
from surrogate.fitting.lagrangian import lagrangian
from surrogate.fitting.newton import newton
from surrogate.fitting.polish import repolish
from surrogate.fitting.problem import Guess, Problem, Solution
from surrogate.fitting.reductions import (
    band_size,
    from_smoothing,
    from_subsample,
    in_row_space,
    near_the_breaks,
)
from surrogate.fitting.simplex import simplex


def candidates(problem: Problem, start: Solution | None = None) -> Iterator[Solution]:
    """Solutions to certify, each worked out only if the one before was not good enough."""
    curve, (n, p) = problem.curve, problem.A.shape
    guess = None if start is None else Guess(start.theta, 0.1 * curve.reach)
    costly_pivots = curve.polygonal and not problem.has_l2 and p > 15
    tall = n > (3 if costly_pivots else 6) * band_size(p) and curve.has_straight
    if problem.has_l2 and not problem.has_l1 and p > 1.2 * n + 20:
        for careful in (False, True):
            yield in_row_space(problem, _first_settled, start, careful=careful)
    elif curve.smooth:
        # With few rows on curved pieces and many columns, Newton's method is quick or very slow.
        steps = 8 if curve.has_straight and p > n > 40 else 50
        theta = from_subsample(problem) if start is None else start.theta
        found = newton(problem, theta, steps=steps)
        yield found
        if found.settled:
            yield newton(problem, found.theta)
        guess = Guess(found.theta, 0.1 * curve.reach) if tall or steps < 50 else None
    elif start is not None and not tall and (found := repolish(problem, start)).settled:
        yield found
    if curve.polygonal and (tall or (guess is None and n > 2 * p and not _is_small(problem))):
        guess = from_smoothing(problem)
    if tall and guess and (narrow := near_the_breaks(problem, guess, _directly)):
        yield narrow
    yield from _general(problem, guess)


def _is_small(problem: Problem) -> bool:
    """Whether a method that takes many cheap steps suits this piecewise linear problem."""
    n, p = len(problem.weight), len(problem.l2)
    if not problem.has_l2:
        return n * p * min(n, p) < 600_000
    return not problem.has_l1 and len(problem.curve.breaks) == 1 and (p <= 40 or n <= 150)


def _general(problem: Problem, guess: Guess | None) -> Iterator[Solution]:
    if problem.curve.polygonal and _is_small(problem):
        found = lagrangian(problem, guess) if problem.has_l2 else simplex(problem)
        if found:
            yield found
    yield from interior(problem, guess, careful=False)
    yield from interior(problem, careful=True)


def _first_settled(problem: Problem, start: Solution | None) -> Solution:
    return _first(candidates(problem, start))


def _directly(problem: Problem, guess: Guess) -> Solution:
    return _first(_general(problem, guess))


def _first(solutions: Iterator[Solution]) -> Solution:
    """The first solution that settles, or else the last."""
    for solution in solutions:
        if solution.settled:
            break
    return solution
