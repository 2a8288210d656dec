"""The hard-margin SVM.

If some (b, b0) has every margin at least 1, the multipliers of the hard margin sum to at most
‖b‖², so capping each at C = ‖b‖² changes nothing: the soft margin with λ = 1/C has the same
solution. So one separating plane turns the hard margin into an ordinary fit.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from flint import fmpq

from surrogate.errors import SurrogateError
from surrogate.fitting.data import LARGEST, Array, Data, Penalty, read_data
from surrogate.fitting.exact import TINY, is_small, objective, read_rows, require_small
from surrogate.fitting.exact_algebra import ONE, ZERO, Vector, dot
from surrogate.fitting.exact_data import dyadic, to_fraction, to_fractions
from surrogate.fitting.exact_search import minimize
from surrogate.fitting.exact_terms import Parabola, Spline
from surrogate.fitting.result import Fit, NotCertifiedError
from surrogate.fitting.separators import NotSeparableError, exact_separator, float_separator
from surrogate.fitting.solve import solve
from surrogate.losses.loss import as_loss

__all__ = ["HardMarginFit", "NotSeparableError", "hard_margin"]

TOLERANCE = 1e-8
ROUNDS = 30
HINGE = Spline((ONE,), (Parabola(ONE, -ONE, ZERO), Parabola(ZERO, ZERO, ZERO)))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class HardMarginFit(Fit):
    """The objective is ½‖β‖₂², and ``alpha`` has no cap: β = Σαᵢyᵢxᵢ."""

    @property
    def width(self) -> float:
        """2/‖β‖₂, the distance between the planes f = -1 and f = +1."""
        return 2 / math.hypot(*self.beta)


def hard_margin(X: Any, y: Any, *, exact: bool = False) -> HardMarginFit:
    """Minimise ½‖β‖₂² subject to yᵢ(xᵢ·β + β0) ≥ 1 for every row.

    Raises NotSeparableError where no plane separates the classes.

    >>> fit = hard_margin([0, 1, 1], [-1, 1, 1], exact=True)
    >>> print(*fit.beta, fit.beta0, fit.objective, fit.width)
    2 -1 2 1.0
    """
    data = read_data(X, y)
    if exact:
        require_small(data)
    found = None if data.X.size <= TINY else _in_floats(data)
    if exact:
        return _in_rationals(data, read_rows(X, data), found)
    if found is not None and found.gap <= TOLERANCE * found.objective:
        return found
    if is_small(data):
        rows = np.column_stack([data.X, np.ones(len(data.y))]) * data.y[:, None]
        return _rounded(_in_rationals(data, [dyadic(row) for row in rows], found))
    if found is None:
        raise NotSeparableError(
            "The classes are not linearly separable to the precision of floats, so no hard margin "
            "can be found; use fit(X, y, 'hinge') for a soft one."
        )
    raise NotCertifiedError(
        f"The hard margin was certified only to {found.gap / found.objective:.1e} of its "
        "objective; standardise the columns of X. The best fit is this error's .fit.",
        found,
    )


def _in_rationals(data: Data, rows: list[Vector], guess: Fit | None) -> HardMarginFit:
    z = None if guess is None else dyadic(np.append(guess.beta, guess.beta0))
    least = ZERO if z is None else min(dot(row, z) for row in rows)
    if z is None or least <= 0:
        z, least = exact_separator(rows, float_separator(data.X, data.y).u), ONE
    cap = fmpq((dot(z[:-1], z[:-1]) / least**2).ceil())
    F = objective(rows, [cap] * len(rows), HINGE, ZERO, ONE)
    z, slopes = minimize(F, z)
    margins = [dot(row, z) for row in rows]
    if not F.proves_optimal(z, slopes) or min(margins) < 1:
        raise AssertionError("the hard margin does not meet the optimality conditions")
    return HardMarginFit(
        beta=to_fractions(z[:-1]),
        beta0=to_fraction(z[-1]),
        objective=to_fraction(F(z)),
        gap=to_fraction(ZERO),
        alpha=-to_fractions(slopes[: len(rows)]),
        margins=to_fractions(margins),
        classes=data.classes,
        columns=data.columns,
        l1=0,
        l2=1,
        unique=True,
        unique_beta=True,
    )


def _rounded(fit: HardMarginFit) -> HardMarginFit:
    try:
        value, alpha = float(fit.objective), fit.alpha.astype(np.float64)
    except OverflowError:
        raise SurrogateError(
            "The margin is so thin that ‖β‖² overflows a float; rescale X, or pass exact=True."
        ) from None
    return replace(
        fit,
        beta=fit.beta.astype(np.float64),
        beta0=float(fit.beta0),
        objective=value,
        gap=math.ulp(value),
        alpha=alpha,
        margins=fit.margins.astype(np.float64),
        unique=None,
        unique_beta=None,
    )


def _in_floats(data: Data) -> HardMarginFit | None:
    """The best separating plane that floats find, with a valid gap, or None if they find none."""
    plane = float_separator(data.X, data.y).plane
    if plane is None:
        return None
    best = _feasible(data, plane[:-1], plane[-1], np.zeros(len(data.y)), lower=0.0)
    if best is None:
        return None
    # Only the nearest rows matter. Dropping the others can only lower the optimum.
    margins, batch = best.margins, 100 + 4 * len(plane)
    used = np.zeros(len(margins), dtype=bool)
    for _ in range(ROUNDS):
        for side in (data.y < 0, data.y > 0):
            rows = np.flatnonzero(side & ~used)
            used[rows[margins[rows].argsort()[:batch]]] = True
        near = replace(data, X=data.X[used], y=data.y[used], weight=data.weight[used])
        lam = float(np.clip(0.5 / best.objective, 1 / LARGEST, LARGEST))
        try:
            soft = solve(near, as_loss("hinge"), Penalty(0.0, lam), tol=TOLERANCE / 10)
        except NotCertifiedError as error:
            soft = error.fit
        alpha = np.zeros(len(used))
        alpha[used] = soft.alpha / lam
        lower = (soft.objective - soft.gap) / lam  # The soft optimum never exceeds the hard one.
        found = _feasible(data, soft.beta, soft.beta0, alpha, lower)
        if found is not None and found.gap <= TOLERANCE * found.objective:
            return found
        if found is not None and found.gap < best.gap / 2:
            best = found  # It is shorter, so the next λ is larger and easier.
        elif used.all():
            break
        margins = data.y * (data.X @ soft.beta + soft.beta0)
    return best


def _feasible(
    data: Data, beta: Array, beta0: float, alpha: Array, lower: float
) -> HardMarginFit | None:
    """The plane, rescaled so that its least margin is 1, if it separates the classes."""
    margins = data.y * (data.X @ beta + beta0)
    least = float(margins.min())
    if not least / LARGEST < math.hypot(*beta) < least * LARGEST:
        return None
    beta = beta / least
    value = float(beta @ beta) / 2
    return HardMarginFit(
        beta=beta,
        beta0=float(beta0 / least),
        objective=value,
        gap=max(value - lower, math.ulp(value)),
        alpha=alpha,
        margins=margins / least,
        classes=data.classes,
        columns=data.columns,
        l2=1.0,
    )
