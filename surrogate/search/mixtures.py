"""Taking a sum of unlike functions apart, since a common denominator would make it huge."""

import math
from collections.abc import Iterator
from functools import lru_cache

from flint import arb, ctx, fmpq

from surrogate.kernel.balls import ball
from surrogate.kernel.functions import derivative
from surrogate.kernel.inversion import is_line
from surrogate.kernel.points import Point, to_float
from surrogate.kernel.prover import Step
from surrogate.kernel.terms import VARIABLE, Monomial, Term, total

_SIZES = [fmpq(k, 2) for k in (1, 2, 3, 4, 6, 8, 12, 20, 40, 200, 10**4, 10**7)]


def _kin(summand: Term) -> set[Term | Monomial]:
    """What a summand shares with others from the same function. Lines and e^kx share nothing."""
    ((monomial, _),) = summand.ordered
    curved = (axis for axis in monomial.exponent.parts if axis.powers.get(VARIABLE, 0) > 1)
    return {a.argument for a in summand.atoms() if a.depth} or set(curved)


@lru_cache(maxsize=256)
def groups(term: Term) -> list[list[int]]:
    """The positions of the summands of each function. The first group has the plain ones."""
    plain: list[int] = []
    found: list[tuple[set[Term | Monomial], list[int]]] = []
    for index, summand in enumerate(term.summands()):
        kin, members = _kin(summand), [index]
        if not kin:
            plain.append(index)
            continue
        for other in [group for group in found if group[0] & kin]:
            found.remove(other)
            kin, members = kin | other[0], other[1] + members
        found.append((kin, members))
    return [plain, *(members for _, members in found)]


def is_rational(term: Term) -> bool:
    """Whether the term is a ratio of polynomials in x alone, or in powers of e^x alone."""
    atoms = {a for a in term.atoms() if a.depth}
    monomials = [m for part in (term, *(a.argument for a in atoms)) for m in part.parts]
    powers = [(a, e) for m in monomials for a, e in m.powers.items() if a.varies]
    if any(a.kind not in ("x", "base") or e.denominator != 1 for a, e in powers):
        return False
    exponents = [m.exponent for m in monomials if m.exponent.varies]
    return not exponents or (all(map(is_line, exponents)) and all(a.depth for a, _ in powers))


@lru_cache(maxsize=1 << 12)
def _value(term: Term, x: fmpq) -> arb:
    return ball(term, 128, x)


def part_steps(term: Term, lo: Point, hi: Point) -> Iterator[Step]:
    """A step by parts, if samples of each part at its worst seem to leave the sum on one side."""
    plain, *others = groups(term)
    summands = term.summands()
    slopes = (derivative(total(summands[i] for i in group)) for group in others)
    if len(others) < 2 or any(len(groups(slope)) > len(others) for slope in slopes):
        return  # Each part has to be simpler than the whole, or the search would never end.
    a, b = to_float(lo), to_float(hi)
    points = [x for size in (0, *_SIZES) for x in (fmpq(size), -fmpq(size)) if a < float(x) < b]
    points += [fmpq(*end.as_integer_ratio()) for end in (a, b) if math.isfinite(end)]
    choices = [[plain, *others]]
    choices += [[plain + g if g is host else g for g in others] for host in others if plain]
    for choice in choices:
        parts = (total(summands[i] for i in group) for group in choice)
        values = [[v for x in points if (v := _value(part, x)).rad() < 1] for part in parts]
        for direction in (1, -1) if all(values) else ():
            with ctx.workprec(128):
                worst = sum(min((v * direction for v in row), key=arb.mid) for row in values)
            if not worst < 0:
                yield ("parts", direction, *filter(None, choice))
                return
