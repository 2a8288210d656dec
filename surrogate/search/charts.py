"""Choosing a step towards a sign chart: algebra while the term is small, enclosures after."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cmp_to_key, lru_cache
from itertools import count, islice
from typing import NamedTuple

from flint import arb, ctx, fmpq

from surrogate.kernel.balls import ball, taylor
from surrogate.kernel.budget import UndecidedError
from surrogate.kernel.charts import taylor_signs, unit
from surrogate.kernel.factoring import factor
from surrogate.kernel.inversion import as_polynomial, under_log
from surrogate.kernel.limits import Approach, leading, limit
from surrogate.kernel.points import Point, between, bounds, compare, to_float
from surrogate.kernel.prover import Question, Step
from surrogate.kernel.series import outgrows
from surrogate.kernel.terms import VARIABLE, ZERO, Term, number
from surrogate.kernel.waves import calm, has_waves, period, swings, window
from surrogate.search import mixtures

LARGEST_DESCENT = 90
FARTHEST = 10**40


def steps(goal: Question) -> Iterator[Step]:
    term = goal.term
    if term.polynomial and len(term.polynomial) == 2:
        yield ("line",)
        return
    if len(term.parts) > 1 and _all_one_sign(goal):
        yield ("terms",)
    if is_mixture(term):
        yield from _apart(goal)
    if factor(term).powers != {term: 1}:
        yield ("factors",)
        return
    if as_polynomial(term) or under_log(term):
        yield ("inversion",)
    if fits_a_period(goal):
        yield ("period",)
        return
    descents = list(_descents(term))
    if descents and _is_easy(term):
        yield from descents
        yield from _enclosures(goal)
    elif numeric := list(_enclosures(goal)):
        yield from numeric
        if _irregular_ends(goal):
            yield from descents
    else:
        yield from descents


def fits_a_period(goal: Question) -> bool:
    """Whether the term is periodic, on an interval much longer than its period."""
    if not has_waves(goal.term) or (length := period(goal.term)) is None:
        return False
    return to_float(goal.hi) - to_float(goal.lo) > 4.1 * to_float(length) and bool(
        window(*goal[1:])
    )


@lru_cache(maxsize=256)
def is_mixture(term: Term) -> bool:
    """Whether the term adds up unlike functions, and factoring it would not make it easy."""
    plain, *others = mixtures.groups(term)
    if len(others) + bool(plain) < 2 or not others or has_waves(term):
        return False
    if len(others) > 1 and len(term.parts) > 7 and _has_denominator(term):
        return True
    try:
        largest = _largest_factor(term)
    except UndecidedError:
        return True
    return not _is_easy(largest) and (largest == term or len(largest.parts) > len(term.parts))


def _has_denominator(term: Term) -> bool:
    return any(a.depth and e < 0 for monomial in term.parts for a, e in monomial.powers.items())


def _largest_factor(term: Term) -> Term:
    return max(factor(term).powers, key=lambda base: len(base.parts), default=term)


def _apart(goal: Question) -> Iterator[Step]:
    """Bound the parts of a mixture one by one in its tails, and bisect the rest as it stands."""
    _, term, lo, hi = goal
    irregular = _irregular_ends(goal)
    if not irregular:
        yield from _enclosures(goal)
        return
    yield from mixtures.part_steps(term, lo, hi)
    (end, side), start = irregular[0], hi if irregular[0][1] > 0 else lo
    if len(irregular) == 2 or isinstance(start, float):
        yield ("split", between(lo, hi).text)
        return
    for cut in islice(_towards(start, end, side), 4 if abs(to_float(start)) < 30 else 0):
        if any(mixtures.part_steps(term, *((lo, cut) if side > 0 else (cut, hi)))):
            yield ("split", cut.text)
            return
    if steps := list(_enclosures(goal)):
        yield from steps
        return
    with suppress(UndecidedError):  # Only the tail pays for a common denominator.
        step = next(_enclosures(goal._replace(term=_largest_factor(term))), None)
        if step and step[0] == "split":
            yield step


def _all_one_sign(goal: Question) -> bool:
    """Whether the summands seem to share a sign, going by their coefficients and powers of x."""
    x = 1 if compare(goal.lo, ZERO) >= 0 else -1 if compare(goal.hi, ZERO) <= 0 else 0
    signs = set()
    for monomial, c in goal.term.parts.items():
        if any(a.kind in ("sin", "cos", "root") for a in monomial.powers):
            return False
        degree = monomial.powers.get(VARIABLE, 0)
        signs.add((1 if c > 0 else -1) * x ** abs(int(degree)))
    return signs in ({1}, {-1})


def _is_easy(term: Term) -> bool:
    """Whether derivative descent will end soon. Each step can square the size of a term."""
    if has_waves(term):
        return False
    exponents = {monomial.exponent for monomial in term.parts}
    towers = {a for monomial in term.parts for a in monomial.powers if a.depth}
    degree = max(monomial.powers.get(VARIABLE, 0) for monomial in term.parts)
    if towers:
        tails = all(a.kind == "erfc" for a in towers)  # They cancel too closely to enclose.
        return len(term.parts) * len(towers) <= (30 if tails and len(exponents) <= 4 else 8)
    bells = Counter(  # A bell among a few other summands goes in one step, and is hard to enclose.
        frozenset(a for a in m.exponent.parts if a.powers.get(VARIABLE, 0) > 1) for m in term.parts
    )
    if len(bells) == 2 and min(bells.values()) <= 3:
        return True
    return len(exponents) <= 2 or (len(exponents) <= 3 and degree <= 2)


def _descents(term: Term) -> Iterator[Step]:
    """Divide by the coefficient of the outermost function, so that differentiating removes it."""
    if len(term.parts) > LARGEST_DESCENT:
        return
    monomials = [monomial for monomial, _ in term.ordered]
    tops: list[tuple[tuple[int, int], Step]] = []
    for a in sorted({a for m in monomials for a in m.powers if a.depth}, key=lambda a: a.text):
        degrees = [m.powers.get(a, 0) for m in monomials]
        if a.kind == "base":
            tops.append(((a.depth, 1), _smallest_group(degrees)))
        elif a.kind not in ("sin", "cos") or len(term.parts) <= 3:
            chosen = [i for i, degree in enumerate(degrees) if degree == max(degrees)]
            tops.append(((a.depth, 2), ("descent", chosen, [a.text])))
    axes = {axis for m in monomials for axis in m.exponent.parts if axis.varies}
    for axis in sorted(axes, key=lambda axis: axis.text):
        rates = [m.exponent.parts.get(axis, 0) for m in monomials]
        if len(set(rates)) > 1:
            rank = (axis.depth + 1, -len(set(rates)))
            tops.append((rank, _smallest_group(rates)))
    if tops:
        yield max(tops, key=lambda top: top[0])[1]
    elif term.polynomial:
        yield ("descent", [], [])


def _smallest_group(keys: Sequence[object]) -> Step:
    groups: dict[object, list[int]] = {}
    for index, key in enumerate(keys):
        groups.setdefault(key, []).append(index)
    return ("descent", min(groups.values(), key=len), [])


@lru_cache(maxsize=1 << 10)
def _is_regular(term: Term, end: Point) -> bool:
    if isinstance(end, float):
        return False
    with ctx.workprec(128):
        return bool(taylor(term, 128, ball(end, 128) + arb(0, 2.0**-100), 2)[1].is_finite())


def _irregular_ends(goal: Question) -> list[tuple[Point, int]]:
    ends = ((goal.lo, 1), (goal.hi, -1))
    return [(end, side) for end, side in ends if not _is_regular(goal.term, end)]


def _enclosures(goal: Question) -> Iterator[Step]:
    """Near an infinite or singular end, one summand must dominate. Elsewhere, bisect."""
    _, term, lo, hi = goal
    irregular = _irregular_ends(goal)
    if not irregular:
        assert isinstance(lo, Term) and isinstance(hi, Term)  # noqa: PT018
        yield from _bisection(term, lo, hi)
        return
    rulers = [_ruler(term, end, side) for end, side in irregular]
    if len(irregular) == 2:
        if any(rulers) or has_waves(term):
            yield ("split", between(lo, hi).text)
        return
    (end, side), (ruler,) = irregular[0], rulers
    other = hi if side > 0 else lo
    if ruler is None or isinstance(other, float):
        return
    if ruler.outweighs(other):
        yield ("dominance", ruler.position, ruler.small)
    if cut := next(filter(ruler.outweighs, _towards(other, end, side)), None):
        yield ("split", cut.text)


def _towards(start: Term, end: Point, side: int) -> Iterator[Term]:
    """Rationals that close in on an end, ever faster."""
    for k in count(1):
        stride = fmpq(2) ** (k if k < 8 else 8 + (k - 8) * 3)
        if isinstance(end, float):
            cut = number(abs(bounds(ball(start, 64))[0]).ceil() * 2 + stride) * -side
            if abs(cut.rational or 0) > FARTHEST:
                return
        else:
            near = end + (start - end) * (1 / stride)
            if abs(to_float(near - end)) * FARTHEST < 1:
                return
            cut = between(end, near) if side > 0 else between(near, end)
        yield cut


class Ruler(NamedTuple):
    """The summand that dominates at an end, and the limit there of each one's ratio to it."""

    summands: list[Term]
    position: int
    small: bool
    finals: list[float]

    def outweighs(self, start: Term) -> bool:
        """Whether it would dominate from a point on, if every ratio were monotone."""
        x = ball(start, 64)
        ruler, floor = ball(self.summands[self.position], 64, x), 0.0
        for summand, final in zip(self.summands, self.finals, strict=True):
            quiet = calm(summand, self.small)
            ratio = ball(quiet, 64, x) / ruler
            if not ratio.is_finite():
                return False
            floor += min(final, _worst(summand, quiet == summand, float(ratio.mid())))
        return floor > sum(self.finals) / 8


