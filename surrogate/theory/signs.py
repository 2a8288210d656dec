"""The prover for any expression in one symbol: its sign on an interval, and its limits."""

import operator
from fractions import Fraction
from typing import Any

import sympy

from surrogate.errors import SurrogateError
from surrogate.formulas.printing import pretty
from surrogate.formulas.reader import read_formula
from surrogate.kernel import limits
from surrogate.kernel.analysis import Decision
from surrogate.kernel.budget import UndecidedError, allowance
from surrogate.kernel.cells import Cell, by_sign, first_dip
from surrogate.kernel.functions import sign
from surrogate.kernel.points import INF, Point, compare
from surrogate.kernel.prover import Prover, require
from surrogate.kernel.splitting import RELATIONS, UndefinedError, split, value_at
from surrogate.kernel.terms import Term, number
from surrogate.kernel.writing import exact, show
from surrogate.losses.assumptions import exact_number
from surrogate.losses.catalogue import CATALOGUE
from surrogate.losses.loss import as_loss
from surrogate.search.guide import search
from surrogate.search.shapes import constant
from surrogate.theory.verdicts import Verdict, reach

SECONDS = 5.0


def _point(value: Any) -> Point:
    if value in (INF, -INF):
        return float(value)
    if not isinstance(value, sympy.Expr):
        value = exact_number(value, "An end of the interval")
    if value.free_symbols:
        raise SurrogateError(f"{value} is not a number; give the ends of an interval exactly.")
    return constant(value)


def _univariate(expr: Any) -> Any:
    if not isinstance(expr, sympy.Expr):  # Unlike a loss, text need not be defined everywhere.
        expr = read_formula(expr, (), CATALOGUE) if isinstance(expr, str) else as_loss(expr).expr
    if len(expr.free_symbols) > 1:
        raise SurrogateError(f"{expr} has several symbols; fix all but one of them.")
    return expr


def prove_sign(expr: Any, relation: str, lo: Any = -sympy.oo, hi: Any = sympy.oo) -> Verdict:
    """Whether `expr relation 0` holds throughout the open interval (lo, hi).

    The symbol ranges over the interval, whatever SymPy assumes of it.

    >>> x = sympy.Symbol("x")
    >>> prove_sign(sympy.exp(x) - 1 - x, ">=").status, prove_sign(sympy.exp(x) - 1 - x, ">").witness
    ('proved', (0,))
    """
    if relation not in RELATIONS:
        raise SurrogateError(f"{relation!r} is not a relation; use one of {' '.join(RELATIONS)}.")
    expr, holds, prover = _univariate(expr), RELATIONS[relation], Prover(search)

    def decide() -> Decision:
        where = Cell(_point(lo), _point(hi))
        if compare(where.lo, where.hi) >= 0:
            raise SurrogateError(f"The interval ({lo}, {hi}) is empty; give its lower end first.")
        cells = split(prover, expr, where)
        if holds in (operator.ge, operator.le):
            side = 1 if holds is operator.ge else -1
            place = first_dip(prover, [cell._replace(term=cell.term * side) for cell in cells])
            bad = Cell(*place) if place else None
        else:
            signs = (part for cell in cells for part in by_sign(prover, cell, cell.term))
            bad = next((part for part, found in signs if not holds(found, 0)), None)
        if bad is None:
            return Decision(True, f"{pretty(expr)} {relation} 0 on ({lo}, {hi}), by its sign chart")
        value = value_at(prover, expr, bad.sample)
        require(not holds(sign(value), 0), "a witness did not survive its check")
        return Decision(False, f"at {show(bad.sample)} its value is {show(value)}", (bad.sample,))

    return reach(decide, SECONDS)


def limit(expr: Any, at: Any, side: int = 0) -> Any:
    """The limit of an expression in one symbol: from below (side −1), above (+1) or both.

    >>> x = sympy.Symbol("x")
    >>> limit(x * sympy.log(1 + 1 / x), sympy.oo)
    1
    """
    expr = _univariate(expr)
    with allowance(SECONDS):
        point = _point(at)
        sides = (
            [-1 if point > 0 else 1] if isinstance(point, float) else [side] if side else [-1, 1]
        )
        values = [limits.limit(_beside(expr, point, s), point, s) for s in sides]
        if compare(values[0], values[-1]):
            raise UndecidedError(f"the limits of {expr} from the two sides of {at} differ")
        return exact(values[0])


def _beside(expr: Any, point: Point, side: int) -> Term:
    """The expression just to one side of a point. It need not be defined farther off."""
    for size in (1, 10**3, 10**12):
        if isinstance(point, float):
            other = number(-side * size)
        else:
            other = point + number(Fraction(side, size))
        try:
            cells = split(
                Prover(search), expr, Cell(point, other) if side > 0 else Cell(other, point)
            )
        except UndefinedError:
            continue
        return cells[0 if side > 0 else -1].term
    raise SurrogateError(f"{expr} is not defined next to {show(point)}, so it has no limit there.")
