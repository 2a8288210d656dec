"""Linear algebra in rationals, and the one search that every exact answer rests on.

That search is `shortest`. It tests optimality, finds a way downhill, decides uniqueness and
separates two sets of points, and it needs no rule against cycling.
"""

from collections.abc import Sequence
from typing import TypeAlias

from flint import fmpq, fmpq_mat

Vector: TypeAlias = list[fmpq]
Bounds: TypeAlias = tuple[fmpq | None, fmpq | None]
"""The ends of a closed interval. None stands for an infinite end."""

ZERO, ONE = fmpq(0), fmpq(1)


def matrix(rows: Sequence[Vector], width: int) -> fmpq_mat:
    """The matrix with these rows, of which there may be none."""
    return fmpq_mat(len(rows), width, [entry for row in rows for entry in row])


def column(vector: Vector) -> fmpq_mat:
    return fmpq_mat(len(vector), 1, vector)


def times(A: fmpq_mat, vector: Vector) -> Vector:
    return list((A * column(vector)).entries())


def dot(u: Vector, v: Vector) -> fmpq:
    return sum((a * b for a, b in zip(u, v, strict=True)), ZERO)


def moved(point: Vector, step: fmpq, direction: Vector) -> Vector:
    return [z + step * p for z, p in zip(point, direction, strict=True)]


def unit(index: int, width: int) -> Vector:
    return [ONE if j == index else ZERO for j in range(width)]


def echelon(A: fmpq_mat) -> dict[int, Vector]:
    """The nonzero rows of the reduced echelon form, each under the index of its leading 1."""
    reduced, rank = A.rref()
    return {row.index(ONE): row for row in reduced.tolist()[:rank]}


def independent(rows: Sequence[Vector], width: int) -> list[int]:
    """The indices of the rows that are not combinations of earlier rows."""
    return list(echelon(matrix(rows, width).transpose()))


def null_space(A: fmpq_mat) -> list[Vector]:
    """A basis of the solutions of Ap = 0.

    >>> null_space(fmpq_mat([[2, 1], [4, 2]]))
    [[-1/2, 1]]
    """
    rows, width = echelon(A), A.ncols()
    return [
        [-rows[j][free] if j in rows else ONE if j == free else ZERO for j in range(width)]
        for free in range(width)
        if free not in rows
    ]


def shortest(
    offset: Vector, rows: Sequence[Vector], bounds: Sequence[Bounds]
) -> tuple[Vector, Vector]:
    """The shortest r = offset + Σ uₖ·rowsₖ with each uₖ within its bounds, and those u.

    This is least squares with bounds, by active sets. Each round ends on the best point of one
    face of the box, strictly better than the last, so no face comes twice and the search ends.

    >>> shortest([fmpq(3), fmpq(1)], [[fmpq(-1), fmpq(0)]], [(fmpq(0), fmpq(2))])
    ([1, 1], [2])
    """
    width = len(offset)
    A = matrix(rows, width)
    u = [_inside(lo, hi) for lo, hi in bounds]
    r = moved(offset, ONE, times(A.transpose(), u))
    movable = [k for k, (lo, hi) in enumerate(bounds) if lo is None or lo != hi]
    free = [movable[k] for k in independent([rows[k] for k in movable], width)]
    shortlist: list[int] = []

    def helps(k: int, slope: fmpq) -> bool:
        return bool(slope and u[k] != bounds[k][slope < 0])

    while True:
        while free:
            F = matrix([rows[k] for k in free], width)
            change = (F * F.transpose()).solve(-(F * column(r))).entries()
            step = min(_room(u[k], c, bounds[k]) for k, c in zip(free, change, strict=True))
            r = moved(r, step, times(F.transpose(), change))
            for k, c in zip(free, change, strict=True):
                u[k] += step * c
            free = [k for k in free if u[k] not in bounds[k]]
            if step == 1:
                break
        while shortlist and not helps(shortlist[-1], dot(rows[shortlist[-1]], r)):
            shortlist.pop()
        if not shortlist:  # Looking at every row is slow, so one look serves for several rounds.
            slopes = times(A, r)
            useful = sorted((abs(slopes[k]), k) for k in movable if helps(k, slopes[k]))
            shortlist = [k for _, k in useful[-1 - len(useful) // 8 :]]
        if not shortlist:
            return r, u
        # r is orthogonal to the free rows and not to this one, so they stay independent.
        free.append(shortlist.pop())


def _inside(lo: fmpq | None, hi: fmpq | None) -> fmpq:
    """The point of the interval that is nearest to 0."""
    if lo is not None and lo > 0:
        return lo
    return hi if hi is not None and hi < 0 else ZERO


def _room(value: fmpq, change: fmpq, bounds: Bounds) -> fmpq:
    """The share of `change`, at most 1, that `value` can take within its bounds."""
    end = bounds[change > 0]
    return ONE if end is None or not change else min(ONE, (end - value) / change)
