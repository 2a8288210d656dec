"""Finding the margin of a formula, whatever it is called there, and renaming it m."""

from collections.abc import Collection

import sympy
from sympy import Basic, Expr, S, Symbol

from surrogate.errors import SurrogateError
from surrogate.formulas import nodes
from surrogate.formulas.printing import plain
from surrogate.formulas.symbols import m
from surrogate.formulas.trees import substitute

_SCORES = ("f", "f(x)")


def undeclared(names: Collection[str]) -> str:
    """The remedy for symbols that are neither the margin nor declared parameters."""
    assumption = ", ".join(f"{name} > 0" for name in names)
    subject = "each" if len(names) > 1 else "it"
    return (
        f'declare {subject} with its range, as in --assume "{assumption}" '
        f'(Loss(..., assume="{assumption}") in Python), or put a number in its place'
    )


def is_label_and_score(names: Collection[str]) -> bool:
    return "f(x)" in names or {"y", "f"} <= set(names)


def in_margin(expr: Expr, symbols: Collection[Symbol]) -> Expr:
    """Write an expression in m, given the symbols in it that are not parameters."""
    names = sorted({symbol.name for symbol in symbols})
    paired = is_label_and_score(names)
    if paired:
        extra = [name for name in names if name not in ("y", *_SCORES)]
    else:
        margin = next((name for name in ("m", "margin", "z", "x") if name in names), None)
        extra = [name for name in names if name != margin] if names[1:] else []
        if extra and margin is None:
            raise SurrogateError(
                f"The formula has the symbols {', '.join(names)}, and only one can be the margin; "
                f"call the margin m, and if another is a parameter, {undeclared(names[:1])}."
            )
    if paired and "m" in extra:
        raise SurrogateError(
            "The formula has the margin both as m and as y*f; write it in one way throughout."
        )
    if "y" in extra:
        raise SurrogateError(
            "The formula has a label y but no score f; write the score as f, as in "
            f"max(0, 1 - y*f), or if y is a parameter, {undeclared(['y'])}."
        )
    if extra:
        what = "undeclared parameters" if extra[1:] else "an undeclared parameter"
        raise SurrogateError(
            f"The formula has {what}, {' and '.join(map(repr, extra))}, besides the margin; "
            f"{undeclared(extra)}."
        )
    if paired:
        return _from_label_and_score(expr, symbols)
    renaming = {symbol: m for symbol in symbols if symbol != m}
    return substitute(expr, renaming) if renaming else expr


def _from_label_and_score(expr: Expr, symbols: Collection[Symbol]) -> Expr:
    """g(y, f) is a function of m = y·f exactly when g(1, m) = g(−1, −m)."""
    positive, negative = (
        substitute(expr, {s: y if s.name == "y" else y * m for s in symbols})
        for y in (S.One, S.NegativeOne)
    )
    if substitute(positive, {}, _oriented) != substitute(negative, {}, _oriented):
        raise SurrogateError(
            "The formula does not read as a function of the margin m = y*f for labels y = ±1: "
            f"it is {plain(positive)} for y = 1 but {plain(negative)} for y = -1; "
            "write it in y*f or in m."
        )
    return positive


def _oriented(node: Basic) -> Basic:
    """Choose one of x and −x in products, powers and comparisons: (m − 1)² for (1 − m)²."""
    if node.is_Relational:
        difference = nodes.subtract(node.lhs, node.rhs)
        if not nodes.looks_negative(difference):
            return nodes.compare(node.rel_op, difference, S.Zero)
        return nodes.compare(node.reversed.rel_op, nodes.negate(difference), S.Zero)
    if not (node.is_Mul or node.is_Pow):
        return node
    factors = []
    for factor in sympy.Mul.make_args(node):
        base, exponent = factor.args if factor.is_Pow else (factor, S.One)
        if base.is_Add and exponent.is_Integer and nodes.looks_negative(base):
            factors += [S.NegativeOne**exponent, nodes.power(nodes.negate(base), exponent)]
        else:
            factors.append(factor)
    return nodes.multiply(*factors)
