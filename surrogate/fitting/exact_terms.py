"""A sum of convex piecewise quadratics of linear forms, F(z) = Σ fₖ(aₖ·z), in rationals.

Each row's loss is one term and each coefficient's penalty is another, so nothing here or in the
search knows a loss from a penalty.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple

from flint import fmpq

from surrogate.fitting.exact_algebra import ZERO, Vector, matrix, shortest, times


class Parabola(NamedTuple):
    """constant + linear·t + curvature·t²/2."""

    constant: fmpq
    linear: fmpq
    curvature: fmpq

    def slope(self, t: fmpq) -> fmpq:
        return self.linear + self.curvature * t


@dataclass(frozen=True)
class Spline:
    """A convex function of one variable: a parabola before, between and after its knots."""

    knots: tuple[fmpq, ...]
    pieces: tuple[Parabola, ...]

    def __call__(self, t: fmpq) -> fmpq:
        constant, linear, curvature = self.pieces[bisect_left(self.knots, t)]
        return constant + t * (linear + t * curvature / 2)

    def beside(self, t: fmpq) -> tuple[Parabola, Parabola]:
        """The pieces just left and just right of t."""
        return self.pieces[bisect_left(self.knots, t)], self.pieces[bisect_right(self.knots, t)]

    def slopes(self, t: fmpq) -> tuple[fmpq, fmpq]:
        """The ends of the subdifferential at t."""
        left, right = self.beside(t)
        return left.slope(t), right.slope(t)

    def scaled(self, weight: fmpq) -> "Spline":
        if weight == 1:
            return self
        pieces = tuple(Parabola(*(weight * c for c in piece)) for piece in self.pieces)
        return Spline(self.knots, pieces)


def penalty_spline(l1: fmpq, l2: fmpq) -> Spline:
    """l1·|t| + l2·t²/2. With no penalty it keeps its knot, where an idle coefficient can rest."""
    if l2 and not l1:
        return Spline((), (Parabola(ZERO, ZERO, l2),))
    return Spline((ZERO,), (Parabola(ZERO, -l1, l2), Parabola(ZERO, l1, l2)))


class Stretch(NamedTuple):
    """A part of a ray on which the derivative of F is slope + curvature·t. The last has no end."""

    start: fmpq
    end: fmpq | None
    slope: fmpq
    curvature: fmpq


class Terms:
    """F(z) = Σ splinesₖ(rowsₖ·z)."""

    def __init__(self, rows: Sequence[Vector], splines: Sequence[Spline]) -> None:
        self.rows, self.splines = rows, splines
        self.width = len(rows[0])
        self.A = matrix(rows, self.width)
        self.transposed = self.A.transpose()

    def at(self, z: Vector) -> list[tuple[Spline, fmpq]]:
        """Each spline with its argument."""
        return list(zip(self.splines, times(self.A, z), strict=True))

    def __call__(self, z: Vector) -> fmpq:
        return sum((f(t) for f, t in self.at(z)), ZERO)

    def least_subgradient(self, z: Vector) -> tuple[Vector, Vector]:
        """The shortest subgradient Σ uₖaₖ of F at z, and the slopes uₖ that make it."""
        bounds = [f.slopes(t) for f, t in self.at(z)]
        kinks = [k for k, (lo, hi) in enumerate(bounds) if lo != hi]
        u = [lo if lo == hi else ZERO for lo, hi in bounds]
        gradient, chosen = shortest(
            times(self.transposed, u), [self.rows[k] for k in kinks], [bounds[k] for k in kinks]
        )
        for k, slope in zip(kinks, chosen, strict=True):
            u[k] = slope
        return gradient, u

    def proves_optimal(self, z: Vector, u: Vector) -> bool:
        """Whether each uₖ is a slope of fₖ at aₖ·z, and Σ uₖaₖ = 0. If so, z minimises F."""
        bounds = (f.slopes(t) for f, t in self.at(z))
        valid = all(lo <= slope <= hi for slope, (lo, hi) in zip(u, bounds, strict=True))
        return valid and not any(times(self.transposed, u))

    def along(self, z: Vector, direction: Vector) -> Iterator[Stretch]:
        """The ray z + t·direction, t ≥ 0, cut wherever a term crosses a knot."""
        slope = curvature = start = ZERO
        crossings = []
        for (f, t), rate in zip(self.at(z), times(self.A, direction), strict=True):
            if not rate:
                continue
            piece = f.beside(t)[rate > 0]
            slope += rate * piece.slope(t)
            curvature += rate * rate * piece.curvature
            crossings += [
                ((knot - t) / rate, f, knot, t, rate)
                for knot in f.knots
                if (knot > t if rate > 0 else knot < t)
            ]
        for end, f, knot, t, rate in sorted(crossings, key=itemgetter(0)):
            if end > start:
                yield Stretch(start, end, slope, curvature)
            left, right = f.beside(knot)
            slope += abs(rate) * (right.slope(t) - left.slope(t))
            curvature += abs(rate) * rate * (right.curvature - left.curvature)
            start = end
        yield Stretch(start, None, slope, curvature)
