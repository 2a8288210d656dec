"""Whether a loss is classification-calibrated. docs/proofs.md proves each rule used here.

Take η > 1/2 and a score b ≥ 0. Write P = φ(b), N = φ(−b), T = N + P, G = N − P and θ = 2η − 1.
Twice the conditional risk is T − θG at the score b, which has the right sign, and T + θG at −b.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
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
    """A goal about the scores that G ≥ 0 favours and those that G < 0 misleads about."""

    text: str
    favoured: list[Fold]
    misleading: list[Fold]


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
    favoured: list[Fold] = []
    misleading: list[Fold] = []

    def refute() -> Decision:
        return prover.settle(Calibration("a tie of the infima", folds, []), {"eta": _tie})

    try:
        signed = [(f._replace(cell=c), s) for f in folds for c, s in by_sign(prover, f.cell, f.gap)]
        for part, found in signed:
            (favoured if found >= 0 else misleading).append(part)
        reason = _right_side_wins(prover, [(f, found) for f, found in signed if found >= 0])
    except UndecidedError:
        return refute()
    if reason is None:
        return refute()
    if not misleading:
        return Decision(True, f"φ(−b) ≥ φ(b) for every b > 0, and {reason}")
    try:
        return refute()
    except UndecidedError:
        goal = Calibration("no misleading score is optimal", favoured, misleading)
        prover.settle(goal, {"cover": _cover})
    return Decision(True, f"no score with φ(−b) < φ(b) is ever optimal, and {reason}")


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
            if point_sign(limit(excess, end, side)) == 0:
                if point_sign(limit(excess * power(gap, -1), end, side)) == 0:
                    return (
                        f"as b → {show(end)}, φ(b) + φ(−b) nears its infimum "
                        "faster than φ(−b) − φ(b) shrinks"
                    )
    return None


def _tie(prover: Prover, goal: Calibration, eta: str) -> Decision:
    """At this η, no score of the right sign has a risk below the infimum over the others."""
    theta = read_number(eta) * 2 - ONE
    require(sign(theta) > 0 <= compare(ONE, theta), "η is not in (1/2, 1]")
    level = least(prover, risk(goal.favoured, -theta)).value
    require(isinstance(level, Term), "the risk is unbounded")
    assert isinstance(level, Term)
    require(not first_dip(prover, risk(goal.favoured, theta), level), "a right score is better")
    point = read_number(eta)
    reason = f"at η = {show(point)} the risk has the infimum {show(level)} over scores a ≤ 0"
    return Decision(False, f"{reason}, and no positive score does better", (point,))


def _cover(prover: Prover, goal: Calibration, cuts: Sequence[str]) -> None:
    """On each range of θ one favoured score beats every misleading one, at both ends.

    The first risk is linear in θ and the second is concave, so it does in between too.
    """
    thetas = [ZERO, *(read_number(cut) for cut in cuts), ONE]
    for start, stop in pairwise(thetas):
        require(compare(start, stop) < 0, "the cuts do not increase")
        middle = (start + stop) * HALF
        lows = [least(prover, [cell]) for cell in risk(goal.favoured, middle)]
        best = lowest(lows)
        for theta in (start, stop):
            (cell,) = risk([goal.favoured[lows.index(best)]], theta)
            rival = least(prover, risk(goal.misleading, -theta)).value
            order = compare(rival, limit(cell.term, best.point, best.side or 1))
            require(order > 0 or (order == 0 and not theta), "a misleading score may be optimal")
