"""Which solvers to try on a problem, quickest first. Only the loss's structure and sizes matter."""

from collections.abc import Iterator

from surrogate.fitting.interior import interior
from surrogate.fitting.newton import newton
from surrogate.fitting.polish import repolish
from surrogate.fitting.problem import Problem, Solution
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
    theta = None if start is None else start.theta
    tall = n > 6 * band_size(problem) and curve.has_straight
    if problem.has_l2 and not problem.has_l1 and p > 1.2 * n + 20:
        for careful in (False, True):
            yield in_row_space(problem, _first_settled, start, careful=careful)
    elif curve.smooth:
        found = newton(problem, from_subsample(problem) if theta is None else theta)
        theta = found.theta
        yield found
    elif start is not None and not tall:
        found = repolish(problem, start)
        if found.settled:
            yield found
    if tall and curve.polygonal:
        theta = from_smoothing(problem, theta)
    if tall and theta is not None and (narrow := near_the_breaks(problem, theta, _directly)):
        yield narrow
    yield from _general(problem)


def _general(problem: Problem) -> Iterator[Solution]:
    n, p = problem.A.shape
    linear = problem.curve.polygonal and not problem.has_l2
    if linear and n * p * min(n, p) < 600_000 and (vertex := simplex(problem)):
        yield vertex
    yield from interior(problem, careful=False)
    yield from interior(problem, careful=True)


def _first_settled(problem: Problem, start: Solution | None) -> Solution:
    return _first(candidates(problem, start))


def _directly(problem: Problem) -> Solution:
    return _first(_general(problem))


def _first(solutions: Iterator[Solution]) -> Solution:
    """The first solution that settles, or else the last."""
    for solution in solutions:
        if solution.settled:
            break
    return solution
