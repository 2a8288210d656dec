"""The L1 and L2 penalties, each defined once by what it charges for one coefficient.

The objective is Σφ(mᵢ) + λ·Σ r(βⱼ), with r(β) = |β| for L1 and r(β) = β²/2 for L2.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import sympy
from sympy import Expr

from surrogate.errors import SurrogateError
from surrogate.formulas.printing import latex
from surrogate.losses.loss import Loss

beta = sympy.Symbol("beta", real=True)
v = sympy.Symbol("v", real=True)
t = sympy.Symbol("t", nonnegative=True)


@dataclass(frozen=True)
class Penalty:
    """A separable penalty. Given SymPy objects its methods are exact, and otherwise use NumPy.

    >>> L1.expr, L2.expr
    (Abs(beta), beta**2/2)
    """

    name: str
    expr: Expr
    """r(β), for one coefficient ``beta``."""
    prox_expr: Expr = field(repr=False)
    """The β that minimises t·r(β) + (β − v)²/2."""

    def value(self, coefficients: Any, lam: Any = 1) -> Any:
        """λ·Σ r(βⱼ).

        >>> L1.value([3, -4]), L2.value([3, -4], lam=2), L2.value([beta, 1])
        (7.0, 25.0, beta**2/2 + 1/2)
        """
        _check_weight("lam", lam)
        if _is_symbolic(coefficients) or _is_symbolic(lam):
            return lam * sympy.Add(*(self.expr.subs(beta, each) for each in _entries(coefficients)))
        import numpy as np

        return float(lam * np.sum(self._function(coefficients)))

    __call__ = value

    def subdifferential(self, coefficient: float | str | Expr) -> sympy.Set:
        """The exact subdifferential of r at one coefficient.

        >>> L1.subdifferential(0), L2.subdifferential(3)
        (Interval(-1, 1), {3})
        """
        return self._function.subdifferential(coefficient)

    def prox(self, point: Any, step: Any) -> Any:
        """The β that minimises step·r(β) + (β − point)²/2, elementwise.

        >>> L1.prox([-3, 0.5, 2], 1), L2.prox(v, t)
        (array([-2.,  0.,  1.]), v/(t + 1))
        """
        _check_weight("step", step)
        if _is_symbolic(point) or _is_symbolic(step):
            moved = [
                self.prox_expr.subs({v: each, t: step}, simultaneous=True)
                for each in _entries(point)
            ]
            return moved if sympy.utilities.iterables.iterable(point) or moved[1:] else moved[0]
        from surrogate.losses.evaluation import as_floats

        result = self._numeric_prox(as_floats(point), float(step)) + 0.0  # no −0
        return result if result.ndim else float(result)

    @cached_property
    def _function(self) -> Loss:
        return Loss(self.expr)

    @cached_property
    def _numeric_prox(self) -> Callable[..., Any]:
        return sympy.lambdify((v, t), self.prox_expr, "numpy")  # type: ignore[no-any-return]

    def _repr_latex_(self) -> str:
        return rf"$r(\beta) = {latex(self.expr)}$"


def _entries(values: Any) -> list[Any]:
    if isinstance(values, sympy.MatrixBase) or sympy.utilities.iterables.iterable(values):
        return sympy.flatten(values)  # type: ignore[no-any-return]
    return [values]


def _is_symbolic(values: Any) -> bool:
    if getattr(values, "dtype", object) != object:  # noqa: E721
        return False
    return any(isinstance(each, sympy.Basic) for each in _entries(values))


def _check_weight(name: str, weight: Any) -> None:
    if isinstance(weight, Expr) and weight.free_symbols:
        return
    try:
        valid = bool(0 <= weight < math.inf)
    except (TypeError, ValueError):
        valid = False
    if not valid:
        raise SurrogateError(
            f"{name} is {weight!r}, but it must be finite and at least 0; pass a number such as 1."
        )


L1 = Penalty("l1", sympy.Abs(beta), sympy.sign(v) * sympy.Max(0, abs(v) - t, evaluate=False))
L2 = Penalty("l2", beta**2 / 2, v / (1 + t))
