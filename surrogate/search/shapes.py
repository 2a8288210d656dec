"""The shape of a formula for the floors above: its pieces, exact slopes and enclosed values."""

from __future__ import annotations

import math
from contextlib import suppress
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any

import sympy
from flint import arb

from surrogate.formulas.symbols import m
from surrogate.kernel import points
from surrogate.kernel.analysis import Analysis, differentiate
from surrogate.kernel.balls import ball
from surrogate.kernel.budget import UndecidedError, allowance
from surrogate.kernel.cells import Cell, locate
from surrogate.kernel.factoring import factor
from surrogate.kernel.limits import limit
from surrogate.kernel.prover import Prover
from surrogate.kernel.splitting import split, value_at
from surrogate.kernel.terms import ZERO, Term, fraction, number
from surrogate.kernel.writing import exact
from surrogate.search.guide import search
from surrogate.search.witnesses import SIMPLE

SECONDS_TO_SPLIT = 1.2
SECONDS_TO_EVALUATE = 2.0


class Point:
    """The end of a piece: an exact real number, or ±∞."""

    def __init__(self, value: points.Point) -> None:
        self.value = value

    @cached_property
    def _float(self) -> float:
        with allowance(SECONDS_TO_EVALUATE):
            return points.to_float(self.value)

    def __float__(self) -> float:
        return self._float

    @property
    def rational(self) -> Fraction | None:
        value = points.rational(self.value)
        return None if value is None else fraction(value)

    @cached_property
    def expr(self) -> Any:
        """The point in SymPy: exact, or a 30-digit Float if it has no closed form."""
        with allowance(SECONDS_TO_EVALUATE):
            return exact(self.value)

    def compare(self, x: Fraction) -> int:
        """The sign of this point minus x."""
        with allowance(SECONDS_TO_EVALUATE):
            return points.compare(self.value, number(Fraction(x)))


class Piece:
    """An open interval on which the formula is analytic."""

    def __init__(self, cell: Cell) -> None:
        self.cell, self.lo, self.hi = cell, Point(cell.lo), Point(cell.hi)

    @cached_property
    def expr(self) -> Any:
        """The formula as written, with each Max, Abs or Piecewise replaced by its branch here."""
        return _written(self.cell.source)

    def derivative(self, order: int) -> Any:
        return self.expr.diff(m, order) if order else self.expr

    @cached_property
    def polynomial(self) -> tuple[Fraction, ...] | None:
        """The coefficients, constant first, if the piece is a polynomial over the rationals."""
        coefficients = [c.rational for c in self.cell.term.polynomial or ()]
        if not coefficients or any(c is None for c in coefficients):
            return None
        return tuple(map(fraction, coefficients))


def _written(source: Any) -> Any:
    if not isinstance(source, tuple):
        return source
    func, *arguments = source[0], *map(_written, source[1:])
    plain = func in (sympy.Add, sympy.Mul) or (func is sympy.Pow and arguments[1].is_Integer)
    return func(*arguments, evaluate=plain or all(a.is_Rational for a in arguments))


class Shape:
    """A formula that has been proved defined everywhere, and split into analytic pieces."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis, self.cells = analysis, analysis.cells
        self.pieces = tuple(Piece(cell) for cell in analysis.pieces)

    def enclose(self, x: float | Fraction, order: int = 0, side: int = 0, bits: int = 64) -> arb:
        """A ball for a derivative at x, or with a side, for its limit from that side.

        It is accurate to that many bits, unless the value is too small for a double.
        """
        with allowance(SECONDS_TO_EVALUATE):
            point: points.Point
            if isinstance(x, float) and math.isinf(x):
                point, side = float(x), -1 if x > 0 else 1
            else:
                point = number(Fraction(x))
            cells = self.cells
            cell = locate(cells, point, side)
            if cell.is_point and order:
                cell, side = locate(cells, point, 1), 1
            term = differentiate(cell.term, order)
            if isinstance(point, Term):
                for work in (bits + 64, 4 * bits + 128):
                    value = ball(term, work, point.rational)
                    if value.is_finite() and _is_sharp(value, bits):
                        return value
            return _sharp_ball(limit(term, point, side or 1), bits)

    def slopes(self, point: Any) -> tuple[Any, Any] | None:
        """The exact one-sided derivatives at a point, or None at a jump."""
        with allowance(SECONDS_TO_EVALUATE):
            joint = self._analysis.joint(constant(point))
            if not joint.continuous:
                return None
            left, right = joint.slopes
            if left is None or right is None:
                raise UndecidedError(f"the formula oscillates, and has no slope, at {point}")
            return exact(left), exact(right)


def _is_sharp(value: arb, bits: int) -> bool:
    return bool(value.rel_accuracy_bits() >= bits or abs(value) < _NEGLIGIBLE)


_NEGLIGIBLE = arb(2) ** -1200


def _sharp_ball(value: points.Point, bits: int) -> arb:
    if isinstance(value, float):
        return arb(value)
    work = bits + 64
    while work < 1 << 15:
        if (found := ball(value, work)).is_finite() and _is_sharp(found, bits):
            return arb(0) if found.contains(0) and not factor(value).coefficient else found
        work *= 3
    raise UndecidedError("a value of the formula could not be enclosed")


def constant(expr: Any) -> Term:
    """A SymPy number as a term."""
    return value_at(Prover(search), sympy.sympify(expr, strict=True), ZERO)


@lru_cache(maxsize=256)
def analyse(expr: Any) -> Analysis:
    """The kernel's view of a formula, with a searching prover. Raises if it is undefined."""
    analysis = Analysis(expr, Prover(search))
    try:
        with allowance(SECONDS_TO_SPLIT):
            analysis.cells  # noqa: B018
    except UndecidedError:
        with suppress(UndecidedError), allowance(0.2):
            for point in SIMPLE:  # Where no proof is at hand, a bad point may be.
                analysis.value(point)
            for reach in (2, 8):
                split(Prover(search), expr, Cell(number(-reach), number(reach)))
    return analysis


@lru_cache(maxsize=256)
def shape_of(expr: Any) -> Shape:
    return Shape(analyse(expr))
