"""Whether a loss is classification-calibrated. docs/proofs.md proves each rule used here.

Take η > 1/2 and a score b ≥ 0. Write P = φ(b), N = φ(−b), T = N + P, G = N − P and θ = 2η − 1.
Twice the conditional risk is T − θG at the score b, which has the right sign, and T + θG at −b.
"""

from collections.abc import Callable, Iterator, Sequence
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
    mirror,
    overlay,
    restrict,
)
from surrogate.kernel.charts import chart
from surrogate.kernel.functions import power, sign
from surrogate.kernel.limits import limit
from surrogate.kernel.points import INF, Low, Point, between, compare, finite, lowest, point_sign
from surrogate.kernel.properties import bounded_below, convex, nonincreasing
from surrogate.kernel.prover import Prover, require
from surrogate.kernel.terms import ONE, ZERO, Term, X, number, read_number
from surrogate.kernel.writing import show

HALF = number(Fraction(1, 2))
NEAR = number(8)


class Fold(NamedTuple):
    """A cell of scores b ≥ 0, with T and G on it."""

    cell: Cell
    total: Term
    gap: Term


Signed = Sequence[tuple[Fold, int]]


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
    if _is_proved(loss, convex):
        return _of_convex(loss)
    with suppress(UndecidedError):
        origin = loss.joint(ZERO)
        slope = origin.slopes[0] if origin.differentiable else None
        if slope is not None and point_sign(slope) < 0 and _is_proved(loss, nonincreasing):
            return Decision(True, f"φ never rises, and φ′(0) = {show(slope)} < 0")
    return _of_any(loss)


def _is_proved(loss: Analysis, rule: Callable[[Analysis], Decision]) -> bool:
    with suppress(UndecidedError):
        return bool(loss.decide(rule).holds)
    return False


def _of_convex(loss: Analysis) -> Decision:
    """Calibrated exactly when φ′(0) exists and is negative (Bartlett, Jordan and McAuliffe)."""
    left, right = (finite(slope, "φ has no slope at 0") for slope in loss.joint(ZERO).slopes)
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
    for reach in (None, NEAR):
        with suppress(UndecidedError):
            if found := _by_gap(loss, folds, reach):
                return found
            break
    return prover.settle(Calibration("tie", loss, folds), {"eta": _tie})


def _cut(prover: Prover, folds: Sequence[Fold], by: Callable[[Fold], Term]) -> Signed:
    return [
        (f._replace(cell=c), found) for f in folds for c, found in by_sign(prover, f.cell, by(f))
    ]


def _by_gap(loss: Analysis, folds: list[Fold], reach: Term | None) -> Decision | None:
    """Scores past the reach are set aside with the misleading ones, whatever G is there."""
    prover, far, scores = loss.prover, [], "b > 0"
    if reach:
        places = _cut(prover, folds, lambda _: X - reach)
        folds, far = [f for f, s in places if s < 0], [f for f, s in places if s >= 0]
        scores = f"b < {show(reach)}"
    signed = _cut(prover, folds, lambda f: f.gap)
    if not far and all(found <= 0 for _, found in signed):
        wrong = "φ(−b) ≤ φ(b) for every b > 0, so at η = 1 no score beats the wrong ones"
        return Decision(False, wrong, (ONE,))
    if not (reason := _right_side_wins(prover, [pair for pair in signed if pair[1] >= 0])):
        return None
    if not (aside := [f for f, found in signed if found < 0] + far):
        return Decision(True, f"φ(−b) ≥ φ(b) for every b > 0, and {reason}")
    prover.settle(Calibration(f"cover for {scores}", loss, aside), {"cover": _cover})
    return Decision(True, f"only the scores {scores} with φ(−b) ≥ φ(b) matter, and {reason}")


def _ends(cell: Cell) -> list[tuple[Point, int]]:
    return [] if cell.is_point else [(cell.lo, 1), (cell.hi, -1)]


def _ties(prover: Prover, signed: Signed) -> Iterator[Low]:
    """T wherever G is zero or may tend to zero. Counting too many ties only makes it harder."""
    for (cell, total, gap), found in signed:
        if found == 0:
            yield least(prover, [cell._replace(term=total)])
            continue
        for end, side in _ends(cell):
            with suppress(UndecidedError):
                if point_sign(limit(gap, end, side)):
                    continue
            try:
                yield Low(limit(total, end, side), end, side)
            except UndecidedError:
                yield least(prover, [cell._replace(term=total)])


def _right_side_wins(prover: Prover, signed: Signed) -> str | None:
    """Why, where G ≥ 0, T − θG goes below the least T at a tie for every θ > 0. None if not."""
    level = finite(lowest(_ties(prover, signed)).value, "the risk is unbounded")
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


def _refute(prover: Prover, goal: Calibration, eta: Term, level: Term, how: str) -> Decision:
    """Wrong scores reach a level of risk that no positive score goes below."""
    require(compare(HALF, eta) < 0 <= compare(ONE, eta), "η is not in (1/2, 1]")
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
    level = finite(least(prover, risk(goal.folds, ONE - eta * 2)).value, "the risk is unbounded")
    return _refute(prover, goal, eta, level, f"scores a ≤ 0 bring the risk down to {show(level)}")


def _cover(prover: Prover, goal: Calibration, ranges: Sequence[Sequence[str]]) -> None:
    """On each range of θ, one score beats the wrong side of every score that was set aside.

    A range is (its upper end, that score, a margin). The score's risk is linear in θ and the
    others' infimum is concave, so it is enough to compare them at the two ends.
    """
    loss, start = goal.loss, ZERO
    for stop, score, margin in (map(read_number, entry) for entry in ranges):
        require(compare(start, stop) < 0 < sign(margin), "a range or a margin is empty")
        for theta in (start, stop):
            level = _risk_at(loss, (ONE + theta) * HALF, score) + (margin if theta else ZERO)
            require(not first_dip(prover, risk(goal.folds, -theta), level), "a wrong score wins")
        start = stop
    require(start == ONE, "the ranges do not reach θ = 1")
