"""Two ways back: from a score to a probability, and from excess φ-risk to excess 0/1 risk."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from flint import fmpq

from surrogate.errors import SurrogateError
from surrogate.formulas.symbols import m
from surrogate.kernel.budget import UndecidedError
from surrogate.kernel.cells import Cell, by_sign, first_dip, locate
from surrogate.kernel.functions import derivative, power, sign, sign_at
from surrogate.kernel.limits import limit
from surrogate.kernel.points import INF, Point, compare, point_sign, to_float
from surrogate.kernel.prover import Prover, require
from surrogate.kernel.terms import ONE, ZERO, Term, X
from surrogate.kernel.writing import show
from surrogate.losses.loss import Loss
from surrogate.search.guide import search
from surrogate.theory.optima.families import risk_parts, risk_pencil
from surrogate.theory.optima.inversion import quotient, solutions, stays_within, vanishes
from surrogate.theory.optima.pencil import Part
from surrogate.theory.optima.regimes import Regime
from surrogate.theory.optima.tidying import equals, written
from surrogate.theory.optima.transform import risk_regimes
from surrogate.theory.report import check


def recovers_probabilities(loss: Loss) -> tuple[bool, str]:
    """Whether each η in (0, 1) has a Bayes minimiser and no two share one, and why.

    What `check` leaves open is read off the minimisers. The risk is linear in η and H is concave,
    so a score that is optimal at two values of η stays put over the whole range between them.
    """
    verdict = check(loss)["recovers_probabilities"]
    if verdict.status != "unknown":
        return verdict.status == "proved", verdict.reason
    for cell, _, places in _inner_regimes(loss):
        if not places:
            return False, f"at η = {show(cell.sample)} no score has the least risk"
        fixed = [p for p in places if not (isinstance(p.lo, Term) and p.lo.varies)]
        if fixed and not cell.is_point:
            score, etas = Cell(*fixed[0][:2]).sample, f"{show(cell.lo)} < η < {show(cell.hi)}"
            return False, f"the score {show(score)} is optimal for all {etas}"
    return True, "an optimal score exists for each η in (0, 1), and none serves for two"


def _inner_regimes(loss: Loss) -> list[Regime]:
    return risk_regimes(loss)[1:-1]


@lru_cache(maxsize=256)
def link_cells(loss: Loss) -> list[Cell]:
    """η = φ′(−a)/(φ′(−a) + φ′(a)), or if that is no probability, 1 or 0 as a favours a label."""
    parts, (recovers, reason) = risk_parts(loss), recovers_probabilities(loss)
    if not recovers:
        raise SurrogateError(
            f"The scores of {loss} do not give probabilities, because {reason}; "
            "use a loss whose scores do, such as logistic."
        )
    prover = Prover(search)
    cells: list[Cell] = []
    for piece in (piece for part in parts[::2] for piece in _link_pieces(prover, part)):
        if cells:
            value = limit(piece.term, piece.lo, 1)
            assert isinstance(value, Term)  # It lies between 0 and 1.
            cells.append(Cell(piece.lo, piece.lo, value))
        cells.append(piece)
    if check(loss)["recovers_probabilities"].status == "unknown":
        _require_fit(loss, cells)
    return cells


def _require_fit(loss: Loss, cells: Sequence[Cell]) -> None:
    """A kink or a flat stretch may be optimal at a single η. The link must give that η too."""
    for eta in (regime.cell.sample for regime in _inner_regimes(loss) if regime.cell.is_point):
        for site in risk_pencil(loss).optimum(eta).sites:
            if not site.side:
                a = Cell(site.lo, site.hi).sample
                require(not compare(locate(cells, a).part(a, a).value, eta), "slopes do not fix η")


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
                favour = -sign_at(part.rate, piece.sample) or sign(piece.sample)
                yield Cell(piece.lo, piece.hi, ONE if favour > 0 else ZERO)


class Bound(NamedTuple):
    """At least ψ⁻¹(ε), for 0 ≤ ε ≤ `reach`. With a `floor` (c, k), it inverts c·θᵏ ≤ ψ(θ)."""

    term: Term
    reach: Point
    floor: tuple[Term, int] | None = None


def risk_bound(psi: Sequence[Cell]) -> Bound | None:
    """The inverse of a calibrated ψ if it has a closed form, or else that of a line or parabola."""
    prover, first = Prover(search), psi[1].term
    if all(vanishes(cell.term - first) for cell in psi[1::2]) and (found := _inverse(prover, psi)):
        return found
    for degree in (1, 2):
        start = limit(first * power(X, -degree), ZERO, 1)
        if isinstance(start, Term) and point_sign(start) > 0:
            lower = min(start, psi[-1].value, key=to_float)
            for scale in dict.fromkeys((start, lower, lower * fmpq(3, 4), lower * fmpq(1, 2))):
                gaps = [cell._replace(term=cell.term - scale * X**degree) for cell in psi]
                if degree == 1 or not first_dip(prover, gaps):  # ψ lies above its tangents.
                    inverse = power(X * power(scale, -1), Fraction(1, degree), ONE)
                    return Bound(inverse, INF, (scale, degree))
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
                powers = quotient(term, ONE).polynomial or ()
                return Bound(inverse, INF if sum(map(bool, powers)) == 1 else top)
    return None
