"""Which solvers to try on a problem, quickest first."""

from collections.abc import Iterator

from surrogate.fitting.interior import interior
from surrogate.fitting.newton import newton
from surrogate.fitting.problem import Problem, Solution


def candidates(problem: Problem, start: Solution | None = None) -> Iterator[Solution]:
    """Solutions to certify, each worked out only if the one before was not good enough."""
    if problem.curve.smooth:
        yield newton(problem, None if start is None else start.theta)
    yield from interior(problem, careful=False)
    yield from interior(problem, careful=True)
