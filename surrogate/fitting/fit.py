"""Certified fits of any convex loss."""

from typing import Any

from surrogate.fitting.result import Fit


def fit(
    X: Any,
    y: Any,
    loss: Any = "hinge",
    penalty: Any = "l2",
    lam: Any = 1.0,
    *,
    sample_weight: Any = None,
    exact: bool = False,
    tol: float = 1e-8,
) -> Fit:
    """Minimise Σwᵢφ(mᵢ) plus the penalty, and bound the distance from the optimum."""
    raise NotImplementedError
