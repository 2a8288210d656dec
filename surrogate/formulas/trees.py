"""Rebuilding a SymPy tree through the whitelist, and substituting into it safely."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

import sympy
from sympy import Basic, Expr, Rational, S
from sympy.functions.elementary.piecewise import ExprCondPair

from surrogate.errors import SurrogateError
from surrogate.formulas import limits, nodes

_ATOMS = (S.Pi, S.Exp1, S.true, S.false)


def substitute(
    expr: Basic, values: Mapping[Basic, Basic], tidy: Callable[[Basic], Basic] = lambda node: node
) -> Basic:
    """Replace symbols by values, keeping the domain and comparing no irrational constants.

    Use this in place of ``subs``. Anything outside the whitelist or past a limit is refused, and
    a ``Float`` becomes the decimal that it prints as. ``tidy`` is applied to each new node.

    >>> from surrogate.formulas.symbols import m
    >>> substitute(sympy.Max(0, 0.1 - m), {m: 2 * m})
    Max(0, 1/10 - 2*m)
    """
    done: dict[int, Basic] = {}

    def visit(node: Basic, depth: int) -> Basic:
        if depth > 3 * limits.MAX_NESTING:
            raise limits.too_deep()
        if node.is_Symbol:
            return values.get(node, node)
        if id(node) not in done:
            done[id(node)] = tidy(_rebuild(node, [visit(arg, depth + 1) for arg in node.args]))
            limits.check_size(done[id(node)])
        return done[id(node)]

    return visit(expr, 0)


def freeze(expr: Basic) -> Any:
    """The tree as nested tuples, to be pickled. SymPy would evaluate it while unpickling."""
    return (type(expr), *map(freeze, expr.args)) if expr.args else expr


def thaw(frozen: Any) -> Basic:
    """The very tree that was frozen."""
    if not isinstance(frozen, tuple):
        return frozen
    kind, args = frozen[0], map(thaw, frozen[1:])
    if kind in (sympy.Piecewise, ExprCondPair):
        return Basic.__new__(kind, *args)
    return kind(*args, evaluate=False)


def _rebuild(node: Basic, args: list[Basic]) -> Basic:
    kind = type(node)
    if node.is_Rational:
        return limits.check_digits(node)
    if node.is_Float:
        return _decimal(node)
    if node in _ATOMS:
        return node
    if kind is sympy.Add:
        return nodes.add(*args)
    if kind is sympy.Mul:
        return nodes.multiply(*args)
    if kind is sympy.Pow:
        return nodes.power(*args)
    if kind is sympy.log and len(args) == 2:
        return nodes.divide(*(nodes.apply(kind, arg) for arg in args))
    if kind in nodes.FUNCTIONS:
        return nodes.apply(kind, *args)
    if kind is sympy.Heaviside:
        return nodes.heaviside(*args)
    if kind in (sympy.Max, sympy.Min):
        return nodes.extremum(kind, *args)
    if kind is ExprCondPair:
        if args[1].is_Symbol:
            raise SurrogateError(f"{args[1]} is not a condition; write one such as {args[1]} > 0.")
        return sympy.Tuple(*args)
    if kind is sympy.Tuple:  # only within a node that is refused by its own name
        return node
    if kind is sympy.Piecewise:
        return nodes.piecewise(*args)
    if node.is_Relational:
        return nodes.compare(node.rel_op, *args)
    if kind in (sympy.And, sympy.Or, sympy.Not, sympy.ITE) and not any(a.is_Symbol for a in args):
        if kind is sympy.ITE:
            return nodes.choose(*args)
        return nodes.invert(*args) if kind is sympy.Not else nodes.connect(kind, *args)
    if kind is sympy.UnevaluatedExpr:
        return args[0]
    if not node.args:
        raise SurrogateError(
            f"The expression contains {node}, but its constants must be finite real numbers; "
            "write them with rationals, pi and E."
        )
    allowed = ", ".join(function.__name__ for function in nodes.FUNCTIONS)
    raise SurrogateError(
        f"The expression uses {kind.__name__}, which is not supported; write it with real symbols "
        f"and Max, Min, Piecewise, Heaviside, sqrt, {allowed}."
    )


def _decimal(number: Expr) -> Rational:
    _, _, exponent, bits = number._mpf_
    if abs(exponent + bits) > 4 * limits.MAX_DIGITS or number._prec > 4 * limits.MAX_DIGITS:
        raise limits.too_many_digits()
    is_double = number._prec == 53 and abs(exponent + bits) < 1020
    return limits.check_digits(
        Rational(Fraction(repr(float(number)) if is_double else str(number)))
    )
