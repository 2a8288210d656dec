"""The proximal map of a convex loss, with the step left as a symbol.

a = prox(v) exactly when v ∈ a + step·∂φ(a). So a joint is the answer for a closed range of v, and
between two such ranges a solves a + step·φ′(a) = v on one piece. That is solved by formula when φ′
is linear, quadratic, or a line plus one exponential.
"""

from typing import Any, NamedTuple

import sympy

from surrogate.formulas.symbols import m
from surrogate.kernel.cells import Cell
from surrogate.kernel.functions import derivative, log, sign, sign_at
from surrogate.kernel.limits import limit
from surrogate.kernel.points import compare
from surrogate.kernel.terms import ZERO, Term, total
from surrogate.losses.loss import Loss
from surrogate.theory.optima.cases import SCORE
from surrogate.theory.optima.families import cells_of
from surrogate.theory.optima.tidying import written, written_constant


class Row(NamedTuple):
    """The proximal point, or the equation that it solves in a cell, for v up to an end."""

    point: Any
    cell: Cell
    end: Any
    closed: bool


def convex_prox(loss: Loss, v: Any, step: Any) -> list[Row]:
    cells = cells_of(loss)
    rows: list[Row] = []
    for piece, following in zip(cells[::2], [*cells[2::2], None], strict=True):
        point = _solve(derivative(piece.term), piece, v, step)
        if following is None:
            return [*rows, Row(point, piece, sympy.oo, False)]
        joint = written_constant(piece.hi)
        left = limit(derivative(piece.term), piece.hi, -1)
        right = limit(derivative(following.term), piece.hi, 1)
        kink = bool(compare(left, right))
        rows.append(Row(point, piece, joint + step * written_constant(left), not kink))
        if kink:
            rows.append(Row(joint, piece, joint + step * written_constant(right), True))
    raise AssertionError("a loss has at least one piece")


def _solve(slope: Term, piece: Cell, v: Any, step: Any) -> Any:
    straight = total(s for s in slope.summands() if s.polynomial)
    rest = slope - straight
    c0, c1, c2, *higher = *(straight.polynomial or [ZERO]), ZERO, ZERO
    gap, rate = v - step * written_constant(c0), 1 + step * written_constant(c1)
    if not any(higher) and not rest:
        if not c2:
            return gap / rate
        # Of the two roots, the one at which a + step·φ′(a) rises.
        bend = step * written_constant(c2)
        return (sympy.sqrt(sympy.expand(rate**2 + 4 * bend * gap)) - rate) / (2 * bend)
    if not any(higher) and not c2 and len(rest.parts) == 1 and sign(c1) >= 0:
        line = log(rest).polynomial or ()
        if len(line) == 2 and sign_at(rest * line[1], ZERO) > 0:
            k, size = written_constant(line[1]), written_constant(limit(rest, ZERO, 1))
            free = gap / rate
            return free - sympy.LambertW(step * size * k / rate * sympy.exp(k * free)) / k
    pull = written(slope, piece).xreplace({m: SCORE})
    return sympy.Eq(SCORE + step * pull, v, evaluate=False)
