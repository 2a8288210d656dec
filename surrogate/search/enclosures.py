"""Choosing a numeric step: bisection within, and a dominant summand near a far or singular end."""

from collections.abc import Iterator
from functools import cmp_to_key, lru_cache
from itertools import count
from typing import NamedTuple

from flint import arb, ctx, fmpq

from surrogate.kernel.balls import ball, taylor
from surrogate.kernel.budget import UndecidedError
from surrogate.kernel.charts import taylor_signs, unit
from surrogate.kernel.limits import Approach, leading, limit
from surrogate.kernel.points import Point, between, bounds, to_float
from surrogate.kernel.prover import Question, Step
from surrogate.kernel.series import outgrows
from surrogate.kernel.terms import ZERO, Term, number
from surrogate.kernel.waves import calm, has_waves, swings

FARTHEST = 10**40


def has_denominator(term: Term) -> bool:
    return any(a.depth and e < 0 for monomial in term.parts for a, e in monomial.powers.items())


@lru_cache(maxsize=1 << 10)
def _is_regular(term: Term, end: Point) -> bool:
    if isinstance(end, float):
        return False
    with ctx.workprec(128):
        return bool(taylor(term, 128, ball(end, 128) + arb(0, 2.0**-100), 2)[1].is_finite())


def irregular_ends(goal: Question) -> list[tuple[Point, int]]:
    ends = ((goal.lo, 1), (goal.hi, -1))
    return [(end, side) for end, side in ends if not _is_regular(goal.term, end)]


def enclosure_steps(goal: Question) -> Iterator[Step]:
    """Near an infinite or singular end, one summand must dominate. Elsewhere, bisect."""
    _, term, lo, hi = goal
    irregular = irregular_ends(goal)
    if not irregular:
        assert isinstance(lo, Term) and isinstance(hi, Term)  # noqa: PT018
        yield from _bisection(term, lo, hi)
        return
    rulers = [_ruler(term, end, side) for end, side in irregular]
    if len(irregular) == 2:
        if any(rulers) or has_waves(term):
            yield ("split", between(lo, hi).text)
        return
    (end, side), (ruler,) = irregular[0], rulers
    other = hi if side > 0 else lo
    if ruler is None or isinstance(other, float):
        return
    if ruler.outweighs(other):
        yield ("dominance", ruler.position, ruler.small)
    if cut := next(filter(ruler.outweighs, towards(other, end, side)), None):
        yield ("split", cut.text)


def towards(start: Term, end: Point, side: int) -> Iterator[Term]:
    """Rationals that close in on an end, ever faster."""
    for k in count(1):
        stride = fmpq(2) ** (k if k < 8 else 8 + (k - 8) * 3)
        if isinstance(end, float):
            cut = number(abs(bounds(ball(start, 64))[0]).ceil() * 2 + stride) * -side
            if abs(cut.rational or 0) > FARTHEST:
                return
        else:
            near = end + (start - end) * (1 / stride)
            if abs(to_float(near - end)) * FARTHEST < 1:
                return
            cut = between(end, near) if side > 0 else between(near, end)
        yield cut


class Ruler(NamedTuple):
    """The summand that dominates at an end, and the limit there of each one's ratio to it."""

    summands: list[Term]
    position: int
    small: bool
    finals: list[float]

    def outweighs(self, start: Term) -> bool:
        """Whether it would dominate from a point on, if every ratio were monotone."""
        x = ball(start, 64)
        ruler, floor = ball(self.summands[self.position], 64, x), 0.0
        for summand, final in zip(self.summands, self.finals, strict=True):
            quiet = calm(summand, self.small)
            ratio = ball(quiet, 64, x) / ruler
            if not ratio.is_finite():
                return False
            floor += min(final, _worst(summand, quiet == summand, float(ratio.mid())))
        return floor > sum(self.finals) / 8


def _worst(summand: Term, steady: bool, ratio: float) -> float:
    """The least that a summand's ratio can be, given that of its calm form."""
    return ratio if steady else -abs(ratio) if swings(summand) else min(ratio, 0.0)


def _ruler(term: Term, end: Point, side: int) -> Ruler | None:
    summands = term.summands()
    try:
        sines = [a.argument for a in term.atoms() if a.kind == "sin" and a.varies]
        small = bool(sines) and all(limit(u, end, side) == ZERO for u in sines)
        heads = [leading(calm(summand, small), Approach(end, side)) for summand in summands]
        top = max((scale for scale, _ in heads), key=cmp_to_key(outgrows))
        sizes = [to_float(c) if scale == top else 0.0 for scale, c in heads]
    except UndecidedError:
        return None
    steady = [calm(summand, small) == summand for summand in summands]
    balance = sum(size for size, quiet in zip(sizes, steady, strict=True) if quiet)
    index = max(range(len(sizes)), key=lambda i: sizes[i] * balance * steady[i])
    if not balance or not steady[index] or not sizes[index]:
        return None
    ratios = [size / sizes[index] for size in sizes]
    finals = list(map(_worst, summands, steady, ratios))
    return Ruler(summands, index, small, finals) if sum(finals) > 1e-9 else None


def _bisection(term: Term, lo: Term, hi: Term) -> Iterator[Step]:
    a, b = to_float(lo), to_float(hi)
    middle = arb((a + b) / 2)
    summands, index = term.summands(), None
    if not has_denominator(term):  # With one, the largest exponential may say nothing of the size.
        index = max(range(len(summands)), key=lambda i: abs(ball(summands[i], 64, middle)).mid())
    scaled = term * unit(term, index)
    signs = taylor_signs(scaled, lo, hi)[: 3 if b - a > 1e-3 else 6]
    if signs[0]:
        yield ("enclosure", index)
    elif any(signs) and index is None:
        yield ("descent", [], [])
    elif any(signs) and index is not None:
        atoms = [a.text for a in term.ordered[index][0].powers]
        yield ("descent", [index], atoms)
    elif b - a > 1e-24 * max(1.0, abs(a)) or (a == b and to_float(hi - lo) > 1e-30):
        yield ("split", _cut(lo, hi).text)


def _cut(lo: Term, hi: Term) -> Term:
    """A simple point near the middle, taken geometrically across orders of magnitude."""
    a, b = to_float(lo), to_float(hi)
    if a < 0 < b:
        return ZERO
    near, far = sorted((abs(a), abs(b)))
    if far > 16 * max(near, 1):
        return number(round((max(near, 1) * far) ** 0.5) * (1 if b > 0 else -1))
    third = (hi - lo) * fmpq(1, 3)
    return between(lo + third, hi - third)
