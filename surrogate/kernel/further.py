"""The properties that a report gives on request."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from surrogate.kernel.analysis import Analysis, Decision, agree, differentiate
from surrogate.kernel.calibration import fold, risk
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
from surrogate.kernel.extremes import infimum
from surrogate.kernel.functions import derivative, power, sign
from surrogate.kernel.limits import limit
from surrogate.kernel.points import INF, Point, between, compare, finite, lowest, point_sign
from surrogate.kernel.properties import (
    bounded_below,
    continuous,
    convex,
    differentiable,
    escapes,
    told,
)
from surrogate.kernel.prover import Prover, require
from surrogate.kernel.terms import ONE, ZERO, Term, read_number
from surrogate.kernel.waves import has_waves
from surrogate.kernel.writing import show, value_of


class About(NamedTuple):
    """A goal about a whole loss, which its steps settle by naming a number or two."""

    text: str
    loss: Analysis


def strongly_convex(loss: Analysis) -> Decision:
    """Convex, with φ″ ≥ μ > 0 on every piece. The greatest such μ is the modulus."""
    if not (found := loss.decide(convex)).holds:
        return found._replace(reason=f"it is not convex: {found.reason}")
    for term, end, side in loss.ends(2):
        settles = isinstance(end, float) and not has_waves(term)
        if settles and point_sign(limit(term, end, side)) == 0:
            return Decision(False, f"φ″ → 0 as m → {show(end)}", (end,))
    low = lowest(infimum(loss.prover, differentiate(p.term, 2), p.lo, p.hi) for p in loss.pieces)
    if point_sign(low.value) == 0:
        return Decision(False, f"φ″ has the infimum 0, at m = {show(low.point)}", (low.point,))
    return Decision(True, f"φ is convex, and φ″ has the infimum {show(low.value)} > 0")


def twice_differentiable(loss: Analysis) -> Decision:
    if not (found := loss.decide(differentiable)).holds:
        return found._replace(reason=f"it is not differentiable: {found.reason}")
    for joint in loss.joints:
        slope = joint.slopes[0]
        assert isinstance(slope, Term)
        if not agree(rates := joint.rates(1, slope)):
            left, right = map(told, rates)
            reason = (
                f"at m = {show(joint.point)}, φ″ from the left {left} and from the right {right}"
            )
            return Decision(False, reason, (joint.point,))
    return Decision(True, "its pieces are analytic, and φ′ and φ″ agree at every joint")


def locally_lipschitz(loss: Analysis) -> Decision:
    if not (found := loss.decide(continuous)).holds:
        return found._replace(reason=f"it is not continuous: {found.reason}")
    if fault := loss.blow_up(1, finite=True):
        return escapes(1, *fault)
    return Decision(True, "φ is continuous, and φ′ is bounded near every point")


def attains_minimum(loss: Analysis) -> Decision:
    if not (found := loss.decide(bounded_below)).holds:
        return found
    value, point, side = least(loss.prover, loss.cells)
    if side:
        return Decision(False, f"φ only nears its infimum {show(value)}, as m → {show(point)}")
    return Decision(True, f"{value_of(point)} = {show(value)} is its least value", (point,))


def symmetric(loss: Analysis) -> Decision:
    """φ(m) + φ(−m) is constant, the condition for tolerating symmetric label noise."""
    level = loss.value(ZERO) * 2
    for cell, total, _ in fold(loss):
        for direction in (1, -1):
            excess = cell._replace(term=(total - level) * direction, seam=True)
            if place := first_dip(loss.prover, [excess]):
                point = Cell(*place).sample
                value = loss.value(point) + loss.value(-point)
                require(compare(value, level), "the two sums are equal")
                reason = f"φ(m) + φ(−m) is {show(level)} at 0 but {show(value)} at {show(point)}"
                return Decision(False, reason, (ZERO, point))
    return Decision(True, f"φ(m) + φ(−m) = {show(level)} for every m")


def _tails(loss: Analysis) -> list[list[Cell]]:
    """φ(b) and φ(−b) for b > 0."""
    return [restrict(loss.cells, ZERO, INF), mirror(restrict(loss.cells, -INF, ZERO))]


def clippable(loss: Analysis) -> Decision:
    """For some M > 0, clipping a score to [−M, M] never raises the loss."""
    for tail, name in zip(_tails(loss), ("φ(b)", "φ(−b)"), strict=True):
        low = least(loss.prover, tail)
        if low.side and low.point == INF and _only_at_infinity(loss, tail, low.value):
            return Decision(False, f"{name} only nears its infimum as b → ∞, so any clip raises it")
    return loss.prover.settle(About("a level to clip at", loss), {"clip": _clip})


def _only_at_infinity(loss: Analysis, tail: Sequence[Cell], floor: Point) -> bool:
    return isinstance(floor, float) or all(
        found > 0 for cell in tail for _, found in by_sign(loss.prover, cell, cell.term - floor)
    )


def clip_candidates(loss: Analysis) -> list[Term]:
    """The joints and turning points, folded onto b > 0."""
    points: list[Term] = []
    for cell in (cell for tail in _tails(loss) for cell in tail):
        points.append(cell.sample)
        if not cell.is_point:
            zeros = chart(loss.prover, derivative(cell.term), cell.lo, cell.hi).zeros
            points += [*zeros, *(between(zero, INF) for zero in zeros[-1:])]
    return points


def _clip(prover: Prover, goal: About, at: str | int) -> Decision:
    loss = goal.loss
    level = clip_candidates(loss)[at] if isinstance(at, int) else read_number(at)
    require(sign(level) > 0, "the clipping level is not positive")
    for tail, point in zip(_tails(loss), (level, -level), strict=True):
        beyond = restrict(tail, level, INF)
        require(not first_dip(prover, beyond, loss.value(point)), "no harmless level was found")
    reason = f"clipping scores to [−M, M] with M = {show(level)} never raises the loss"
    return Decision(True, reason, (level,))


def recovers_probabilities(loss: Analysis) -> Decision:
    """Every η in (0, 1) has a Bayes minimiser, and no score is one for two values of η."""
    if not (found := loss.decide(bounded_below)).holds:
        return Decision(None, f"{found.reason}, so the risk has no finite infimum")
    return loss.prover.settle(About("whether scores give probabilities", loss), _LINK_RULES)


def _risk(loss: Analysis, eta: str) -> tuple[list[Cell], list[Cell]]:
    """The conditional risk at the scores b and −b, for b ≥ 0."""
    require(
        compare(ZERO, read_number(eta)) < 0 < compare(ONE, read_number(eta)), "η is not in (0, 1)"
    )
    folds, theta = fold(loss), read_number(eta) * 2 - ONE
    return risk(folds, theta), risk(folds, -theta)


def _unattained(prover: Prover, goal: About, eta: str) -> Decision:
    right, wrong = _risk(goal.loss, eta)
    require(least(prover, right + wrong).side, "no rule shows whether every η has its own score")
    point = read_number(eta)
    return Decision(False, f"at η = {show(point)} no score has the least risk", (point,))


def _shared(prover: Prover, goal: About, first: str, second: str) -> Decision:
    etas = read_number(first), read_number(second)
    require(compare(*etas) < 0, "the two values of η do not increase")
    lows = [least(prover, cells) for cells in _risk(goal.loss, first)]
    low = lowest(lows)
    require(low.side == 0, "no rule shows whether the least risk is attained")
    assert isinstance(low.point, Term)
    score = low.point if low is lows[0] else -low.point
    level = etas[1] * goal.loss.value(score) + (ONE - etas[1]) * goal.loss.value(-score)
    right, wrong = _risk(goal.loss, second)
    require(
        not first_dip(prover, right + wrong, level),
        "no rule shows whether some score is optimal for two η",
    )
    both = f"η = {show(etas[0])} and η = {show(etas[1])}"
    return Decision(False, f"the score {show(score)} is optimal for both {both}", etas)


def _link(prover: Prover, goal: About) -> Decision:
    """An optimal score a has ηφ′(a) = (1 − η)φ′(−a), which fixes η unless both slopes vanish.

    A kink at which the slope falls is never optimal, nor is a score that 0 beats for both labels.
    """
    loss = goal.loss
    right, left = _tails(loss)
    slope = _slope_sign(right, ZERO, 1)
    require(slope, "φ′(0) is zero")
    if slope > 0:  # The mirror image of φ has the same minimisers, mirrored.
        right, left = left, right
    reach: Point = INF
    if loss.decide(convex).holds:  # Then no score past the first minimiser of φ is optimal.
        flat = [c for cell in right for c, s in _slope_signs(loss, cell) if s >= 0]
        reach = flat[0].lo if flat else INF
        require(point_sign(reach) > 0, "φ does not fall past 0")
        if isinstance(reach, Term):
            require(not _slope_sign(right, reach, -1), "φ has a kink at its minimiser")
    else:
        _require_minimisers(loss, right[-1], left[-1])
    for joint in loss.joints:
        if compare(-reach, joint.point) < 0 < compare(reach, joint.point):
            require(joint.continuous, "φ has a jump that may be optimal")
            before, after = (finite(s, "φ has an infinite slope") for s in joint.slopes)
            require(compare(before, after) >= 0, "φ has a kink that may be optimal")
    for p, n in overlay(restrict(right, ZERO, reach), restrict(left, ZERO, reach)):
        for cell, found in _slope_signs(loss, p, right):
            if found == 0:
                slopes = _slope_signs(loss, n.part(cell.lo, cell.hi), left)
                flats = (side * part.sample for part, s in slopes if not s for side in (ONE, -ONE))
                beaten = all(compare(loss.value(a), loss.value(ZERO)) > 0 for a in flats)
                require(beaten, "φ′(a) and φ′(−a) are both zero at a score that may be optimal")
    return Decision(True, "an optimal score a exists, and gives η = φ′(−a)/(φ′(−a) + φ′(a))")


def _slope_signs(loss: Analysis, cell: Cell, cells: Sequence[Cell] = ()) -> list[tuple[Cell, int]]:
    """The sign of the derivative. At a point of the cells, it is 0 only if both sides' are."""
    if not cell.is_point:
        return by_sign(loss.prover, cell, derivative(cell.term))
    if not cells:
        return []
    return [(cell, _slope_sign(cells, cell.lo, 1) or _slope_sign(cells, cell.lo, -1))]


def _slope_sign(cells: Sequence[Cell], point: Point, side: int) -> int:
    return point_sign(limit(derivative(locate(cells, point, side).term), point, side))


def _require_minimisers(loss: Analysis, right: Cell, left: Cell) -> None:
    """Far out on both sides the risk rises for every η, so a continuous φ gives it a minimum."""
    if INF in (limit(right.term, INF, -1), limit(left.term, INF, -1)):
        return
    slopes = [derivative(cell.term) for cell in (right, left)]
    signs = [
        chart(loss.prover, slope, cell.lo, INF).signs[-1]
        for slope, cell in zip(slopes, (right, left), strict=True)
    ]
    if min(signs) < 0:
        require(max(signs) > 0, "the risk may fall for ever")
        falling, rising = slopes if signs[0] < 0 else slopes[::-1]
        ratio = limit(falling * power(rising, -1), INF, -1)
        require(point_sign(ratio) == 0, "the risk may fall for ever")


_LINK_RULES: dict[str, Callable[..., Decision]] = {
    "shared": _shared,
    "unattained": _unattained,
    "link": _link,
}
