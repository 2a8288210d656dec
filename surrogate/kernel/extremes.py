"""Whether a term ever dips below zero, and how low it gets.

Unlike a sign chart, these have answers for a term with infinitely many zeros or turns.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction

from surrogate.kernel.charts import chart, turning_values
from surrogate.kernel.factoring import factor
from surrogate.kernel.functions import sign, sign_at
from surrogate.kernel.limits import escape, limit
from surrogate.kernel.points import INF, Low, Point, between, compare, finite, lowest, to_float
from surrogate.kernel.prover import Prover, Question, require
from surrogate.kernel.terms import Term, number, read_number, total
from surrogate.kernel.waves import period, window
from surrogate.kernel.writing import is_implicit

Place = tuple[Point, Point]
"""An open interval, or a single point when its two ends are the same."""
_SLACK = number(Fraction(1, 10**6))


def dip(prover: Prover, term: Term, lo: Point, hi: Point) -> Place | None:
    """A place in (lo, hi) where the term is negative, or None if it is ≥ 0 throughout."""
    if not term.varies:
        return (lo, hi) if sign(term) < 0 else None
    return prover.settle(Question("dip", term, lo, hi), _DIP_RULES)


def minima(prover: Prover, term: Term, lo: Point, hi: Point) -> list[Low]:
    """Values and limits of the term, among which is its infimum on (lo, hi)."""
    if not term.varies:
        return [Low(term, between(lo, hi), 0)]
    return prover.settle(Question("infimum", term, lo, hi), _INFIMUM_RULES)


def infimum(prover: Prover, term: Term, lo: Point, hi: Point) -> Low:
    return lowest(minima(prover, term, lo, hi))


def amplitude(prover: Prover, term: Term, lo: Point, hi: Point) -> Term:
    """The supremum of |term| on (lo, hi), where it is bounded."""
    if not term.varies:
        return term * sign(term)
    return prover.settle(Question("amplitude", term, lo, hi), {"core": _amplitude_by_core})


def _inner(goal: Question, at: str) -> Term:
    point = read_number(at)
    require(compare(goal.lo, point) < 0 < compare(goal.hi, point), "a point is out of range")
    return point


def _dip_at(prover: Prover, goal: Question, at: str) -> Place:
    point = _inner(goal, at)
    require(sign_at(goal.term, point) < 0, "the term is not negative there")
    return point, point


def _dip_by_chart(prover: Prover, goal: Question) -> Place | None:
    gaps = chart(prover, goal.term, goal.lo, goal.hi).gaps(goal.lo, goal.hi)
    return next(((a, b) for a, b, found in gaps if found < 0), None)


def _dip_by_period(prover: Prover, goal: Question) -> Place | None:
    return dip(prover, goal.term, *window(goal.term, goal.lo, goal.hi))


def _dip_by_factors(prover: Prover, goal: Question) -> None:
    """Each factor with an odd power keeps to one side of zero, and the signs multiply to +."""
    coefficient, _, powers = factor(goal.term)
    for base, e in powers.items():
        if e % 2 == 1 and dip(prover, base, goal.lo, goal.hi):
            require(not dip(prover, -base, goal.lo, goal.hi), "a factor changes sign")
            coefficient = -coefficient
    require(coefficient >= 0, "the product is negative")


def _under_waves(prover: Prover, goal: Question) -> Term:
    """The term with its periodic summands at their lowest."""
    wave = total(summand for summand in goal.term.summands() if period(summand))
    require(period(wave), "a sine or cosine could not be bounded")
    floor = infimum(prover, wave, goal.lo, goal.hi).value
    return goal.term - wave + finite(floor, "the periodic part is unbounded")


def _dip_by_floor(prover: Prover, goal: Question) -> None:
    require(not dip(prover, _under_waves(prover, goal), goal.lo, goal.hi), "the waves may prevail")


def _dip_by_split(prover: Prover, goal: Question, at: str) -> Place | None:
    """The term is continuous, so the cut itself needs no check."""
    cut = _inner(goal, at)
    return dip(prover, goal.term, goal.lo, cut) or dip(prover, goal.term, cut, goal.hi)


def _infimum_by_turns(prover: Prover, goal: Question) -> list[Low]:
    return list(turning_values(prover, goal.term, goal.lo, goal.hi, -1))


def _infimum_by_period(prover: Prover, goal: Question) -> list[Low]:
    found = minima(prover, goal.term, *window(goal.term, goal.lo, goal.hi))
    return [low for low in found if low.side == 0]


def _infimum_by_escape(prover: Prover, goal: Question, side: int) -> list[Low]:
    end = goal.lo if side > 0 else goal.hi
    require(side in (-1, 1) and escape(goal.term, end, side, -1), "the term stays bounded")
    return [Low(-INF, end, side)]


def _infimum_by_floor(prover: Prover, goal: Question) -> list[Low]:
    """The rest of the term is lowest at infinity, where the waves come round again and again."""
    low = infimum(prover, _under_waves(prover, goal), goal.lo, goal.hi)
    require(isinstance(low.point, float), "the waves may miss the lowest point")
    return [low]


def _core(goal: Question, start: str, stop: str) -> tuple[Place, list[Place]]:
    """An interval within the goal's, and the tails outside it. An empty text leaves an end."""
    a, b = (_inner(goal, at) if at else end for at, end in ((start, goal.lo), (stop, goal.hi)))
    require(compare(a, b) < 0, "the core is empty")
    return (a, b), [tail for tail in ((goal.lo, a), (b, goal.hi)) if tail[0] is not tail[1]]


