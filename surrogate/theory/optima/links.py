"""Two ways back: from a score to a probability, and from excess φ-risk to excess 0/1 risk."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from surrogate.errors import SurrogateError
from surrogate.formulas.symbols import m
from surrogate.kernel.budget import UndecidedError
from surrogate.kernel.cells import Cell, by_sign, first_dip
from surrogate.kernel.functions import derivative, power, sign
from surrogate.kernel.limits import limit
from surrogate.kernel.points import INF, Point, point_sign
from surrogate.kernel.prover import Prover
from surrogate.kernel.terms import ONE, ZERO, Term, X
from surrogate.losses.loss import Loss
from surrogate.search.guide import search
from surrogate.theory.optima.families import risk_pencil
from surrogate.theory.optima.inversion import solutions, stays_within, vanishes
from surrogate.theory.optima.pencil import Part
from surrogate.theory.optima.tidying import equals, written
from surrogate.theory.report import check


@lru_cache(maxsize=256)
def link_cells(loss: Loss) -> list[Cell]:
    """η = φ′(−a)/(φ′(−a) + φ′(a)), and 1 or 0 where a is too high or too low for every η."""
    risk, verdict = risk_pencil(loss), check(loss)["recovers_probabilities"]
    if verdict.status == "unknown":
        raise UndecidedError(verdict.reason)
    if verdict.status != "proved":
        raise SurrogateError(
            f"The scores of {loss} do not give probabilities, because {verdict.reason}; "
            "use a loss whose scores do, such as logistic."
        )
    prover, cells = Prover(search), []
    for part in risk.parts[::2]:
        for piece in _link_pieces(prover, part):
            if cells:
                value = limit(piece.term, piece.lo, 1)
                assert isinstance(value, Term)  # It lies between 0 and 1.
                cells.append(Cell(piece.lo, piece.lo, value))
            cells.append(piece)
    return cells


def _link_pieces(prover: Prover, part: Part) -> Iterator[Cell]:
    """The risk has the slope A′ at η = 0 and A′ + B′ at η = 1. Is it level in between?"""
    for cell, at_zero in by_sign(prover, part.cell, derivative(part.base)):
        for piece, at_one in by_sign(prover, cell, derivative(part.base + part.rate)):
            if piece.is_point:
                continue
            if at_zero * at_one < 0:
                assert part.curve is not None
                yield Cell(piece.lo, piece.hi, part.curve)
            else:
                yield Cell(piece.lo, piece.hi, ONE if at_zero + at_one > 0 else ZERO)


class Bound(NamedTuple):
    """A term in ε that is at least ψ⁻¹(ε) for 0 ≤ ε ≤ `reach`. It comes from `floor` ≤ ψ."""

    term: Term
    reach: Point
    floor: Term | None = None


def risk_bound(psi: Sequence[Cell]) -> Bound | None:
    """The inverse of a calibrated ψ if it has a closed form, or else that of a line or parabola."""
    prover, first = Prover(search), psi[1].term
    if all(vanishes(cell.term - first) for cell in psi[1::2]) and (found := _inverse(prover, psi)):
        return found
    for degree in (1, 2):
        scale = limit(first * power(X, -degree), ZERO, 1)
        if isinstance(scale, Term) and point_sign(scale) > 0:
            floor = scale * X**degree
            if degree == 2 and first_dip(prover, [c._replace(term=c.term - floor) for c in psi]):
                return None  # With degree 1 there is nothing to check: ψ lies above its tangents.
            return Bound(power(X * power(scale, -1), Fraction(1, degree), ONE), INF, floor)
    return None


def _inverse(prover: Prover, psi: Sequence[Cell]) -> Bound | None:
    term, top = psi[1].term, psi[-1].value
    if sign(top) <= 0:
        return None
    levels, thetas = Cell(ZERO, top), Cell(ZERO, ONE)
    for inverse in solutions(term, X, levels.sample):
        with suppress(UndecidedError):
            if not stays_within(prover, inverse, levels, thetas):
                continue
            # Written forms keep √(1 − θ²) whole, which a term would split into nested roots.
            there_and_back = written(term, thetas).xreplace({m: written(inverse, levels)})
            if equals(there_and_back, X, levels):
                # A power of ε keeps rising, and so stays a bound, past ψ(1).
                return Bound(inverse, INF if len(term.parts) == 1 and term.polynomial else top)
    return None