def _worst(summand: Term, steady: bool, ratio: float) -> float:
    """The least that a summand's ratio can be, given that of its calm form."""
    return ratio if steady else -abs(ratio) if swings(summand) else min(ratio, 0.0)


def _ruler(term: Term, end: Point, side: int) -> Ruler | None:
    summands = term.summands()
    try:
        sines = [a.argument for a in term.atoms() if a.kind == "sin" and a.varies]
        small = bool(sines) and all(limit(u, end, side) == ZERO for u in sines)
        heads = [leading(calm(summand, small), Approach(end, side)) for summand in summands]
        top = max((scale for scale, _ in heads), key=cmp_to_key(outgrows))
        sizes = [to_float(c) if scale == top else 0.0 for scale, c in heads]
    except UndecidedError:
        return None
    steady = [calm(summand, small) == summand for summand in summands]
    balance = sum(size for size, quiet in zip(sizes, steady, strict=True) if quiet)
    index = max(range(len(sizes)), key=lambda i: sizes[i] * balance * steady[i])
    if not balance or not steady[index] or not sizes[index]:
        return None
    ratios = [size / sizes[index] for size in sizes]
    finals = list(map(_worst, summands, steady, ratios))
    return Ruler(summands, index, small, finals) if sum(finals) > 1e-9 else None