def _infimum_by_core(prover: Prover, goal: Question, start: str, stop: str) -> list[Low]:
    """Outside a core, the term never goes below a value that it takes within."""
    core, tails = _core(goal, start, stop)
    found = minima(prover, goal.term, *core)
    inside = [low.value for low in found if low.side == 0 and isinstance(low.value, Term)]
    require(inside, "the term has no minimum within the core")
    level = min(inside, key=to_float)
    if is_implicit(level):  # A rational just above it is easier to work with.
        level = between(level, level + _SLACK)
    for tail in tails:
        require(not dip(prover, goal.term - level, *tail), "the term is lower outside the core")
    return [low for low in found if low.side == 0 or low.point in (goal.lo, goal.hi)]


def _amplitude_by_core(
    prover: Prover, goal: Question, start: str, stop: str, directions: Sequence[int]
) -> Term:
    """The largest size is found in a core, or is an outer limit. Elsewhere a bound will do."""
    _, term, lo, hi = goal
    core, tails = _core(goal, start, stop)
    values = [low.value for d in directions for low in minima(prover, term * d, *core)]
    values += [limit(term, *end) for at, end in ((start, (lo, 1)), (stop, (hi, -1))) if at]
    top = finite(max(values, key=lambda value: abs(to_float(value))), "the term is unbounded")
    size = bound = top * sign(top)
    for d in (1, -1):
        for place in tails if d in directions else [(lo, hi)]:
            if is_implicit(bound) and sign(bound):
                bound = between(size - size * _SLACK, size)
            require(not dip(prover, bound + term * d, *place), "the term is larger elsewhere")
    return size


_DIP_RULES: dict[str, Callable[..., Place | None]] = {
    "at": _dip_at,
    "chart": _dip_by_chart,
    "period": _dip_by_period,
    "factors": _dip_by_factors,
    "floor": _dip_by_floor,
    "split": _dip_by_split,
}
_INFIMUM_RULES: dict[str, Callable[..., list[Low]]] = {
    "turns": _infimum_by_turns,
    "period": _infimum_by_period,
    "escape": _infimum_by_escape,
    "floor": _infimum_by_floor,
    "core": _infimum_by_core,
}
