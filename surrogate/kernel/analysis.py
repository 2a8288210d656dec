"""A loss as the kernel sees it: analytic pieces, and the joints between them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from surrogate.kernel.budget import UndecidedError
from surrogate.kernel.cells import Cell, locate
from surrogate.kernel.functions import derivative, power
from surrogate.kernel.limits import OscillatesError, escape, limit
from surrogate.kernel.points import Point, compare
from surrogate.kernel.prover import Prover, Question
from surrogate.kernel.splitting import split, value_at
from surrogate.kernel.terms import Term, X
from surrogate.kernel.writing import describe, formula

SYMBOLS = ("φ", "φ′", "φ″")


class Decision(NamedTuple):
    """Whether a property holds, or None where it does not apply, and why."""

    holds: bool | None
    reason: str
    witness: tuple[Point, ...] | None = None


def differentiate(term: Term, order: int) -> Term:
    return differentiate(derivative(term), order - 1) if order else term


def _limit_if_any(term: Term, point: Point, side: int) -> Point | None:
    try:
        return limit(term, point, side)
    except OscillatesError:
        return None


class Joint:
    """A point between two pieces. Pairs are (left, right); None is a limit that does not exist."""

    def __init__(self, before: Cell, at: Cell, after: Cell) -> None:
        self.at, self.point = at, at.sample
        self.sides = ((before.term, -1), (after.term, 1))

    @cached_property
    def limits(self) -> list[Point | None]:
        if not self.at.seam:
            return [self.at.value] * 2
        return [_limit_if_any(term, self.point, side) for term, side in self.sides]

    @cached_property
    def continuous(self) -> bool:
        return not self.at.seam or all(
            value is not None and compare(value, self.at.value) == 0 for value in self.limits
        )

    def rates(self, order: int, value: Term) -> list[Point | None]:
        """One-sided derivatives of φ⁽ᵒʳᵈᵉʳ⁾, which has the given value at the point."""
        rates: list[Point | None] = []
        for term, side in self.sides:
            term = differentiate(term, order)
            try:  # By the mean value theorem, a limit of the derivative is the derivative.
                if compare(limit(term, self.point, side), value) == 0:
                    rates.append(limit(derivative(term), self.point, side))
                    continue
            except UndecidedError:
                pass
            quotient = (term - value) * power(X - self.point, -1)
            rates.append(_limit_if_any(quotient, self.point, side))
        return rates

    @cached_property
    def slopes(self) -> list[Point | None]:
        """The one-sided derivatives at a point of continuity."""
        try:
            return [limit(derivative(term), self.point, side) for term, side in self.sides]
        except UndecidedError:
            return self.rates(0, self.at.value)

    @cached_property
    def differentiable(self) -> bool:
        return self.continuous and agree(self.slopes)


def agree(pair: Sequence[Point | None]) -> bool:
    """Whether two one-sided values are finite and equal."""
    left, right = pair
    return isinstance(left, Term) and isinstance(right, Term) and compare(left, right) == 0


class Analysis:
    """One formula, and the prover that answers questions about it."""

    def __init__(self, expr: Any, prover: Prover) -> None:
        self.expr, self.prover = expr, prover
        self._values: dict[Term, Term] = {}
        self._decisions: dict[object, Decision | UndecidedError] = {}

    @cached_property
    def _cells(self) -> list[Cell] | UndecidedError:
        try:
            return split(self.prover, self.expr)
        except UndecidedError as error:
            return UndecidedError(f"the formula could not be split into pieces, as {error}")

    @property
    def cells(self) -> list[Cell]:
        if isinstance(self._cells, UndecidedError):
            raise self._cells.with_traceback(None)
        return self._cells

    @property
    def pieces(self) -> list[Cell]:
        return self.cells[::2]

    @cached_property
    def joints(self) -> list[Joint]:
        return [Joint(*self.cells[i - 1 : i + 2]) for i in range(1, len(self.cells), 2)]

    def joint(self, point: Term) -> Joint:
        """Any point as a joint, even one within a piece."""
        before, at, after = (locate(self.cells, point, side) for side in (-1, 0, 1))
        return Joint(before, at.part(point, point), after)

    def decide(self, rule: Callable[[Analysis], Decision]) -> Decision:
        """Apply a property's rule once. One that gave up, or was stopped, is not tried again."""
        if rule not in self._decisions:
            self._decisions[rule] = UndecidedError(f"{rule.__name__} could not be decided in time")
            try:
                self._decisions[rule] = rule(self)
            except UndecidedError as error:
                self._decisions[rule] = error
        if isinstance(decision := self._decisions[rule], UndecidedError):
            raise decision.with_traceback(None)
        return decision

    def value(self, point: Term) -> Term:
        """φ at a point, worked out afresh from the formula as it was written."""
        if point not in self._values:
            self._values[point] = value_at(self.prover, self.expr, point)
        return self._values[point]

    def ends(self, order: int) -> Iterator[tuple[Term, Point, int]]:
        """A derivative on each piece, with each end of the piece and the side that it lies on."""
        for piece in self.pieces:
            term = differentiate(piece.term, order)
            yield term, piece.lo, 1
            yield term, piece.hi, -1

    def blow_up(
        self, order: int, directions: Sequence[int] = (1, -1), finite: bool = False
    ) -> tuple[Point, int, int] | None:
        """An end, its side and a direction in which a derivative is unbounded, if there is one.

        A piece is continuous, so it can only be unbounded near an end.
        """
        doubt = None
        for term, end, side in self.ends(order):
            for direction in () if finite and isinstance(end, float) else directions:
                try:
                    if escape(term, end, side, direction):
                        return end, side, direction
                except UndecidedError as error:
                    doubt = error
        if doubt:
            raise doubt
        return None

    def account(self, order: int, direction: int, cells: Sequence[Cell] = ()) -> str:
        """Says that a derivative has one sign on each piece, which has been proved."""
        pieces = [cell for cell in cells or self.cells if not cell.is_point]
        symbol, weak = SYMBOLS[order], "≥" if direction > 0 else "≤"
        if len(pieces) > 3:
            return f"{symbol} {weak} 0 on each of its {len(pieces)} pieces"
        clauses: dict[str, list[str]] = {}
        for piece in pieces:
            term = differentiate(piece.term, order)
            found = self.prover.known(Question("sign", term * direction, piece.lo, piece.hi))
            strict = not term.varies or (found and not found.zeros and found.signs[0])
            relation = f" {(weak, '>', '<')[direction if strict else 0]} 0" if term else ""
            written = formula(term)
            clause = f"{symbol} = {written}{relation}" if written else symbol + relation
            clauses.setdefault(clause, []).append(describe(piece.lo, piece.hi))
        text = ", ".join(f"{c} for {' and '.join(where)}" for c, where in clauses.items())
        return text.replace("for every m", "everywhere")
