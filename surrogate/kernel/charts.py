"""Sign charts: where a term is negative, zero and positive. Each rule here is one kind of step."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, reduce
from itertools import pairwise
from typing import NamedTuple

from flint import arb, ctx, fmpq

from surrogate.kernel.balls import ball, ball_sign, taylor
from surrogate.kernel.budget import UndecidedError
from surrogate.kernel.factoring import factor
from surrogate.kernel.functions import derivative, power, sign, sign_at
from surrogate.kernel.inversion import same_sign
from surrogate.kernel.limits import limit, sign_near
from surrogate.kernel.points import (
    Low,
    Point,
    between,
    compare,
    finite,
    lowest,
    point_sign,
    root_between,
)
from surrogate.kernel.prover import Prover, Question, require
from surrogate.kernel.terms import ONE, ZERO, Term, number, product, read_number, total
from surrogate.kernel.upright import upright
from surrogate.kernel.waves import calm, swings, window


class Chart(NamedTuple):
    """All the zeros in order, and the sign on each gap. The zero function has one sign, 0."""

    zeros: tuple[Term, ...]
    signs: tuple[int, ...]

    def gaps(self, lo: Point, hi: Point) -> Iterator[tuple[Point, Point, int]]:
        ends: list[Point] = [lo, *self.zeros, hi]
        return zip(ends, ends[1:], self.signs, strict=False)

    def times(self, other: Chart) -> Chart:
        if self.signs == (0,) or other.signs == (0,):
            return steady(0)
        zeros, signs, i, j = [], [self.signs[0] * other.signs[0]], 0, 0
        while i < len(self.zeros) or j < len(other.zeros):
            if i < len(self.zeros) and j < len(other.zeros):
                order = compare(self.zeros[i], other.zeros[j])
            else:
                order = -1 if i < len(self.zeros) else 1
            zeros.append(self.zeros[i] if order <= 0 else other.zeros[j])
            i, j = i + (order <= 0), j + (order >= 0)
            signs.append(self.signs[i] * other.signs[j])
        return Chart(tuple(zeros), tuple(signs))


def steady(value: int) -> Chart:
    return Chart((), (value,))


def chart(prover: Prover, term: Term, lo: Point, hi: Point) -> Chart:
    """The sign chart of a term that is analytic on (lo, hi)."""
    if not term.varies:
        return steady(sign(term))
    return prover.settle(Question("sign", term, lo, hi), RULES)


def _product(prover: Prover, goal: Question, terms: Sequence[Term]) -> Chart:
    charts = (chart(prover, term, goal.lo, goal.hi) for term in terms)
    return reduce(Chart.times, charts, steady(1))


def by_line(prover: Prover, goal: Question) -> Chart:
    """A polynomial of degree 1 has one root."""
    coefficients = goal.term.polynomial or []
    require(len(coefficients) == 2, "the term is not linear")
    slope = sign(coefficients[1])
    if slope == 0:
        return steady(sign(coefficients[0]))
    root = -coefficients[0] * power(coefficients[1], -1)
    if compare(root, goal.lo) <= 0:
        return steady(slope)
    return steady(-slope) if compare(root, goal.hi) >= 0 else Chart((root,), (-slope, slope))


def by_factors(prover: Prover, goal: Question) -> Chart:
    """Signs multiply. Exponentials and fractional powers are positive."""
    coefficient, _, powers = factor(goal.term)
    result = steady(sign(number(coefficient)))
    for base, e in powers.items():
        if e.denominator == 1 and (e > 0 or e % 2):
            found = chart(prover, base, goal.lo, goal.hi)
            result = result.times(found if e % 2 else found.times(found))
    return result


def by_terms(prover: Prover, goal: Question) -> Chart:
    """Summands that all keep the same strict sign give it to their sum."""
    signs = set()
    for monomial, c in goal.term.ordered:
        atoms = [product({a: e}) for a, e in monomial.powers.items()]
        found = _product(prover, goal, [number(c), *atoms])
        signs.add(found.signs[0])
        require(not found.zeros and len(signs) == 1, "the summands differ in sign")
    return steady(signs.pop())


def by_inversion(prover: Prover, goal: Question) -> Chart:
    """A polynomial in one monotone function has the sign of a product of simpler terms."""

    def reach(u: Term) -> arb:
        turns = (t for d in (1, -1) for t in turning_values(prover, u, goal.lo, goal.hi, d))
        values = (finite(turn.value, "a sine has infinitely many zeros") for turn in turns)
        return reduce(arb.union, (ball(value, 64) for value in values))

    return _product(prover, goal, same_sign(goal.term, reach))


def divisor(term: Term, chosen: Sequence[int], dropped: Sequence[str]) -> Term:
    """The sum of some of a term's summands, with the named atoms left out."""
    return total(
        product({a: e for a, e in m.powers.items() if a.text not in dropped}, m.exponent) * c
        for m, c in (term.ordered[index] for index in chosen)
    )


