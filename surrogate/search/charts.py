"""Choosing a step towards a sign chart: algebra while the term is small, enclosures after."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice

from surrogate.kernel.budget import UndecidedError
from surrogate.kernel.factoring import factor
from surrogate.kernel.inversion import as_polynomial, under_log
from surrogate.kernel.points import between, compare, to_float
from surrogate.kernel.prover import Question, Step
from surrogate.kernel.terms import VARIABLE, ZERO, Term
from surrogate.kernel.waves import has_waves, period, window
from surrogate.search import mixtures
from surrogate.search.enclosures import enclosure_steps, has_denominator, irregular_ends, towards

LARGEST_DESCENT = 90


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
        yield from enclosure_steps(goal)
    elif numeric := list(enclosure_steps(goal)):
        yield from numeric
        if irregular_ends(goal):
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
    rational = mixtures.is_rational(term)
    if len(others) > 1 and len(term.parts) > 7 and has_denominator(term) and not rational:
        return True
    try:
        largest = _largest_factor(term)
    except UndecidedError:
        return True
    if _is_easy(largest) or (rational and len(largest.parts) <= 40):
        return False
    return largest == term or len(largest.parts) > len(term.parts)


def _largest_factor(term: Term) -> Term:
    return max(factor(term).powers, key=lambda base: len(base.parts), default=term)


def _apart(goal: Question) -> Iterator[Step]:
    """Bound the parts of a mixture one by one in its tails, and bisect the rest as it stands."""
    _, term, lo, hi = goal
    irregular = irregular_ends(goal)
    if not irregular:
        yield from enclosure_steps(goal)
        return
    yield from mixtures.part_steps(term, lo, hi)
    (end, side), start = irregular[0], hi if irregular[0][1] > 0 else lo
    if len(irregular) == 2 or isinstance(start, float):
        yield ("split", between(lo, hi).text)
        return
    for cut in islice(towards(start, end, side), 4 if abs(to_float(start)) < 30 else 0):
        if any(mixtures.part_steps(term, *((lo, cut) if side > 0 else (cut, hi)))):
            yield ("split", cut.text)
            return
    if steps := list(enclosure_steps(goal)):
        yield from steps
        return
    with suppress(UndecidedError):  # Only the tail pays for a common denominator.
        step = next(enclosure_steps(goal._replace(term=_largest_factor(term))), None)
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
