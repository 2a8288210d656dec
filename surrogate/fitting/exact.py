"""Fits in rationals, for losses made of straight and quadratic pieces."""

from functools import lru_cache
from typing import Any

import numpy as np
from flint import fmpq

from surrogate.errors import SurrogateError
from surrogate.fitting.data import Data, Penalty, penalty_terms, read_data
from surrogate.fitting.exact_algebra import ONE, ZERO, Vector, dot, unit
from surrogate.fitting.exact_data import (
    TooLargeError,
    dyadic,
    rational,
    rationals,
    to_flint,
    to_fraction,
    to_fractions,
)
from surrogate.fitting.exact_search import centered, freedom, minimize
from surrogate.fitting.exact_terms import Parabola, Spline, Terms, penalty_spline
from surrogate.fitting.result import Fit, NotCertifiedError
from surrogate.fitting.solve import solve
from surrogate.fitting.structure import require_convex
from surrogate.formulas.printing import plain
from surrogate.losses.loss import Loss, as_loss

MOST_ENTRIES = 20_000
MOST_COLUMNS = 100
TINY = 40
"""With no more entries of X than this, a float fit would take longer than it saves."""


def fit_exact(X: Any, y: Any, loss: Any, penalty: Any, lam: Any, sample_weight: Any = None) -> Fit:
    """Minimise Σwᵢφ(mᵢ) plus the penalty in rationals, and say whether the minimiser is unique.

    Where it is not, β comes from a corner of the set of minimisers, and β0 is the midpoint of
    the intercepts that are optimal with that β.

    >>> fit = fit_exact([-1, 1], [-1, 1], "hinge", "l2", 4)
    >>> print(*fit.beta, fit.beta0, fit.unique_beta, fit.unique)
    1/2 0 True False
    """
    data, loss = read_data(X, y, sample_weight), as_loss(loss)
    l1, l2 = (to_flint(rational(strength, "lam")) for strength in penalty_terms(penalty, lam))
    require_small(data)
    rows, weights = read_rows(X, data), read_weights(sample_weight, data)
    F = objective(rows, weights, spline_of(loss), l1, l2)
    z, slopes = minimize(F, float_guess(data, loss, Penalty(float(l1), float(l2))))
    z = centered(F, z, unit(F.width - 1, F.width))
    if not F.proves_optimal(z, slopes):
        raise AssertionError("the exact fit does not meet the optimality conditions")
    directions = freedom(F, z, slopes)
    return Fit(
        beta=to_fractions(z[:-1]),
        beta0=to_fraction(z[-1]),
        objective=to_fraction(F(z)),
        gap=to_fraction(ZERO),
        alpha=-to_fractions(slopes[: len(rows)]),
        margins=to_fractions(dot(row, z) for row in rows),
        classes=data.classes,
        columns=data.columns,
        l1=to_fraction(l1),
        l2=to_fraction(l2),
        unique=not directions,
        unique_beta=not any(any(direction[:-1]) for direction in directions),
    )


def is_small(data: Data) -> bool:
    return data.X.size <= MOST_ENTRIES and data.X.shape[1] <= MOST_COLUMNS


def require_small(data: Data) -> None:
    if not is_small(data):
        n, d = data.X.shape
        raise TooLargeError(
            f"X is {n:,} by {d:,}, but the limit for exact=True is {MOST_ENTRIES:,} entries in at "
            f"most {MOST_COLUMNS} columns; leave out exact=True for an answer in floats."
        )


def read_rows(X: Any, data: Data) -> list[Vector]:
    """The rows yᵢ(xᵢ, 1), whose products with (β, β0) are the margins."""
    return [
        [sign * entry for entry in (*map(to_flint, row), ONE)]
        for row, sign in zip(
            rationals(X).reshape(data.X.shape), data.y.astype(int).tolist(), strict=True
        )
    ]


def read_weights(sample_weight: Any, data: Data) -> Vector:
    if sample_weight is None:
        return [ONE] * len(data.y)
    return [to_flint(weight) for weight in rationals(sample_weight, "sample_weight").flat]


def objective(rows: list[Vector], weights: Vector, loss: Spline, l1: fmpq, l2: fmpq) -> Terms:
    """The objective as a function of (β, β0): a term for each row, then one for each βⱼ."""
    d = len(rows[0]) - 1
    return Terms(
        [*rows, *(unit(j, d + 1) for j in range(d))],
        [*map(loss.scaled, weights), *[penalty_spline(l1, l2)] * d],
    )


@lru_cache(maxsize=256)
def spline_of(loss: Loss) -> Spline:
    """The pieces of a loss that is convex, bounded below and piecewise quadratic in rationals."""
    require_convex(loss)
    knots: list[fmpq] = []
    pieces: list[Parabola] = []
    for piece in loss.shape.pieces:
        if piece.polynomial is None or any(piece.polynomial[3:]):
            raise _not_exact(loss, f"has the piece {plain(piece.expr)}")
        constant, linear, square, *_ = (*map(to_flint, piece.polynomial), ZERO, ZERO, ZERO)
        parabola = Parabola(constant, linear, 2 * square)
        if pieces and parabola != pieces[-1]:
            if piece.lo.rational is None:
                raise _not_exact(loss, f"changes formula at m = {plain(piece.lo.expr)}")
            knots.append(to_flint(piece.lo.rational))
        if len(pieces) == len(knots):
            pieces.append(parabola)
    if not knots and not pieces[0].curvature:  # A constant. The knot gives β0 a place to rest.
        return Spline((ZERO,), (pieces[0], pieces[0]))
    return Spline(tuple(knots), tuple(pieces))


def _not_exact(loss: Loss, fault: str) -> SurrogateError:
    return SurrogateError(
        f"The loss {plain(loss.expr)} {fault}, but exact=True needs linear or quadratic pieces "
        "with rational coefficients and ends; leave out exact=True for an answer in floats."
    )


def float_guess(data: Data, loss: Loss, penalty: Penalty) -> Vector | None:
    """Where to start the exact search. Nothing but its speed depends on this."""
    if data.X.size <= TINY:
        return None
    try:
        fit = solve(data, loss, penalty)
    except NotCertifiedError as error:
        fit = error.fit
    z = np.append(fit.beta, fit.beta0)
    return dyadic(z) if np.isfinite(z).all() else None
