"""Finding the simplest points that break an inequality. The kernel checks them afterwards."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import combinations
from typing import Any, NamedTuple

from flint import arb, ctx, fmpq

from surrogate.kernel.analysis import Analysis
from surrogate.kernel.balls import ball
from surrogate.kernel.budget import UndecidedError, tick
from surrogate.kernel.cells import locate
from surrogate.kernel.points import between, compare
from surrogate.kernel.prover import Step
from surrogate.kernel.terms import Term, number
from surrogate.kernel.witnesses import CHECKS, Counterexample
from surrogate.kernel.writing import exact

SIMPLE = [number(n) for n in (0, 1, -1, 2, -2, 3, -3, fmpq(1, 2), fmpq(-1, 2), 4, -4, 5, -5)]
ZOOMS = (0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 17, 20, 25, 35, 50, 100, 300)


class Sample(NamedTuple):
    """A point as a step names it, how complicated it is, and balls for it and for φ there."""

    name: Any
    cost: float
    x: arb
    value: arb


def steps(goal: Counterexample) -> Iterator[Step]:
    if goal.near is None:
        yield from _best(goal, _simple_samples(goal.loss), 64)
        return
    lo, hi = goal.near
    if lo is not hi:
        middle = between(lo, hi)
        after = between(middle, hi)
        points = [middle, after, between(lo, middle), between(after, hi)]
        ends = [end for end in (lo, hi) if isinstance(end, Term) and end.rational is not None]
        ends += [point for point in SIMPLE if compare(lo, point) < 0 < compare(hi, point)]
        for bits in (128, 2048):
            yield from _best(goal, _samples(goal.loss, points + ends, bits), bits)
        count = CHECKS[goal.kind][0]
        yield ("points", *(p.text for p in [points[2], middle, after][-count:]))
        return
    assert isinstance(lo, Term)
    for zoom in ZOOMS:
        bits = 128 + 30 * zoom
        yield from _best(goal, _samples(goal.loss, _around(lo, zoom), bits), bits)
        if zoom >= 14 and lo.rational is None and not exact(lo).is_Float:
            yield from _with_joint(goal, lo, zoom, bits)


def _around(centre: Term, zoom: int) -> list[Term]:
    """Simple rationals at a distance of about 10^−zoom from a point, and much nearer still."""
    points = [centre] if centre.rational is not None else []
    for digits in (zoom, 3 * zoom + 1):
        reach = number(fmpq(3, 2 * 10**digits))
        inner = reach * fmpq(1, 3)
        points += [between(centre - reach, centre - inner), between(centre + inner, centre + reach)]
    return points


def _with_joint(goal: Counterexample, centre: Term, zoom: int, bits: int) -> Iterator[Step]:
    """Where only the value at an irrational joint is at fault, the witness has to include it."""
    for index, joint in enumerate(goal.loss.joints):
        if joint.point == centre:
            sample = Sample(index, 0, ball(centre, bits), ball(joint.at.value, bits))
            yield from _best(goal, [sample, *_samples(goal.loss, _around(centre, 1), bits)], bits)
            yield from _best(
                goal, [sample, *_samples(goal.loss, _around(centre, zoom), bits)], bits
            )


@lru_cache(maxsize=8)
def _simple_samples(loss: Analysis) -> list[Sample]:
    return _samples(loss, SIMPLE, 64)


def _samples(loss: Analysis, points: Sequence[Term], bits: int) -> list[Sample]:
    samples = []
    for point in dict.fromkeys(points):
        x = point.rational or fmpq(0)
        with suppress(UndecidedError), ctx.workprec(bits):
            size = abs(int(x.p))
            cost = size.bit_length() / 2 + min(size, 6) ** 2 / 4 + 3 * int(x.q).bit_length()
            value = _value(loss, point, bits)
            samples.append(Sample(point.text, float(cost) + (x < 0) / 4, arb(x), value))
    tick()
    return samples


def _value(loss: Analysis, point: Term, bits: int) -> arb:
    try:
        cell = locate(loss.cells, point)
    except UndecidedError:
        return ball(loss.value(point), bits)
    return ball(cell.term, bits, point.rational)


def _best(goal: Counterexample, samples: list[Sample], bits: int) -> Iterator[Step]:
    """The simplest choice of samples that seems to break the inequality, if there is one."""
    count = CHECKS[goal.kind][0]
    ordered = sorted(samples, key=lambda sample: sample.x.mid())
    with ctx.workprec(bits):
        runs = zip(*(ordered[k:] for k in range(count)), strict=False)
        if not any(_breaks(goal, run) for run in runs):  # If any choice does, a run does.
            return
        choices = sorted(combinations(ordered, count), key=lambda c: sum(s.cost for s in c))
        best = next(choice for choice in choices if _breaks(goal, choice))
    yield ("points", *(sample.name for sample in best))


def _breaks(goal: Counterexample, choice: Sequence[Sample]) -> bool:
    kind, (a, *rest) = goal.kind, choice
    if not rest:
        return bool(a.value < (1 if "0/1" in kind and a.x <= 0 else 0))
    if len(rest) == 1:
        return bool(a.value < rest[0].value and ("correct" not in kind or a.x > 0))
    b, c = rest
    bulge = b.value * (c.x - a.x) - a.value * (c.x - b.x) - c.value * (b.x - a.x)
    level = bulge.contains(0) if goal.near else bulge == 0
    return bool(bulge > 0 or ("straight" in kind and level))
