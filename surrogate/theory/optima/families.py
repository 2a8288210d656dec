"""The pencils of a loss."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache

from surrogate.kernel.cells import Cell, mirror, overlay
from surrogate.kernel.functions import SingularError, substitute
from surrogate.kernel.points import INF, compare
from surrogate.kernel.terms import ZERO, Term, X, number
from surrogate.losses.loss import Loss
from surrogate.search.shapes import analyse
from surrogate.theory.optima.pencil import Optimum, Part, Pencil
from surrogate.theory.report import check

HALF = number(Fraction(1, 2))
_AT_ZERO = [Cell(-INF, ZERO), Cell(ZERO, ZERO), Cell(ZERO, INF)]


def is_convex(loss: Loss) -> bool:
    return check(loss)["convex"].status == "proved"


@lru_cache(maxsize=256)
def cells_of(loss: Loss) -> list[Cell]:
    """The cells of φ, with seams only at jumps, and joints only where its formula changes."""
    cells = [loss.shape.cells[0]._replace(seam=False)]
    for joint, piece in zip(analyse(loss.expr).joints, loss.shape.cells[2::2], strict=True):
        if joint.continuous and _continues(cells[-1].term, piece.term, joint.point):
            cells[-1] = cells[-1].part(cells[-1].lo, piece.hi)
        else:
            cells += [joint.at._replace(seam=not joint.continuous), piece._replace(seam=False)]
    return cells


def _continues(before: Term, after: Term, point: Term) -> bool:
    try:
        substitute(before, point)
    except SingularError:
        return False
    return before == after


def tilted(cells: Sequence[Cell], convex: bool) -> Pencil:
    """f(a) − t·a, whose infimum is minus the conjugate of f."""
    return Pencil([Part(cell, cell.term, -X) for cell in cells], convex)


@lru_cache(maxsize=256)
def conjugate_pencil(loss: Loss) -> Pencil:
    return tilted(cells_of(loss), is_convex(loss)).quickest()


@lru_cache(maxsize=256)
def prox_pencil(loss: Loss, step: Term) -> Pencil:
    """step·φ(a) + a²/2 − t·a, which differs from the proximal objective by t²/2."""
    cells = [cell._replace(term=step * cell.term + X * X * HALF) for cell in cells_of(loss)]
    return tilted(cells, is_convex(loss)).quickest()


class Risk(Pencil):
    """The conditional risk φ(−a) + η·(φ(a) − φ(−a)). `wrong` keeps to the scores a ≤ 0."""

    def __init__(self, pencil: Pencil) -> None:
        super().__init__(pencil.parts, pencil.convex, pencil.is_simple)
        halves = overlay([part.cell._replace(source=part) for part in self.parts], _AT_ZERO)
        cells = [cell for cell, _ in halves if compare(cell.hi, ZERO) <= 0]
        parts = [Part(cell, cell.source.base, cell.source.rate) for cell in cells]
        self.wrong = Pencil(parts, self.convex, self.is_simple).quickest()

    def simplified(self) -> Pencil:
        return self if self.is_simple else Risk(super().simplified())

    def optimum(self, t: Term) -> Optimum:
        """At η = 1/2 the risk is even. Its ties come from that, as algebra may not find them."""
        if self.convex or compare(t, HALF):
            return super().optimum(t)
        value, sites = self.wrong.optimum(t)
        for site in reversed([site for site in sites if compare(site.lo, ZERO) or site.side]):
            lo = -site.hi
            hi = lo if site.lo is site.hi else -site.lo
            sites.append(site._replace(lo=lo, hi=hi, side=-site.side))
        return Optimum(value, sites)


def risk_parts(loss: Loss) -> list[Part]:
    cells = cells_of(loss)
    return [
        Part(a._replace(seam=a.seam or b.seam), b.term, a.term - b.term)
        for a, b in overlay(cells, mirror(cells))
    ]


@lru_cache(maxsize=256)
def risk_pencil(loss: Loss) -> Risk:
    return Risk(Pencil(risk_parts(loss), is_convex(loss)).quickest())
