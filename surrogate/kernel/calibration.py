"""Whether a loss is classification-calibrated. docs/proofs.md proves each rule used here.

Take η > 1/2 and a score b ≥ 0. Write P = φ(b), N = φ(−b), T = N + P, G = N − P and θ = 2η − 1.
Twice the conditional risk is T − θG at the score b, which has the right sign, and T + θG at −b.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from surrogate.kernel.analysis import Analysis, Decision
from surrogate.kernel.budget import UndecidedError
from surrogate.kernel.cells import (
    Cell,
    by_sign,
    first_dip,
    least,
    locate,
    mirror,
    overlay,
    restrict,
)
from surrogate.kernel.charts import chart
from surrogate.kernel.extremes import Low, lowest
from surrogate.kernel.functions import derivative, power, sign
from surrogate.kernel.limits import limit
from surrogate.kernel.points import INF, Point, between, compare, point_sign
from surrogate.kernel.properties import bounded_below, convex
from surrogate.kernel.prover import Prover, require
from surrogate.kernel.terms import ONE, ZERO, Term, number, read_number
from surrogate.kernel.writing import show

HALF = number(Fraction(1, 2))


class Fold(NamedTuple):
    """A cell of scores b ≥ 0, with T and G on it."""

    cell: Cell
    total: Term
    gap: Term


class Calibration(NamedTuple):
    """A goal about the conditional risk: "wrong score", "tie" or "cover"."""

    text: str
    loss: Analysis
    folds: list[Fold]


def fold(loss: Analysis) -> list[Fold]:
    origin = Cell(ZERO, ZERO, loss.value(ZERO), seam=True)
    right = [origin, *restrict(loss.cells, ZERO, INF)]
    left = [origin, *mirror(restrict(loss.cells, -INF, ZERO))]
    return [
        Fold(p._replace(seam=p.seam or n.seam), n.term + p.term, n.term - p.term)
        for p, n in overlay(right, left)
    ]


def risk(folds: Sequence[Fold], theta: Term) -> list[Cell]:
    """The conditional risk (T − θG)/2. A negative θ gives it for the scores of the wrong sign."""
    return [f.cell._replace(term=(f.total - theta * f.gap) * HALF) for f in folds]


def calibrated(loss: Analysis) -> Decision:
    if not (found := loss.decide(bounded_below)).holds:
        return Decision(None, f"{found.reason}, so the risk has no finite infimum")
    try:
        is_convex = loss.decide(convex).holds
    except UndecidedError:
        is_convex = False
    return _of_convex(loss) if is_convex else _of_any(loss)


def _of_convex(loss: Analysis) -> Decision:
    """Calibrated exactly when φ′(0) exists and is negative (Bartlett, Jordan and McAuliffe)."""
    left, right = (limit(derivative(locate(loss.cells, ZERO, s).term), ZERO, s) for s in (-1, 1))
    assert isinstance(left, Term) and isinstance(right, Term)  # noqa: PT018
    if sign(right) >= 0:
        reason = f"φ is convex and its slope just past 0 is {show(right)}, not negative"
        return Decision(False, f"{reason}, so at η = 1 no score beats the wrong ones", (ONE,))
    if compare(left, right) == 0:
        return Decision(True, f"φ is convex, and φ′(0) = {show(right)} < 0")
    eta = between(HALF, left * power(left + right, -1))
    require(sign(eta * right - (ONE - eta) * left) >= 0, "the score 0 is not optimal")
    reason = f"φ is convex with a kink at 0 (slopes {show(left)} and {show(right)})"
    return Decision(False, f"{reason}, so at η = {show(eta)} the score 0 is optimal", (eta,))


def _of_any(loss: Analysis) -> Decision:
    prover, folds = loss.prover, fold(loss)
    with suppress(UndecidedError):
        return prover.settle(Calibration("wrong score", loss, folds), {"eta": _wrong_score})
    with suppress(UndecidedError):
        signed = [(f._replace(cell=c), s) for f in folds for c, s in by_sign(prover, f.cell, f.gap)]
        if reason := _right_side_wins(prover, [(f, found) for f, found in signed if found >= 0]):
            misleading = [f for f, found in signed if found < 0]
            if not misleading:
                return Decision(True, f"φ(−b) ≥ φ(b) for every b > 0, and {reason}")
            prover.settle(Calibration("cover", loss, misleading), {"cover": _cover})
            return Decision(True, f"no score b > 0 with φ(−b) < φ(b) matters, and {reason}")
    return prover.settle(Calibration("tie", loss, folds), {"eta": _tie})


def _ends(cell: Cell) -> list[tuple[Point, int]]:
    return [] if cell.is_point else [(cell.lo, 1), (cell.hi, -1)]


def _ties(prover: Prover, signed: Sequence[tuple[Fold, int]]) -> Iterator[Low]:
    """T wherever G is zero or tends to zero."""
    for (cell, total, gap), found in signed:
        if found == 0:
            yield least(prover, [cell._replace(term=total)])
            continue
        for end, side in _ends(cell):
            try:
                closes = point_sign(limit(gap, end, side)) == 0
            except UndecidedError:
                require(limit(total, end, side) == INF, "a gap between the two sides has no limit")
                continue
            if closes:
                yield Low(limit(total, end, side), end, side)


def _right_side_wins(prover: Prover, signed: Sequence[tuple[Fold, int]]) -> str | None:
    """Why, where G ≥ 0, T − θG goes below the least T at a tie for every θ > 0. None if not."""
    level = lowest(_ties(prover, signed)).value
    assert isinstance(level, Term)  # The score 0 is a tie.
    strict = [f for f, found in signed if found > 0]
    if first_dip(prover, [f.cell._replace(term=f.total) for f in strict], level):
        return "φ(b) + φ(−b) is lowest away from the scores where the two are equal"
    for cell, total, gap in strict:
        excess = total - level
        if cell.is_point:
            touches = sign(cell._replace(term=excess).value) == 0
        else:
            found = chart(prover, excess, cell.lo, cell.hi)
            touches = bool(found.zeros) or found.signs == (0,)
        if touches:
            return "φ(b) + φ(−b) is lowest at a score with φ(b) < φ(−b)"
        for end, side in _ends(cell):
            if all(point_sign(limit(t, end, side)) == 0 for t in (excess, excess * power(gap, -1))):
                return (
                    f"as b → {show(end)}, φ(b) + φ(−b) nears its infimum "
                    "by a distance that is negligible beside φ(−b) − φ(b)"
                )
    return None


def _risk_at(loss: Analysis, eta: Term, score: Term) -> Term:
    return eta * loss.value(score) + (ONE - eta) * loss.value(-score)


def _refute(prover: Prover, goal: Calibration, eta: Term, level: Point, how: str) -> Decision:
    """Wrong scores reach a level of risk that no positive score goes below."""
    require(compare(HALF, eta) < 0 <= compare(ONE, eta), "η is not in (1/2, 1]")
    assert isinstance(level, Term)
    better = first_dip(prover, risk(goal.folds, eta * 2 - ONE), level)
    require(not better, "no η was found at which a wrong score is as good as the right ones")
    return Decision(False, f"at η = {show(eta)} {how}, and no positive score does better", (eta,))


def _wrong_score(prover: Prover, goal: Calibration, at: str, size: str) -> Decision:
    eta, score = read_number(at), -read_number(size)
    require(sign(score) <= 0, "the score has the right sign")
    level = _risk_at(goal.loss, eta, score)
    return _refute(prover, goal, eta, level, f"the score {show(score)} has the risk {show(level)}")


def _tie(prover: Prover, goal: Calibration, at: str) -> Decision:
    eta = read_number(at)
    level = least(prover, risk(goal.folds, ONE - eta * 2)).value
    return _refute(prover, goal, eta, level, f"scores a ≤ 0 bring the risk down to {show(level)}")


def _cover(prover: Prover, goal: Calibration, ranges: Sequence[Sequence[str]]) -> None:
    """On each range of θ, one score with G ≥ 0 beats the wrong side of every misleading one.

    A range is (its upper end, that score, a margin). The score's risk is linear in θ and the
    others' infimum is concave, so it is enough to compare them at the two ends.
    """
    loss, start = goal.loss, ZERO
    for stop, score, margin in (map(read_number, entry) for entry in ranges):
        require(compare(start, stop) < 0 < sign(margin), "a range or a margin is empty")
        favoured = sign(score) >= 0 and compare(loss.value(-score), loss.value(score)) >= 0
        require(favoured, "a score is misleading itself")
        for theta in (start, stop):
            level = _risk_at(loss, (ONE + theta) * HALF, score) + (margin if theta else ZERO)
            require(not first_dip(prover, risk(goal.folds, -theta), level), "a wrong score wins")
        start = stop
    require(start == ONE, "the ranges do not reach θ = 1")
