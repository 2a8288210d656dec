"""Choosing a step towards a dip or an infimum."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

from surrogate.kernel.balls import ball
from surrogate.kernel.budget import UndecidedError
from surrogate.kernel.factoring import factor
from surrogate.kernel.functions import derivative
from surrogate.kernel.points import Point, between, compare, to_float
from surrogate.kernel.prover import Question, Step
from surrogate.kernel.terms import Term, number
from surrogate.kernel.waves import has_waves
from surrogate.search.charts import fits_a_period, is_mixture

PROBES = [number(n) for n in (1, -1, 2, -2, 5, -5, 0)]
_SIZES = (*range(3, 23), 33, 55, 100, 355, 1000, 10**6)
MORE_PROBES = [number(Fraction(s * n) ** e) for n in _SIZES for e in (1, -1) for s in (1, -1)]


def _inside(points: list[Term], lo: Point, hi: Point) -> list[Term]:
    return [point for point in points if compare(lo, point) < 0 < compare(hi, point)]


def dip_steps(goal: Question) -> Iterator[Step]:
    _, term, lo, hi = goal
    waves = has_waves(term)
    if waves or len(term.parts) > 1:
        with suppress(UndecidedError):
            probes = [between(lo, hi), *_inside(PROBES + (MORE_PROBES if waves else []), lo, hi)]
            negative = (p for p in probes if ball(term, 64, p.rational) < 0)
            if (found := next(negative, None)) is not None:
                yield ("at", found.text)
    if fits_a_period(goal):
        yield ("period",)
    if waves and factor(term).powers != {term: 1}:
        yield ("factors",)
    yield ("chart",)
    if waves:
        yield ("floor",)
    with suppress(UndecidedError):  # A chart may be out of reach in the tails alone.
        for cut in _inside([number(n) for n in (-64, 64)], lo, hi)[:1]:
            yield ("split", cut.text)


def infimum_steps(goal: Question) -> Iterator[Step]:
    if fits_a_period(goal):
        yield ("period",)
    if has_waves(goal.term):
        yield from (("escape", 1), ("escape", -1), ("floor",))
    yield ("turns",)
    yield from (("core", *core) for core in _cores(goal))


def amplitude_steps(goal: Question) -> Iterator[Step]:
    if is_mixture(derivative(goal.term)):
        yield from (("core", *core, [1, -1]) for core in _cores(goal))
    yield from (("core", "", "", directions) for directions in ([1, -1], [1], [-1]))


def _cores(goal: Question) -> Iterator[tuple[str, str]]:
    _, _, lo, hi = goal
    for reach in (8, 40):
        a, b = (
            point.text if _inside([point], lo, hi) else "" for point in map(number, (-reach, reach))
        )
        if (a or b) and to_float(hi) - to_float(lo) > 100:
            yield a, b
