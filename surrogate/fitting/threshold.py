"""λmax, the least L1 penalty at which β = 0 is optimal.

At β = 0 every row of a class has the same margin, so the same interval of multipliers
αᵢ ∈ -wᵢ∂φ(yᵢβ0). λmax is the least ‖Σαᵢyᵢxᵢ‖∞ over those that have Σαᵢyᵢ = 0.
"""

from fractions import Fraction
from typing import Any, Literal, overload

import numpy as np
from flint import fmpq
from scipy.optimize import linprog

from surrogate.errors import SurrogateError
from surrogate.fitting.data import Array, Data, read_data
from surrogate.fitting.exact import (
    TINY,
    objective,
    read_rows,
    read_weights,
    require_small,
    spline_of,
)
from surrogate.fitting.exact_algebra import ZERO, Vector, dot
from surrogate.fitting.exact_data import dyadic, to_fraction
from surrogate.fitting.exact_search import minimize
from surrogate.fitting.exact_terms import Spline
from surrogate.fitting.structure import require_convex
from surrogate.losses.loss import Loss, as_loss


@overload
def lambda_max(
    X: Any, y: Any, loss: Any = ..., *, sample_weight: Any = ..., exact: Literal[False] = ...
) -> float: ...
@overload
def lambda_max(
    X: Any, y: Any, loss: Any = ..., *, sample_weight: Any = ..., exact: Literal[True]
) -> Fraction: ...
def lambda_max(
    X: Any, y: Any, loss: Any = "hinge", *, sample_weight: Any = None, exact: bool = False
) -> float | Fraction:
    """The least λ at which β = 0 minimises Σwᵢφ(mᵢ) + λ‖β‖₁. Above it, no other β does.

    >>> lambda_max([-1, 1], [-1, 1], "logistic")
    1.0
    >>> lambda_max([0, 1, 3], [1, -1, 1], "squared", exact=True)
    Fraction(4, 3)
    """
    data, loss = read_data(X, y, sample_weight), as_loss(loss)
    require_convex(loss)
    if exact:
        require_small(data)
        rows, weights = read_rows(X, data), read_weights(sample_weight, data)
        spline = spline_of(loss)
        below = 0.0 if data.X.size <= TINY else (1 - 1e-9) * _in_floats(data, loss)
        return to_fraction(_in_rationals(rows, weights, spline, *dyadic([below])))
    return _in_floats(data, loss)


def _in_rationals(rows: list[Vector], weights: Vector, loss: Spline, start: fmpq) -> fmpq:
    """Newton's method on the length of the least subgradient at β = 0, as a function of λ.

    That length is convex, and linear just before it reaches 0, so the steps never overshoot and
    the last one is exact. A `start` that turns out too high is dropped for 0.
    """
    (beta0,), _ = minimize(objective([row[-1:] for row in rows], weights, loss, ZERO, ZERO))
    z = [*[ZERO] * (len(rows[0]) - 1), beta0]
    lam = start
    while True:
        gradient, _ = objective(rows, weights, loss, lam, ZERO).least_subgradient(z)
        if not any(gradient):
            return _in_rationals(rows, weights, loss, ZERO) if lam == start > 0 else lam
        lam += dot(gradient, gradient) / sum(map(abs, gradient[:-1]), ZERO)


def _in_floats(data: Data, loss: Loss) -> float:
    positive = data.y > 0
    totals = np.array([data.weight[~positive].sum(), data.weight[positive].sum()])
    least, most = _multipliers(loss, totals)
    size = np.abs([least, most]).max()
    rows = (data.X - data.X[0]) * (data.y * data.weight)[:, None]
    if np.all(most - least <= 1e-12 * np.abs(most)):  # No kink, so there is no choice of α.
        shares = np.where(positive, 1 / totals[1], 1 / totals[0])
        difference = np.abs(shares @ rows)
        difference[difference <= 1e-15 * (shares @ np.abs(rows))] = 0  # That much is rounding.
        return float(abs(totals @ most) / 2 * difference.max())
    bounds = np.column_stack([least, most])[positive.astype(np.intp)] / size
    return float(size * _least_norm(rows, data.y * data.weight, bounds))


def _multipliers(loss: Loss, totals: Array) -> tuple[Array, Array]:
    """The ends of -∂φ for each class, at the best intercept for these total weights.

    The intercept is bracketed to rounding, so a kink there shows as a jump across the bracket.
    """

    def slope(b: Array) -> Array:
        return np.asarray(totals[1] * loss.subgradient(b) - totals[0] * loss.subgradient(-b))

    lo, hi = -1.0, 1.0
    while np.sign(slope(np.array([lo, hi]))).prod() > 0:
        lo, hi = 4 * lo, 4 * hi
    for _ in range(20):
        grid = np.linspace(lo, hi, 65)
        slopes = slope(grid)
        if (level := grid[slopes == 0]).size:
            lo = hi = level[len(level) // 2]
            break
        after = int(np.argmax(slopes > 0))
        if (grid[after - 1], grid[after]) == (lo, hi):
            break
        lo, hi = grid[after - 1], grid[after]
    lo, hi = np.nextafter([lo, hi], [-np.inf, np.inf])
    return -loss.subgradient(np.array([-lo, hi])), -loss.subgradient(np.array([-hi, lo]))


def _least_norm(rows: Array, balance: Array, bounds: Array) -> float:
    """The least ‖αᵀrows‖∞ with α·balance = 0 and α within its bounds, by linear programming.

    The solver's tolerances are absolute and the columns may differ greatly in size, so the answer
    is measured in a unit that shrinks until it suits.
    """
    sizes = np.abs(rows).max(axis=0)
    if not sizes.any():
        return 0.0
    A, sizes = (rows[:, sizes > 0] / sizes[sizes > 0]).T, sizes[sizes > 0]
    unit = sizes.max()
    while True:
        allowance = -np.minimum(unit / sizes, 1e9)[:, None]
        result = linprog(
            np.append(np.zeros(len(rows)), 1.0),
            A_ub=np.block([[A, allowance], [-A, allowance]]),
            b_ub=np.zeros(2 * len(A)),
            A_eq=np.append(balance / np.abs(balance).max(), 0.0)[None],
            b_eq=[0.0],
            bounds=np.vstack([bounds, [0.0, np.inf]]),
            options={"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10},
        )
        if not result.success:
            raise SurrogateError(
                f"lambda_max could not solve its linear programme ({result.message}); "
                "standardise the columns of X, or pass exact=True."
            )
        if result.fun >= 1e-3 or unit <= 1e3 * sizes.min():
            return float(max(result.fun, 0.0) * unit)
        unit /= 1e3
