"""What the form of an expression alone says about its sign and where it is defined.

``True`` can be relied on, as it is to cancel a term. ``False`` means only "not evident".
"""

from functools import lru_cache

import sympy
from sympy import Basic, Expr

_POSITIVE = (sympy.exp, sympy.cosh, sympy.erfc, sympy.NumberSymbol)


def is_positive(expr: Expr) -> bool:
    """Whether the expression is evidently positive wherever it is defined."""
    return _floor(expr) > 0


def is_nonnegative(expr: Expr) -> bool:
    """Whether the expression is evidently at least 0 wherever it is defined."""
    return _floor(expr) >= 0


@lru_cache(maxsize=4096)
def _floor(expr: Expr) -> int:
    """1 if positive, 0 if non-negative, and -1 if neither is evident."""
    if expr.is_Rational:
        return int(expr.p > 0) - int(expr.p < 0)
    if isinstance(expr, _POSITIVE):
        return 1
    if expr.is_Pow:
        even = expr.exp.is_Integer and expr.exp.p % 2 == 0
        return max(_floor(expr.base), 0 if even else -1)
    if isinstance(expr, sympy.Abs):
        return max(_floor(expr.args[0]), 0)
    if isinstance(expr, sympy.log):
        constant, rest = expr.args[0].as_coeff_Add(rational=True)
        if constant.p < constant.q or _floor(rest) < 0:
            return -1
        return 1 if constant.p > constant.q else _floor(rest)
    if isinstance(expr, (sympy.Add, sympy.Mul, sympy.Max, sympy.Min)):
        floors = [_floor(arg) for arg in expr.args]
        rises = isinstance(expr, sympy.Max) or (expr.is_Add and min(floors) >= 0)
        return max(floors) if rises else min(floors)
    return -1


def demands(exponent: Expr) -> frozenset[str]:
    """What a power with this exponent demands of its base."""
    if not exponent.is_Rational:
        return frozenset({"nonnegative", "nonzero"})
    needed = {"nonnegative": exponent.q > 1, "nonzero": exponent.p < 0}
    return frozenset(demand for demand in needed if needed[demand])


def granted(base: Expr) -> frozenset[str]:
    """The demands that a base evidently meets."""
    met = {"nonnegative": is_nonnegative(base), "nonzero": is_positive(base)}
    return frozenset(demand for demand in met if met[demand])


def within_domain(node: Basic) -> bool:
    """Whether the outermost operation is evidently defined wherever its arguments are."""
    if node.is_Pow:
        return demands(node.exp) <= granted(node.base)
    if isinstance(node, sympy.log):
        return is_positive(node.args[0])
    return not node.is_Piecewise or node.args[-1].cond is sympy.true


@lru_cache(maxsize=4096)
def is_total(expr: Basic) -> bool:
    """Whether the expression is evidently defined for all real values of its symbols.

    >>> from surrogate.formulas.symbols import m
    >>> is_total(sympy.log(1 + m**2)), is_total(sympy.log(m))
    (True, False)
    """
    return within_domain(expr) and all(is_total(arg) for arg in expr.args)
