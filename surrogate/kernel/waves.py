"""Sines and cosines: their bounds, and the one period that shows all that a term does."""

from functools import reduce

from flint import fmpq

from surrogate.kernel.budget import UndecidedError
from surrogate.kernel.functions import power, sign
from surrogate.kernel.points import Point, between, compare
from surrogate.kernel.terms import ONE, PI, Term, number, product


def has_waves(term: Term) -> bool:
    return any(a.kind in ("sin", "cos") and a.varies for a in term.atoms())


def period(term: Term) -> Term | None:
    """A period of a term in which x occurs only in sin and cos of commensurate lines."""
    speeds = _speeds(term)
    if not speeds:
        return None
    inverse = power(speeds[0], -1)
    ratios = [(speed * inverse).rational for speed in speeds]
    if any(ratio is None for ratio in ratios):
        return None
    return PI * inverse * number(2 * sign(inverse) / reduce(fmpq.gcd, ratios, fmpq(0)))


def _speeds(term: Term) -> list[Term] | None:
    """The slope of each line under a sin or cos, or None if x occurs anywhere else."""
    speeds: list[Term] = []
    for monomial, _ in term.ordered:
        inner = [monomial.exponent]
        for a in monomial.powers:
            line = a.argument.polynomial if a.kind in ("sin", "cos") and a.varies else None
            if a.kind == "x":
                return None
            if line and len(line) == 2 and sign(line[1]):
                speeds.append(line[1])
            elif a.varies:
                inner.append(a.argument)
        for part in inner:
            if (found := _speeds(part)) is None:
                return None
            speeds += found
    return speeds


def window(term: Term, lo: Point, hi: Point) -> tuple[Term, Term]:
    """A part of (lo, hi) that is longer than a period of the term."""
    if (length := period(term)) is None:
        raise UndecidedError("the term is not periodic")
    half = between(length * fmpq(1, 2), length)
    width = half * 2
    if compare(lo, -half) <= 0 <= compare(hi, half):
        return -half, half
    if isinstance(lo, Term) and compare(lo + width, hi) <= 0:
        return lo, lo + width
    if isinstance(hi, Term) and compare(lo, hi - width) <= 0:
        return hi - width, hi
    raise UndecidedError("the interval is shorter than a period")


def calm(summand: Term, small: bool = False) -> Term:
    """A summand made no smaller in size, by |sin|, |cos| ≤ 1, or by |sin u| ≤ |u| if `small`."""
    ((monomial, c),) = summand.parts.items()
    kept, bound = {}, ONE
    for a, e in monomial.powers.items():
        if a.kind not in ("sin", "cos") or not a.varies or e < 0:
            kept[a] = e
        elif small and a.kind == "sin":
            bound *= a.argument ** int(e)
    return product(kept, monomial.exponent) * bound * number(c)


def swings(summand: Term) -> bool:
    """Whether a summand may differ in sign from its calm form, as it cannot with only sin²."""
    ((monomial, _),) = summand.parts.items()
    return any(a.kind in ("sin", "cos") and a.varies and e % 2 for a, e in monomial.powers.items())
