"""Certified fits of any convex loss: one at a time, or along a path of penalties."""

from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np

from surrogate.errors import SurrogateError
from surrogate.fitting.data import Array, Data, Penalty, read_data, read_penalty
from surrogate.fitting.result import Fit
from surrogate.fitting.solve import solve, solve_each
from surrogate.losses.loss import Loss, LossLike, as_loss


def fit(
    X: Any,
    y: Any,
    loss: LossLike = "hinge",
    penalty: Any = "l2",
    lam: Any = 1.0,
    *,
    sample_weight: Any = None,
    exact: bool = False,
    tol: float = 1e-8,
) -> Fit:
    """Minimise Σwᵢφ(yᵢ(xᵢ·β + β0)) plus a penalty on β, and bound the distance from the optimum.

    The loss φ must be proved convex and bounded below. The penalty is λ‖β‖₁ (``"l1"``),
    (λ/2)‖β‖₂² (``"l2"``) or their sum (``"l1+l2"``, where ``lam`` may be a pair). The gap is at
    most ``tol`` of the objective, or ``NotCertifiedError`` is raised with the best fit found.
    ``exact=True`` solves a small piecewise linear-quadratic problem in rationals.

    >>> svm = fit([[0], [2], [3]], [-1, 1, 1], "hinge", "l2", lam=1)
    >>> svm.beta.round(9), round(svm.beta0, 9), svm.alpha.round(9), svm.support
    (array([1.]), -1.0, array([0.5, 0.5, 0. ]), array([0, 1]))
    >>> svm.gap <= 1e-8 * svm.objective
    True
    """
    _check_tolerance(tol)
    if exact:
        from surrogate.fitting.exact import fit_exact  # Most fits never need it.

        return fit_exact(X, y, loss, penalty, lam, sample_weight)
    return solve(read_data(X, y, sample_weight), as_loss(loss), read_penalty(penalty, lam), tol)


def path(
    X: Any,
    y: Any,
    loss: LossLike = "hinge",
    penalty: Any = "l1",
    lams: Iterable[Any] | None = None,
    *,
    sample_weight: Any = None,
    tol: float = 1e-8,
) -> list[Fit]:
    """A certified fit for each λ in ``lams``, in that order. Each is started from its neighbour.

    By default there are 30 values, falling by equal ratios: under L1 from just above
    ``lambda_max`` to a thousandth of it, and under L2 through six decades. Each has its ``lam``.

    >>> fits = path([[-1], [1]], [-1, 1], "squared", "l1", lams=[4, 2, 1])
    >>> [round(float(each.beta[0]), 9) for each in fits]
    [0.0, 0.5, 0.75]
    """
    _check_tolerance(tol)
    data, loss = read_data(X, y, sample_weight), as_loss(loss)
    if lams is None:
        lams = _default_lams(data, loss, read_penalty(penalty, 1.0))
    elif isinstance(lams, str) or not np.iterable(lams):
        raise SurrogateError(f"lams is {lams!r}, but it must be a list of values of λ.")
    penalties = [read_penalty(penalty, lam) for lam in lams]
    strongest_first = sorted(set(penalties), reverse=True)
    fits = dict(zip(strongest_first, solve_each(data, loss, strongest_first, tol), strict=True))
    return [fits[each] for each in penalties]


def _default_lams(data: Data, loss: Loss, penalty: Penalty) -> Array:
    if penalty.l1:
        from surrogate.fitting.threshold import lambda_max  # It is slow to import.

        top = float(lambda_max(data.X, data.y, loss, sample_weight=data.weight))
        # At lambda_max itself, a loss with a kink may have other minimisers beside β = 0.
        return np.geomspace(1 + 1e-6, 1e-3, 30) * (top or 1.0)
    # Ridge shrinkage sets in where λ passes the eigenvalues of the scatter matrix.
    top = 10 * float(data.weight.sum() * data.X.var(axis=0).mean())
    return np.geomspace(1, 1e-6, 30) * (top or 1.0)


def _check_tolerance(tol: Any) -> None:
    if not (isinstance(tol, float | Real) and 0 < float(tol) < np.inf):
        raise SurrogateError(f"tol is {tol!r}, but it must be a positive number, such as 1e-8.")
