"""A pencil of functions F(a) = A(a) + t·B(a), and its exact minimum at one value of t.

The conditional risk is one, with t = η. So are φ(a) − u·a, for the conjugate, and
step·φ(a) + a²/2 − v·a, for the proximal map.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from surrogate.kernel.budget import UndecidedError, allowance
from surrogate.kernel.cells import Cell, by_sign, first_dip, least, restrict
from surrogate.kernel.charts import Chart, chart, steady
from surrogate.kernel.functions import derivative, power, sign_at, substitute
from surrogate.kernel.limits import limit
from surrogate.kernel.points import INF, Point, between, compare, point_sign, root_between
from surrogate.kernel.prover import Prover
from surrogate.kernel.terms import ONE, ZERO, Term, number
from surrogate.kernel.writing import is_implicit
from surrogate.search.guide import search
from surrogate.theory.optima.inversion import quotient, solutions, stays_within, vanishes

SECONDS_TO_SOLVE = 0.25
SECONDS_TO_SIMPLIFY = 0.6
_CLEARANCE = number(Fraction(1, 1000))


class Part:
    """A and B on one cell. The cell is a `seam` if it is a point where either may jump."""

    def __init__(self, cell: Cell, base: Term, rate: Term) -> None:
        if cell.is_point:
            base, rate = substitute(base, cell.sample), substitute(rate, cell.sample)
        self.cell, self.base, self.rate = cell, base, rate

    def at(self, t: Term) -> Term:
        return self.base + t * self.rate

    @cached_property
    def curve(self) -> Term | None:
        """g = −A′/B′, the t that makes a stationary. None where t has no say in that."""
        slope = derivative(self.rate)
        return None if vanishes(slope) else quotient(-derivative(self.base), slope)

    @cached_property
    def reach(self) -> tuple[Point, ...]:
        """The limits of g at the two ends."""
        if self.curve is None:
            return ()
        return limit(self.curve, self.cell.lo, 1), limit(self.curve, self.cell.hi, -1)

    @cached_property
    def _odds(self) -> Term:
        """(A′ + B′)/A′, which equals (t − 1)/t where g = t and often has simpler factors."""
        return quotient(derivative(self.base + self.rate), derivative(self.base))

    def _proposals(self, t: Term, near: Term) -> Iterator[Term]:
        if self.curve is None:
            yield from solutions(derivative(self.base), ZERO, near)
        elif self.curve.varies:
            yield from solutions(self.curve, t, near)
            if t and self.rate.polynomial != [ZERO, -ONE]:
                yield from solutions(self._odds, ONE - power(t, -1), near)

    def stationary(self, prover: Prover, t: Term, where: Cell) -> Term | None:
        """A closed form for a point of the cell with F′ = 0, proved for all of `where`.

        t is a constant, or the variable that ranges over `where`.
        """
        # The simplest t is often a special one, at which two branches of a square root meet.
        near = where.sample if where.is_point else between(where.lo, where.sample)
        for point in self._proposals(t, near):
            with suppress(UndecidedError):
                if stays_within(prover, point, where, self.cell):
                    base, rate = (
                        substitute(derivative(term), point, near) for term in (self.base, self.rate)
                    )
                    if vanishes(base + t * rate):
                        return point
        return None


class Site(NamedTuple):
    """A local minimum: a point, an open interval where F is flat, or with a side, a limit."""

    part: Part
    lo: Point
    hi: Point
    side: int
    value: Point

    @property
    def is_turn(self) -> bool:
        """Whether it is a stationary point inside a piece, and so may move with t."""
        return self.lo is self.hi and not self.side and not self.part.cell.is_point

    def of(self, term: Term) -> Point:
        """The value here of A or of B."""
        if self.lo is self.hi:
            return limit(term, self.lo, self.side or 1)
        return substitute(term, Cell(self.lo, self.hi).sample)


class Optimum(NamedTuple):
    """An infimum, and from left to right every site that attains or approaches it."""

    value: Point
    sites: list[Site]


class Pencil:
    """A and B on consecutive cells. If `convex`, F is convex for every t that is asked about."""

    def __init__(self, parts: Sequence[Part], convex: bool, is_simple: bool = False) -> None:
        self.parts, self.convex = parts, convex
        self.is_simple = convex or is_simple  # Whether F′ changes sign at most once on each part.

    def simplified(self) -> Pencil:
        """The same pencil, cut until B′ keeps its sign and g is monotone on each part."""
        if self.is_simple:
            return self
        prover = Prover(search)
        parts = [cut for part in self.parts for cut in _monotone(prover, part)]
        return Pencil(parts, self.convex, is_simple=True)

    def quickest(self) -> Pencil:
        """Simplified if that comes quickly. No value of t then needs a sign chart of its own."""
        with suppress(UndecidedError), allowance(SECONDS_TO_SIMPLIFY):
            simple = self.simplified()
            for part in () if self.convex else simple.parts[::2]:
                part.reach  # noqa: B018 (the simple pencil needs these limits)
            return simple
        return self

    def optimum(self, t: Term) -> Optimum:
        try:
            sites = self.sites(t)
        except UndecidedError:
            if (core := self._core_optimum(t)) is None:
                raise
            return core
        if self.convex:  # Every local minimum is global, so they tie without being compared.
            return Optimum(min((site.value for site in sites), key=is_implicit), sites)
        try:
            return _lowest(sites)
        except UndecidedError:
            if not self.is_simple:
                raise
            # A sign chart may write the minima in radicals, which can show that they tie.
            return _lowest(Pencil(self.parts, convex=False).sites(t))

    def _core_optimum(self, t: Term) -> Optimum | None:
        """F may turn infinitely often far out, and yet stay above a minimum that is near 0."""
        if isinstance(self.parts[0].cell.lo, Term):
            return None
        cells = [part.cell._replace(term=part.at(t), source=part) for part in self.parts]
        for reach in map(number, (8, 64)):
            with suppress(UndecidedError):
                near = [
                    Part(c, c.source.base, c.source.rate) for c in restrict(cells, -reach, reach)
                ]
                best = Pencil(near, self.convex).optimum(t)
                edge = reach - ONE
                tails = [*restrict(cells, -INF, -edge), *restrict(cells, edge, INF)]
                if isinstance(best.value, float):
                    return None
                if not first_dip(Prover(search), tails, best.value + _CLEARANCE):
                    return best
        return None

    def infimum(self, t: Term) -> Point:
        """The value alone, which can be found even if F turns infinitely often."""
        try:
            return self.optimum(t).value
        except UndecidedError:
            cells = [part.cell._replace(term=part.at(t)) for part in self.parts]
            return least(Prover(search), cells).value

    def sites(self, t: Term, explicit: bool = True) -> list[Site]:
        """Every local minimum. Unless `explicit`, no time goes on closed forms for them."""
        prover, found = Prover(search), []
        charts = [self._slopes(prover, part, t, explicit) for part in self.parts]
        for i, (part, slopes) in enumerate(zip(self.parts, charts, strict=True)):
            term, lo, hi = part.at(t), part.cell.lo, part.cell.hi
            if part.cell.is_point:
                falls_to = i == 0 or charts[i - 1].signs[-1] <= 0
                rises_from = i + 1 == len(charts) or charts[i + 1].signs[0] >= 0
                if part.cell.seam or (falls_to and rises_from):
                    found.append(Site(part, lo, lo, 0, term))
                continue
            if slopes.signs == (0,):
                found.append(Site(part, lo, hi, 0, substitute(term, part.cell.sample)))
            if slopes.signs[0] > 0 and self._is_loose(i - 1):
                found.append(Site(part, lo, lo, 1, limit(term, lo, 1)))
            for k, zero in enumerate(slopes.zeros):
                if slopes.signs[k : k + 2] == (-1, 1):
                    found.append(Site(part, zero, zero, 0, substitute(term, zero)))
            if slopes.signs[-1] < 0 and self._is_loose(i + 1):
                found.append(Site(part, hi, hi, -1, limit(term, hi, -1)))
        return found

    def _is_loose(self, index: int) -> bool:
        """Whether a limit towards this point may differ from the value at it."""
        return not 0 <= index < len(self.parts) or self.parts[index].cell.seam

    def _slopes(self, prover: Prover, part: Part, t: Term, explicit: bool) -> Chart:
        """The sign chart of F′. On a simple part only a zero that is a minimum is located."""
        cell, slope = part.cell, derivative(part.at(t))
        if cell.is_point or vanishes(slope):
            return steady(0)
        if not self.is_simple:
            return chart(prover, slope, cell.lo, cell.hi)
        if self.convex:
            first, last = (point_sign(limit(slope, *end)) for end in ((cell.lo, 1), (cell.hi, -1)))
        elif part.curve is None:
            first = last = sign_at(slope, cell.sample)
        else:  # F′ = B′·(t − g)
            direction = sign_at(derivative(part.rate), cell.sample)
            first, last = (direction * compare(t, end) for end in part.reach)
        first, last = first or last, last or first
        if first >= last:
            return Chart((), (first,) if first == last else (first, last))
        zero = None
        with suppress(UndecidedError), allowance(SECONDS_TO_SOLVE):
            if not sign_at(slope, cell.sample):  # A formula might give this in disguise.
                zero = cell.sample
            elif explicit:
                zero = part.stationary(prover, t, Cell(ZERO, ZERO))
        return Chart(
            (root_between(slope, cell.lo, cell.hi, -1) if zero is None else zero,), (-1, 1)
        )


def _lowest(sites: Sequence[Site]) -> Optimum:
    best = Optimum(INF, [])
    for site in sites:
        order = compare(site.value, best.value)
        if order <= 0:
            best = Optimum(site.value, [*best.sites, site] if order == 0 else [site])
    return best


def _monotone(prover: Prover, part: Part) -> Iterator[Part]:
    if part.cell.is_point:
        yield part
        return
    for cell, found in by_sign(prover, part.cell, derivative(part.rate)):
        if cell.is_point:
            yield Part(cell, part.base, part.rate)
            continue
        bend = derivative(part.curve if found and part.curve is not None else part.base)
        yield from (Part(cut, part.base, part.rate) for cut, _ in by_sign(prover, cell, bend))