def by_descent(
    prover: Prover, goal: Question, chosen: Sequence[int], dropped: Sequence[str]
) -> Chart:
    """Rolle's theorem: between the zeros of c and of f′c − fc′, f/c is strictly monotone.

    So f has at most one zero there, and its signs at the two ends say whether it has one.
    """
    f, lo, hi = goal.term, goal.lo, goal.hi
    c = divisor(f, chosen, dropped) if chosen else ONE
    below = chart(prover, c, lo, hi)
    require(below.signs != (0,), "the divisor is zero")
    slope = chart(prover, derivative(f) * c - f * derivative(c), lo, hi)
    if slope.signs == (0,):  # f is a constant multiple of c.
        try:
            multiple = point_sign(limit(f * power(c, -1), lo, 1))
        except UndecidedError:
            gap = between(lo, below.zeros[0] if below.zeros else hi)
            multiple = sign_at(f, gap) * below.signs[0]
        return below.times(steady(multiple))
    zeros: list[Term] = []
    signs: list[int] = []
    at_start = 0
    for a, b, drift in slope.times(below).gaps(lo, hi):  # f can only cross zero towards `drift`.
        at_end = sign_at(f, b) if isinstance(b, Term) and b is not hi else 0
        if at_start == drift or at_end == -drift:
            first = last = drift if at_start == drift else -drift
        else:
            first = at_start or _sign_inside(f, c, a, +1, drift)
            last = drift if first == drift else at_end or _sign_inside(f, c, b, -1, drift)
        if not at_start:
            signs.append(first)
        if first != last:
            zeros.append(root_between(f, a, b, first))
            signs.append(last)
        if isinstance(b, Term) and b is not hi and not at_end:
            zeros.append(b)
        at_start = at_end
    return Chart(tuple(zeros), tuple(signs))


def _sign_inside(f: Term, c: Term, end: Point, side: int, drift: int) -> int:
    """The sign of f just inside one end of an interval on which f/|c| moves towards `drift`."""
    if isinstance(end, Term) and ball_sign(ball(c, 64, ball(end, 64))):
        if found := ball_sign(ball(f, 64, ball(end, 64))):
            return found
        return point_sign(limit(f, end, side)) or drift * side
    return sign_near(f, end, side)


def by_split(prover: Prover, goal: Question, at: str) -> Chart:
    """Chart each side of a rational point."""
    cut = read_number(at)
    require(compare(goal.lo, cut) < 0 < compare(goal.hi, cut), "the cut is outside the interval")
    left, right = chart(prover, goal.term, goal.lo, cut), chart(prover, goal.term, cut, goal.hi)
    if sign_at(goal.term, cut) == 0 and left.signs != (0,):
        return Chart((*left.zeros, cut, *right.zeros), left.signs + right.signs)
    return Chart(left.zeros + right.zeros, left.signs + right.signs[1:])


@lru_cache(maxsize=64)
def taylor_signs(term: Term, lo: Term, hi: Term) -> list[int]:
    """The signs that Taylor's theorem proves on [lo, hi] for f, f′, …; 0 where it proves none."""
    order, bits = 10, 192
    with ctx.workprec(bits):
        box = ball(lo, bits).union(ball(hi, bits))
        offset = arb(0, box.rad())
        term = upright(term, lambda u: ball(u, 64, box.mid()) < 0)
        coefficients = taylor(term, bits, box.mid(), order)
        coefficients.append(taylor(term, bits, box, order + 1)[order])
        signs = []
        for k in range(6):
            value = arb(0)
            for j in range(order, k - 1, -1):
                value = value * offset + coefficients[j] * math.comb(j, k)
            signs.append(ball_sign(value))
    return signs


