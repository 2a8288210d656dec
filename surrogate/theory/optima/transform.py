"""The ψ-transform: the convex envelope of ψ̃(θ) = H⁻(η) − H(η), where η = (1 + θ)/2.

H is the least conditional risk, and H⁻ the least over scores of the wrong sign. H is concave, so
ψ̃ is already convex if H⁻ is linear, as it is for every convex loss that is calibrated.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise

from flint import fmpq

from surrogate.errors import SurrogateError
from surrogate.kernel.analysis import differentiate
from surrogate.kernel.budget import UndecidedError
from surrogate.kernel.cells import Cell, first_dip, overlay
from surrogate.kernel.functions import derivative, substitute
from surrogate.kernel.limits import limit
from surrogate.kernel.points import INF, Point, compare
from surrogate.kernel.prover import Prover, require
from surrogate.kernel.terms import ONE, ZERO, Term, X, number
from surrogate.losses.loss import Loss
from surrogate.search.guide import search
from surrogate.theory.optima import hull
from surrogate.theory.optima.families import HALF, risk_pencil, tilted
from surrogate.theory.optima.regimes import Regime, regimes
from surrogate.theory.report import check

_ETA = (ONE + X) * HALF


def require_bounded(loss: Loss) -> None:
    verdict = check(loss)["bounded_below"]
    if verdict.status == "refuted":
        raise SurrogateError(
            f"The loss {loss} has no ψ-transform, because {verdict.reason}, so its least risk is "
            "−∞; use a loss that is bounded below."
        )


def _finite(value: Point | None) -> Term:
    require(value is not None, "the least risk has no closed form")
    require(isinstance(value, Term), "the risk has no finite infimum")
    assert isinstance(value, Term)
    return value


@lru_cache(maxsize=256)
def wrong_line(loss: Loss) -> Term | None:
    """H⁻ as a term in θ, if it is linear. Being concave, it is when three of its points line up."""
    wrong = risk_pencil(loss).wrong
    start, middle, end = (_finite(wrong.infimum(number(fmpq(k, 4)))) for k in (2, 3, 4))
    with suppress(UndecidedError):
        if compare(start + end, middle * 2) == 0:
            return start + (end - start) * X
    return None


def psi_at(loss: Loss, theta: Term) -> tuple[Term, Term]:
    """Bounds on ψ(θ) for 0 ≤ θ ≤ 1. They are equal if it was found exactly."""
    if not compare(theta, ZERO):
        return ZERO, ZERO
    risk, eta = risk_pencil(loss), substitute(_ETA, theta)
    line = wrong_line(loss)
    if line is None and compare(theta, ONE):
        low, high = hull.enclose(risk, risk.wrong, eta)
        return number(low), number(high)
    wrong = _finite(risk.wrong.infimum(eta)) if line is None else substitute(line, theta)
    value = wrong - _finite(risk.infimum(eta))
    return value, value


@lru_cache(maxsize=256)
def risk_regimes(loss: Loss) -> list[Regime]:
    """H and the Bayes minimisers, for all η."""
    return regimes(risk_pencil(loss), ZERO, ONE, [HALF])


def _in_theta(found: Sequence[Regime]) -> list[Cell]:
    """The values for η ≥ 1/2, as cells of θ = 2η − 1."""
    cells = []
    for cell, value, _ in (regime for regime in found if compare(regime.cell.lo, HALF) >= 0):
        lo, hi = (_finite(end) * 2 - ONE for end in (cell.lo, cell.hi))
        if cell.is_point:
            cells.append(Cell(lo, lo, substitute(_finite(value), cell.sample)))
        else:
            cells.append(Cell(lo, hi, substitute(_finite(value), _ETA, Cell(lo, hi).sample)))
    return cells


@lru_cache(maxsize=256)
def psi_cells(loss: Loss) -> list[Cell]:
    """ψ on [0, 1] in closed form. Where ψ̃ is not convex, it is conjugated twice."""
    least = _in_theta(risk_regimes(loss))
    if (line := wrong_line(loss)) is not None:
        return [cell._replace(term=line - cell.term) for cell in least]
    wrong = _in_theta(regimes(risk_pencil(loss).wrong, HALF, ONE))
    tilde = [a._replace(term=a.term - b.term) for a, b in overlay(wrong, least)]
    if _is_convex(tilde):
        return tilde
    dual = _negated(regimes(tilted(tilde, convex=False), -INF, INF))
    return _negated(regimes(tilted(dual, convex=True), ZERO, ONE))


def _is_convex(cells: Sequence[Cell]) -> bool:
    """Whether a continuous function on a closed interval is convex."""
    pieces = cells[1::2]
    for before, after in pairwise(pieces):
        left = limit(derivative(before.term), before.hi, -1)
        if compare(left, limit(derivative(after.term), after.lo, 1)) > 0:
            return False
    bends = [piece._replace(term=differentiate(piece.term, 2)) for piece in pieces]
    return not first_dip(Prover(search), bends)


def _negated(found: Sequence[Regime]) -> list[Cell]:
    return [regime.cell._replace(term=-_finite(regime.value)) for regime in found]
