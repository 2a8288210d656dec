"""Entries for a sheet: definitions by cases where there are formulas, and tables where not."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeGuard, TypeVar

import sympy

from surrogate.errors import SurrogateError
from surrogate.formulas.printing import pretty
from surrogate.formulas.symbols import m
from surrogate.kernel.analysis import Joint
from surrogate.kernel.budget import UndecidedError, allowance
from surrogate.kernel.points import compare
from surrogate.kernel.terms import Term
from surrogate.theory.optima.cases import Case
from surrogate.theory.optima.tidying import length, written_constant
from surrogate.theory.sheet import Block, Definition, Math, Table, enclosed, line, words

SECONDS = 1.5
"""Processor time for each closed form, and for each value in a table."""
LONG, TOO_LONG = 60, 200
"""A longer formula gets a table of values too, or only the table."""
T = TypeVar("T")


def attempt(find: Callable[[], T], seconds: float = SECONDS) -> T | None:
    try:
        with allowance(seconds):
            return find()
    except UndecidedError:
        return None


def _longest(found: Sequence[Case]) -> int:
    """The length of the longest formula."""
    return max((length(c.formula) for c in found if isinstance(c.formula, sympy.Expr)), default=0)


def is_readable(found: Sequence[Case] | None) -> TypeGuard[Sequence[Case]]:
    return bool(found and _longest(found) <= TOO_LONG)


def wants_values(found: Sequence[Case] | None) -> bool:
    if not found or _longest(found) > LONG:
        return True
    return any(c.formula is None or c.formula.has(sympy.ConditionSet) for c in found)


def solution(left: Math, right: Any, among: Any, in_general: str) -> Math:
    """The a in a set that solves an equation, which is given in general terms if it is long."""
    equation = line(left, " = ", right) if len(left.text) <= LONG * 2 // 3 else line(in_general)
    where = line() if among == sympy.S.Reals else line(words(" in "), among)
    return line(words("the "), "a", where, words(" with "), equation)


def definition(
    left: str | Math,
    found: Sequence[Case],
    variable: Any,
    equation: str = "",
    missing: Math | None = None,
    braces: bool = False,
) -> Definition:
    """Cases in a variable. `missing` stands for a formula that has no closed form."""
    rows = []
    for case in found:
        formula = None if case.formula is None else case.formula.xreplace({m: variable})
        if formula is None:
            shown = missing or words("no closed form")
        elif isinstance(formula, sympy.ConditionSet):
            left_side, right_side = formula.condition.args
            shown = solution(line(left_side), right_side, formula.base_set, equation)
        else:
            alone = braces and not isinstance(formula, sympy.Set)
            shown = enclosed("{", formula, "}") if alone else line(formula)
        ends = (_brief(written_constant(end)) for end in case[:2])
        rows.append((shown, within(next(ends), next(ends), case.closed, variable)))
    return Definition(line(left), rows)


def _brief(number: Any) -> Any:
    """A constant as a decimal if it is too long to read. A written constant evaluates rightly."""
    return number if number.is_Rational or length(number) <= 24 else sympy.Float(float(number))


def within(lo: Any, hi: Any, closed: tuple[bool, bool], variable: Any) -> Math | None:
    """The condition that the variable lies between two ends, or None if it always does."""
    start, stop = (" ≤ " if end else " < " for end in closed)
    if lo is -sympy.oo:
        return None if hi is sympy.oo else line(words("for "), variable, stop, hi)
    if hi is sympy.oo:
        return line(words("for "), variable, " ≥ " if closed[0] else " > ", lo)
    test = (variable, " = ", lo) if lo == hi and all(closed) else (lo, start, variable, stop, hi)
    return line(words("for "), *test)


def table(
    variable: str, heading: str | Math, points: Sequence[str], value: Callable[[Any], Any]
) -> Iterator[Block]:
    rows = [(line(variable), line(heading))]
    for point in map(sympy.Rational, points):
        try:
            with allowance(SECONDS):
                found = value(point)
                alone = isinstance(found, sympy.FiniteSet) and len(found) == 1
                shown = line(_decimal(found.args[0] if alone else found))
        except UndecidedError:
            shown = words("unknown")
        except SurrogateError:  # The minimum is not attained.
            shown = words("empty")
        rows.append((line(pretty(point)), shown))
    yield Table(rows)


def _decimal(value: Any) -> Any:
    if (
        isinstance(value, sympy.Set)
        or value.is_infinite
        or (value.is_Rational and length(value) < 9)
    ):
        return value
    return sympy.Float(float(value)) if not value.is_Float else value


def jump(joint: Joint) -> Math:
    """The right slope less the left one."""
    if not joint.continuous:
        return line("φ", words(" itself jumps"))
    left, right = joint.slopes
    if isinstance(left, Term) and isinstance(right, Term):
        return line(written_constant(right - left))
    if left is None or right is None or left == right:
        return words("undefined")
    return line("∞" if compare(left, right) < 0 else "−∞")


def weighted(weight: Any, expr: Any) -> Math:
    if line(expr).text.startswith("1/") and not expr.is_Add:
        return line(weight * expr)
    first, second = (enclosed("(", x, ")") if _is_loose(x) else line(x) for x in (weight, expr))
    return line(first, "·", second)


def _is_loose(expr: Any) -> bool:
    return bool(expr.is_Add or expr.could_extract_minus_sign())
