"""Whether a term ever dips below zero, and how low it gets.

Unlike a sign chart, these have answers for a term with infinitely many zeros or turns.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from surrogate.kernel.charts import chart, turning_values
from surrogate.kernel.factoring import factor
from surrogate.kernel.functions import sign, sign_at
from surrogate.kernel.limits import escape
from surrogate.kernel.points import INF, Point, between, compare, to_float
from surrogate.kernel.prover import Prover, Question, require
from surrogate.kernel.terms import Term, read_number, total
from surrogate.kernel.waves import period, window

Place = tuple[Point, Point]
"""An open interval, or a single point when its two ends are the same."""


class Low(NamedTuple):
    """An infimum. It is attained at the point if side is 0, and otherwise a limit there."""

    value: Point
    point: Point
    side: int


def lowest(candidates: Iterable[Low]) -> Low:
    """The least value, attained if it can be. With no candidates, +∞."""
    best = Low(INF, INF, -1)
    for low in candidates:
        order = compare(low.value, best.value)
        if order < 0 or (order == 0 and best.side and not low.side):
            best = low
    return best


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
    require(period(wave), "a term has no periodic part")
    floor = infimum(prover, wave, goal.lo, goal.hi).value
    assert isinstance(floor, Term)
    return goal.term - wave + floor


def _dip_by_floor(prover: Prover, goal: Question) -> None:
    require(not dip(prover, _under_waves(prover, goal), goal.lo, goal.hi), "the waves may prevail")


def _dip_by_split(prover: Prover, goal: Question, at: str) -> Place | None:
    """The term is continuous, so the cut itself needs no check."""
    cut = _inner(goal, at)
    return dip(prover, goal.term, goal.lo, cut) or dip(prover, goal.term, cut, goal.hi)


def _infimum_by_turns(prover: Prover, goal: Question) -> list[Low]:
    return [Low(*found) for found in turning_values(prover, goal.term, goal.lo, goal.hi, -1)]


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


def _infimum_by_core(prover: Prover, goal: Question, start: str, stop: str) -> list[Low]:
    """Outside a core, the term never goes below a value that it takes within."""
    a, b = (_inner(goal, at) if at else end for at, end in ((start, goal.lo), (stop, goal.hi)))
    require(compare(a, b) < 0, "the core is empty")
    found = minima(prover, goal.term, a, b)
    inside = [low.value for low in found if low.side == 0 and isinstance(low.value, Term)]
    require(inside, "the term has no minimum within the core")
    level = min(inside, key=to_float)
    for tail in ((goal.lo, a), (b, goal.hi)):
        if tail[0] is not tail[1]:
            require(not dip(prover, goal.term - level, *tail), "the term is lower outside the core")
    return [low for low in found if low.side == 0 or low.point in (goal.lo, goal.hi)]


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
