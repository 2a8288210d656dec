"""Minimise a sum of convex piecewise quadratics exactly, and describe its set of minimisers.

The knots cut space into finitely many faces, and F is one quadratic on each. The search settles
on the sole minimiser of a face, then leaves it strictly downhill. No face can come twice, so it
ends, however degenerate the data are and wherever it starts.
"""

from flint import fmpq

from surrogate.fitting.exact_algebra import (
    ONE,
    ZERO,
    Bounds,
    Vector,
    column,
    dot,
    independent,
    matrix,
    moved,
    null_space,
    shortest,
    times,
)
from surrogate.fitting.exact_terms import Terms

NEAR = fmpq(1, 10**7)
"""A guess this close to a knot is moved onto it. That affects the speed only."""


def minimize(F: Terms, guess: Vector | None = None) -> tuple[Vector, Vector]:
    """A minimiser z of F, at a corner of the set of minimisers, and the slopes that prove it.

    F must be bounded below, and every line must meet a knot or a curved piece.
    """
    z = [ZERO] * F.width if guess is None else _snap(F, guess)
    while True:
        z = _settle(F, z)
        gradient, u = F.least_subgradient(z)
        if not any(gradient):
            return z, u
        downhill = [-g for g in gradient]
        z = moved(z, _lowest(F, z, downhill), downhill)


def _snap(F: Terms, z: Vector) -> Vector:
    """The nearest point to z that lies on the knots which z almost touches."""
    near = sorted(
        (abs(knot - t), k, knot - t)
        for k, (f, t) in enumerate(F.at(z))
        for knot in f.knots
        if abs(knot - t) < NEAR and len(set(f.slopes(knot))) == 2
    )
    near = [near[i] for i in independent([F.rows[k] for _, k, _ in near], F.width)]
    A = matrix([F.rows[k] for _, k, _ in near], F.width)
    shares = (A * A.transpose()).solve(column([miss for _, _, miss in near]))
    return moved(z, ONE, (A.transpose() * shares).entries())


def _settle(F: Terms, z: Vector) -> Vector:
    """Move, never uphill, until z is the only minimiser of its face. Each stop adds a knot."""
    while True:
        terms = F.at(z)
        held = [row for row, (f, t) in zip(F.rows, terms, strict=True) if t in f.knots]
        basis = null_space(matrix(held, F.width))
        if not basis:
            return z
        B = matrix(basis, F.width)
        pieces = [f.beside(t)[0] for f, t in terms]
        slopes = [piece.slope(t) for piece, (_, t) in zip(pieces, terms, strict=True)]
        gradient = times(B, times(F.transposed, slopes))
        curved = [(row, p.curvature) for row, p in zip(F.rows, pieces, strict=True) if p.curvature]
        plain = matrix([row for row, _ in curved], F.width)
        weighted = matrix([[c * entry for entry in row] for row, c in curved], F.width)
        hessian = B * (plain.transpose() * weighted) * B.transpose()
        if hessian.rank() == len(basis):
            newton = (B.transpose() * hessian.solve(-column(gradient))).entries()
            end = next(F.along(z, newton)).end
            if end is None or end > 1:
                return moved(z, ONE, newton)
            z = moved(z, end, newton)
        else:
            z = _slide(F, z, times(B.transpose(), _straight(null_space(hessian), gradient)))


def _straight(basis: list[Vector], gradient: Vector) -> Vector:
    """A nonzero combination of the basis that does not point uphill."""
    shares = [-dot(vector, gradient) for vector in basis]
    return times(matrix(basis, len(gradient)).transpose(), shares) if any(shares) else basis[0]


def _slide(F: Terms, z: Vector, direction: Vector) -> Vector:
    """Follow a line on which F is linear to its first knot. If it has none ahead, it is level."""
    end = next(F.along(z, direction)).end
    if end is None:
        direction = [-p for p in direction]
        end = next(F.along(z, direction)).end
    return moved(z, end, direction)


def _lowest(F: Terms, z: Vector, direction: Vector) -> fmpq:
    """The first t ≥ 0 that minimises F(z + t·direction)."""
    for start, end, slope, curvature in F.along(z, direction):
        if slope + curvature * start >= 0:
            return start
        if curvature and (end is None or slope + curvature * end >= 0):
            return -slope / curvature
    raise AssertionError("the objective is unbounded below")


def centered(F: Terms, z: Vector, direction: Vector) -> Vector:
    """The midpoint of the minimisers on a line through the minimiser z, or z if they never end."""
    ahead, behind = (
        next((s.start for s in F.along(z, way) if s.slope or s.curvature), None)
        for way in (direction, [-p for p in direction])
    )
    return z if ahead is None or behind is None else moved(z, (ahead - behind) / 2, direction)


def freedom(F: Terms, z: Vector, u: Vector) -> list[Vector]:
    """A basis of the directions in which the minimisers of F differ. It is empty if z is alone.

    Every minimiser has the same slopes u, so aₖ·z can move only into a straight piece of slope uₖ.
    The directions that allow form a cone, and this returns its span.
    """
    rows: list[Vector] = []
    bounds: list[Bounds] = []
    for row, (f, t), slope in zip(F.rows, F.at(z), u, strict=True):
        may_fall, may_rise = (not p.curvature and p.linear == slope for p in f.beside(t))
        if not (may_fall and may_rise):
            rows.append(row)
            bounds.append((ONE if may_rise else None, -ONE if may_fall else None))
    while True:
        # The shortest sum lies in the cone. If it is 0, the cone is orthogonal to every row.
        way, _ = shortest([ZERO] * F.width, rows, bounds)
        if not any(way):
            return null_space(matrix(rows, F.width))
        level = [k for k, row in enumerate(rows) if not dot(row, way)]
        rows, bounds = [rows[k] for k in level], [bounds[k] for k in level]
