"""From a SymPy formula to cells, proving on the way that it is defined everywhere.

Only the shape of the formula is read. SymPy is never asked to evaluate or compare anything.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cmp_to_key
from typing import Any

import sympy
from flint import fmpq

from surrogate.errors import SurrogateError
from surrogate.kernel import functions
from surrogate.kernel.budget import UndecidedError, tick
from surrogate.kernel.cells import Cell, by_sign, overlay
from surrogate.kernel.points import INF, compare, to_float
from surrogate.kernel.prover import Prover
from surrogate.kernel.terms import ONE, PI, ZERO, Term, X, fraction, number
from surrogate.kernel.writing import describe, exact, show

LINE = Cell(-INF, INF)
Truth = list[tuple[Cell, bool]]
RELATIONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


class UndefinedError(SurrogateError):
    """The formula has no real value at some point."""


def split(prover: Prover, expr: Any, where: Cell = LINE) -> list[Cell]:
    """The cells of a formula in one symbol, over one cell."""
    tick()
    if not expr.args:
        return [Cell(where.lo, where.hi, _leaf(expr), expr)]
    if isinstance(expr, sympy.Piecewise):
        return _piecewise(prover, expr.args, where)
    operands = [split(prover, argument, where) for argument in expr.args]
    if expr.func in _PAIRWISE:
        while len(operands) > 1:  # Pairing up keeps a Max of many pieces quick.
            pairs = zip(operands[::2], operands[1::2], strict=False)
            merged = [_combine(prover, expr.func, a, b) for a, b in pairs]
            operands = merged + operands[2 * len(merged) :]
        return operands[0]
    at_zero = operands[1][0].term if len(operands) > 1 else None
    return [part for cell in operands[0] for part in _apply(prover, expr.func, cell, at_zero)]


def value_at(prover: Prover, expr: Any, point: Term) -> Term:
    """The exact value of a formula at one point, found with no sign chart."""
    return split(prover, expr, Cell(point, point))[0].value


def _leaf(expr: Any) -> Term:
    if expr.is_Rational:
        return number(fmpq(expr.p, expr.q))
    if expr.is_Symbol:
        return X
    if expr is sympy.pi or expr is sympy.E:
        return PI if expr is sympy.pi else functions.exp(ONE)
    raise SurrogateError(f"{expr} is not an exact real number; write it as a fraction.")


def _combine(prover: Prover, func: Any, first: list[Cell], second: list[Cell]) -> list[Cell]:
    cells = []
    for a, b in overlay(first, second):
        cells += _PAIRWISE[func](prover, a._replace(seam=a.seam or b.seam), b)
    return _rejoin(cells)


def _rejoin(cells: list[Cell]) -> list[Cell]:
    """Remove the cuts that ended up with the same branch on them and on both sides."""
    result: list[Cell] = []
    for cell in cells:
        last = result[-2:] if not cell.is_point else []
        if len(last) == 2 and all(c.term is cell.term and c.source is cell.source for c in last):
            result[-2:] = [cell.part(last[0].lo, cell.hi)]
        else:
            result.append(cell)
    return result


def _with(cell: Cell, term: Term, *source: Any) -> Cell:
    return Cell(cell.lo, cell.hi, term, source, cell.seam)


def _extreme(direction: int) -> Callable[[Prover, Cell, Cell], list[Cell]]:
    def choose(prover: Prover, a: Cell, b: Cell) -> list[Cell]:
        return [
            part if found != -direction else part._replace(term=b.term, source=b.source)
            for part, found in by_sign(prover, a, a.term - b.term)
        ]

    return choose


def _power(prover: Prover, base: Cell, exponent: Cell) -> list[Cell]:
    source = (sympy.Pow, base.source, exponent.source)
    e = exponent.value if base.is_point else exponent.term
    q = None if e.rational is None else fraction(e.rational)
    varies = exponent.term.varies
    if q is not None and q.denominator == 1 and q >= 0 and not varies:
        return [_with(base, base.term ** int(q), *source)]
    cells = []
    parts = by_sign(prover, base, base.term)
    whole = q is not None and q.denominator == 1
    _forbid(
        parts, () if whole else (-1,), "takes a root or a fractional power of a negative number"
    )
    for part, found in parts:
        if found == 0:
            signs = by_sign(prover, part, e)
            _forbid(signs, (-1,), "divides by zero")
            for cell, s in signs:
                value, written = (ZERO, sympy.S.Zero) if s else (ONE, sympy.S.One)
                cells.append(Cell(cell.lo, cell.hi, value, written, cell.seam or not s))
        elif q is not None:
            cells.append(_with(part, functions.power(_argument(part), q, part.sample), *source))
        else:
            value = functions.exp(e * functions.log(_argument(part)), part.sample)
            cells.append(_with(part, value, *source))
    return cells


_PAIRWISE: dict[Any, Callable[[Prover, Cell, Cell], list[Cell]]] = {
    sympy.Add: lambda _, a, b: [_with(a, a.term + b.term, sympy.Add, a.source, b.source)],
    sympy.Mul: lambda _, a, b: [_with(a, a.term * b.term, sympy.Mul, a.source, b.source)],
    sympy.Max: _extreme(1),
    sympy.Min: _extreme(-1),
    sympy.Pow: _power,
}


def _argument(cell: Cell) -> Term:
    return cell.value if cell.is_point else cell.term


def _apply(prover: Prover, func: Any, cell: Cell, at_zero: Term | None) -> list[Cell]:
    """A function of one argument."""
    if func in (sympy.Abs, sympy.sign, sympy.Heaviside):
        return [_switch(func, *part, at_zero) for part in by_sign(prover, cell, cell.term)]
    if at_zero is not None:
        raise SurrogateError(f"{func} takes one argument here.")
    u = _argument(cell)
    if func is sympy.log:
        _forbid(by_sign(prover, cell, u), (0, -1), "takes the log of a number that is not positive")
        value = functions.log(u)
    elif func is sympy.exp:
        value = functions.exp(u, cell.sample)
    elif func is sympy.tanh:
        value = functions.power(ONE + functions.exp(u * -2, cell.sample), -1) * 2 - ONE
    elif func in (sympy.cosh, sympy.sinh):
        rising, falling = functions.exp(u, cell.sample), functions.exp(-u, cell.sample)
        value = (rising + falling if func is sympy.cosh else rising - falling) * fmpq(1, 2)
    elif func is sympy.erf:
        value = ONE - functions.special("erfc", u)
    elif func in (sympy.atan, sympy.erfc, sympy.sin, sympy.cos):
        value = functions.special(func.__name__, u)
    else:
        raise SurrogateError(f"The prover does not know the function {func}.")
    return [_with(cell, value, func, cell.source)]


def _switch(func: Any, cell: Cell, found: int, at_zero: Term | None) -> Cell:
    if func is sympy.Abs:
        return cell if found >= 0 else _with(cell, -cell.term, sympy.Mul, sympy.S(-1), cell.source)
    level = Fraction(found) if func is sympy.sign else Fraction(found + 1, 2)
    value = number(level) if found or at_zero is None else at_zero
    return Cell(cell.lo, cell.hi, value, exact(value), cell.is_point)


def _forbid(parts: Sequence[tuple[Cell, int]], signs: Sequence[int], cause: str) -> None:
    if bad := [cell for cell, found in parts if found in signs]:
        raise _undefined(bad, cause)


def _undefined(cells: Sequence[Cell], cause: str) -> UndefinedError:
    points = sorted((c for c in cells if c.is_point), key=lambda c: abs(to_float(c.lo)))
    gaps = [f" (and for {describe(c.lo, c.hi)})" for c in cells if not c.is_point]
    return UndefinedError(
        f"The formula is undefined at m = {show((points or cells)[0].sample)}{''.join(gaps[:1])}: "
        f"it {cause}. A loss needs a value at every real margin; "
        "use Piecewise or Max to give it one there."
    )


def _piecewise(prover: Prover, branches: Sequence[Any], where: Cell) -> list[Cell]:
    """Each branch is only looked at where it is chosen, so it may be undefined elsewhere."""
    done: list[Cell] = []
    pending = [where]
    for branch, condition in (pair.args for pair in branches):
        parts = [part for cell in pending for part in _truth(prover, condition, cell)]
        pending = [cell for cell, holds in parts if not holds]
        for cell in (cell for cell, holds in parts if holds):
            found = split(prover, branch, cell)
            done += [found[0]._replace(seam=True)] if cell.is_point else found
    if pending:
        raise _undefined(pending, "has no Piecewise branch whose condition holds")
    return _rejoin(sorted(done, key=_IN_ORDER))


def _order(a: Cell, b: Cell) -> int:
    return compare(a.lo, b.lo) or b.is_point - a.is_point


_IN_ORDER = cmp_to_key(_order)


def _truth(prover: Prover, condition: Any, where: Cell) -> Truth:
    """The cell, cut wherever a condition may change, and whether it holds on each part."""
    if condition in (sympy.true, sympy.false):
        return [(where, condition is sympy.true)]
    if condition.is_Relational:
        holds = RELATIONS[condition.rel_op]
        sides = overlay(split(prover, condition.lhs, where), split(prover, condition.rhs, where))
        signs = (part for a, b in sides for part in by_sign(prover, a, a.term - b.term))
        return [(Cell(cell.lo, cell.hi), holds(found, 0)) for cell, found in signs]
    parts = _truth(prover, condition.args[0], where)
    if isinstance(condition, sympy.Not):
        return [(cell, not holds) for cell, holds in parts]
    if isinstance(condition, sympy.ITE):
        return [
            part
            for cell, holds in parts
            for part in _truth(prover, condition.args[1 if holds else 2], cell)
        ]
    if not isinstance(condition, sympy.And | sympy.Or):
        raise UndecidedError(f"the condition {condition} is not of a known kind")
    settled = isinstance(condition, sympy.Or)
    for other in condition.args[1:]:
        parts = [
            part
            for cell, holds in parts
            for part in ([(cell, holds)] if holds == settled else _truth(prover, other, cell))
        ]
    return parts
