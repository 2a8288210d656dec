"""From regimes to a definition by cases, with as few cases as the formulas allow."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import sympy

from surrogate.formulas.symbols import m
from surrogate.kernel.budget import UndecidedError
from surrogate.kernel.cells import Cell
from surrogate.kernel.functions import substitute
from surrogate.kernel.points import Point, compare
from surrogate.kernel.terms import Term, X
from surrogate.theory.optima.inversion import vanishes
from surrogate.theory.optima.regimes import Place, Regime
from surrogate.theory.optima.tidying import equals, written, written_constant

SCORE = sympy.Symbol("a", real=True)
Item = Point | tuple[Place, ...] | None
"""A value, a set of minimisers, or None for a value with no closed form."""


class Case(NamedTuple):
    """A range of the variable m, which ends of it are included, and the formula there.

    The formula is an expression, a set, or None if no closed form was found.
    """

    lo: Point
    hi: Point
    closed: tuple[bool, bool]
    item: Item
    formula: Any = None

    @property
    def cell(self) -> Cell:
        return Cell(self.lo, self.hi)


def single(places: tuple[Place, ...]) -> Item:
    """One explicit minimiser as its value, and any other set as it is."""
    if len(places) == 1 and places[0].lo is places[0].hi and places[0].through == X:
        return places[0].lo
    return places


def infima(found: Sequence[Regime]) -> Iterator[tuple[Cell, Point | None]]:
    """The value of each regime. One minimum amid others with no closed form is not singled out."""
    for before, regime, after in zip([None, *found], found, [*found[1:], None], strict=False):
        amid = before and after and before.value is None and after.value is None
        yield regime.cell, None if amid and regime.cell.is_point and regime.places else regime.value


def cases(rows: Iterable[tuple[Cell, Item]]) -> list[Case]:
    """Join consecutive cells for as long as one formula holds on them, and write each formula."""
    found: list[Case] = []
    for cell, item in rows:
        new = Case(cell.lo, cell.hi, (cell.is_point, cell.is_point), item)
        if found and _covers(last := found[-1], new):
            found[-1] = last._replace(hi=new.hi, closed=(last.closed[0], new.closed[1]))
        elif found and found[-1].lo is found[-1].hi and _covers(new, found[-1]):
            found[-1] = new._replace(closed=(True, False))
        else:
            found.append(new)
    return _absorbed([case._replace(formula=_formula(case.item, case.cell)) for case in found])


def _covers(case: Case, other: Case) -> bool:
    """Whether the formula of an interval also holds on a case next to it."""
    mine, theirs = case.item, other.item
    if case.lo is case.hi or mine is None or theirs is None:
        return mine is None and theirs is None
    mine, theirs = (x if isinstance(x, tuple) else (Place(x, x),) for x in (mine, theirs))
    try:
        return len(mine) == len(theirs) and all(
            _same_place(p, q, other.cell) for p, q in zip(mine, theirs, strict=True)
        )
    except UndecidedError:
        return False


def _same_place(mine: Place, theirs: Place, where: Cell) -> bool:
    def same(a: Point, b: Point) -> bool:
        if isinstance(a, float) or isinstance(b, float):
            return a == b
        if where.is_point:
            a, b = substitute(a, where.sample), substitute(b, where.sample)
        return vanishes(a - b)

    if (mine.lo is mine.hi) != (theirs.lo is theirs.hi):
        return False
    if where.is_point and mine.through != X and theirs.through == X:
        assert isinstance(theirs.lo, Term)
        point = substitute(theirs.lo, where.sample)
        inside = compare(mine.within.lo, point) < 0 < compare(mine.within.hi, point)
        return inside and same(mine.lo, substitute(mine.through, point))
    alike = mine.through == theirs.through and mine.within[:2] == theirs.within[:2]
    return alike and same(mine.lo, theirs.lo) and same(mine.hi, theirs.hi)


def _absorbed(found: list[Case]) -> list[Case]:
    """Let a formula take over a point where it is defined without being analytic, as √0 is."""

    def holds(case: Case, point: Case) -> bool:
        if point.lo is not point.hi or case.lo is case.hi:
            return False
        if not (isinstance(point.item, Term) and isinstance(case.item, Term)):
            return False
        return equals(case.formula, point.item, point.cell)

    result: list[Case] = []
    for case in found:
        if result and holds(last := result[-1], case):
            result[-1] = last._replace(hi=case.hi, closed=(last.closed[0], True))
        elif result and holds(case, result[-1]):
            result[-1] = case._replace(closed=(True, case.closed[1]))
        else:
            result.append(case)
    return result


def _formula(item: Item, where: Cell) -> Any:
    if item is None:
        return None
    if not isinstance(item, tuple):
        return _value(item, where)
    found = as_set(item, where)
    return found.args[0] if found.is_FiniteSet and len(found.args) == 1 else found


def _value(term: Point, where: Cell) -> Any:
    if where.is_point and isinstance(term, Term):
        return written_constant(substitute(term, where.sample))
    return written(term, where)


def as_set(places: Sequence[Place], where: Cell) -> Any:
    """The places as a SymPy set. Its constructors are kept from comparing numbers again."""
    runs: list[list[Place]] = []
    for place in places:
        last = runs[-1][-1] if runs else None
        if last and (last.lo is last.hi) != (place.lo is place.hi) and last.hi == place.lo:
            runs[-1].append(place)
        else:
            runs.append([place])
    points, sets = [], []
    for run in runs:
        first, last = run[0], run[-1]
        if len(run) > 1 or first.lo is not first.hi:
            sets.append(interval(first.lo, last.hi, (first.lo is first.hi, last.lo is last.hi)))
        elif (point := _point(first, where)).is_Relational:
            sets.append(sympy.ConditionSet(SCORE, point, interval(*first.within[:2])))
        else:
            points.append(point)
    if points:
        sets.append(sympy.FiniteSet(*points, evaluate=False))
    return sympy.Union(*sets, evaluate=False) if sets[1:] else sets[0] if sets else sympy.EmptySet


def interval(lo: Point, hi: Point, closed: tuple[bool, bool] = (False, False)) -> Any:
    ends = written_constant(lo), written_constant(hi)
    return sympy.Basic.__new__(sympy.Interval, *ends, *(sympy.S(not end) for end in closed))


def _point(place: Place, where: Cell) -> Any:
    """The point, with an atan or erfc undone, or else the equation in a that it solves."""
    level = _value(place.lo, where)
    if place.through == X:
        return level
    through = written(place.through, place.within)
    if isinstance(through, sympy.atan | sympy.erfc) and through.args[0].diff(m).is_number:
        slope, offset = through.args[0].diff(m), through.args[0].xreplace({m: sympy.S.Zero})
        inner = sympy.tan(level) if isinstance(through, sympy.atan) else sympy.erfinv(1 - level)
        return (inner - offset) / slope
    return sympy.Eq(through.xreplace({m: SCORE}), level, evaluate=False)


def condition(case: Case, variable: Any, lo: Point, hi: Point) -> Any:
    """That the variable lies in the case, given that it lies between lo and hi."""
    if case.lo is case.hi:
        return sympy.Eq(variable, written_constant(case.lo))
    tests = []
    if case.lo != lo or not (case.closed[0] or isinstance(lo, float)):
        relation = sympy.Ge if case.closed[0] else sympy.Gt
        tests.append(relation(variable, written_constant(case.lo)))
    if case.hi != hi or not (case.closed[1] or isinstance(hi, float)):
        relation = sympy.Le if case.closed[1] else sympy.Lt
        tests.append(relation(variable, written_constant(case.hi)))
    return sympy.And(*tests)


def piecewise(found: Sequence[Case], variable: Any, whole: Sequence[Case] = ()) -> Any:
    """The cases as one expression. It is undefined on those of the `whole` that are left out."""
    whole = whole or found
    taken = any(symbol.name == SCORE.name for symbol in variable.free_symbols)
    unknown = sympy.Dummy("score", real=True) if taken else SCORE  # of an equation in a set
    branches, gapless = [], True
    for case in whole:
        if case not in found:
            gapless = False
            continue
        start = case._replace(lo=whole[0].lo, closed=(True, case.closed[1]))
        shown = start if gapless and case.lo is not case.hi else case
        test = condition(shown, variable, whole[0].lo, whole[-1].hi)
        last = gapless and case is whole[-1]
        branches.append((case.formula.xreplace({m: variable, SCORE: unknown}), last or test))
    return sympy.Piecewise(*branches)