def unit(term: Term, index: int | None) -> Term:
    """The reciprocal of the exponential in one summand, if one is named."""
    return ONE if index is None else product({}, -term.ordered[index][0].exponent)


def by_enclosure(prover: Prover, goal: Question, index: int | None) -> Chart:
    """A Taylor enclosure of the term, over one summand's exponential, excludes zero."""
    lo, hi = (finite(end, "the interval is unbounded") for end in (goal.lo, goal.hi))
    found = taylor_signs(goal.term * unit(goal.term, index), lo, hi)[0]
    require(found, "an enclosure holds zero")
    return steady(found)


def turning_values(
    prover: Prover, term: Term, lo: Point, hi: Point, direction: int
) -> Iterator[Low]:
    """The values and limits at which the term could be highest (direction +1) or lowest (−1)."""
    slope = derivative(term)
    if slope and slope.ordered[0][1] < 0:  # A term and its negative share one chart.
        slope, direction = -slope, -direction
    zeros, signs = chart(prover, slope, lo, hi)
    if signs == (0,):
        yield Low(limit(term, between(lo, hi), 1), between(lo, hi), 0)
    if signs[0] == -direction:
        yield Low(limit(term, lo, 1), lo, 1)
    for zero, turn in zip(zeros, pairwise(signs), strict=True):
        if turn == (direction, -direction):
            yield Low(limit(term, zero, 1), zero, 0)
    if signs[-1] == direction:
        yield Low(limit(term, hi, -1), hi, -1)


def by_dominance(prover: Prover, goal: Question, index: int, small: bool) -> Chart:
    """One summand outweighs the rest: with each ratio to it at its lowest, the sum is positive."""
    summands = goal.term.summands()
    ruler = chart(prover, summands[index], goal.lo, goal.hi)
    require(not ruler.zeros and ruler.signs != (0,), "the ruling summand has a zero")
    inverse = power(summands[index], -1)
    floor = arb(0)
    for summand in summands:
        quiet = calm(summand, small)
        ratio = quiet * inverse
        ratio *= 1 / abs(scale := ratio.ordered[0][1])  # Ratios that differ by a factor share work.
        either = quiet != summand and swings(summand)
        worst = arb("inf" if quiet == summand else 0)
        for direction in (-1, 1) if either else (-1,):
            for value, _, _ in turning_values(prover, ratio, goal.lo, goal.hi, direction):
                size = ball(finite(value, "a summand outgrows the ruling one"), 64)
                worst = worst.min(-abs(size) if either else size)
        floor += worst * abs(fmpq(scale))
    require(floor > 0, "no summand outweighs the rest")
    return ruler


def by_parts(prover: Prover, goal: Question, direction: int, *groups: Sequence[int]) -> Chart:
    """A sum is positive if the infima of its parts add up to more than 0, or to 0 unattained."""
    parts = [divisor(goal.term, group, ()) for group in groups]
    require(direction in (1, -1) and total(parts) == goal.term, "the parts do not add up")
    floor, attained = ZERO, True
    for part in parts:
        value, _, side = lowest(turning_values(prover, part * direction, goal.lo, goal.hi, -1))
        floor, attained = floor + finite(value, "a part is unbounded"), attained and not side
    require(sign(floor) > (0 if attained else -1), "the parts may cancel")
    return steady(direction)


def by_period(prover: Prover, goal: Question) -> Chart:
    """A periodic term with no zero in one period has none."""
    found = chart(prover, goal.term, *window(goal.term, goal.lo, goal.hi))
    require(not found.zeros, "a term has infinitely many zeros")
    return found


RULES: dict[str, Callable[..., Chart]] = {
    "line": by_line,
    "factors": by_factors,
    "terms": by_terms,
    "inversion": by_inversion,
    "descent": by_descent,
    "split": by_split,
    "enclosure": by_enclosure,
    "dominance": by_dominance,
    "parts": by_parts,
    "period": by_period,
}
