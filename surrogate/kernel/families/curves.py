"""Limits, zeros and signs of a rational function of the margin, throughout one case."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from surrogate.kernel.families.cases import Case
from surrogate.kernel.families.ratios import MARGIN, ZERO, Ratio, factor
from surrogate.kernel.families.unknowns import End
from surrogate.kernel.points import INF


class Span(NamedTuple):
    """An open interval, or a point if its ends are the same, and a function with no pole there."""

    lo: End
    hi: End
    term: Ratio = ZERO

    @property
    def is_point(self) -> bool:
        return self.lo == self.hi

    def having(self, term: Ratio) -> Span:
        """The same place with another function. At a point, only its value is kept."""
        if isinstance(self.lo, Ratio) and self.is_point:
            term = term.at(self.lo)
        return Span(self.lo, self.hi, term)


class Arc(NamedTuple):
    """A point, or an open interval on which a function rises, falls or stays level.

    `start` and `stop` are its limits at the two ends. It takes them only if `direction` is 0.
    """

    lo: End
    hi: End
    start: End
    stop: End
    direction: int

    @property
    def low(self) -> End:
        return self.stop if self.direction < 0 else self.start

    @property
    def high(self) -> End:
        return self.start if self.direction < 0 else self.stop


def _leading(case: Case, polynomial: Ratio, at: End, side: int) -> tuple[int, Ratio] | None:
    """n and c ≠ 0 with polynomial ~ c·tⁿ, where t is the distance to the point, or 1/|m| at ±∞.

    None if the polynomial is zero for every m.
    """
    if isinstance(at, float):
        terms = reversed(list(enumerate(polynomial.coefficients())))
        return next(((-n, c * (-side) ** n) for n, c in terms if not case.is_zero(c)), None)
    n = 0
    while polynomial:
        if not case.is_zero(value := polynomial.at(at)):
            return n, value
        n += 1
        polynomial = polynomial.derivative() / Ratio(side * n)
    return None


def _behaviour(case: Case, term: Ratio, at: End, side: int) -> tuple[int, Ratio]:
    top, bottom = (_leading(case, Ratio(part), at, side) for part in (term.top, term.bottom))
    case.insist(bottom is not None)
    return (top[0] - bottom[0], top[1] / bottom[1]) if top and bottom else (0, ZERO)


def limit(case: Case, term: Ratio, at: End, side: int) -> End:
    """The limit from the right (side 1) or from the left (side −1)."""
    if not term.varies:
        return term
    if isinstance(at, Ratio) and not Ratio(term.bottom).varies:
        return term.at(at)
    order, size = _behaviour(case, term, at, side)
    return ZERO if order > 0 else INF * case.sign(size) if order else size


def _sign_near(case: Case, term: Ratio, at: End, side: int) -> int:
    return case.sign(_behaviour(case, term, at, side)[1])


def vanishes(case: Case, term: Ratio) -> bool:
    """Whether a function is zero for every m."""
    return all(case.is_zero(c) for c in reversed(term.coefficients()))


def _zeros(case: Case, term: Ratio, lo: End, hi: End) -> list[End]:
    """In order, the zeros within (lo, hi) of a function that does not vanish."""
    cuts = [lo, hi]
    for base, _ in factor(Ratio(term.top))[1]:
        if base.varies:
            found = (x for a, b in pairwise(cuts) for x in (*_factor_zeros(case, base, a, b), b))
            cuts = [lo, *found]
    return cuts[1:-1]


def _factor_zeros(case: Case, polynomial: Ratio, lo: End, hi: End) -> Iterator[End]:
    """Between two zeros of its derivative, a polynomial has a zero just if it changes sign."""
    *lower, top = polynomial.coefficients()
    if case.is_zero(top):
        yield from _zeros(case, polynomial - top * MARGIN ** len(lower), lo, hi)
    elif len(lower) == 1:
        zero = -lower[0] / top
        if case.holds(lo, "<", zero) and case.holds(zero, "<", hi):
            yield zero
    else:
        for a, b in pairwise([lo, *_zeros(case, polynomial.derivative(), lo, hi), hi]):
            if a is not lo and isinstance(a, Ratio) and case.is_zero(polynomial.at(a)):
                yield a
            elif _sign_near(case, polynomial, a, 1) != _sign_near(case, polynomial, b, -1):
                yield case.root(polynomial, a, b)


def by_sign(case: Case, span: Span, term: Ratio) -> list[tuple[Span, int]]:
    """The span, cut wherever a function is zero, with the sign of that function on each part."""
    if span.is_point or not term.varies:
        return [(span, case.sign(span.having(term).term))]
    if vanishes(case, term):
        return [(span, 0)]
    parts = []
    for a, b in pairwise([span.lo, *_zeros(case, term, span.lo, span.hi), span.hi]):
        if a is not span.lo:
            parts.append((Span(a, a).having(span.term), 0))
        parts.append((Span(a, b, span.term), _sign_near(case, term, a, 1)))
    return parts


def trace(case: Case, spans: list[Span]) -> list[Arc]:
    """A function on some spans, cut at each zero of its derivative."""
    return [
        Arc(lo, hi, limit(case, term, lo, 1), limit(case, term, hi, -1), direction)
        for span in spans
        for (lo, hi, term), direction in by_sign(case, span, span.term.derivative())
    ]


def least(case: Case, values: Iterable[End]) -> End:
    best: End = INF
    for value in values:
        if not case.holds(best, "<=", value):
            best = value
    return best