def _bisection(term: Term, lo: Term, hi: Term) -> Iterator[Step]:
    a, b = to_float(lo), to_float(hi)
    middle = arb((a + b) / 2)
    summands = term.summands()
    index = max(range(len(summands)), key=lambda i: abs(ball(summands[i], 64, middle)).mid())
    scaled = term * unit(term, index)
    signs = taylor_signs(scaled, lo, hi)[: 3 if b - a > 1e-3 else 6]
    if signs[0]:
        yield ("enclosure", index)
    elif any(signs):
        atoms = [a.text for a in term.ordered[index][0].powers]
        yield ("descent", [index], atoms)
    elif b - a > 1e-24 * max(1.0, abs(a)) or (a == b and to_float(hi - lo) > 1e-30):
        yield ("split", _cut(lo, hi).text)


def _cut(lo: Term, hi: Term) -> Term:
    """A simple point near the middle, taken geometrically across orders of magnitude."""
    a, b = to_float(lo), to_float(hi)
    if a < 0 < b:
        return ZERO
    near, far = sorted((abs(a), abs(b)))
    if far > 16 * max(near, 1):
        return number(round((max(near, 1) * far) ** 0.5) * (1 if b > 0 else -1))
    third = (hi - lo) * fmpq(1, 3)
    return between(lo + third, hi - third)
