"""The parameters of a loss: what is assumed of them, and the exact values that they are given."""

import numbers
from decimal import Decimal

import sympy
from sympy import Basic, Expr, S
from sympy.logic.boolalg import Boolean

from surrogate.errors import SurrogateError
from surrogate.formulas import nodes, reader
from surrogate.formulas.printing import plain
from surrogate.formulas.symbols import m
from surrogate.formulas.trees import substitute
from surrogate.kernel.budget import allowance
from surrogate.kernel.functions import sign
from surrogate.search.shapes import SECONDS_TO_EVALUATE, constant


def exact_number(value: object, what: str) -> Expr:
    """A real constant from a number, text or SymPy. A float is the decimal that it prints as.

    >>> exact_number(0.1, "lam"), exact_number("log(2)", "point")
    (1/10, log(2))
    """
    if isinstance(value, Expr) and not value.free_symbols:
        return reader.adopt_formula(value)
    if isinstance(value, (str, numbers.Real, Decimal)) and not isinstance(value, bool):
        try:
            return reader.read_expression(str(value), ())
        except SurrogateError as error:
            raise SurrogateError(
                f"{what} must be one real number, such as '1/3'. {error}"
            ) from None
    raise SurrogateError(
        f"{what} is {value!r}, but it must be one real number; pass one such as 1 or '1/3'."
    )


def read_assumption(assume: object) -> Boolean:
    """The condition on the parameters, from text, SymPy, a list of those, or ``None``."""
    if assume is None or assume is True or (isinstance(assume, str) and not assume.strip()):
        return S.true
    if isinstance(assume, (list, tuple)):
        return nodes.connect(sympy.And, *map(read_assumption, assume))
    if isinstance(assume, str):
        assumption = reader.read_condition(assume)
    elif isinstance(assume, Boolean) and not isinstance(assume, Expr):
        assumption = reader.adopt(assume)
    else:
        raise SurrogateError(
            f"assume is {assume!r}, but it must be a condition; pass one such as 'a > 0'."
        )
    if m in assumption.free_symbols:
        raise SurrogateError(
            f"The assumption {plain(assumption)} restricts the margin m, but a loss is defined for "
            "every real m; assume things of parameters only, and use a Piecewise for a range of m."
        )
    for condition in sympy.And.make_args(assumption):
        if not condition.free_symbols and condition.has(S.Exp1, S.Pi):
            raise SurrogateError(
                f"The assumption {plain(condition)} declares no parameter, since e, E and pi are "
                "constants; give the parameter another name, such as eps."
            )
    assumption = substitute(assumption, {}, decided)
    if assumption is S.false:
        raise SurrogateError(f"The assumption {assume} never holds; write one such as 'a > 0'.")
    return assumption


def bearing_on(expr: Expr, assumption: Boolean) -> Boolean:
    """Drop the conditions that have no link with the expression, such as another loss's."""
    conditions, symbols = sympy.And.make_args(assumption), expr.free_symbols
    while True:
        linked = [condition for condition in conditions if condition.free_symbols & symbols]
        reached = symbols.union(*(condition.free_symbols for condition in linked))
        if reached == symbols:
            return nodes.connect(sympy.And, *sympy.ordered(linked))
        symbols = reached


def decided(node: Basic) -> Basic:
    """Settle a comparison of constants."""
    if not node.is_Relational or node.free_symbols:
        return node
    return nodes.compare(node.rel_op, S(sign_of(nodes.subtract(node.lhs, node.rhs))), S.Zero)


def sign_of(number: Expr) -> int:
    """The sign of a constant, proved."""
    with allowance(SECONDS_TO_EVALUATE):
        return sign(constant(number))
