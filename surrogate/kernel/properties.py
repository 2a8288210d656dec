"""What each property of a loss requires. A rule that cannot decide raises `UndecidedError`."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

from surrogate.kernel.analysis import SYMBOLS, Analysis, Decision, Joint, differentiate
from surrogate.kernel.budget import UndecidedError
from surrogate.kernel.cells import Cell, first_dip, restrict
from surrogate.kernel.charts import chart
from surrogate.kernel.extremes import Place, amplitude, dip, infimum, minima
from surrogate.kernel.functions import sign, sign_at
from surrogate.kernel.limits import limit
from surrogate.kernel.points import INF, Point, compare, point_sign, to_float
from surrogate.kernel.prover import require
from surrogate.kernel.terms import ONE, ZERO, Term
from surrogate.kernel.waves import has_waves
from surrogate.kernel.witnesses import find
from surrogate.kernel.writing import describe, show, value_of

Fault = Callable[[], Place | None]


def told(value: Point | None) -> str:
    return "does not exist" if value is None else f"is {show(value)}"


def _at(joints: Sequence[Joint]) -> str:
    if len(joints) > 3:
        return f"at each of the {len(joints)} joints"
    return "at m = " + " and ".join(show(joint.point) for joint in joints)


def _where(end: Point, side: int) -> str:
    if isinstance(end, float):
        return f"as m → {show(end)}"
    return f"as m → {show(end)} from the {'left' if side < 0 else 'right'}"


def escapes(order: int, end: Point, side: int, direction: int) -> Decision:
    way = "above" if direction > 0 else "below"
    return Decision(False, f"{SYMBOLS[order]} is unbounded {way} {_where(end, side)}", (end,))


def _stays_bounded(loss: Analysis, order: int) -> str:
    """Says why a derivative is bounded, which has been proved."""
    symbol, first, last = SYMBOLS[order], loss.pieces[0], loss.pieces[-1]
    try:
        left = show(limit(differentiate(first.term, order), -INF, 1))
        right = show(limit(differentiate(last.term, order), INF, -1))
    except UndecidedError:
        return f"{symbol} is continuous on each piece, and stays bounded towards its ends"
    middle = "stays bounded at the joints" if loss.joints else "is continuous"
    return f"{symbol} {middle}, and tends to {left} at −∞ and {right} at ∞"


def continuous(loss: Analysis) -> Decision:
    for joint in loss.joints:
        if not joint.continuous:
            value = loss.value(joint.point)
            gaps = [v - value for v in joint.limits if isinstance(v, Term) and compare(v, value)]
            require(gaps or not all(isinstance(v, Term) for v in joint.limits), "a jump vanished")
            left, right = map(told, joint.limits)
            reason = f"{value_of(joint.point)} = {show(value)}, but its limit from the left {left}"
            size = f": a jump of {show(gaps[0] * sign(gaps[0]))}" if gaps else ""
            return Decision(False, f"{reason} and from the right {right}{size}", (joint.point,))
    if not loss.joints:
        return Decision(True, "φ is composed of continuous functions, and defined everywhere")
    return Decision(True, f"its pieces are analytic, and they meet {_at(loss.joints)}")


def differentiable(loss: Analysis) -> Decision:
    for joint in loss.joints:
        point = show(joint.point)
        if not joint.continuous:
            return Decision(False, f"φ jumps at m = {point}", (joint.point,))
        if not joint.differentiable:
            left, right = map(told, joint.slopes)
            reason = f"at m = {point} the slope from the left {left} and from the right {right}"
            return Decision(False, reason, (joint.point,))
    if not loss.joints:
        return Decision(True, "φ is analytic on the whole line")
    return Decision(True, f"its pieces are analytic, and their slopes agree {_at(loss.joints)}")


def _dips(loss: Analysis, cells: Sequence[Cell], order: int, direction: int) -> Place | None:
    """A place where a derivative, times a direction, is negative."""
    doubt = None
    for cell in cells:
        try:
            term = differentiate(cell.term, order) * direction
            if not cell.is_point and (place := dip(loss.prover, term, cell.lo, cell.hi)):
                return place
        except UndecidedError as error:
            doubt = error
    if doubt:
        raise doubt
    return None


def _descends(values: Sequence[Point | None]) -> bool:
    """Whether the values exist and never rise."""
    return all(a is not None and b is not None and compare(a, b) >= 0 for a, b in pairwise(values))


def _bad_joint(joints: Sequence[Joint], fine: Callable[[Joint], bool]) -> Place | None:
    return next(((joint.point, joint.point) for joint in joints if not fine(joint)), None)


def _convexity_faults(loss: Analysis) -> list[Fault]:
    return [
        lambda: _bad_joint(loss.joints, lambda j: j.continuous and _descends(j.slopes[::-1])),
        lambda: _dips(loss, loss.pieces, 2, 1),
    ]


def _convexity_account(loss: Analysis) -> str:
    joints = f", and the slope does not fall {_at(loss.joints)}" if loss.joints else ""
    return loss.account(2, 1) + joints


def convex(loss: Analysis) -> Decision:
    """φ is continuous, φ″ ≥ 0 on each piece, and the slope falls at no joint."""
    return find(loss, "a bulge", _convexity_faults(loss)) or Decision(
        True, _convexity_account(loss)
    )


def strictly_convex(loss: Analysis) -> Decision:
    """Convex, with no straight piece: φ″ is zero on all of a piece or on no interval of it."""

    def straight() -> Place | None:
        for piece in loss.pieces:
            if not dip(loss.prover, -differentiate(piece.term, 2), piece.lo, piece.hi):
                return piece.lo, piece.hi
        return None

    if not (found := loss.decide(convex)).holds:
        return found._replace(reason=f"it is not convex: {found.reason}")
    isolated = ", and φ″ is zero on no interval" * ("≥" in found.reason)
    return find(loss, "a bulge or a straight stretch", [straight]) or Decision(
        True, found.reason + isolated
    )


def _rise_faults(loss: Analysis, start: Point) -> list[Fault]:
    def jump() -> Place | None:
        seams = [j for j in loss.joints if j.at.seam and compare(j.point, start) > 0]
        return _bad_joint(seams, lambda j: _descends([j.limits[0], j.at.value, j.limits[1]]))

    return [jump, lambda: _dips(loss, restrict(loss.cells, start, INF), 1, -1)]


def _fall_account(loss: Analysis, start: Point) -> str:
    cells = restrict(loss.cells, start, INF)
    seams = ", and φ never jumps up" if any(cell.seam for cell in cells) else ""
    return loss.account(1, -1, cells) + seams


def nonincreasing(loss: Analysis) -> Decision:
    found = find(loss, "a rise", _rise_faults(loss, -INF))
    return found or Decision(True, _fall_account(loss, -INF))


def penalizes_correct_far_points(loss: Analysis) -> Decision:
    """φ(a) < φ(b) for some 0 < a < b."""
    if found := find(loss, "a rise among correct margins", _rise_faults(loss, ZERO)):
        return found._replace(holds=True)
    return Decision(False, f"φ never rises past 0: {_fall_account(loss, ZERO)}")


def nonnegative(loss: Analysis) -> Decision:
    found = find(loss, "a negative value", [lambda: first_dip(loss.prover, loss.cells)])
    return found or Decision(True, loss.account(0, 1))


def upper_bounds_zero_one(loss: Analysis) -> Decision:
    def below(lo: Point, hi: Point, level: Term) -> Place | None:
        return first_dip(loss.prover, restrict(loss.cells, lo, hi), level)

    faults: list[Fault] = [
        lambda: (ZERO, ZERO) if compare(loss.value(ZERO), ONE) < 0 else None,
        partial(below, -INF, ZERO, ONE),
        lambda: first_dip(loss.prover, loss.cells),
    ]
    return find(loss, "a value below 0/1", faults) or Decision(
        True, f"φ(0) = {show(loss.value(ZERO))}, φ ≥ 1 for m < 0, and φ ≥ 0 for m > 0"
    )


def _zero(loss: Analysis, cell: Cell) -> Decision | None:
    def at(point: Point) -> Decision:
        return Decision(True, f"{value_of(point)} = 0", (point,))

    if sign_at(cell.term, cell.sample) == 0:
        return at(cell.sample)
    if cell.is_point:
        return None
    term, lo, hi = cell.term, cell.lo, cell.hi
    if has_waves(term):  # They may have infinitely many zeros, and so no chart.
        term *= sign_at(term, cell.sample)
        if place := dip(loss.prover, term, lo, hi):
            lo, hi = cell.sample, Cell(*place).sample
            lo, hi = (lo, hi) if compare(lo, hi) < 0 else (hi, lo)
    try:
        zeros = chart(loss.prover, term, lo, hi).zeros
    except UndecidedError:
        if not has_waves(term):
            raise
        if place:
            return Decision(True, f"φ is continuous, and changes sign, for {describe(lo, hi)}")
        low = infimum(loss.prover, term, lo, hi)
        return at(low.point) if low.side == 0 and point_sign(low.value) == 0 else None
    return at(zeros[-1]) if zeros else None


def reaches_zero(loss: Analysis) -> Decision:
    for cell in loss.cells[1::2] + loss.pieces:
        if found := _zero(loss, cell):
            return found
    signs = {sign_at(cell.term, cell.sample) for cell in loss.cells}
    if len(signs) > 1:
        return Decision(False, "φ has no zero on any piece, and only changes sign by jumping")
    return Decision(False, loss.account(0, signs.pop()).replace("≥", ">").replace("≤", "<"))


def bounded(loss: Analysis) -> Decision:
    if found := loss.blow_up(0):
        return escapes(0, *found)
    return Decision(True, _stays_bounded(loss, 0))


def bounded_below(loss: Analysis) -> Decision:
    try:
        if found := loss.blow_up(0, (-1,)):
            return escapes(0, *found)
    except UndecidedError:
        if not loss.decide(nonnegative).holds:
            raise
        return loss.decide(nonnegative)
    return Decision(True, "each piece is continuous, and stays bounded below towards both its ends")


def lipschitz(loss: Analysis) -> Decision:
    """φ is continuous and φ′ is bounded."""
    if not (found := loss.decide(continuous)).holds:
        return found._replace(reason=f"it is not continuous: {found.reason}")
    if fault := loss.blow_up(1):
        return escapes(1, *fault)
    return Decision(True, f"φ is continuous; {_stays_bounded(loss, 1)}")


def smooth(loss: Analysis) -> Decision:
    """φ is differentiable and φ″ is bounded, which also makes φ′ continuous at the joints."""
    if not (found := loss.decide(differentiable)).holds:
        return found._replace(reason=f"it is not differentiable: {found.reason}")
    if fault := loss.blow_up(2):
        return escapes(2, *fault)
    return Decision(True, f"φ is differentiable; {_stays_bounded(loss, 2)}")


def least_derivative(loss: Analysis, order: int, direction: int) -> float:
    """The infimum, over all pieces, of a derivative times a direction."""
    return min(
        to_float(low.value)
        for piece in loss.pieces
        for low in minima(
            loss.prover, differentiate(piece.term, order) * direction, piece.lo, piece.hi
        )
    )


def steepest(loss: Analysis, order: int) -> float:
    """The supremum of |φ′| or |φ″|, which is the least Lipschitz or smoothness constant."""
    return max(
        to_float(amplitude(loss.prover, differentiate(piece.term, order), piece.lo, piece.hi))
        for piece in loss.pieces
    )
