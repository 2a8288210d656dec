"""A piecewise function as a list of cells: open intervals and the points between them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from surrogate.kernel.charts import chart
from surrogate.kernel.extremes import Place, dip, infimum
from surrogate.kernel.functions import sign_at, substitute
from surrogate.kernel.points import Low, Point, between, compare, lowest
from surrogate.kernel.prover import Prover
from surrogate.kernel.terms import ZERO, Term, X


class Cell(NamedTuple):
    """An open interval, or a point if `lo is hi`, and a term that is analytic there.

    `source` is the formula for the cell as it was written. A `seam` is a point at which the
    function may jump. Anywhere else it is continuous, being built from continuous functions.
    """

    lo: Point
    hi: Point
    term: Term = ZERO
    source: Any = None
    seam: bool = False

    @property
    def is_point(self) -> bool:
        return self.lo is self.hi

    @property
    def sample(self) -> Term:
        """The simplest point of the cell."""
        return self.lo if isinstance(self.lo, Term) and self.is_point else between(self.lo, self.hi)

    @property
    def value(self) -> Term:
        """The exact value at the sample."""
        return substitute(self.term, self.sample)

    def part(self, lo: Point, hi: Point) -> Cell:
        return Cell(lo, hi, self.term, self.source, self.seam)


def overlay(first: Sequence[Cell], second: Sequence[Cell]) -> Iterator[tuple[Cell, Cell]]:
    """Two partitions of the same range, cut into matching cells."""
    i = j = 0
    lo = first[0].lo
    while i < len(first):
        a, b = first[i], second[j]
        if a.is_point or b.is_point:
            yield a.part(lo, lo), b.part(lo, lo)
            i, j = i + a.is_point, j + b.is_point
        else:
            order = 0 if a.hi is b.hi else compare(a.hi, b.hi)
            hi = a.hi if order <= 0 else b.hi
            yield a.part(lo, hi), b.part(lo, hi)
            lo, i, j = hi, i + (order <= 0), j + (order >= 0)


def by_sign(prover: Prover, cell: Cell, term: Term) -> list[tuple[Cell, int]]:
    """The cell, cut wherever a term changes sign, with that sign."""
    if cell.is_point:
        return [(cell, sign_at(term, cell.sample))]
    result = []
    for a, b, found in chart(prover, term, cell.lo, cell.hi).gaps(cell.lo, cell.hi):
        if a is not cell.lo:
            result.append((cell.part(a, a), 0))
        result.append((cell.part(a, b), found))
    return result


def restrict(cells: Sequence[Cell], lo: Point, hi: Point) -> list[Cell]:
    """The cells, or the parts of them, that lie in the open interval (lo, hi)."""
    return [
        cell.part(
            lo if compare(cell.lo, lo) < 0 else cell.lo, hi if compare(cell.hi, hi) > 0 else cell.hi
        )
        for cell in cells
        if compare(cell.hi, lo) > 0 > compare(cell.lo, hi)
    ]


def locate(cells: Sequence[Cell], point: Point, side: int = 0) -> Cell:
    """The cell that holds a point, or with a side, the interval just to that side of it."""
    first, last = 0, len(cells) - 1
    while first < last:
        middle = (first + last) // 2
        cell = cells[middle]
        order = compare(point, cell.hi) or side or (0 if cell.is_point else 1)
        first, last = (middle + 1, last) if order > 0 else (first, middle)
    return cells[first]


def mirror(cells: Sequence[Cell]) -> list[Cell]:
    """The cells of x ↦ f(−x)."""
    result = []
    for cell in reversed(cells):
        lo = -cell.hi
        flipped = cell.part(lo, lo if cell.is_point else -cell.lo)
        term = cell.value if cell.is_point else substitute(cell.term, -X, flipped.sample)
        result.append(flipped._replace(term=term))
    return result


def first_dip(prover: Prover, cells: Sequence[Cell], level: Term = ZERO) -> Place | None:
    """A place where the function is below a level, if there is one."""
    for cell in cells:
        if not cell.is_point:
            if place := dip(prover, cell.term - level, cell.lo, cell.hi):
                return place
        elif cell.seam and sign_at(cell.term - level, cell.sample) < 0:
            return cell.lo, cell.hi
    return None


def least(prover: Prover, cells: Sequence[Cell]) -> Low:
    """The infimum of the function."""
    return lowest(
        Low(cell.value, cell.lo, 0)
        if cell.is_point
        else infimum(prover, cell.term, cell.lo, cell.hi)
        for cell in cells
    )
