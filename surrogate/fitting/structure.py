"""Analyse a loss once: refuse it unless it can be fitted, and describe its pieces in floats."""

import math
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any

import numpy as np
import sympy

from surrogate.errors import SurrogateError
from surrogate.fitting.curves import Analytic, Curve, Softplus, Spline
from surrogate.formulas.printing import plain
from surrogate.formulas.symbols import m
from surrogate.losses.loss import Loss
from surrogate.search.shapes import Piece, Shape
from surrogate.theory.report import check

Quadratic = tuple[Fraction, Fraction, Fraction]
"""Coefficients, constant first."""


def require_convex(loss: Loss) -> None:
    """Raise unless the loss is proved convex and bounded below."""
    _ = loss.shape  # This refuses a loss whose parameters are still free.
    report = check(loss)
    needs = (
        ("convex", "no optimum can be certified; use a convex loss, such as hinge or logistic"),
        ("bounded_below", "the objective may have no minimum; cap it, as in max(0, 1 - m)"),
    )
    for name, consequence in needs:
        verdict, wanted = report[name], name.replace("_", " ")
        if verdict.status == "proved":
            continue
        finding = "is not" if verdict.status == "refuted" else "could not be proved"
        witness = (
            f" Witness: m = {', '.join(map(str, verdict.witness))}." if verdict.witness else ""
        )
        raise SurrogateError(
            f"The loss {plain(loss.expr)} {finding} {wanted}, so {consequence}. "
            f"Reason: {verdict.reason.rstrip('.')}.{witness}"
        )


@lru_cache(maxsize=256)
def analyse(loss: Loss) -> Curve:
    """The loss as a spline if every piece is linear or quadratic, else as an analytic curve."""
    require_convex(loss)
    shape = loss.shape
    breaks = [_fraction(piece.hi.expr) for piece in shape.pieces[:-1]]
    quadratics = [_quadratic(piece) for piece in shape.pieces]
    found = [quadratic for quadratic in quadratics if quadratic is not None]
    if len(found) == len(quadratics):
        return _spline(breaks, found)
    straight = [quadratic is not None and quadratic[2] == 0 for quadratic in quadratics]
    return _analytic(loss, breaks, straight)


def _fraction(number: Any) -> Fraction:
    """A constant, exactly if it is rational and otherwise to far more digits than a float has."""
    exact = number if number.is_Rational else sympy.Rational(number.evalf(60, maxn=2000))
    return Fraction(int(exact.p), int(exact.q))


def _quadratic(piece: Piece) -> Quadratic | None:
    coefficients = piece.polynomial
    if coefficients is None and piece.expr.is_polynomial(m):
        coefficients = tuple(map(_fraction, reversed(sympy.Poly(piece.expr, m).all_coeffs())))
    if coefficients is None or any(coefficients[3:]):
        return None
    constant, linear, square, *_ = (*coefficients, Fraction(0), Fraction(0), Fraction(0))
    return constant, linear, square


def _spline(breaks: list[Fraction], quadratics: list[Quadratic]) -> Spline:
    if not breaks:
        _, b, c = quadratics[0]
        breaks, quadratics = [-b / (2 * c) if c else Fraction(0)], quadratics * 2
    rows = []
    for k, (a, b, c) in enumerate(quadratics):
        ends = breaks[max(k - 1, 0) : k + 1]
        lowest = -b / (2 * c) if c else ends[-1] if b < 0 else ends[0]
        lowest = max(lowest, ends[0]) if k > 0 else lowest
        lowest = min(lowest, ends[-1]) if k < len(breaks) else lowest
        rows.append(
            (lowest, _total(a, b * lowest, c * lowest**2), _total(b, 2 * c * lowest), 2 * c)
        )
    table = np.array(rows, dtype=float).T.copy()
    left, right = (
        np.array([_total(b, 2 * c * t) for t, (_, b, c) in zip(breaks, side, strict=True)])
        for side in (quadratics[:-1], quadratics[1:])
    )
    best = int(table[1].argmin())
    return Spline(
        breaks=np.array(breaks, dtype=float),
        left=left,
        right=right,
        sharp=left != right,
        straight=table[3] == 0,
        floor=float(table[1, best]),
        bottom=float(table[0, best]),
        table=table,
    )


def _total(*terms: Fraction) -> float:
    """A sum, without the residue that is left when irrational terms cancel."""
    total = sum(terms, Fraction(0))
    return 0.0 if abs(total) * 10**50 < max(abs(term) for term in terms) else float(total)


def _analytic(loss: Loss, breaks: list[Fraction], straight: list[bool]) -> Analytic:
    shape = loss.shape
    if not breaks:
        breaks, straight = [Fraction(_elbow(loss))], straight * 2

    def beside(side: int, order: int, distance: Fraction) -> Any:
        points = (t + side * distance * max(abs(t), Fraction(1)) for t in breaks)
        return np.array([float(shape.enclose(point, order, side)) for point in points])

    near, far = Fraction(1, 10**25), Fraction(1, 10**12)
    left, right = beside(-1, 1, near), beside(1, 1, near)
    curvature, milder = (beside(-1, 2, step) + beside(1, 2, step) for step in (near, far))
    kinked = right - left > 1e-14 * np.abs(right + left) + 1e-20
    bottom, floor = _minimum(shape)
    multiple, rest = shape.pieces[0].expr.as_independent(m, as_Add=False)
    softplus = len(shape.pieces) == 1 and rest == sympy.log(1 + sympy.exp(-m))
    kind = partial(Softplus, multiple=float(_fraction(multiple))) if softplus else Analytic
    return kind(
        breaks=np.array(breaks, dtype=float),
        left=left,
        right=right,
        sharp=kinked | (curvature > 2 * milder + 1e-9),
        straight=np.array(straight),
        floor=floor,
        bottom=bottom,
        loss=loss,
    )


def _elbow(loss: Loss) -> float:
    """Where a loss of one piece bends most, if that is much more than at 0. It is nearly a kink."""
    grid = np.linspace(-32, 32, 129)
    for _ in range(4):
        with np.errstate(invalid="ignore"):
            k = int(np.diff(loss.subgradient(grid)).argmax())
        if not 0 < k < len(grid) - 2:
            break
        grid = np.linspace(grid[k - 1], grid[k + 2], 129)
    elbow = float(grid[len(grid) // 2])
    return elbow if loss.curvature(elbow) > 10 * loss.curvature(0.0) else 0.0


def _minimum(shape: Shape) -> tuple[float, float]:
    """Where a convex loss is least, and a lower bound on it."""
    for piece, end, side in ((shape.pieces[-1], math.inf, -1), (shape.pieces[0], -math.inf, 1)):
        if shape.enclose(end, 1, side).is_zero():
            floor = float(shape.enclose(end, 0, side).lower())
            if piece.expr.has(m):
                return end, floor
            return float(piece.lo if end > 0 else piece.hi), floor
    lo, hi = -1.0, 1.0
    while shape.enclose(lo, 1, 1) >= 0:
        lo *= 2
    while shape.enclose(hi, 1, 1) < 0:
        hi *= 2
    for _ in range(200):
        middle = (lo + hi) / 2
        if middle in (lo, hi):
            break
        lo, hi = (middle, hi) if shape.enclose(middle, 1, 1) < 0 else (lo, middle)
    # The minimum lies in (lo, hi], where the loss is above its tangent at hi.
    slope = max(float(shape.enclose(hi, 1, -1).upper()), 0.0)
    return hi, float(shape.enclose(hi).lower()) - slope * (hi - lo)
